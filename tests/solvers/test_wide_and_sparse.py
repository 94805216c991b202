"""The paths that only large, wide or sparse input takes, against textbook answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from cutline import CostClassifier, CutlineError, LeastSquares
from cutline.families.ridge import RidgeFamily
from cutline.kernels.losses import logistic_loss, sigmoid_loss
from cutline.objectives import Regression
from cutline.selection.sample import Sample
from cutline.selection.select import select
from cutline.solvers.epochs import visits
from cutline.solvers.gram import gram
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling
from tests.support import coefficients, pseudo_inverse


def with_dependent_columns(rng, rows):
    one_hot, numbers = np.eye(7)[rng.integers(7, size=rows)], rng.normal(5, 1, (rows, 12))
    return np.c_[one_hot, numbers, numbers[:, :2] @ [2, -3], np.zeros(rows), np.full(rows, 0.1)]


@settings(max_examples=20)
@given(seed=st.integers(0, 999), weighted=st.booleans(), intercept=st.booleans())
def test_many_rows_of_dependent_columns_give_the_pseudo_inverse(seed, weighted, intercept):
    rng = np.random.default_rng(seed)
    X, y = with_dependent_columns(rng, 4000), rng.normal(size=4000)
    weights = rng.integers(0, 4, 4000).astype(float) if weighted else None
    model = LeastSquares(fit_intercept=intercept).fit(X, y, weights)
    assert coefficients(model) == pytest.approx(
        pseudo_inverse(X, y, 0, weights, intercept), abs=1e-10
    )
    assert model.rank_ == 19 - intercept


def test_a_column_that_is_only_nearly_dependent_is_kept():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 20)), rng.normal(size=5000)
    X[:, 0] = X[:, 1] + 1e-9 * y
    model = LeastSquares().fit(X, y)
    assert (model.rank_, model.coef_[0]) == (20, pytest.approx(1e9, rel=1e-5))


def test_dependent_columns_stay_dependent_when_rows_are_added():
    rng = np.random.default_rng(0)
    X, y = with_dependent_columns(rng, 5000), rng.normal(size=5000)
    model = LeastSquares().fit(X[:4000], y[:4000]).partial_fit(X[4000:], y[4000:])
    assert coefficients(model) == pytest.approx(pseudo_inverse(X, y), abs=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_and_after_a_fit_with_a_ridge(seed):
    rng = np.random.default_rng(seed)
    X, y = with_dependent_columns(rng, 5000), rng.normal(size=5000)
    model = LeastSquares(1.0).fit(X[:4000], y[:4000]).set_params(alpha=0)
    assert model.partial_fit(X[4000:], y[4000:]).rank_ == 18
    assert coefficients(model) == pytest.approx(pseudo_inverse(X, y), abs=1e-10)


@settings(max_examples=8)
@given(
    shape=st.sampled_from([(900, 60), (80, 1100), (1500, 1010)]),
    alpha=st.sampled_from([0.0, 0.5]),
    intercept=st.booleans(),
)
def test_sparse_rows_give_the_pseudo_inverse(shape, alpha, intercept):
    rng = np.random.default_rng(0)
    X, y = sparse.random_array(shape, density=0.03, rng=rng), rng.normal(size=shape[0])
    weights = rng.uniform(0.5, 2, shape[0])
    model = LeastSquares(alpha, fit_intercept=intercept).fit(X, y, weights)
    expected = pseudo_inverse(X.toarray(), y, alpha, weights, intercept)
    assert coefficients(model) == pytest.approx(expected, abs=1e-6)


def test_a_sparse_column_of_tiny_units_is_not_dropped():
    rng = np.random.default_rng(0)
    X = sparse.random_array((4000, 1010), density=0.02, rng=rng).toarray()
    X[:, 0] *= 1e-10
    model = LeastSquares().fit(sparse.csr_array(X), 1e10 * X[:, 0] + X[:, 1])
    assert model.coef_[:2] == pytest.approx([1e10, 1], rel=1e-4)


def test_a_sparse_gram_matrix_allows_repeated_and_unordered_indices():
    X = sparse.csr_array(([1.0, 2, 3, 4, 5], [2, 0, 2, 1, 0], [0, 3, 3, 5]), shape=(3, 3))
    y, weights = np.array([1.0, -2, 3]), np.array([1.0, 2, 3])
    Z = np.c_[X.toarray(), np.ones(3), y]
    assert gram(Rows(X, y, weights)) == pytest.approx(Z.T * weights @ Z)


@pytest.mark.parametrize("columns", [30, 1100])
@pytest.mark.parametrize("estimator", [LeastSquares(), CostClassifier()], ids=repr)
def test_nan_in_sparse_input_is_refused(estimator, columns):
    X = sparse.random_array((100, columns), density=0.05, format="csr", rng=0)
    X.data[7] = np.nan
    with pytest.raises(CutlineError, match="NaN"):
        estimator.fit(X, np.arange(100) % 2)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("rows", "form"), [(150, np.array), (900, np.array), (900, sparse.csr_array)]
)
def test_wide_fits_are_logistic_regression_at_the_chosen_ridge(rows, form, classes, intercept):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, (rows, 250)) * (rng.random((rows, 250)) < 0.1) * rng.uniform(1, 9, 250)
    y = (X @ rng.normal(size=(250, classes)) + 9 * rng.gumbel(size=(rows, classes))).argmax(axis=1)
    model = CostClassifier(fit_intercept=intercept).fit(form(X), y)
    Z = X / np.sqrt(np.mean((X - X.mean(axis=0) * intercept) ** 2, axis=0))
    ridge = float(model.chosen_.split()[-1])
    peer = LogisticRegression(C=1 / ridge, fit_intercept=intercept, tol=1e-9, max_iter=9999)
    expected = peer.fit(Z, y).decision_function(Z)
    assert np.std(model.decision_function(X) - expected) < 0.03 * np.std(expected)


@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=40))
def test_the_vectorised_losses_are_the_textbook_ones(margins):
    m, ones = np.array(margins), np.ones(len(margins))
    for kernel, loss, slope in [
        (logistic_loss, np.logaddexp(0, -m), expit(-m)),
        (sigmoid_loss, expit(-m), expit(-m) * expit(m)),
    ]:
        losses, descent, curvature = m.copy(), np.empty_like(m), np.empty_like(m)
        kernel(losses, ones, ones, descent, curvature)
        assert (losses, descent) == (
            pytest.approx(loss, abs=1e-10),
            pytest.approx(slope, abs=1e-10),
        )


def test_an_epoch_of_many_rows_visits_each_once_and_mixes_a_sorted_table():
    count = 300_003
    rows = Rows(np.zeros((count, 10)), np.arange(count, dtype=float))
    seen = np.concatenate([own.y[order] for own, order in visits(rows, np.random.default_rng(0))])
    assert np.array_equal(np.sort(seen), rows.y)
    is_late = seen[:300_000].reshape(-1, 1000) > count / 2
    assert np.abs(is_late.mean(axis=1) - 0.5).max() < 0.1


def with_a_first_column(first, columns):
    rest = sparse.random_array((len(first), columns), density=0.01, rng=0)
    return sparse.hstack([first[:, None], rest], format="csr")


@pytest.mark.parametrize("columns", [250, 1100])
@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]])
def test_a_sparse_table_may_hold_a_column_far_from_zero(columns, cuts):
    signal = np.random.default_rng(0).normal(size=3000)
    X, y = with_a_first_column(1.7e9 + 60 * signal, columns), np.digitize(signal, cuts)
    thin, full = (CostClassifier().fit(own[:2500], y[:2500]) for own in (X, X.toarray()))
    assert np.mean(thin.predict(X[2500:]) == full.predict(X[2500:])) > 0.97


def test_a_constant_sparse_column_gets_no_weight():
    X, y = with_a_first_column(np.full(2000, 1e6), 1010), np.random.default_rng(0).normal(size=2000)
    expected = pseudo_inverse(X.toarray(), y)[:-1]
    for unit in (1e-100, 1, 1e100):
        assert LeastSquares().fit(X * unit, y).coef_ * unit == pytest.approx(expected, abs=1e-5)


def test_sparse_columns_that_the_sample_lacks_are_fitted():
    rows, columns = 100_000, 10_000
    own = np.random.default_rng(0).integers(columns, size=rows)
    X = sparse.csr_array((np.ones(rows), own, np.arange(rows + 1)), shape=(rows, columns))
    assert CostClassifier().fit(X, own % 2).score(X, own % 2) == 1


def test_a_wide_fit_finds_a_small_difference_between_related_columns():
    rng = np.random.default_rng(0)
    X = np.cumsum(rng.normal(size=(6000, 201)), axis=1) + 100 * rng.normal(size=(6000, 1))
    y = X[:, 101] > X[:, 100]
    assert CostClassifier().fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.89


def test_ridges_are_validated_alike_with_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X, y, folds = rng.normal(size=(60, 300)), rng.normal(size=60), np.arange(60) % 5
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    predicted = cross_val_predict(Ridge(100), Z, y, cv=PredefinedSplit(folds))
    sample, rows = Sample(Regression(), y, None, folds, 1.0), Rows(X, y)
    family = RidgeFamily("linear", (), sample, rows, Scaling.learn(rows))
    compared = select([family], sample, lambda _: rows.blocks()).compared
    assert compared["linear: least squares, ridge 100"] == pytest.approx(
        np.mean((predicted - y) ** 2)
    )
