"""A guaranteed cut-off for any model's scores."""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

import msgspec
import numpy as np

from cutline.arguments import as_list, whole
from cutline.certifying.certify import Terms, Tested
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Splits, find_doubt
from cutline.certifying.evidence import Evidence
from cutline.certifying.fingerprints import RowHashes, RowScan
from cutline.certifying.keys import Outcome, ranks
from cutline.certifying.labels import check_labelled, find_target, note_unlabelled
from cutline.certifying.names import names_a_key
from cutline.certifying.probe import Probe, likeliest_keys, probe_rate
from cutline.certifying.scope import find_scope
from cutline.certifying.split import Split, Unit
from cutline.certifying.tally import Tally
from cutline.errors import CutlineError
from cutline.metrics import effective_cases
from cutline.rule.formula import Formula, Weighted
from cutline.rule.goal import Cap, Goal
from cutline.rule.profiles import profiles, round_ranges
from cutline.rule.record import Record
from cutline.rule.score_counts import ScoreCounts
from cutline.rule.target import Sides, Target
from cutline.rule.training import Fingerprint, RowCounts, Training, group_fields
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column, find_columns
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table
from cutline.terms.products import Factor, Product
from cutline.version import __version__
from cutline.words.claims import doubt_sentences

_TELLING_COLUMNS = 5
_LARGE_SET = 5
_BACKWARDS_AUC, _BACKWARDS_ERRORS = 0.4, 3


@dataclass(frozen=True)
class Scores:
    """A table of a model's scores, with its own spelling of the columns that have a role."""

    table: Table
    score: str
    target: str
    groups: tuple[str, ...]
    by: str | None

    @property
    def needed(self) -> list[str]:
        return [self.score, self.target, *self.groups, *filter(None, [self.by])]


def find_threshold(
    scores: Scores, sides: Sides, cap: Goal, lower: bool, terms: Terms, seed: int
) -> Tested:
    """The rule on the one column that keeps to the cap. A `lower` score is given the weight -1."""
    level, tries, sign = terms.level(), terms.checked_tries, -1.0 if lower else 1.0
    table, score = scores.table, scores.score
    target = _two_labels(table, score, scores.target).with_sides(sides)
    stated = Split(1.0, whole(seed, "--seed", 0), Unit.of_groups(scores.groups))
    scan, rate = RowScan(table.rows), probe_rate(table.rows, len(table.columns))
    hashes, drawn = _checked_sample(scores, target, stated, scan, rate)
    values, classes = sign * drawn.numbers[score], target.classes(drawn)
    if _runs_backwards(values, classes == 1):
        raise CutlineError(_backwards(score, target, lower))
    splits = Splits(stated)
    if not terms.independent:
        probe = Probe.of(table, [drawn], rate, [score], target.name, scores.by)
        outcome = Outcome.of_scores(drawn.numbers[score], classes)
        splits = find_doubt(stated, _with_telling_columns(probe), outcome, terms.keep_copies)
    if splits.second:
        table = table.for_many_passes([*scores.needed, *splits.columns])
    scope = find_scope(table, target, stated, None, scores.by)
    claimant = Claimant(target, cap, level, tries, "fresh", scope, terms.approximate)
    evidence = Evidence.gathered(claimant, table, _as_is(score, sign, 0.0, 0.0), splits, pool=False)
    evidence = evidence.under_cap(cast(Cap, cap.cap), None)
    rows = scan.fingerprint(hashes, hashes.rows, splits.doubts_copies)
    counts = ScoreCounts.of(values, classes, np.full(2, rate))
    return Tested(_as_rule(scores, evidence, sign, terms, rows, counts, drawn), evidence)


def _as_is(score: str, sign: float, fill: float, threshold: float, flags: bool = False) -> Formula:
    """Reasons are measured from the cut-off itself, so every adverse decision has its one."""
    reference = threshold if flags else float(np.nextafter(threshold, np.inf))
    return Formula(
        (0.0,),
        (Weighted(Product((Factor(score, fill),)), ((sign,),), reference=reference),),
        threshold,
    )


def _as_rule(
    scores: Scores,
    evidence: Evidence,
    sign: float,
    terms: Terms,
    rows: Fingerprint,
    counts: ScoreCounts,
    sample: Chunk,
) -> Record:
    """A missing score counts as one below all that were seen, and so does not pass."""
    guarantee, claimant, table = evidence.guarantee(), evidence.claimant, scores.table
    if guarantee.bound is None:
        why = f"There is no cut-off: {guarantee.no_bound_because}."
        raise CutlineError(" ".join([why, *doubt_sentences(guarantee)]))
    cut, cells = evidence.formula.threshold, sample.numbers[scores.score]
    formula = _as_is(
        scores.score, sign, sign * min(counts.cuts[0], cut) + 0.0, cut, claimant.target.flags
    )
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
        keep_copies=terms.keep_copies,
        independent=terms.independent,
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
    return (
        effective_cases(np.unique(tally.case, return_counts=True)[1])
        if tally.is_grouped
        else np.inf
    )


