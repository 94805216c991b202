"""What an export is asked to give."""

from dataclasses import dataclass
from functools import cached_property

from cutline.errors import CutlineError
from cutline.rule.calibration import Calibration
from cutline.rule.record import EDITED, Record
from cutline.tables.columns import Column, with_anchors
from cutline.terms import expressions as tree
from cutline.words.card import heading
from cutline.words.reasons import Reason, possible_reasons


@dataclass(frozen=True)
class Request:
    rule: Record
    reasons: int = 0
    """How many to give each row."""
    all_reasons: bool = False
    probability: bool = False

    @cached_property
    def possible(self) -> list[Reason]:
        return possible_reasons(self.rule) if self.reasons else []

    @property
    def calibration(self) -> Calibration | None:
        return self.rule.calibration if self.probability else None

    @property
    def inputs(self) -> list[Column]:
        return with_anchors(self.rule.columns, self.rule.formula.columns)

    @property
    def probability_names(self) -> list[str]:
        return self.rule.probability_names if self.probability else []

    @property
    def reason_names(self) -> list[str]:
        return [f"reason_{rank}" for rank in range(1, self.reasons + 1)]

    @property
    def about(self) -> list[str]:
        """The rule's first line, and a caution if it was edited."""
        caution = [f"There is no bound: {EDITED}."] if self.rule.edited else []
        return [heading(self.rule), *caution]


def inexpressible(node: tree.PythonOnly, form: str) -> CutlineError:
    return CutlineError(f"A rule on {node.name} has no {form} form. Use `cutline predict`.")
