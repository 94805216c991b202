"""Read the rows seen since a rule was made, with whichever of its other columns they have."""

from dataclasses import dataclass
from typing import Any

from cutline.arguments import as_list, check_choice, one_column
from cutline.certifying.scope import check_time_column
from cutline.certifying.split import Unit
from cutline.errors import CutlineError
from cutline.monitoring.counting import Counting, Counts
from cutline.monitoring.periods import Calendar, Every
from cutline.progress import stage
from cutline.rule.record import Record
from cutline.tables.cells.text import fold
from cutline.tables.columns import Column, with_anchors
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.source import Source
from cutline.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class MonitorOptions:
    """How the rows are divided.

    Parameters
    ----------
    time
        A column of dates or numbers that gives each row its period (default: the rule's).
    every
        The length of a period, if the times are dates (default: month).
    group
        A column that names rows which belong together (default: the rule's).
    independent
        Rows are independent, though the rule was tested on groups.
    by
        Also give results for each value of this column (default: the rule's).
    """

    time: str | None = None
    every: Every | None = None
    group: tuple[str, ...] = ()
    independent: bool = False
    by: str | None = None


def count_rows(
    rule: Record, data: Any, options: MonitorOptions, read_options: ReadOptions
) -> tuple[Counting, Counts]:
    names = [column.name for column in rule.columns]
    source = open_source(data, read_options, [*names, rule.target.name])
    source.check_positions(names, rule.target.name)
    time = one_column(options.time, "--time") or _if_there(rule.training.time, source)
    by = one_column(options.by, "--by") or _if_there(rule.training.by, source)
    unit = _unit(rule, options, source)
    has_labels = _if_there(rule.target.name, source) is not None

    typed = rule.formula.columns + (rule.goal.columns if has_labels else [])
    dividing = [*as_list(time), *unit.columns]
    typed += [name for name in dividing if rule.kinds.get(name, "ignored") != "ignored"]
    known = {column.name: column for column in with_anchors(rule.columns, typed)}
    if has_labels:
        known[rule.target.name] = rule.target.column
    for name in filter(None, (*unit.columns, by)):
        known.setdefault(name, Column(name, "category", coded=True))
    inferred = [time] if time and time not in known else []
    table = read_table(source, read_options, known=list(known.values()), infer=inferred)

    scores = rule.trusted_training.scores
    cuts = scores.cuts_at(scores.tenths) if scores else None
    calendar, by_column = _calendar(table, time, options.every), table.columns[by] if by else None
    counting = Counting(rule, calendar, unit, by_column, has_labels, cuts)
    with stage("Counting"), table.locating():
        return counting, table.chunks([*known, *inferred]).total(counting)


def _if_there(name: str | None, source: Source) -> str | None:
    return name if name and fold(name) in map(fold, source.names) else None


def _unit(rule: Record, options: MonitorOptions, source: Source) -> Unit:
    """What counts once: as stated, or else as when the rule was tested."""
    if options.group or options.independent:
        return Unit.of_groups(as_list(options.group))
    doubt = rule.guarantee.doubt
    groups = doubt.columns if doubt and doubt.columns else rule.training.groups
    if absent := [name for name in groups if not _if_there(name, source)]:
        raise CutlineError(
            f"The rule was tested on groups of {absent[0]!r}, which {source.name} lacks. Add it, "
            "or if no two rows belong together, give --independent."
        )
    if not groups and (doubt or rule.guarantee.unit == "distinct row"):
        inputs = (c.name for c in rule.columns if c.is_input and _if_there(c.name, source))
        return Unit("distinct row", tuple(inputs))
    return Unit.of_groups(groups)


def _calendar(table: Table, time: str | None, every: Every | None) -> Calendar:
    if every is not None:
        check_choice(every, "--every", Every)
    if time is not None:
        check_time_column(table, time)
    has_dates = time is not None and table.columns[time].kind == "date"
    if every and not has_dates:
        raise CutlineError("--every needs --time, with a column of dates.")
    if time and table.columns[time].before:
        raise CutlineError(
            f"The rule counts {time!r} as days before another column. Give that one."
        )
    return Calendar(time, (every or "month") if has_dates else None)
