"""Database servers of our own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pymysql
import pytest

USER = "nobody" if os.geteuid() == 0 else None  # They refuse to run as root.


@contextmanager
def _folder_and_port():
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        if USER:
            shutil.chown(folder, USER)
        yield folder, port


def _run(folder, *command):
    subprocess.run(command, check=True, user=USER, cwd=folder, stdout=subprocess.DEVNULL)


def postgres():
    """Yields its address."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1] is None:
        pytest.skip("PostgreSQL is not installed")
    with _folder_and_port() as (folder, port):
        control, data = Path(found[-1]).with_name("pg_ctl"), ("-D", f"{folder}/db")
        _run(
            folder,
            found[-1],
            *data,
            "-U",
            "test",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        )
        settings = f"-h 127.0.0.1 -p {port} -k {folder} -c jit=off"
        _run(folder, control, *data, "-w", "-l", "log", "-o", settings, "start")
        yield f"host=127.0.0.1 port={port} user=test client_encoding=UTF8"
        _run(folder, control, *data, "-m", "immediate", "stop")


def mariadb():
    """Yields a connection."""
    if not (program := shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("MariaDB is not installed")
    with _folder_and_port() as (folder, port):
        own = (
            "--no-defaults",
            f"--datadir={folder}",
            f"--socket={folder}/socket",
            "--skip-grant-tables",
        )
        command = [
            program,
            *own,
            "--bind-address=127.0.0.1",
            f"--port={port}",
            "--innodb-log-file-size=4M",
        ]
        with subprocess.Popen(command, user=USER, cwd=folder, stderr=subprocess.DEVNULL) as server:
            try:
                yield _connected(server, port)
            finally:
                server.kill()


def _connected(server, port):
    while server.poll() is None:
        with suppress(pymysql.OperationalError):
            connection = pymysql.connect(host="127.0.0.1", port=port, charset="utf8mb4")
            connection.query("CREATE DATABASE test CHARACTER SET utf8mb4")
            connection.select_db("test")
            return connection
        time.sleep(0.1)
    pytest.fail("MariaDB did not start")
