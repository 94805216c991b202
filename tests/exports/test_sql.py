import sqlite3
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import cutline
from cutline.exports.sql.dialects import DIALECTS
from tests.certifying.decisions import payments
from tests.exports.conftest import TABLE
from tests.fitting.test_shaping import tangled
from tests.support import LOANS, amounts, dated, labelled


def assert_same(database, rule, rows):
    """To the last bit."""
    query = rule.to_sql(database.dialect, TABLE, keep="n") + " ORDER BY n"
    results = [row[:2] for row in database(rows.with_columns(n=np.arange(rows.height)), query)]
    scores = rule.score(rows)
    assert [score for _, score in results] == (
        scores.max(axis=1) if scores.ndim == 2 else scores
    ).tolist()
    assert [prediction for prediction, _ in results] == rule.predict(rows).tolist()


@pytest.mark.parametrize("features", ["linear", "squares", "poly3", "bins", "ramps"])
@pytest.mark.parametrize("target", ["y", "amount"])
def test_nulls_and_unseen_categories(database, features, target):
    make = labelled if target == "y" else amounts
    rule, rows = cutline.fit(make(), target, features=features), make(seed=1)
    rows[0, "a"], rows[7, "a"] = None, float("nan")
    rows = rows.with_columns(
        rows["colour"].scatter(range(6), [None, "", " N/A", "RED\t", "\xa0Blue ", "violet"])
    )
    assert_same(database, rule, rows)


@pytest.mark.parametrize("target", ["y", "amount"])
def test_numbers_outside_the_training_range(database, target):
    make = labelled if target == "y" else amounts
    rows = make(seed=1).with_columns(pl.col("a") * 3)
    assert_same(database, cutline.fit(make(), target), rows)


@pytest.mark.parametrize("amounts", [False, True])
def test_ramps_codes_and_pairs(database, amounts):
    def coded(table):
        row = pl.int_range(pl.len())
        is_high = pl.col("y") > 0
        b = pl.when(row % 9 == 0, is_high).then(-99).when(row % 9 != 1).then("b").alias("b")
        return table.with_columns(b, kind=pl.when(row % 11 > 0).then("kind"))

    accept = {} if amounts else {"accept": True}
    rule = cutline.fit(coded(tangled(0, 6000, amounts)), "y", special=[-99, 7], **accept)
    whens = " ".join(rule.table()["when"])
    assert all(words in whens for words in ("evenly", "code -99", "(missing)", " and ", "kind is"))
    rows = coded(tangled(1, 300)).with_columns(pl.col("a", "c").round(1))
    rows[2, "a"], rows[3, "a"], rows[4, "b"], rows[5, "kind"] = None, 7, 7, "unseen"
    assert_same(database, rule, rows)


@pytest.mark.parametrize("features", ["linear", "ramps"])
def test_cut_offs_that_follow_an_amount(database, features):
    costs = {"cost_miss": "amount", "cost_false_alarm": 5}
    rule = cutline.fit(payments(0, 4000), "label", flag="fraud", features=features, **costs)
    rows = payments(1, 400)
    rows[0, "amount"], rows[1, "amount"], rows[2, "amount"] = None, 0, 1e9
    assert_same(database, rule, rows)


def test_dates_as_days_before_the_time(database):
    rule, rows = cutline.fit(dated(), "y", time="on", features="ramps"), dated(300, seed=1)
    rows[0, "on"], rows[1, "joined"] = None, None
    assert "joined" in rule.formula.columns
    assert_same(database, rule, rows)


def test_ties_at_the_cut_off_and_values_on_an_edge(database, card):
    rng, loans = np.random.default_rng(0), pl.read_csv(LOANS)
    edges = {
        part.term.column: rng.choice(
            [np.nextafter(c, c + s) for c in part.term.cuts for s in (-1, 0, 1)], loans.height
        )
        for part in card.formula.terms
        if getattr(part.term, "cuts", ())
    }
    rows = pl.concat([loans, loans.with_columns(**edges)], how="vertical_relaxed")
    card = replace(card, formula=replace(card.formula, threshold=float(card.score(loans)[0])))
    tied = card.score(rows) == card.threshold
    assert set(card.predict(rows)[tied]) == {"defaulted"}
    assert_same(database, card, rows)


