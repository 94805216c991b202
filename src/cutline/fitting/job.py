"""The main job, step by step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from cutline.arguments import parse_rate, whole
from cutline.blocks.blas import serial_blas
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Evidence
from cutline.certifying.fingerprints import key_print
from cutline.certifying.fresh import Seen, Trust
from cutline.certifying.split import Split, Unit
from cutline.certifying.tally import Tally
from cutline.fitting.cap import costs_for_cap
from cutline.fitting.encoding import TrainingRows
from cutline.fitting.formula import build_formula
from cutline.fitting.learners import learn
from cutline.fitting.options import FitOptions
from cutline.fitting.profiles import decisive_column, profiles
from cutline.fitting.roles import read_training_table
from cutline.fitting.shaping import card_spec, stated_reasons
from cutline.fitting.spec_file import ColumnEntry
from cutline.fitting.survey import Survey, survey_table
from cutline.fitting.testing import TestRows, find_test_rows, training_cut_off, training_guarantee
from cutline.front import Rule
from cutline.progress import stage
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.training import KeyPrint, RowCounts, Search, Training
from cutline.selection.select import Model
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
def fit_rule(
    data: Any,
    target: str,
    options: FitOptions,
    read_options: ReadOptions,
    entries: Mapping[str, ColumnEntry],
) -> Fitted:
    seed, tries = whole(options.seed, "--seed", 0), whole(options.tries, "--tries", 1)
    confidence, share = parse_rate(options.confidence, "--confidence"), options.holdout_share
    table, roles = read_training_table(data, target, options, read_options)
    trust = Trust(roles.group, bool(options.keep_copies), bool(options.independent))
    with stage("Splitting"):
        survey = survey_table(table, roles, Split(share, seed, Unit.of_group(roles.group)), trust)
    seen, goal = Seen(survey.trained, keys=_key_print(survey)), _goal(survey, options)
    test = find_test_rows(survey, seen, trust, options.test, read_options)

    rows = TrainingRows(survey, goal.objective(roles.target))
    if options.cap is not None:
        rows = TrainingRows(survey, costs_for_cap(rows, options.cap))
    spec = card_spec(survey, options, entries)
    model, search = learn(rows, options, spec)
    formula = build_formula(model, rows, options, spec)

    claimant = Claimant(roles.target, goal, confidence, tries, test.basis)
    with stage("Testing"):
        evidence = Evidence.gathered(claimant, test.table, formula, test.splits)
    formula, guarantee = _certified(formula, evidence, survey, options)
    training = _record(survey, model, search, formula, test, trust, seen)
    training = msgspec.structs.replace(training, reasons=stated_reasons(survey, entries))
    rule = Rule.sealed(roles.target, goal, guarantee, survey.roles.columns, formula, training)
    return Fitted(rule, evidence.tallies[0], survey.sample)


def _key_print(survey: Survey) -> KeyPrint | None:
    """Of the group, or else of a doubted key."""
    doubted = survey.splits.doubt.columns if survey.splits.doubt else ()
    key = survey.roles.group or next(iter(doubted), None)
    return key_print(survey.table, key) if key else None


def _goal(survey: Survey, options: FitOptions) -> Goal:
    """The trivial rule is picked here, on the training rows."""
    target, counts = survey.roles.target, survey.class_counts
    if not target.labels:
        mean = survey.sample.numbers[target.name].mean()
        return Goal(coverage=options.band_coverage, trivial=float(mean))
    at_stake = counts * options.costs if len(counts) == 2 else counts
    return Goal(*options.costs, options.cap, trivial=float(np.argmax(at_stake)))


def _certified(
    formula: Formula, evidence: Evidence, survey: Survey, options: FitOptions
) -> tuple[Formula, Guarantee]:
    """A cap's cut-off is the one thing that tested rows may set."""
    cap, claimant, tally = options.cap, evidence.claimant, evidence.tallies[0]
    if claimant.basis == "training":
        if cap is not None:
            formula = msgspec.structs.replace(formula, threshold=training_cut_off(tally, cap))
            tally = tally.cut_at(formula.threshold)
        return formula, training_guarantee(claimant, tally, survey, options)
    if cap is None:
        return formula, evidence.guarantee()
    threshold, guarantee = evidence.cut_off(formula.whole_points)
    return msgspec.structs.replace(formula, threshold=threshold), guarantee


def _record(
    survey: Survey,
    model: Model,
    search: Search | None,
    formula: Formula,
    test: TestRows,
    trust: Trust,
    seen: Seen,
) -> Training:
    roles, tested = survey.roles, sum(rows.rows for rows in test.fingerprints)
    unlabelled = survey.table.rows - survey.labelled
    return Training(
        cutline=__version__,
        seed=survey.splits.stated.seed,
        rows=RowCounts(survey.train + tested, survey.train, tested, unlabelled),
        holdout_share=survey.splits.stated.share,
        features=model.features,
        learner=model.learner,
        group=roles.group,
        weight=roles.weight,
        keep_copies=trust.keep_copies,
        independent=trust.independent,
        compared={name: loss for name, loss in model.compared.items() if np.isfinite(loss)},
        search=search,
        decisive=decisive_column(formula, survey.sample, roles.target, roles.inputs),
        profiles=profiles(formula, survey.sample, survey.ranges),
        fingerprint=seen.trained,
        tested=test.fingerprints,
        keys=seen.keys,
    )
