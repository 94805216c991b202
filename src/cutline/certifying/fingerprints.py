"""Hashes by which a rule recognises rows, and people, that it has seen before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.special import betainc

from cutline.rule.training import Fingerprint, KeyPrint
from cutline.tables.conversion import to_codes
from cutline.tables.hashing import below, splitmix
from cutline.tables.table import Table

_SAMPLED_ROWS = 10_000
_WITNESSES, _MOST_COMPARED = 1024, 50_000
_FIRST_ROWS = 64
_KEY_WITNESSES = 2048


@dataclass(frozen=True)
class RowHashes:
    """The hashes of some rows, from which a `Fingerprint` is made.

    Adds across chunks. Rows are sampled by their hash, so copies are sampled together.
    """

    digest: int
    rows: int
    sampled: np.ndarray
    counts: np.ndarray
    """How often each of `sampled` occurs in its chunk."""
    witnesses: np.ndarray
    first: np.ndarray
    met: np.ndarray
    """Those of the scan's `watched` hashes that turned up."""

    def __add__(self, other: "RowHashes") -> "RowHashes":
        return RowHashes(
            (self.digest + other.digest) % 2**64,
            self.rows + other.rows,
            np.concatenate([self.sampled, other.sampled]),
            np.concatenate([self.counts, other.counts]),
            _distinct(np.concatenate([self.witnesses, other.witnesses])),
            np.concatenate([self.first, other.first])[:_FIRST_ROWS],
            np.union1d(self.met, other.met),
        )


@dataclass(frozen=True)
class RowScan:
    """Hashes a table's rows, to remember them or to compare them with earlier ones."""

    table_rows: int
    earlier: Sequence[Fingerprint] = ()
    """The rows to compare with, when these rows are meant to be fresh."""

    def __call__(self, hashes: np.ndarray, labelled: np.ndarray, own: np.ndarray) -> RowHashes:
        """One chunk's hashes. Of the two masks, `own` has the rows to remember or to compare."""
        sampled = hashes[below(hashes, _SAMPLED_ROWS / self.table_rows) & labelled]
        share = max([self._remembered, *map(self._compared, self.earlier)])
        watched = _unpacked("".join(earlier.first_rows for earlier in self.earlier))
        return RowHashes(
            int(hashes.sum(where=labelled)),
            int(labelled.sum()),
            *np.unique(sampled, return_counts=True),
            witnesses=_distinct(hashes[below(hashes, share) & own]),
            first=hashes[np.flatnonzero(own)[:_FIRST_ROWS]],
            met=watched[np.isin(watched, _short(hashes))] if len(watched) else watched,
        )

    @property
    def _remembered(self) -> float:
        return min(1.0, _WITNESSES / self.table_rows)

    def _compared(self, earlier: Fingerprint) -> float:
        return min(earlier.witness_share, _MOST_COMPARED / self.table_rows)

    def fingerprint(self, found: RowHashes, rows: int, copied: bool) -> Fingerprint:
        """What a rule file keeps of the scan's own rows, of which there were `rows`."""
        counts = np.bincount(np.unique(found.sampled, return_inverse=True)[1], found.counts)
        with_twin = float(counts[counts > 1].sum() / max(counts.sum(), 1))
        return Fingerprint(
            digest=f"{found.digest:016x}",
            # Copies say little about how often fresh rows repeat, and must not blind the check.
            repeat_share=min(with_twin, 0.4) if copied else with_twin,
            witness_share=self._remembered,
            witnesses=_packed(found.witnesses[below(found.witnesses, self._remembered)]),
            first_rows=_packed(found.first),
            rows=rows,
        )

    def recognises(self, found: RowHashes, earlier: Fingerprint) -> bool:
        """Whether clearly more of these rows are the earlier ones than chance explains."""
        rows = max(earlier.rows, 1)
        chance = min(1.5 * earlier.repeat_share + 0.001 + 1 / rows, 1.0)
        compared = _short(found.witnesses[below(found.witnesses, self._compared(earlier))])
        first = np.unique(_unpacked(earlier.first_rows))
        return (
            f"{found.digest:016x}" == earlier.digest
            or _too_many(np.isin(compared, _unpacked(earlier.witnesses)), chance)
            or _too_many(np.isin(first, found.met), 3 * chance * max(found.rows / rows, 1))
        )


def key_print(table: Table, columns: Sequence[str]) -> KeyPrint:
    """The keys that have the lowest hashes, in one column or the two of a pair."""
    lowest = table.raw(*columns).total(
        lambda cells: _key_hashes(cells)[:_KEY_WITNESSES],
        add=lambda first, second: np.union1d(first, second)[:_KEY_WITNESSES],
    )
    share = 1.0 if len(lowest) < _KEY_WITNESSES else float(lowest[-1]) / 2**64
    return KeyPrint(columns[0], share, _packed(lowest), *columns[1:])


def recognises_keys(table: Table, earlier: KeyPrint) -> bool:
    """Whether more of the table's keys are the earlier ones than short hashes explain."""
    low = partial(_low_key_hashes, share=earlier.witness_share)
    columns = [name for name in earlier.columns if name in table.columns]
    compared, witnesses = table.raw(*columns).total(low, np.union1d), earlier.witnesses
    return _too_many(np.isin(_short(compared), _unpacked(witnesses)), _KEY_WITNESSES / 2**32)


def _key_hashes(columns: list[pl.Series]) -> np.ndarray:
    """The distinct hashes of these columns' values, in rising order."""
    codes = np.concatenate([to_codes(cells.unique()) for cells in columns])
    return _distinct(splitmix((codes[~np.isnan(codes)] + 0.0).view(np.uint64), 0))


def _low_key_hashes(cells: list[pl.Series], share: float) -> np.ndarray:
    hashes = _key_hashes(cells)
    return hashes[below(hashes, share)]


def _too_many(matches: np.ndarray, chance: float) -> bool:
    """Whether this many matches would be rare, if each had this chance."""
    count = int(matches.sum())
    return count > 0 and betainc(count, len(matches) - count + 1, min(chance, 1.0)) < 0.002


def _distinct(hashes: np.ndarray) -> np.ndarray:
    """The distinct hashes, in rising order.

    Asked for counts, NumPy sorts, which on hashes is many times faster than its hash table.
    """
    return np.unique(hashes, return_counts=True)[0]


def _short(hashes: np.ndarray) -> np.ndarray:
    return hashes.astype(np.uint32)


def _packed(hashes: np.ndarray) -> str:
    return _short(hashes).astype(">u4").tobytes().hex()


def _unpacked(text: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(text[: len(text) // 8 * 8]), ">u4").astype(np.uint32)