AWKWARD = [
    "Straße",
    "ΟΔΟΣ",
    "Москва",
    "İzmir",
    "東京",
    "o'neil",
    'say "hi"',
    "a*b?[é]",
    "back\\slash",
    "50%",
    "kiss",
    "x\ny",
    "'); DROP TABLE t; --",
]


def test_letter_case_in_any_script_and_text_that_stays_text(database):
    rng, name = np.random.default_rng(0), 'it\'s "a"\n$1 %s'
    picks = rng.integers(len(AWKWARD), size=2000)
    table = {
        name: np.array(AWKWARD)[picks],
        "y": np.where(rng.random(2000) < picks / 14, "ye's", "--no"),
    }
    rule = cutline.fit(table, "y", features="linear")
    variants = [
        change(text) for text in AWKWARD for change in (str, str.upper, str.lower, str.title)
    ]
    rows = pl.DataFrame({name: [*variants, "\u212aiſs", "aXbX[é]", "a*b?é", "Moskva"]})
    assert len(set(rule.score(rows))) >= len(AWKWARD)
    assert_same(database, rule, rows)


def test_dates_codes_flags_and_three_classes(database):
    rng = np.random.default_rng(0)
    days = rng.integers(-400, 400, 600)
    codes = rng.integers(4, size=600)
    flags = rng.random(600) < 0.5
    rows = pl.DataFrame(
        {
            "day": [date(1970, 1, 1) + timedelta(int(day)) for day in days],
            "moment": [
                datetime(2024, 1, 1) + timedelta(seconds=s)
                for s in rng.uniform(0, 1e7, 600).round(1)
            ],
            "code": codes,
            "flag": flags,
            "y": np.digitize(days / 200 + codes % 2 + flags + rng.normal(size=600), [0.5, 1.5]),
        }
    )
    rule = cutline.fit(
        rows, "y", task="classify", categorical="code", features="linear", use=["day", "moment"]
    )
    rows[0, "day"], rows[1, "code"], rows[2, "code"], rows[3, "flag"] = None, None, 9, None
    assert_same(database, rule, rows.with_columns(pl.col("code").cast(float)))


def test_fifteen_hundred_terms(database):
    if database.dialect == "spark":
        pytest.skip("Spark takes minutes to plan it")
    X = np.random.default_rng(0).normal(size=(1700, 54))
    table = pl.DataFrame(X).with_columns(y=X[:, 0] * X[:, 1] > 0)
    rule = cutline.fit(table, "y", features="poly2", learner="least-squares", holdout=0)
    assert len(rule.formula.terms) > 1500
    assert_same(database, rule, table[:20])


def test_kept_columns_follow(database, card):
    loans = pl.read_csv(LOANS)[:3]
    results = database(loans, card.to_sql(database.dialect, TABLE, keep=["applicant"]))
    assert [row[2] for row in results] == loans["applicant"].to_list()


@settings(max_examples=2000)
@given(
    st.floats(allow_nan=False, allow_infinity=False) | st.decimals(-999, 999, places=5).map(float)
)
def test_sqlite_reads_every_float_exactly(value):
    literal = DIALECTS["sqlite"].number(value)
    assert sqlite3.connect(":memory:").execute(f"SELECT {literal}").fetchone() == (value,)


def test_sqlite_reports_a_missing_column(card):
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE loans (x)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        connection.execute(card.to_sql("sqlite", "loans"))


def test_what_sql_cannot_express_is_refused(card):
    X = np.random.default_rng(0).random((100, 9))
    digits = cutline.fit(
        pl.DataFrame(X).with_columns(y=X.mean(axis=1) > 0.5), "y", features="digits"
    )
    with pytest.raises(cutline.CutlineError, match="no SQL form"):
        digits.to_sql("sqlite", "t")
    with pytest.raises(cutline.CutlineError, match="oracle"):
        card.to_sql("oracle", "t")


def test_a_card_on_a_scale(database):
    assert_same(
        database, cutline.fit(labelled(), "y", accept="good", scale="600:50:20"), labelled(seed=1)
    )
