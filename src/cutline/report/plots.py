"""The figures of the reviewer's page."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cutline.certifying.tally import Tally
from cutline.report.colours import BLUE, GREY, RED
from cutline.rule.formula import Formula, Weighted
from cutline.rule.model import Rule
from cutline.rule.words.card import conditions, kinds_of, term_name
from cutline.rule.words.figures import visible
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Coded, DigitFeature

MOST_COLUMN_PLOTS = 60

_MOST_BARS = 25
_MOST_CLASSES = 10
_MOST_DOTS = 1500


def _axes(title: str, height: float = 3.2, width: float = 4.8) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    figure.suptitle(_short(title, 55), x=0.02, ha="left", fontweight="bold", fontsize="medium")
    return figure, figure.subplots()


def _short(text: str, most: int = 28) -> str:
    text = visible(text)
    return text if len(text) <= most else text[: most - 1] + "\u2026"


def _few(sample: Chunk) -> Chunk:
    return sample.take(np.arange(0, len(sample), len(sample) // _MOST_DOTS + 1))


def cost_by_cut_off(rule: Rule, tally: Tally) -> Figure:
    order = np.argsort(tally.value)
    scores, goal = tally.value[order], rule.goal
    bad, good = (np.cumsum((tally.count * (tally.truth == label))[order]) for label in (0, 1))
    last_of_ties = np.flatnonzero(np.append(np.diff(scores) > 0, True))
    at = last_of_ties[:: len(last_of_ties) // _MOST_DOTS + 1]
    accepted, rejected = bad[-1] - bad[at], good[at]
    if goal.max_false_accept is None:
        figure, axes = _axes("Cost against cut-off")
        costs = accepted * goal.cost_false_accept + rejected * goal.cost_false_reject
        axes.step(scores[at], costs / tally.count.sum(), where="post")
        axes.set_ylabel("cost per row")
    else:
        figure, axes = _axes("Mistakes against cut-off")
        axes.step(
            scores[at], accepted / max(bad[-1], 1), where="post", color=RED, label="false accepts"
        )
        axes.step(
            scores[at], rejected / max(good[-1], 1), where="post", color=BLUE, label="false rejects"
        )
        axes.set_ylabel("share of the class")
    axes.axvline(rule.threshold, color=GREY, linestyle="--", label="the rule's cut-off")
    axes.set(xlabel="cut-off", ylim=(0, None))
    axes.legend()
    return figure


def residuals(rule: Rule, sample: Chunk) -> Figure:
    few, (figure, axes) = _few(sample), _axes("Residuals of training rows")
    predicted = rule.formula.scores(few)[0]
    axes.scatter(predicted, few.numbers[rule.target.name] - predicted, s=6, alpha=0.5, linewidths=0)
    if (band := rule.guarantee.bound) is not None:
        axes.axhspan(-band, band, color=GREY, alpha=0.15, label="guaranteed band")
        axes.legend()
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel="prediction", ylabel="actual less prediction")
    return figure


def has_boundary(rule: Rule) -> bool:
    inputs = [column.kind for column in rule.columns if column.kind != "ignored"]
    return (
        2 <= len(rule.target.labels) <= _MOST_CLASSES
        and len(inputs) == 2
        and "category" not in inputs
    )


def boundary(rule: Rule, sample: Chunk) -> Figure:
    few, (figure, axes) = _few(sample), _axes("The boundary, among training rows")
    across, up = (column.name for column in rule.columns if column.kind != "ignored")
    spans = (
        np.linspace(np.nanmin(sample.numbers[n]), np.nanmax(sample.numbers[n]), 250)
        for n in (across, up)
    )
    x, y = np.meshgrid(*spans)
    grid = Chunk({across: x.ravel(), up: y.ravel()}, {}, np.arange(x.size))
    given = rule.formula.classes(rule.formula.scores(grid)).reshape(x.shape)
    truth = rule.target.classes(few)
    colours = (
        [RED, BLUE] if len(rule.target.labels) == 2 else colormaps["tab10"](range(_MOST_CLASSES))
    )
    dots = []
    for at, colour in zip(range(len(rule.target.labels)), colours, strict=False):
        axes.contourf(x, y, given == at, levels=[0.5, 1.5], colors=[colour], alpha=0.15)
        own = truth == at
        dots.append(
            axes.scatter(
                few.numbers[across][own], few.numbers[up][own], s=7, color=colour, linewidths=0
            )
        )
    figure.legend(
        dots, [_short(label.text, 14) for label in rule.target.labels], loc="outside right center"
    )
    axes.set(xlabel=_short(across), ylabel=_short(up))
    return figure


def column_plots(rule: Rule, sample: Chunk) -> Iterator[tuple[str, Figure]]:
    """What each column adds to the score by itself, the columns that matter most first."""
    by_column: dict[str, list[Weighted]] = {}
    for part in sorted(rule.formula.terms, key=lambda part: -part.spread):
        if isinstance(part.term, DigitFeature):
            by_column[term_name(part.term, {})] = [part]
        elif len(part.term.columns) == 1:
            by_column.setdefault(part.term.columns[0], []).append(part)
    for name, parts in list(by_column.items())[:MOST_COLUMN_PLOTS]:
        draw = _bars if isinstance(parts[0].term, Coded) else _curve
        yield name, draw(rule, name, parts, sample)


def _unit(rule: Rule) -> str:
    return "points" if rule.formula.whole_points else "adds to the score"


def _bars(rule: Rule, name: str, parts: list[Weighted], sample: Chunk) -> Figure:
    term, weights = parts[0].term, np.array(parts[0].weights)[:_MOST_CLASSES, :_MOST_BARS]
    assert isinstance(term, Coded)
    shares = np.bincount(term.levels(sample), minlength=term.width) / len(sample)
    names = [
        f"{_short(text)} ({share:.0%})"
        for text, share in zip(conditions(term, kinds_of(rule)), shares, strict=True)
    ]
    figure, axes = _axes(name, height=max(2.2, 1.1 + 0.24 * weights.shape[1]))
    places, thickness = np.arange(weights.shape[1]), 0.7 / len(weights)
    for at, own in enumerate(weights):
        axes.barh(places + (at - (len(weights) - 1) / 2) * thickness, own, thickness)
    axes.set_yticks(places, names[:_MOST_BARS])
    axes.set_xlabel(_unit(rule))
    axes.invert_yaxis()
    if rule.formula.whole_points:  # One scale, so that columns can be compared.
        axes.set_xlim(0, max(max(part.weights[0]) for part in rule.formula.terms))
    return figure


def _curve(rule: Rule, name: str, parts: list[Weighted], sample: Chunk) -> Figure:
    few, (figure, axes) = _few(sample), _axes(name, height=2.2)
    term = parts[0].term
    values = term.values(few) if isinstance(term, DigitFeature) else few.numbers[name]
    alone = Formula((0.0,) * len(rule.formula.intercepts), tuple(parts), 0.0)
    order, is_date = np.argsort(values), kinds_of(rule).get(name) == "date"
    order = order[~np.isnan(values[order])]
    across = (values[order] * 86_400).astype("datetime64[s]") if is_date else values[order]
    axes.plot(across, alone.scores(few)[:_MOST_CLASSES, order].T)
    axes.xaxis.set_major_locator(AutoDateLocator(maxticks=5) if is_date else MaxNLocator(5))
    axes.set_ylabel(_unit(rule))
    return figure
