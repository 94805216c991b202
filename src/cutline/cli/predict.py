"""cutline predict"""

from cutline.applying.novelty import OnShift
from cutline.applying.results import predictions
from cutline.applying.scoring import Asked
from cutline.applying.writing import format_of, write
from cutline.cli.shared import AS_DETECTED, Data, Output, Reading, RuleFile
from cutline.errors import CutlineError
from cutline.front import load
from cutline.output import check_outputs, destination


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    output: Output = None,
    probability: bool = False,
    interval: bool = False,
    reasons: int = 0,
    all_reasons: bool = False,
    keep: list[str] | None = None,
    allow_shift: bool = False,
    reading: Reading = AS_DETECTED,
) -> None:
    """Write each row's prediction and score, in row order.

    Parameters
    ----------
    output
        Write to this file in place of standard output: .csv, .csv.gz, .parquet or .xlsx.
    probability
        Add the chance of the accepted label, or with more classes of each label.
    interval
        In regression, add each row's low and high end.
    reasons
        Add this many columns that say why a row was rejected, or flagged.
    all_reasons
        Give reasons to the other rows too.
    keep
        Copy this column of the data, such as an ID, to the output. Repeat it for more.
    allow_shift
        Score the rows even if most are unlike the training rows in some column.
    """
    check_outputs([output], [rule, data])
    loaded, file_format = load(rule), format_of(output)
    asked = Asked(reasons, all_reasons, probability, interval)
    if all_reasons and not reasons:
        raise CutlineError("--all-reasons needs --reasons, to say how many.")
    on_shift: OnShift = "refuse" if loaded.target.labels else "warn"
    if allow_shift:
        on_shift = "allow"
    with destination(output) as file:
        runs = predictions(loaded, data, reading, asked, keep or (), on_shift, file_format)
        write(runs, file_format, file)
