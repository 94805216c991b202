"""Scorecards beside their peers, with every model trained on the same 70% of the rows."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import logit
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import cutline
from benchmarks import card_peers as peers
from benchmarks.card_tables import (
    TABLES,
    chances,
    default_results,
    fit,
    halves,
    lines,
    log_loss,
    seeds,
    table,
)
from benchmarks.harness import NoData, best_times, data_file, duration, heading, row, seconds
from tests.fitting.card_truths import TRUTHS

ROOT = Path(__file__).parents[1]
RELEASE = "d89dce3"
"""The commit of version 0.1.0."""


@cache
def _released():
    """`default_results` of each table, under the earlier release."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise NoData("this clone lacks the earlier release's commit")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
            source.extractall(folder, filter="data")
        script = [sys.executable, "-m", "benchmarks.card_tables"]
        released = os.environ | {"PYTHONPATH": f"{folder}/src"}
        return json.loads(subprocess.check_output(script, cwd=ROOT, env=released))


@cache
def _of_peer(name, make, count_lines):
    """Its mean log-loss and lines."""
    results = []
    for seed in seeds(name):
        train, test = halves(table(name), seed)
        model = make(*peers.as_pandas(train))
        chance = model.predict_proba(peers.as_pandas(test)[0])[:, 1]
        results.append((log_loss(test, chance), count_lines(model)))
    return np.mean(results, axis=0)


def _of_ours(name, **flags):
    results = []
    for seed in seeds(name):
        train, test = halves(table(name), seed)
        rule = fit(train, accept=1, **flags)
        results.append((log_loss(test, chances(rule, train, test)), lines(rule)))
    return np.mean(results, axis=0)


def default():
    """The default rule's test log-loss and cost, as a ratio to each peer's. Lower is better."""
    heading("Table", "Lines", "Most", "Log-loss", "0.1.0", "optbinning", "EBM", "Cost 1:1", "5:1")
    ratios, sizes = [], []
    for name in TABLES:
        (loss, size, most, *costs), released = default_results(name), _released()[name]
        binned = _of_peer(name, peers.optbinning, peers.optbinning_lines)
        boosted = _of_peer(name, peers.ebm_on_single_columns, peers.ebm_lines)
        ratios.append(
            np.divide([loss] * 3 + costs, [released[0], binned[0], boosted[0], *released[3:]])
        )
        sizes.append([size, released[1], binned[1], boosted[1]])
        row(name, round(size), most, loss, *(f"{ratio:.3f}" for ratio in ratios[-1]))
    row("geometric mean", "", "", "", *(f"{ratio:.3f}" for ratio in gmean(ratios)))
    row(
        "median lines",
        *map(round, np.median(sizes, axis=0)[:1]),
        "",
        "",
        *map(round, np.median(sizes, axis=0)[1:]),
        "",
        "",
    )


def headline():
    """Log-loss over optbinning's, as the geometric mean of the nine tables, and median lines."""

    def by_default(name):
        results = []
        for train, test in (halves(table(name), seed) for seed in seeds(name)):
            rule = cutline.fit(train, "y", accept=1)
            results.append((log_loss(test, rule.probability(test)), lines(rule)))
        return np.mean(results, axis=0)

    models = {
        "optbinning": partial(_of_peer, make=peers.optbinning, count_lines=peers.optbinning_lines),
        "cutline, on all training rows": _of_ours,
        "cutline, holding 30% of them out": by_default,
        "EBM on single columns": partial(
            _of_peer, make=peers.ebm_on_single_columns, count_lines=peers.ebm_lines
        ),
    }
    results = {label: np.array(list(map(work, TABLES))).T for label, work in models.items()}
    heading("Model", "Median lines", "Log-loss")
    for label, (losses, sizes) in results.items():
        row(label, f"{np.median(sizes):,.0f}", f"{gmean(losses / results['optbinning'][0]):.3f}")


def few_terms():
    """Log-loss at --max-terms over 0.1.0's default, and over FastRiskScoreClassifier's."""
    heading("Terms", "Model", "Median lines", "Over 0.1.0", "Over FastRiskScore")
    released = [_released()[name][0] for name in TABLES]
    for terms in (5, 10):
        risk = partial(peers.risk_score, terms=terms)
        models = {
            "FastRiskScore": partial(_of_peer, make=risk, count_lines=lambda m: len(m.points_)),
            "steps only": partial(_of_ours, max_terms=terms, features="bins"),
            "default": partial(_of_ours, max_terms=terms),
        }
        results = {label: np.array(list(map(work, TABLES))).T for label, work in models.items()}
        for label, (losses, sizes) in results.items():
            ratios = (gmean(losses / other) for other in (released, results["FastRiskScore"][0]))
            row(terms, label, round(np.median(sizes)), *(f"{ratio:.3f}" for ratio in ratios))


