"""Where the guarantee's rows come from: a hold-out, a test table, or nowhere."""

import math
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from cutline.bounds import hyperplane
from cutline.certifying.claims import Claimant
from cutline.certifying.fresh import check_fresh, read_fresh
from cutline.certifying.split import Split
from cutline.certifying.tally import Tally
from cutline.fitting.encoding import TrainingRows
from cutline.fitting.options import FitOptions
from cutline.rule.guarantee import Basis, Guarantee
from cutline.tables.chunk import Chunk
from cutline.tables.options import ReadOptions
from cutline.tables.table import Table
from cutline.terms.learning import term_count


@dataclass(frozen=True)
class TestRows:
    """The rows of `table` that `split` holds out."""

    table: Table
    split: Split
    basis: Basis


def find_test_rows(rows: TrainingRows, options: FitOptions, form: ReadOptions) -> TestRows:
    survey, roles = rows.survey, rows.roles
    if options.test is None:
        if survey.split.share:
            return TestRows(rows.table, survey.split, "holdout")
        return TestRows(rows.table, replace(survey.split, share=1.0), "training")
    table = read_fresh(options.test, form, roles.columns, roles.target, roles.group)
    split, trained = Split(1.0, survey.split.seed, roles.group), (survey.fingerprint, survey.train)
    split = check_fresh(table, roles.columns, roles.target, split, trained, options.keep_copies)
    if roles.group:
        _refuse_shared_groups(rows.table, table, roles.group)
    return TestRows(table, split, "test")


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
    bad = tally.of_label(0).one_per_case()
    return bad.largest(math.floor(cap * bad.count.sum()))


def training_guarantee(
    claimant: Claimant, tally: Tally, rows: TrainingRows, options: FitOptions
) -> Guarantee:
    """With nothing held out: a bound from the training errors where one is valid, else none."""
    seen = claimant.guarantee(tally)
    obstacle = _obstacle(seen, rows, options)
    bound = None
    if obstacle is None:
        errors = seen.counts[0][1] + seen.counts[1][0]
        dimension = term_count(options.features, len(rows.roles.inputs))
        bound = hyperplane(errors, seen.tested, dimension, 1 - claimant.delta)
    return msgspec.structs.replace(
        seen,
        bound=bound,
        method="none" if obstacle else "hypergeometric",
        no_bound_because=obstacle and f"without a hold-out, {obstacle}",
        false_reject=seen.false_reject and msgspec.structs.replace(seen.false_reject, bound=None),
        verdict=None,
    )


def _obstacle(seen: Guarantee, rows: TrainingRows, options: FitOptions) -> str | None:
    """The first condition of the bound from training errors that does not hold."""
    roles = rows.roles
    conditions = {
        "only a rule for two classes has one": len(roles.target.labels) == 2,
        "only the plain error rate has one, with no costs or cap": seen.measure == "error",
        "the terms must be fixed beforehand, so name --features other than auto or bins": (
            options.features not in ("auto", "bins")
        ),
        "no input may be a category, as its levels are learnt from the rows": (
            all(column.kind != "category" for column in roles.columns)
        ),
        "no value may be missing, as fill-in values are learnt": rows.survey.complete_columns,
        "rows must be independent, and these are in groups or are copies": seen.unit == "row",
    }
    return next((condition for condition, holds in conditions.items() if not holds), None)
