from datetime import date

import numpy as np
import polars as pl
import pytest

import cutline
from tests.support import dated


def wrong(rule, rows):
    return np.mean(rule.predict(rows) != rows["y"].to_numpy())


@pytest.mark.parametrize("start", ["2022", "2022-01", "Jan 2022", "1/1/2022", date(2022, 1, 1)])
def test_the_latest_rows_are_tested_and_named(start):
    table = dated()
    rule, late = cutline.fit(table, "y", time="on", test_from=start), table["on"].dt.year() > 2021
    assert (rule.guarantee.tested, rule.training.rows.train) == (late.sum(), (~late).sum())
    assert rule.guarantee.estimate == pytest.approx(wrong(rule, table.filter(late)))
    first, last = table.filter(late)["on"].min(), table["on"].max()
    assert f"from {first} to {last}" in str(rule)


def test_by_default_about_the_share_is_held_out_in_whole_dates():
    table = dated().with_columns(pl.col("on").dt.truncate("1mo"))
    rule = cutline.fit(table, "y", time="on", holdout=0.25)
    start = date.fromisoformat(rule.guarantee.period.first)
    assert rule.guarantee.tested == (table["on"] >= start).sum()
    assert rule.guarantee.tested == pytest.approx(0.25 * table.height, rel=0.1)


def test_a_year_can_be_the_time():
    table = dated().with_columns(pl.col("on").dt.year()).drop("joined")
    period = cutline.fit(table, "y", time="on", test_from=2022).guarantee.period
    assert (period.first, period.last) == ("2022", "2022")


def test_other_dates_are_days_before_it_so_the_rule_does_not_age(tmp_path):
    cutline.fit(dated(), "y", time="on", features="ramps").save(tmp_path / "r.json")
    rule, rows = cutline.load(tmp_path / "r.json"), dated(seed=1)
    assert "joined" in rule.formula.columns
    assert "days before on" in str(rule)
    years_on = rows.with_columns(pl.col("on", "joined") + pl.duration(days=4000))
    assert (rule.score(years_on) == rule.score(rows)).all()
    assert cutline.certify(rule, years_on).period.first.startswith("2030")


def test_dates_after_the_time_are_left_out(caplog):
    table = dated().with_columns(closed=pl.col("on") + pl.duration(days=pl.col("y") * 900 + 30))
    assert "closed" not in cutline.fit(table, "y", time="on").formula.columns
    assert "may not be known then" in caplog.text


def test_groups_seen_in_training_leave_the_test(caplog):
    table = dated().with_columns(person=np.random.default_rng(9).integers(3000, size=3000))
    rule = cutline.fit(table, "y", time="on", test_from=2022, group="person")
    is_late = pl.col("on").dt.year() > 2021
    new = table.filter(is_late.all().over("person"))
    assert (rule.guarantee.tested, rule.guarantee.rows) == (new.height, new["person"].n_unique())
    assert f"{table.filter(is_late).height - new.height} row(s) whose group" in caplog.text


def test_a_doubted_key_is_tested_on_new_keys_of_the_period():
    rng, loan = np.random.default_rng(0), np.repeat(np.arange(300), 24)
    table = {"id": loan, "month": np.tile(np.arange(24), 300), "y": rng.integers(2, size=300)[loan]}
    table["x"] = rng.normal(size=300)[loan] + rng.normal(size=len(loan)) / 1000
    guarantee = cutline.fit(table, "y", time="month").guarantee
    assert (guarantee.doubt.kind, guarantee.unit) == ("key", "group")
    assert guarantee.bound > 0.5


@pytest.mark.parametrize(
    ("change", "flags", "why"),
    [
        ({}, {"test_from": "2031"}, "no rows to test on.*2020-01-0"),
        ({}, {"test_from": "2001"}, "no rows to train on"),
        ({}, {"test_from": "soon"}, "no clear time"),
        ({}, {"test_from": "03/04/2022"}, "no clear time"),
        ({}, {"test_from": "2022", "holdout": 0.2}, "one of"),
        ({}, {"use": "on"}, "as something else"),
        ({"on": date(2020, 1, 1)}, {}, "Every row has the time 2020-01-01"),
        ({"on": pl.lit("spring")}, {}, "holds 'spring'"),
        ({"on": pl.when(pl.int_range(3000) != 4).then("on")}, {}, "row 5.*is no time"),
        (
            {"on": pl.when(pl.int_range(3000) != 4).then(pl.col("on").cast(str)).otherwise(0)},
            {},
            "row 5.*not a date",
        ),
        ({"who": pl.int_range(3000) % 20}, {"group": "who"}, "also has earlier rows"),
    ],
)
def test_bad_times_get_one_clear_message(change, flags, why):
    with pytest.raises(cutline.CutlineError, match=why):
        cutline.fit(dated().with_columns(**change), "y", time="on", **flags)


def test_lending_club_as_it_is(data):
    path = data / "more/lending-club.csv.gz"
    flags = {"accept": "Fully Paid", "reject": "Charged Off", "ignore": "recoveries"}
    costs = {"cost_false_accept": "0.6*loan_amnt", "cost_false_reject": "0.15*loan_amnt"}
    rule = cutline.fit(
        path, "loan_status", time="issue_d", test_from=2011, scale="600:50:20", **flags, **costs
    )
    assert (rule.guarantee.tested, rule.guarantee.verdict.proven) == (21_721, True)
