"""The tables on which cards are compared, and cutline's part in the comparison.

Run as a script, it prints the default fit's results as JSON. That is how an earlier release is
measured, in a process of its own.
"""

import json
import sys
from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import cutline
from benchmarks.harness import data_file

TABLES = {
    "german": ("credit/german.csv", "label"),
    "australian": ("credit/australian.csv", "label"),
    "taiwan": ("credit/taiwan.csv", "label"),
    "adult": ("credit/adult-train.csv", "label"),
    "spambase": ("tables/spambase.csv", "label"),
    "phoneme": ("tables/phoneme.csv", "label"),
    "heloc": ("more/heloc.csv", "RiskPerformance"),
    "hmeq": ("more/hmeq.csv", "BAD"),
    "magic": ("more/magic.csv", "label"),
}


@cache
def table(name):
    """With a column `y` that is 1 for the commoner label."""
    path, target = TABLES[name]
    frame = pl.read_csv(data_file(path), infer_schema_length=None)
    is_common = pl.col(target) == frame[target].mode()[0]
    return frame.with_columns(y=is_common.cast(pl.Int64)).drop(target)


def seeds(name):
    return range(20 if table(name).height < 2000 else 5)


def halves(frame, seed):
    """70% of the rows to train on, and the rest to test."""
    frame = frame[np.random.default_rng(seed).permutation(frame.height)]
    return frame[: int(0.7 * frame.height)], frame[int(0.7 * frame.height) :]


def fit(train, **flags):
    """On every one of these rows, as the peers are."""
    return cutline.fit(train, "y", holdout=0, **flags)


def lines(rule):
    return sum(len(part.weights[0]) for part in rule.formula.terms)


def chances(rule, train, test):
    """Twenty points double the odds. A smooth count of mistakes gives no odds, so is calibrated."""
    if rule.formula.whole_points:
        return expit((rule.score(test) - rule.threshold - 0.5) * np.log(2) / 20)
    if "logistic" in rule.training.learner:
        return expit(rule.score(test))
    calibration = LogisticRegression(C=1e6).fit(rule.score(train)[:, None], train["y"])
    return calibration.predict_proba(rule.score(test)[:, None])[:, 1]


def log_loss(test, chance):
    return float(-np.log(np.where(test["y"] == 1, chance, 1 - chance).clip(1e-12)).mean())


def default_results(name):
    """The mean log-loss, lines, most lines, cost at 1:1 and cost at 5:1."""
    results = []
    for seed in seeds(name):
        train, test = halves(table(name), seed)
        rules = {cost: fit(train, accept=1, cost_false_accept=cost) for cost in (1, 5)}
        y = test["y"].to_numpy()
        costs = [np.mean((r.predict(test) != y) * np.where(y, 1, c)) for c, r in rules.items()]
        results.append([log_loss(test, chances(rules[1], train, test)), lines(rules[1]), *costs])
    loss, size, *costs = np.mean(results, axis=0).tolist()
    return [loss, size, int(np.max(results, axis=0)[1]), *costs]


if __name__ == "__main__":
    json.dump({name: default_results(name) for name in TABLES}, sys.stdout)
