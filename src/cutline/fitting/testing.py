"""Where the guarantee's rows come from: a hold-out, a test table, or nowhere."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from cutline.bounds import hyperplane
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Splits
from cutline.certifying.fresh import Seen, Trust, fresh_rows
from cutline.certifying.tally import Tally
from cutline.fitting.options import FitOptions
from cutline.fitting.survey import Survey
from cutline.objectives import TwoClasses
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


def find_test_rows(
    survey: Survey, seen: Seen, trust: Trust, test: Any, read_options: ReadOptions
) -> TestRows:
    roles, splits = survey.roles, survey.splits
    every = replace(splits.stated, share=1.0)
    if test is None and splits.stated.share:
        return TestRows(survey.table, splits, "holdout", (survey.held_out,))
    if test is None:
        return TestRows(survey.table, Splits(every, splits.doubt), "training", ())
    seen = replace(seen, keys=None) if roles.group else seen  # Groups are compared in full.
    fresh = fresh_rows(test, read_options, roles.columns, roles.target, every, trust, seen)
    if roles.group:
        _refuse_shared_groups(survey.table, fresh.table, roles.group)
    return TestRows(fresh.table, fresh.splits, "test", (fresh.fingerprint,))


def _groups(chunk: Chunk, group: str) -> np.ndarray:
    return np.unique(chunk.cell_keys(group)[~chunk.is_missing(group)])


def _refuse_shared_groups(training: Table, test: Table, group: str) -> None:
    trained = np.concatenate(list(training.chunks([group]).map(partial(_groups, group=group))))
    with test.locating():
        for chunk in test.chunks([group]):
            shared = np.isin(chunk.cell_keys(group), trained)
            chunk.refuse(shared, group, "is also a group in training. Test on other groups only.")


def training_cut_off(tally: Tally, cap: float) -> float:
    """The threshold at which the training rows themselves just meet the cap."""
    bad = tally.of_label(0)
    return bad.largest(math.floor(cap * bad.count.sum()))


def training_guarantee(
    claimant: Claimant, tally: Tally, survey: Survey, options: FitOptions
) -> Guarantee:
    """With nothing held out: a bound from the training errors where one is valid, else none."""
    seen = msgspec.structs.replace(claimant.guarantee(tally), doubt=survey.splits.doubt)
    if obstacle := _obstacle(seen, survey, options):
        return seen.withheld(f"without a hold-out, {obstacle}")
    errors = seen.counts[0][1] + seen.counts[1][0]
    dimension = term_count(options.features, len(survey.roles.inputs))
    bound = hyperplane(errors, seen.tested, dimension, 1 - claimant.delta)
    return msgspec.structs.replace(seen, bound=bound, method="hypergeometric", verdict=None)


def _obstacle(seen: Guarantee, survey: Survey, options: FitOptions) -> str | None:
    """The first condition of the bound from training errors that does not hold."""
    roles = survey.roles
    conditions = {
        "only a rule for two classes has one": isinstance(roles.target.objective, TwoClasses),
        "only the plain error rate has one, with no costs or cap": seen.measure == "error",
        "the terms must be fixed beforehand, so name --features other than auto or a card": (
            options.features not in ("auto", "bins", "ramps")
        ),
        "no input may be a category, as its levels are learnt from the rows": (
            all(column.kind != "category" for column in roles.columns)
        ),
        "no value may be missing, as fill-in values are learnt": survey.complete_columns,
        "rows must be independent, and these may be in groups or be copies": seen.unit == "row"
        and not seen.doubt,
    }
    return next((condition for condition, holds in conditions.items() if not holds), None)
