"""Flip many coins by counting the set bits of random words."""

import numpy as np

from cutline.kernels.jit import kernel, step
from cutline.kernels.simd import count_bits


@step
def _random_word(state: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@kernel
def flip_coins(
    seeds: np.ndarray,
    picks: np.ndarray,
    flips: int,
    words: np.ndarray,
    coins: int,
    heads: np.ndarray,
) -> None:
    """Per seed, the heads of the first coin, the picked one, and those with the fewest and most.

    Coin c takes its flips from word c mod len(words), in the (c div len(words))-th run of bits.
    """
    mask = np.int64(-1) if flips == 64 else (1 << flips) - 1
    for run in range(len(seeds)):
        for at in range(len(words)):
            words[at] = _random_word(seeds[run] + np.uint64(at + 1) * np.uint64(0x9E3779B97F4A7C15))
        fewest, most = flips, 0
        for first in range(0, coins, len(words)):
            field = mask << first // len(words) * flips
            for at in range(min(len(words), coins - first)):
                count = count_bits(words[at] & field)
                fewest, most = min(fewest, count), max(most, count)
        picked = words[picks[run] % len(words)] >> picks[run] // len(words) * flips
        heads[0, run], heads[1, run] = count_bits(words[0] & mask), count_bits(picked & mask)
        heads[2, run], heads[3, run] = fewest, most
