"""Flip many coins by counting the set bits of random words."""

import numpy as np

from cutline.kernels.jit import kernel
from cutline.kernels.random import random_word
from cutline.kernels.simd import count_bits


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
            words[at] = random_word(seeds[run], at)
        fewest, most = flips, 0
        for first in range(0, coins, len(words)):
            field = mask << first // len(words) * flips
            for at in range(min(len(words), coins - first)):
                count = count_bits(words[at] & field)
                fewest, most = min(fewest, count), max(most, count)
        picked = words[picks[run] % len(words)] >> picks[run] // len(words) * flips
        heads[0, run], heads[1, run] = count_bits(words[0] & mask), count_bits(picked & mask)
        heads[2, run], heads[3, run] = fewest, most
