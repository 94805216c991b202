"""What the user says that a rule is for: its labels, and its costs or its cap."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from cutline.arguments import as_values, parse_rate
from cutline.errors import CutlineError, flag_of
from cutline.rule.goal import Cap, Goal
from cutline.rule.guarantee import Capped
from cutline.rule.target import Sides

_LEAST_COST, _MOST_COST = 1e-9, 1e12
_CAPS: dict[str, Capped] = {
    "max_false_accept": "false_accept",
    "max_false_reject": "false_reject",
    "max_bad_rate": "bad_rate",
    "max_false_alarm": "false_accept",
    "min_recall": "false_reject",
    "min_precision": "bad_rate",
}
_FOR_FLAGGING = {
    "cost_false_accept": "cost_false_alarm",
    "cost_false_reject": "cost_miss",
    "max_false_accept": "max_false_alarm",
    "max_false_reject": "min_recall",
    "max_bad_rate": "min_precision",
}


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    """Which label a high score means.

    Parameters
    ----------
    accept
        The label to accept, which a high score means. Repeat it for more.
    reject
        A label to reject. Repeat it for more. With --accept, rows of any other are left out.
    flag
        In place of --accept: the label to flag, such as fraud, which a high score then means.
    """

    accept: tuple[str, ...] = ()
    reject: tuple[str, ...] = ()
    flag: tuple[str, ...] = ()

    @property
    def sides(self) -> Sides:
        accept, reject, flag = map(as_values, (self.accept, self.reject, self.flag))
        if flag and (accept or reject):
            raise CutlineError("Give --flag, or --accept and --reject, but not both kinds.")
        return Sides(accept or flag, reject, bool(flag))


@dataclass(frozen=True, kw_only=True)
class CostOptions:
    """What each kind of mistake costs.

    Parameters
    ----------
    cost_false_accept
        What it costs to accept a bad row (default 1): a number, a COLUMN or NUMBER*COLUMN.
    cost_false_reject
        What it costs to reject a good row (default 1), in the same forms.
    cost_false_alarm
        With --flag, what it costs to flag a row wrongly.
    cost_miss
        With --flag, what it costs to miss a row.
    max_loss
        With a cost from a column, the most that one mistake can cost.
    """

    cost_false_accept: str | float | None = None
    cost_false_reject: str | float | None = None
    cost_false_alarm: str | float | None = None
    cost_miss: str | float | None = None
    max_loss: float | None = None

    def costed(self, flags: bool) -> Goal | None:
        """The goal of these costs, or None if none is given."""
        names = ["cost_false_accept", "cost_false_reject"]
        if not flags and (for_flagging := _given(self, ["cost_false_alarm", "cost_miss"])):
            raise CutlineError(f"{flag_of(for_flagging[0])} is for rules that --flag a label.")
        _check_words(self, names, flags)
        names = [_FOR_FLAGGING[name] for name in names] if flags else names
        (first, second), amounts = zip(*(_cost(getattr(self, n), n) for n in names), strict=True)
        if any(amounts):
            most = None if self.max_loss is None else _factor(self.max_loss, "max_loss")
            return Goal(first, second, amounts=amounts, max_loss=most)
        if self.max_loss is not None:
            raise CutlineError("--max-loss is for costs that come from a column.")
        return Goal(first, second) if _given(self, names) else None


@dataclass(frozen=True, kw_only=True)
class CapOptions:
    """A rate to keep to, in place of costs.

    Parameters
    ----------
    max_false_accept
        Cap the share of bad rows that is accepted, as in 0.1%.
    max_false_reject
        Cap the share of good rows that is rejected.
    max_bad_rate
        Cap the share of accepted rows that is bad.
    max_false_alarm
        With --flag, cap the share of the other rows that is flagged.
    min_recall
        The least share of the label's rows that must be flagged, or accepted.
    min_precision
        The least share of flagged rows, or of accepted ones, that must have the label.
    """

    max_false_accept: str | float | None = None
    max_false_reject: str | float | None = None
    max_bad_rate: str | float | None = None
    max_false_alarm: str | float | None = None
    min_recall: str | float | None = None
    min_precision: str | float | None = None

    def stated_cap(self) -> Cap | None:
        names = _given(self, list(_CAPS))
        if len(names) > 1:
            raise CutlineError(
                f"Give one cap, not both {flag_of(names[0])} and {flag_of(names[1])}."
            )
        if not names:
            return None
        [name] = names
        rate = parse_rate(getattr(self, name), flag_of(name))
        return Cap(_CAPS[name], complement(rate) if name.startswith("min") else rate)

    @property
    def is_a_floor(self) -> bool:
        """Whether the cap was given as the least precision or recall."""
        return self.min_recall is not None or self.min_precision is not None

    def capped(self, flags: bool) -> Goal | None:
        """The goal of this cap, or None if none is given."""
        if self.max_false_alarm is not None and not flags:
            raise CutlineError("--max-false-alarm is for rules that --flag a label.")
        _check_words(self, ["max_false_accept", "max_false_reject", "max_bad_rate"], flags)
        if (cap := self.stated_cap()) is None:
            return None
        stated: dict[str, Any] = {f"max_{cap.measure}": cap.rate}
        return Goal(**stated)


def complement(rate: float) -> float:
    """1 less a rate, as it would be typed."""
    return float(1 - Decimal(repr(rate)))


def _given(options: object, names: list[str]) -> list[str]:
    return [name for name in names if getattr(options, name) is not None]


def _check_words(options: object, names: list[str], flags: bool) -> None:
    """Refuse an option in the words of accepting, for a rule that flags.

    To accept a row could then mean to flag it or to let it pass, so neither is guessed.
    """
    if flags and (given := _given(options, names)):
        flag, known = flag_of(given[0]), ", ".join(flag_of(_FOR_FLAGGING[own]) for own in names)
        raise CutlineError(f"With --flag, {flag} could mean either mistake. Use {known}.")


def _cost(given: object, name: str) -> tuple[float, str | None]:
    """A factor, and the column that it multiplies if any."""
    if not isinstance(given, str) or _is_number(given):
        return _factor(1.0 if given is None else given, name), None
    (left, _, right), (column, _, last) = given.partition("*"), given.rpartition("*")
    for factor, amount in ((left, right), (last, column)):
        if amount.strip() and _is_number(factor):
            return _factor(factor, name), amount.strip()
    if not given.strip():
        raise CutlineError(f"{flag_of(name)} must be a number, a COLUMN or NUMBER*COLUMN.")
    return 1.0, given.strip()


def _number(given: Any) -> float:
    text = str(given).strip()
    return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(given)


def _is_number(given: object) -> bool:
    with suppress(ValueError, TypeError, ArithmeticError):
        return isinstance(_number(given), float)
    return False


def _factor(given: object, name: str) -> float:
    if not (_is_number(given) and 0 < _number(given) < float("inf")):
        raise CutlineError(f"{flag_of(name)} must be a number above 0, not {given}.")
    if not _LEAST_COST <= _number(given) <= _MOST_COST:
        raise CutlineError("Costs must be between 1e-9 and 1e12. Give them in another unit.")
    return _number(given)
