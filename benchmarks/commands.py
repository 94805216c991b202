"""Whole processes, start-up included."""

import os
import pickle
import sys
import tempfile
from pathlib import Path

from sklearn.linear_model import LogisticRegression

import cutline
from benchmarks.harness import (
    CUTLINE,
    as_frame,
    command,
    data_file,
    duration,
    heading,
    race,
    race_heading,
    row,
    seconds,
    simulated,
)

PEER = [sys.executable, Path(__file__).with_name("peer_script.py")]


def _fit(path, accept, *more, **options):
    flags = ["--target", "label", "--accept", accept, "--cost-false-accept", 5, *more]
    return command(*CUTLINE, "fit", path, *flags, **options)


def fit():
    """`cutline fit` with defaults and kernels cached, against `benchmarks/peer_script.py`."""
    race_heading()
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "1M x 20.csv")
        as_frame(*simulated(10**6, 20)).write_csv(large, float_precision=6)
        jobs = [
            (data_file("credit/german.csv"), "good", 1),
            (data_file("credit/taiwan.csv"), "0", 1),
            (large, "1", 6),
        ]
        for path, accept, target in jobs:
            race(
                path.stem,
                _fit(path, accept),
                {"scikit-learn": command(*PEER, path, accept)},
                target,
            )


def start_up():
    """The first run with no compiled kernels, and commands that need none, against bare imports."""
    german = data_file("credit/german.csv")
    with tempfile.TemporaryDirectory() as folder:
        rule = Path(folder, "rule.json")
        uncompiled = os.environ | {"NUMBA_CACHE_DIR": folder}
        first = _fit(german, "good", "-o", rule, env=uncompiled)
        heading("Work", "Time", "Target")
        row("first fit, compiling included", duration(seconds(first)), "20 s")
        optimal = _fit(german, "good", "--learner", "optimal", env=uncompiled)
        row("then the first with --learner optimal", duration(seconds(optimal)), "")
        print()
        race_heading()
        imports = {"import numpy, polars": command(sys.executable, "-c", "import numpy, polars")}
        race("predict, 1,000 rows", command(*CUTLINE, "predict", rule, german), imports, 0.5)
        race("show", command(*CUTLINE, "show", rule), imports)
        race("export", command(*CUTLINE, "export", rule, "--to", "duckdb", "--table", "t"), imports)
        race("plan", command(*CUTLINE, "plan", "--max-error", "2%", "--expected", "1%"), imports)
        race("--help", command(*CUTLINE, "--help"), imports)


_PANDAS_PREDICT = """
import pickle, sys, pandas as pd
X, model = pd.read_csv(sys.argv[1]).drop(columns="label"), pickle.load(open(sys.argv[2], "rb"))
score = model.decision_function(X.to_numpy())
pd.DataFrame({"prediction": (score > 0) * 1, "score": score}).to_csv(sys.stdout, index=False)
"""
_PANDAS_TEST = """
import pickle, sys, pandas as pd, scipy.stats
X, model = pd.read_csv(sys.argv[1]), pickle.load(open(sys.argv[2], "rb"))
wrong = X.pop("label") != model.predict(X.to_numpy())
print(scipy.stats.binomtest(wrong.sum(), len(X), alternative="less").proportion_ci())
"""
_PANDAS_THRESHOLD = """
import sys, pandas as pd, sklearn.metrics
table = pd.read_csv(sys.argv[1])
accepts, _, cuts = sklearn.metrics.roc_curve(table["label"], table["x0"])
print(cuts[accepts <= 0.01][-1])
"""


def applying():
    """The commands that read a table of 20 columns, against pandas with a pickled model."""
    race_heading()
    with tempfile.TemporaryDirectory() as folder:
        rule, model, path = (Path(folder, name) for name in ("rule.json", "model", "t.csv"))
        X, y = simulated(20_000, 20)
        cutline.fit(as_frame(X, y), "label", accept=1, output=rule)
        model.write_bytes(pickle.dumps(LogisticRegression().fit(X, y)))
        cap = ["--score", "x0", "--target", "label", "--accept", 1, "--max-false-accept", "1%"]
        works = {
            "predict": (["predict", rule, path], _PANDAS_PREDICT),
            "predict with 3 reasons": (["predict", rule, path, "--reasons", 3], _PANDAS_PREDICT),
            "certify": (["certify", rule, path], _PANDAS_TEST),
            "threshold": (["threshold", path, *cap], _PANDAS_THRESHOLD),
        }
        for rows in (10**4, 10**6):
            as_frame(*simulated(rows, 20, seed=1)).write_csv(path, float_precision=6)
            for name, (arguments, script) in works.items():
                peer = {"pandas": command(sys.executable, "-c", script, path, model)}
                race(f"{name}, {rows:,} rows", command(*CUTLINE, *arguments), peer)


PARTS = [fit, applying, start_up]
