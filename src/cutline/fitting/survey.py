"""The first look at the rows: split them, count them, and draw the samples to work on."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.certifying.doubts import Splits, find_doubt
from cutline.certifying.fingerprints import RowHashes, RowScan
from cutline.certifying.fresh import Trust
from cutline.certifying.keys import Outcome
from cutline.certifying.labels import check_labelled, note_code_in_target, note_unlabelled
from cutline.certifying.probe import Probe, probe_rate
from cutline.certifying.split import Split
from cutline.errors import CutlineError
from cutline.fitting.roles import Roles
from cutline.rule.profiles import Range, round_ranges
from cutline.rule.training import Fingerprint
from cutline.selection.sample import sample_budget, sampling_rates
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table


@dataclass(frozen=True)
class Survey:
    """What is known of a table once it is split, before any model is fitted."""

    table: Table
    roles: Roles
    splits: Splits
    labelled: int
    class_counts: np.ndarray
    """Training rows per label; one count in regression."""
    rates: np.ndarray
    """The share of each label's training rows that is in the sample."""
    sample: Chunk
    ranges: dict[str, Range]
    """Round numbers that enclose the training values of each numeric input and amount."""
    complete_columns: bool
    """Whether no labelled row lacks an input. Only looked into where nothing is held out."""
    trained: Fingerprint
    held_out: Fingerprint

    @property
    def train(self) -> int:
        return int(self.class_counts.sum())

    @property
    def sample_is_all(self) -> bool:
        return bool((self.rates == 1).all())


@dataclass(frozen=True)
class _Findings:
    trained: RowHashes
    held_out: RowHashes
    class_counts: np.ndarray
    samples: list[Chunk]
    probes: list[Chunk]
    extremes: np.ndarray
    """For each numeric input, minus its least training value, and its largest."""
    gaps: int

    def __add__(self, other: "_Findings") -> "_Findings":
        return _Findings(
            self.trained + other.trained,
            self.held_out + other.held_out,
            self.class_counts + other.class_counts,
            self.samples + other.samples,
            self.probes + other.probes,
            np.fmax(self.extremes, other.extremes),
            self.gaps + other.gaps,
        )


def survey_table(table: Table, roles: Roles, stated: Split, trust: Trust) -> Survey:
    """Split the table, count its training rows and sample them.

    Only training rows can raise a doubt. With one, the table is split and surveyed again.
    """
    rate = 0.0 if trust.independent else probe_rate(table.rows, len(roles.inputs))
    survey, drawn = _surveyed(table, roles, Splits(stated), rate)
    note_unlabelled(table, roles.target, survey.labelled)
    if not roles.target.labels:
        note_code_in_target(roles.target.name, survey.sample.numbers[roles.target.name])
    if rate and sum(map(len, drawn)):
        probe = Probe.of(table, drawn, rate, roles.inputs, roles.target.name, roles.by)
        splits = find_doubt(stated, probe, Outcome.of(probe.rows, roles.target), trust.keep_copies)
        if splits.doubt:
            roles = roles.without_keys(splits.doubt.columns)
            if not set(splits.columns) <= set(survey.roles.needed):
                table = table.for_many_passes([*roles.needed, *splits.columns])
            survey, _ = _surveyed(table, roles, splits, 0.0)
    if np.count_nonzero(survey.class_counts) < min(len(survey.rates), 2) or survey.train < 2:
        raise CutlineError(
            f"{table.name} is too small: the {survey.train} rows left for training "
            "must hold at least two different labels. Get more rows, or hold fewer out."
        )
    return survey


