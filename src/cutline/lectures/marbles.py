"""Pictures of a bin of marbles and of a sample from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.lectures.drawing import arrow
from cutline.report.colours import GREY, RED

_SIDE, _MOST_SHOWN = 10, 100
_PALE_GREEN = "#a5dbb7"
"""Much lighter than the red, for those who cannot tell the hues apart."""


@dataclass(frozen=True)
class Bin:
    """`marbles` stand for the bin in its picture. There and in `sample`, True is red."""

    mu: float
    marbles: np.ndarray
    sample: np.ndarray

    @classmethod
    def sampled(cls, rng: np.random.Generator, mu: float, points: int) -> "Bin":
        return cls(mu, rng.permutation(_SIDE**2) < round(mu * _SIDE**2), rng.random(points) < mu)

    @property
    def nu(self) -> float:
        return float(self.sample.mean())


def draw_bin(axes: Any, bin: Bin, above: str, below: str) -> None:
    """The bin, and under it the sample, each with its label."""
    rows, columns = np.divmod(np.arange(_SIDE**2), _SIDE)
    _draw_marbles(axes, columns + 0.25 + rows % 2 / 2, 0.6 + 0.87 * rows, bin.marbles, 0.94)
    axes.plot([-0.4, -0.4, 10.4, 10.4], [9.3, 0, 0, 9.3], color=GREY, linewidth=3)
    arrow(axes, (5, -0.3), (5, -1.9), GREY)
    bottom = _draw_sample(axes, bin.sample[:_MOST_SHOWN], top=-2.2)
    if len(bin.sample) > _MOST_SHOWN:
        axes.text(5.6, -1.1, f"first {_MOST_SHOWN}", va="center", color=GREY, fontsize=13)
    axes.text(5, 9.7, above, ha="center", va="bottom", fontsize=17)
    axes.text(5, bottom - 0.4, below, ha="center", va="top", fontsize=17)
    axes.set(xlim=(-1, 11), ylim=(bottom - 2.8, 12), aspect="equal")
    axes.set_axis_off()


def _draw_sample(axes: Any, sample: np.ndarray, top: float) -> float:
    """Returns where the picture ends."""
    across = _SIDE if len(sample) <= 3 * _SIDE else 2 * _SIDE
    (rows, columns), size = np.divmod(np.arange(len(sample)), across), _SIDE / across
    x = _SIDE / 2 + size * (columns - columns.max() / 2)
    _draw_marbles(axes, x, top - size * (rows + 0.5), sample, 0.9 * size)
    return float(top - size * (rows.max() + 1))


def _draw_marbles(axes: Any, x: np.ndarray, y: np.ndarray, red: np.ndarray, size: float) -> None:
    from matplotlib.collections import EllipseCollection

    places = {"offsets": np.column_stack([x, y]), "offset_transform": axes.transData}
    colours = np.where(red, RED, _PALE_GREEN).tolist()
    axes.add_collection(EllipseCollection(size, size, 0, units="xy", facecolors=colours, **places))
