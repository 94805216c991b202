"""One row in a service, and reasons for many."""

import tempfile
from functools import partial
from pathlib import Path

from sklearn.linear_model import LogisticRegression

import cutline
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


def one_row():
    """A card of about 30 lines, against `LogisticRegression.predict` on an array of one row."""
    X, y = simulated(10_000, 14)
    rule, peer = (
        cutline.fit(as_frame(X, y), "label", features="ramps"),
        LogisticRegression().fit(X, y),
    )
    one, exported = as_frame(X, y).row(0, named=True), {}
    exec(rule.export("python"), exported)
    ways = {
        "`Rule.predict`": (partial(rule.predict, one), 2),
        "Exported `predict`": (partial(exported["predict"], one), 5),
    }
    assert rule.predict(one)[0] == exported["predict"](one) == rule.predict(as_frame(X, y))[0]
    heading(f"{len(rule.table())} lines", "cutline", "scikit-learn", "Ratio", "Target")
    for name, (work, target) in ways.items():
        ours, theirs = best_times({0: work, 1: partial(peer.predict, X[:1])}).values()
        row(
            name,
            *(f"{1e6 * own:.3g} µs" for own in (ours, theirs)),
            f"{theirs / ours:.1f}x",
            f"{target}x",
        )


def reasons():
    """Three reasons each, on a million rows of 20 columns of which half are rejected."""
    table = as_frame(*simulated(10**6, 20, 1))
    heading("From", "With reasons", "Without", "Ratio", "Target")
    with tempfile.TemporaryDirectory() as folder:
        data, saved = Path(folder, "new.csv"), Path(folder, "rule.json")
        rule = cutline.fit(
            as_frame(*simulated(30_000, 20)), "label", features="ramps", output=saved
        )
        table.write_csv(data, float_precision=6)
        predict = partial(command, *CUTLINE, "predict", saved, data, "-o", Path(folder, "out.csv"))
        ways = {
            "A CSV, by command": (predict("--reasons", 3), predict()),
            "A CSV, in Python": (partial(rule.reasons, data), partial(rule.predict, data)),
            "A frame, in Python": (partial(rule.reasons, table), partial(rule.predict, table)),
        }
        for way, both in ways.items():
            full, plain = best_times(dict(enumerate(both))).values()
            row(way, duration(full), duration(plain), full / plain, "at most 2")


PARTS = [one_row, reasons]
