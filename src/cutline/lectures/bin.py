"""A sample of marbles says something, though nothing certain, about its bin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from cutline.arguments import parse_rate
from cutline.bounds import hoeffding_tail
from cutline.figures import figure as as_text
from cutline.figures import percent
from cutline.lectures.drawing import (
    E_IN,
    E_OUT,
    STRAYS,
    caption,
    counted,
    heading,
    legend_below,
    plain_ticks,
    up_to_one,
)
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.lectures.marbles import Bin, draw_bin
from cutline.report.colours import BLUE, GREY, RED

_HYPOTHESES = {"1": 0.6, "2": 0.25, "3": 0.45, "M": 0.3}
"""The subscript of each hypothesis in the picture, and its E_out."""

_MOST_STEMS = 40


@dataclass(frozen=True)
class _Found:
    shares: np.ndarray
    """The share of samples with each count of red."""
    epsilon: float
    bin: Bin
    hypotheses: dict[str, Bin]


def _exact_tail(epsilon: Any, points: int, mu: float) -> Any:
    """P(|nu - mu| > epsilon). The hair's breadth keeps a tie from counting as a stray."""
    low = np.ceil(points * (mu - epsilon) - 1e-9) - 1
    high = np.floor(points * (mu + epsilon) + 1e-9)
    below = np.where(low < 0, 0.0, bdtr(np.maximum(low, 0), points, mu))
    return below + bdtrc(np.minimum(high, points), points, mu)


def strays(shares: np.ndarray, mu: float, epsilon: float) -> Any:
    """The share of samples with |nu - mu| > epsilon, given the share with each count."""
    return shares @ (np.abs(np.linspace(0, 1, shares.shape[-1]) - mu) > epsilon + 1e-12)


def run(
    rng: np.random.Generator,
    runs: int = 100_000,
    points: int = 100,
    mu: float = 0.55,
    epsilon: float = 0.1,
) -> Lesson:
    mu, epsilon = parse_rate(mu, "--mu"), parse_rate(epsilon, "--epsilon")
    shares = np.bincount(rng.binomial(points, mu, runs), minlength=points + 1) / runs
    no_red = (1 - mu) ** points
    results = [
        Result(
            "simulated",
            f"Strays by more than {epsilon:g}: simulated",
            float(strays(shares, mu, epsilon)),
        ),
        Result("exact", "  exact", float(_exact_tail(epsilon, points, mu)), "binomial"),
        Result(
            "hoeffding",
            "  Hoeffding's bound",
            hoeffding_tail(epsilon, points),
            "2 exp(-2 epsilon^2 N)",
        ),
        Result("no_red", "Chance of no red at all", no_red, "(1 - mu)^N"),
        Result(
            "no_red_in_1000",
            "  in some of 1,000 samples",
            float(-np.expm1(1000 * np.log1p(-no_red))),
        ),
    ]
    shown = Bin.sampled(rng, mu, points)
    bins = {name: Bin.sampled(rng, e_out, points) for name, e_out in _HYPOTHESES.items()}
    title = f"{counted(points, 'marble')} from a bin that is {percent(mu, 6)} red"
    return Lesson(title, results, SLIDES, _Found(shares, epsilon, shown, bins))


def _draw_samples(axes: Any, found: _Found) -> None:
    points, mu, seen = len(found.shares) - 1, found.bin.mu, np.flatnonzero(found.shares)
    near = np.clip([mu - found.epsilon, mu + found.epsilon], 0, 1)
    axes.axvspan(*near, color=GREY, alpha=0.2, linewidth=0, label=r"$\mu \pm \epsilon$")
    axes.axvline(mu, color="black", linestyle=":", zorder=4, label=r"$\mu$")
    nu, shares = seen / points, found.shares[seen]
    axes.vlines(nu, 0, shares, color=BLUE, linewidth=2, clip_on=False, zorder=3)
    if points <= _MOST_STEMS:
        axes.plot(nu, shares, "o", color=BLUE, clip_on=False, zorder=3)
    low, high = min(near[0], nu[0]), max(near[1], nu[-1])
    is_narrow, margin = high - low < 0.1, (high - low) / 4 + 1 / points
    axes.set_xlim(np.clip([low - margin, high + margin], 0, 1) if is_narrow else (0, 1))
    axes.locator_params("x", nbins=2)
    axes.set(ylim=(0, None), title="Where samples fall")
    axes.set(xlabel=r"$\nu$, the sample's share of red", ylabel="share of samples")


def _draw_tails(axes: Any, found: _Found) -> None:
    points, mu = len(found.shares) - 1, found.bin.mu
    grid = np.linspace(0, min(1, 2.2 / np.sqrt(points)), 400)
    bound = up_to_one([hoeffding_tail(epsilon, points) for epsilon in grid])
    exact = _exact_tail(grid, points, mu)
    simulated = [strays(found.shares, mu, epsilon) or np.nan for epsilon in grid[::20]]
    axes.semilogy(grid, bound, color=RED, linewidth=2, label=r"Hoeffding: $2e^{-2\epsilon^2 N}$")
    axes.semilogy(grid, np.where(exact > 0, exact, np.nan), color=GREY, label="exact")
    axes.semilogy(grid[::20], simulated, "o", color=BLUE, label="simulated")
    axes.set(xlabel=r"tolerance, $\epsilon$", ylabel=STRAYS, title="The chance of straying")
    axes.set_ylim(np.clip(axes.get_ylim()[0], 1e-6, 0.08), 1.3)
    axes.locator_params("x", nbins=3)
    plain_ticks(axes.yaxis)


def _draw_one_bin(axes: Any, bin: Bin) -> None:
    draw_bin(axes, bin, rf"Bin: $\mu$ = {bin.mu:g}", rf"Sample: $\nu$ = {as_text(bin.nu)}")


def _draw_bound(found: _Found, figure: Any) -> None:
    left, middle, right = figure.subplots(1, 3, width_ratios=[4, 5, 5])
    _draw_one_bin(left, found.bin)
    _draw_samples(middle, found)
    _draw_tails(right, found)
    legend_below(figure, middle, right)


def _draw_marbles(found: _Found, figure: Any) -> None:
    _draw_one_bin(figure.subplots(), found.bin)
    caption(figure, r"The bin's share of red, $\mu$, is unknown. The sample's, $\nu$, is seen.")


def _draw_hypotheses(found: _Found, figure: Any) -> None:
    heading(figure, "One bin for each hypothesis: a marble is red where the hypothesis is wrong")
    *first, gap, last = figure.subplots(1, 5, width_ratios=[5, 5, 5, 1, 5])
    best = min(found.hypotheses.values(), key=lambda bin: bin.nu)
    for axes, (name, bin) in zip((*first, last), found.hypotheses.items(), strict=True):
        e_in = f"{E_IN}$(h_{name})$ = {as_text(bin.nu)}"
        chosen = "\nlowest: chosen as $g$" if bin is best else ""
        draw_bin(axes, bin, f"{E_OUT}$(h_{name})$ = {bin.mu:g}", e_in + chosen)
    gap.text(0.5, 0.6, r"$\cdots$", ha="center", fontsize=26)
    gap.set_axis_off()
    caption(
        figure,
        "Any of the $M$ samples could mislead, so "
        r"$\mathbb{P}[\,|E_\mathrm{in}(g) - E_\mathrm{out}(g)| > \epsilon\,]"
        r" \leq 2Me^{-2\epsilon^2 N}$",
    )


SLIDES: Slides = {"bound": _draw_bound, "marbles": _draw_marbles, "hypotheses": _draw_hypotheses}
