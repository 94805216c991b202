"""What a guess about the data may do to a claim: widen its bound or withhold it, never narrow it.

The rule is always tested on the unit that the user stated, which is the row unless they named a
group. That bound holds on independent rows, whatever is guessed. `copies` and `keys` only raise a
doubt. A doubt adds a second test on its own unit, and the wider result is the claim.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from cutline.certifying.claims import Claimant
from cutline.certifying.copies import find_copies
from cutline.certifying.keys import Outcome, find_keys
from cutline.certifying.probe import Probe
from cutline.certifying.split import Split, Unit
from cutline.certifying.tally import Tally, tally_rows
from cutline.errors import CutlineError
from cutline.rule.formula import Formula
from cutline.rule.guarantee import Bounded, Doubt, Guarantee
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

_SECOND_SHARE = 0.2
_FEWEST_CASES = 5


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
        return [name for split in self.each for name in split.unit.columns]

    @property
    def doubts_copies(self) -> bool:
        return self.doubt == Doubt("copies")

    def held_out(self, chunk: Chunk) -> np.ndarray:
        return np.logical_or.reduce([split.held_out(chunk) for split in self.each])

    def doubting(self, doubt: Doubt, unit: Unit | None = None) -> "Splits":
        """With no `unit` to test it on, the doubt withholds every bound."""
        share = self.stated.share if self.stated.share in (0, 1) else _SECOND_SHARE
        return Splits(self.stated, doubt, Split(share, self.stated.seed, unit) if unit else None)


def find_doubt(
    stated: Split, probe: Probe, outcome: Outcome, keep_copies: bool, known: Collection[str] = ()
) -> Splits:
    """Look for rows that may belong together. Columns in `known` were keys in training."""
    group = next(iter(stated.unit.columns), None)
    if copies := find_copies(probe):  # They would make every fine column look like a key.
        cases = probe.rows.row_hashes([*probe.contents, *known, *stated.unit.columns])
        first = np.unique(cases, return_index=True)[1]
        probe, outcome = probe.take(first), replace(outcome, values=outcome.values[first])
    keys = find_keys(probe, outcome, group, known)
    if len(keys) == 2:
        return Splits(stated).doubting(Doubt("pairs", keys))
    if keys:
        return Splits(stated).doubting(Doubt("key", keys), Unit.of_group(keys[0]))
    if copies and not (keep_copies or group):
        return Splits(stated).doubting(Doubt("copies"), copies)
    return Splits(stated)


@dataclass(frozen=True)
class Evidence:
    """What a formula did under each split, and the claims that all of it supports."""

    claimant: Claimant
    tallies: list[Tally]
    doubt: Doubt | None

    @classmethod
    def gathered(
        cls, claimant: Claimant, table: Table, formula: Formula, splits: Splits, pool: bool = True
    ) -> "Evidence":
        target, goal, pool = claimant.target, claimant.goal, pool and not splits.second
        tallies = [tally_rows(table, formula, target, goal, split, pool) for split in splits.each]
        return cls(claimant, tallies, splits.doubt)

    def guarantee(self) -> Guarantee:
        """For a rule that was fixed before these rows were seen."""
        return self._widest([self.claimant.guarantee(tally) for tally in self.tallies])

    def cut_off(self, in_points: bool = False) -> tuple[float, Guarantee]:
        """The lowest threshold that keeps every test's false accepts under the cap.

        `in_points` raises it to a quarter of a point, which pooled scores can still be cut at.
        """
        claimant = self.claimant
        cuts = [claimant.lowest_cut(tally) for tally in self.tallies]
        if cuts[0] is None:
            raise CutlineError(
                f"There is no cut-off: {claimant.too_few_for_cap(self.tallies[0])}. "
                "Get more, or raise the cap."
            )
        threshold = max(cut for cut in cuts if cut is not None)
        threshold = math.ceil(4 * threshold) / 4 if in_points else threshold
        tests = zip(self.tallies, cuts, strict=True)
        claims = [claimant.capped(tally.cut_at(threshold), cut is not None) for tally, cut in tests]
        return threshold, self._widest(claims)

    def contradicts(self, stored: float | None) -> bool | None:
        """Whether every test proves a stored bound wrong. None where nothing can be said."""
        if stored is None or self._is_untestable:
            return None
        return all(self.claimant.contradicts(tally, stored) for tally in self.tallies)

    @property
    def _is_untestable(self) -> bool:
        return self.doubt is not None and len(self.tallies) < 2

    def _widest(self, claims: list[Guarantee]) -> Guarantee:
        widest = claims[0]
        if self._is_untestable:
            widest = widest.withheld("the tested rows may not be independent")
        elif reasons := [claim.no_bound_because for claim in claims if claim.bound is None]:
            widest = widest.withheld(reasons[0]) if self.doubt else widest
        elif self.doubt and (cases := claims[1].rows) < _FEWEST_CASES:
            widest = widest.withheld(f"too few {claims[1].unit}s were tested, {cases} in all")
        elif self.doubt:
            widest = _wider(*sorted(claims, key=lambda claim: claim.bound or 0.0))
        return msgspec.structs.replace(widest, doubt=self.doubt)


def _wider(narrow: Guarantee, wide: Guarantee) -> Guarantee:
    """The wide guarantee, with its other claims no narrower than the narrow one's."""
    rejects, verdict = wide.false_reject, wide.verdict
    if rejects:
        bounds = (rejects.bound, narrow.false_reject.bound if narrow.false_reject else None)
        rejects = Bounded(rejects.estimate, None if None in bounds else max(filter(None, bounds)))
    other = narrow.verdict
    if verdict and other and (other.difference.bound or 0) > (verdict.difference.bound or 0):
        needed = other.rows_needed and -(-other.rows_needed * wide.rows // narrow.rows)
        verdict = msgspec.structs.replace(
            other, trivial_loss=verdict.trivial_loss, rows_needed=needed
        )
    return msgspec.structs.replace(wide, false_reject=rejects, verdict=verdict)
