"""The options of `fit`, shared by Python and the command line."""

from dataclasses import dataclass
from typing import Literal

from cutline.arguments import check_choice, one_column, parse_rate
from cutline.certifying.aims import CapOptions, CostOptions, LabelOptions
from cutline.certifying.certify import GuaranteeOptions
from cutline.errors import CutlineError
from cutline.fitting.scale import Scale
from cutline.objectives import Objective, Regression, TwoClasses
from cutline.rule.goal import Goal
from cutline.terms.learning import CARDS

Task = Literal["classify", "regress"]
Learner = Literal["auto", "perceptron", "pocket", "least-squares", "optimal"]
Features = Literal["auto", "linear", "squares", "poly2", "poly3", "bins", "ramps", "digits"]

MAY_BE_CARDS = ("auto", *CARDS)
_DEFAULT_HOLDOUT = 0.3
_DEFAULT_COVERAGE = 0.9


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """What each column is.

    Parameters
    ----------
    ignore
        A column to leave out. Repeat it for more.
    only
        Use this column, and none that is not named. Repeat it for more.
    use
        Use a column that would be left out: a date, an identifier or a counter.
    categorical
        A column whose numbers are codes, not amounts. Repeat it for more.
    numeric
        A column whose digits are amounts, though they look like codes. Repeat it for more.
    weight
        A column of weights, used in training only.
    task
        Needed only when the target holds 3 to 20 whole numbers.
    """

    ignore: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    weight: str | None = None
    task: Task | None = None


@dataclass(frozen=True, kw_only=True)
class ShapeOptions:
    """What the rule looks like.

    Parameters
    ----------
    features
        What the weights multiply. `ramps` gives a scorecard, and `bins` one of steps only.
    learner
        How the weights are found. `auto` picks by cross-validated cost.
    max_terms
        The most steps, ramps, sets of categories, special values and pairs on a card.
    max_columns
        The most columns on a card.
    max_pairs
        The most pairs of columns on a card (default 8, or none with `bins`).
    up
        A column along which the score must never fall. Repeat it for more.
    down
        A column along which the score must never rise. Repeat it for more.
    free
        A column along which the score may turn as often as it likes. Repeat it for more.
    special
        A number that is a code, not an amount, as -9 or COLUMN=-9. Repeat it for more.
    scale
        A card's scale, as in 600:50:20: 600 points at odds of 50 to 1, and 20 more to double them.
    """

    features: Features = "auto"
    learner: Learner = "auto"
    max_terms: int | None = None
    max_columns: int | None = None
    max_pairs: int | None = None
    up: tuple[str, ...] = ()
    down: tuple[str, ...] = ()
    free: tuple[str, ...] = ()
    special: tuple[str, ...] = ()
    scale: str | None = None


@dataclass(frozen=True, kw_only=True)
class HoldoutOptions:
    """Which rows test the rule.

    Parameters
    ----------
    holdout
        The share of rows kept back for the guarantee (default 0.3). 0 trains on every row.
    time
        A column of dates. The latest rows are held out, and other dates become days before it.
    test_from
        With --time, the first date of the rows to hold out, in place of a share.
    test
        A table of other rows for the guarantee, in place of a hold-out.
    coverage
        In regression, the share of new rows that the band must cover (default 0.9).
    seed
        Decides the hold-out and every other random choice.
    """

    holdout: str | float | None = None
    time: str | None = None
    test_from: str | None = None
    test: str | None = None
    coverage: str | float | None = None
    seed: int = 0


FIT_GROUPS = (
    LabelOptions,
    CostOptions,
    CapOptions,
    ColumnOptions,
    ShapeOptions,
    HoldoutOptions,
    GuaranteeOptions,
)


@dataclass(frozen=True, kw_only=True)
class FitOptions(
    GuaranteeOptions,
    HoldoutOptions,
    ShapeOptions,
    ColumnOptions,
    CapOptions,
    CostOptions,
    LabelOptions,
):
    """All the options of `fit`, checked against each other."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for flag in ("time", "weight"):
            one_column(getattr(self, flag), f"--{flag}")
        check_choice(self.task or "classify", "--task", Task)
        check_choice(self.learner, "--learner", Learner)
        check_choice(self.features, "--features", Features)
        has_sides, is_card = self.sides.named, self.features in MAY_BE_CARDS
        clashes = {
            "Costs and caps need --accept or --flag, to say which label a high score means.": (
                self.goal != Goal() and not has_sides
            ),
            "--scale needs --accept, to say which label the odds are of.": (
                self.points_scale and not has_sides
            ),
            "--scale is for cards. Leave out --learner and --features.": (
                self.points_scale and (self.learner != "auto" or not is_card)
            ),
            "Give --test or --holdout, not both.": self.test is not None and self.holdout_share,
            "--test-from needs --time, to say which column holds the dates.": (
                self.test_from is not None and self.time is None
            ),
            "Give one of --test-from, --holdout and --test.": (
                self.test_from is not None and (self.test is not None or self.holdout is not None)
            ),
        }
        if clash := next(filter(clashes.get, clashes), None):
            raise CutlineError(clash)

    @property
    def goal(self) -> Goal:
        """The costs or the cap that the user stated, before any row is seen."""
        costed, capped = self.costed(self.sides.flags), self.capped(self.sides.flags)
        if capped and costed not in (None, Goal()):
            raise CutlineError("Give costs or a cap, not both.")
        return capped or costed or Goal()

    @property
    def features_to_try(self) -> Features:
        """The features that `auto` stands for, given the other options.

        Costs in money get a card: a weight per unit errs most on the largest amounts.
        """
        if self.features != "auto":
            return self.features
        if self.learner != "auto":
            return "linear"
        return "ramps" if self.scale is not None or self.goal.amounts else "auto"

    @property
    def points_scale(self) -> Scale | None:
        return None if self.scale is None else Scale.parse(self.scale)

    @property
    def holdout_share(self) -> float:
        if self.holdout is None:
            return _DEFAULT_HOLDOUT if self.test is None else 0.0
        return parse_rate(self.holdout, "--holdout", allow_zero=True)

    @property
    def band_coverage(self) -> float:
        if self.coverage is None:
            return _DEFAULT_COVERAGE
        return parse_rate(self.coverage, "--coverage")

    def check_fits(self, objective: Objective) -> None:
        """Refuse options that mean nothing for this kind of target."""
        has_two, is_amount = isinstance(objective, TwoClasses), isinstance(objective, Regression)
        misfits = {
            "--coverage is for regression": self.coverage is not None and not is_amount,
            "--accept, costs and caps are for two classes": self.sides.named and not has_two,
            "--learner optimal is for two classes": self.learner == "optimal" and not has_two,
            f"--learner {self.learner} is for classes": (
                self.learner in ("perceptron", "pocket") and is_amount
            ),
            f"--features {self.features} is for two classes or regression": (
                self.features in CARDS and objective.n_scores > 1
            ),
        }
        if misfit := next(filter(misfits.get, misfits), None):
            raise CutlineError(f"{misfit}, and the target holds {objective}.")
