"""Read a table of another model's scores, and check that it can give a cut-off."""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from cutline.arguments import as_list
from cutline.certifying.certify import GuaranteeOptions
from cutline.certifying.fingerprints import RowHashes, RowScan
from cutline.certifying.keys import ranks
from cutline.certifying.labels import check_labelled, find_target, note_unlabelled
from cutline.certifying.names import names_a_key
from cutline.certifying.probe import Probe, likeliest_keys
from cutline.certifying.split import Split
from cutline.errors import CutlineError
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column, find_columns
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table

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


def read_scores(
    data: Any, read_options: ReadOptions, score: str, target: str, testing: GuaranteeOptions
) -> Scores:
    groups = as_list(testing.group)
    asked = [str(score), str(target), *groups, *as_list(testing.by)]
    source = open_source(data, read_options, asked)
    score, target, *coded = names = find_columns(asked, source.names, source.name)
    if len(set(names)) < len(names):
        raise CutlineError("--score, --target, --group and --by must name different columns.")
    others = likeliest_keys([name for name in source.names if name not in names])
    known = [Column(name, "category", coded=True) for name in coded]
    known += [Column(name, "ignored") for name in others]
    verbatim = [target, *filter(names_a_key, others)]
    table = read_table(source, read_options, known=known, infer=names[:2], verbatim=verbatim)
    by = None if testing.by is None else coded[-1]
    return Scores(table.for_many_passes(names), score, target, tuple(coded[: len(groups)]), by)


def two_labels(table: Table, score: str, target: str) -> Target:
    if table.columns[score].kind != "number":
        raise CutlineError(f"Column {score!r} must hold numbers to serve as --score.")
    found = find_target(table, target, "classify")
    if len(found.labels) != 2:
        raise CutlineError(f"A cut-off needs two classes, and {target!r} has {len(found.labels)}.")
    return found


def checked_sample(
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


def check_direction(
    scores: np.ndarray, classes: np.ndarray, name: str, target: Target, lower: bool
) -> None:
    """Refuse scores, already signed, that clearly rank the two labels the wrong way round."""
    if _runs_backwards(scores, classes == 1):
        bad, good = (label.text for label in target.labels)
        way, remedy = ("higher", "Leave out") if lower else ("lower", "For a distance, give")
        raise CutlineError(
            f"Column {name!r} runs backwards: {good!r} scores {way} than {bad!r}. "
            f"{remedy} --lower, or check the label."
        )


def _runs_backwards(scores: np.ndarray, good: np.ndarray) -> bool:
    """Whether the area under the ROC curve is clearly below a half."""
    if good.all() or not good.any():
        return False
    area = 0.5 + (ranks(scores)[good].mean() - 0.5) / (1 - good.mean())
    noise = (12 * len(good) * good.var()) ** -0.5
    return bool(area < min(_BACKWARDS_AUC, 0.5 - _BACKWARDS_ERRORS * noise))


def with_telling_columns(probe: Probe) -> Probe:
    """The probe with a few more columns, which tell copied rows from mere ties.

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
