"""Pictures of where rows lie. They are drawn from aggregates, never from single rows."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cutline.report.aggregates import (
    FEWEST,
    crowded_cells,
    quantile_bands,
    round_grid,
)
from cutline.report.charts import short
from cutline.report.colours import BLUE, GREY, RED
from cutline.rule.record import Record
from cutline.tables.chunk import Chunk

_MOST_CLASSES = 10
_STEPS = 400
_ROWS_FOR_DECILES = 300
_LARGEST_DOT = 90


def _axes(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 3.2))
    figure.suptitle(title, x=0.02, ha="left", fontweight="bold", fontsize="medium")
    return figure, figure.subplots()


def _one_per_group(rule: Record, sample: Chunk) -> Chunk:
    """A random row of each group, since several of one person are no crowd to hide in."""
    if not (key := rule.training.keys) or key.column not in {*sample.numbers, *sample.texts}:
        return sample
    order = np.random.default_rng(0).permutation(len(sample))  # A first row may be untypical.
    keys = sample.cell_keys(key.column)[order]
    return sample.take(order[np.unique(keys, return_index=True)[1]])


def residuals(rule: Record, sample: Chunk) -> Figure:
    rows, (figure, axes) = _one_per_group(rule, sample), _axes("Residuals")
    predicted = rule.formula.scores(rows)[0]
    tails = [25] if len(rows) < _ROWS_FOR_DECILES else [10, 25]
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
    figure.legend(keys, [short(label.text, 14) for label in labels], loc="outside right center")
    figure.supxlabel(
        f"A dot's area counts the rows near it, if {FEWEST} or more.", fontsize="small", color=GREY
    )
    axes.set(xlabel=short(across), ylabel=short(up))
    return figure
