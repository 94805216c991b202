"""What hashing whole rows tells: whether they are copied, and whether they were trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc

from cutline.errors import CutlineError
from cutline.rule.training import Fingerprint
from cutline.tables.chunk import Chunk
from cutline.tables.hashing import below

_SAMPLED_ROWS = 10_000
_WITNESSES, _MOST_COMPARED = 1024, 50_000
_FIRST_ROWS = 64

_COLUMNS_JUDGED = 200


@dataclass(frozen=True)
class Contents:
    """Adds across chunks. Rows are sampled by their hash, so copies are sampled together."""

    digest: int
    rows: int
    hashes: np.ndarray
    counts: np.ndarray
    samples: list[Chunk]
    """One row for each of `hashes`, in their order."""
    marked: np.ndarray
    """The hashes that `ContentScan` was asked to look out for."""
    first: np.ndarray

    def __add__(self, other: "Contents") -> "Contents":
        return Contents(
            (self.digest + other.digest) % 2**64,
            self.rows + other.rows,
            np.concatenate([self.hashes, other.hashes]),
            np.concatenate([self.counts, other.counts]),
            self.samples + other.samples,
            _distinct(np.concatenate([self.marked, other.marked])),
            np.concatenate([self.first, other.first])[:_FIRST_ROWS],
        )

    @cached_property
    def times(self) -> np.ndarray:
        """How often each distinct sampled row occurs in the whole table."""
        return np.bincount(np.unique(self.hashes, return_inverse=True)[1], self.counts)

    @property
    def distinct(self) -> Chunk:
        return Chunk.joined(self.samples).take(np.unique(self.hashes, return_index=True)[1])


@dataclass(frozen=True)
class ContentScan:
    columns: Sequence[str]
    table_rows: int
    earlier: Fingerprint | None = None
    """The training rows to compare with, when these rows are meant to be fresh."""

    @property
    def witness_share(self) -> float:
        if self.earlier:
            return min(self.earlier.witness_share, _MOST_COMPARED / self.table_rows)
        return min(1.0, _WITNESSES / self.table_rows)

    def __call__(self, chunk: Chunk, labelled: np.ndarray, witnessed: np.ndarray) -> Contents:
        """Both masks pick rows; `witnessed` ones are those to remember, or to compare."""
        hashes = chunk.row_hashes(self.columns)
        sampled = np.flatnonzero(below(hashes, _SAMPLED_ROWS / self.table_rows) & labelled)
        distinct, at, counts = np.unique(hashes[sampled], return_index=True, return_counts=True)
        few = chunk.only(self.columns[:_COLUMNS_JUDGED]).take(sampled[at])
        marked = _distinct(hashes[below(hashes, self.witness_share) & witnessed])
        if self.earlier:
            first = np.unique(hashes[np.isin(_short(hashes), _unpacked(self.earlier.first_rows))])
        else:
            first = hashes[np.flatnonzero(witnessed)[:_FIRST_ROWS]]
        digest = int(hashes.sum(where=labelled))
        return Contents(digest, int(labelled.sum()), distinct, counts, [few], marked, first)


def fingerprint(contents: Contents, scan: ContentScan, copied: bool) -> Fingerprint:
    counts = contents.times
    with_twin = float(counts[counts > 1].sum() / max(counts.sum(), 1))
    return Fingerprint(
        digest=f"{contents.digest:016x}",
        # Copies say little about how often fresh rows repeat, and must not blind the check.
        repeat_share=min(with_twin, 0.4) if copied else with_twin,
        witness_share=scan.witness_share,
        witnesses=_packed(contents.marked),
        first_rows=_packed(contents.first),
    )


def refuse_training_rows(fresh: Contents, earlier: Fingerprint, trained: int, place: str) -> None:
    """Raise if clearly more of these rows were trained on than chance explains."""
    chance = min(1.5 * earlier.repeat_share + 0.001 + 1 / max(trained, 1), 1.0)
    seen = int(np.isin(_short(fresh.marked), _unpacked(earlier.witnesses)).sum())
    first_rows = len(np.unique(_unpacked(earlier.first_rows)))
    first_seen = min(len(fresh.first), first_rows)
    if (
        f"{fresh.digest:016x}" == earlier.digest
        or _too_many(seen, len(fresh.marked), chance)
        or _too_many(first_seen, first_rows, min(3 * chance * max(fresh.rows / trained, 1), 1.0))
    ):
        raise CutlineError(
            f"{place} holds rows that the rule was trained on, so it cannot test the rule. "
            "Use fresh rows only."
        )


def _too_many(matches: int, among: int, chance: float) -> bool:
    return matches > 0 and betainc(matches, among - matches + 1, chance) < 0.002


def _distinct(hashes: np.ndarray) -> np.ndarray:
    """Asked for counts, NumPy sorts, which on hashes is many times faster than its hash table."""
    return np.unique(hashes, return_counts=True)[0]


def _short(hashes: np.ndarray) -> np.ndarray:
    return hashes.astype(np.uint32)


def _packed(hashes: np.ndarray) -> str:
    return _short(hashes).astype(">u4").tobytes().hex()


def _unpacked(text: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(text[: len(text) // 8 * 8]), ">u4").astype(np.uint32)
