"""Simulated tables, and answers worked out without the product's code."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

ROOT = Path(__file__).parents[1]
LOANS = ROOT / "examples" / "loans.csv"

SCALE = 10 if os.environ.get("CUTLINE_THOROUGH") else 1
"""Seeded searches for rare faults run this many times longer; see CONTRIBUTING.md."""


def mixed_table(rows=600, seed=0):
    """Numbers, gaps and categories, with a noisy label `y` and an amount `amount`."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=rows), rng.normal(50, 10, rows)
    colour = rng.choice(["red", "green", "blue"], rows)
    signal = 2 * a - (b - 50) / 10 + (colour == "red")
    return pl.DataFrame(
        {
            "a": a,
            "b": pl.Series(np.where(rng.random(rows) < 0.1, np.nan, b), nan_to_null=True),
            "colour": colour,
            "y": np.where(signal + rng.logistic(size=rows) > 0, "good", "bad"),
            "amount": signal + rng.normal(size=rows),
        }
    )


def labelled(rows=600, seed=0):
    return mixed_table(rows, seed).drop("amount")


def amounts(rows=600, seed=0):
    return mixed_table(rows, seed).drop("y")


def _splitmix(key, seed):
    z = (seed + (key + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def held_out(rows, seed=0, share=0.3):
    """The hold-out as docs/methods.md states it."""
    return np.array([_splitmix(row, _splitmix(0, seed)) < share * 2**64 for row in range(rows)])


def weights_of(rule):
    formula = rule.formula
    return np.concatenate([formula.intercepts, *(np.ravel(p.weights) for p in formula.terms)])


def python(*arguments, **options):
    """The output of a fresh interpreter."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pseudo_inverse(X, y, alpha=0.0, weights=None, intercept=True):
    weights = np.ones(len(X)) if weights is None else weights
    x_mean, y_mean = (np.average(a, axis=0, weights=weights) * intercept for a in (X, y))
    A = np.vstack([(X - x_mean) * np.sqrt(weights)[:, None], np.sqrt(alpha) * np.eye(X.shape[1])])
    w = np.linalg.pinv(A, rtol=1e-11) @ np.r_[(y - y_mean) * np.sqrt(weights), np.zeros(X.shape[1])]
    return np.r_[w, y_mean - x_mean @ w]


def coefficients(model):
    return np.r_[np.ravel(model.coef_), model.intercept_]


def dated(rows=3000, seed=0):
    """Rows from 2020 to 2022, whose label follows `x` and how long ago they `joined`."""
    rng = np.random.default_rng(seed)
    on, days = (
        np.datetime64("2020-01-01") + rng.integers(1096, size=rows),
        rng.integers(2000, size=rows),
    )
    x = rng.normal(size=rows)
    y = x + days / 500 - 2 + rng.logistic(size=rows) > 0
    return pl.DataFrame({"on": on, "joined": on - days, "x": x, "y": y.astype(int)})
