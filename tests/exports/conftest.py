"""Real databases, each as a function from a frame and a query to the query's rows."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import duckdb
import polars as pl
import psycopg
import pytest

from tests.exports import servers
from tests.exports.random_rules import wanted

TABLE = 'my "rows"'
TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "FLOAT4",
    pl.Int64: "BIGINT",
    pl.String: "TEXT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}

postgres = pytest.fixture(scope="session")(servers.postgres)
mariadb = pytest.fixture(scope="session")(servers.mariadb)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder.master("local[1]")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.session.timeZone": "Asia/Kolkata",
        "spark.sql.ansi.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    }
    with builder.config(map=settings).getOrCreate() as session:
        session.sparkContext.setLogLevel("OFF")
        yield session


@pytest.fixture(scope="module")
def in_pmml():
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    model = pytest.importorskip("pypmml").Model

    def in_pmml(rule, rows, **flags):
        loaded = model.fromString(rule.export("pmml", **wanted(rule) | flags))
        dates = (own.cast(pl.String) for own in rows if own.dtype.is_temporal())
        return [loaded.predict(row) for row in rows.with_columns(dates).to_dicts()]

    yield in_pmml
    model.close()


def _quoted(name, quote='"'):
    return quote + name.replace(quote, 2 * quote) + quote


def by_cursor(cursor, dialect, frame, sql):
    quote, types = (
        ("`", TYPES | {pl.Datetime: "DATETIME(6)"}) if dialect == "mysql" else ('"', TYPES)
    )
    columns = ", ".join(f"{_quoted(c.name, quote)} {types[c.dtype.base_type()]}" for c in frame)
    table = _quoted(TABLE, quote)
    cursor.execute(f"DROP TABLE IF EXISTS {table}")
    cursor.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
    if dialect == "sqlite":
        frame = frame.with_columns(own.cast(pl.String) for own in frame if own.dtype.is_temporal())
    if dialect == "mysql":  # It has no NaN.
        frame = frame.fill_nan(None)
    if dialect == "duckdb":
        cursor.from_arrow(frame.to_arrow()).insert_into(table)
    else:
        marks = ", ".join(["?" if dialect == "sqlite" else "%s"] * frame.width)
        cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", frame.rows())
    cursor.execute(sql)
    return list(cursor.fetchall())


DATABASES = ["sqlite", "duckdb", "postgres", "mysql", "spark"]


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in DATABASES]
)
def database(request, tmp_path):
    dialect = request.param
    server = {"postgres": "postgres", "mysql": "mariadb", "spark": "spark"}.get(dialect)
    server = server and request.getfixturevalue(server)

    def query(frame, sql):
        if dialect == "spark":
            frame.write_parquet(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet")
            server.read.parquet(str(path)).createOrReplaceTempView(_quoted(TABLE, "`"))
            return list(map(tuple, server.sql(sql).collect()))
        if dialect == "mysql":
            return by_cursor(server.cursor(), dialect, frame, sql)
        connect = {"sqlite": sqlite3, "duckdb": duckdb, "postgres": psycopg}[dialect].connect
        with closing(connect(f"{server} dbname=postgres" if server else ":memory:")) as connection:
            return by_cursor(connection.cursor(), dialect, frame, sql)

    query.dialect = dialect
    return query
