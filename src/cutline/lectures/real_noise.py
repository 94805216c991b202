"""A real-valued noisy target, y = f(x) + noise, and how near least squares comes to its floor."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.figures import figure as as_text
from cutline.lectures.drawing import E_IN, E_OUT, heading, legend_below, size_ticks
from cutline.lectures.lesson import Result
from cutline.report.colours import BLUE, GOLD, GREEN, GREY, RED

_TARGET = np.array([0.2, 0.8])
"""The weights of 1 and x."""

_MOST_DOTS = 400


@dataclass(frozen=True)
class RealNoise:
    sigma: float
    sizes: np.ndarray
    errors: np.ndarray
    """For each size, the mean of E_in and of E_out."""
    X: np.ndarray
    y: np.ndarray


def _design(inputs: np.ndarray, points: int) -> np.ndarray:
    """Columns 1 and x, with the points spread evenly over the inputs."""
    which = np.linspace(0, len(inputs) - 1, points).round().astype(int)
    return np.column_stack([np.ones(points), inputs[which]])


def _outputs(rng: np.random.Generator, X: np.ndarray, sigma: float) -> np.ndarray:
    return X @ _TARGET + rng.normal(0, sigma, len(X))


def _mean_errors(rng: np.random.Generator, X: np.ndarray, sigma: float, runs: int) -> np.ndarray:
    """E_in, and E_out exactly: the squared error at the same inputs, with fresh noise."""
    inverse, total = np.linalg.pinv(X), np.zeros(2)
    for _ in range(runs):
        y = _outputs(rng, X, sigma)
        fitted = X @ (inverse @ y)
        total += np.mean((fitted - y) ** 2), np.mean((fitted - X @ _TARGET) ** 2) + sigma**2
    return total / runs


def _expected_errors(sigma: float, points: Any) -> np.ndarray:
    share = np.minimum(len(_TARGET) / points, 1)
    return sigma**2 * np.array([1 - share, 1 + share])


def simulate(
    rng: np.random.Generator, inputs: np.ndarray, sizes: np.ndarray, sigma: float, runs: int
) -> RealNoise:
    errors = np.array([_mean_errors(rng, _design(inputs, n), sigma, runs) for n in sizes])
    X = _design(inputs, min(sizes[-1], _MOST_DOTS))
    return RealNoise(sigma, sizes, errors, X, _outputs(rng, X, sigma))


def results(found: RealNoise) -> list[Result]:
    e_in, e_out = found.errors[-1]
    low, high = map(as_text, _expected_errors(found.sigma, found.sizes[-1]))
    return [
        Result("real_floor", "y = f(x) + noise: the floor", found.sigma**2, "sigma^2"),
        Result("real_e_in", "  squared error of a line: E_in", e_in, f"{low}, sigma^2 (1 - 2/N)"),
        Result("real_e_out", "  E_out", e_out, f"{high}, sigma^2 (1 + 2/N)"),
    ]


def _draw_sample(axes: Any, found: RealNoise) -> None:
    ends = np.array([[1, -1], [1, 1]])
    x, f, g = ends[:, 1], ends @ _TARGET, ends @ np.linalg.pinv(found.X) @ found.y
    band = f - found.sigma, f + found.sigma
    axes.fill_between(x, *band, color=GREEN, alpha=0.15, linewidth=0, label=r"$f(x) \pm \sigma$")
    axes.plot(found.X[:, 1], found.y, "o", color=GREY, markersize=3.5, alpha=0.7, label="sample")
    axes.plot(x, f, color=GREEN, linewidth=4, label="target $f$: the mean of $y$")
    axes.plot(x, g, "--", color=GOLD, linewidth=2.5, label="least squares")
    axes.set(xlabel="$x$", ylabel="$y$", xticks=[-1, 0, 1], title="Equal inputs, different outputs")


def _draw_errors(axes: Any, found: RealNoise) -> None:
    grid = np.geomspace(found.sizes[0], found.sizes[-1], 100)
    theory = _expected_errors(found.sigma, grid)
    for at, (name, colour, sign) in enumerate(((E_IN, BLUE, "-"), (E_OUT, RED, "+"))):
        axes.semilogx(
            found.sizes,
            found.errors[:, at],
            "ox"[at],
            color=colour,
            mew=2,
            ms=8,
            label=f"mean {name}",
        )
        axes.semilogx(grid, theory[at], color=colour, label=rf"$\sigma^2 (1 {sign} 2/N)$")
    axes.axhline(found.sigma**2, color="black", linestyle="--", label=r"the floor, $\sigma^2$")
    axes.set(ylabel="mean squared error")
    axes.set_title(f"{E_OUT} falls to the noise, and no further")
    size_ticks(axes, found.sizes)


def draw(found: RealNoise, figure: Any) -> None:
    heading(figure, rf"A real-valued target: $y = f(x)$ + noise, with $\sigma$ = {found.sigma:g}")
    left, right = figure.subplots(1, 2)
    _draw_sample(left, found)
    _draw_errors(right, found)
    legend_below(figure, left, right, columns=5)
