"""The monitor's false alarms, how soon it raises true ones, and its time and the report's."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import cutline
from benchmarks.guarantees import count_misses
from benchmarks.harness import (
    CUTLINE,
    as_frame,
    best_times,
    command,
    duration,
    heading,
    row,
    simulated,
)
from tests.monitoring.streams import CALM

_LONGEST, _ROWS = 150, 100


def false_alarms():
    """Runs of 50 calm periods in which any look raised an alarm. 5% are allowed."""
    heading("Stream", "Runs", "Monitored", "With an alarm", "Most allowed")
    count_misses(CALM, 2000, 149)


def _rows(rng, errors):
    """A rule that accepts above 0 errs on each row with its chance."""
    x = rng.choice([-1, 1], len(errors)) * rng.uniform(1, 2, len(errors))
    return pl.DataFrame({"x": x, "y": (x > 0) ^ (rng.random(len(errors)) < errors)})


def _delays(seed, calm):
    from mapie.exchangeability_testing import RiskMonitoring

    rng, period = np.random.default_rng(seed), np.arange((calm + _LONGEST) * _ROWS) // _ROWS
    training, tested = _rows(rng, np.full(2300, 0.1)), _rows(rng, np.full(1000, 0.1))
    rule = cutline.fit(training, "y", test=tested, features="linear")
    new = _rows(rng, np.where(period < calm, 0.1, 0.2)).with_columns(period=period)
    ours = cutline.monitor(rule, new, time="period").periods["alarm"].to_list()
    # It spends half of its level on the threshold, as cutline's bound does.
    peer = RiskMonitoring("accuracy", test_level=0.1, tolerance=0, warn=False)
    peer.compute_threshold(*(np.asarray(own, int) for own in (tested["y"], rule.predict(tested))))
    truth, given = (
        np.asarray(own, int).reshape(-1, _ROWS) for own in (new["y"], rule.predict(new))
    )
    theirs = (peer.update(*own).harmful_shift_detected for own in zip(truth, given, strict=True))
    return [
        next((at + 1 - calm for at, alarm in enumerate(own) if alarm), _LONGEST)
        for own in (ours, theirs)
    ]


def delay():
    """Periods of 100 rows until the alarm, when the error moves from 10% to 20%. In the median."""
    heading("Calm periods first", "cutline", "MAPIE", "Ratio", "Target")
    for calm, runs in ((0, 100), (20, 20)):  # MAPIE's time grows with the square of the periods.
        ours, theirs = np.median([_delays(seed, calm) for seed in range(runs)], axis=0)
        row(calm, ours, theirs, f"{theirs / ours:.1f}x", "4x")


def _dated(rows, seed):
    days = np.random.default_rng(seed).integers(365, size=rows)
    return as_frame(*simulated(rows, 20, seed)).with_columns(on=np.datetime64("2026-01-01") + days)


def speed():
    """A million labelled rows of 20 columns, in 12 months and in no order."""
    table = _dated(10**6, 1)
    heading("Rule", "From", "`monitor`", "`predict`", "Ratio", "Target")
    with tempfile.TemporaryDirectory() as folder:
        data, saved = Path(folder, "new.csv"), Path(folder, "rule.json")
        table.write_csv(data, float_precision=6)
        for features in ("linear", "ramps"):
            rule = cutline.fit(
                _dated(30_000, 0), "label", time="on", features=features, output=saved
            )
            ways = {
                "a CSV, by command": (
                    command(*CUTLINE, "monitor", saved, data),
                    command(*CUTLINE, "predict", saved, data, "-o", Path(folder, "out.csv")),
                ),
                "a frame, in Python": (
                    partial(cutline.monitor, rule, table),
                    partial(rule.predict, table),
                ),
            }
            for way, both in ways.items():
                ours, theirs = best_times(dict(enumerate(both))).values()
                row(features, way, duration(ours), duration(theirs), ours / theirs, "at most 2")


def memory():
    """The peak of a whole process, on Parquet files."""
    script = (
        "import cutline, sys; from benchmarks.harness import peak_megabytes; "
        "cutline.monitor(cutline.load(sys.argv[1]), sys.argv[2]); print(peak_megabytes())"
    )
    heading("Rows", "MB")
    with tempfile.TemporaryDirectory() as folder:
        cutline.fit(_dated(30_000, 0), "label", time="on", output=(saved := Path(folder, "r.json")))
        for part in range(1, 9):
            _dated(10**6, part).write_parquet(Path(folder, f"{part}.parquet"))
            if part in (2, 4, 8):
                peak = subprocess.check_output([sys.executable, "-c", script, saved, folder])
                row(f"{part} million", int(peak))


def report():
    """What `--report` adds to a whole command."""
    heading("Command", "Rows", "Without", "With", "Added", "Target")
    with tempfile.TemporaryDirectory() as folder:
        data, saved, page = (Path(folder, name) for name in ("t.csv", "r.json", "r.html"))
        for rows in (5000, 10**6):
            _dated(rows, 0).write_csv(data, float_precision=6)
            fit = (
                "fit",
                data,
                "--target",
                "label",
                "--time",
                "on",
                "--features",
                "ramps",
                "-o",
                saved,
            )
            for words in (fit, ("monitor", saved, data)):
                both = command(*CUTLINE, *words), command(*CUTLINE, *words, "--report", page)
                plain, full = best_times(dict(enumerate(both))).values()
                row(
                    f"`{words[0]}`",
                    f"{rows:,}",
                    *map(duration, (plain, full, full - plain)),
                    "1.5 s",
                )


PARTS = [false_alarms, delay, speed, memory, report]
