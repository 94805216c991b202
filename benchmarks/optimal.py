"""The fewest training mistakes: time to a proof, and what a second of search finds."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmarks.harness import (
    data_file,
    duration,
    heading,
    row,
    seconds,
)
from cutline import OptimalClassifier


def _table(name):
    table = np.loadtxt(data_file(f"tables/{name}.csv"), delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


def _one_v_five():
    digits = np.loadtxt(data_file("usps/features.train"))
    digits = digits[np.isin(digits[:, 0], (1, 5))]
    return digits[:, 1:], digits[:, 0]


def _gaussians():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=100_000)
    return rng.normal(size=(len(y), 2)) + y[:, None], y


def _ratings(weights):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 6, (1000, 5))
    return X, ((X - 3) @ weights > 0) ^ (rng.random(1000) < 0.15)


def proofs():
    """The whole `fit` call, with no limit on effort."""
    OptimalClassifier().fit(*_table("banknote"))
    problems = [
        ("USPS 1 v 5", _one_v_five(), 0.01),
        *((name, _table(name), 0.01) for name in ("voicepath", "haberman")),
        *((name, _table(name), 0.05) for name in ("banknote", "cryotherapy")),
        ("overlapping Gaussians", _gaussians(), 0.2),
        ("caesarian", _table("caesarian"), 0.3),
        ("ratings, equal weights", _ratings(np.ones(5)), 10),
        ("ratings, unequal weights", _ratings(np.array([1.3, -0.4, 0.9, 0.2, 2.1])), 10),
        ("bupa", _table("bupa"), 5),
        ("phoneme", _table("phoneme"), 15),
    ]
    heading("Table", "Shape", "Mistakes", "Proven", "Time", "Target")
    for name, (X, y), target in problems:
        model = OptimalClassifier(time_limit=25)
        taken = min(seconds(partial(model.fit, X, y)) for _ in range(5 if target < 1 else 1))
        shape = f"{X.shape[0]:,} x {X.shape[1]}"
        row(name, shape, int(model.train_cost_), model.optimal_, duration(taken), duration(target))


def _big_m(X, y):
    """A 0/1 variable per row excuses it from y (w.x + b) >= 1.

    Returns the mistakes of its line, counted again, and whether it claims that none has fewer.
    """
    Z = np.column_stack([(X - X.mean(0)) / X.std(0), np.ones(len(X))]) * y[:, None]
    is_excuse = np.r_[np.zeros(Z.shape[1]), np.ones(len(Z))]
    constraint = LinearConstraint(sparse.hstack([Z, 1000 * sparse.eye(len(Z))]), lb=1)
    bounds = Bounds(np.where(is_excuse, 0, -np.inf), np.where(is_excuse, 1, np.inf))
    found = milp(
        is_excuse,
        constraints=constraint,
        integrality=is_excuse,
        bounds=bounds,
        options={"time_limit": 20},
    )
    return int((Z @ found.x[: Z.shape[1]] <= 0).sum()), found.status == 0


def against_highs():
    """Against a big-M model in SciPy's HiGHS, which is stopped after 20 s."""
    heading("Table", "cutline", "Mistakes", "HiGHS", "Mistakes", "Finished", "Ratio")
    for name in ("cryotherapy", "voicepath", "haberman"):
        (X, y), model, found = _table(name), OptimalClassifier(), []
        ours = min(seconds(partial(model.fit, X, y)) for _ in range(5))
        theirs = seconds(lambda X=X, y=y, found=found: found.extend(_big_m(X, y)))
        assert model.optimal_
        assert found[0] >= np.sum(model.predict(X) != y) == model.train_cost_
        ratio = f"{'' if found[1] else 'over '}{theirs / ours:,.0f}x"
        row(name, duration(ours), int(model.train_cost_), duration(theirs), *found, ratio)


def search():
    """Mistakes with `time_limit=1`, and with the default effort."""
    targets = {"breast-w": 11, "heart": 24, "pima": 147, "ionosphere": 6, "spambase": 215}
    heading("Table", "Mistakes in 1 s", "Target", "Lower bound", "Took", "Default effort", "Took")
    for name, target in targets.items():
        X, y = _table(name)
        timed, counted = OptimalClassifier(time_limit=1), OptimalClassifier()
        first, second = (duration(seconds(partial(model.fit, X, y))) for model in (timed, counted))
        row(
            name,
            int(timed.train_cost_),
            target,
            int(timed.lower_bound_),
            first,
            int(counted.train_cost_),
            second,
        )


PARTS = [proofs, against_highs, search]
