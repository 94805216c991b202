"""The lectures."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import cutline
from benchmarks.harness import CUTLINE, command, duration, heading, race, race_heading, row, seconds
from cutline.lectures import LECTURES

_MOST_SECONDS = 5


def _coins_with_numpy():
    rng = np.random.default_rng(0)
    return [rng.binomial(10, 0.5, (1000, 1000)).min(axis=1).mean() for _ in range(100)]


def coins():
    """100,000 runs of 1,000 coins."""
    race_heading()
    race("coins", partial(cutline.lecture, "coins"), {"Generator.binomial": _coins_with_numpy}, 100)


def defaults():
    """Each lecture with its defaults, as a whole process: the best of three runs."""
    heading("Lecture", "Numbers", "With a PNG", "Target")
    with tempfile.TemporaryDirectory() as folder:
        for name in LECTURES:
            times = [
                min(seconds(command(*CUTLINE, "lecture", name, *flags)) for _ in range(3))
                for flags in ([], ["-o", Path(folder, "slide.png")])
            ]
            missed = "" if max(times) < _MOST_SECONDS else " **missed**"
            row(name, *map(duration, times), f"{_MOST_SECONDS} s{missed}")


PARTS = [coins, defaults]
