"""The record of how a rule was made."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from cutline.rule.guarantee import Count, Period
from cutline.rule.score_counts import ScoreCounts
from cutline.terms.base import Stored

Hashes = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$")]


class RowCounts(Stored, frozen=True):
    total: Count
    """Labelled rows read."""
    train: Count
    holdout: Count
    unlabelled: Count


class Fingerprint(Stored, frozen=True):
    """Enough to recognise some rows again, and none of their values."""

    digest: str
    """A hash of all labelled rows that does not depend on their order."""
    repeat_share: float
    """How often a new row would equal one of them by chance."""
    witness_share: float
    witnesses: Hashes
    """Short hashes of the rows whose hash falls in the lowest `witness_share`."""
    first_rows: Hashes
    """Short hashes of the first rows."""
    rows: Count = 0
    spent: bool = False
    """Whether these tested rows have had a say in the rule, or in its cut-off."""


class KeyPrint(Stored, frozen=True):
    """Enough to recognise the values of a column that says who a row is about."""

    column: str
    witness_share: float
    witnesses: Hashes
    paired_with: str | None = None

    @property
    def columns(self) -> list[str]:
        return [self.column, *filter(None, [self.paired_with])]


class Profile(Stored, frozen=True):
    """What a column held in training, by which new values are found to be unlike it."""

    gaps: float = 0.0
    """The share of rows with no value."""
    rare: float = 0.0
    """The share of rows with a category that the rule does not name."""
    within: tuple[float, float] | None = None
    """Round numbers that enclose all its numbers."""
    sizes: tuple[float, float] | None = None
    """Those but 0 that are smaller or larger than this look as if in another unit."""
    cuts: tuple[float, ...] = ()
    values: tuple[str, ...] = ()
    """The commonest of the categories that the rule names. These, or the `cuts`, give its bins."""
    rows: tuple[Count, ...] = ()
    """The training rows in each bin."""
    bad: tuple[Count, ...] = ()
    points: tuple[float, ...] = ()
    """What the column adds to each score, on average."""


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
    paired_with: str | None = None
    """The second column of subjects, where each row compares two."""
    time: str | None = None
    by: str | None = None
    weight: str | None = None
    keep_copies: bool = False
    independent: bool = False
    compared: dict[str, float]
    """Each candidate's cross-validated loss, inside the training rows."""
    search: Search | None = None
    reasons: dict[str, str] = {}  # noqa: RUF012
    """The words that the spec gives for a column's reasons."""
    decisive: str | None = None
    """A column that nearly decides the outcome by itself."""
    profiles: dict[str, Profile] = {}  # noqa: RUF012  # msgspec copies it.
    fingerprint: Fingerprint
    tested: tuple[Fingerprint, ...] = ()
    keys: KeyPrint | None = None
    scores: ScoreCounts | None = None
    cases: Annotated[float, msgspec.Meta(ge=1)] = 1.0
    """The independent cases that the counts of scores and of bins are worth."""
    period: Period | None = None
    scale: tuple[float, float, float] | None = None
    """So many points at such odds, and so many more to double them."""
    asked: tuple[str, ...] = ()
    """What flags and the spec asked of the card, in words."""

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.group, self.paired_with)))


def group_fields(groups: Sequence[str]) -> dict[str, Any]:
    """The fields of `Training` that hold these columns."""
    return dict(zip(("group", "paired_with"), groups, strict=False))