def speed():
    """How many times as fast as each peer's `fit` the whole of `cutline.fit` is."""
    heading(
        "Table",
        "Default fit",
        "optbinning",
        "EBM",
        "5 terms",
        "Risk score",
        "10 terms",
        "Risk score",
    )
    ratios = []
    for name in TABLES:
        train = halves(table(name), 0)[0]
        X, y = peers.as_pandas(train)
        works = {"own": partial(fit, train), "optbinning": partial(peers.optbinning, X, y)}
        for k in (5, 10):
            works |= {k: partial(fit, train, max_terms=k), -k: partial(peers.risk_score, X, y, k)}
        for work in works.values():
            work()
        t = best_times({key: works[key] for key in ("own", "optbinning")}, budget=2)
        t |= best_times({key: works[key] for key in (5, -5, 10, -10)}, budget=1)
        ebm = seconds(partial(peers.ebm_on_single_columns, X, y))
        ratios.append([t["optbinning"] / t["own"], ebm / t["own"], t[-5] / t[5], t[-10] / t[10]])
        a, b, c, d = (f"{ratio:.3g}x" for ratio in ratios[-1])
        row(name, duration(t["own"]), a, b, duration(t[5]), c, duration(t[10]), d)
    a, b, c, d = (f"{ratio:.3g}x" for ratio in gmean(ratios))
    row("geometric mean", "", a, b, "", c, "", d)


def heloc():
    """HELOC with no flags, over ten splits. optbinning is told the special codes."""
    results, decisions = [], []
    for seed in range(10):
        train, test = halves(table("heloc"), seed)
        rule, peer = fit(train), peers.optbinning(*peers.as_pandas(train))
        scores = rule.score(test), peer.predict_proba(peers.as_pandas(test)[0])[:, 1]
        areas = [roc_auc_score(test["y"], own) for own in scores]
        results.append([lines(rule), len(rule.formula.columns), *areas])
        decisions.append(cutline.fit(table("heloc"), "y", seed=seed).predict(table("heloc")))
    agreement = np.mean(np.array(decisions[1:]) == decisions[:-1], axis=1).min()
    heading("Most lines", "Most columns", "AUC", "optbinning's", "Least agreement of two seeds")
    sizes, areas = np.max(results, axis=0)[:2], np.mean(results, axis=0)[2:]
    row(*map(int, sizes), *(f"{area:.4f}" for area in areas), f"{agreement:.1%}")


def _calibration(name, flags):
    """The mean gap of the probabilities in standard errors, and their median slope."""
    gaps, slopes = [], []
    for seed in seeds(name):
        train, test = halves(table(name), seed)
        chance = cutline.fit(train, "y", accept=1, **flags).probability(test).clip(1e-9, 1 - 1e-9)
        y = test["y"].to_numpy()
        gaps.append((chance.mean() - y.mean()) / (y.var() / len(y)) ** 0.5)
        slopes.append(LogisticRegression(C=1e6).fit(logit(chance)[:, None], y).coef_.item())
    return np.mean(gaps), np.median(slopes)


def calibration():
    """Probabilities on test rows: the mean's gap in standard errors, and the calibration slope."""
    heading("Goal", "Largest gap", "Median slope", "Least", "Most")
    goals = {"1:1": {}, "5:1": {"cost_false_accept": 5}, "a cap of 20%": {"max_false_accept": 0.2}}
    for label, flags in goals.items():
        gaps, slopes = np.transpose([_calibration(name, flags) for name in TABLES])
        found = np.abs(gaps).max(), np.median(slopes), slopes.min(), slopes.max()
        row(label, *(f"{figure:.2f}" for figure in found))


def truths():
    """How often the rule has the shape of a known truth. See `tests/fitting/card_truths.py`."""
    heading("Truth", "Of 100 runs")
    for truth in TRUTHS:
        row(truth.__name__.replace("_", " "), sum(map(truth, range(100))))


def _amounts():
    read = partial(pl.read_csv, infer_schema_length=None, encoding="utf8-lossy")
    bikes = read(data_file("as-saved/SeoulBikeData.csv")).drop("Date")
    loans = read(data_file("more/lending-club.csv.gz")).drop(
        "issue_d", "earliest_cr_line", "zip_code"
    )
    return {
        "bike rentals": bikes.rename({"Rented Bike Count": "y"}),
        "credit limit": read(data_file("credit/credit-limit.csv"))
        .drop("Rating")
        .rename({"Limit": "y"}),
        "loan amount": loans.drop("recoveries").rename({"loan_amnt": "y"}),
        "HELOC risk": table("heloc").drop("y").rename({"ExternalRiskEstimate": "y"}),
    }


def regression():
    """The root mean square test error of `--features ramps`, over each peer's. Three splits."""
    heading("Target", "Lines", "Error", "LightGBM", "Ridge")
    for name, frame in _amounts().items():
        results = []
        for train, test in map(partial(halves, frame), range(3)):
            rule, X_test = fit(train, features="ramps"), peers.as_pandas(test)[0]
            others = (peers.boosted_regression, peers.ridge_regression)
            given = [
                rule.predict(test),
                *(peer(*peers.as_pandas(train), X_test) for peer in others),
            ]
            errors = np.sqrt(np.mean((given - test["y"].to_numpy()) ** 2, axis=1))
            results.append([lines(rule), *errors])
        size, own, *others = np.mean(results, axis=0)
        row(name, round(size), f"{own:,.4g}", *(f"{own / other:.3f}" for other in others))


PARTS = [headline, default, few_terms, speed, heloc, calibration, truths, regression]
