"""A guaranteed cut-off for any model's scores."""

from typing import cast

import msgspec
import numpy as np

from cutline.arguments import whole
from cutline.certifying.certify import GuaranteeOptions, Tested
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Splits, find_doubt
from cutline.certifying.evidence import Evidence
from cutline.certifying.fingerprints import RowScan
from cutline.certifying.keys import Outcome
from cutline.certifying.probe import Probe, probe_rate
from cutline.certifying.scope import find_scope
from cutline.certifying.scores import (
    Scores,
    check_direction,
    checked_sample,
    two_labels,
    with_telling_columns,
)
from cutline.certifying.split import Split, Unit
from cutline.certifying.tally import Tally
from cutline.errors import CutlineError
from cutline.metrics import effective_cases
from cutline.rule.formula import Formula, Weighted
from cutline.rule.goal import Cap, Goal
from cutline.rule.profiles import profiles, round_ranges
from cutline.rule.record import Record
from cutline.rule.score_counts import ScoreCounts
from cutline.rule.target import Sides
from cutline.rule.training import Fingerprint, RowCounts, Training, group_fields
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.terms.products import Factor, Product
from cutline.version import __version__
from cutline.words.claims import doubt_sentences


def find_threshold(
    scores: Scores, sides: Sides, cap: Goal, lower: bool, testing: GuaranteeOptions, seed: int
) -> Tested:
    """The rule on the one column that keeps to the cap. A `lower` score is given the weight -1."""
    level, tries, sign = testing.level(), testing.checked_tries, -1.0 if lower else 1.0
    table, score = scores.table, scores.score
    target = two_labels(table, score, scores.target).with_sides(sides)
    stated = Split(1.0, whole(seed, "--seed", 0), Unit.of_groups(scores.groups))
    scan, rate = RowScan(table.rows), probe_rate(table.rows, len(table.columns))
    hashes, drawn = checked_sample(scores, target, stated, scan, rate)
    values, classes = sign * drawn.numbers[score], target.classes(drawn)
    check_direction(values, classes, score, target, lower)
    splits = Splits(stated)
    if not testing.independent:
        probe = Probe.of(table, [drawn], rate, [score], target.name, scores.by)
        outcome = Outcome.of_scores(drawn.numbers[score], classes)
        splits = find_doubt(stated, with_telling_columns(probe), outcome, testing.keep_copies)
    if splits.second:
        table = table.for_many_passes([*scores.needed, *splits.columns])
    scope = find_scope(table, target, stated, None, scores.by)
    claimant = Claimant(target, cap, level, tries, "fresh", scope, testing.approximate)
    evidence = Evidence.gathered(claimant, table, _as_is(score, sign, 0.0, 0.0), splits, pool=False)
    evidence = evidence.under_cap(cast(Cap, cap.cap), None)
    rows = scan.fingerprint(hashes, hashes.rows, splits.doubts_copies)
    counts = ScoreCounts.of(values, classes, np.full(2, rate))
    return Tested(_as_rule(scores, evidence, sign, testing, rows, counts, drawn), evidence)


def _as_is(score: str, sign: float, fill: float, threshold: float, flags: bool = False) -> Formula:
    """The formula that compares one column with a cut-off.

    Reasons are measured from the cut-off itself, so every adverse decision has its one.
    """
    reference = threshold if flags else float(np.nextafter(threshold, np.inf))
    part = Weighted(Product((Factor(score, fill),)), ((sign,),), reference=reference)
    return Formula((0.0,), (part,), threshold)


def _as_rule(
    scores: Scores,
    evidence: Evidence,
    sign: float,
    testing: GuaranteeOptions,
    rows: Fingerprint,
    counts: ScoreCounts,
    sample: Chunk,
) -> Record:
    """The cut-off as a rule that can be saved, applied and monitored.

    A missing score counts as one below all that were seen, and so does not pass.
    """
    guarantee, claimant, table = evidence.guarantee(), evidence.claimant, scores.table
    if guarantee.bound is None:
        why = f"There is no cut-off: {guarantee.no_bound_because}."
        raise CutlineError(" ".join([why, *doubt_sentences(guarantee)]))
    cut, cells = evidence.formula.threshold, sample.numbers[scores.score]
    fill = sign * min(counts.cuts[0], cut) + 0.0
    formula = _as_is(scores.score, sign, fill, cut, claimant.target.flags)
    classes = claimant.target.classes(sample)
    ranges = round_ranges({scores.score: (cells.min(), cells.max())})
    training = Training(
        cutline=__version__,
        seed=evidence.splits.stated.seed,
        rows=RowCounts(rows.rows, 0, rows.rows, table.rows - rows.rows),
        holdout_share=1.0,
        features="linear",
        learner="threshold",
        **group_fields(scores.groups),
        by=scores.by,
        keep_copies=testing.keep_copies,
        independent=testing.independent,
        compared={},
        profiles=profiles(formula, sample, classes, np.array(counts.rates), ranges),
        cases=min(float(len(sample)), _worth(evidence.tallies[-1])),
        fingerprint=Fingerprint("", 0.0, 0.0, "", ""),
        tested=(msgspec.structs.replace(rows, spent=True),),
        scores=counts,
    )
    others = (Column(name, "ignored") for name in table.columns if name not in scores.needed[:2])
    columns = (table.columns[scores.score], *others)
    return Record.sealed(claimant.target, claimant.goal, guarantee, columns, formula, training)


def _worth(tally: Tally) -> float:
    """The independent cases that its rows are worth."""
    if not tally.is_grouped:
        return np.inf
    return effective_cases(np.unique(tally.case, return_counts=True)[1])