def read_scores(
    data: Any, read_options: ReadOptions, score: str, target: str, terms: Terms
) -> Scores:
    groups = as_list(terms.group)
    asked = [str(score), str(target), *groups, *as_list(terms.by)]
    source = open_source(data, read_options, asked)
    score, target, *coded = names = find_columns(asked, source.names, source.name)
    if len(set(names)) < len(names):
        raise CutlineError("--score, --target, --group and --by must name different columns.")
    others = likeliest_keys([name for name in source.names if name not in names])
    known = [Column(name, "category", coded=True) for name in coded]
    known += [Column(name, "ignored") for name in others]
    verbatim = [target, *filter(names_a_key, others)]
    table = read_table(source, read_options, known=known, infer=names[:2], verbatim=verbatim)
    by = None if terms.by is None else coded[-1]
    return Scores(table.for_many_passes(names), score, target, tuple(coded[: len(groups)]), by)


def _two_labels(table: Table, score: str, target: str) -> Target:
    if table.columns[score].kind != "number":
        raise CutlineError(f"Column {score!r} must hold numbers to serve as --score.")
    found = find_target(table, target, "classify")
    if len(found.labels) != 2:
        raise CutlineError(f"A cut-off needs two classes, and {target!r} has {len(found.labels)}.")
    return found


def _checked_sample(
    scores: Scores, target: Target, split: Split, scan: RowScan, rate: float
) -> tuple[RowHashes, Chunk]:
    """The hashes of the labelled rows and some of those, once all are known to have a score."""

    def look(chunk: Chunk) -> tuple[RowHashes, Chunk]:
        labelled = check_labelled(chunk, target, split.unit.columns)
        unscored = chunk.is_missing(scores.score) & labelled
        chunk.refuse(unscored, scores.score, "is no score. Give every labelled row one.")
        hashes = scan(chunk.row_hashes([target.name, scores.score]), labelled, labelled)
        return hashes, chunk.take(np.flatnonzero(labelled & split.sampled(chunk, rate)))

    with scores.table.locating():
        hashes, chunks = zip(*scores.table.chunks(scores.needed).map(look), strict=True)
    total = reduce(operator.add, hashes)
    note_unlabelled(scores.table, target, total.rows)
    return total, Chunk.joined(chunks)


def _backwards(score: str, target: Target, lower: bool) -> str:
    bad, good = (label.text for label in target.labels)
    way, remedy = ("higher", "Leave out") if lower else ("lower", "For a distance, give")
    return (
        f"Column {score!r} runs backwards: {good!r} scores {way} than {bad!r}. "
        f"{remedy} --lower, or check the label."
    )


def _runs_backwards(scores: np.ndarray, good: np.ndarray) -> bool:
    """Whether the area under the ROC curve is clearly below a half."""
    if good.all() or not good.any():
        return False
    area = 0.5 + (ranks(scores)[good].mean() - 0.5) / (1 - good.mean())
    noise = (12 * len(good) * good.var()) ** -0.5
    return bool(area < min(_BACKWARDS_AUC, 0.5 - _BACKWARDS_ERRORS * noise))


def _with_telling_columns(probe: Probe) -> Probe:
    """A few other columns tell copied rows from cases that merely tie.

    One that never repeats is passed over, since a fresh number can be given to each copy. One that
    fixes the score of large sets with mixed labels is the model's input, and so is no suspect.
    """
    rows, [score] = probe.rows, probe.contents
    counts = {name: _distinct_rows(rows, [name]) for name in probe.suspects if name != score}
    repeating = [name for name, count in counts.items() if count < len(rows)]
    keys = [
        name
        for name in repeating
        if names_a_key(name)
        or not counts[name] == _distinct_rows(rows, [name, score]) < len(rows) / _LARGE_SET
        or counts[name] == _distinct_rows(rows, [name, probe.target])
    ]
    return replace(probe, contents=(score, *repeating[:_TELLING_COLUMNS]), suspects=tuple(keys))


def _distinct_rows(rows: Chunk, names: list[str]) -> int:
    return int(np.count_nonzero(np.diff(np.sort(rows.row_hashes(names)))) + 1)
