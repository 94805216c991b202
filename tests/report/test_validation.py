import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, ks_2samp
from sklearn.metrics import roc_auc_score, roc_curve

import cutline
from cutline import metrics
from tests.certifying.decisions import payments
from tests.support import amounts, held_out, labelled


@pytest.fixture
def figures(run, tmp_path):
    """Fit by the command line, and give the rule and the figures in its JSON."""

    def figures(table, *flags):
        table.write_parquet(data := tmp_path / "t.parquet")
        result = run("fit", data, *flags, "--json", "-o", tmp_path / "r.json")
        return cutline.load(tmp_path / "r.json"), json.loads(result.out)["validation"]

    return figures


@given(st.lists(st.tuples(st.integers(-5, 5), st.booleans())))
def test_auc_and_ks_are_scikit_learns_and_scipys_with_ties(rows):
    scores, good = np.array([*rows, *[(0, False), (1, True)] * 2]).T
    counts = metrics.counts_by_score(scores, good)
    assert metrics.auc(*counts) == pytest.approx(roc_auc_score(good, scores))
    assert metrics.ks(*counts) == pytest.approx(
        ks_2samp(scores[good == 0], scores[good == 1], method="asymp")[0]
    )


@pytest.mark.parametrize("features", ["linear", "bins"])
def test_the_figures_of_training_and_tested_rows(figures, features):
    table = labelled(3000)
    rule, found = figures(table, "--target", "y", "--features", features)
    for name, rows in (("training", ~held_out(3000)), ("tested", held_out(3000))):
        scores, good = rule.score(table)[rows], (table["y"] == "good").to_numpy()[rows]
        assert found[name]["auc"] == pytest.approx(roc_auc_score(good, scores))
        assert found[name]["gini"] == pytest.approx(2 * roc_auc_score(good, scores) - 1)
        assert found[name]["ks"] == pytest.approx(ks_2samp(scores[good], scores[~good])[0])
    accepts, hits, _ = roc_curve(good, scores, drop_intermediate=False)
    equal = found["tested"]["equal_error_rate"]
    assert np.interp(equal, accepts, hits) == pytest.approx(1 - equal, abs=0.005)


def test_weight_of_evidence_and_information_value_are_the_textbooks(figures):
    table = labelled(3000)
    _, found = figures(table, "--target", "y", "--features", "linear")
    [colour] = [term for term in found["card"] if term["column"] == "colour"]
    rows = table.filter(~held_out(3000))
    good, bad = (
        np.array(
            [
                (rows.filter(y=y)["colour"] == line["when"].split(",")[0]).mean()
                for line in colour["lines"]
            ]
        )
        for y in ("good", "bad")
    )
    assert [line["weight_of_evidence"] for line in colour["lines"]] == pytest.approx(
        np.log(good / bad)
    )
    assert colour["information_value"] == pytest.approx((good - bad) @ np.log(good / bad))
    assert [term["shape"] for term in found["card"] if term["shape"]] == ["rising", "falling"]


def test_each_band_has_its_exact_bounds_at_a_share_of_delta(figures):
    table = labelled(4000)
    rule, found = figures(table, "--target", "y", "--features", "linear")
    tested = table.filter(held_out(4000))
    scores, bad, delta = rule.score(tested), (tested["y"] == "bad").to_numpy(), 0.05 / 20
    assert len(found["bands"]) == 10
    for band in found["bands"][1:-1]:
        inside = (scores > band["over"]) & (scores <= band["up_to"])
        k, n = bad[inside].sum(), inside.sum()
        assert (band["rows"], band["bad_rate"]) == (n, pytest.approx(k / n))
        assert band["at_most"] == pytest.approx(beta.isf(delta, k + 1, n - k))
        assert band["at_least"] == pytest.approx(beta.ppf(delta, k, n - k + 1))
        assert band["predicted"] == pytest.approx(1 - rule.probability(tested)[inside].mean())
        assert band["bad_from_top"] == pytest.approx(np.mean(scores[bad] > band["over"]))


def test_without_a_bound_the_bands_have_none(figures):
    _, found = figures(labelled(), "--target", "y", "--holdout", "0")
    assert {band["at_most"] for band in found["bands"]} == {None}


def test_the_cost_curve_is_in_money_and_passes_through_the_rules_own(figures):
    flags = "--target label --flag fraud --cost-miss amount --cost-false-alarm 5 --features ramps"
    rule, found = figures(payments(0, 20_000), *flags.split())
    curve = found["cut_offs"]
    at_own = np.interp(rule.threshold, curve["cut_off"], curve["cost"])
    assert at_own == pytest.approx(rule.guarantee.estimate, rel=0.03)


def test_reasons_are_counted_as_predict_gives_them(figures):
    table = labelled(3000)
    rule, found = figures(table, "--target", "y", "--accept", "good")
    tested = table.filter(held_out(3000))
    given = rule.reasons(tested.filter(rule.predict(tested) == "bad"), 1)
    top = found["reasons"][0]
    assert top["first"] == pytest.approx(
        np.mean([own[0].startswith(f"{top['column']} is ") for own in given])
    )


def test_a_bands_coverage_is_shown_across_the_predictions(figures):
    table = amounts(5000).with_columns(
        pl.col("amount") + pl.col("b").reverse().fill_null(50) * (pl.col("a") > 1) / 9
    )
    rule, found = figures(table, "--target", "amount", "--features", "linear")
    tested, top = table.filter(held_out(5000)), found["coverage"][-1]
    predicted = rule.predict(tested)
    errors = (tested["amount"].to_numpy() - predicted)[predicted > top["over"]]
    assert len(found["coverage"]) == 5
    assert top["covered"] == np.mean(np.abs(errors) <= rule.guarantee.bound)
