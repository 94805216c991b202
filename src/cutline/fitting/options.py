"""The options of `fit`, shared by Python and the command line."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from cutline.arguments import parse_costs, parse_rate
from cutline.errors import CutlineError, listing
from cutline.fitting.scale import Scale
from cutline.objectives import Objective, Regression, TwoClasses

Task = Literal["classify", "regress"]
Learner = Literal["auto", "perceptron", "pocket", "least-squares", "optimal"]
Features = Literal["auto", "linear", "squares", "poly2", "poly3", "bins", "ramps", "digits"]

MAY_BE_CARDS = ("auto", "bins", "ramps")
_DEFAULT_HOLDOUT = 0.3
_DEFAULT_COVERAGE = 0.9


@dataclass(frozen=True, kw_only=True)
class GoalOptions:
    """What the rule is for.

    Parameters
    ----------
    accept
        The label that a high score means. Required with costs or a cap. Repeat it for more.
    reject
        A label to reject. Repeat it for more. Rows of any other label are then left out.
    cost_false_accept
        What it costs to accept a row of the other label (default 1).
    cost_false_reject
        What it costs to reject a row of the accepted label (default 1).
    max_false_accept
        Cap the share of the other label that is accepted, as in 0.1%, in place of costs.
    task
        Needed only when the target holds 3 to 20 whole numbers.
    """

    accept: tuple[str, ...] = ()
    reject: tuple[str, ...] = ()
    cost_false_accept: float | None = None
    cost_false_reject: float | None = None
    max_false_accept: str | float | None = None
    task: Task | None = None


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
    weight
        A column of weights, used in training only.
    """

    ignore: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    weight: str | None = None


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
class GuaranteeOptions:
    """How the rule is tested.

    Parameters
    ----------
    group
        A column that names rows which belong together, such as one person's.
    keep_copies
        Treat identical rows as separate cases.
    independent
        Rows (or groups) are independent, whatever values they share.
    holdout
        The share of rows kept back for the guarantee (default 0.3). 0 trains on every row.
    test
        A table of other rows for the guarantee, in place of a hold-out.
    confidence
        The chance that each claim holds.
    tries
        How many rules you will try on these rows before you keep one.
    coverage
        In regression, the share of new rows that the band must cover (default 0.9).
    seed
        Decides the hold-out and every other random choice.
    """

    group: str | None = None
    keep_copies: bool = False
    independent: bool = False
    holdout: str | float | None = None
    test: str | None = None
    confidence: str | float = 0.95
    tries: int = 1
    coverage: str | float | None = None
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class FitOptions(GuaranteeOptions, ShapeOptions, ColumnOptions, GoalOptions):
    """All of them, checked against each other."""

    def __post_init__(self) -> None:
        _check_choice("--task", self.task or "classify", Task)
        _check_choice("--learner", self.learner, Learner)
        _check_choice("--features", self.features, Features)
        if self.costs != (1, 1) and self.cap is not None:
            raise CutlineError("Give costs or --max-false-accept, not both.")
        accept, reject = self.sides
        if reject and not accept:
            raise CutlineError("--reject needs --accept, to say which labels are accepted.")
        if not accept and (self.cap is not None or self.costs != (1, 1)):
            raise CutlineError("Costs and caps need --accept, to say which label is accepted.")
        if self.points_scale and not accept:
            raise CutlineError("--scale needs --accept, to say which label the odds are of.")
        if self.points_scale and (self.learner != "auto" or self.features not in MAY_BE_CARDS):
            raise CutlineError("--scale is for cards. Leave out --learner and --features.")
        if self.test is not None and self.holdout_share:
            raise CutlineError("Give --test or --holdout, not both.")

    @property
    def sides(self) -> tuple[list[object], list[object]]:
        """The labels to accept, and those to reject."""
        return _values(self.accept), _values(self.reject)

    @property
    def costs(self) -> tuple[float, float]:
        """Of a false accept and of a false reject."""
        return parse_costs(self.cost_false_accept, self.cost_false_reject)

    @property
    def cap(self) -> float | None:
        given = self.max_false_accept
        return None if given is None else parse_rate(given, "--max-false-accept")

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
        return (
            _DEFAULT_COVERAGE if self.coverage is None else parse_rate(self.coverage, "--coverage")
        )

    def check_fits(self, objective: Objective) -> None:
        """Refuse options that mean nothing for this kind of target."""
        has_two, is_amount = isinstance(objective, TwoClasses), isinstance(objective, Regression)
        misfits = {
            "--coverage is for regression": self.coverage is not None and not is_amount,
            "--accept, costs and caps are for two classes": bool(self.sides[0]) and not has_two,
            "--learner optimal is for two classes": self.learner == "optimal" and not has_two,
            f"--learner {self.learner} is for classes": (
                self.learner in ("perceptron", "pocket") and is_amount
            ),
            f"--features {self.features} is for two classes or regression": (
                self.features in ("bins", "ramps") and objective.n_scores > 1
            ),
        }
        if misfit := next(filter(misfits.get, misfits), None):
            raise CutlineError(f"{misfit}, and the target holds {objective}.")


def as_list(given: Any) -> list[str]:
    """The values of a flag that repeats, which Python may give as one value or a dict."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, own in given.items() for value in as_list(own)]
    return list(map(str, _values(given)))


def _values(given: Any) -> list[object]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def _check_choice(flag: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        raise CutlineError(f"{flag} must be one of {listing(get_args(choices))}, not {value!r}.")
