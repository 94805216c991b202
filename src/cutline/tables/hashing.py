"""Hashes of rows that are the same on every machine and in every release."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from cutline.tables.chunk import Chunk

_GOLDEN = 0x9E3779B97F4A7C15
_NOISY_BITS = np.uint64(12)
"""Other tools may round a decimal differently in its last bits, and it is still the same row."""


def splitmix(keys: np.ndarray, seed: int) -> np.ndarray:
    """For key k, output number k + 1 of the SplitMix64 generator that starts from `seed`."""
    z = keys.astype(np.uint64)
    z *= np.uint64(_GOLDEN)
    z += np.uint64((seed + _GOLDEN) % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z ^= z >> np.uint64(shift)
        z *= np.uint64(factor)
    z ^= z >> np.uint64(31)
    return z


def below(hashes: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """A mask that picks this share of uniform hashes."""
    return (hashes >> np.uint64(11)).view(np.int64) < share * 2.0**53


def _text_hash(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest(), "little")


def cell_keys(chunk: Chunk, name: str) -> np.ndarray:
    """A whole number per row, equal where the cells are."""
    if name in chunk.texts:
        return chunk.texts[name].map(_text_hash, np.uint64)
    bits = (chunk.numbers[name] + 0.0).view(np.uint64)  # Adding 0 turns -0 into 0.
    bits >>= _NOISY_BITS
    return bits


def content_hashes(chunk: Chunk, names: Sequence[str]) -> np.ndarray:
    """Per row, a hash of the named cells."""
    hashes, carry = np.zeros(len(chunk), np.uint64), np.empty(len(chunk), np.uint64)
    for name in names:
        hashes += cell_keys(chunk, name)
        hashes *= np.uint64(_GOLDEN)
        hashes ^= np.right_shift(hashes, np.uint64(29), out=carry)
    return splitmix(hashes, 0)
