"""A guarantee's segments as a table."""

from collections.abc import Callable

from cutline.figures import figure, or_dash, percent, percent_left
from cutline.rule.guarantee import Guarantee
from cutline.rule.target import Target
from cutline.words.rates import is_floor, short_name, wording


def segments_table(guarantee: Guarantee, target: Target) -> list[list[str]]:
    """A heading and a row per segment, or nothing."""
    if not guarantee.segments:
        return []
    measure, shown = guarantee.measure, measure_text(guarantee.measure, target)
    limit = "at least" if is_floor(measure, target) else "at most"
    heading = [guarantee.by or "", _cases(guarantee, target), short_name(measure, target), limit]
    table = [[*heading, f"share {wording(target).accepted}"]] + [
        [
            segment.value,
            f"{segment.rows:,}",
            or_dash(segment.estimate, shown),
            or_dash(segment.bound, shown, up=True),
            or_dash(segment.accepted, percent),
        ]
        for segment in guarantee.segments
    ]
    return table if len(target.labels) == 2 else [row[:-1] for row in table]


def measure_text(measure: str, target: Target) -> Callable[..., str]:
    """How a value of this measure is shown."""
    if measure in ("cost", "band"):
        return figure
    return percent_left if is_floor(measure, target) else percent


def _cases(guarantee: Guarantee, target: Target) -> str:
    """What a segment's count is of."""
    cases = f"{guarantee.unit}s"
    if guarantee.measure in ("false_accept", "false_reject"):
        return f"{target.labels[guarantee.measure == 'false_reject'].text} {cases}"
    return f"{wording(target).accepted} {cases}" if guarantee.measure == "bad_rate" else cases


def segment_sentences(guarantee: Guarantee) -> list[str]:
    if all(segment.bound is None for segment in guarantee.segments):
        return []
    if guarantee.method == "approximate":
        return ["These bounds are approximate, and not proven."]
    return [f"These bounds all hold together ({percent(guarantee.confidence, 12)} confidence)."]
