"""Random choices that are made too often to leave to NumPy. Each call takes a seed of its own."""

import numpy as np

from cutline.kernels.jit import kernel, step


def new_seed(rng: np.random.Generator) -> np.uint64:
    return np.uint64(rng.bit_generator.random_raw())


@step
def random_word(seed: np.uint64, at: int) -> np.uint64:
    """Output number `at` of the SplitMix64 generator."""
    state = np.uint64(seed) + np.uint64(at + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@step
def _below(seed: np.uint64, at: int, limit: int) -> np.uint64:
    share = np.int64(random_word(seed, at) >> np.uint64(12)) * 0.5**52
    return np.uint64(np.int64(share * limit))


@kernel
def draw_below(seed: np.uint64, limit: int, drawn: np.ndarray) -> None:
    for at in range(len(drawn)):
        drawn[at] = _below(seed, at, limit)


@kernel
def permute(seed: np.uint64, order: np.ndarray) -> None:
    """Fill in the numbers from 0 in a random order."""
    for at in range(len(order)):
        other = _below(seed, at, at + 1)
        order[at] = order[other]
        order[other] = at
