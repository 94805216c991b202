"""The look of a slide, and the symbols and small parts that slides share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from cutline.figures import figure as as_text

E_IN, E_OUT = r"$E_\mathrm{in}$", r"$E_\mathrm{out}$"
STRAYS = r"$\mathbb{P}[\,|\nu - \mu| > \epsilon\,]$"

_FONT_SIZE = 15
_SLIDE_STYLE: Any = {
    "text.parse_math": True,
    "mathtext.fontset": "cm",
    "svg.fonttype": "path",  # Few readers have the fonts of the symbols.
    "axes.labelsize": 16,
    "axes.titlesize": 16,
    "axes.titlepad": 10,
    "xtick.major.pad": 7,  # Keeps the two labels at a corner apart.
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
}


@contextmanager
def slide_style() -> Iterator[None]:
    import matplotlib

    from cutline.report.style import styled

    with styled(_FONT_SIZE), matplotlib.rc_context(_SLIDE_STYLE):
        yield


def heading(figure: Any, title: str) -> None:
    figure.suptitle(title, x=0.01, ha="left", fontweight="bold")


def caption(figure: Any, text: str) -> None:
    """A line or two under the whole slide. It takes the place of a legend there."""
    figure.supxlabel(text, fontsize=17, linespacing=1.5)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def legend_below(figure: Any, *panels: Any, columns: int | None = None, note: str = "") -> None:
    """One legend for these panels, with each label once."""
    entries = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    layout = {"loc": "outside lower center", "ncols": columns or len(entries)}
    figure.legend(entries.values(), entries, title=note, **layout)


def plain_ticks(axis: Any) -> None:
    """Label a logarithmic axis with ordinary numbers."""
    axis.set_major_formatter(lambda value, _: as_text(value))
    axis.set_minor_formatter("")


def size_ticks(axes: Any, sizes: np.ndarray) -> None:
    """A logarithmic axis of sample sizes, which may span too little to hold two powers of 10."""
    axes.set_xlabel("training points, $N$")
    if sizes[-1] < 10 * sizes[0]:
        axes.set_xticks(np.unique(sizes[[0, -1]]))
    plain_ticks(axes.xaxis)


def whole_ticks(axis: Any) -> None:
    axis.get_major_locator().set_params(integer=True, min_n_ticks=1)


def up_to_one(bounds: Sequence[float] | np.ndarray) -> np.ndarray:
    """A bound on a chance, left undrawn where it passes 1 and so says nothing."""
    return np.where(np.less_equal(bounds, 1), bounds, np.nan)


def arrow(axes: Any, start: Any, end: Any, colour: str, **look: Any) -> None:
    look = {"linewidth": 3, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 22} | look
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour, **look})


def table(axes: Any, cells: Sequence[Sequence[str]], widths: Sequence[float] | None = None) -> None:
    drawn = axes.table(
        cells, colWidths=widths, cellLoc="center", bbox=(0, 0, 1, 1), edges="horizontal"
    )
    drawn.auto_set_font_size(False)
    axes.set_axis_off()
