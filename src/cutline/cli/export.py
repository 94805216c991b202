"""cutline export"""

from cutline.cli.flags import flags, merged
from cutline.cli.shared import Output, RuleFile, print_text
from cutline.errors import CutlineError
from cutline.exports.options import ExportOptions
from cutline.exports.targets import Target
from cutline.front import load
from cutline.output import check_outputs

_Asked = flags(ExportOptions, "What it gives", 1)


def run(
    rule: RuleFile,
    /,
    *,
    to: Target,
    output: Output = None,
    asked: _Asked = None,  # type: ignore[valid-type]
) -> None:
    """Write a rule for another engine, which then makes the same decisions.

    Parameters
    ----------
    to
        The engine that will run it.
    output
        Write to this file in place of standard output.
    """
    if to == "xlsx" and output is None:
        raise CutlineError("A workbook needs a file. Give -o rule.xlsx.")
    typed = merged(asked)
    check_outputs([output, typed.get("cases")], [rule])
    written = load(rule).export(to, output=output, **typed)
    if output is None:
        print_text(written.removesuffix("\n"))
