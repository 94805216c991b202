"""The main job, step by step."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from cutline.arguments import parse_rate, whole
from cutline.blocks.blas import serial_blas
from cutline.certifying.claims import Claimant
from cutline.certifying.split import Split
from cutline.certifying.tally import Tally, tally_rows
from cutline.fitting.cap import costs_for_cap
from cutline.fitting.encoding import TrainingRows
from cutline.fitting.formula import build_formula
from cutline.fitting.learners import Learnt, learn
from cutline.fitting.options import FitOptions
from cutline.fitting.roles import read_training_table
from cutline.fitting.survey import survey_table
from cutline.fitting.testing import find_test_rows, training_cut_off, training_guarantee
from cutline.progress import stage
from cutline.rule.file import FORMAT, VERSION
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.model import Rule
from cutline.rule.training import RowCounts, Training
from cutline.solvers.rows import Costs
from cutline.tables.chunk import Chunk
from cutline.tables.options import ReadOptions
from cutline.version import __version__


@dataclass(frozen=True)
class Fitted:
    """The rule, with the rows that a report draws."""

    rule: Rule
    tally: Tally
    sample: Chunk


@serial_blas()
def fit_rule(data: Any, target: str, options: FitOptions, form: ReadOptions) -> Fitted:
    seed, tries = whole(options.seed, "--seed", 0), whole(options.tries, "--tries", 1)
    confidence, share = parse_rate(options.confidence, "--confidence"), options.holdout_share
    table, roles = read_training_table(data, target, options, form)
    with stage("Splitting"):
        survey = survey_table(table, roles, Split(share, seed, roles.group), options.keep_copies)
    rows = TrainingRows(table, roles, survey)
    test, goal = find_test_rows(rows, options, form), _goal(rows, options)

    costs = Costs(*options.costs) if options.cap is None else costs_for_cap(rows, options.cap)
    learnt = learn(rows, options, costs)
    formula = build_formula(
        learnt, survey.sample, len(roles.target.labels), options.accept is not None
    )

    with stage("Testing"):
        tally = tally_rows(test.table, formula, roles.target, goal, test.split)
    claimant = Claimant(roles.target, goal, confidence, tries, test.split.unit, test.basis)
    formula, guarantee = _certified(formula, claimant, tally, rows, options)
    rule = Rule(
        format=FORMAT,
        version=VERSION,
        target=roles.target,
        goal=goal,
        guarantee=guarantee,
        columns=roles.columns,
        formula=formula,
        training=_record(rows, learnt, guarantee, options),
    )
    return Fitted(rule, tally, survey.sample)


def _goal(rows: TrainingRows, options: FitOptions) -> Goal:
    """The trivial rule is picked here, on the training rows."""
    target, counts = rows.roles.target, rows.survey.class_counts
    if not target.labels:
        mean = rows.survey.sample.numbers[target.name].mean()
        return Goal(coverage=options.band_coverage, trivial=float(mean))
    at_stake = counts * options.costs if len(counts) == 2 else counts
    return Goal(*options.costs, options.cap, trivial=float(np.argmax(at_stake)))


def _certified(
    formula: Formula, claimant: Claimant, tally: Tally, rows: TrainingRows, options: FitOptions
) -> tuple[Formula, Guarantee]:
    """A cap's cut-off is the one thing that tested rows may set."""
    cap = options.cap
    if claimant.basis == "training":
        if cap is not None:
            formula = msgspec.structs.replace(formula, threshold=training_cut_off(tally, cap))
            tally = tally.cut_at(formula.threshold)
        return formula, training_guarantee(claimant, tally, rows, options)
    if cap is None:
        return formula, claimant.guarantee(tally)
    threshold, guarantee = claimant.cut_off(tally)
    return msgspec.structs.replace(formula, threshold=threshold), guarantee


def _record(
    rows: TrainingRows, learnt: Learnt, guarantee: Guarantee, options: FitOptions
) -> Training:
    survey = rows.survey
    tested = 0 if guarantee.basis == "training" else guarantee.tested
    return Training(
        cutline=__version__,
        seed=survey.split.seed,
        rows=RowCounts(
            survey.train + tested, survey.train, tested, rows.table.rows - survey.labelled
        ),
        holdout_share=survey.split.share,
        features=learnt.features,
        learner=learnt.learner,
        group=rows.roles.group,
        weight=rows.roles.weight,
        keep_copies=bool(options.keep_copies),
        compared={name: loss for name, loss in learnt.compared.items() if np.isfinite(loss)},
        search=learnt.search,
        fingerprint=survey.fingerprint,
    )
