"""The figures of the reviewer's page. They are drawn from aggregates, never from single rows."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cutline.certifying.tally import Tally
from cutline.figures import visible
from cutline.report.aggregates import (
    FEWEST,
    counts_up_to,
    crowded_cells,
    quantile_bands,
    round_grid,
    thinned,
)
from cutline.report.colours import BLUE, GREY, RED
from cutline.rule.formula import Formula, Weighted
from cutline.rule.record import Record
from cutline.tables.chunk import Chunk
from cutline.terms.digits import DigitFeature

MOST_COLUMN_PLOTS = 60

_MOST_BARS = 25
_MOST_CLASSES = 10
_STEPS = 400
_ROWS_FOR_DECILES = 300
_LARGEST_DOT = 90


def _axes(title: str, height: float = 3.2, width: float = 4.8) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    figure.suptitle(_short(title, 55), x=0.02, ha="left", fontweight="bold", fontsize="medium")
    return figure, figure.subplots()


def _short(text: str, most: int = 28) -> str:
    text = visible(text)
    return text if len(text) <= most else text[: most - 1] + "\u2026"


def _one_per_group(rule: Record, sample: Chunk) -> Chunk:
    """Several rows of one person are no crowd to hide in."""
    if not (key := rule.training.keys) or key.column not in {*sample.numbers, *sample.texts}:
        return sample
    order = np.random.default_rng(0).permutation(len(sample))  # A first row may be untypical.
    keys = sample.cell_keys(key.column)[order]
    return sample.take(order[np.unique(keys, return_index=True)[1]])


def _mistakes(rule: Record, tally: Tally) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Round cut-offs, with the false accepts and the false rejects at each."""
    one_each = np.unique(tally.case, return_index=True)[1] if tally.is_grouped else slice(None)
    values, counts = tally.value[one_each], tally.count[one_each]
    scores = np.repeat(values, np.minimum(counts, FEWEST + 1))
    grid = round_grid(scores, _STEPS, rule.formula.whole_points)
    cuts = thinned(grid, values, counts, FEWEST)
    bad, good = tally.of_label(0), tally.of_label(1)
    accepted = bad.count.sum() - counts_up_to(cuts, bad.value, bad.count)
    return cuts, accepted, counts_up_to(cuts, good.value, good.count)


def cost_by_cut_off(rule: Record, tally: Tally) -> Figure:
    (cuts, accepted, rejected), goal = _mistakes(rule, tally), rule.goal
    if goal.max_false_accept is None:
        figure, axes = _axes("Cost against cut-off")
        costs = accepted * goal.cost_false_accept + rejected * goal.cost_false_reject
        axes.plot(cuts, costs / tally.count.sum())
        axes.set_ylabel("cost per row")
    else:
        figure, axes = _axes("Mistakes against cut-off")
        bad, good = np.maximum(np.bincount(tally.truth, tally.count, 2), 1)
        axes.plot(cuts, accepted / bad, color=RED, label="false accepts")
        axes.plot(cuts, rejected / good, color=BLUE, label="false rejects")
        axes.set_ylabel("share of the class")
    axes.axvline(rule.threshold, color=GREY, linestyle="--", label="the rule's cut-off")
    axes.set(xlabel="cut-off", ylim=(0, None))
    axes.legend()
    return figure


def residuals(rule: Record, sample: Chunk) -> Figure:
    rows, (figure, axes) = _one_per_group(rule, sample), _axes("Residuals of training rows")
    predicted, tails = rule.formula.scores(rows)[0], [10, 25][len(rows) < _ROWS_FOR_DECILES :]
    percents = [*tails, 50, *(100 - tail for tail in reversed(tails))]
    edges, levels = quantile_bands(predicted, rows.numbers[rule.target.name] - predicted, percents)
    if (band := rule.guarantee.bound) is not None:
        axes.axhspan(-band, band, color=GREY, alpha=0.15, label="guaranteed band")
    if np.isnan(levels).all():
        axes.text(0.5, 0.7, "Too few rows to draw", ha="center", transform=axes.transAxes)
    else:
        for at, tail in enumerate(tails):
            low, high, label = levels[at], levels[-1 - at], f"middle {100 - 2 * tail}%"
            axes.stairs(high, edges, baseline=low, fill=True, fc=(BLUE, tail / 60), label=label)
        axes.stairs(levels[len(tails)], edges, baseline=None, color="black", label="median")
        figure.legend(loc="outside lower center", ncols=4, fontsize="small", columnspacing=1)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.use_sticky_edges = False
    axes.set(xlabel="prediction", ylabel="actual less prediction")
    return figure


def has_boundary(rule: Record) -> bool:
    inputs = [column.kind for column in rule.columns if column.is_input]
    return (
        2 <= len(rule.target.labels) <= _MOST_CLASSES
        and len(inputs) == 2
        and not rule.formula.cut_off_terms
        and "category" not in inputs
    )


