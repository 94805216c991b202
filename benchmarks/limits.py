"""Every stated limit, just under it and just past it, with memory and time capped."""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter
from scipy import sparse

import cutline
from benchmarks.harness import as_frame, duration, heading, peak_megabytes, row, simulated
from cutline import limits
from cutline.cli import main

MOST_BYTES, MOST_SECONDS = 8 * 2**30, 150


def _csv(frame):
    frame.write_csv("t.csv", float_precision=3)
    return "t.csv"


def _rule():
    return cutline.fit(as_frame(*simulated(500, 1)), "label", output="rule.json")


def columns(count):
    path = _csv(as_frame(*simulated(300, count - 1)))
    return partial(cutline.fit, path, "label", only=["x0", "x1"])


def terms(count):
    return partial(cutline.fit, _csv(as_frame(*simulated(2000, count))), "label")


def classes(count):
    labels = np.arange(20 * count) % count
    X = simulated(len(labels), 5)[0] + simulated(count, 5, seed=1)[0][labels] * 5
    return partial(cutline.fit, _csv(as_frame(X, np.char.add("c", labels.astype(str)))), "label")


def segments(count):
    frame = as_frame(*simulated(100_000, 5)).with_columns(by=pl.int_range(pl.len()) % count)
    return partial(cutline.fit, frame, "label", by="by")


def periods(count):
    frame = as_frame(*simulated(20 * count, 1, seed=1))
    frame = frame.with_columns(on=(pl.int_range(pl.len()) % count).cast(pl.Date))
    return partial(cutline.monitor, _rule(), frame, time="on", every="day")


def sheet_rows(count):
    _rule()
    return partial(
        main, ["predict", "rule.json", _csv(as_frame(*simulated(count, 1))), "-o", "p.xlsx"]
    )


def empty_cells(count):
    """A small table, and one cell far away."""
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x0", 1, 2])
        sheet.write(-(-count // 100) - 1, 99, " ")
    return partial(_rule().predict, "t.xlsx")


def rule_bytes(count):
    _rule()
    Path("rule.json").write_bytes(Path("rule.json").read_bytes().ljust(count))
    return partial(cutline.load, "rule.json")


def row_bytes(count):
    Path("t.csv").write_bytes(b"x0,note\n" + b"1,a\n" * 200 + b"1,".ljust(count - 1, b"a") + b"\n")
    return partial(_rule().predict, "t.csv")


def unpacked_bytes(count):
    """A gzipped Parquet file, which must be unpacked whole. Most of it is padding."""
    as_frame(*simulated(100, 1)).write_parquet("t.parquet")
    raw = Path("t.parquet").read_bytes()
    footer = len(raw) - 8 - int.from_bytes(raw[-8:-4], "little")
    blocks, rest = divmod(count - len(raw), 2**24)
    padding = gzip.compress(bytes(2**24)) * blocks + gzip.compress(bytes(rest))
    Path("t.gz").write_bytes(gzip.compress(raw[:footer]) + padding + gzip.compress(raw[footer:]))
    return partial(_rule().predict, "t.gz")


def cells_at_once(count):
    frame = as_frame(*simulated(-(-count // 100), 100))
    return partial(cutline.fit, frame, "label", learner="pocket", holdout=0, independent=True)


def traced_weights(count):
    X, y = simulated(3000, 999)
    return partial(cutline.Pocket(-(-count // 1000), trace=True).fit, X, np.roll(y, 1))


def sparse_weights(count):
    rng, width = np.random.default_rng(0), -(-count // 5)
    X = sparse.random_array((5000, width), density=30 / width, format="csr", rng=rng)
    return partial(cutline.CostClassifier().fit, X, rng.integers(5, size=5000))


def gram_columns(count):
    return partial(cutline.LeastSquares().fit, *simulated(count + 2000, count, task="regress"))


_TRIALS = [columns, terms, classes, segments, periods, sheet_rows, empty_cells, rule_bytes]
_TRIALS += [row_bytes, unpacked_bytes, cells_at_once, traced_weights, sparse_weights, gram_columns]


def _tried(trial, count):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", __name__, trial.__name__, str(count), folder]
        try:
            done = subprocess.run(command, capture_output=True, timeout=MOST_SECONDS, text=True)
        except subprocess.TimeoutExpired:
            return "**too slow**", "", ""
    if done.returncode:
        return f"**failed**: {done.stderr.splitlines()[-1:]}", "", ""
    outcome, taken, peak = json.loads(done.stdout)
    return outcome, duration(taken), f"{peak:,}"


def edges():
    """Each in its own process, within 8 GiB and 150 s. Peak memory includes making the input."""
    heading("Limit", "Size", "At it", "Time", "MB", "Past it", "Time", "MB")
    for trial in _TRIALS:
        most = getattr(limits, trial.__name__.upper()).most
        past = most + most // 100 if trial in (row_bytes, empty_cells) else most + 1  # Estimated.
        row(
            trial.__name__.replace("_", " "),
            f"{most:,}",
            *_tried(trial, most),
            *_tried(trial, past),
        )


PARTS = [edges]

if __name__ == "__main__":
    name, count, folder = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    os.chdir(folder)
    work, outcome = globals()[name](int(count)), "result"
    started = time.perf_counter()
    try:
        work()
    except (cutline.CutlineError, SystemExit) as error:
        if "limit" not in str(error.__context__ or "") + str(error):
            raise
        outcome = "refused"
    print(json.dumps([outcome, time.perf_counter() - started, peak_megabytes()]))
