"""cutline predict"""

from cutline.cli.shared import AS_DETECTED, Data, Output, Reading, RuleFile
from cutline.front import load
from cutline.output import check_outputs, destination
from cutline.report.spreadsheet import write_predictions


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    output: Output = None,
    probability: bool = False,
    reasons: int = 0,
    keep: list[str] | None = None,
    allow_shift: bool = False,
    reading: Reading = AS_DETECTED,
) -> None:
    """Write each row's prediction and score as CSV, in row order.

    Parameters
    ----------
    output
        Write to this file in place of standard output.
    probability
        Add the chance of the accepted label, or with more classes of each label.
    reasons
        Add this many columns that say what lost each row the most.
    keep
        Copy this column of the data, such as an ID, to the output. Repeat it for more.
    allow_shift
        Score the rows even if most are unlike the training rows in some column.
    """
    check_outputs([output], [rule, data])
    loaded = load(rule)
    with destination(output) as file:
        write_predictions(
            loaded, data, reading, reasons, keep or (), allow_shift, probability, file
        )
