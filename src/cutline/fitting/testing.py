"""Where the guarantee's rows come from: a hold-out, a test table, or nowhere."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from cutline.arguments import whole
from cutline.bounds import hyperplane
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Splits
from cutline.certifying.fresh import Layout, Seen, Trust, fresh_rows
from cutline.certifying.scope import Scope, find_scope
from cutline.certifying.split import Split, Unit
from cutline.certifying.tally import Tally
from cutline.errors import CutlineError
from cutline.fitting.options import MAY_BE_CARDS, FitOptions
from cutline.fitting.periods import latest_rows, without_trained_subjects
from cutline.fitting.roles import Roles
from cutline.fitting.survey import Survey
from cutline.objectives import TwoClasses
from cutline.progress import notes
from cutline.rule.guarantee import Basis, Guarantee
from cutline.rule.training import Fingerprint
from cutline.tables.chunk import Chunk
from cutline.tables.options import ReadOptions
from cutline.tables.table import Table
from cutline.terms.learning import term_count


@dataclass(frozen=True)
class TestRows:
    """The rows of `table` that `splits` hold out."""

    table: Table
    splits: Splits
    basis: Basis
    fingerprints: tuple[Fingerprint, ...]
    scope: Scope


def stated_split(table: Table, roles: Roles, options: FitOptions) -> Split:
    """The hold-out that the options ask for: a random share, or the latest rows."""
    seed, share = whole(options.seed, "--seed", 0), options.holdout_share
    unit = Unit.of_groups(roles.groups)
    if not (roles.time and share):
        return Split(share, seed, unit)
    since = latest_rows(table, roles.target, roles.time, options.test_from, share)
    return Split(0.0, seed, unit, since)


def find_test_rows(
    survey: Survey, seen: Seen, trust: Trust, test: Any, read_options: ReadOptions
) -> TestRows:
    """The held-out rows, those of the `test` table, or with neither the training rows."""
    roles, splits, table = survey.roles, survey.splits, survey.table
    if test is None and splits.stated.holds_any_out:
        splits = without_trained_subjects(table, roles.target, splits)
        scope = find_scope(table, roles.target, splits.stated, roles.time, roles.by)
        if splits.stated.since and not scope.period:
            raise CutlineError(
                "Every group in the test period also has earlier rows, so none can test the rule "
                "on new groups. Hold out a longer period, or leave out --time."
            )
        return TestRows(table, splits, "holdout", (survey.held_out,), scope)
    if test is None:
        every = replace(splits.stated, share=1.0)
        scope = find_scope(table, roles.target, every, None, roles.by)
        return TestRows(table, Splits(every, splits.doubt), "training", (), scope)
    seen = replace(seen, keys=None) if roles.groups else seen  # Groups are compared in full.
    layout = Layout(roles.target, roles.columns, roles.goal, roles.time, roles.by)
    fresh = fresh_rows(test, read_options, layout, splits.stated.seed, trust, seen)
    if roles.groups:
        _refuse_shared_groups(table, fresh.table, roles.groups)
    return TestRows(fresh.table, fresh.splits, "test", (fresh.fingerprint,), fresh.scope)


def note_untested(test: TestRows, tested: int) -> None:
    """Note the held-out rows that were not tested, as they share a subject with training."""
    if test.basis == "holdout" and not test.splits.second:
        whose = "that compare a tested subject with a trained one"
        whose = "whose group also has earlier rows" if test.splits.stated.since else whose
        if left := test.fingerprints[0].rows - tested:
            notes.warning("Left out of the test %d row(s) %s.", left, whose)


def _groups(chunk: Chunk, groups: tuple[str, ...]) -> np.ndarray:
    return np.unique(np.concatenate([chunk.cell_keys(n)[~chunk.is_missing(n)] for n in groups]))


def _refuse_shared_groups(training: Table, test: Table, groups: tuple[str, ...]) -> None:
    trained = np.concatenate(list(training.chunks(groups).map(partial(_groups, groups=groups))))
    with test.locating():
        for chunk in test.chunks(groups):
            for name in groups:
                shared = np.isin(chunk.cell_keys(name), trained)
                chunk.refuse(
                    shared, name, "is also a group in training. Test on other groups only."
                )


def training_guarantee(
    claimant: Claimant, tally: Tally, survey: Survey, options: FitOptions
) -> Guarantee:
    """The guarantee with nothing held out: from training errors if valid, else unbounded."""
    seen = msgspec.structs.replace(claimant.guarantee(tally), doubt=survey.splits.doubt)
    if obstacle := _obstacle(seen, survey, options):
        return seen.withheld(f"without a hold-out, {obstacle}")
    errors = seen.counts[0][1] + seen.counts[1][0]
    dimension = term_count(options.features, len(survey.roles.inputs))
    bound = hyperplane(errors, seen.tested, dimension, 1 - claimant.upper.delta)
    return msgspec.structs.replace(seen.withheld(None), bound=bound, method="hypergeometric")


def _obstacle(seen: Guarantee, survey: Survey, options: FitOptions) -> str | None:
    """The first condition of the bound from training errors that does not hold."""
    roles = survey.roles
    conditions = {
        "only a rule for two classes has one": isinstance(roles.target.objective, TwoClasses),
        "only the plain error rate has one, with no costs or cap": seen.measure == "error",
        "the terms must be fixed beforehand, so name --features other than auto or a card": (
            options.features not in MAY_BE_CARDS
        ),
        "no input may be a category, as its levels are learnt from the rows": (
            all(column.kind != "category" for column in roles.columns)
        ),
        "no value may be missing, as fill-in values are learnt": survey.complete_columns,
        "rows must be independent, and these may be in groups or be copies": (
            seen.unit == "row" and not seen.doubt
        ),
    }
    return next((condition for condition, holds in conditions.items() if not holds), None)
