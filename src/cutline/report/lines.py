"""A card as a validator reads it: each line's rows and evidence, and each column's worth."""

import msgspec
import numpy as np

from cutline.metrics import divergence, log_ratios
from cutline.report.aggregates import FEWEST
from cutline.rule.formula import Formula, Weighted
from cutline.rule.record import Record
from cutline.rule.training import Profile
from cutline.tables.chunk import Chunk
from cutline.terms.products import Product
from cutline.terms.ranges import Ranges
from cutline.words import card

_CURVE_POINTS = 41
_SHAPES = {
    (): "flat",
    (1,): "rising",
    (-1,): "falling",
    (1, -1): "rising, then falling",
    (-1, 1): "falling, then rising",
}


class LineFigures(msgspec.Struct):
    when: str
    points: tuple[float, ...]
    """One per score."""
    rows: int | None
    bad_rate: float | None
    weight_of_evidence: float | None


class TermFigures(msgspec.Struct):
    column: str
    lines: list[LineFigures]
    information_value: float | None
    shape: str | None
    curve: list[float]
    """What it adds to the score, in even steps across its column's training range."""
    fallbacks: list[str]


def card_figures(rule: Record) -> list[TermFigures]:
    """The figures of each term, in the order in which they are added."""
    found, described = [], set[str]()
    for entry in card.entries(rule):
        term = entry.part.term
        is_first = len(term.columns) == 1 and term.subject not in described
        curve = _curve(rule, term.subject) if is_first else np.empty(0)
        found.append(
            TermFigures(
                entry.name,
                _lines(rule, entry),
                _information_value(rule, entry.part) if is_first else None,
                _shape(entry.part, curve) if is_first else None,
                curve.round(6).tolist(),
                card.fallbacks(rule, entry.part),
            )
        )
        described.add(term.subject)
    return found


def _label_totals(rule: Record, part: Weighted) -> tuple[np.ndarray, np.ndarray] | None:
    """The bad and the good rows on each line, and last on no line."""
    if not part.bad or len(part.bad) != len(part.rows) or part.term.is_per_unit:
        return None
    bad, rows = np.array(part.bad), np.array(part.rows)
    if not part.term.has_levels:
        every = rule.training.profiles.get(part.term.columns[0], Profile())
        bad, rows = (
            np.r_[own, max(sum(whole) - own.sum(), 0)]
            for own, whole in ((bad, every.bad), (rows, every.rows))
        )
    return (bad, rows - bad) if bad.any() and (rows > bad).any() and (rows >= bad).all() else None


def _lines(rule: Record, entry: card.Entry) -> list[LineFigures]:
    """The figures of a term's lines. One with very few rows gets none that tell their labels."""
    totals = _label_totals(rule, entry.part)
    evidence = log_ratios(totals[1], totals[0]).tolist() if totals else [None] * len(entry.lines)
    return [
        LineFigures(
            line.condition,
            line.weights,
            line.rows,
            *((line.bad_rate, woe) if (line.rows or 0) >= FEWEST else (None, None)),
        )
        for line, woe in zip(entry.lines, evidence, strict=False)
    ]


def _information_value(rule: Record, part: Weighted) -> float | None:
    """The information value of a term's lines, or if it has ramps, of its column."""
    if part.term.gives_its_weights:
        totals = _label_totals(rule, part)
        return divergence(*totals) if totals else None
    profile = rule.training.profiles.get(part.term.subject, Profile())
    if len(profile.bad) != len(profile.rows) or not 0 < sum(profile.bad) < sum(profile.rows):
        return None
    return divergence(np.array(profile.bad), np.maximum(np.subtract(profile.rows, profile.bad), 0))


def _curve(rule: Record, name: str) -> np.ndarray:
    profile = rule.training.profiles.get(name, Profile())
    parts = [
        p
        for p in rule.formula.terms
        if p.term.columns == (name,) and isinstance(p.term, Ranges | Product)
    ]
    if not (parts and profile.within) or rule.objective.n_scores > 1:
        return np.empty(0)
    grid = np.linspace(*profile.within, _CURVE_POINTS)
    codes = [
        code for p in parts if isinstance(p.term, Ranges) for own in p.term.codes for code in own
    ]
    grid = np.where(np.isin(grid, codes), np.nextafter(grid, np.inf), grid)
    with np.errstate(over="ignore", invalid="ignore"):
        added = Formula((0.0,), tuple(parts), 0.0).scores(
            Chunk({name: grid}, {}, np.arange(len(grid)))
        )
    return added[0] if np.isfinite(added).all() else np.empty(0)


def _shape(part: Weighted, curve: np.ndarray) -> str | None:
    if isinstance(part.term, Ranges) and len(part.weights) == 1:
        curve = np.array(part.weights[0][: len(part.term.cuts) + 1])
    if not len(curve):
        return None
    ways = np.sign(np.diff(curve)).astype(int)
    ways = ways[ways != 0]
    return _SHAPES.get(tuple(ways[np.diff(ways, prepend=0) != 0].tolist()), "turning several times")