def boundary(rule: Record, sample: Chunk) -> Figure:
    rows, (figure, axes) = _one_per_group(rule, sample), _axes("The boundary, among training rows")
    across, up = (column.name for column in rule.columns if column.is_input)
    frame = [round_grid(rows.numbers[name], _STEPS) for name in (across, up)]
    x, y = np.meshgrid(*frame)
    grid = Chunk({across: x.ravel(), up: y.ravel()}, {}, np.arange(x.size))
    given = rule.objective.decide(rule.formula.scores(grid), rule.threshold).reshape(x.shape)
    labels, truth = rule.target.labels, rule.target.classes(rows)
    colours = [RED, BLUE] if len(labels) == 2 else list(colormaps["tab10"](range(len(labels))))
    members = (rows.take(np.flatnonzero(truth == at)).numbers for at in range(len(labels)))
    cells = [
        crowded_cells(own[across], own[up], frame, at / len(labels))
        for at, own in enumerate(members)
    ]
    area = _LARGEST_DOT / max(counts.max(initial=FEWEST) for _, _, counts in cells)
    for at, (colour, (dots_x, dots_y, counts)) in enumerate(zip(colours, cells, strict=True)):
        axes.contourf(x, y, given == at, levels=[0.5, 1.5], colors=[colour], alpha=0.15)
        axes.scatter(dots_x, dots_y, s=area * counts, color=colour, alpha=0.75, lw=0, zorder=2)
    keys = [Patch(color=colour) for colour in colours]
    figure.legend(keys, [_short(label.text, 14) for label in labels], loc="outside right center")
    figure.supxlabel(
        f"A dot's area counts the rows near it, if {FEWEST} or more.", fontsize="small", color=GREY
    )
    axes.set(xlabel=_short(across), ylabel=_short(up))
    return figure


def column_plots(rule: Record, sample: Chunk) -> Iterator[tuple[str, Figure]]:
    """What each column adds to the score by itself, the columns that matter most first."""
    by_column: dict[str, list[Weighted]] = {}
    for part in sorted(rule.formula.terms, key=lambda part: -part.spread):
        if len(part.term.columns) == 1 or isinstance(part.term, DigitFeature):
            by_column.setdefault(part.term.subject, []).append(part)
    for name, parts in list(by_column.items())[:MOST_COLUMN_PLOTS]:
        draw = _bars if parts[0].term.gives_its_weights else _curve
        yield name, draw(rule, name, parts, sample)


def _unit(rule: Record) -> str:
    return "points" if rule.formula.whole_points else "adds to the score"


def _bars(rule: Record, name: str, parts: list[Weighted], sample: Chunk) -> Figure:
    term, weights = parts[0].term, np.array(parts[0].weights)[:_MOST_CLASSES, :_MOST_BARS]
    counts = np.bincount(term.values(sample), minlength=term.width)
    shares = ["few" if 0 < count < FEWEST else f"{count / len(sample):.0%}" for count in counts]
    names = [
        f"{_short(text)} ({share})"
        for text, share in zip(parts[0].conditions(rule.kinds), shares, strict=True)
    ]
    figure, axes = _axes(name, height=max(2.2, 1.1 + 0.24 * weights.shape[1]))
    places, thickness = np.arange(weights.shape[1]), 0.7 / len(weights)
    for at, own in enumerate(weights):
        axes.barh(places + (at - (len(weights) - 1) / 2) * thickness, own, thickness)
    axes.set_yticks(places, names[:_MOST_BARS])
    axes.set_xlabel(_unit(rule))
    axes.invert_yaxis()
    if rule.formula.whole_points:  # One scale, so that columns can be compared.
        axes.set_xlim(0, max(part.best for part in rule.formula.terms))
    return figure


def _curve(rule: Record, name: str, parts: list[Weighted], sample: Chunk) -> Figure:
    rows, (figure, axes) = _one_per_group(rule, sample), _axes(name, height=2.2)
    term, is_date = parts[0].term, rule.kinds.get(name) == "date"
    if isinstance(term, DigitFeature):
        grid = round_grid(term.values(rows), _STEPS)
        added = np.array(parts[0].weights) * grid
    else:
        grid = round_grid(rows.numbers[name], _STEPS)
        alone = Formula((0.0,) * len(rule.formula.intercepts), tuple(parts), 0.0)
        added = alone.scores(Chunk({name: grid}, {}, np.arange(len(grid))))
    axes.plot((grid * 86_400).astype("datetime64[s]") if is_date else grid, added[:_MOST_CLASSES].T)
    axes.xaxis.set_major_locator(AutoDateLocator(maxticks=5) if is_date else MaxNLocator(5))
    axes.set_ylabel(_unit(rule))
    return figure
