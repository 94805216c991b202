"""The lectures."""

from functools import partial

import numpy as np

import cutline
from benchmarks.harness import race, race_heading


def _coins_with_numpy():
    rng = np.random.default_rng(0)
    return [rng.binomial(10, 0.5, (1000, 1000)).min(axis=1).mean() for _ in range(100)]


def coins():
    """100,000 runs of 1,000 coins."""
    race_heading()
    race("coins", partial(cutline.lecture, "coins"), {"Generator.binomial": _coins_with_numpy}, 100)


PARTS = [coins]
