import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.datasets import load_digits, load_iris

import cutline
from cutline import CostClassifier, Perceptron, Pocket
from tests.support import labelled


def noisy(rows, columns, seed, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.integers(-9, 10, (rows, columns)) / 10
    y = np.where(X.sum(axis=1) + noise * rng.normal(size=rows) > 0.05, 1, -1)
    y[:2], X[:2] = (1, -1), [[1], [-1]]
    return X, y


def textbook_perceptron(X, y, epochs, start=0):
    w, updates = np.zeros(X.shape[1] + 1) + start, 0
    for _ in range(epochs):
        for x, label in zip(np.c_[X, np.ones(len(X))], y, strict=True):
            if label * np.cumsum(w * x)[-1] <= 0:
                w, updates = w + label * x, updates + 1
    return w, updates


@given(st.integers(2, 60), st.sampled_from([1, 2, 7, 8, 9, 16, 27]), st.integers(0, 999))
def test_the_perceptron_is_the_textbooks(rows, columns, seed):
    X, y = noisy(rows, columns, seed)
    model, (w, updates) = Perceptron(7, shuffle=False).fit(X, y), textbook_perceptron(X, y, 7)
    assert (np.r_[model.coef_[0], model.intercept_].tolist(), model.n_updates_) == (
        w.tolist(),
        updates,
    )


@given(st.integers(2, 60), st.sampled_from([1, 2, 8, 9]), st.integers(0, 999))
def test_the_perceptron_goes_on_from_given_weights(rows, columns, seed):
    X, y = noisy(rows, columns, seed)
    start = np.random.default_rng(seed).normal(size=columns + 1)
    model = Perceptron(7, start=start, shuffle=False).fit(X, y)
    w, updates = textbook_perceptron(X, y, 7, start)
    assert np.r_[model.coef_[0], model.intercept_].tolist() == w.tolist()
    assert model.n_updates_ == updates


def test_a_start_for_each_class_equals_scikit_learns():
    X, y = load_iris(return_X_y=True)
    start = np.random.default_rng(0).normal(size=(3, 5))
    ours = Perceptron(9, start=start, shuffle=False).fit(X, y)
    theirs = linear_model.Perceptron(max_iter=9, tol=None, shuffle=False)
    theirs.fit(X, y, coef_init=start[:, :-1].copy(), intercept_init=start[:, -1].copy())
    assert ours.coef_ == pytest.approx(theirs.coef_)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


@pytest.mark.parametrize("learner", [Perceptron, Pocket])
def test_a_trace_begins_at_the_start(learner):
    X, y = noisy(50, 2, 0)

    def first(**options):
        return learner(3, trace=True, **options).fit(X, y).trace_.weights[0]

    start = np.array([1.0, -2.0, 0.5])
    assert first(start=start).tolist() == start.tolist() == [1, -2, 0.5]
    assert first(start=[1, -2], fit_intercept=False).tolist() == [1, -2, 0]
    assert first(start="least-squares") == pytest.approx(np.linalg.pinv(np.c_[X, np.ones(50)]) @ y)


@pytest.mark.parametrize("learner", [Perceptron, Pocket])
def test_a_start_that_separates_is_kept(learner):
    model = learner(start=[2, -5]).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    assert (model.coef_.tolist(), model.intercept_.tolist(), model.n_updates_) == ([[2]], [-5], 0)


@pytest.mark.parametrize("learner", [Perceptron, Pocket])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": [1, 2]}, "needs 3 weights"),
        ({"start": np.ones((2, 3))}, "needs 3 weights"),
        ({"start": "random"}, "'zero' or weights"),
        ({"start": None}, "'zero' or weights"),
        ({"start": [1, np.nan, 0]}, "'zero' or weights"),
        ({"start": [1, 1e200, 0]}, "'zero' or weights"),
        ({"start": [1, 2, 3], "fit_intercept": False}, "must be 0"),
    ],
)
def test_a_bad_start_is_refused(learner, options, message):
    with pytest.raises(cutline.CutlineError, match=message):
        learner(**options).fit(*noisy(20, 2, 0))


@pytest.mark.parametrize("load", [load_iris, load_digits])
def test_unshuffled_weights_equal_scikit_learns(load):
    X, y = load(return_X_y=True)
    ours = Perceptron(30, shuffle=False).fit(X, y)
    theirs = linear_model.Perceptron(max_iter=30, tol=None, shuffle=False).fit(X, y)
    assert np.array_equal(ours.coef_, theirs.coef_)
    assert np.array_equal(ours.intercept_, theirs.intercept_)


def test_the_perceptron_runs_until_it_is_right_and_says_so():
    X = [[1], [2], [3], [4]]
    model = Perceptron().fit(X, [0, 0, 0, 1])
    assert (model.predict(X).tolist(), model.converged_) == ([0, 0, 0, 1], True)
    assert not Perceptron().fit(X, [0, 1, 0, 1]).converged_


@pytest.mark.parametrize("start", ["zero", "least-squares"])
def test_more_updates_never_make_the_pocket_worse(start):
    X, y = np.array([[-3, -2, -1, 1, 2, 3, 4]]).T, [0, 0, 0, 1, 1, 1, 0]
    costs = [
        Pocket(updates, start=start).fit(X, y).train_cost_ for updates in (0, 1, 5, 20, 1000, 9000)
    ]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] == 1


