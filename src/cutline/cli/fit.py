"""cutline fit"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cutline.cli.shared import (
    AS_DETECTED,
    Data,
    Json,
    Reading,
    print_json,
    print_text,
)
from cutline.fitting.options import FitOptions

_DEFAULTS = FitOptions()


def run(
    data: Data,
    /,
    *,
    target: str,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    report: Path | None = None,
    json: Json = False,
    options: Annotated[FitOptions, Parameter(name="*", group="Fitting")] = _DEFAULTS,
    reading: Reading = AS_DETECTED,
) -> None:
    """Learn a rule from a table, and certify it on rows that it never saw.

    Parameters
    ----------
    target
        The column to predict. Columns without a header are named 1, 2, ...
    output
        Save the rule in this file.
    report
        Write one HTML page about the rule for a reviewer.
    """
    from cutline.cli.summary import summary
    from cutline.main_job import fit

    rule = fit(data, target, output=output, report=report, **vars(options), **vars(reading))
    if json:
        print_json(summary(rule))
    else:
        print_text(rule)
