import multiprocessing
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from cutline import (
    CostClassifier,
    CutlineError,
    LeastSquares,
    LeastSquaresClassifier,
    OptimalClassifier,
    Perceptron,
    Pocket,
    Scorecard,
    ScorecardRegressor,
)

CLASSIFIERS = [
    Perceptron(20),
    Pocket(100),
    LeastSquaresClassifier(),
    CostClassifier(),
    OptimalClassifier(0.02),
]
ESTIMATORS = [*CLASSIFIERS, LeastSquares()]

WEIGHT_IS_NOT_REPETITION = {
    Perceptron: "one update of weight k is not k updates, each made only while the row is wrong",
    Pocket: "rows are drawn at random, and k copies of a row use the random numbers differently",
    CostClassifier: "copies of a row can fall in different folds, and a weighted row cannot",
}


def expected_failures(estimator):
    reason = WEIGHT_IS_NOT_REPETITION.get(type(estimator))
    checks = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    failures = dict.fromkeys(checks, reason) if reason else {}
    if isinstance(estimator, Pocket | OptimalClassifier):
        failures["check_class_weight_classifiers"] = (
            "once no costly row is wrong, the least cost is to get cheap rows right as well, "
            "so over 13% of the plane may go to the cheap classes"
        )
    return failures


@parametrize_with_checks(
    [
        Perceptron(),
        Pocket(),
        LeastSquaresClassifier(),
        CostClassifier(),
        LeastSquares(),
        OptimalClassifier(0.01),
        LeastSquares(1.0, degree=2),
        Scorecard(),
        ScorecardRegressor(),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def problem(rows=300, columns=5):
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 10, (rows, columns)).astype(float)
    return X, (X[:, 0] - X[:, 1] + rng.normal(size=rows) > 0).astype(int)


FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "columns first": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "integers": lambda X: X.astype(np.int16),
    "pandas": lambda X: pd.DataFrame({f"x{j}": column for j, column in enumerate(X.T)}).astype(
        {"x0": int}
    ),
    "polars": pl.DataFrame,
    "csr": sparse.csr_array,
}


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_input_gives_the_same_weights(estimator, form):
    X, y = problem()
    plain, other = clone(estimator).fit(X, y), clone(estimator).fit(FORMS[form](X), y)
    assert other.coef_ == pytest.approx(plain.coef_, rel=1e-6, abs=1e-9)
    assert other.predict(FORMS[form](X)) == pytest.approx(plain.predict(X))


@pytest.mark.parametrize("estimator", [Perceptron(1), Pocket(20), LeastSquares()], ids=repr)
@pytest.mark.parametrize("form", FORMS)
def test_large_input_is_not_copied(estimator, form):
    X, y = problem(200_000, 60)
    given = FORMS[form](X)
    expected = clone(estimator).fit(X, y).predict(X)
    clone(estimator).fit(given, y).predict(given)
    tracemalloc.start()
    predicted = clone(estimator).fit(given, y).predict(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert np.allclose(predicted, expected)


@pytest.mark.parametrize("rows", [300, 60_000])
def test_feature_names_are_kept_and_checked(rows):
    X, y = problem(rows)
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = LeastSquares().fit(frame, y)
    assert list(model.feature_names_in_) == list("abcde")
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("badce")])


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("pair", [(-1, 1), (1, 5), (0.0, 1.0), ("1", "2"), (False, True)])
def test_labels_come_back_as_given(estimator, pair):
    y = np.array(pair).repeat(10)
    X = np.r_[-20:-10, 10:20][:, None]
    predicted = clone(estimator).fit(X, y).predict(X)
    assert (predicted.dtype, predicted.tolist()) == (y.dtype, y.tolist())


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_costs_follow_the_label_not_its_order(estimator):
    X, y = problem()
    first = clone(estimator).set_params(class_weight={"a": 5}).fit(X, np.where(y, "m", "a"))
    second = clone(estimator).set_params(class_weight={"z": 5}).fit(X, np.where(y, "m", "z"))
    assert first.coef_ == pytest.approx(-second.coef_, rel=1e-6)


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_bad_weights_are_named(estimator):
    X, y = problem()
    for bad in (-1, np.nan):
        with pytest.raises(CutlineError, match=r"sample_weight\[3\]"):
            clone(estimator).fit(X, y, sample_weight=np.where(np.arange(300) == 3, bad, 1))
    with pytest.raises(CutlineError, match="'Bad'"):
        clone(estimator).set_params(class_weight={"Bad": 5}).fit(X, np.where(y, "good", "bad"))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_without_an_intercept_the_origin_scores_zero(estimator):
    X, y = problem()
    model = clone(estimator).set_params(fit_intercept=False).fit(X + 3, y)
    assert not np.any(model.intercept_)
    assert model.predict(np.zeros((1, 5))) == 0


def _fitted_weights(estimator):
    return clone(estimator).fit(*problem(150_000, 8)).coef_


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("estimator", [Perceptron(2), LeastSquares()], ids=repr)
def test_threads_forked_children_and_pickles_agree(estimator):
    expected = _fitted_weights(estimator)
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(w, expected) for w in pool.map(_fitted_weights, [estimator] * 3))
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=lambda: results.put(_fitted_weights(estimator)), daemon=True).start()
    assert np.array_equal(results.get(timeout=60), expected)
    fitted = clone(estimator).fit(*problem())
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).coef_, fitted.coef_)


def test_a_parallel_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), LeastSquaresClassifier())
    search = GridSearchCV(pipeline, {"leastsquaresclassifier__degree": [1, 2]}, n_jobs=2)
    search.fit(*load_iris(return_X_y=True))
    assert search.best_params_ == {"leastsquaresclassifier__degree": 2}
    assert search.best_score_ > 0.95


@pytest.mark.parametrize("columns", [1, 4, 5, 8, 15, 16, 20, 27, 41])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_the_layout_of_the_rows_changes_no_bit_of_a_score(columns, kind):
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(70_003, columns)).astype(kind)
    model = LeastSquares().fit(X[:200], rng.normal(size=200))
    expected = model.predict(X)
    assert expected == pytest.approx(X @ model.coef_ + model.intercept_, abs=1e-9)
    layouts = (
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        np.asfortranarray(X[:, ::-1])[:, ::-1],
    )
    assert all(np.array_equal(model.predict(own), expected) for own in layouts)
    frame = pl.DataFrame(X)
    model.fit(frame[:200], rng.normal(size=200))
    assert np.array_equal(model.predict(frame), model.predict(frame.to_pandas()))
    assert model.predict(frame) == pytest.approx(X @ model.coef_ + model.intercept_, abs=1e-9)
