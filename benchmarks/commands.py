"""Whole processes, start-up included."""

import json
import os
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

import cutline
from benchmarks.harness import (
    CUTLINE,
    as_frame,
    best_times,
    command,
    data_file,
    duration,
    heading,
    measured,
    race,
    race_heading,
    row,
    seconds,
    simulated,
)

PEER = [sys.executable, Path(__file__).with_name("peer_script.py")]


def _fit(path, accept, *more):
    return [
        *CUTLINE,
        "fit",
        path,
        "--target",
        "label",
        "--accept",
        accept,
        "--cost-false-accept",
        5,
        *more,
    ]


def _compare_fits(name, path, accept, *peer_flags):
    ours, theirs = _fit(path, accept), [*PEER, path, accept, *peer_flags]
    own, peer = best_times({0: command(*ours), 1: command(*theirs)}).values()
    (screen, own_peak), (cost, peer_peak) = measured(*ours, "--json"), measured(*theirs)
    own_cost = json.loads(screen)["guarantee"]["estimate"]
    cells = duration(own), own_peak, own_cost, duration(peer), peer_peak, float(cost)
    row(name, *cells, f"{peer / own:.2f}x")


def fit():
    """`cutline fit` with defaults at costs of 5:1, against `benchmarks/peer_script.py`.

    Each side tests on its own 30% of the rows, so the costs also differ by chance.
    """
    heading("Table", "cutline", "MB", "Test cost", "Script", "MB", "Test cost", "Ratio")
    for name, accept in (("german", "good"), ("taiwan", "0")):
        _compare_fits(name, data_file(f"credit/{name}.csv"), accept, "real")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        for rows in (500_000, 1_400_000, 1_600_000, 5_000_000):
            as_frame(*simulated(rows, 20)).write_csv(path, float_precision=6)
            _compare_fits(f"{rows:,} x 20", path, "1")


def start_up():
    """The first run with no compiled kernels, and commands that need none, against bare imports."""
    german = data_file("credit/german.csv")
    with tempfile.TemporaryDirectory() as folder:
        rule = Path(folder, "rule.json")
        uncompiled = os.environ | {"NUMBA_CACHE_DIR": folder}
        first = command(*_fit(german, "good", "-o", rule), env=uncompiled)
        heading("Work", "Time", "Target")
        row("first fit, compiling included", duration(seconds(first)), "20 s")
        optimal = command(*_fit(german, "good", "--learner", "optimal"), env=uncompiled)
        row("then the first with --learner optimal", duration(seconds(optimal)), "")
        print()
        race_heading()
        imports = {"import numpy, polars": command(sys.executable, "-c", "import numpy, polars")}
        race("predict, 1,000 rows", command(*CUTLINE, "predict", rule, german), imports, 0.5)
        race("show", command(*CUTLINE, "show", rule), imports)
        for target in ("duckdb", "python", "pmml", "xlsx"):
            flags = [
                "--to",
                target,
                "-o",
                Path(folder, "out"),
                *["--table", "t"] * (target == "duckdb"),
            ]
            race(f"export to {target}", command(*CUTLINE, "export", rule, *flags), imports)
        race("plan", command(*CUTLINE, "plan", "--max-error", "2%", "--expected", "1%"), imports)
        race("--help", command(*CUTLINE, "--help"), imports)


_LOAD = """
import pickle, sys, polars as pl
table, model = pl.read_csv(sys.argv[1]), pickle.load(open(sys.argv[2], "rb"))
y = table.drop_in_place("label").to_numpy()
score = model.decision_function(table.to_numpy())
"""
_PREDICT = f"""{_LOAD}
pl.DataFrame({{"prediction": (score > 0) * 1, "score": score}}).write_csv(sys.stdout.buffer)
"""
_TEST = f"""{_LOAD}
import scipy.stats
wrong = int((y != (score > 0)).sum())
print(scipy.stats.binomtest(wrong, len(y), alternative="less").proportion_ci().high)
"""
_CUT_OFF = f"""{_LOAD}
import sklearn.metrics
accepts, _, _ = sklearn.metrics.roc_curve(y, score)
print(accepts[accepts <= 0.01][-1])
"""
_THRESHOLD = """
import sys, polars as pl, sklearn.metrics
table = pl.read_csv(sys.argv[1], columns=["label", "x0"])
accepts, _, _ = sklearn.metrics.roc_curve(table["label"], table["x0"])
print(accepts[accepts <= 0.01][-1])
"""


def _same_predictions(ours, theirs):
    own, peer = (pl.read_csv(done.stdout)["prediction"] for done in (ours, theirs))
    return np.mean(own.to_numpy() == peer.to_numpy()) > 0.95


def _same_bound(ours, theirs):
    return abs(json.loads(ours.stdout)["guarantee"]["bound"] - float(theirs.stdout)) < 0.01


def _same_rate(ours, theirs):
    """Of false accepts at the cut-off. Ours is a little lower, since it is proven for new rows."""
    return 0.5 < json.loads(ours.stdout)["guarantee"]["estimate"] / float(theirs.stdout) < 1.02


def applying():
    """The commands that read a table of 20 columns, against Polars with a pickled model."""
    race_heading()
    with tempfile.TemporaryDirectory() as folder:
        rule, model, path = (Path(folder, name) for name in ("rule.json", "model", "t.csv"))
        X, y = simulated(20_000, 20)
        cutline.fit(as_frame(X, y), "label", accept=1, output=rule)
        model.write_bytes(pickle.dumps(LogisticRegression().fit(X, y)))
        cap = ["--max-false-accept", "1%", "--json"]
        scored = ["--score", "x0", "--target", "label", "--accept", 1]
        works = {
            "predict": (["predict", rule, path], _PREDICT, _same_predictions),
            "predict with 3 reasons": (
                ["predict", rule, path, "--reasons", 3],
                _PREDICT,
                _same_predictions,
            ),
            "certify": (["certify", rule, path, "--json"], _TEST, _same_bound),
            "cutoff": (
                ["cutoff", rule, path, "-o", Path(folder, "new.json"), *cap],
                _CUT_OFF,
                _same_rate,
            ),
            "threshold": (["threshold", path, *scored, *cap], _THRESHOLD, _same_rate),
        }
        for rows in (10**4, 10**6):
            as_frame(*simulated(rows, 20, seed=1)).write_csv(path, float_precision=6)
            for name, (arguments, script, agree) in works.items():
                peer = {"script": command(sys.executable, "-c", script, path, model)}
                race(f"{name}, {rows:,} rows", command(*CUTLINE, *arguments), peer, 2, agree)


PARTS = [fit, applying, start_up]
