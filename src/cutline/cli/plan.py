"""cutline plan"""

from cutline.certifying.plan import PlanOptions, plan
from cutline.cli.flags import Caps, flags, merged
from cutline.cli.shared import Json, RuleFile, print_json, print_text
from cutline.front import load

_Claim = flags(PlanOptions, "The claim", 1)


def run(
    rule: RuleFile | None = None,
    /,
    *,
    json: Json = False,
    claim: _Claim = None,  # type: ignore[valid-type]
    caps: Caps = None,
) -> None:
    """Work out how many test rows give an 80% chance to prove a claim.

    Given a rule, say how many more would prove it better than the trivial one.
    """
    result = plan(load(rule) if rule else None, **merged(claim, caps))
    if json:
        print_json(result)
    else:
        print_text(result)
