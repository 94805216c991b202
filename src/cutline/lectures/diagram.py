"""The learning diagram, which gains a part at each stage of the course."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline.lectures.drawing import arrow, caption, heading
from cutline.lectures.lesson import Lesson, Slides
from cutline.report.colours import BLUE, GOLD, GREEN, GREY, RED


@dataclass(frozen=True)
class _Stage:
    title: str
    colour: str
    point: str


@dataclass(frozen=True)
class _Box:
    stage: str
    place: tuple[float, float]
    name: str
    symbols: str


_STAGES = {
    "plain": _Stage(
        "the plain diagram",
        BLUE,
        r"From the examples alone, $\mathcal{A}$ picks a $g$ in $\mathcal{H}$ to stand for $f$.",
    ),
    "distribution": _Stage(
        "with the input distribution",
        GREEN,
        r"One distribution gives both the examples and the points on which $g$ is judged.",
    ),
    "error": _Stage(
        "with the error measure",
        GOLD,
        r"The error measure says what $g \approx f$ means, and what $\mathcal{A}$ makes small.",
    ),
    "noisy": _Stage(
        "with a noisy target",
        RED,
        r"Equal inputs can have different outputs: $y$ is drawn from $P(y \mid \mathbf{x})$.",
    ),
}

_F = r"$f: \mathcal{X} \to \mathcal{Y}$"
_EXAMPLES = r"$(\mathbf{x}_1, y_1), \ldots, (\mathbf{x}_N, y_N)$"
_NOISY = r"$P(y \mid \mathbf{x})$, or $f(\mathbf{x})$ plus noise"
_BOXES = (
    ("target", _Box("plain", (0.17, 0.88), "Unknown target function", _F)),
    ("examples", _Box("plain", (0.17, 0.58), "Training examples", _EXAMPLES)),
    ("set", _Box("plain", (0.17, 0.1), "Hypothesis set", r"$\mathcal{H}$")),
    ("algorithm", _Box("plain", (0.48, 0.26), "Learning algorithm", r"$\mathcal{A}$")),
    ("final", _Box("plain", (0.85, 0.26), "Final hypothesis", r"$g \approx f$")),
    ("inputs", _Box("distribution", (0.85, 0.88), "Input distribution", r"$P(\mathbf{x})$")),
    ("error", _Box("error", (0.65, 0.54), "Error measure", r"$\mathrm{e}(h(\mathbf{x}), y)$")),
    ("target", _Box("noisy", (0.17, 0.88), "Unknown target distribution", _NOISY)),
)
"""A later box takes the place of an earlier one with its key."""

_ARROWS = {
    ("target", "examples"): "",
    ("examples", "algorithm"): "",
    ("set", "algorithm"): "",
    ("algorithm", "final"): "",
    ("inputs", "examples"): r"$\mathbf{x}_1, \ldots, \mathbf{x}_N$",
    ("inputs", "final"): r"$\mathbf{x}$",
    ("error", "algorithm"): "",
    ("error", "final"): "",
}

_GLOSSARY = (
    ("stage", "symbol", "meaning"),
    ("plain", "f: X -> Y", "the unknown target function"),
    ("", "(x1, y1) ... (xN, yN)", "the training examples"),
    ("", "H", "the hypothesis set: every h that could be chosen"),
    ("", "A", "the learning algorithm, which chooses"),
    ("", "g", "the final hypothesis, which should be close to f"),
    ("distribution", "P(x)", "the source of the inputs, in training and in use"),
    ("error", "e(h(x), y)", "what it costs to answer h(x) when the truth is y"),
    ("noisy", "P(y | x)", "the target as a distribution: f plus noise"),
)


def run(rng: np.random.Generator) -> Lesson:
    return Lesson("The learning diagram", [], SLIDES, glossary=_GLOSSARY)


def _draw_box(axes: Any, box: _Box, colour: str) -> Any:
    """Returns the box's outline, at which arrows stop."""
    frame = {"boxstyle": "round,pad=0.5", "facecolor": (colour, 0.1), "edgecolor": colour}
    look = {"ha": "center", "va": "center", "fontsize": 18, "linespacing": 1.5}
    text = axes.text(*box.place, f"{box.name}\n{box.symbols}", bbox=frame | {"lw": 2}, **look)
    return text.get_bbox_patch()


def _draw_parts(figure: Any, colours: dict[str, str]) -> None:
    """The boxes of the stages that have a colour, and the arrows between them."""
    axes = figure.subplots()
    axes.set_axis_off()
    boxes = {key: box for key, box in _BOXES if box.stage in colours}
    outlines = {key: _draw_box(axes, box, colours[box.stage]) for key, box in boxes.items()}
    for (start, end), label in _ARROWS.items():
        if start in boxes:
            ends = boxes[start].place, boxes[end].place
            stops = {"patchA": outlines[start], "patchB": outlines[end], "shrinkA": 3, "shrinkB": 3}
            arrow(axes, *ends, GREY, linewidth=2, **stops)
            beside = {"xytext": (-8, 8), "textcoords": "offset points", "ha": "right"}
            axes.annotate(label, np.mean(ends, axis=0), fontsize=20, **beside)


def _draw_stage(name: str, _: None, figure: Any) -> None:
    """The new part is in colour, and earlier ones are grey."""
    stage, earlier = _STAGES[name], list(_STAGES)[: list(_STAGES).index(name)]
    heading(figure, f"Learning: {stage.title}")
    _draw_parts(figure, dict.fromkeys(earlier, GREY) | {name: stage.colour})
    caption(figure, stage.point)


def _draw_whole(_: None, figure: Any) -> None:
    from matplotlib.patches import Patch

    _draw_parts(figure, {name: stage.colour for name, stage in _STAGES.items()})
    keys = [
        Patch(facecolor=(stage.colour, 0.1), edgecolor=stage.colour, label=f"{at}. {stage.title}")
        for at, stage in enumerate(_STAGES.values(), 1)
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), fontsize=13)


SLIDES: Slides = {"whole": _draw_whole, **{name: partial(_draw_stage, name) for name in _STAGES}}
