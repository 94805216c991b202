"""Sources whose true error is known, and how often each kind of claim about them fails.

Every trial takes a seed and returns whether the bound was broken, or None if there was no bound.
The tests run each until `keeps_its_promise` can tell, and `python -m benchmarks guarantees` runs
each 2,000 times.
"""

from itertools import count

import numpy as np
import polars as pl
from scipy.stats import norm

import cutline
from cutline import bounds
from tests.support import SCALE

SHIFT = 1.5
"""Each label has half the rows, and x is normal about 0 for label 0 and about SHIFT for 1."""


def draw(seed, rows=300):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    return {"x": rng.normal(size=rows) + SHIFT * y, "y": y}


def true_rates(rule):
    """False accepts and false rejects of a linear rule, or of a card on few cuts."""
    edges = {0.0}
    for part in rule.formula.terms:
        linear_cut = (rule.threshold - rule.formula.intercepts[0]) / (part.weights[0][0] or 1)
        edges |= set(getattr(part.term, "cuts", [linear_cut]))
    edges = np.array([-1e9, *sorted(edges), 1e9])
    accepted = rule.predict({"x": (edges[1:] + edges[:-1]) / 2})
    return np.diff(norm.cdf(edges)) @ accepted, np.diff(norm.cdf(edges - SHIFT)) @ (1 - accepted)


def _fit(table, seed, **options):
    return cutline.fit(table, "y", seed=seed, **{"features": "linear"} | options)


def error(seed):
    rule = _fit(draw(seed), seed)
    return np.mean(true_rates(rule)) > rule.guarantee.bound


def cost_of_a_card(seed):
    rule = _fit(draw(seed), seed, accept=1, cost_false_accept=5, features="bins")
    return np.dot(true_rates(rule), (2.5, 0.5)) > rule.guarantee.bound


def better_than_trivial(seed):
    """The labels are coin flips, so no rule is better."""
    table = draw(seed) | {"x": draw(seed + 10**6)["x"]}
    return _fit(table, seed, learner="least-squares").guarantee.verdict.proven


def cap(seed):
    rule = _fit(draw(seed, 600), seed, accept=1, max_false_accept=0.1)
    return true_rates(rule)[0] > rule.guarantee.bound


def false_rejects_under_a_cap(seed):
    rule = _fit(draw(seed, 600), seed, accept=1, max_false_accept=0.1, learner="least-squares")
    return true_rates(rule)[1] > rule.guarantee.false_reject.bound


def cost_at_a_moved_cut_off(seed):
    rule = _fit(draw(seed), seed, accept=1)
    rule = cutline.cutoff(rule, draw(seed + 10**6), cost_false_accept=5)
    return np.dot(true_rates(rule), (2.5, 0.5)) > rule.guarantee.bound


def cap_at_a_moved_cut_off(seed):
    rule = _fit(draw(seed), seed, accept=1)
    rule = cutline.cutoff(rule, draw(seed + 10**6), max_false_accept=0.1)
    return true_rates(rule)[0] > rule.guarantee.bound


def band(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 300))
    rule = _fit({"x": x, "y": 2 * x + noise}, seed)
    offset, at_one = rule.predict({"x": [0.0, 1.0]})
    errors = norm(offset, np.hypot(1, at_one - offset - 2))
    return errors.cdf(rule.guarantee.bound) - errors.cdf(-rule.guarantee.bound) < 0.9


def fanning_out(seed, rows):
    """The error's spread is the amount that is expected."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 5, rows)
    return pl.DataFrame({"x": x, "y": 10 * x + x * rng.normal(size=rows)})


def intervals_that_follow_the_prediction(seed):
    rule, x = _fit(fanning_out(seed, 600), seed), np.linspace(1, 5, 401)
    low, high = norm.cdf((rule.interval({"x": x}).T - 10 * x) / x)
    return np.mean(high - low) < 0.9


def _five_times(seed):
    return {name: np.repeat(cells, 5) for name, cells in draw(seed, 150).items()}


def grouped_rows(seed):
    table = _five_times(seed)
    table["x"] += np.random.default_rng(seed).normal(0, 1e-6, 750)
    rule = _fit(
        table | {"person": np.arange(750) // 5}, seed, group="person", learner="least-squares"
    )
    return np.mean(true_rates(rule)) > rule.guarantee.bound


def copied_rows(seed, **options):
    rule = _fit(_five_times(seed), seed, learner="least-squares", **options)
    return np.mean(true_rates(rule)) > rule.guarantee.bound


def _fitted_without_holdout(seed):
    """A line through 10 columns that fits every row, and its error on 20,000 more."""
    X = np.random.default_rng(seed).normal(size=(10, 400))
    table = {f"x{j}": cells for j, cells in enumerate(X)} | {"y": X[0] > 0}
    rule = _fit(table, seed, holdout=0, learner="perceptron")
    fresh = np.random.default_rng(10**6).normal(size=(10, 20_000))
    given = rule.predict({f"x{j}": cells for j, cells in enumerate(fresh)})
    return rule.guarantee, np.mean(given != (fresh[0] > 0))


def no_holdout(seed):
    guarantee, error = _fitted_without_holdout(seed)
    assert guarantee.bound < 0.3
    return error > guarantee.bound


def cap_on_groups(seed):
    """People differ, and have from 1 to 9 attempts."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(100), rng.integers(1, 10, 100))
    genuine = rng.random(len(person)) < 0.1
    scores = 0.8 * rng.normal(size=100)[person] + 0.6 * rng.normal(size=len(person)) + 3 * genuine
    table = {"s": scores, "y": genuine, "person": person}
    return norm.sf(cutline.threshold(table, "s", "y", True, 0.1, group="person").threshold) > 0.1


CLAIMS = [
    error,
    cost_of_a_card,
    better_than_trivial,
    cap,
    false_rejects_under_a_cap,
    band,
    intervals_that_follow_the_prediction,
    grouped_rows,
    copied_rows,
    cap_on_groups,
    cost_at_a_moved_cut_off,
    cap_at_a_moved_cut_off,
    no_holdout,
]


def leak_by_copies(seed):
    return copied_rows(seed, keep_copies=True)


def leak_by_choosing_columns_first(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(500, 150)), rng.integers(2, size=150)
    chosen = np.argsort(-np.abs(X @ (2 * y - 1)))[:10]
    table = {f"x{j}": X[j] for j in chosen} | {"y": y}
    return _fit(table, seed, learner="least-squares").guarantee.bound < 0.5


def leak_by_counting_training_errors(seed):
    guarantee, error = _fitted_without_holdout(seed)
    return error > bounds.binomial(round(guarantee.estimate * guarantee.rows), guarantee.rows)


LEAKS = [leak_by_copies, leak_by_choosing_columns_first, leak_by_counting_training_errors]


def binomial_alone(seed):
    return bounds.binomial(np.random.default_rng(seed).binomial(400, 0.1), 400) < 0.1


def gaffke_alone(seed):
    counts = np.random.default_rng(seed).multinomial(100, [0.85, 0.1, 0.05])
    return bounds.bounded_mean([0, 1, 5], 5, counts) < 0.35


BOUNDS = [binomial_alone, gaffke_alone]


def keeps_its_promise(trial, broken=0.1 if SCALE > 1 else 0.15):
    """Wald's sequential test of a miss rate of 5% against one that is `broken`.

    It passes that rate at most 8 times in 100, and fails 5% at most one time in a thousand.
    """
    odds, seeds = 1.0, count()
    while 0.08 < odds < 1000:
        odds *= broken / 0.05 if trial(next(seeds)) else (1 - broken) / 0.95
    return odds < 1
