"""Large inputs, and faults of the machine."""

import contextvars
import errno
import gzip
import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_info

import cutline
from cutline import CutlineError, LeastSquares, progress
from cutline.blocks import cluster, spill
from cutline.tables import inspection
from cutline.tables.formats.delimited import TextPart
from tests.support import LOANS, labelled, python

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses /proc, signals or fork")

MEASURED = """
import re, sys
from cutline.cli import main
from cutline.tables import inspection
inspection.MOST_CELLS_IN_MEMORY = 10**6
main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def peak_megabytes(*arguments):
    return (
        int(
            python(
                "-c",
                MEASURED,
                *arguments,
                env=os.environ | {"OMP_NUM_THREADS": "2", "POLARS_MAX_THREADS": "2"},
            ).split()[-1]
        )
        / 1024
    )


def test_text_past_memory_is_parsed_once(tmp_path, monkeypatch):
    table = labelled(3000).with_columns(cost="$" + pl.col("b").round(2).cast(str))
    table.write_csv(path := tmp_path / "t.csv")
    expected, calls, read = cutline.fit(path, "y"), [], TextPart.read
    monkeypatch.setattr(inspection, "MOST_CELLS_IN_MEMORY", 0)
    monkeypatch.setattr(TextPart, "read", lambda *given: calls.append(1) or read(*given))
    assert (cutline.fit(path, "y"), len(calls)) == (expected, 1)


def test_a_full_disk_is_named(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(inspection, "MOST_CELLS_IN_MEMORY", 0)
    monkeypatch.setattr(spill, "_BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", full)
    with pytest.raises(CutlineError, match=r"No space left.*TMPDIR"):
        cutline.fit(LOANS, "outcome")


@on_linux
def test_a_gzip_is_unpacked_in_flat_memory(tmp_path):
    cutline.fit({"x": [0.5, 1.5] * 50, "y": [0, 1] * 50}, "y", output=tmp_path / "r.json")
    block = gzip.compress((b"0.5," + b"n" * 1019 + b"\n") * 2**14)
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"x,note\n") + block * 40)  # 640 MB.
    assert (
        peak_megabytes("predict", tmp_path / "r.json", tmp_path / "t.gz", "-o", tmp_path / "p")
        < 450
    )
    assert len((tmp_path / "p").read_bytes().splitlines()) == 40 * 2**14 + 1


@on_linux
def test_many_classes_are_scored_in_little_memory(tmp_path):
    rng = np.random.default_rng(0)
    table = {
        "x": rng.random(6000),
        "z": rng.random(6000),
        "y": [f"c{k % 1000}" for k in range(6000)],
    }
    cutline.fit(table, "y", learner="least-squares", output=tmp_path / "r.json")
    pl.DataFrame(rng.random((100_000, 2)), ["x", "z"]).write_csv(tmp_path / "t.csv")
    assert (
        peak_megabytes("predict", tmp_path / "r.json", tmp_path / "t.csv", "-o", tmp_path / "p")
        < 500
    )


FORKED = """
import multiprocessing, sys, cutline
def job(_):
    try:
        return len(rule.predict(sys.argv[2]))
    except cutline.CutlineError as error:
        return str(error)
rule = cutline.load(sys.argv[1])
for _ in range(2):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply_async(job, [0]).get(60))
    job(0)
"""


@on_linux
def test_a_forked_child_works_or_names_the_remedy(card, tmp_path):
    card.save(tmp_path / "r.json")
    before, after = python("-c", FORKED, tmp_path / "r.json", LOANS).splitlines()
    assert (before, "get_context('spawn')" in after) == ("2000", True)


@on_linux
def test_sigterm_leaves_no_draft(card, tmp_path):
    card.save(tmp_path / "r.json")
    os.mkfifo(tmp_path / "rows")
    command = [sys.executable, "-m", "cutline", "predict", "r.json", "rows", "-o", "p.csv"]
    with subprocess.Popen(command, cwd=tmp_path) as process, open(tmp_path / "rows", "w"):
        assert len(os.listdir(tmp_path)) == 3
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 143
    assert sorted(os.listdir(tmp_path)) == ["r.json", "rows"]


def test_a_cluster_without_workers_says_what_it_waits_for(monkeypatch, caplog):
    monkeypatch.setattr(cluster, "_SECONDS_FOR_WORKERS", 1)
    how = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**how) as empty, pytest.raises(CutlineError, match="has no workers"):
        cutline.fit(LOANS, "outcome", scheduler=empty.scheduler_address)
    assert "Waiting up to" in caplog.text


def test_fits_in_two_threads_give_the_same_weights_and_leave_blas_as_it_was():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 300)), rng.normal(size=3000)
    expected, before = LeastSquares().fit(X, y).coef_, threadpool_info()
    with ThreadPoolExecutor(2) as pool:
        for _ in range(6):
            found = list(pool.map(lambda _: LeastSquares().fit(X, y).coef_, range(3)))
            assert threadpool_info() == before
            assert all(np.array_equal(own, expected) for own in found)


def test_a_long_step_gets_a_bar_before_it_ends(monkeypatch):
    drawn = threading.Event()

    class Terminal(io.StringIO):
        def write(self, text):
            if "Fitting" in text:
                drawn.set()

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")

    def work():
        progress.show_bars(True)
        with progress.stage("Fitting"):
            return drawn.wait(30)

    assert contextvars.Context().run(work)
