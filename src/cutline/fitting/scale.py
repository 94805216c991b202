"""`--scale`: the points that stand for given odds."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from cutline.errors import CutlineError
from cutline.rule.calibration import Calibration
from cutline.rule.formula import Formula

_FEWEST_TO_DOUBLE, _MOST_POINTS = 5, 1e6


@dataclass(frozen=True)
class Scale:
    """So many `points` at `odds` to 1, and `to_double` more to double them."""

    points: float
    odds: float
    to_double: float

    @classmethod
    def parse(cls, given: object) -> "Scale":
        """From `600:50:20`, or from three numbers."""
        parts = given if isinstance(given, list | tuple) else str(given).split(":")
        try:
            points, odds, to_double = map(float, parts)
        except (TypeError, ValueError):
            points = odds = to_double = math.nan
        is_in_range = abs(points) <= _MOST_POINTS and _FEWEST_TO_DOUBLE <= to_double <= _MOST_POINTS
        if not (is_in_range and 0 < odds < math.inf):
            raise CutlineError(
                f"--scale {given!r} is not POINTS:ODDS:DOUBLE. 600:50:20 gives 600 points at odds "
                "of 50 to 1, and 20 more to double them. The odds must be above 0, DOUBLE at least "
                f"{_FEWEST_TO_DOUBLE}, and points at most {_MOST_POINTS:,.0f}."
            )
        return cls(points, odds, to_double)

    def shifted(self, card: Formula, found: Calibration) -> Formula:
        """A card whose points double the odds at this rate, given a start that puts it on scale."""
        offset = math.log(self.odds) - found.slope * self.points
        start = float(round((found.offset - offset) / found.slope))
        calibration = Calibration(found.slope, offset)
        return replace(
            card, intercepts=(start,), threshold=card.threshold + start, calibration=calibration
        )