@given(st.integers(5, 150), st.integers(1, 10), st.integers(0, 999), st.sampled_from([1, 5]))
def test_the_pocket_is_the_textbooks(rows, columns, seed, cost):
    """Replay its trace: each step adds a wrong row, and the cheapest weights seen are returned."""
    X, y = noisy(rows, columns, seed)
    X = np.round(10 * X)
    model = Pocket(40, start="zero", trace=True, class_weight={-1: cost}, random_state=seed).fit(
        X, y
    )
    Z, path = np.c_[X, np.ones(rows)], model.trace_.weights
    for w, step in zip(path, np.diff(path, axis=0), strict=False):
        assert (step == (y[:, None] * Z)[y * (Z @ w) <= 0]).all(axis=1).any()
    costs = ((path @ Z.T > 0) != (y > 0)) @ np.where(y < 0, cost, 1)
    assert np.r_[model.coef_[0], model.intercept_].tolist() == path[costs.argmin()].tolist()
    assert model.train_cost_ == costs.min() == costs[model.trace_.pocketed[-1]]


def test_the_pocket_draws_wrong_rows_in_proportion_to_their_cost():
    X, y = np.array([[1.0], [2.0]]), [0, 1]
    pockets = (
        Pocket(1, start="zero", trace=True, class_weight={0: 4}, random_state=s) for s in range(400)
    )
    drew_the_first = [pocket.fit(X, y).trace_.weights[1, 0] < 0 for pocket in pockets]
    assert np.mean(drew_the_first) == pytest.approx(0.8, abs=0.06)


def test_the_pocket_finds_a_last_rare_mistake():
    X, y = noisy(3000, 2, 0, noise=0)
    assert Pocket(100_000).fit(X, y).train_cost_ == 0


@pytest.mark.parametrize("model", [Perceptron(3, trace=True), Pocket(50, trace=True)], ids=repr)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_trace_gives_the_error_after_every_update(model, classes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 3)), rng.integers(classes, size=300)
    trace = model.fit(X[:100], y[:100]).trace_
    scores = trace.weights @ np.c_[X, np.ones(300)].T
    wrong = (scores > 0 if classes == 2 else scores.argmax(axis=1)) != y
    assert len(trace) == model.n_updates_ + 1
    assert trace.e_in == pytest.approx(wrong[:, :100].mean(axis=1))
    assert trace.e_out(X[100:], y[100:]) == pytest.approx(wrong[:, 100:].mean(axis=1))


@given(st.integers(0, 999), st.sampled_from([1, 3]))
def test_the_cost_classifiers_incumbent_is_textbook_logistic_regression(seed, cost):
    X, y = noisy(200, 3, seed)
    model = CostClassifier(class_weight={-1: cost}).fit(X, y)
    if model.chosen_ != "cost-weighted logistic, ridge 1":
        assert model.compared_[model.chosen_] <= model.compared_["cost-weighted logistic, ridge 1"]
        return
    costs = np.where(y < 0, cost, 1) / np.mean(np.where(y < 0, cost, 1))
    Z = np.c_[(X - X.mean(0)) / X.std(0), np.ones(200)]
    w = np.zeros(4)
    ridge = np.diag([1, 1, 1, 0])
    for _ in range(20):
        wrong = 1 / (1 + np.exp(y * (Z @ w)))
        hessian = Z.T * (costs * wrong * (1 - wrong)) @ Z + ridge
        w += np.linalg.solve(hessian, Z.T @ (costs * wrong * y) - ridge @ w)
    assert model.decision_function(X) == pytest.approx(Z @ w, abs=5e-3)


def test_many_classes_get_multinomial_logistic_regression():
    X, y = load_iris(return_X_y=True)
    model, Z = CostClassifier().fit(X, y), (X - X.mean(0)) / X.std(0)
    peer = linear_model.LogisticRegression(C=1 / float(model.chosen_.split()[-1]), tol=1e-9).fit(
        Z, y
    )
    assert model.coef_ * X.std(0) == pytest.approx(peer.coef_, abs=0.15)


@pytest.mark.parametrize("learner", ["perceptron", "pocket", "least-squares", "optimal"])
@pytest.mark.parametrize("features", ["linear", "poly2", "poly3", "bins"])
def test_fit_offers_every_learner_with_every_transform(learner, features):
    rule = cutline.fit(labelled(300), "y", learner=learner, features=features, seed=1)
    assert (rule.training.learner, rule.training.features) == (learner, features)
    assert rule.guarantee.estimate < 0.4


def test_squares_separate_a_circle():
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    table = {"a": a, "b": b, "y": a**2 + b**2 < 0.6}
    assert (
        cutline.fit(table, "y", learner="perceptron", features="squares").guarantee.estimate < 0.02
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_pocket_on_many_rows_keeps_the_best_entry_of_its_trace(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120_000, 4))
    y = (X[:, :classes] + 0.3 * rng.normal(size=(len(X), classes))).argmax(axis=1)
    model = Pocket(200, start="zero", trace=True).fit(X, y)
    assert model.train_cost_ == round(model.trace_.e_in.min() * len(X))
