"""Pictures of a least-squares line and plane, with their residuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.lectures.plane import linear
from cutline.report.colours import BLUE, GREEN, RED
from cutline.solvers.rows import Rows

_MOST_SHOWN = 100


def draw_line(axes: Any, rows: Rows, w: np.ndarray, labels: Sequence[str]) -> None:
    rows = rows.take(slice(_MOST_SHOWN))
    ends = np.array([rows.X.min(axis=0), rows.X.max(axis=0)])
    axes.vlines(rows.X[:, 0], rows.y, rows.scores(w), color=RED, linewidth=1, label="residual")
    axes.plot(rows.X[:, 0], rows.y, "o", color=BLUE, markersize=5)
    axes.plot(ends, linear(w)(ends), color=GREEN, linewidth=2.5, label="least squares")
    axes.set(xlabel=labels[0], ylabel=labels[1])


def draw_plane(axes: Any, rows: Rows, w: np.ndarray, labels: Sequence[str]) -> None:
    """On three-dimensional axes."""
    rows = rows.take(slice(_MOST_SHOWN))
    corners = np.meshgrid(*zip(rows.X.min(axis=0), rows.X.max(axis=0), strict=True))
    axes.plot_surface(*corners, linear(w)(np.dstack(corners)), color=GREEN, alpha=0.25, shade=False)
    for (a, b), y, fitted in zip(rows.X, rows.y, rows.scores(w), strict=True):
        axes.plot([a, a], [b, b], [y, fitted], color=RED, linewidth=1)
    axes.scatter(*rows.X.T, rows.y, color=BLUE, depthshade=False)
    for axis, label in zip((axes.xaxis, axes.yaxis, axes.zaxis), labels, strict=True):
        axis.set_label_text(label)
        axis.labelpad = 8
    axes.locator_params(nbins=3)
    axes.locator_params("y", nbins=4, steps=[1, 2, 10])
    # A tick in the near corner would run into the other axis's.
    low, high = axes.get_ylim()
    axes.set_yticks([y for y in axes.get_yticks() if low + (high - low) / 5 < y <= high])
    axes.tick_params(labelsize=12, pad=1)
    axes.view_init(14, -118)
    axes.set_box_aspect(None, zoom=0.92)  # The layout leaves no room for labels in 3D.
