"""Every export reads a cell as Python does, and fails on those that Python refuses."""

import math
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psycopg
import pytest

import cutline
from tests.exports.conftest import TABLE, by_cursor
from tests.exports.test_cells import exported, rule_on
from tests.exports.test_sql import assert_same

NO_NUMBERS = [
    "true",
    "FALSE",
    "inf",
    "-Infinity",
    "1e999",
    "-1e999",
    "9" * 400,
    math.inf,
    -math.inf,
]
NO_DATES = [
    *("2018-02-31", "2019-02-29", "1900-02-29", "2018-04-31", "2018-01-00", "2018-13-01"),
    *("2018-02-01 24:00:00", "2018-02-01 10:61:00", "2018-02-01 10", "2018-02-01x10:00"),
    *("2018-02-01 10:00:00.", "2018-02-01T", "now", "infinity", "true", 20180201),
]
DATES = [
    *(
        "2024-01-02",
        " 2024-02-29 ",
        "2000-02-29",
        "2024-12-31",
        "2024-01-02 23:59",
        "",
        "N/A",
        None,
    ),
    *("2024-01-02T10:00:01", "2024-01-02t10:00:01", "1969-12-31 23:59:59.9999999"),
]
ZONED = ["2024-01-02T10:00:00Z", "2024-01-02 10:00:00.5+05:30", "2024-01-02 10:00:00-08:00"]
REFUSED = [*(("number", cell) for cell in NO_NUMBERS), *(("date", cell) for cell in NO_DATES)]


@pytest.fixture(scope="module")
def rules():
    days = [date(2024, 1, 1) + timedelta(k) for k in range(4)]
    return {
        "number": rule_on([0.3, 0.4, 0.41, 0.5], [0, 0, 1, 1], features="bins"),
        "per unit": rule_on([0.3, 0.4, 0.41, 0.5], [0, 0, 1, 1]),
        "date": rule_on(days, [0, 0, 1, 1]),
    }


@pytest.mark.parametrize(("kind", "cell"), REFUSED, ids=lambda own: str(own)[:24])
def test_python_and_its_export_refuse_it(rules, kind, cell):
    for table in ({"x": [cell]}, {"x": cell}):
        with pytest.raises(cutline.CutlineError, match="column 'x'"):
            rules[kind].predict(table)
    with pytest.raises(ValueError, match="column 'x'"):
        exported(rules[kind])({"x": cell})


def test_nor_does_the_export_read_a_whole_number_that_no_float_holds(rules):
    with pytest.raises(ValueError, match="column 'x'"):
        exported(rules["number"])({"x": 10**400})


def test_a_query_fails_on_it_and_names_the_column(database, rules):
    for kind, cell in REFUSED:
        if database.dialect != "mysql" or not isinstance(cell, float):  # It has no infinity.
            with pytest.raises(Exception, match=r"cutline: not a .* in column x"):
                database(pl.DataFrame({"x": [cell]}), rules[kind].to_sql(database.dialect, TABLE))


def test_a_query_fails_on_a_score_that_overflows(database, rules):
    rule, rows = rules["per unit"], pl.DataFrame({"x": [1e308]})
    with pytest.raises(cutline.CutlineError, match="too large"):
        rule.predict(rows)
    with pytest.raises(Exception, match=r"too large to score|out of range"):
        database(rows, rule.to_sql(database.dialect, TABLE))


@pytest.mark.xdist_group("pmml")
def test_pmml_gives_it_no_prediction(in_pmml, rules):
    for kind, cell in [*REFUSED, ("per unit", 1e308)]:
        [result] = in_pmml(rules[kind], pl.DataFrame({"x": [cell]}))
        assert result["prediction"] is None, cell


def test_a_boolean_column_of_amounts_is_0_and_1(database, rules):
    if database.dialect == "postgres":
        pytest.skip("PostgreSQL refuses to take a boolean for a number")
    assert_same(database, rules["per unit"], pl.DataFrame({"x": [False, True, None]}))


