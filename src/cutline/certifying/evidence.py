"""What a formula did under each split, and the claims that all of it supports."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from cutline.certifying import caps
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Splits
from cutline.certifying.judge import Judge
from cutline.certifying.split import Split
from cutline.certifying.tally import Tally
from cutline.errors import CutlineError
from cutline.rule.formula import Formula
from cutline.rule.goal import Cap
from cutline.rule.guarantee import Bounded, Guarantee, Segment
from cutline.rule.reference import with_references
from cutline.rule.score_counts import ScoreCounts
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

_FEWEST_CASES = 5
_SAMPLED_ROWS, _MOST_CELLS = 50_000, 5_000_000


@dataclass(frozen=True)
class Evidence:
    """A formula's tallies on the tested rows: under the stated split, and under a doubt's."""

    claimant: Claimant
    formula: Formula
    table: Table
    splits: Splits
    tallies: list[Tally]
    """One per split."""
    unproven: str | None = None
    """Why a doubt's test could not prove the cap."""

    @classmethod
    def gathered(
        cls, claimant: Claimant, table: Table, formula: Formula, splits: Splits, pool: bool = True
    ) -> "Evidence":
        if claimant.approximate and splits.stated.unit.name != "pair":
            raise CutlineError("--approximate is for pairs of subjects. Give --group twice.")
        judge = Judge(formula, claimant.target, claimant.goal, claimant.scope.by)
        tallies = [judge.tally(table, split, pool and not splits.second) for split in splits.each]
        return cls(claimant, formula, table, splits, tallies)

    def guarantee(self) -> Guarantee:
        """The stated test's guarantee, widened or withheld where there is a doubt."""
        claims = [self.claimant.guarantee(tally) for tally in self.tallies]
        widest, doubt = claims[0], self.splits.doubt
        if self._is_untestable or self.unproven:
            widest = widest.withheld(self.unproven or "the tested rows may not be independent")
        elif reasons := [claim.no_bound_because for claim in claims if claim.bound is None]:
            widest = widest.withheld(reasons[0]) if doubt else widest
        elif doubt and (cases := claims[1].rows) < _FEWEST_CASES:
            widest = widest.withheld(f"too few {claims[1].unit}s were tested, {cases} in all")
        elif doubt:
            widest = _wider(*sorted(claims, key=lambda claim: claim.bound or 0.0))
        return msgspec.structs.replace(widest, doubt=doubt)

    def contradicts(self, stored: float | None) -> bool | None:
        """Whether every test proves a stored bound wrong. None where nothing can be said."""
        if stored is None or self._is_untestable:
            return None
        return all(self.claimant.contradicts(tally, stored) for tally in self.tallies)

    @property
    def _is_untestable(self) -> bool:
        return self.splits.doubt is not None and len(self.tallies) < 2

    def with_references(self, rows: Chunk, weights: np.ndarray | None = None) -> "Evidence":
        """The evidence with reasons measured on these rows. No claim changes."""
        if not len(rows):
            return self
        weights = np.ones(len(rows)) if weights is None else weights
        return replace(
            self, formula=with_references(self.formula, rows, weights, self.claimant.target.flags)
        )

    def tested_rows(self) -> Chunk:
        """The tested rows' inputs and target. Of very many rows, a sample."""
        target, split = self.claimant.target, self.splits.stated
        names = [*self.formula.columns, target.name, *self.splits.columns]
        rate = min(_SAMPLED_ROWS, _MOST_CELLS / len(names)) / max(self.tallies[0].count.sum(), 1)
        take = partial(_sampled, target=target, split=split, names=names, rate=min(rate, 1.0))
        return Chunk.joined(list(self.table.chunks(names).map(take)))

    def cut_at(self, threshold: float) -> "Evidence":
        formula = msgspec.structs.replace(self.formula, threshold=threshold)
        return replace(self, formula=formula, tallies=[t.cut_at(threshold) for t in self.tallies])

    def under_cap(self, cap: Cap, plan: ScoreCounts | None) -> "Evidence":
        """The evidence at the best cut-off that every test proves to keep to the cap.

        `plan` is from rows that are not tested.
        """
        picked = replace(self, claimant=replace(self.claimant, picked_here=True))
        if cap.measure == "bad_rate":
            return picked._under_bad_rate(cap, plan)
        in_points = self.formula.whole_points
        cuts = [caps.ranked_cut(self.claimant, tally, cap, in_points) for tally in self.tallies]
        safest = max if cap.measure == "false_accept" else min
        proven = [cut for cut in cuts if cut is not None]
        return picked._at_proven(cap, cuts[0], safest(proven) if proven == cuts else None)

    def _under_bad_rate(self, cap: Cap, plan: ScoreCounts | None) -> "Evidence":
        tallies = self.tallies
        if plan is None:
            plan, tallies = caps.set_aside(tallies, self.splits.stated.seed)
        by_all = caps.bad_rate_cut(self.claimant, tallies, cap.rate, plan) if plan else None
        by_first = by_all
        if plan and by_all is None and len(tallies) > 1:
            by_first = caps.bad_rate_cut(self.claimant, tallies[:1], cap.rate, plan)
        return replace(self, tallies=tallies)._at_proven(cap, by_first, by_all)

    def _at_proven(self, cap: Cap, by_first: float | None, by_all: float | None) -> "Evidence":
        """The evidence at a proven cut-off.

        `by_first` is the one that the stated test proves, and `by_all` the one that a doubt's does
        too.
        """
        if by_first is None:
            why = caps.why_unproven(self.claimant, self.tallies[0], cap)
            raise CutlineError(f"There is no cut-off: {why}. Get more, or ask for less.")
        if by_all is None:
            why = caps.why_unproven(self.claimant, self.tallies[-1], cap)
            return replace(self, unproven=why).cut_at(by_first)
        return self.cut_at(by_all)


def _sampled(chunk: Chunk, target: Target, split: Split, names: list[str], rate: float) -> Chunk:
    is_taken = (target.classes(chunk) >= 0) & split.tested(chunk) & split.sampled(chunk, rate)
    return chunk.only(names).take(np.flatnonzero(is_taken))


def _wider(narrow: Guarantee, wide: Guarantee) -> Guarantee:
    """The wide guarantee, with its other claims no narrower than the narrow one's."""
    change, others = msgspec.structs.replace, narrow.rates
    rates: dict[str, Bounded] = {
        name: _widened(rate, others.get(name)) for name, rate in wide.rates.items()
    }
    segments = list(map(_widened, wide.segments, narrow.segments))
    verdict, other = wide.verdict, narrow.verdict
    if verdict and other and (other.difference.bound or 0) > (verdict.difference.bound or 0):
        needed = other.rows_needed and -(-other.rows_needed * wide.rows // narrow.rows)
        verdict = change(other, trivial_loss=verdict.trivial_loss, rows_needed=needed)
    interval = wide.interval and _widened(wide.interval, narrow.interval)
    return change(wide, interval=interval, verdict=verdict, segments=segments, **rates)


def _widened(claim: Any, other: Bounded | Segment | None) -> Any:
    bounds: list[Any] = [claim.bound, other.bound if other else None]
    return msgspec.structs.replace(claim, bound=None if None in bounds else max(bounds))
