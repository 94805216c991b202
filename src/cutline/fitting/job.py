"""The main job, step by step."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
from msgspec.structs import replace

from cutline.blocks.blas import serial_blas
from cutline.certifying.certify import Tested
from cutline.certifying.claims import Claimant
from cutline.certifying.evidence import Evidence
from cutline.certifying.fingerprints import key_print
from cutline.certifying.fresh import Seen, Trust
from cutline.fitting.cap import costs_for_cap, training_cut_off
from cutline.fitting.decisive import decisive_column
from cutline.fitting.encoding import TrainingRows
from cutline.fitting.formula import build_formula
from cutline.fitting.goals import learnt_goal
from cutline.fitting.learners import learn
from cutline.fitting.options import FitOptions
from cutline.fitting.periods import training_period
from cutline.fitting.roles import read_training_table
from cutline.fitting.shaping import card_spec, in_words, stated_reasons
from cutline.fitting.spec_file import ColumnEntry
from cutline.fitting.survey import Survey, survey_table
from cutline.fitting.testing import (
    TestRows,
    find_test_rows,
    note_untested,
    stated_split,
    training_guarantee,
)
from cutline.front import Rule
from cutline.progress import stage
from cutline.rule.formula import Formula
from cutline.rule.guarantee import Guarantee
from cutline.rule.profiles import profiles
from cutline.rule.score_counts import ScoreCounts
from cutline.rule.training import KeyPrint, RowCounts, Training, group_fields
from cutline.selection.select import Model
from cutline.tables.options import ReadOptions
from cutline.version import __version__


@serial_blas()
def fit_rule(
    data: Any,
    target: str,
    options: FitOptions,
    read_options: ReadOptions,
    entries: Mapping[str, ColumnEntry],
) -> Tested:
    """A rule learnt from a table and tested on other rows. `entries` are the spec's columns."""
    level, tries = options.level(), options.checked_tries

    # Which rows will test the rule is settled before anything is learnt.
    table, roles = read_training_table(data, target, options, read_options)
    trust = Trust(roles.groups, bool(options.keep_copies), bool(options.independent))
    with stage("Splitting"):
        survey = survey_table(table, roles, stated_split(table, roles, options), trust)
    seen = Seen(survey.trained, keys=_key_print(survey))
    goal, objective = learnt_goal(survey, options.band_coverage)
    test = find_test_rows(survey, seen, trust, options.test, read_options)

    rows = TrainingRows(survey, objective)
    if goal.cap:
        rows = TrainingRows(survey, costs_for_cap(rows, goal.cap))
    spec = card_spec(survey, options, entries)
    model, search = learn(rows, options, spec)
    formula, scores = build_formula(model, rows, options, spec)

    approximate = bool(options.approximate)
    claimant = Claimant(roles.target, goal, level, tries, test.basis, test.scope, approximate)
    evidence, guarantee = _certified(claimant, formula, test, scores, survey, options)

    training = replace(
        _record(survey, model, evidence, test, trust, seen),
        search=search,
        scores=scores,
        reasons=stated_reasons(survey, entries),
        scale=options.points_scale and astuple(options.points_scale),
        asked=tuple(in_words(spec)),
    )
    columns = survey.roles.columns  # A doubt may have left a key out of them.
    rule = Rule.sealed(roles.target, goal, guarantee, columns, evidence.formula, training)
    return Tested(rule, evidence, survey.sample)


def _key_print(survey: Survey) -> KeyPrint | None:
    """The hashes by which the rule will know its groups, or else a doubted key's values."""
    doubted = survey.splits.doubt.columns if survey.splits.doubt else ()
    keys = survey.roles.groups or doubted[:1]
    return key_print(survey.table, keys) if keys else None


def _certified(
    claimant: Claimant,
    formula: Formula,
    test: TestRows,
    scores: ScoreCounts | None,
    survey: Survey,
    options: FitOptions,
) -> tuple[Evidence, Guarantee]:
    """The evidence of the tested rows, which holds the final formula, and their guarantee.

    A cap's cut-off is the one thing that those rows may set.
    """
    target, cap = claimant.target, claimant.goal.cap
    with stage("Testing"):
        evidence = Evidence.gathered(claimant, test.table, formula, test.splits)
    note_untested(test, int(evidence.tallies[0].count.sum()))
    if claimant.basis == "training":
        if cap:
            evidence = evidence.cut_at(training_cut_off(evidence.tallies[0], cap))
        guarantee = training_guarantee(claimant, evidence.tallies[0], survey, options)
    else:
        if cap:
            evidence = evidence.under_cap(cap, scores)
        guarantee = evidence.guarantee()
    if len(target.labels) == 2:
        inverse_rates = 1 / survey.rates[target.classes(survey.sample)]
        evidence = evidence.with_references(survey.sample, inverse_rates)
    return evidence, guarantee


def _record(
    survey: Survey, model: Model, evidence: Evidence, test: TestRows, trust: Trust, seen: Seen
) -> Training:
    """What the rule file says of the rows and of how they were used."""
    roles, tested = survey.roles, sum(rows.rows for rows in test.fingerprints)
    formula, unlabelled = evidence.formula, survey.table.rows - survey.labelled
    sample, classes = survey.sample, roles.target.classes(survey.sample)
    return Training(
        cutline=__version__,
        seed=survey.splits.stated.seed,
        rows=RowCounts(survey.train + tested, survey.train, tested, unlabelled),
        holdout_share=survey.splits.stated.share,
        features=model.features,
        learner=model.learner,
        **group_fields(roles.groups),
        time=roles.time,
        by=roles.by,
        weight=roles.weight,
        keep_copies=trust.keep_copies,
        independent=trust.independent,
        compared={name: loss for name, loss in model.compared.items() if np.isfinite(loss)},
        decisive=decisive_column(formula, sample, roles.target, roles.inputs),
        profiles=profiles(
            formula, sample, classes, survey.rates, survey.ranges, roles.goal.columns
        ),
        cases=max(survey.splits.worth(sample, 1 / survey.rates[classes]), 1.0),
        period=training_period(survey.table, roles.target, survey.splits, roles.time),
        fingerprint=seen.trained,
        tested=tuple(
            replace(own, spent=evidence.claimant.picked_here) for own in test.fingerprints
        ),
        keys=seen.keys,
    )
