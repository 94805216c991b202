"""A rule and its guarantee as plain text."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from cutline.errors import for_the_caller, is_a_command
from cutline.figures import signed, visible
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.record import Record
from cutline.rule.target import Target
from cutline.terms.learning import CARDS
from cutline.words import card
from cutline.words.claims import cautions, mistakes_table, search_outcome, sentences
from cutline.words.segments import segment_sentences, segments_table

_WIDTH = 100
_WIDEST_NAME, _PAGE = 34, 50
_TERMS_ON_SCREEN, _LINES_OF_CLASSES, _LINES_IN_PYTHON = 10, 5, 500
_LABELS_ON_SCREEN = 10


def screen(rule: Record, whole: bool) -> str:
    """One screen with the terms that matter most, or the `whole` rule with every digit."""
    search = [search_outcome(rule.training.search)] if rule.training.search else []
    weighted = ["Weights were used in training only."] if rule.training.weight else []
    body = _every_line(rule) if whole else _main_lines(rule)
    claims = guarantee_text(rule.guarantee, rule.target, rule.goal, whole)
    lines = [_heading(rule), *body, "", *claims.split("\n")]
    lines += [*wrapped(cautions(rule)), *search, *weighted]
    return "\n".join(map(visible, lines))


def guarantee_text(guarantee: Guarantee, target: Target, goal: Goal, whole: bool = True) -> str:
    table = mistakes_table(guarantee, target, goal)
    shown = table and (whole or len(target.labels) <= _LABELS_ON_SCREEN)
    lines = [*aligned(table, 1), ""] if shown else []
    lines += wrapped(sentences(guarantee, target, goal, whole))
    if segments := segments_table(guarantee, target):
        lines += ["", *aligned(segments, 1), *wrapped(segment_sentences(guarantee))]
    return "\n".join(map(visible, lines))


def wrapped(said: list[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return [line for sentence in said for line in wrapper.wrap(visible(for_the_caller(sentence)))]


def _heading(rule: Record) -> str:
    counts = card.row_counts(rule)
    return f"{card.heading(rule):<{_WIDTH - len(counts) - 13}}   {counts}"


def aligned(table: Sequence[Sequence[str]], text_columns: int) -> list[str]:
    """A table as lines: text to the left, figures to the right. A very long cell overflows."""
    widths = [
        max((len(c) for c in cells if len(c) <= 60), default=0)
        for cells in zip(*table, strict=True)
    ]

    def line(row: Sequence[str]) -> str:
        cells = (
            cell.ljust(width) if at < text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        return "  " + "   ".join(cells).rstrip()

    return list(map(line, table))


def _class_heading(rule: Record) -> list[list[str]]:
    labels = [label.text for label in rule.target.labels]
    return [["", "", *labels]] if rule.objective.n_scores > 1 else []


def _start(rule: Record, digits: int) -> list[list[str]]:
    intercepts = rule.formula.intercepts
    return [["(start)", "", *card.weights_text(intercepts, digits)]] if any(intercepts) else []


def _every_line(rule: Record) -> list[str]:
    table = _class_heading(rule) + _start(rule, 17)
    for entry in card.all_entries(rule):
        for at, line in enumerate(entry.lines):
            table.append(
                ["" if at else entry.name, line.condition, *card.weights_text(line.weights, 17)]
            )
    lines = aligned(table, 2)
    for remark in card.remarks(rule):
        lines += textwrap.wrap(
            visible(remark), _WIDTH, initial_indent="  ", subsequent_indent="    "
        )
    return lines


def _main_lines(rule: Record) -> list[str]:
    entries = sorted(card.entries(rule), key=lambda entry: -entry.part.spread)
    if rule.objective.n_scores > 1:
        lines = [(entry.name, line) for entry in entries for line in entry.lines]
        table = _class_heading(rule) + _start(rule, 3)
        most = _LINES_OF_CLASSES if is_a_command() else _LINES_IN_PYTHON
        table += [
            [name, own.condition, *card.weights_text(own.weights, 3)] for name, own in lines[:most]
        ]
        shown, hidden, unit = aligned(table, 2), len(lines) - most, "lines"
        shown = list(map(_clipped, shown)) if is_a_command() else shown
    else:
        is_all = rule.training.features in CARDS or not is_a_command()
        shown, count = _wrapped_terms(rule, entries if is_all else entries[:_TERMS_ON_SCREEN])
        shown += [visible(f"  {key}") for key in card.keys(rule)]
        hidden, unit = len(entries) - count, "terms"
    way = "cutline show" if is_a_command() else "rule.table()"
    rest = [f"{hidden:,} more {unit} (see `{way}`)"] if hidden > 0 else []
    if unused := card.unused_columns(rule):
        rest.append(f"{len(unused):,} unused")
    if ignored := card.ignored_columns(rule):
        rest.append(f"ignored: {', '.join(ignored)}")
    return shown + ([_clipped(f"  ... {', '.join(rest)}")] if rest else [])


def _wrapped_terms(rule: Record, entries: list[card.Entry]) -> tuple[list[str], int]:
    """The first terms that fit on a page, each in full and with the pairs last; and how many."""
    names = ["pair" if len(e.part.term.simple_terms) > 1 else e.name for e in entries]
    moves = card.cut_off_entries(rule)
    indent = 5 + min(max(map(len, ["(start)", *names, *(e.name for e in moves)])), _WIDEST_NAME)
    start = [f"  {name:<{indent - 2}}{weight}" for name, _, weight in _start(rule, 4)]
    blocks, room = [], _PAGE if is_a_command() else _LINES_IN_PYTHON
    for name, entry in zip(names, entries, strict=True):
        block = _block(visible(f"  {name}"), indent, entry)
        if (room := room - len(block)) < 0:
            break
        blocks.append((name == "pair", block))
    blocks.sort(key=lambda block: block[0])
    last = [line for entry in moves for line in _block(visible(f"  {entry.name}"), indent, entry)]
    return start + [line for _, block in blocks for line in block] + last, len(blocks)


def _block(name: str, indent: int, entry: card.Entry) -> list[str]:
    """A term's lines side by side. They break between lines, and only a long one within itself."""
    cells = [f"{line.condition} {signed(line.weights[0], 4)}" for line in entry.lines]
    if entry.part.term.is_per_unit:
        cells = [f"{signed(entry.lines[0].weights[0], 4)} per unit"]
    rows: list[str] = []
    for cell in map(visible, cells):
        if rows and len(rows[-1]) + len(cell) + 3 <= _WIDTH - indent:
            rows[-1] += f" | {cell}"
        else:
            rows += textwrap.wrap(cell, _WIDTH - indent, break_on_hyphens=False)
    head = [name, ""] if len(name) >= indent else [name]
    rows = [""] * (len(head) - 1) + rows
    return [f"{left:<{indent}}{row}" for left, row in zip_longest(head, rows, fillvalue="")]


def _clipped(line: str) -> str:
    """The line cut to the screen's width at a space, so that no number is shown in part."""
    if len(line) <= _WIDTH:
        return line
    kept = line[: _WIDTH - 3]
    return (kept.rpartition(" | ")[0] or kept.rpartition(" ")[0].rstrip() or kept) + " ..."
