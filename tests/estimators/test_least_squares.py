import json

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.preprocessing import PolynomialFeatures

from cutline import CutlineError, LeastSquares, LeastSquaresClassifier
from tests.support import coefficients, pseudo_inverse

NIST = [
    "Norris",
    "Pontius",
    "NoInt1",
    "NoInt2",
    "Filip",
    "Longley",
    *(f"Wampler{k}" for k in "12345"),
]


def in_exact_arithmetic(X, y):
    with mpmath.workdps(80):
        A = mpmath.matrix(np.c_[X, np.ones(len(X))].tolist())
        return np.array(
            mpmath.lu_solve(A.T * A, A.T * mpmath.matrix(y.tolist())).tolist(), float
        ).ravel()


@given(
    shape=st.tuples(st.integers(2, 40), st.sampled_from([1, 2, 5, 9, 30, 250])),
    alpha=st.sampled_from([0.0, 0.5]),
    weighted=st.booleans(),
    intercept=st.booleans(),
    seed=st.integers(0, 999),
)
def test_it_is_the_pseudo_inverse_solution(shape, alpha, weighted, intercept, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, shape).astype(float), rng.normal(size=shape[0])
    X[:, -1] = [X[:, -1], 2 * X[:, 0], 3][seed % 3]
    weights = rng.integers(1, 4, shape[0]).astype(float) if weighted else None
    model = LeastSquares(alpha, fit_intercept=intercept).fit(X, y, weights)
    assert coefficients(model) == pytest.approx(
        pseudo_inverse(X, y, alpha, weights, intercept), abs=1e-8
    )


@pytest.mark.parametrize("name", NIST)
@pytest.mark.parametrize("way", ["powers", "degree", "pieces"])
def test_nist_certified_weights(data, name, way):
    certified = json.loads((data / "nist/certified.json").read_text())[name]
    table = np.loadtxt(data / f"nist/{name}.dat", skiprows=60)
    X, y, degree = table[:, 1:], table[:, 0], certified["degree"] or 1
    if way == "powers":
        X, degree = np.hstack([X**power for power in range(1, degree + 1)]), 1
    model = LeastSquares(degree=degree, fit_intercept=certified["intercept"])
    if way == "pieces":
        for piece in np.array_split(np.arange(len(y)), 3):
            model.partial_fit(X[piece], y[piece])
    else:
        model.fit(X, y)
    found = np.r_[model.intercept_, model.coef_] if certified["intercept"] else model.coef_
    expected = np.array(certified["coefficients"], float)
    assert found == pytest.approx(expected, rel=1e-7 if name == "Filip" else 1e-12, abs=0)


def test_homework_six(data):
    def transformed(name):
        a, b, y = np.loadtxt(data / "course" / name).T
        return np.c_[a**0, a, b, a**2, b**2, a * b, abs(a - b), abs(a + b)], y

    train, test, mistakes = transformed("in.dta"), transformed("out.dta"), []
    for alpha in (0, *10.0 ** np.arange(-3, 4)):
        model = LeastSquaresClassifier(alpha, fit_intercept=False).fit(*train)
        mistakes.append([np.sum(model.predict(X) != y) for X, y in (train, test)])
    assert mistakes == [[1, 21], [1, 20], [1, 21], [1, 14], [0, 23], [2, 31], [7, 57], [13, 109]]


def test_a_small_column_beside_a_large_one_is_kept():
    X = np.array([[1e6, 0.1], [3e6, 0.1], [1e6, 0.2], [3e6, 0.2]])
    assert LeastSquares().fit(X, 10 * X[:, 1]).coef_ == pytest.approx([0, 10], abs=1e-12)


def test_a_parabola_in_years_is_exact():
    x = np.arange(2000, 2011)[:, None]
    assert coefficients(LeastSquares(degree=2).fit(x, (x[:, 0] - 2005) ** 2)) == pytest.approx(
        [-4010, 1, 2005**2]
    )


