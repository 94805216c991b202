import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score

import cutline
from cutline import CostClassifier, Scorecard, ScorecardRegressor
from tests.support import amounts, labelled


def apart(table, target="y"):
    return table.drop(target), table[target]


@pytest.mark.parametrize(
    ("estimator", "flags"),
    [
        (Scorecard(), {}),
        (
            Scorecard(max_terms=3, down=["b"], special={"a": [0]}),
            {"max_terms": 3, "down": "b", "special": "a=0"},
        ),
        (
            Scorecard(class_weight={"bad": 4}, random_state=3),
            {"accept": "good", "cost_false_accept": 4, "seed": 3},
        ),
        (Scorecard(accept="bad", scale="600:1:20"), {"accept": "bad", "scale": "600:1:20"}),
    ],
)
def test_it_gives_the_card_that_fit_gives(estimator, flags):
    (X, y), new = apart(labelled(2000)), labelled(seed=1).drop("y")
    rule = cutline.fit(X, y, holdout=0, features="ramps", **flags)
    estimator = pickle.loads(pickle.dumps(estimator.fit(X.to_pandas(), y.to_pandas())))
    assert (estimator.rule_.formula, estimator.rule_.guarantee.bound) == (rule.formula, None)
    new = new.to_pandas()
    assert estimator.predict(new).tolist() == rule.predict(new).tolist()
    assert ((estimator.decision_function(new) > 0) == (estimator.predict(new) == "good")).all()
    accepted = int(flags.get("accept", "good") == "good")
    assert estimator.predict_proba(new)[:, accepted] == pytest.approx(
        rule.probability(new), abs=0.01
    )


def test_the_regressor_does_too_and_its_rule_can_be_certified():
    (X, y), new = apart(amounts(2000), "amount"), amounts(seed=1)
    estimator = ScorecardRegressor(up="a").fit(X, y)
    assert estimator.rule_.formula == cutline.fit(X, y, holdout=0, up="a").formula
    assert estimator.score(*apart(new, "amount")) > 0.7
    assert cutline.certify(estimator.rule_, new).bound < 2.5


def test_an_arrays_columns_go_by_position_and_a_shift_is_scored_in_silence(caplog):
    X, y = apart(labelled(2000).drop("colour"))
    estimator = Scorecard(up=[1]).fit(X.to_numpy(), y)
    named = Scorecard(up="b").fit(X, y)
    assert estimator.decision_function(X.to_numpy()) == pytest.approx(named.decision_function(X))
    assert named.rule_.formula != Scorecard().fit(X, y).rule_.formula
    assert len(estimator.predict(X.to_numpy() * 1000)) == 2000
    assert not caplog.text


@pytest.mark.parametrize("kind", [Scorecard, CostClassifier])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weights", [None, {0: 6}])
def test_probabilities_are_as_good_as_logistic_regressions_whatever_the_costs(
    kind, classes, weights
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 3))
    y = (1.5 * X[:, :classes] + rng.gumbel(size=(12_000, classes))).argmax(axis=1)
    ours, theirs = (
        own.fit(X[:6000], y[:6000]).predict_proba(X[6000:])
        for own in (kind(class_weight=weights), LogisticRegression())
    )
    assert log_loss(y[6000:], ours) < 1.02 * log_loss(y[6000:], theirs)
    assert ours.mean(axis=0) == pytest.approx(theirs.mean(axis=0), abs=0.015)


def test_labels_of_any_kind_come_back_as_given():
    X, y = load_iris(return_X_y=True)
    for labels in (
        np.array(["b", "A", "c"]),
        np.array([10, -1, 2]),
        np.array([True, False, False]),
        np.array(["10", "9", "9"]),
    ):
        predicted = Scorecard().fit(X, labels[y]).predict(X)
        assert (predicted.dtype, np.mean(predicted == labels[y]) > 0.9) == (labels.dtype, True)
    assert cross_val_score(Scorecard(), X, y, scoring="neg_log_loss").mean() > -0.3


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("name", "target", "least"),
    [("credit/german.csv", None, -0.56), ("more/hmeq.csv", "BAD", -0.33)],
)
def test_a_parallel_grid_search_straight_from_a_file(data, library, name, target, least):
    table = library.read_csv(data / name, **{"infer_schema_length": None} if library is pl else {})
    target = target or table.columns[-1]
    X = table[[column for column in table.columns if column != target]]
    search = GridSearchCV(
        Scorecard(),
        {"max_terms": [3, 12]},
        scoring="neg_log_loss",
        n_jobs=2,
        cv=3,
        error_score="raise",
    )
    assert search.fit(X, table[target]).best_score_ > least
