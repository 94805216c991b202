"""cutline certify"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cutline.certifying.certify import certify
from cutline.cli.shared import AS_DETECTED, Data, Json, Reading, RuleFile, print_json, print_text
from cutline.front import load
from cutline.output import check_outputs
from cutline.words.screen import guarantee_text


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    confidence: str | None = None,
    tries: int = 1,
    group: str | None = None,
    keep_copies: bool = False,
    independent: bool = False,
    json: Json = False,
    reading: Reading = AS_DETECTED,
) -> None:
    """Get a new guarantee for a saved rule from fresh labelled rows. The rule is unchanged.

    Parameters
    ----------
    output
        Also save the rule, with its new guarantee, in this file.
    confidence
        The chance that each claim holds (default: the rule's).
    tries
        How many rules these rows are used to choose among.
    group
        A column that names rows which belong together (default: the rule's).
    keep_copies
        Treat identical rows as separate cases.
    independent
        Rows (or groups) are independent, whatever values they share.
    """
    check_outputs([output], [rule])
    loaded = load(rule)
    guarantee = certify(
        loaded,
        data,
        output=output,
        confidence=confidence,
        tries=tries,
        group=group,
        keep_copies=keep_copies,
        independent=independent,
        **vars(reading),
    )
    if json:
        print_json({"guarantee": guarantee})
    else:
        print_text(guarantee_text(guarantee, loaded.target, loaded.goal))
