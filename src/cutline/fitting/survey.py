"""The first look at the rows: split them, count them, and draw the sample to choose on."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.certifying.contents import Contents, ContentScan, fingerprint
from cutline.certifying.copies import has_copies
from cutline.certifying.fresh import compared_columns
from cutline.certifying.labels import check_labelled, note_unlabelled
from cutline.certifying.split import Purpose, Split
from cutline.errors import CutlineError
from cutline.fitting.roles import Roles
from cutline.rule.training import Fingerprint
from cutline.solvers.validation import sample_budget, sampling_rates
from cutline.tables.chunk import Chunk
from cutline.tables.hashing import below
from cutline.tables.table import Table


@dataclass(frozen=True)
class Survey:
    split: Split
    labelled: int
    class_counts: np.ndarray
    """Training rows per label; one count in regression."""
    rates: np.ndarray
    """The share of each label's training rows that is in the sample."""
    sample: Chunk
    complete_columns: bool
    """Whether no labelled row lacks an input. Only looked into where nothing is held out."""
    fingerprint: Fingerprint

    @property
    def train(self) -> int:
        return int(self.class_counts.sum())

    @property
    def sample_is_all(self) -> bool:
        return bool((self.rates == 1).all())


@dataclass(frozen=True)
class _Findings:
    contents: Contents
    class_counts: np.ndarray
    samples: list[Chunk]
    gaps: int

    def __add__(self, other: "_Findings") -> "_Findings":
        return _Findings(
            self.contents + other.contents,
            self.class_counts + other.class_counts,
            self.samples + other.samples,
            self.gaps + other.gaps,
        )


def survey_table(table: Table, roles: Roles, split: Split, keep_copies: bool) -> Survey:
    scan = ContentScan(compared_columns(roles.columns, roles.target), table.rows)
    rates = _sampling_rates(table, roles, split)
    look = partial(_look, roles=roles, split=split, scan=scan, rates=rates)
    with table.locating():
        found = table.chunks(roles.needed).total(look)
    if split.unit == "row" and not keep_copies and has_copies(found.contents):
        return survey_table(table, roles, replace(split, copied_columns=tuple(scan.columns)), False)

    note_unlabelled(table, roles.target.name, found.contents.rows)
    if np.count_nonzero(found.class_counts) < min(len(rates), 2) or found.class_counts.sum() < 2:
        raise CutlineError(
            f"{table.name} is too small: the {found.class_counts.sum()} rows left for training "
            "must hold at least two different labels. Get more rows, or lower --holdout."
        )
    marks = fingerprint(found.contents, scan, copied=split.unit == "distinct row")
    sample = Chunk.joined(found.samples)
    return Survey(
        split, found.contents.rows, found.class_counts, rates, sample, not found.gaps, marks
    )


def training_classes(chunk: Chunk, roles: Roles, split: Split) -> np.ndarray:
    """Each training row's class, and -1 for every other row."""
    return np.where(split.held_out(chunk), np.int16(-1), roles.target.classes(chunk))


def _count(classes: np.ndarray, roles: Roles) -> np.ndarray:
    return np.bincount(classes + 2, minlength=max(len(roles.target.labels), 1) + 2)[2:]


def _count_training_rows(chunk: Chunk, roles: Roles, split: Split) -> np.ndarray:
    return _count(training_classes(chunk, roles, split), roles)


def _sampling_rates(table: Table, roles: Roles, split: Split) -> np.ndarray:
    budget = sample_budget(len(roles.inputs))
    if table.rows <= budget:
        return np.ones(max(len(roles.target.labels), 1))
    chunks = table.chunks([roles.target.name, *split.columns])
    return sampling_rates(
        chunks.total(partial(_count_training_rows, roles=roles, split=split)), budget
    )


def _look(
    chunk: Chunk, roles: Roles, split: Split, scan: ContentScan, rates: np.ndarray
) -> _Findings:
    labelled = check_labelled(chunk, roles.target, roles.group)
    if roles.weight:
        unusable = labelled & ~(chunk.numbers[roles.weight] >= 0)
        chunk.refuse(unusable, roles.weight, "is no weight. Give every row a number of 0 or more.")
    for name in chunk.only([roles.target.name, roles.weight or ""]).numbers:
        chunk.refuse(np.abs(chunk.numbers[name]) > 1e100, name, "is too large. Rescale the column.")
    classes = training_classes(chunk, roles, split)
    training = classes >= 0
    drawn = below(split.draws(chunk.row_numbers, Purpose.SAMPLE), rates.take(classes, mode="clip"))
    gaps = 0 if split.share else sum((chunk.is_missing(n) & labelled).any() for n in roles.inputs)
    sample = chunk.take(np.flatnonzero(drawn & training))
    return _Findings(scan(chunk, labelled, training), _count(classes, roles), [sample], gaps)
