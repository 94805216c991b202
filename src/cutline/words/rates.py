"""The words for the two decisions and their rates, whether a rule accepts or flags."""

from dataclasses import dataclass

from cutline.figures import percent, percent_left
from cutline.rule.goal import Cap
from cutline.rule.guarantee import Capped
from cutline.rule.target import Target


@dataclass(frozen=True)
class Wording:
    accept: str
    accepted: str
    rejected: str
    """Said of a row that should have been accepted."""
    always: tuple[str, str]
    """The two trivial rules."""


_ACCEPTING = Wording("Accept", "accepted", "rejected", ("Always rejecting", "Always accepting"))
_FLAGGING = Wording("Flag", "flagged", "missed", ("Flagging nothing", "Flagging everything"))


def wording(target: Target) -> Wording:
    return _FLAGGING if target.flags else _ACCEPTING


def is_floor(measure: str, target: Target) -> bool:
    """Whether the rate is shown as what it leaves: a recall or a precision."""
    return target.flags and measure in ("false_reject", "bad_rate")


def subject(measure: Capped, target: Target) -> str:
    bad, good = (label.text for label in target.labels)
    if target.flags:
        return {
            "false_accept": f"The share of {bad} flagged",
            "false_reject": f"Recall, the share of {good} flagged,",
            "bad_rate": f"Precision, the share of {good} among the flagged,",
        }[measure]
    return {
        "false_accept": f"The share of {bad} accepted",
        "false_reject": f"The share of {good} rejected",
        "bad_rate": f"The share of {bad} among the accepted",
    }[measure]


def short_name(measure: str, target: Target) -> str:
    """The measure's name, for the head of a table's column."""
    flagging = {"false_accept": "false alarms", "false_reject": "recall", "bad_rate": "precision"}
    names = {
        "false_accept": "false accepts",
        "false_reject": "false rejects",
        "cost": "cost per row",
    }
    return (names | flagging if target.flags else names).get(measure, measure.replace("_", " "))


def promise(cap: Cap, target: Target) -> str:
    name = short_name(cap.measure, target)
    if is_floor(cap.measure, target):
        return f"a {name} of at least {percent_left(cap.rate, 12)}"
    rate = percent(cap.rate, 12)
    return f"a {name} of at most {rate}" if cap.measure == "bad_rate" else f"at most {rate} {name}"
