"""cutline plan"""

from cutline.certifying.plan import plan
from cutline.cli.flags import Caps, merged
from cutline.cli.shared import Json, RuleFile, print_json, print_text
from cutline.front import load


def run(
    rule: RuleFile | None = None,
    /,
    *,
    max_error: str | None = None,
    max_cost: float | None = None,
    expected: str | None = None,
    cost_false_accept: float = 1.0,
    cost_false_reject: float = 1.0,
    confidence: str = "0.95",
    tries: int = 1,
    json: Json = False,
    caps: Caps = None,
) -> None:
    """Work out how many test rows give an 80% chance to prove a claim.

    Given a rule, say how many more would prove it better than the trivial one.

    Parameters
    ----------
    max_error
        The error rate to prove, as in 2%.
    max_cost
        The cost per row to prove.
    expected
        The value that you believe to be true.
    cost_false_accept
        With --max-cost, what a false accept costs.
    cost_false_reject
        With --max-cost, what a false reject costs.
    confidence
        The chance that the claim holds.
    tries
        How many rules the rows will be used to choose among.
    """
    result = plan(
        load(rule) if rule else None,
        max_error=max_error,
        max_cost=max_cost,
        expected=expected,
        cost_false_accept=cost_false_accept,
        cost_false_reject=cost_false_reject,
        confidence=confidence,
        tries=tries,
        **merged(caps),
    )
    if json:
        print_json(result)
    else:
        print_text(result)
