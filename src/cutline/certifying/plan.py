"""How many test rows a claim needs, before they are collected."""

from dataclasses import dataclass

import numpy as np

from cutline.arguments import Rate, parse_rate
from cutline.bounds.arguments import miss_chance
from cutline.bounds.planning import POWER, rows_for_rate
from cutline.errors import CutlineError
from cutline.figures import exact, percent
from cutline.rule.record import Record


@dataclass(frozen=True)
class Plan:
    rows: int
    """Test rows to collect. From a saved rule, those needed beyond the ones already tested."""
    explanation: str

    def __str__(self) -> str:
        return self.explanation


def plan(
    rule: Record | None = None,
    *,
    max_error: Rate | None = None,
    max_false_accept: Rate | None = None,
    max_cost: float | None = None,
    expected: Rate | None = None,
    cost_false_accept: float = 1.0,
    cost_false_reject: float = 1.0,
    confidence: Rate = 0.95,
    tries: int = 1,
) -> Plan:
    """The test rows that give an 80% chance of proving a claim, if the truth is `expected`.

    Give one of `max_error`, `max_false_accept` and `max_cost`; or give a rule, to learn how many
    more rows would prove it better than the trivial one.
    """
    if sum(claim is not None for claim in (rule, max_error, max_false_accept, max_cost)) != 1:
        raise CutlineError("Give one of a rule, --max-error, --max-false-accept and --max-cost.")
    if rule is not None:
        return _from_rule(rule)
    if expected is None:
        raise CutlineError("Give --expected: the value that you believe to be true, or 0 for none.")
    level = parse_rate(confidence, "--confidence")
    delta = miss_chance(level, tries)
    if max_cost is not None:
        rows = _for_cost(max_cost, expected, (cost_false_accept, cost_false_reject), delta)
        needs, claim = f"About {rows:,} test rows", f"a cost per row of at most {exact(max_cost)}"
    elif max_error is not None:
        limit = parse_rate(max_error, "--max-error")
        rows = _for_rate(limit, expected, delta)
        needs, claim = f"{rows:,} test rows", f"an error rate of at most {percent(limit, 12)}"
    else:
        limit = parse_rate(max_false_accept or 0, "--max-false-accept")
        rows = _for_rate(limit, expected, delta)
        needs = f"{rows:,} test rows of the class to reject"
        claim = f"at most {percent(limit, 12)} false accepts"
    chance = f"an {POWER:.0%} chance to prove {claim} ({percent(level, 12)} confidence)"
    return Plan(rows, f"{needs} give {chance}, if the truth is {expected}.")


def _for_rate(limit: float, expected: Rate, delta: float) -> int:
    truth = parse_rate(expected, "--expected", allow_zero=True)
    if truth > limit * (1 - 1e-3):
        raise CutlineError("--expected must be clearly below the limit, or no test can prove it.")
    return rows_for_rate(limit, truth, delta)


def _for_cost(limit: float, expected: Rate, costs: tuple[float, float], delta: float) -> int:
    """Planned for the worst mix of mistakes: all of the dearer kind."""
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
            "Plan with --max-error, --max-false-accept or --max-cost."
        )
    if verdict.proven:
        return Plan(0, "The rule is already proven better than the trivial one.")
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
