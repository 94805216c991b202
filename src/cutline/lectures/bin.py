"""A sample of marbles says something, though nothing certain, about its bin."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from cutline.arguments import parse_rate
from cutline.bounds import hoeffding_tail
from cutline.lectures.lesson import Lesson, Result
from cutline.report.colours import GREY, RED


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
    return Lesson(
        f"{points:,} marbles from a bin that is {mu:.0%} red",
        results,
        partial(_draw, shares, mu, epsilon),
    )


def _draw(shares: np.ndarray, mu: float, epsilon: float, figure: Any) -> None:
    points, nu = len(shares) - 1, np.linspace(0, 1, len(shares))
    left, right = figure.subplots(1, 2)
    left.stairs(shares, np.append(nu, 1 + 1 / points) - 0.5 / points, fill=True)
    left.axvspan(mu - epsilon, mu + epsilon, color=GREY, alpha=0.15, label="\u03bc \u00b1 \u03b5")
    left.axvline(mu, color=RED, label="\u03bc")
    left.set(
        xlabel="\u03bd, the sample's share of red",
        ylabel="share of samples",
        title="Where samples fall",
    )
    left.legend()
    grid = np.linspace(0, min(1, 2.2 / np.sqrt(points)), 200)
    right.semilogy(
        grid, [hoeffding_tail(e, points) for e in grid], color=RED, label="Hoeffding's bound"
    )
    right.semilogy(grid, _exact_tail(grid, points, mu), color=GREY, label="exact")
    right.semilogy(
        grid[::8], [strays(shares, mu, e) or np.nan for e in grid[::8]], "o", label="simulated"
    )
    right.set(xlabel="\u03b5", title="Chance of straying by more than \u03b5")
    right.yaxis.set_major_formatter("{x:g}")
    right.yaxis.set_minor_formatter("")
    right.legend(loc="lower left")