def test_dates_as_text_are_read(database, rules):
    cells = DATES + ZONED * (database.dialect not in ("mysql", "spark"))
    assert_same(database, rules["date"], pl.DataFrame({"x": cells}))


@pytest.mark.xdist_group("pmml")
def test_pmml_and_python_read_them_too(in_pmml, rules):
    rule, rows = rules["date"], pl.DataFrame({"x": DATES})
    assert [own["score"] for own in in_pmml(rule, rows)] == rule.score(rows).tolist()
    exec(rule.export("python"), scope := {})
    scores = [scope["score"]({"x": cell}) for cell in DATES + ZONED]
    assert scores == rule.score({"x": DATES + ZONED}).tolist()


@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize("dialect", ["postgres", "duckdb"])
def test_a_sessions_settings_move_no_date(request, rules, dialect):
    rule, is_postgres = rules["date"], dialect == "postgres"
    address = request.getfixturevalue("postgres") if is_postgres else ""
    moments = [datetime(2024, 1, 2, 10, 0, 0, 500_000), datetime(1850, 1, 2)]
    query = rule.to_sql(dialect, TABLE)
    with closing(
        psycopg.connect(f"{address} dbname=postgres") if address else duckdb.connect()
    ) as own:
        cursor = own.cursor()
        cursor.execute(
            "SET TimeZone = 'Asia/Kolkata'" + "; SET DateStyle = 'SQL, DMY'" * is_postgres
        )
        for cells in (moments, DATES + ZONED):
            results = by_cursor(cursor, dialect, pl.DataFrame({"x": cells}), query)
            assert [score for _, score in results] == rule.score({"x": cells}).tolist()
        zoned = [moment.replace(tzinfo=UTC) for moment in moments]
        values = ", ".join(f"(TIMESTAMPTZ '{moment}')" for moment in zoned)
        cursor.execute(f"CREATE TEMPORARY TABLE z AS SELECT * FROM (VALUES {values}) AS v (x)")
        results = cursor.execute(rule.to_sql(dialect, "z")).fetchall()
        assert [score for _, score in results] == rule.score({"x": zoned}).tolist()


def test_a_float32_of_any_length_is_its_short_decimal(database, rules):
    if database.dialect == "sqlite":
        pytest.skip("SQLite has no such type")
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=3000) * 10.0 ** rng.integers(-12, 13, 3000)
    cells = [
        0.40000004,
        1234567.9,
        1234567.75,
        1234567.25,
        16777216,
        0,
        *drawn,
        *2.0 ** np.arange(-99, 24),
    ]
    rows = pl.DataFrame({"x": pl.Series(np.array(cells, np.float32))})
    assert_same(database, rules["number"], rows)
    assert_same(database, rules["per unit"], rows)


@pytest.mark.xdist_group("mysql")
def test_mariadb_reads_every_digit_of_a_float_among_categories(mariadb):
    rows = pl.DataFrame({"x": pl.Series([1234567, 1234570], dtype=pl.Float32)})
    for other in ("1", "3+"):
        rule = rule_on(["1234567", "1234570", other], [1, 0, 0], categorical="x")
        results = by_cursor(mariadb.cursor(), "mysql", rows, rule.to_sql("mysql", TABLE))
        assert [own for own, _ in results] == rule.predict(rows).tolist() == [1, 0]


@pytest.mark.parametrize(
    "gap", [pd.NA, pd.NaT, np.datetime64("NaT", "s"), np.float32("nan")], ids=repr
)
def test_a_gap_of_pandas_is_a_gap_among_categories(gap, caplog):
    rule = rule_on(["a", "b", None], [0, 0, 1])
    caplog.clear()
    assert rule.predict({"x": gap}).tolist() == [exported(rule)({"x": gap})] == [1]
    assert not caplog.text
    assert rule.predict({"x": "NaT"}).tolist() == [exported(rule)({"x": "NaT"})] == [0]
