"""cutline cutoff"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cutline.certifying.cutoff import cutoff
from cutline.cli.certify import RULES_OWN, Testing
from cutline.cli.shared import AS_DETECTED, Data, Json, Reading, RuleFile, print_json, print_text
from cutline.front import load
from cutline.output import check_outputs


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    at: float | None = None,
    cost_false_accept: float | None = None,
    cost_false_reject: float | None = None,
    max_false_accept: str | None = None,
    terms: Testing = RULES_OWN,
    json: Json = False,
    reading: Reading = AS_DETECTED,
) -> None:
    """Move a saved rule's cut-off, and certify it on fresh labelled rows.

    Parameters
    ----------
    output
        Save the new rule in this file.
    at
        Accept above these points, or this score.
    cost_false_accept
        What it costs to accept a row of the other label (default 1).
    cost_false_reject
        What it costs to reject a row of the accepted label (default 1).
    max_false_accept
        Cap the share of the other label that is accepted, as in 0.1%.
    """
    check_outputs([output], [rule])
    moved = cutoff(
        load(rule),
        data,
        at=at,
        cost_false_accept=cost_false_accept,
        cost_false_reject=cost_false_reject,
        max_false_accept=max_false_accept,
        output=output,
        **vars(terms),
        **vars(reading),
    )
    if json:
        print_json({"threshold": moved.threshold, "guarantee": moved.guarantee})
    else:
        print_text(moved)
