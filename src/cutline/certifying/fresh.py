"""Test a finished rule on a table that played no part in fitting it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from cutline.arguments import Rate, parse_rate, whole
from cutline.bounds.gaffke import gaffke
from cutline.certifying.claims import Claimant
from cutline.certifying.contents import Contents, ContentScan, refuse_training_rows
from cutline.certifying.copies import has_copies
from cutline.certifying.labels import check_labelled, note_unlabelled
from cutline.certifying.split import Split
from cutline.certifying.tally import Tally, tally_rows
from cutline.errors import CutlineError
from cutline.rule.guarantee import Guarantee
from cutline.rule.model import Rule
from cutline.rule.target import Target
from cutline.rule.training import Fingerprint
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table


def certify(
    rule: Rule,
    table: Any,
    *,
    confidence: Rate | None = None,
    tries: int = 1,
    group: str | None = None,
    keep_copies: bool = False,
    **reading: Any,
) -> Guarantee:
    """A new guarantee for `rule` from fresh labelled rows. The rule is unchanged.

    `confidence` and `group` default to the rule's own. `tries` is the number of rules that these
    rows have been, or will be, used to choose among.
    """
    if not isinstance(rule, Rule):
        raise CutlineError("certify needs a Rule. Get one from cutline.load or cutline.fit.")
    level = (
        rule.guarantee.confidence if confidence is None else parse_rate(confidence, "--confidence")
    )
    training, tries = rule.training, whole(tries, "--tries", 1)
    split = Split(1.0, training.seed, group or training.group)
    fresh = read_fresh(table, ReadOptions(**reading), rule.columns, rule.target, split.group)
    trained = (training.fingerprint, training.rows.train)
    keep_copies = keep_copies or training.keep_copies
    split = check_fresh(fresh, rule.columns, rule.target, split, trained, keep_copies)
    tally = tally_rows(fresh, rule.formula, rule.target, rule.goal, split)
    claimant = Claimant(rule.target, rule.goal, level, tries, split.unit, "fresh")
    contradicted = _contradicts(claimant, tally, rule.guarantee.bound)
    return msgspec.structs.replace(claimant.guarantee(tally), contradicts_stored=contradicted)


def compared_columns(columns: Sequence[Column], target: Target) -> tuple[str, ...]:
    """The columns in which two rows must agree to be the same row."""
    return (target.name, *(column.name for column in columns if column.kind != "ignored"))


def read_fresh(
    data: Any, form: ReadOptions, columns: Sequence[Column], target: Target, group: str | None
) -> Table:
    """Unused inputs are read too: they are needed to recognise training rows."""
    known = [target.column, *(column for column in columns if column.kind != "ignored")]
    if group and group not in {column.name for column in known}:
        known.append(Column(group, "category", coded=True))
    names = [column.name for column in known]
    return read_table(open_source(data, form, names), form, known=known).for_many_passes(names)


def check_fresh(
    table: Table,
    columns: Sequence[Column],
    target: Target,
    split: Split,
    trained: tuple[Fingerprint, int] | None,
    keep_copies: bool,
) -> Split:
    """Refuse unknown labels and training rows. Returns the split, grouped by copies if need be."""
    compared = compared_columns(columns, target)
    scan = ContentScan(compared, table.rows, trained[0] if trained else None)
    chunks = table.chunks(list(dict.fromkeys([*compared, *split.columns])))
    with table.locating():
        contents = chunks.total(partial(_scan_chunk, scan=scan, target=target, group=split.group))
    note_unlabelled(table, target.name, contents.rows)
    if trained:
        refuse_training_rows(contents, *trained, table.name)
    if split.group or keep_copies or not has_copies(contents):
        return split
    return replace(split, copied_columns=compared)


def _scan_chunk(chunk: Chunk, scan: ContentScan, target: Target, group: str | None) -> Contents:
    labelled = check_labelled(chunk, target, group)
    return scan(chunk, labelled, labelled)


def _contradicts(claimant: Claimant, tally: Tally, stored: float | None) -> bool | None:
    """Whether a lower bound from the fresh rows lies above the stored upper bound."""
    if stored is None:
        return None
    goal = claimant.goal
    if goal.coverage is not None:
        tally = tally.one_per_case()
        losses, stored = (tally.value > stored).astype(float), 1 - goal.coverage
    elif goal.max_false_accept is not None:
        tally = tally.of_label(0).one_per_case()
        losses = tally.answer.astype(float)
    else:
        losses = claimant.cost_table()[tally.truth, tally.answer]
    values, counts = tally.per_case(losses)
    return bool(np.any(counts)) and -gaffke(-values, counts, 0.0, claimant.delta) > stored
