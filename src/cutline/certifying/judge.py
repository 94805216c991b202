"""The pass that runs a formula on the tested rows, and gives their `Tally`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.certifying.scope import segment_keys
from cutline.certifying.split import Split
from cutline.certifying.tally import POOLING_DROPS_BITS, Tally, rounded_up
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

MOST_EXACT_ROWS = 1_000_000
"""Past this many tested rows, values are rounded up to 13 bits and equal ones are pooled."""
_NONE = np.empty(0)
_POOLED_AT_ONCE = 16
Pool = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Judge:
    """Tallies a formula on the labelled rows that a split tests."""

    formula: Formula
    target: Target
    goal: Goal
    by: str | None = None

    def tally(self, table: Table, split: Split, pool: bool = True) -> Tally:
        """What the formula did on the split's tested rows. Unless `pool`, no rows are pooled."""
        chunks = table.chunks([*self._columns, *split.columns])
        tallies = chunks.map(partial(self.of_chunk, split=split))
        is_plain = split.unit.name == "row" and not (self.by or self.goal.amounts)
        with table.locating():
            if pool and is_plain and table.rows * (split.share or 1) > MOST_EXACT_ROWS:
                found = _unpacked(*_pooled(tallies.total(_packed, add=_gathered)))
            else:
                found = Tally.joined(list(tallies))
        if self.formula.widths:
            return replace(found.of_label(0), relative=found.of_label(1))
        return found

    @property
    def _columns(self) -> list[str]:
        others = [self.target.name, *self.goal.columns, *filter(None, [self.by])]
        return [*self.formula.columns, *others]

    def of_chunk(self, chunk: Chunk, split: Split) -> Tally:
        runs = [self._of_run(own, split) for _, own in chunk.cut(len(self.formula.intercepts))]
        return runs[0] if len(runs) == 1 else Tally.joined(runs)

    def _of_run(self, chunk: Chunk, split: Split) -> Tally:
        classes, unit = self.target.classes(chunk), split.unit
        tested = np.flatnonzero((classes >= 0) & split.tested(chunk))
        chunk, classes = chunk.only([*self._columns, *unit.columns]), classes[tested]
        chunk = chunk.take(tested) if len(tested) < len(chunk) else chunk
        scores, cut_offs = self.formula.finite_scores(chunk), self.formula.cut_offs(chunk)
        truth, trivial = self.target.truth(chunk), self.goal.trivial
        answer, value = self.target.objective.outcomes(truth, scores, cut_offs, trivial)
        has_shifts = bool(self.formula.cut_off_terms)
        found = Tally(
            unit=unit.name,
            is_pooled=False,
            truth=classes,
            answer=answer,
            value=value,
            count=np.ones(len(chunk), np.int64),
            case=_NONE if unit.name == "row" else unit.cases(chunk),
            lookalike=_NONE if unit.name == "row" else unit.is_lookalike(chunk),
            subjects=np.column_stack(unit.subjects(chunk)) if unit.name == "pair" else _NONE,
            stake=self.goal.stakes(chunk, classes) if self.goal.amounts else _NONE,
            shift=np.subtract(cut_offs, self.formula.threshold) if has_shifts else _NONE,
            segment=segment_keys(chunk, self.by) if self.by else _NONE,
        )
        if not self.formula.widths:
            return found
        # The relative errors travel as rows of a second label, so that one pass gives both.
        relative = found.value / self.formula.widths.at(scores[0])
        return Tally.joined([found, replace(found, truth=classes + 1, value=relative)])


def _packed(tally: Tally) -> list[Pool]:
    """Each row as one whole number: its value rounded up, with its labels in the spare bits."""
    labels = tally.truth.astype(np.int64) << 16 | tally.answer
    return [np.unique(rounded_up(tally.value).view(np.int64) | labels, return_counts=True)]


def _gathered(first: list[Pool], second: list[Pool]) -> list[Pool]:
    """Two lists of pools as one.

    Several are merged at once, since each merge sorts the largest of them again.
    """
    pools = first + second
    return pools if len(pools) < _POOLED_AT_ONCE else [_pooled(pools)]


def _pooled(pools: list[Pool]) -> Pool:
    keys, counts = map(np.concatenate, zip(*pools, strict=True))
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return keys[starts], np.add.reduceat(counts[order], starts)


def _unpacked(keys: np.ndarray, counts: np.ndarray) -> Tally:
    value = (keys >> POOLING_DROPS_BITS << POOLING_DROPS_BITS).view(np.float64)
    return Tally("row", True, keys >> 16 & 0xFFFF, keys & 0xFFFF, value, counts, *[_NONE] * 6)
