"""Tables whose true shape is known, and what the default rule makes of each.

The tests run each a little, and `python -m benchmarks cards.truths` runs each more.
"""

import numpy as np
import polars as pl

import cutline


def turning_columns(rule):
    """The columns whose own lines go both up and down."""
    found = []
    for part in rule.formula.terms:
        if cuts := getattr(part.term, "cuts", ()):
            changes = np.diff(part.weights[0][: len(cuts) + 1])
            found += [part.term.column] * bool(changes.min() < 0 < changes.max())
    return found


def keeps_monotone_columns_monotone(seed, rows=2000):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(8, rows))
    odds = np.tanh(2 * X[0]) + (X[1] > 0.5) - np.exp(X[2] / 2) + X[3] / 2 + np.maximum(X[4], 0)
    table = pl.DataFrame(X.T).with_columns(y=odds + rng.logistic(size=rows) > 0)
    return not turning_columns(cutline.fit(table, "y", seed=seed, features="ramps"))


def finds_one_rare_step(seed, rows=100_000):
    """About 95 positives, 60 of which are in the top 1% of one column among five."""
    rng = np.random.default_rng(seed)
    X = rng.random((5, rows))
    table = pl.DataFrame(X.T).with_columns(y=rng.random(rows) < np.where(X[0] > 0.99, 0.06, 3.5e-4))
    rule = cutline.fit(table, "y", seed=seed)
    below, above = rule.score(
        table[:2]
        .select(pl.all().first())
        .join(pl.DataFrame({"x": [0.97, 0.995]}), how="cross")
        .with_columns(column_0="x")
    )
    return rule.formula.whole_points and rule.table().height < 10 and above - below > 100


def uses_the_useful_columns(seed, rows=5000):
    """Eight among a hundred, and at most four more."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 100))
    y = X[:, :8] @ np.linspace(0.4, 1, 8) + rng.logistic(size=rows) > 0
    used = set(cutline.fit(pl.DataFrame(X).with_columns(y=y), "y", seed=seed).formula.columns)
    return {f"column_{at}" for at in range(8)} <= used and len(used) <= 12


TRUTHS = [keeps_monotone_columns_monotone, finds_one_rare_step, uses_the_useful_columns]
