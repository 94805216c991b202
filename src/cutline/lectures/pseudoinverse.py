"""Least squares projects y on the columns of X, and of equally good weights takes the shortest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.errors import CutlineError
from cutline.figures import figure as as_text
from cutline.lectures import plane
from cutline.lectures.drawing import E_IN, arrow, caption, legend_below
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.report.colours import BLUE, GOLD, GREEN, GREY, RED

_TARGET = np.array([0.5, 2.0, -1.0])
"""The weights of 1, x1 and x2."""

_COPY = 2
"""The dependent column, x3, is x1 times this."""


@dataclass(frozen=True)
class _Solved:
    """Least squares by singular values."""

    X: np.ndarray
    y: np.ndarray
    w: np.ndarray
    singular_values: np.ndarray
    rank: int

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray) -> "_Solved":
        U, s, Vt = np.linalg.svd(X, full_matrices=False)
        # Rounding leaves a trace of a singular value that is truly 0.
        kept = s > s[0] * max(X.shape) * np.finfo(float).eps
        return cls(X, y, Vt[kept].T @ (U[:, kept].T @ y / s[kept]), s * kept, int(kept.sum()))

    def e_in(self, w: np.ndarray) -> float:
        return float(np.mean((self.X @ w - self.y) ** 2))


@dataclass(frozen=True)
class _Found:
    normal: np.ndarray
    """The weights from the normal equations."""
    independent: _Solved
    dependent: _Solved


def _projection_results(normal: np.ndarray, solved: _Solved) -> list[Result]:
    X, y = solved.X, solved.y
    fitted, residual = X @ solved.w, y - X @ solved.w
    squares = [float(own @ own) for own in (fitted, residual, y)]
    leaning = np.abs(X.T @ residual).max()
    return [
        Result("weights_normal", "Weights: normal equations", normal.tolist(), "(X'X)^-1 X'y"),
        Result("weights_svd", "  singular values", solved.w.tolist(), "V S^+ U'y: the same"),
        Result("singular_values", "Singular values of X", solved.singular_values.tolist()),
        Result("orthogonality", "Largest of X'(y - Xw)", leaning, "0: a right angle"),
        Result("squared_lengths", "|Xw|^2, |y - Xw|^2, |y|^2", squares, "two add up to the third"),
        Result("e_in", "E_in", solved.e_in(solved.w), "|y - Xw|^2 / N"),
    ]


def _dependent_results(normal: np.ndarray, solved: _Solved) -> list[Result]:
    shortest, other, parts = solved.w, np.append(normal, 0), 1 + _COPY**2
    split = f"w1 splits as 1/{parts} and {_COPY}/{parts}"
    lengths = np.linalg.norm([shortest, other], axis=1).tolist()
    errors, values = [solved.e_in(shortest), solved.e_in(other)], solved.singular_values.tolist()
    return [
        Result("rank_dependent", f"With x3 = {_COPY} x1: rank", solved.rank, "X'X has no inverse"),
        Result("singular_values_dependent", "  singular values", values, "the last is 0"),
        Result("weights_shortest", "  shortest weights", shortest.tolist(), split),
        Result("weights_other", "  other weights", other.tolist(), "x3 left out"),
        Result("e_in_dependent", "  E_in of each", errors, "equal"),
        Result("lengths", "  length of each", lengths, "the first is the least"),
    ]


def run(rng: np.random.Generator, points: int = 20, sigma: float = 1.0) -> Lesson:
    if points <= len(_TARGET):
        raise CutlineError(f"--points must be at least {len(_TARGET) + 1}, one for each column.")
    X = np.column_stack([np.ones(points), plane.uniform_points(rng, points)])
    y = X @ _TARGET + rng.normal(0, sigma, points)
    normal = np.linalg.solve(X.T @ X, X.T @ y)
    found = _Found(normal, _Solved.of(X, y), _Solved.of(np.column_stack([X, _COPY * X[:, 1]]), y))
    results = _projection_results(normal, found.independent)
    results += _dependent_results(normal, found.dependent)
    return Lesson(f"The pseudo-inverse, on {points:,} points", results, SLIDES, found)


def _draw_projection(axes: Any, solved: _Solved) -> None:
    """A sketch, since y has N dimensions. The lengths written on it are the real ones."""
    origin, foot, top = (0, 0), (5, 0), (5, 4)
    fitted = solved.X @ solved.w
    whole, along, left = map(as_text, np.linalg.norm([solved.y, fitted, solved.y - fitted], axis=1))
    axes.fill([-1.8, 6.4, 8.2, 0], [-2.1, -2.1, 1.2, 1.2], color=GREY, alpha=0.15, linewidth=0)
    for start, end, colour in ((origin, top, BLUE), (origin, foot, GREEN), (foot, top, RED)):
        arrow(axes, start, end, colour)
    axes.plot([4.55, 4.55, 5], [0, 0.45, 0.45], color="black", linewidth=1)
    axes.text(2.5, 2.3, f"$\\mathbf{{y}}$\nlength {whole}", color=BLUE, ha="right")
    axes.text(5.2, 2.3, f"$\\mathbf{{y}} - \\mathrm{{X}}\\mathbf{{w}}$\nlength {left}", color=RED)
    axes.text(0.8, -0.7, rf"$\mathrm{{X}}\mathbf{{w}}$, length {along}", color=GREEN)
    axes.text(-1.1, -1.8, r"the span of the columns of $\mathrm{X}$", color=GREY)
    axes.set(xlim=(-1.9, 8.3), ylim=(-3, 5), title="The fit is a projection (not to scale)")
    axes.set_axis_off()


def _draw_shortest(axes: Any, found: _Found) -> None:
    """The weights of x1 and of its copy. The other two are the same in every best fit."""
    shortest, other = found.dependent.w[[1, 3]], np.array([found.normal[1], 0])
    turn, reach = np.linspace(0, 2 * np.pi, 200), abs(other[0])
    e_in = as_text(found.dependent.e_in(found.dependent.w))
    axes.axline(shortest, other, color=GREY, linewidth=2.5, label=f"weights with {E_IN} = {e_in}")
    circle = np.linalg.norm(shortest) * np.array([np.cos(turn), np.sin(turn)])
    axes.plot(*circle, ":", color=GREEN, label="as long as the shortest")
    for w, colour, name in ((shortest, GREEN, "the shortest"), (other, GOLD, "without $x_3$")):
        arrow(axes, (0, 0), w, colour)
        axes.plot(*w, "o", color=colour, markersize=9, label=name)
    middle, around = shortest / 2 + other / 4, np.array([-0.9, 0.9]) * reach
    axes.set(xlim=middle[0] + around, ylim=middle[1] + around, aspect="equal")
    axes.set(xlabel="$w_1$, the weight of $x_1$", ylabel="$w_3$, the weight of $x_3$")
    axes.set_title(f"With $x_3 = {_COPY}x_1$, many weights fit equally")
    axes.locator_params(nbins=5)


def _draw_geometry(found: _Found, figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    _draw_projection(left, found.independent)
    _draw_shortest(right, found)
    legend_below(figure, right)


def _vector(w: np.ndarray) -> str:
    return f"({', '.join(map(as_text, w))})".replace("-", "\u2212")


def _draw_singular_values(found: _Found, figure: Any) -> None:
    panels = {
        "Columns $1, x_1, x_2$": (found.independent, f"$\\mathbf{{w}}$ = {_vector(found.normal)}"),
        f"With $x_3 = {_COPY}x_1$ too": (found.dependent, "no single answer"),
    }
    for axes, (name, (solved, normal)) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        values = solved.singular_values
        bars = axes.bar([f"$s_{at + 1}$" for at in range(len(values))], values, 0.6)
        axes.bar_label(bars, list(map(as_text, values)), padding=3)
        axes.margins(y=0.12)
        axes.set(xlabel=r"singular values of $\mathrm{X}$", ylabel="size")
        by_values = f"Singular values: $\\mathbf{{w}}$ = {_vector(solved.w)}"
        axes.set_title(f"{name}\nNormal equations: {normal}\n{by_values}", fontsize=14)
    caption(
        figure,
        r"Normal equations: $\mathrm{X^T X}\,\mathbf{w} = \mathrm{X^T}\mathbf{y}$."
        "\n"
        r"With $\mathrm{X = U S V^T}$: $\mathbf{w} = \mathrm{V S^\dagger U^T}\mathbf{y}$, "
        r"where $\mathrm{S}^\dagger$ inverts each singular value that is not 0.",
    )


SLIDES: Slides = {"projection": _draw_geometry, "singular": _draw_singular_values}
