import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

import cutline
from cutline import CutlineError, bounds
from cutline.certifying import judge
from cutline.figures import figure, percent
from tests.support import amounts, held_out, labelled

COSTLY = {"accept": "good", "cost_false_accept": 5}


@pytest.fixture(scope="module")
def rule():
    return cutline.fit(labelled(3000), "y", **COSTLY)


def test_certify_bounds_the_cost_on_fresh_rows(rule):
    fresh = labelled(500, seed=1)
    truth = fresh["y"].to_numpy()
    losses = (rule.predict(fresh) != truth) * np.where(truth == "bad", 5, 1)
    guarantee = cutline.certify(rule, fresh, tries=3)
    assert (guarantee.rows, guarantee.contradicts_stored) == (500, False)
    assert guarantee.bound == bounds.bounded_mean(losses, 5, hypotheses=3)


@pytest.mark.parametrize(
    "reuse",
    [
        lambda t: t,
        lambda t: t.reverse()[t.columns[::-1]],
        lambda t: t[:60],
        lambda t: t.sample(300, seed=0),
        lambda t: pl.concat([t[2000:], labelled(3000, seed=1)]),
    ],
)
def test_training_rows_are_refused(rule, reuse, tmp_path):
    reuse(labelled(3000)).write_csv(tmp_path / "t.csv")
    with pytest.raises(CutlineError, match="trained on"):
        cutline.certify(rule, tmp_path / "t.csv")
    with pytest.raises(CutlineError, match="trained on"):
        cutline.fit(labelled(3000), "y", test=tmp_path / "t.csv")


def coded(seed, rows=2000, columns=3):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(rows, columns))
    return pl.DataFrame(X).with_columns(y=X.sum(axis=1) + rng.normal(size=rows) > 1.5 * columns)


@pytest.mark.parametrize("columns", [1, 3, 5, 7])
def test_honest_repeats_are_neither_copies_nor_training_rows(columns):
    rule = cutline.fit(coded(0, columns=columns), "y")
    assert rule.guarantee.unit == cutline.certify(rule, coded(1, columns=columns)).unit == "row"


@pytest.mark.parametrize("table", [labelled(), labelled()[["a", "y"]], coded(0, 600, 8)])
def test_copies_count_once(table):
    copied = pl.concat([table] * 5)
    guarantee = cutline.fit(copied, "y").guarantee
    assert (guarantee.unit, guarantee.rows) == (
        "distinct row",
        pytest.approx(guarantee.tested / 5, rel=0.02),
    )
    assert cutline.fit(copied, "y", keep_copies=True).guarantee.unit == "row"


def test_copies_among_fresh_rows_count_once(rule):
    fresh = labelled(seed=1)
    assert cutline.certify(rule, pl.concat([fresh] * 3)).bound == cutline.certify(rule, fresh).bound


@pytest.mark.parametrize("options", [{}, COSTLY, {"accept": "good", "max_false_accept": 0.05}])
def test_a_changed_source_contradicts_the_stored_claim(options, run, tmp_path):
    cutline.fit(labelled(2000), "y", **options, output=tmp_path / "r.json")
    labelled(seed=1).with_columns(pl.col("a") + 2).write_csv(tmp_path / "t.csv")
    assert "contradict" in run("certify", tmp_path / "r.json", tmp_path / "t.csv").out


def test_a_changed_source_contradicts_a_band():
    rule, fresh = cutline.fit(amounts(), "amount"), amounts(seed=1)
    assert not cutline.certify(rule, fresh).contradicts_stored
    assert cutline.certify(rule, fresh.with_columns(pl.col("amount") + 2)).contradicts_stored


def test_an_unknown_label_is_named(rule):
    with pytest.raises(CutlineError, match="'goood' in column 'y'"):
        cutline.certify(rule, labelled(seed=1).with_columns(pl.col("y").replace("good", "goood")))


def test_a_test_table_replaces_the_holdout():
    rule = cutline.fit(labelled(), "y", test=labelled(200, seed=1))
    assert (rule.training.rows.train, rule.guarantee.rows, rule.guarantee.basis) == (
        600,
        200,
        "test",
    )


