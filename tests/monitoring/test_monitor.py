import json

import numpy as np
import polars as pl
import pytest

import cutline
from cutline.tables import inspection
from tests.certifying.coverage import keeps_its_promise
from tests.certifying.decisions import payments
from tests.certifying.structures import all_pairs
from tests.monitoring.streams import CALM, rule_of, stream
from tests.support import LOANS, ROOT, amounts, dated, labelled, mixed_table


@pytest.fixture(scope="module")
def rule():
    return rule_of(0)


@pytest.mark.parametrize("trial", CALM)
def test_false_alarms_are_rare_however_often_one_looks(trial):
    assert keeps_its_promise(trial)


def test_the_evidence_is_the_average_of_all_bets_from_all_starts(rule):
    table, bound = stream(rule, 0, 40, 0.2, periods=6), rule.guarantee.bound
    wrong, period = rule.predict(table) != table["y"].to_numpy(), table["period"].to_numpy()
    bets = 0.9 / 1.5 ** np.arange(60)
    distance = np.log(bets * (1 - bound) / bound)
    weights = np.exp(-(distance**2) / 2) * (np.abs(distance) < 4)
    expected = [
        sum(
            np.prod(1 + bet * (wrong[(period >= start) & (period <= end)] - bound) / bound)
            * weight
            / (start * (start + 1))
            for bet, weight in zip(bets, weights / weights.sum(), strict=True)
            for start in range(1, end + 1)
        )
        for end in range(1, 7)
    ]
    periods = cutline.monitor(
        rule, table.sample(fraction=1, shuffle=True, seed=0), time="period"
    ).periods
    assert periods["evidence"].to_list() == pytest.approx(expected)
    assert periods["estimate"].to_list() == pytest.approx(wrong.reshape(6, 40).mean(axis=1))
    assert periods["alarm"].to_list() == (np.maximum.accumulate(expected) >= 1 / 0.045).tolist()


def test_a_later_look_repeats_what_earlier_ones_found(rule):
    table = stream(rule, 0, 50, 0.15, periods=12)
    whole = cutline.monitor(rule, table, time="period").periods
    assert cutline.monitor(rule, table.head(250), time="period").periods.equals(whole.head(5))


def test_an_error_that_doubles_is_soon_caught(rule):
    error = np.repeat([rule.guarantee.estimate, 2 * rule.guarantee.bound], [2000, 1000])
    alarms = cutline.monitor(rule, stream(rule, 0, 100, error, periods=30), time="period").periods[
        "alarm"
    ]
    assert not alarms[:20].any()
    assert alarms[26]


@pytest.mark.parametrize("factor", [100, 1 / 100])
@pytest.mark.parametrize("features", ["linear", "bins", "ramps"])
def test_a_column_in_other_units_is_caught_in_its_first_period_and_named(features, factor):
    rule, period = cutline.fit(labelled(3000), "y", features=features), np.arange(500) // 50
    rows = (
        labelled(500, 1)
        .drop("y")
        .with_columns(pl.col("b") * np.where(period == 9, factor, 1), t=period)
    )
    found = cutline.monitor(rule, rows, time="t")
    assert found.periods["alarm"].to_list() == [False] * 9 + [True]
    assert found.periods["moved_most"][-1] == found.columns["column"][0] == "b"
    assert "Column 'b' shifted in 9" in str(found)


def test_the_stability_index_is_the_textbooks():
    training = labelled(3000)
    new = labelled(2000, 1).filter((pl.col("a") > 0) | (pl.col("colour") != "red"))
    rule = cutline.fit(training, "y", holdout=0, features="linear")
    found = cutline.monitor(rule, new)
    psi = dict(found.columns.select("column", "psi").rows())

    def textbook(old, new):
        p, q = np.divide(old, np.sum(old)), np.divide(new, np.sum(new))
        return np.sum((q - p) * np.log(q / p))

    counts = (
        table["colour"].value_counts().sort("colour")["count"].to_numpy()
        for table in (training, new)
    )
    assert psi["colour"] == pytest.approx(textbook(*counts))
    edges = [-np.inf, *rule.training.scores.cuts_at(rule.training.scores.tenths), np.inf]
    old, now = (np.histogram(rule.score(table), edges)[0] for table in (training, new))
    assert old / 3000 == pytest.approx([0.1] * 10, abs=0.01)
    assert found.periods["psi"].item() == pytest.approx(textbook(old, now))
    assert found.periods["accepted"].item() == np.mean(rule.predict(new) == "good")
    assert found.bins.filter(column="a").select(pl.col("training", "rows").sum()).row(0) == (
        3000,
        new.height,
    )


