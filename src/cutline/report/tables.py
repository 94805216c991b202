"""The report's tables, as a heading and rows of text."""

from cutline.figures import exact, figure, or_dash, percent, percent_left, signed
from cutline.report.charts import rate_name
from cutline.report.ranking import Band
from cutline.report.validation import Coverage, Validation
from cutline.rule.record import Record
from cutline.words.rates import wording

Table = list[list[str]]


def bad_rate_text(rule: Record, rate: float | None) -> str:
    return or_dash(rate, percent_left if rule.target.flags else percent)


def discrimination(rule: Record, found: Validation) -> Table:
    tested = None if rule.guarantee.basis == "training" else found.tested
    rows = [
        [name, *(f"{value:.3f}" for value in (own.auc, own.gini, own.ks))]
        for name, own in (("Training rows", found.training), ("Tested rows", tested))
        if own
    ]
    return [["", "AUC", "Gini", "KS"], *rows] if rows else []


def _span(band: Band | Coverage, sign: float = 1.0) -> str:
    words = ("over", "up to") if sign > 0 else ("under", "from")
    ends = zip(words, (band.over, band.up_to), strict=True)
    return " ".join(f"{word} {exact(sign * end)}" for word, end in ends if end is not None) or "any"


def gains(rule: Record, bands: list[Band]) -> Table:
    """The table of score bands. Its last three columns add up from the highest band."""
    bad, good = (label.text for label in rule.target.labels)
    score, sign = rule.given_score or ("Points" if rule.formula.whole_points else "Score", 1.0)
    heading = [score, "Rows", rate_name(rule).capitalize(), "Bounds", "Predicted"]
    rows = [
        [
            _span(band, sign),
            f"{band.rows:,}",
            bad_rate_text(rule, band.bad_rate),
            _limits(rule, band),
            bad_rate_text(rule, band.predicted),
            *map(percent, (band.rows_from_top, band.good_from_top, band.bad_from_top)),
        ]
        for band in bands
    ]
    table = [[*heading, *(f"{name}, so far" for name in ("Rows", good, bad))], *rows]
    filled = [any(cell != "-" for cell in column) for column in zip(*rows, strict=True)]
    return [[cell for cell, kept in zip(row, filled, strict=True) if kept] for row in table]


def _limits(rule: Record, band: Band) -> str:
    if band.at_least is None or band.at_most is None:
        return "-"
    low, high = 1 - band.at_least, band.at_most
    if rule.target.flags:
        low, high = high, low
    return f"{percent_left(low, 2, up=True)} to {percent(high, 2, up=True)}"


def reasons(found: Validation) -> Table:
    rows = [[r.column, percent(r.first), percent(r.among_first_three)] for r in found.reasons]
    return [["Column", "First reason", "Among the first three"], *rows] if rows else []


def adverse(rule: Record) -> str:
    """The decision that reasons are given for."""
    return wording(rule.target).accepted if rule.target.flags else "rejected"


def coverage(found: Validation) -> Table:
    rows = [
        [
            _span(own),
            f"{own.rows:,}",
            or_dash(own.covered, percent),
            or_dash(own.in_own_interval, percent),
            signed(own.mean_error, 3),
            figure(own.root_mean_square),
        ]
        for own in found.coverage
    ]
    heading = [
        "Prediction",
        "Rows",
        "Within the band",
        "Within its own interval",
        "Mean error",
        "Root mean square",
    ]
    return [heading, *rows] if rows else []