def test_proportional_columns_share_their_weight():
    model = LeastSquares().fit([[1, 0.1], [2, 0.2], [3, 0.3], [4, 0.4]], [1, 3, 2, 5])
    assert (model.rank_, model.coef_.round(4).tolist()) == (1, [1.0891, 0.1089])


def test_powers_of_integers_do_not_overflow():
    x = np.array([[1], [2], [3], [4], [5]]) * 1_000_000
    model = LeastSquares(degree=3).fit(x, x[:, 0].astype(float) ** 3)
    assert model.predict([[3_000_000]]) == pytest.approx(2.7e19)


@pytest.mark.parametrize("degree", [2, 3, 4])
def test_terms_are_in_scikit_learns_order(degree):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    expected = pseudo_inverse(PolynomialFeatures(degree, include_bias=False).fit_transform(X), y)
    assert coefficients(LeastSquares(degree=degree).fit(X, y)) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("copies", [1, 2000])
def test_timestamps_extreme_scales_and_near_dependence(copies):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(100, 4))
    X = np.c_[1.7e9 + 60 * Z[:, 0], 1e-6 * Z[:, 1], 1e6 * Z[:, 2], Z[:, 2] + 1e-3 * Z[:, 3]]
    y = Z.sum(axis=1) + 0.01 * rng.normal(size=100)
    model = LeastSquares().fit(np.tile(X, (copies, 1)), np.tile(y, copies))
    assert coefficients(model) == pytest.approx(in_exact_arithmetic(X, y), rel=1e-11)


def test_a_duplicate_of_a_large_column_does_not_disturb_a_tiny_one():
    Z = np.random.default_rng(0).normal(size=(50, 2))
    X = np.c_[1e6 * Z[:, 0], 1e5 * Z[:, 0], 1e-6 * Z[:, 1], np.full(50, 0.1)]
    model = LeastSquares().fit(X, Z.sum(axis=1))
    assert model.rank_ == 2
    assert model.coef_ == pytest.approx([1e-6 / 1.01, 1e-7 / 1.01, 1e6, 0], rel=1e-9, abs=1e-20)


def test_float32_rounding_is_not_taken_for_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3)).astype(np.float32)
    X[:, 2] = X[:, 0] + X[:, 1]
    assert LeastSquares().fit(X, rng.normal(size=500)).rank_ == 2


def test_several_targets_and_classes():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(90, 4)), rng.integers(3, size=90)
    signs = 2.0 * np.eye(3)[labels] - 1
    expected = np.array([pseudo_inverse(X, column)[:-1] for column in signs.T])
    assert LeastSquares().fit(X, signs).coef_ == pytest.approx(expected)
    assert LeastSquaresClassifier().fit(X, labels).coef_ == pytest.approx(expected)


def test_wide_sparse_input():
    rng = np.random.default_rng(0)
    X, y = sparse.random_array((60, 1100), density=0.02, rng=rng), rng.normal(size=60)
    assert coefficients(LeastSquares().fit(X, y)) == pytest.approx(
        pseudo_inverse(X.toarray(), y), abs=1e-7
    )


@given(cuts=st.sets(st.integers(1, 59), max_size=8), fit_first=st.booleans())
def test_partial_fit_in_any_pieces_equals_fit(cuts, fit_first):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(50, 1, (60, 3)), rng.normal(size=60), rng.random(60)
    model = LeastSquares()
    for at, piece in enumerate(np.split(np.arange(60), sorted(cuts))):
        (model.fit if fit_first and not at else model.partial_fit)(
            X[piece], y[piece], weights[piece]
        )
    assert coefficients(model) == pytest.approx(pseudo_inverse(X, y, weights=weights), rel=1e-9)


def test_too_many_terms_are_refused():
    with pytest.raises(CutlineError, match="limit of 5,000 terms"):
        LeastSquares(degree=3).fit(np.ones((5, 500)), np.ones(5))
