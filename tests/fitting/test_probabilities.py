import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax

import cutline
from cutline.cli.app import main
from tests.support import LOANS, ROOT


def source(rows, seed, start=1.0):
    """A table, and each row's true chance."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    chance = expit(start + 1.5 * a - b)
    return pl.DataFrame({"a": a, "b": b, "y": rng.random(rows) < chance}), chance


@pytest.mark.parametrize(
    "flags",
    [
        {},
        {"cost_false_accept": 8},
        {"max_false_accept": 0.05},
        {"features": "ramps", "cost_false_accept": 8},
        {"scale": "600:50:20", "max_false_accept": 0.05},
        {"learner": "pocket"},
        {"learner": "least-squares", "cost_false_reject": 5},
        {"learner": "least-squares", "features": "ramps"},
    ],
)
def test_probabilities_are_near_the_true_ones(flags):
    later, truth = source(5000, 1)
    given = cutline.fit(source(8000, 0)[0], "y", accept=True, **flags).probability(later)
    assert given.mean() == pytest.approx(truth.mean(), abs=0.015)
    assert np.abs(given - truth).mean() < 0.04


def test_sampling_more_of_a_rare_label_does_not_inflate_it(monkeypatch):
    monkeypatch.setattr("cutline.selection.sample.SAMPLE_ROWS", 2000)
    table, truth = source(50_000, 0, start=-5)
    given = cutline.fit(table, "y", accept=True).probability(table)
    assert given.mean() == pytest.approx(truth.mean(), rel=0.15)


@pytest.mark.parametrize(("learner", "error"), [("auto", 0.02), ("least-squares", 0.04)])
def test_each_of_three_classes_gets_its_chance(learner, error):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    y = np.array(list("pqr"))[(1.5 * X + rng.gumbel(size=X.shape)).argmax(axis=1)]
    table = pl.DataFrame(X).with_columns(y=y)
    given = cutline.fit(table, "y", learner=learner).probability(table)
    assert given.sum(axis=1) == pytest.approx(1)
    assert np.abs(given - softmax(1.5 * X, axis=1)).mean() < error


@pytest.mark.parametrize("learner", ["auto", "perceptron"])
def test_separable_rows_get_no_certainty_near_the_line(learner):
    x = np.random.default_rng(0).normal(size=200)
    rule = cutline.fit({"x": x, "y": x > 0}, "y", learner=learner)
    low, high = rule.probability({"x": [-0.1, 0.1]})
    assert 1e-6 < low < 0.5 < high < 1 - 1e-6


@pytest.mark.parametrize(("points", "odds", "step"), [(600, 50, 20), (0, 1, 40), (-100, 0.5, 15)])
def test_a_scale_says_what_the_points_mean(points, odds, step):
    table, truth = source(8000, 0)
    rule = cutline.fit(table, "y", accept=True, scale=f"{points}:{odds}:{step}")
    stated = odds * 2 ** ((rule.score(table) - points) / step)
    assert rule.probability(table) == pytest.approx(stated / (1 + stated))
    assert np.abs(stated / (1 + stated) - truth).mean() < 0.04
    assert np.mean(rule.predict(table) == (truth > 0.5)) > 0.95


@pytest.mark.parametrize("scale", ["600", "600:0:20", "600:50:-20", "a:b:c", "nan:1:20", "1:2:9:4"])
def test_a_bad_scale_is_refused(scale):
    with pytest.raises(cutline.CutlineError, match="POINTS:ODDS:DOUBLE"):
        cutline.fit(LOANS, "outcome", accept="repaid", scale=scale)


def test_the_command_writes_what_python_gives(card, tmp_path):
    card.save(tmp_path / "rule.json")
    out = tmp_path / "out.csv"
    main(["predict", str(tmp_path / "rule.json"), str(LOANS), "--probability", "-o", str(out)])
    assert pl.read_csv(out)["probability"].to_list() == card.probability(LOANS).tolist()


@pytest.mark.parametrize(("name", "why"), [("v1-card", "again"), ("v1-regression", "amount")])
def test_a_rule_without_probabilities_says_why(name, why):
    with pytest.raises(cutline.CutlineError, match=why):
        cutline.load(ROOT / "tests/samples" / f"{name}.json").probability(LOANS)
