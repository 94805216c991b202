"""`cutline.threshold`: a guaranteed cut-off for any model's scores."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from cutline.arguments import Rate
from cutline.certifying.aims import CapOptions, LabelOptions
from cutline.certifying.certify import GuaranteeOptions, Tested
from cutline.certifying.scores import read_scores
from cutline.certifying.threshold import find_threshold
from cutline.errors import CutlineError
from cutline.front import Rule
from cutline.jobs.saving import Flags, saved
from cutline.keywords import picked, takes
from cutline.output import PathLike, check_outputs
from cutline.report.command import command_line
from cutline.rule.guarantee import Guarantee
from cutline.tables.options import ReadOptions
from cutline.words.rates import wording
from cutline.words.screen import guarantee_text


@dataclass(frozen=True, repr=False)
class Cutoff:
    """A case passes when its score is strictly above `threshold`, or if `lower` strictly below."""

    rule: Rule

    @classmethod
    def of(cls, tested: Tested) -> "Cutoff":
        return cls(Rule(**asdict(tested.rule)))

    @property
    def lower(self) -> bool:
        return self.rule.formula.terms[0].weights[0][0] < 0

    @property
    def threshold(self) -> float:
        return self.rule.stated_threshold

    @property
    def guarantee(self) -> Guarantee:
        return self.rule.guarantee

    def __repr__(self) -> str:
        target, [score] = self.rule.target, self.rule.formula.columns
        passes = f"{score!r} {'<' if self.lower else '>'} {self.threshold!r}"
        heading = f"{wording(target).accept} {target.labels[1].text!r} when {passes}"
        return f"{heading}\n\n{guarantee_text(self.guarantee, target, self.rule.goal, False)}"


@takes(LabelOptions, CapOptions, GuaranteeOptions, ReadOptions)
def threshold(
    table: Any,
    score: str,
    target: str,
    accept: object = None,
    max_false_accept: Rate | None = None,
    *,
    lower: bool = False,
    seed: int = 0,
    output: PathLike | None = None,
    report: PathLike | None = None,
    **flags: Any,
) -> Cutoff:
    """The best cut-off on the column `score` that is proven to keep to a cap.

    Higher scores must mean the label to accept or flag, or if `lower` is true lower ones, as with a
    distance. The model must not have been trained on these rows. The cut-off is saved as a rule at
    `output`, and a page about it at `report`. `seed` decides which rows a cap on the bad rate or on
    precision sets aside.
    """
    flags |= {"accept": accept, "max_false_accept": max_false_accept}
    return Cutoff.of(run_threshold(table, score, target, lower, seed, output, report, flags))


def run_threshold(
    table: Any,
    score: str,
    target: str,
    lower: bool,
    seed: int,
    output: Any,
    report: Any,
    flags: Flags,
) -> Tested:
    labels, caps = picked(LabelOptions, flags), picked(CapOptions, flags)
    testing, reading = picked(GuaranteeOptions, flags), picked(ReadOptions, flags)
    if not labels.sides.named:
        raise CutlineError("Give --accept or --flag, to say which label a high score means.")
    if (cap := caps.capped(labels.sides.flags)) is None:
        raise CutlineError("Give a cap, such as --max-false-accept or --min-precision.")
    check_outputs([output, report], [table])
    scores = read_scores(table, reading, score, target, testing)
    tested = find_threshold(scores, labels.sides, cap, lower, testing, seed)
    named = {"score": score, "target": target, "lower": lower, "seed": seed or None}
    command = command_line("threshold", [table], named, labels, caps, testing, reading)
    return saved(tested, output, report, command)
