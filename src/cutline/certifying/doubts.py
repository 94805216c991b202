"""What a guess about the data may do to a claim: widen its bound or withhold it, never narrow it.

The rule is always tested on the unit that the user stated, which is the row unless they named a
group. That bound holds on independent rows, whatever is guessed. `copies` and `keys` only raise a
doubt. A doubt adds a second test on its own unit, and the wider result is the claim.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from cutline.certifying.copies import find_copies
from cutline.certifying.keys import Outcome, find_keys
from cutline.certifying.probe import Probe
from cutline.certifying.split import Split, Unit
from cutline.metrics import effective_cases
from cutline.rule.guarantee import Doubt
from cutline.tables.chunk import Chunk

_SECOND_SHARE = 0.2


@dataclass(frozen=True)
class Splits:
    """The stated split, and that of a doubt. Training has the rows that neither holds out."""

    stated: Split
    doubt: Doubt | None = None
    second: Split | None = None
    """None where there is no doubt, or no way to test it."""

    @property
    def each(self) -> list[Split]:
        return [self.stated, self.second] if self.second else [self.stated]

    @property
    def columns(self) -> list[str]:
        return [name for split in self.each for name in split.columns]

    @property
    def doubts_copies(self) -> bool:
        return self.doubt == Doubt("copies")

    def held_out(self, chunk: Chunk) -> np.ndarray:
        return np.logical_or.reduce([split.held_out(chunk) for split in self.each])

    def kept(self, chunk: Chunk) -> np.ndarray:
        return ~self.held_out(chunk)

    def worth(self, sample: Chunk, weights: np.ndarray) -> float:
        """The independent cases that a weighted sample is worth, by the coarsest unit."""
        unit = self.each[-1].unit
        if unit.name == "row":
            return effective_cases(weights)
        case = np.unique(unit.subjects(sample)[0], return_inverse=True)[1]
        return effective_cases(np.bincount(case, weights))

    def doubting(self, doubt: Doubt, unit: Unit | None = None) -> "Splits":
        """The splits with this doubt. With no `unit` to test it on, it withholds every bound."""
        stated = self.stated
        share = _SECOND_SHARE if stated.holds_any_out and stated.share < 1 else stated.share
        return Splits(stated, doubt, replace(stated, share=share, unit=unit) if unit else None)


def find_doubt(
    stated: Split, probe: Probe, outcome: Outcome, keep_copies: bool, known: Collection[str] = ()
) -> Splits:
    """The splits, with a doubt if rows may belong together. `known` were keys in training."""
    if stated.unit.name == "pair":  # Every other column that names a side would cross with these.
        return Splits(stated)
    group = next(iter(stated.unit.columns), None)
    if copies := find_copies(probe):  # They would make every fine column look like a key.
        cases = probe.rows.row_hashes([*probe.contents, *known, *stated.unit.columns])
        first = np.unique(cases, return_index=True)[1]
        probe, outcome = probe.take(first), replace(outcome, values=outcome.values[first])
    keys = find_keys(probe, outcome, group, known)
    if len(keys) == 2:
        return Splits(stated).doubting(Doubt("pairs", keys))
    if keys:
        return Splits(stated).doubting(Doubt("key", keys), Unit.of_groups(keys))
    if copies and not (keep_copies or group):
        return Splits(stated).doubting(Doubt("copies"), copies)
    return Splits(stated)
