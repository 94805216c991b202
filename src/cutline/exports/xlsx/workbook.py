"""The workbook: the card as a table, a sheet that scores rows, and the lists that it looks up."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from cutline.exports.request import Request
from cutline.exports.xlsx.formulas import LISTS, Row, number
from cutline.tables.columns import distinct_names
from cutline.words import card
from cutline.words.claims import sentences

_ROWS = 100
_ADDENDS_PER_CELL = 500


def to_xlsx(request: Request) -> bytes:
    names = ["prediction", "score"]
    if request.rule.formula.cut_off_terms:
        names.append("cut_off")
    names += [*request.probability_names, *request.reason_names]
    row = Row(request, len(request.inputs) + len(names))
    results = list(zip(names, _results(request, row), strict=True))
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        _card_sheet(book, request)
        _scoring_sheet(book, request, results, row.working)
        lists = book.add_worksheet(LISTS)
        for at, values in enumerate(row.lists):
            for place, value in enumerate(values):
                _put(lists, place, at, [value])
    return content.getvalue()


def _put(sheet: Any, row: int, column: int, cells: Sequence[object], style: Any = None) -> None:
    """Text is written as text, whatever it starts with."""
    for at, cell in enumerate(cells, column):
        (sheet.write_string if isinstance(cell, str) else sheet.write)(row, at, cell, style)


def _card_sheet(book: Any, request: Request) -> None:
    rule, sheet, bold = request.rule, book.add_worksheet("Card"), book.add_format({"bold": True})
    labels = [own.text for own in rule.target.labels] if rule.objective.n_scores > 1 else ["points"]
    starts = rule.formula.intercepts
    lines: list[Sequence[object]] = [["(start)", "", *starts]] if any(starts) else []
    for entry in card.all_entries(rule):
        lines += [[entry.name, own.condition, *own.weights] for own in entry.lines]
    said = [*card.remarks(rule), *sentences(rule.guarantee, rule.target, rule.goal)]
    said.append("Type or paste rows into the sheet Score, and copy its formulas down for more.")
    _put(sheet, 0, 0, request.about[:1], bold)
    _put(sheet, 2, 0, ["column", "when", *labels], bold)
    for at, line in enumerate([*lines, [], *([text] for text in said)], 3):
        _put(sheet, at, 0, line)
    sheet.set_column(0, 0, 28)
    sheet.set_column(1, 1, 60)


def _scoring_sheet(
    book: Any, request: Request, results: list[tuple[str, str]], working: list[tuple[str, str]]
) -> None:
    """The inputs, then the results, then the working columns."""
    sheet, inputs = book.add_worksheet("Score"), request.inputs
    first, first_working = len(inputs), len(inputs) + len(results)
    names = distinct_names([*(column.name for column in inputs), *(name for name, _ in results)])
    _put(sheet, 0, 0, names[:first], book.add_format({"bold": True, "bg_color": "#FFF4D6"}))
    _put(sheet, 0, first, names[first:], book.add_format({"bold": True, "bg_color": "#E2EEFB"}))
    headings = [f"({name})" for name, _ in working]
    _put(sheet, 0, first_working, headings, book.add_format({"italic": True}))
    for place in range(1, _ROWS + 1):
        for at, (_, formula) in enumerate([*results, *working], first):
            # With no stored result, a spreadsheet works it out when the file is opened.
            sheet.write_formula(place, at, formula.replace("#", str(place + 1)), None, "")
    sheet.set_column(0, first_working - 1, 16)
    if request.reasons:
        sheet.set_column(first_working - request.reasons, first_working - 1, 36)
    for at, column in enumerate(inputs):
        if column.kind == "date":
            sheet.set_column(at, at, 16, book.add_format({"num_format": "yyyy-mm-dd"}))
    if inputs:  # A row with no input has a result too, which is not shown.
        is_empty = f"=COUNTA($A2:${xl_col_to_name(first - 1)}2)=0"
        unseen = {
            "type": "formula",
            "criteria": is_empty,
            "format": book.add_format({"font_color": "white"}),
        }
        sheet.conditional_format(1, first, _ROWS, first_working + len(working), unseen)
    sheet.freeze_panes(1, 0)


def _sum(row: Row, heading: str, start: float, addends: list[str]) -> str:
    total = number(start)
    for first in range(0, max(len(addends), 1), _ADDENDS_PER_CELL):
        total = row.work(heading, "+".join([total, *addends[first : first + _ADDENDS_PER_CELL]]))
    return total


def _results(request: Request, row: Row) -> Iterator[str]:
    rule, formula, kinds = request.rule, request.rule.formula, request.rule.kinds
    terms = [
        [
            row.work(f"{part.term.name(kinds)}, points", row.written(part.lowered(k)))
            for part in formula.terms
        ]
        for k in range(len(formula.intercepts))
    ]
    sums = [
        _sum(row, "sum", start, own) for start, own in zip(formula.intercepts, terms, strict=True)
    ]
    moves = [row.written(part.lowered(0)) for part in formula.cut_off_terms]
    cut_off, score = _sum(row, "cut-off", formula.threshold, moves), f"MAX({','.join(sums)})"
    if not rule.target.labels:
        yield score
    else:
        ties = (
            f"MATCH({score},{_side_by_side(row, 'sum', sums)},0)"
            if sums[1:]
            else f"1+({sums[0]}>{cut_off})"
        )
        yield f"INDEX({row.listed([own.value for own in rule.target.labels])},{ties})"
    yield score
    if moves:
        yield cut_off
    if found := request.calibration:
        slope = number(found.slope)
        for own in sums:
            against = [f"{slope}*({other}-{own})" for other in sums]
            against = against if sums[1:] else ["0", f"-({slope}*{own}+{number(found.offset)})"]
            yield f"1/({'+'.join(f'EXP(MIN({log_odds},700))' for log_odds in against)})"
    is_adverse = f"{sums[0]}{'>' if rule.target.flags else '<='}{cut_off}"
    for text in _ranked(request, row):
        yield f'IF({f"ISNUMBER({sums[0]}+0)" if request.all_reasons else is_adverse},{text},"")'


def _side_by_side(row: Row, heading: str, formulas: list[str]) -> str:
    """The range of new working columns that hold these."""
    cells = [row.work(heading, formula) for formula in formulas]
    return f"{cells[0]}:{cells[-1]}"


def _ranked(request: Request, row: Row) -> Iterator[str]:
    if not request.possible:
        yield from ['""'] * request.reasons
        return
    # All are written first, as that adds working columns, and the losses must lie side by side.
    losses = [(f"{own.column}, lost", row.written(own.lost)) for own in request.possible]
    lost = [row.work(*own) for own in losses]
    ahead = (
        f"IF({own}>0,SUMPRODUCT(--({lost[0]}:{lost[-1]}>{own}))+SUMPRODUCT(--({lost[0]}:{own}={own})),0)"
        for own in lost
    )
    ranks = _side_by_side(row, "rank", list(ahead))
    words = [
        f"INDEX({row.listed(own.texts)},1+{row.written(own.which)})" for own in request.possible
    ]
    texts = _side_by_side(row, "words", words)
    for rank in range(1, request.reasons + 1):
        yield f'IF(COUNTIF({ranks},{rank})>0,INDEX({texts},MATCH({rank},{ranks},0)),"")'