def _surveyed(
    table: Table, roles: Roles, splits: Splits, rate: float
) -> tuple[Survey, list[Chunk]]:
    """The survey, and this share of the training rows."""
    scan, rates = RowScan(table.rows), _sampling_rates(table, roles, splits)
    look = partial(_look, roles=roles, splits=splits, scan=scan, rates=rates, rate=rate)
    with table.locating():
        found = table.chunks([*roles.needed, *splits.columns]).total(look)
    labelled, train = found.trained.rows, int(found.class_counts.sum())
    extremes = dict(zip(_measured(roles), found.extremes * (-1, 1), strict=True))
    marks = partial(scan.fingerprint, copied=splits.doubts_copies)
    survey = Survey(
        table,
        roles,
        splits,
        labelled,
        found.class_counts,
        rates,
        Chunk.joined(found.samples),
        round_ranges(extremes),
        not found.gaps,
        marks(found.trained, train),
        marks(found.held_out, labelled - train),
    )
    return survey, found.probes


def training_classes(chunk: Chunk, roles: Roles, splits: Splits) -> np.ndarray:
    """Each training row's class, and -1 for every other row."""
    return np.where(splits.held_out(chunk), np.int16(-1), roles.target.classes(chunk))


def _count(classes: np.ndarray, roles: Roles) -> np.ndarray:
    return np.bincount(classes + 2, minlength=max(len(roles.target.labels), 1) + 2)[2:]


def _count_training_rows(chunk: Chunk, roles: Roles, splits: Splits) -> np.ndarray:
    return _count(training_classes(chunk, roles, splits), roles)


def _sampling_rates(table: Table, roles: Roles, splits: Splits) -> np.ndarray:
    budget = sample_budget(len(roles.inputs))
    if table.rows <= budget:
        return np.ones(max(len(roles.target.labels), 1))
    chunks = table.chunks([roles.target.name, *splits.columns])
    counts = chunks.total(partial(_count_training_rows, roles=roles, splits=splits))
    return sampling_rates(counts, budget)


def _look(
    chunk: Chunk, roles: Roles, splits: Splits, scan: RowScan, rates: np.ndarray, rate: float
) -> _Findings:
    labelled, classes = _checked_rows(chunk, roles), training_classes(chunk, roles, splits)
    training, stated, row_rates = classes >= 0, splits.stated, rates.take(classes, mode="clip")
    hashes = chunk.row_hashes([roles.target.name, *roles.inputs])
    sample = chunk.take(np.flatnonzero(training & stated.sampled(chunk, row_rates)))
    probe = chunk.take(np.flatnonzero(training & stated.sampled(chunk, rate)))
    gaps = 0
    if not stated.holds_any_out:
        gaps = sum((chunk.is_missing(name) & labelled).any() for name in roles.inputs)
    return _Findings(
        scan(hashes, labelled, training),
        scan(hashes, labelled, labelled & ~training),
        _count(classes, roles),
        [sample],
        [probe],
        _extremes(chunk, np.flatnonzero(training), _measured(roles)),
        gaps,
    )


def _checked_rows(chunk: Chunk, roles: Roles) -> np.ndarray:
    """The mask of labelled rows, each of which must have a usable weight and target."""
    labelled = check_labelled(chunk, roles.target, roles.groups)
    roles.goal.check_amounts(chunk, labelled)
    if roles.weight:
        unusable = labelled & ~(chunk.numbers[roles.weight] >= 0)
        chunk.refuse(unusable, roles.weight, "is no weight. Give every row a number of 0 or more.")
    for name in chunk.only([roles.target.name, roles.weight or ""]).numbers:
        chunk.refuse(np.abs(chunk.numbers[name]) > 1e100, name, "is too large. Rescale the column.")
    return labelled


def _measured(roles: Roles) -> list[str]:
    return list(dict.fromkeys([*roles.numeric_inputs, *roles.goal.columns]))


def _extremes(chunk: Chunk, rows: np.ndarray, names: list[str]) -> np.ndarray:
    extremes = np.full((len(names), 2), np.nan)
    if not len(rows):
        return extremes
    for ends, name in zip(extremes, names, strict=True):
        cells = chunk.numbers[name].take(rows)
        ends[:] = -np.fmin.reduce(cells), np.fmax.reduce(cells)
    return extremes
