"""The scikit-learn face of the card, and regression intervals."""

import time
from functools import partial
from unittest.mock import patch

import numpy as np
import polars as pl

import cutline
from benchmarks import card_peers as peers
from benchmarks.card_tables import table
from benchmarks.harness import best_times, data_file, duration, heading, row, seconds
from cutline.fitting import job

_TABLES = ("german", "hmeq", "heloc", "taiwan", "adult")


def overhead():
    """What `Scorecard.fit` on a pandas frame adds to the time of its search for the card."""
    heading("Table", "Search", "Whole fit", "Added", "Target")
    for name in _TABLES:
        X, y = peers.as_pandas(table(name))
        searches, learn = [], job.learn

        def timed(*arguments, searches=searches, learn=learn):
            started, model = time.perf_counter(), learn(*arguments)
            searches.append(time.perf_counter() - started)
            return model

        with patch.object(job, "learn", timed):
            whole = min(seconds(partial(cutline.Scorecard().fit, X, y)) for _ in range(6))
        row(
            name,
            duration(min(searches)),
            duration(whole),
            f"{whole / min(searches) - 1:.0%}",
            "20%",
        )


def predict():
    """On a pandas frame of all the table's rows, beside optbinning's scorecard."""
    heading("Table", "Rows", "cutline", "optbinning", "Ratio", "Target")
    for name in _TABLES:
        X, y = peers.as_pandas(table(name))
        models = cutline.Scorecard().fit(X, y), peers.optbinning(X, y)
        assert np.mean(models[0].predict(X) == models[1].predict(X)) > 0.8
        ours, theirs = best_times(
            {at: partial(own.predict, X) for at, own in enumerate(models)}
        ).values()
        row(name, f"{len(X):,}", duration(ours), duration(theirs), f"{theirs / ours:.1f}x", "2x")


def intervals():
    """Seoul's bike counts: the share covered in each fifth of the predictions, over ten splits.

    Each rule is fitted and certified on 70% of the rows, and judged on the others.
    """
    bikes = pl.read_csv(
        data_file("as-saved/SeoulBikeData.csv"), encoding="latin1", infer_schema_length=None
    )
    target, results = "Rented Bike Count", {"One band": [], "Own intervals": []}
    for seed in range(10):
        is_new = np.random.default_rng(seed).random(bikes.height) < 0.3
        rule, new = cutline.fit(bikes.filter(~is_new), target, seed=seed), bikes.filter(is_new)
        predicted = rule.predict(new)
        errors, order = np.abs(new[target].to_numpy() - predicted), np.argsort(predicted)
        halves = rule.guarantee.bound, rule.interval(new)[:, 1] - predicted
        for found, half in zip(results.values(), halves, strict=True):
            fifths = [own.mean() for own in np.array_split((errors <= half)[order], 5)]
            found.append([*fifths, 2 * np.mean(half)])
    heading("", "Lowest", "Second", "Third", "Fourth", "Highest", "Mean width")
    for name, found in results.items():
        *fifths, width = np.mean(found, axis=0)
        row(name, *(f"{own:.1%}" for own in fifths), f"{width:,.0f}")


PARTS = [overhead, predict, intervals]
