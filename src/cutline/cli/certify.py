"""cutline certify"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cutline.certifying.certify import Terms, certify
from cutline.cli.shared import AS_DETECTED, Data, Json, Reading, RuleFile, print_json, print_text
from cutline.front import load
from cutline.output import check_outputs
from cutline.words.screen import guarantee_text

Testing = Annotated[Terms, Parameter(name="*")]
RULES_OWN = Terms()


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    terms: Testing = RULES_OWN,
    json: Json = False,
    reading: Reading = AS_DETECTED,
) -> None:
    """Get a new guarantee for a saved rule from fresh labelled rows. The rule is unchanged.

    Parameters
    ----------
    output
        Also save the rule, with its new guarantee, in this file.
    """
    check_outputs([output], [rule])
    loaded = load(rule)
    guarantee = certify(loaded, data, output=output, **vars(terms), **vars(reading))
    if json:
        print_json({"guarantee": guarantee})
    else:
        print_text(guarantee_text(guarantee, loaded.target, loaded.goal))
