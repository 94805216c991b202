import os
from itertools import combinations

import numpy as np
import pytest

import cutline
from cutline import CutlineError, OptimalClassifier
from cutline.solvers.optimal import solve
from tests.support import SCALE, python


def _determinant(M):
    """Exact for the small whole numbers used here."""
    return np.rint(np.linalg.det(M)).astype(int) if M.shape[-1] else np.ones(M.shape[:-2], int)


def brute_force(Z, costs):
    """The least cost of rows with z.w <= 0, in whole numbers.

    Every cell of the arrangement touches a ray on which rank - 1 rows are 0. The rows that are 0
    there can be settled by a small step off it, which is the same problem in one dimension less.
    """
    rank = np.linalg.matrix_rank(Z)
    if rank == len(Z):
        return 0
    Z = next(
        Z[:, c]
        for c in combinations(range(Z.shape[1]), rank)
        if np.linalg.matrix_rank(Z[:, c]) == rank
    )
    bases = Z[np.array(list(combinations(range(len(Z)), rank - 1)), int)]
    rays = np.array([(-1) ** k * _determinant(np.delete(bases, k, axis=2)) for k in range(rank)]).T
    best = costs.sum()
    for signs in np.unique(np.sign(rays[rays.any(axis=1)] @ Z.T), axis=0):
        wrong, on = min(costs[signs < 0].sum(), costs[signs > 0].sum()), signs == 0
        if wrong < best:
            best = min(best, wrong + (brute_force(Z[on], costs[on]) if on.any() else 0))
    return best


def awkward_case(seed):
    """Few distinct values, so ties, duplicates, collinear points and opposite labels abound."""
    rng = np.random.default_rng(seed)
    d = rng.integers(1, 5)
    n = rng.integers(3, (30, 24, 18, 14)[d - 1])
    X, y = rng.integers(0, rng.integers(2, 6), (n, d)), rng.choice([-1, 1], n)
    X[:, -1] = (X[:, -1], X[:, -1], X[:, -1], 7, 2 * X[:, 0] - 1)[seed % 5]
    y[:2] = 1, -1
    costs = np.where(y < 0, rng.choice([1, 1, 3]), 1) * (rng.integers(1, 4, n) if seed % 3 else 1)
    return X, y, costs, brute_force(np.c_[X, np.ones(n, int)] * y[:, None], costs)


@pytest.mark.parametrize("first", [0, 1])
def test_it_agrees_with_an_exact_brute_force(first):
    for seed in range(first, 200 * SCALE, 2):
        X, y, costs, least = awkward_case(seed)
        rng = np.random.default_rng(seed)
        moved = (X + rng.choice([0, 0.1, 1e5], X.shape[1])) * 10.0 ** rng.uniform(-6, 6, X.shape[1])
        for points in (X, moved):
            model = OptimalClassifier().fit(points, y, costs)
            assert (model.train_cost_, model.lower_bound_, model.optimal_) == (
                least,
                least,
                True,
            ), seed
            assert costs[model.predict(points) != y].sum() == least


def test_the_lower_bound_holds_wherever_the_search_stops():
    stopped_early = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(0, 9, (34, 3)), rng.choice([-1, 1], 34)
        least = brute_force(np.c_[X, np.ones(34, int)] * y[:, None], np.ones(34, int))
        for effort in (0, 1e-5, 1e-4, 3e-4, 1e-3):
            model = OptimalClassifier(effort).fit(X, y)
            assert model.lower_bound_ <= least <= model.train_cost_ == np.sum(model.predict(X) != y)
            assert model.optimal_ == (model.lower_bound_ == model.train_cost_)
            stopped_early += 0 < model.lower_bound_ < model.train_cost_
    assert stopped_early > 5


@pytest.mark.parametrize("shape", [(50, 1), (5000, 3), (2000, 40), (300, 280), (20, 500)])
def test_separable_rows_end_with_no_mistakes(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    y = X @ rng.normal(size=shape[1]) > 0.1
    model = OptimalClassifier(effort=0).fit(X * 10.0 ** rng.uniform(-5, 5, shape[1]), y)
    assert (model.train_cost_, model.optimal_) == (0, True)


def test_one_far_out_row_hides_no_gap():
    model = OptimalClassifier().fit([[0], [1], [2], [3], [1e14]], [0, 0, 1, 1, 1])
    assert model.train_cost_ == 0


def test_among_equals_the_margin_is_wide():
    X, y = np.array([[0, 1, 2, 3, 11, 12, 13, 14, 13.5]]).T, [0, 0, 0, 0, 1, 1, 1, 1, 0]
    model = OptimalClassifier().fit(X, y)
    assert -model.intercept_[0] / model.coef_[0, 0] == pytest.approx(7, abs=0.01)


@pytest.mark.parametrize(
    ("name", "least"),
    [("voicepath", 19), ("haberman", 66), ("banknote", 7), ("cryotherapy", 4), ("caesarian", 18)],
)
def test_published_optima_are_proven(data, name, least):
    table = np.loadtxt(data / f"tables/{name}.csv", delimiter=",", skiprows=1)
    model = OptimalClassifier().fit(table[:, :-1], table[:, -1])
    assert (model.train_cost_, model.optimal_) == (least, True)


def test_noisy_ratings_are_proven():
    rng = np.random.default_rng(1)
    X = rng.integers(1, 6, (1000, 5))
    flipped = rng.random(1000) < 0.15
    model = OptimalClassifier().fit(X, (X.sum(axis=1) > 15) ^ flipped)
    assert model.optimal_
    assert model.train_cost_ <= flipped.sum()


def test_counted_effort_repeats_on_one_thread_or_two():
    script = """if True:
        import numpy as np, cutline
        X = np.random.default_rng(0).normal(size=(300, 10))
        for d in (6, 9):
            model = cutline.OptimalClassifier(0.1).fit(X[:, :d], X[:, 0] + X[:, 9] > 0)
            print(model.coef_.tolist(), model.lower_bound_)
    """
    one, two = (python("-c", script, env=os.environ | {"OMP_NUM_THREADS": n}) for n in "12")
    assert one == two


def test_a_time_limit_replaces_effort(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(solve, "working_clock", lambda: next(ticks))
    rng = np.random.default_rng(0)
    model = OptimalClassifier(effort=1e9, time_limit=10).fit(
        rng.normal(size=(500, 8)), rng.random(500) > 0.5
    )
    assert not model.optimal_
    assert 10 < next(ticks) < 14


def test_three_classes_are_refused():
    with pytest.raises(CutlineError, match="3 classes"):
        OptimalClassifier().fit([[0], [1], [2]], [0, 1, 2])
    with pytest.raises(CutlineError, match="two classes"):
        cutline.fit({"x": range(30), "y": list("abc") * 10}, "y", learner="optimal")


def test_fit_says_whether_the_line_is_proven():
    X = np.random.default_rng(0).normal(size=(400, 16))
    table = {f"x{j}": X[:, j] for j in range(15)} | {"y": X[:, 0] + X[:, 15] > 0}
    small = cutline.fit(
        {name: table[name] for name in ("x0", "x1", "y")}, "y", learner="optimal", holdout=0
    )
    assert "proven optimal" in str(small)
    assert small.training.search.train_cost == np.sum(small.predict(table) != table["y"])
    assert "remaining gap" in str(cutline.fit(table, "y", learner="optimal"))