def test_groups_are_averaged_and_never_shared():
    train = labelled().with_columns(person=np.arange(600) // 3)
    test = labelled(100, seed=1).with_columns(person=1000 + np.sqrt(np.arange(100)).astype(int))
    rule = cutline.fit(train, "y", group="person", test=test)
    wrong = test.with_columns(wrong=rule.predict(test) != test["y"].to_numpy())
    means = wrong.group_by("person").agg(pl.col("wrong").mean())["wrong"]
    assert (rule.guarantee.rows, rule.guarantee.bound) == (
        10,
        pytest.approx(bounds.bounded_mean(means, 1)),
    )
    with pytest.raises(CutlineError, match="also a group in training"):
        cutline.fit(train, "y", group="person", test=test.with_columns(pl.col("person") - 801.0))


def test_a_cap_is_the_order_statistic_of_the_held_out_scores():
    table = labelled(3000)
    rule = cutline.fit(table, "y", accept="good", max_false_accept="2%", features="linear")
    bad = table.filter(held_out(3000), pl.col("y") == "bad")
    accepted = int(np.sum(rule.predict(bad) == "good"))
    assert rule.threshold in rule.score(bad)
    assert beta.ppf(0.95, accepted + 1, bad.height - accepted) <= 0.02 == rule.guarantee.bound
    assert beta.ppf(0.95, accepted + 2, bad.height - accepted - 1) > 0.02


def test_too_few_rows_for_a_cap_are_refused_with_the_number_needed():
    with pytest.raises(CutlineError, match="at least 2995"):
        cutline.fit(labelled(), "y", accept="good", max_false_accept="0.1%")


@pytest.mark.parametrize(
    "scale", [lambda s: s, lambda s: 1 - 1e-9 / (s + 1), lambda s: -1e12 / (s + 1)]
)
def test_threshold_works_on_any_scale(scale, run, tmp_path):
    scores = scale(np.arange(500.0))
    pl.DataFrame({"s": scores, "who": ["impostor"] * 400 + ["genuine"] * 100}).write_csv(
        tmp_path / "t.csv"
    )
    flags = ["--score", "s", "--target", "who", "--accept", "genuine", "--max-false-accept", "5%"]
    result = json.loads(run("threshold", tmp_path / "t.csv", *flags, "--json").out)
    assert result["threshold"] == scores[399 - 12]
    assert result["guarantee"]["estimate"] == 12 / 400
    assert repr(result["threshold"]) in run("threshold", tmp_path / "t.csv", *flags).out


@pytest.mark.parametrize("digits", [0, 1, 2, 3, 4, 5])
def test_tied_scores_are_rejected_and_are_no_copies(digits):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20_000)
    scores = (rng.normal(size=20_000) + 4 * y).round(digits)
    cutoff = cutline.threshold({"s": scores, "y": y}, "s", "y", 1, "1%")
    assert cutoff.guarantee.rows == np.sum(y == 0)
    assert cutoff.guarantee.estimate == np.mean(scores[y == 0] > cutoff.threshold) < 0.01


