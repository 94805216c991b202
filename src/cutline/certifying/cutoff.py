"""The same rule at another cut-off, certified on fresh rows."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from cutline.arguments import finite, parse_rate
from cutline.certifying.aims import CapOptions, CostOptions
from cutline.certifying.certify import GuaranteeOptions, Tested, fresh_evidence, resealed
from cutline.certifying.evidence import Evidence
from cutline.certifying.money import at_least_cost, with_largest_costs
from cutline.errors import CutlineError
from cutline.figures import percent
from cutline.objectives import TwoClasses
from cutline.progress import notes
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.profiles import Range
from cutline.rule.record import Record, score_sign
from cutline.tables.columns import Column, find_columns
from cutline.tables.options import ReadOptions

_NEAR_ENOUGH = 0.01


@dataclass(frozen=True, kw_only=True)
class PlaceOptions:
    """Where the cut-off goes.

    Parameters
    ----------
    at
        Accept, or flag, above these points or this score, or below this distance.
    accept_share
        Accept, or flag, about this share of rows like the training rows.
    """

    at: float | None = None
    accept_share: str | float | None = None


@dataclass(frozen=True, kw_only=True)
class Move(CapOptions, CostOptions, PlaceOptions):
    """The ways to say where, of which one must be given."""


def move_cut_off(
    rule: Record, table: Any, move: Move, testing: GuaranteeOptions, read_options: ReadOptions
) -> Tested:
    """The rule at the cut-off that `move` asks for, with a guarantee from `table`.

    Only a cap's own test may pick the cut-off from `table`, or the bound would be void.
    """
    if not isinstance(rule.objective, TwoClasses):
        raise CutlineError("cutoff needs a Rule with two classes.")
    costed, capped = move.costed(rule.target.flags), move.capped(rule.target.flags)
    if sum(way is not None for way in (move.at, move.accept_share, costed, capped)) != 1:
        raise CutlineError("Give one of --at, --accept-share, costs and a cap.")
    goal, columns = capped or rule.goal, rule.columns
    formula = replace(rule.trusted_formula, cut_off_terms=())
    if costed:
        goal, columns, formula = _by_costs(rule, costed, formula)
    elif not capped:
        formula = replace(formula, threshold=_stated(rule, move))
    # Whoever moves the cut-off has seen how the rule did on these.
    tested = tuple(replace(rows, spent=True) for rows in rule.training.tested)
    training = rule.trusted_training
    moved = rule.sealed(rule.target, rule.goal, rule.guarantee, columns, formula, training)
    can_pool = training.scores is not None or not goal.max_bad_rate
    evidence, rows = fresh_evidence(
        moved, goal, columns, tested, table, testing, read_options, can_pool
    )
    if capped and capped.cap:
        evidence, rows = evidence.under_cap(capped.cap, training.scores), replace(rows, spent=True)
    elif costed:
        evidence = _against_the_better_trivial_rule(evidence)
    evidence = evidence.with_references(evidence.tested_rows())
    return Tested(resealed(moved, evidence, columns, (*tested, rows)), evidence)


def _stated(rule: Record, move: Move) -> float:
    """The cut-off that `--at` or `--accept-share` names."""
    if move.accept_share is None:
        return finite(move.at, "--at") * score_sign(rule)
    wanted, counts = parse_rate(move.accept_share, "--accept-share"), rule.trusted_training.scores
    if counts is None:
        raise CutlineError("This rule does not know its training rows' scores. Give --at.")
    cut, share = counts.cut_for_share(wanted)
    if abs(share - wanted) > _NEAR_ENOUGH:
        notes.warning("Many rows share a score, so the nearest share is %s.", percent(share))
    return cut


def _by_costs(
    rule: Record, goal: Goal, formula: Formula
) -> tuple[Goal, tuple[Column, ...], Formula]:
    """The goal with its largest costs, the columns with its amounts, and the formula for it."""
    names = find_columns(goal.columns, [column.name for column in rule.columns], "The rule's table")
    goal = goal.respelt(names)
    columns = tuple(_as_amount(c) if c.name in names else c for c in rule.columns)
    ranges = {name: _usual_amounts(rule, goal, name) for name in names}
    if goal.amounts:
        largest = [ranges[name][1] if name else 1.0 for name in goal.amounts]
        costs = np.minimum(np.multiply(goal.costs, largest), goal.max_loss or np.inf)
        goal = with_largest_costs(goal, costs)
    return goal, columns, at_least_cost(formula, goal, ranges, rule.target.flags)


def _as_amount(column: Column) -> Column:
    if column.kind not in ("number", "ignored"):
        raise CutlineError(f"Column {column.name!r} must hold numbers to give a cost.")
    return column if column.kind == "number" else Column(column.name, "number", aside=True)


def _usual_amounts(rule: Record, goal: Goal, name: str) -> Range:
    profile = rule.training.profiles.get(name)
    if profile and profile.within:
        return max(profile.within[0], (profile.sizes or (0.0,))[0]), profile.within[1]
    if goal.max_loss is None:
        raise CutlineError(
            f"The rule does not know how large {name!r} gets, and the tested rows may not say. "
            "Give --max-loss: the most that one mistake can cost."
        )
    return 0.0, goal.max_loss / goal.costs[goal.amounts.index(name)]


def _against_the_better_trivial_rule(evidence: Evidence) -> Evidence:
    """The evidence, judged against whichever trivial rule is harder to beat.

    To beat that one is to beat both, so choosing it on the tested rows needs no allowance.
    """

    def against(trivial: float) -> Evidence:
        goal = replace(evidence.claimant.goal, trivial=trivial)
        claimant = dataclasses.replace(evidence.claimant, goal=goal)
        return dataclasses.replace(evidence, claimant=claimant)

    def shortfall(own: Evidence) -> float:
        verdict = own.guarantee().verdict
        return (verdict.difference.bound or 0.0) if verdict else 0.0

    return max(map(against, (0.0, 1.0)), key=shortfall)
