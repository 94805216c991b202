"""`cutline.cutoff`: the same rule at another cut-off, certified on fresh rows."""

import math
import os
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from cutline.arguments import Rate, parse_costs, parse_rate
from cutline.certifying.certify import Terms, fresh_evidence
from cutline.errors import CutlineError
from cutline.objectives import TwoClasses
from cutline.output import check_outputs
from cutline.rule.file import save
from cutline.rule.goal import Goal
from cutline.rule.record import Record

R = TypeVar("R", bound=Record)


def cutoff(
    rule: R,
    table: Any,
    *,
    at: float | None = None,
    cost_false_accept: float | None = None,
    cost_false_reject: float | None = None,
    max_false_accept: Rate | None = None,
    output: str | os.PathLike[str] | None = None,
    confidence: Rate | None = None,
    tries: int = 1,
    group: str | None = None,
    keep_copies: bool = False,
    independent: bool = False,
    **reading: Any,
) -> R:
    """A copy of `rule` that accepts above `at`, or where the costs or the cap say.

    Only a cap's own test may pick the cut-off from `table`. Costs set it from the rule's
    probabilities, since choosing and certifying on the same rows would void the bound.
    """
    if not (isinstance(rule, Record) and isinstance(rule.objective, TwoClasses)):
        raise CutlineError("cutoff needs a Rule with two classes.")
    has_costs = cost_false_accept is not None or cost_false_reject is not None
    if (at is not None) + has_costs + (max_false_accept is not None) != 1:
        raise CutlineError("Give one of --at, costs and --max-false-accept.")
    check_outputs([output], [table])
    goal, formula = rule.goal, rule.trusted_formula
    if max_false_accept is not None:
        goal = Goal(max_false_accept=parse_rate(max_false_accept, "--max-false-accept"))
    elif has_costs:
        goal = _goal(rule, parse_costs(cost_false_accept, cost_false_reject))
        formula = replace(formula, threshold=_cheapest(rule, goal))
    else:
        formula = replace(formula, threshold=_finite(at))
    # Whoever moves the cut-off has seen how the rule did on these.
    tested = tuple(replace(rows, spent=True) for rows in rule.training.tested)
    terms = Terms(confidence, tries, group, keep_copies, independent)
    evidence, rows = fresh_evidence(rule, goal, formula, tested, table, terms, reading)
    if max_false_accept is None:
        guarantee = evidence.guarantee()
    else:
        threshold, guarantee = evidence.cut_off(formula.whole_points)
        formula = replace(formula, threshold=threshold)
    training = replace(rule.training, tested=(*tested, rows))
    moved = type(rule).sealed(rule.target, goal, guarantee, rule.columns, formula, training)
    if output is not None:
        save(moved, output)
    return moved


def _goal(rule: Record, costs: tuple[float, float]) -> Goal:
    """The trivial rule is picked on the rows that tested the rule before."""
    at_stake = np.sum(rule.guarantee.counts, axis=1) * costs
    return Goal(*costs, trivial=float(at_stake.argmax()))


def _cheapest(rule: Record, goal: Goal) -> float:
    """The score at which accepting and rejecting are expected to cost the same."""
    found = rule.formula.calibration
    if found is None or found.slope <= 0:
        raise CutlineError("This rule has no probabilities that rise with its score. Give --at.")
    score = (math.log(goal.cost_false_accept / goal.cost_false_reject) - found.offset) / found.slope
    return float(math.floor(score)) if rule.formula.whole_points else score


def _finite(at: Any) -> float:
    try:
        if math.isfinite(score := float(at)):
            return score
    except (TypeError, ValueError):
        pass
    raise CutlineError(f"--at must be a number, not {at!r}.")