def test_gaps_unseen_values_and_values_out_of_range_are_counted():
    rule, rows = cutline.fit(labelled(3000), "y", features="linear"), labelled(1000, 1)
    row = pl.int_range(1000)
    rows = rows.with_columns(
        a=pl.when(row < 30).then(99).when(row >= 80).then(pl.col("a").clip(-1, 1)),
        colour=pl.when(row < 70).then(pl.lit("violet")).otherwise("colour"),
    )
    columns = cutline.monitor(rule, rows).columns
    assert columns.filter(column="a").select("gaps", "outside").row(0) == (0.05, 0.03)
    assert columns.filter(column="colour")["unseen"].item() == 0.07


def test_a_very_small_rate_that_doubles_is_caught_too():
    rng = np.random.default_rng(0)
    y = rng.random(100_000) < 0.1
    rule = cutline.threshold(
        {"s": rng.normal(size=len(y)) + 6 * y, "y": y}, "s", "y", True, 0.001
    ).rule
    rows = {
        "s": np.where(np.arange(40_000) < 80, 9.0, rng.normal(size=40_000).clip(max=2)),
        "y": [False] * 40_000,
    }
    assert "contradict" in cutline.monitor(rule, rows).alarms[0]


def panel(seed, errors):
    """300 people have a row in each month, on which x errs with that month's chance."""
    rng, month = np.random.default_rng(seed), np.repeat(np.arange(len(errors)), 300)
    x = rng.normal(size=len(month))
    y = (x > 0) ^ (rng.random(len(x)) < np.take(errors, month))
    return {
        "x": x,
        "y": y,
        "month": month,
        "who": np.tile(np.arange(300), len(errors)) + 1000 * seed,
    }


def test_a_group_is_judged_by_all_its_rows():
    usual = [0.25] + [0.08] * 5
    rule = cutline.fit(panel(0, usual), "y", group="who", only="x")
    assert not cutline.monitor(rule, panel(1, usual), time="month").alarm
    assert cutline.monitor(rule, panel(1, [0.08] * 4 + [0.5] * 2), time="month").alarm


def test_every_stored_bound_is_tested():
    rule = cutline.fit(payments(0), "label", flag="fraud", max_false_alarm=0.05)
    rows = payments(1).with_columns(
        pl.when(label="fraud")
        .then(pl.col("velocity") - 1.5)
        .otherwise("velocity")
        .alias("velocity")
    )
    assert any("recall at least" in alarm for alarm in cutline.monitor(rule, rows).alarms)


def test_a_rare_part_of_a_column_or_of_the_decisions_can_shift():
    def owing(seed):
        rng = np.random.default_rng(seed)
        arrears = rng.lognormal(5, 1, 20_000) * (rng.random(20_000) < 0.03)
        return pl.DataFrame({"arrears": arrears, "y": rng.logistic(size=20_000) + 3 > arrears / 30})

    rule, rows = cutline.fit(owing(0), "y", features="linear"), owing(1).drop("y")
    assert not cutline.monitor(rule, rows).alarm
    assert "Column 'arrears' shifted" in str(cutline.monitor(rule, rows / 1000))
    assert "share accepted moved to 100%" in str(cutline.monitor(rule, rows * 0))


def test_a_lender_is_tested_on_the_bad_rate_of_the_accepted(rule):
    table = stream(rule, 0, 400, 3 * rule.guarantee.bad_rate.bound, periods=2)
    accepted = rule.predict(table) == 1
    found = cutline.monitor(rule, table.with_columns(y=pl.when(pl.Series(accepted)).then("y")))
    assert (found.measure, found.bound, found.alarm) == (
        "bad_rate",
        rule.guarantee.bad_rate.bound,
        True,
    )
    assert found.periods["estimate"].item() == pytest.approx(1 - table["y"].filter(accepted).mean())


@pytest.mark.parametrize(
    ("make", "target", "flags"),
    [
        (labelled, "y", {"accept": "good", "cost_false_accept": 4}),
        (labelled, "y", {"accept": "good", "max_false_accept": 0.1}),
        (labelled, "y", {"accept": "good", "max_false_reject": 0.1}),
        (labelled, "y", {"flag": "good", "min_precision": 0.85}),
        (amounts, "amount", {}),
        (
            lambda *a: amounts(*a).with_columns(
                pl.col("amount").clip(-1, 1).round().cast(int).cast(str) + "x"
            ),
            "amount",
            {},
        ),
        (
            lambda n, seed: payments(seed, 8 * n),
            "label",
            {
                "reject": "fraud",
                "cost_false_accept": "amount",
                "cost_false_reject": 5,
                "max_loss": 200,
            },
        ),
    ],
)
def test_every_measure_is_estimated_as_by_certify_and_tested(make, target, flags, tmp_path):
    rule, fresh = cutline.fit(make(4000, 0), target, **flags), make(4000, 1)
    found = cutline.monitor(rule, fresh, report=tmp_path / "m.html")
    assert not found.alarm
    if found.measure == "band":
        expected = np.mean(
            np.abs(rule.predict(fresh) - fresh[target].to_numpy()) > rule.guarantee.bound
        )
    else:
        expected = cutline.certify(rule, fresh).estimate
    assert found.periods["estimate"].item() == pytest.approx(expected, rel=0.004)
    assert (
        "contradict"
        in cutline.monitor(rule, fresh.with_columns(pl.col(target).reverse())).alarms[0]
    )