def test_threshold_takes_one_row_per_group():
    table = {"s": np.arange(600), "y": np.arange(600) >= 500, "person": np.arange(600) // 5}
    assert cutline.threshold(table, "s", "y", True, 0.05, group="person").guarantee.rows == 100


def test_without_a_holdout_every_term_counts():
    table = labelled().select("a", pl.col("b").fill_null(0), pl.lit(1).alias("constant"), "y")
    rule = cutline.fit(table, "y", holdout=0, features="poly2")
    errors = int(np.sum(rule.predict(table) != table["y"].to_numpy()))
    assert rule.guarantee.bound == bounds.hyperplane(errors, 600, 9)


@pytest.mark.parametrize(
    ("columns", "options", "condition"),
    [
        (["a", "y"], {"features": "auto"}, "fixed beforehand"),
        (["a", "y"], {"features": "bins"}, "fixed beforehand"),
        (["a", "y"], COSTLY, "plain error rate"),
        (["a", "y"], {"accept": "good", "max_false_accept": 0.1}, "plain error rate"),
        (["a", "colour", "y"], {}, "category"),
        (["a", "b", "y"], {}, "missing"),
        (["a", "colour", "y"], {"group": "colour"}, "groups"),
        (["a", "colour"], {}, "two classes"),
        (["a", "b"], {}, "two classes"),
    ],
)
def test_without_a_holdout_a_failed_condition_is_named(columns, options, condition):
    rule = cutline.fit(
        labelled()[columns], columns[-1], holdout=0, **{"features": "linear"} | options
    )
    assert rule.guarantee.bound is None
    assert condition in rule.guarantee.no_bound_because
    assert "at most" not in str(rule)
    assert "proven" not in str(rule)


def test_a_plan_from_a_rule_has_about_its_stated_power():
    rule = cutline.fit(labelled(100).drop("a"), "y", **COSTLY, features="linear", seed=1)
    (rejected_bad, accepted_bad), (rejected_good, accepted_good) = rule.guarantee.counts
    rows = rule.guarantee.rows + cutline.plan(rule).rows
    shares = (
        np.array([accepted_good, rejected_bad + rejected_good, accepted_bad]) / rule.guarantee.rows
    )
    draws = np.random.default_rng(0).multinomial(rows, shares, 200)
    assert (
        0.7 < np.mean([bounds.bounded_mean([-1, 0, 5], 5, counts) < 0 for counts in draws]) <= 0.95
    )


def test_a_plan_for_a_cost_covers_the_worst_mix(run):
    flags = ["--max-cost", 0.4, "--expected", 0.25, "--cost-false-accept", 5, "--json"]
    assert json.loads(run("plan", *flags).out)["rows"] == 475


@pytest.mark.parametrize("options", [COSTLY, {"accept": "good", "max_false_accept": 0.05}, {}])
def test_pooling_many_rows_keeps_the_counts_true(monkeypatch, options):
    table, target = (labelled(70_000), "y") if options else (amounts(70_000), "amount")
    exact = cutline.fit(table, target, learner="least-squares", **options)
    monkeypatch.setattr(judge, "MOST_EXACT_ROWS", 0)
    pooled = cutline.fit(table, target, learner="least-squares", **options)
    tested = table.filter(held_out(70_000))
    assert exact.guarantee.bound <= pooled.guarantee.bound <= exact.guarantee.bound * 1.001
    assert exact.threshold <= pooled.threshold == pytest.approx(exact.threshold, rel=1e-3)
    if options:
        assert np.sum(pooled.guarantee.counts, axis=0)[1] == np.sum(
            pooled.predict(tested) == "good"
        )


@given(st.floats(1e-12, 1e18))
def test_printed_bounds_are_rounded_up(bound):
    assert bound <= float(figure(bound, up=True).replace(",", "")) <= bound * 1.0101
    assert bound <= float(percent(bound, up=True).replace(",", "").removesuffix("%")) / 100 * (
        1 + 1e-15
    )


def test_threshold_counts_copied_rows_once():
    table = pl.DataFrame({"s": np.random.default_rng(0).random(500), "y": np.arange(500) >= 400})
    named = table.with_columns(pl.col("s").round(1), name=np.arange(500))
    for rows in (table, named):
        assert cutline.threshold(pl.concat([rows] * 5), "s", "y", True, 0.05).guarantee.rows == 400


@pytest.mark.parametrize("respelt", [pl.col("name").str.to_uppercase() + " ", pl.col("age") + ".0"])
def test_threshold_finds_copies_that_are_spelt_differently(respelt):
    rng = np.random.default_rng(0)
    y, ages = rng.integers(2, size=600), rng.integers(18, 80, 600).astype(str)
    names = [f"p{at}" for at in range(600)]
    table = pl.DataFrame({"x": rng.normal(size=600) + y, "y": y, "name": names, "age": ages})
    twice = pl.concat([table, table.with_columns(respelt)])
    assert cutline.threshold(twice, "x", "y", 1, 0.1).guarantee.unit == "distinct row"
