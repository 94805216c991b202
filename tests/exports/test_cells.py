"""Cells that an engine would read otherwise than Python: each gives the same, or fails loudly."""

from contextlib import closing
from datetime import date, timedelta

import duckdb
import numpy as np
import polars as pl
import psycopg
import pytest

import cutline
from tests.exports.conftest import TABLE, by_cursor
from tests.exports.test_sql import assert_same


def rule_on(cells, y, **flags):
    table = pl.DataFrame({"x": cells * 40, "y": y * 40})
    return cutline.fit(table, "y", independent=True, **{"features": "linear"} | flags)


def exported(rule):
    exec(rule.export("python"), scope := {})
    return scope["predict"]


def assert_same_or_loud(database, rule, cell):
    """Whether it was the same."""
    try:
        assert_same(database, rule, pl.DataFrame({"x": [cell]}))
    except AssertionError:
        raise
    except cutline.CutlineError:
        raise
    except Exception:
        return False
    return True


@pytest.mark.parametrize(
    "cells", [("10.65%", "20.5%"), ("$12", "$1,200.50"), ("1,5", "1.234,5"), ("1,5", "1.234")]
)
def test_numbers_as_people_write_them(database, cells):
    rule = rule_on(list(cells), [0, 1], **{"decimal": ","} if "1,5" in cells else {})
    same = [assert_same_or_loud(database, rule, cell) for cell in cells]
    assert same == [cell == "1,5" for cell in cells]
    with pytest.raises(ValueError, match="column 'x'"):
        exported(rule)({"x": cells[1]})


def test_plain_numbers_and_gaps_as_text(database):
    rule = rule_on([1.5, 20.0], [0, 1])
    assert_same(database, rule, pl.DataFrame({"x": ["1.5", " 2e1 ", "-.25", "", "N/A", None]}))


@pytest.mark.parametrize(
    "cell", ["2024-01", "2024-01-31 12:00+01", "2024-01-31T12:00:00+0100", "31/01/2024"]
)
def test_dates_as_text(database, cell):
    rule = rule_on([date(2024, 1, 1) + timedelta(k) for k in range(4)], [0, 0, 1, 1])
    assert_same_or_loud(database, rule, cell)
    if "/" in cell:
        with pytest.raises(ValueError, match="not a date"):
            exported(rule)({"x": cell})
    else:
        exec(rule.export("python"), scope := {})
        assert scope["score"]({"x": cell}) == rule.score({"x": [cell]}).item()


def test_a_float32_at_a_cut_is_the_decimal_that_it_stands_for(database, tmp_path):
    rule = rule_on([0.3, 0.4, 0.41, 0.5], [0, 0, 1, 1], features="bins")
    rows = pl.DataFrame({"x": pl.Series([0.4, 0.41], dtype=pl.Float32)})
    rows.write_parquet(tmp_path / "t.parquet")
    for table in (
        rows,
        rows.to_pandas(),
        tmp_path / "t.parquet",
        [{"x": np.float32(x)} for x in (0.4, 0.41)],
    ):
        assert rule.predict(table).tolist() == [0, 1]
    assert exported(rule)({"x": np.float32(0.4)}) == 0
    if database.dialect != "sqlite":  # It has no such type.
        assert_same(database, rule, rows)


@pytest.mark.parametrize("words", [("f", "t"), ("no", "yes"), ("False", "True")])
def test_a_boolean_column_is_its_words(database, words):
    rule, rows = rule_on(list(words), [0, 1]), pl.DataFrame({"x": [False, True]})
    assert rule.predict(rows).tolist() == [exported(rule)(row) for row in rows.to_dicts()] == [0, 1]
    assert_same(database, rule, rows)


def test_a_whole_number_is_known_with_a_decimal_point(database, tmp_path):
    rule = rule_on(["0", "1", "2", "3+"], [0, 1, 0, 0])
    (tmp_path / "t.csv").write_text("x\n0.0\n1.0\n")
    for rows in (pl.DataFrame({"x": [0.0, 1.0]}), pl.DataFrame({"x": ["0.0", "1.0"]})):
        assert rule.predict(rows).tolist() == rule.predict(tmp_path / "t.csv").tolist() == [0, 1]
        assert_same(database, rule, rows)


@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_postgres_in_any_encoding(postgres, encoding):
    rule = rule_on(["Zürich", "Straße", "kiss", "東京"], [0, 1, 1, 0])
    rows = pl.DataFrame({"x": ["ZÜRICH", "\xa0zürich ", "STRASSE", "Kiß", "Zurich", None]})
    with closing(psycopg.connect(f"{postgres} dbname=postgres", autocommit=True)) as first:
        first.execute(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
    with closing(psycopg.connect(f"{postgres} dbname={encoding.lower()}")) as connection:
        results = by_cursor(connection.cursor(), "postgres", rows, rule.to_sql("postgres", TABLE))
    assert [score for _, score in results] == rule.score(rows).tolist()


def test_a_columns_own_collation_does_not_merge_categories():
    rule, connection = rule_on(["café", "cafe"], [0, 1]), duckdb.connect()
    connection.execute(
        "CREATE TABLE t (x TEXT COLLATE NOACCENT); INSERT INTO t VALUES ('café'), ('cafe')"
    )
    assert [own for own, _ in connection.execute(rule.to_sql("duckdb", "t")).fetchall()] == [0, 1]


@pytest.mark.parametrize(
    ("dialect", "names"), [("postgres", ("x" * 63 + "a", "x" * 63 + "b")), ("duckdb", ("a", "A"))]
)
def test_names_that_a_database_takes_for_one_are_refused(dialect, names):
    X = np.random.default_rng(0).normal(size=(2, 200))
    rule = cutline.fit(
        dict(zip(names, X, strict=True)) | {"y": X[0] > X[1]}, "y", features="linear"
    )
    with pytest.raises(cutline.CutlineError, match="cannot tell"):
        rule.to_sql(dialect, "t")
