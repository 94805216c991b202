"""A guaranteed cut-off for any model's scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.arguments import Rate, parse_rate, whole
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Evidence, Splits, find_doubt
from cutline.certifying.keys import Outcome, ranks
from cutline.certifying.labels import check_labelled, find_target, note_unlabelled
from cutline.certifying.names import names_a_key
from cutline.certifying.probe import Probe, likeliest_keys, probe_rate
from cutline.certifying.split import Split, Unit
from cutline.errors import CutlineError
from cutline.rule.formula import Formula, Weighted
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column, find_columns
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table
from cutline.terms.products import Factor, Product
from cutline.words.claims import doubt_sentences
from cutline.words.screen import guarantee_text

_TELLING_COLUMNS = 5
_LARGE_SET = 5
_BACKWARDS_AUC, _BACKWARDS_ERRORS = 0.4, 3


@dataclass(frozen=True)
class Cutoff:
    """Accept a case when its score is strictly above `threshold`, or if `lower` strictly below."""

    threshold: float
    guarantee: Guarantee
    score: str
    target: Target
    lower: bool = False

    def __str__(self) -> str:
        passes = f"{self.score!r} {'<' if self.lower else '>'} {self.threshold!r}"
        accept = f"Accept {self.target.labels[1].text!r} when {passes}"
        return f"{accept}\n\n{guarantee_text(self.guarantee, self.target, Goal())}"


def threshold(
    table: Any,
    score: str,
    target: str,
    accept: object,
    max_false_accept: Rate,
    *,
    lower: bool = False,
    group: str | None = None,
    confidence: Rate = 0.95,
    tries: int = 1,
    seed: int = 0,
    keep_copies: bool = False,
    independent: bool = False,
    **reading: Any,
) -> Cutoff:
    """The lowest cut-off that accepts at most `max_false_accept` of the other class.

    Higher scores must mean `accept`, or if `lower` is true lower ones, as with a distance. The
    model must not have been trained on these rows.
    """
    goal = Goal(max_false_accept=parse_rate(max_false_accept, "--max-false-accept"))
    level, tries = parse_rate(confidence, "--confidence"), whole(tries, "--tries", 1)
    scores, score, target, group = _read(table, ReadOptions(**reading), score, target, group)
    labels = _two_labels(scores, score, target).with_sides([accept])
    stated = Split(1.0, whole(seed, "--seed", 0), Unit.of_group(group))
    rate = probe_rate(scores.rows, len(scores.columns))
    drawn = _checked_sample(scores, score, labels, stated, rate)
    sign = -1.0 if lower else 1.0
    if _runs_backwards(sign * drawn.numbers[score], labels.classes(drawn) == 1):
        raise CutlineError(_backwards(score, labels, lower))
    splits = Splits(stated)
    if not independent:
        probe = _with_telling_columns(Probe.of(scores, [drawn], rate, [score], target))
        outcome = Outcome.of_scores(drawn.numbers[score], labels.classes(drawn))
        splits = find_doubt(stated, probe, outcome, keep_copies)
    if splits.second:
        scores = scores.for_many_passes([score, target, *splits.columns])
    as_is = Formula((0.0,), (Weighted(Product((Factor(score, 0.0),)), ((sign,),)),), 0.0)
    claimant = Claimant(labels, goal, level, tries, "fresh")
    cut, guarantee = Evidence.gathered(claimant, scores, as_is, splits, pool=False).cut_off()
    if guarantee.bound is None:
        why = f"There is no cut-off: {guarantee.no_bound_because}."
        raise CutlineError(" ".join([why, *doubt_sentences(guarantee)]))
    return Cutoff(sign * cut + 0.0, guarantee, score, labels, lower)


def _read(
    data: Any, read_options: ReadOptions, score: str, target: str, group: str | None
) -> tuple[Table, str, str, str | None]:
    """The table, and its own spelling of the three names."""
    asked = [str(name) for name in (score, target, group) if name is not None]
    source = open_source(data, read_options, asked)
    score, target, *groups = names = find_columns(asked, source.names, source.name)
    if len(set(names)) < len(names):
        raise CutlineError("--score, --target and --group must name different columns.")
    others = likeliest_keys([name for name in source.names if name not in names])
    known = [Column(name, "category", coded=True) for name in groups]
    known += [Column(name, "ignored") for name in others]
    verbatim = [target, *filter(names_a_key, others)]
    table = read_table(source, read_options, known=known, infer=names[:2], verbatim=verbatim)
    return table.for_many_passes(names), score, target, next(iter(groups), None)


def _two_labels(table: Table, score: str, target: str) -> Target:
    if table.columns[score].kind != "number":
        raise CutlineError(f"Column {score!r} must hold numbers to serve as --score.")
    found = find_target(table, target, "classify")
    if len(found.labels) != 2:
        raise CutlineError(f"A cut-off needs two classes, and {target!r} has {len(found.labels)}.")
    return found


def _checked_sample(table: Table, score: str, target: Target, split: Split, rate: float) -> Chunk:
    """Some of the labelled rows, once all are known to have a score."""

    def look(chunk: Chunk) -> tuple[int, Chunk]:
        labelled = check_labelled(chunk, target, split.unit.columns)
        unscored = chunk.is_missing(score) & labelled
        chunk.refuse(unscored, score, "is no score. Give every labelled row one.")
        return labelled.sum(), chunk.take(np.flatnonzero(labelled & split.sampled(chunk, rate)))

    with table.locating():
        found = list(table.chunks([score, target.name, *split.unit.columns]).map(look))
    note_unlabelled(table, target, sum(count for count, _ in found))
    return Chunk.joined([chunk for _, chunk in found])


def _backwards(score: str, target: Target, lower: bool) -> str:
    bad, good = (label.text for label in target.labels)
    way, remedy = ("higher", "Leave out") if lower else ("lower", "For a distance, give")
    return (
        f"Column {score!r} runs backwards: {good!r} scores {way} than {bad!r}. "
        f"{remedy} --lower, or check --accept."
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
