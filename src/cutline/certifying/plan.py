"""How many test rows a claim needs, before they are collected."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.arguments import Rate, parse_rate
from cutline.bounds.arguments import miss_chance
from cutline.bounds.planning import POWER, rows_for_rate
from cutline.certifying.aims import CapOptions, complement
from cutline.errors import CutlineError
from cutline.figures import exact, percent
from cutline.keywords import picked, takes
from cutline.rule.record import Record
from cutline.rule.target import Target
from cutline.tables.columns import Column
from cutline.words.rates import promise

_COUNTED = {
    "false_accept": ("of the class to reject", "of the class not to flag"),
    "false_reject": ("of the class to accept", "of the class to find"),
    "bad_rate": ("that the rule accepts", "that the rule flags or accepts"),
}
"""The rows that a cap counts, in the words of accepting and of flagging."""


@dataclass(frozen=True)
class Plan:
    rows: int
    """Test rows to collect. From a saved rule, those needed beyond the ones already tested."""
    explanation: str

    def __str__(self) -> str:
        return self.explanation


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """The claim to plan for.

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

    max_error: str | float | None = None
    max_cost: float | None = None
    expected: str | float | None = None
    cost_false_accept: float = 1.0
    cost_false_reject: float = 1.0
    confidence: str | float = 0.95
    tries: int = 1


@takes(PlanOptions, CapOptions)
def plan(rule: Record | None = None, **flags: Any) -> Plan:
    """The test rows that give an 80% chance of proving a claim, if the truth is `expected`.

    Give `max_error`, `max_cost` or a cap; or give a rule, to learn how many more rows would prove
    it better than the trivial one.
    """
    caps, asked = picked(CapOptions, flags), picked(PlanOptions, flags)
    cap = caps.stated_cap()
    max_error, max_cost, expected = asked.max_error, asked.max_cost, asked.expected
    if sum(claim is not None for claim in (rule, max_error, cap, max_cost)) != 1:
        raise CutlineError("Give one of a rule, --max-error, --max-cost and a cap.")
    if rule is not None:
        return _from_rule(rule)
    if expected is None:
        raise CutlineError("Give --expected: the value that you believe to be true, or 0 for none.")
    level = parse_rate(asked.confidence, "--confidence")
    delta = miss_chance(level, asked.tries)
    if max_cost is not None:
        costs = asked.cost_false_accept, asked.cost_false_reject
        rows = _for_cost(max_cost, expected, costs, delta)
        needs, claim = f"About {rows:,} test rows", f"a cost per row of at most {exact(max_cost)}"
    elif cap:
        target = Target(Column("", "category"), flags=caps.is_a_floor or bool(caps.max_false_alarm))
        rows = _for_rate(cap.rate, _left(expected) if caps.is_a_floor else expected, delta)
        needs = f"{rows:,} test rows {_COUNTED[cap.measure][target.flags]}"
        claim = promise(cap, target)
    else:
        limit = parse_rate(max_error or 0, "--max-error")
        rows = _for_rate(limit, expected, delta)
        needs, claim = f"{rows:,} test rows", f"an error rate of at most {percent(limit, 12)}"
    chance = f"an {POWER:.0%} chance to prove {claim} ({percent(level, 12)} confidence)"
    return Plan(rows, f"{needs} give {chance}, if the truth is {expected}.")


def _left(expected: Rate) -> float:
    """What an expected precision or recall leaves of 1."""
    is_whole = str(expected).strip() in ("1", "1.0", "100%")
    return 0.0 if is_whole else complement(parse_rate(expected, "--expected"))


def _for_rate(limit: float, expected: Rate, delta: float) -> int:
    truth = parse_rate(expected, "--expected", allow_zero=True)
    if truth > limit * (1 - 1e-3):
        raise CutlineError(
            "--expected must be clearly better than the limit, or no test can prove it."
        )
    return rows_for_rate(limit, truth, delta)


def _for_cost(limit: float, expected: Rate, costs: tuple[float, float], delta: float) -> int:
    """The rows that prove a cost per row, if all mistakes are of the dearer kind."""
    try:
        truth, dearest = float(expected), max(costs)
    except ValueError:
        raise CutlineError(
            f"With --max-cost, --expected is a cost per row, not {expected!r}."
        ) from None
    if not (min(costs) > 0 and 0 <= truth < limit < dearest < np.inf):
        raise CutlineError(
            "Costs must be above 0, --expected below --max-cost, and that below the dearer cost."
        )
    return _for_rate(limit / dearest, truth / dearest, delta)


def _from_rule(rule: Record) -> Plan:
    guarantee = rule.guarantee
    verdict, unit = guarantee.verdict, guarantee.unit
    if verdict is None:
        raise CutlineError(
            "This rule was not tested against the trivial one: it has a cap or no held-out rows. "
            "Plan with --max-error, --max-cost or a cap."
        )
    if verdict.proven:
        return Plan(0, "The rule is already proven better than the trivial one.")
    if unit == "pair" and verdict.difference.estimate < 0:
        raise CutlineError("More pairs prove little by themselves. Test on more subjects.")
    if verdict.rows_needed is None or verdict.difference.estimate >= 0:
        raise CutlineError(
            "The rule did no better than the trivial one, so more rows would not help."
        )
    more = verdict.rows_needed - guarantee.rows
    return Plan(
        more,
        f"About {verdict.rows_needed:,} tested {unit}s, {more:,} more than now, "
        f"give an {POWER:.0%} chance to prove the rule better than the trivial one, "
        "if they go like those so far.",
    )
