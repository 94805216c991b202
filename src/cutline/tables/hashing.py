"""Hashes that are the same on every machine and in every release."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

_GOLDEN = 0x9E3779B97F4A7C15
_CHARACTERS_AT_ONCE = 2**16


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


def text_hashes(texts: Sequence[str]) -> np.ndarray:
    """Equal where texts without surrounding blanks have the same `fold`; 0 for the empty one."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    cuts = np.flatnonzero(np.diff(ends // _CHARACTERS_AT_ONCE)) + 1
    hashes = np.concatenate([_folded_hashes(texts[a:b]) for a, b in pairwise([0, *cuts, None])])
    hashes[hashes == _EMPTY] = 0
    return hashes


def _folded_hashes(texts: Sequence[str]) -> np.ndarray:
    """The sum of a random number for each byte in its place. No UTF-8 holds the byte 255."""
    joined = unicodedata.normalize("NFC", "\udcff".join(["", *texts]).casefold())
    raw = np.frombuffer(joined.encode(errors="surrogateescape"), np.uint8)
    starts = np.flatnonzero(raw == 255)
    places = np.arange(len(raw)) - np.repeat(starts, np.diff(starts, append=len(raw)))
    return np.add.reduceat(splitmix(places << 8 | raw, 0), starts)


[_EMPTY] = _folded_hashes([""])


def mix_in(hashes: np.ndarray, keys: np.ndarray) -> None:
    """Make each hash depend on one more whole number."""
    hashes += keys
    hashes *= np.uint64(_GOLDEN)
    hashes ^= hashes >> np.uint64(29)