def test_a_segment_is_tested_against_its_own_bound():
    rule = cutline.fit(labelled(9000), "y", by="colour")
    flipped = pl.col("y").replace({"good": "bad", "bad": "good"})
    rows = labelled(3000, 1).filter((pl.col("colour") != "blue") | (pl.int_range(3000) < 150))
    found = cutline.monitor(
        rule, rows.with_columns(y=pl.when(colour="blue").then(flipped).otherwise("y"))
    )
    assert found.segments.filter("alarm")["value"].to_list() == ["blue"]


@pytest.mark.parametrize(
    ("every", "first", "periods"),
    [
        ("day", "2020-01-01", 1096),
        ("week", "2019-12-30", 157),
        (None, "2020-01", 36),
        ("quarter", "2020 Q1", 12),
    ],
)
def test_periods_follow_the_calendar_and_the_rules_own_time(every, first, periods):
    found = cutline.monitor(cutline.fit(dated(), "y", time="on"), dated(20_000, 1), every=every)
    assert (found.periods["period"][0], found.periods.height, found.alarm) == (
        first,
        periods,
        False,
    )


def test_the_result_is_the_same_streamed_and_on_dask(tmp_path, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    table = dated(9000, 1).with_columns(who=pl.int_range(9000) % 700, side=pl.col("x") > 0)
    rule, flags = cutline.fit(dated(), "y", time="on"), {"group": "who", "by": "side"}
    whole = cutline.monitor(rule, table, **flags)
    for at, part in enumerate(table.iter_slices(2000)):
        part.write_parquet(tmp_path / f"{at}.parquet")
    monkeypatch.setattr(inspection, "MOST_CELLS_IN_MEMORY", 0)
    for data in (tmp_path, dd.from_pandas(table.to_pandas(), npartitions=3)):
        assert str(cutline.monitor(rule, data, **flags)) == str(whole)


def test_the_command_exits_with_3_on_an_alarm(run, tmp_path, card):
    card.save(rule := tmp_path / "r.json")
    assert run("monitor", rule, LOANS).status == 0
    pl.read_csv(LOANS).with_columns(pl.col("income") * 100).write_csv(tmp_path / "cents.csv")
    result = run("monitor", rule, tmp_path / "cents.csv", "--json")
    said = json.loads(result.out)
    assert (result.status, said["alarm"], said["columns"][0]["column"]) == (3, True, "income")


@pytest.mark.parametrize("name", ["v1-card", "v1-capped", "v1-regression", "v1-classes"])
def test_a_rule_of_format_1_gets_what_it_allows_and_a_note(name, tmp_path):
    rule = cutline.load(ROOT / "tests/samples" / f"{name}.json")
    found = cutline.monitor(rule, LOANS, report=tmp_path / "m.html")
    assert not found.alarm
    assert found.columns["psi"].is_null().all()
    assert found.periods["evidence"].item() < 20
    assert "Fit it again" in " ".join(found.notes)


def test_a_rule_with_no_terms_no_bound_or_pairs_says_what_it_cannot_do():
    noise = mixed_table().select("a", y=pl.col("y").reverse())
    empty = cutline.fit(noise, "y", features="bins", holdout=0)
    assert "no bound" in str(cutline.monitor(empty, noise))
    pairs = all_pairs(np.random.default_rng(0), people=100)
    rule = cutline.threshold(pairs, "s", "y", 1, 0.2, group=["probe", "gallery"]).rule
    assert "raise no alarm" in str(cutline.monitor(rule, pairs.with_columns(pl.col("s") + 3)))


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ({}, "groups of 'who'"),
        ({"independent": True, "every": "week"}, "`every` needs `time`"),
        ({"independent": True, "time": "kind"}, "needs dates or numbers"),
        ({"independent": True, "time": "a"}, "5,000 periods"),
        ({"independent": True, "time": "when"}, "no column 'when'"),
    ],
)
def test_bad_input_gets_one_message(flags, why):
    rule = rule_of(0, 10)
    with pytest.raises(cutline.CutlineError, match=why):
        cutline.monitor(rule, stream(rule, 0, 200, 0.1).drop("who"), **flags)
