"""Real databases, each as a function from a frame and a query to the query's rows."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest

TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Int64: "BIGINT",
    pl.String: "TEXT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}


@pytest.fixture(scope="session")
def postgres():
    """A server of our own on loopback."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1] is None:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(found[-1]).parent
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/db", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run(
            "pg_ctl",
            "-w",
            "-l",
            "log",
            "-o",
            f"-h 127.0.0.1 -p {port} -k {folder} -c jit=off",
            "start",
        )
        yield f"host=127.0.0.1 port={port} user=test dbname=postgres"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    dialect = request.param
    address = request.getfixturevalue("postgres") if dialect == "postgres" else ":memory:"
    connect = {"sqlite": sqlite3, "duckdb": duckdb, "postgres": psycopg}[dialect].connect

    def query(frame, sql):
        columns = ", ".join(
            '"' + c.name.replace('"', '""') + f'" {TYPES[c.dtype.base_type()]}' for c in frame
        )
        with closing(connect(address)) as connection:
            cursor = connection.cursor()
            cursor.execute(f'CREATE TEMPORARY TABLE "my ""rows""" ({columns})')
            if dialect == "sqlite":
                frame = frame.with_columns(pl.col(pl.Date, pl.Datetime).cast(pl.String))
            if dialect == "duckdb":
                cursor.from_arrow(frame.to_arrow()).insert_into('"my ""rows"""')
            else:
                marks = ", ".join(["%s" if dialect == "postgres" else "?"] * frame.width)
                cursor.executemany(f'INSERT INTO "my ""rows""" VALUES ({marks})', frame.rows())
            return cursor.execute(sql).fetchall()

    query.dialect = dialect
    return query
