"""Every export by its name, and the files that one writes."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal

from cutline.applying.writing import format_of, prepared, write
from cutline.arguments import as_list, check_choice, whole
from cutline.errors import CutlineError
from cutline.exports.cases import cases_to_check
from cutline.exports.options import ExportOptions
from cutline.exports.pmml.model import to_pmml
from cutline.exports.python.source import to_python
from cutline.exports.request import Request
from cutline.exports.sql.dialects import DIALECTS
from cutline.exports.sql.query import to_sql
from cutline.exports.xlsx.workbook import to_xlsx
from cutline.output import PathLike, check_outputs, replacing
from cutline.rule.record import Record, check_gives_probabilities, check_gives_reasons

Target = Literal[
    "python",
    "pmml",
    "xlsx",
    "sqlite",
    "duckdb",
    "postgres",
    "mysql",
    "spark",
    "snowflake",
    "bigquery",
    "tsql",
]


def export(rule: Record, to: str, options: ExportOptions, output: PathLike | None) -> str | bytes:
    reasons, cases = whole(options.reasons, "--reasons", 0), options.cases
    request = Request(rule, reasons, bool(options.all_reasons), bool(options.probability))
    check_outputs([output, cases], [])
    written = _written(request, to, options.table, as_list(options.keep))
    with ExitStack() as drafts:
        if output is not None:
            content = written if isinstance(written, bytes) else f"{written.rstrip()}\n".encode()
            drafts.enter_context(replacing(output)).write(content)
        if cases is not None:
            file_format = format_of(cases)
            table = cases_to_check(request, file_format)
            file = drafts.enter_context(replacing(cases))
            write([prepared(table, file_format)], file_format, file)
    return written


def _written(request: Request, to: str, table: str | None, keep: Sequence[str]) -> str | bytes:
    check_choice(to, "--to", Target)
    if request.all_reasons and not request.reasons:
        raise CutlineError("--all-reasons needs --reasons, to say how many.")
    if request.probability:
        check_gives_probabilities(request.rule)
    if request.reasons:
        check_gives_reasons(request.rule)
    if to in DIALECTS:
        if table is None:
            raise CutlineError("SQL needs --table: the name of the table to score.")
        return to_sql(request, DIALECTS[to], table, keep)
    if table is not None or keep:
        raise CutlineError("--table and --keep are for SQL.")
    if to == "xlsx":
        return to_xlsx(request)
    return to_python(request) if to == "python" else to_pmml(request)
