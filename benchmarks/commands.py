"""Whole processes, start-up included."""

import os
import sys
import tempfile
from pathlib import Path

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
        first = _fit(german, "good", "-o", rule, env=os.environ | {"NUMBA_CACHE_DIR": folder})
        heading("Work", "Time", "Target")
        row("first fit, compiling included", duration(seconds(first)), "20 s")
        print()
        race_heading()
        imports = {"import numpy, polars": command(sys.executable, "-c", "import numpy, polars")}
        race("predict, 1,000 rows", command(*CUTLINE, "predict", rule, german), imports, 0.5)
        race("show", command(*CUTLINE, "show", rule), imports)
        race("plan", command(*CUTLINE, "plan", "--max-error", "2%", "--expected", "1%"), imports)
        race("--help", command(*CUTLINE, "--help"), imports)


PARTS = [fit, start_up]
