import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, binom

import cutline
from cutline.certifying import judge
from tests.certifying.coverage import draw
from tests.support import held_out, labelled


def exact(errors, n, delta=0.05):
    return beta.isf(delta, errors + 1, n - errors)


@given(st.integers(0, 10**6), st.sampled_from([None, 0, 1]), st.booleans())
def test_a_cap_on_false_rejects_rejects_as_many_as_it_can_afford(seed, digits, lower):
    table = draw(seed, 400)
    x = table["x"] if digits is None else table["x"].round(digits)
    sign, good = -1 if lower else 1, np.sort(x[table["y"] == 1])
    flags = {"max_false_reject": 0.1, "lower": lower, "independent": True}
    cut = sign * cutline.threshold(table | {"x": sign * x}, "x", "y", 1, **flags).threshold
    affordable = np.sum(binom.cdf(np.arange(len(good)), len(good), 0.1) <= 0.05) - 1
    assert np.array_equal(x > cut, x >= good[affordable])


def test_a_capped_bad_rate_passes_its_exact_test():
    table = labelled(6000)
    rule, tested = cutline.fit(table, "y", accept="good", max_bad_rate="10%"), held_out(6000)
    bad = (table["y"] == "bad").to_numpy()[tested & (rule.predict(table) == "good")]
    guarantee = rule.guarantee
    assert (guarantee.measure, guarantee.bound, guarantee.rows) == ("bad_rate", 0.1, len(bad))
    assert guarantee.estimate == pytest.approx(bad.mean())
    assert 0.09 < exact(bad.sum(), len(bad)) <= 0.1


def test_a_bad_rate_that_all_rows_meet_accepts_them_all():
    rule = cutline.fit(labelled(3000), "y", accept="good", max_bad_rate=0.6)
    assert (rule.predict(labelled(seed=1)) == "good").all()


def test_every_two_class_rule_stores_its_bad_rate(card):
    (_, bad), (_, good) = card.guarantee.counts
    assert card.guarantee.bad_rate.estimate == pytest.approx(bad / (bad + good))
    assert card.guarantee.bad_rate.bound == pytest.approx(exact(bad, bad + good))
    assert "among the accepted" not in str(card)


def test_groups_of_one_give_the_bad_rate_of_rows():
    rule, fresh = cutline.fit(labelled(), "y"), labelled(seed=1).with_row_index("who")
    by_row, by_group = (cutline.certify(rule, fresh, group=who).bad_rate for who in (None, "who"))
    assert by_group.bound == pytest.approx(by_row.bound, abs=1e-5)


@pytest.mark.parametrize(
    ("floor", "cap"), [("min_precision", "max_bad_rate"), ("min_recall", "max_false_reject")]
)
def test_flagging_is_accepting_in_other_words(floor, cap):
    table = draw(0, 3000)
    flags = cutline.threshold(table, "x", "y", flag=1, **{floor: "93%"})
    assert flags.threshold == cutline.threshold(table, "x", "y", 1, **{cap: 0.07}).threshold
    assert "at least 93%" in " ".join(str(flags).split())
    assert "accept" not in str(flags).lower()


@pytest.mark.parametrize("cap", ["max_false_reject", "max_bad_rate"])
@pytest.mark.parametrize("features", ["linear", "ramps"])
def test_pooled_scores_are_cut_exactly(cap, features, monkeypatch):
    monkeypatch.setattr(judge, "MOST_EXACT_ROWS", 100)
    table = labelled(30_000)
    rule = cutline.fit(table, "y", accept="good", features=features, **{cap: 0.1})
    tested = table.filter(held_out(30_000))
    accepted, good = rule.predict(tested) == "good", (tested["y"] == "good").to_numpy()
    assert rule.guarantee.counts[0][1] == np.sum(accepted & ~good)
    assert rule.guarantee.counts[1][0] == np.sum(~accepted & good)
    assert 0.08 < rule.guarantee.estimate < 0.1


@pytest.mark.parametrize("cap", ["max_false_reject", "max_bad_rate"])
def test_without_a_hold_out_a_cap_is_only_met_on_the_training_rows(cap):
    guarantee = cutline.fit(labelled(2000), "y", accept="good", holdout=0, **{cap: 0.1}).guarantee
    assert (guarantee.bound, guarantee.estimate) == (None, pytest.approx(0.099, abs=0.0011))


@pytest.mark.parametrize("cap", ["max_false_reject", "max_bad_rate"])
def test_a_cap_that_cannot_be_proven_says_what_it_takes(cap):
    with pytest.raises(cutline.CutlineError, match=r"no cut-off.*at least 2,?995"):
        cutline.fit(labelled(), "y", accept="good", **{cap: 0.001})


@pytest.mark.parametrize("cap", ["max_false_reject", "max_bad_rate"])
def test_fresh_rows_contradict_a_cap_only_when_they_are_worse(cap):
    rule, fresh = cutline.fit(labelled(4000), "y", accept="good", **{cap: 0.1}), labelled(2000, 1)
    assert not cutline.certify(rule, fresh).contradicts_stored
    assert cutline.certify(rule, fresh.with_columns(pl.col("y").reverse())).contradicts_stored


def test_plan_covers_every_cap():
    rows = cutline.plan(max_false_accept=0.05, expected=0.02).rows
    assert cutline.plan(max_bad_rate=0.05, expected=0.02).rows == rows
    assert "class to accept" in str(cutline.plan(max_false_reject=0.05, expected=0.02))
    found = cutline.plan(min_precision="95%", expected="98%")
    assert (found.rows, "precision of at least 95%" in str(found)) == (rows, True)


@pytest.mark.parametrize("lower", [False, True])
def test_threshold_saves_a_rule_that_the_other_commands_take(run, tmp_path, lower):
    old, new = (
        pl.DataFrame(draw(s, 900)).with_columns(pl.col("x") * (1 - 2 * lower)) for s in (0, 1)
    )
    found = cutline.threshold(old, "x", "y", 1, 0.1, lower=lower, output=tmp_path / "r.json")
    rule = cutline.load(tmp_path / "r.json")
    passes = new["x"] < found.threshold if lower else new["x"] > found.threshold
    assert rule.predict(new).tolist() == passes.cast(int).to_list()
    assert rule.predict({"x": [None, found.threshold]}).tolist() == [0, 0]
    assert cutline.certify(rule, new).estimate == passes.filter(new["y"] == 0).mean()
    assert "fitted on" not in run("show", tmp_path / "r.json").out
    assert run("export", tmp_path / "r.json", "--to", "sqlite", "--table", "t").status == 0
    with pytest.raises(cutline.CutlineError, match="fresh rows only"):
        cutline.certify(rule, old)


def test_a_plan_that_is_too_hopeful_falls_back_to_a_stricter_cut_off():
    training, test = draw(0, 20_000), draw(1, 20_000)
    training["x"] += training["y"]
    rule = cutline.fit(training, "y", accept=1, max_bad_rate=0.1, test=test, features="linear")
    assert 0.07 < rule.guarantee.estimate < 0.1


def test_a_distance_keeps_its_own_unit():
    old, new = ({"far": 5 - draw(seed)["x"], "y": draw(seed)["y"]} for seed in (0, 1))
    moved = cutline.cutoff(cutline.threshold(old, "far", "y", 1, 0.1, lower=True).rule, new, at=4)
    assert moved.predict({"far": [3.9, 4.0]}).tolist() == [1, 0]
    assert "when far < 4" in str(moved)
