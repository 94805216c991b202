"""cutline export"""

from pathlib import Path

from cutline.cli.shared import Output, RuleFile, print_text
from cutline.errors import CutlineError
from cutline.exports.targets import Target
from cutline.front import load
from cutline.output import check_outputs


def run(
    rule: RuleFile,
    /,
    *,
    to: Target,
    output: Output = None,
    table: str | None = None,
    keep: list[str] | None = None,
    reasons: int = 0,
    all_reasons: bool = False,
    probability: bool = False,
    cases: Path | None = None,
) -> None:
    """Write a rule for another engine, which then makes the same decisions.

    Parameters
    ----------
    to
        The engine that will run it.
    output
        Write to this file in place of standard output.
    table
        For SQL, the table's name, or schema.name.
    keep
        For SQL, also select this column, such as an ID. Repeat it for more.
    reasons
        Also give this many reasons why a row was rejected, or flagged.
    all_reasons
        Give reasons to the other rows too.
    probability
        Also give the chance of the accepted label, or with more classes of each label.
    cases
        Write rows on every edge and fallback, with their right results, to check the engine with.
    """
    if to == "xlsx" and output is None:
        raise CutlineError("A workbook needs a file. Give -o rule.xlsx.")
    check_outputs([output, cases], [rule])
    written = load(rule).export(
        to,
        table=table,
        keep=keep or (),
        reasons=reasons,
        all_reasons=all_reasons,
        probability=probability,
        output=output,
        cases=cases,
    )
    if output is None:
        print_text(written.removesuffix("\n"))
