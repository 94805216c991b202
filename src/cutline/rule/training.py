"""The record of how a rule was made."""

from typing import Annotated

import msgspec

from cutline.rule.guarantee import Count
from cutline.terms.kinds import Stored


class RowCounts(Stored, frozen=True):
    total: Count
    """Labelled rows read."""
    train: Count
    holdout: Count
    unlabelled: Count


class Fingerprint(Stored, frozen=True):
    """Enough to recognise the training rows again, and none of their values."""

    digest: str
    """A hash of all labelled rows that does not depend on their order."""
    repeat_share: float
    """How often a new row would equal a training row by chance."""
    witness_share: float
    witnesses: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$")]
    """Short hashes of the training rows whose hash falls in the lowest `witness_share`."""
    first_rows: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$")]
    """Short hashes of the first training rows."""


class Search(Stored, frozen=True):
    """How far the search for the fewest training mistakes got."""

    train_cost: float
    lower_bound: float
    optimal: bool


class Training(Stored, frozen=True, kw_only=True):
    cutline: str
    """The version that fitted the rule."""
    seed: Count
    rows: RowCounts
    holdout_share: float
    features: str
    learner: str
    group: str | None = None
    weight: str | None = None
    keep_copies: bool = False
    compared: dict[str, float]
    """Each candidate's cross-validated loss, inside the training rows."""
    search: Search | None = None
    fingerprint: Fingerprint
