"""Hoeffding's inequality is about a coin named beforehand, not one picked for its results."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import bdtrc

from cutline.blocks import Blocks
from cutline.bounds import hoeffding_tail
from cutline.errors import CutlineError
from cutline.figures import percent
from cutline.lectures.bin import strays
from cutline.lectures.drawing import (
    STRAYS,
    counted,
    legend_below,
    plain_ticks,
    up_to_one,
    whole_ticks,
)
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.report.colours import BLUE, GREEN, RED

_EPSILON = 0.35
_COINS_AT_ONCE = 2**19
_FEWEST, _MOST = 2, 3


@dataclass(frozen=True)
class _Found:
    shares: np.ndarray
    """As `_shares_by_heads` gives them."""
    coins: int

    @property
    def flips(self) -> int:
        return self.shares.shape[1] - 1


def _shares_by_heads(rng: np.random.Generator, runs: int, flips: int, coins: int) -> np.ndarray:
    """The share of runs with each number of heads: first coin, random one, fewest and most."""
    bits, step = np.min_scalar_type(2**flips - 1), max(_COINS_AT_ONCE // coins, 1)
    seed = rng.bit_generator.random_raw()

    def counts(first: int) -> np.ndarray:
        """Each coin's flips are the low bits of a random number."""
        own, count = np.random.default_rng([seed, first]), min(step, runs - first)
        words = own.bit_generator.random_raw(count * coins * bits.itemsize // 8 + 1).view(bits)
        heads = np.bitwise_count(words[: count * coins] & 2**flips - 1).reshape(count, coins)
        picked = heads[np.arange(count), own.integers(coins, size=count)]
        chosen = heads[:, 0], picked, heads.min(axis=1), heads.max(axis=1)
        return np.array([np.bincount(coin, minlength=flips + 1) for coin in chosen])

    return Blocks[int](range(0, runs, step)).total(counts) / runs


def _some_all_heads(flips: int, coins: Any) -> Any:
    """1 - (1 - 2^-flips)^coins, in a form that keeps its digits when it is tiny."""
    return -np.expm1(coins * np.log1p(-(0.5**flips)))


def run(
    rng: np.random.Generator, runs: int = 100_000, points: int = 10, coins: int = 1000
) -> Lesson:
    if points > 64:
        raise CutlineError("--points, the flips of each coin, can be at most 64.")
    shares, nu = _shares_by_heads(rng, runs, points, coins), np.arange(points + 1) / points

    first, random, fewest = strays(shares[:3], 0.5, _EPSILON)
    single, union = (
        f"at most {min(hoeffding_tail(_EPSILON, points, M), 1):.3g}" for M in (1, coins)
    )
    exact_least = (bdtrc(np.arange(points), points, 0.5) ** coins).sum() / points
    results = [
        Result("nu_first", "Mean share of heads: first coin", shares[0] @ nu, "0.5"),
        Result("nu_random", "  random coin", shares[1] @ nu, "0.5"),
        Result("nu_min", "  coin with the fewest", shares[_FEWEST] @ nu, f"{exact_least:.4g}"),
        Result("nu_max", "  coin with the most", shares[_MOST] @ nu, f"{1 - exact_least:.4g}"),
        Result(
            "stray_first",
            f"Strays by more than {_EPSILON}: first coin",
            first,
            f"{single} (Hoeffding)",
        ),
        Result("stray_random", "  random coin", random, f"{single} (Hoeffding)"),
        Result("stray_min", "  coin with the fewest", fewest, f"{union} (union bound)"),
        Result("all_heads_one", "All heads: first coin", shares[0, -1], f"1/{2**points}"),
        Result(
            "all_heads_some",
            "  some coin",
            shares[_MOST, -1],
            f"{_some_all_heads(points, coins):.4g}",
        ),
    ]
    title = f"{counted(coins, 'fair coin')}, flipped {counted(points, 'time')} each"
    return Lesson(title, results, SLIDES, _Found(shares, coins))


def _draw_heads(axes: Any, found: _Found, picked: int) -> None:
    name, heads = ("most", found.flips) if picked == _MOST else ("fewest", 0)
    bars = (0, BLUE, "first coin"), (1, GREEN, "random coin")
    for at, (row, colour, label) in enumerate(
        (*bars, (picked, RED, f"coin with the {name} heads"))
    ):
        places = np.arange(found.flips + 1) + (at - 1) * 0.28
        axes.bar(places, found.shares[row], 0.28, color=colour, label=label)
    share = percent(found.shares[picked, heads])
    axes.set(xlabel="heads", ylabel="share of runs")
    axes.set_title(f"Some coin shows {counted(heads, 'head')} in {share} of runs")
    whole_ticks(axes.xaxis)


def _draw_tails(axes: Any, found: _Found, picked: int) -> None:
    grid = np.linspace(0, 0.499, 300)
    tails = np.array([strays(found.shares, 0.5, epsilon) for epsilon in grid])
    # Curves can agree almost exactly, so each has its own kind of mark.
    axes.plot(grid, tails[:, picked], color=RED, linewidth=4)
    axes.plot(grid, tails[:, 0], color=BLUE, linewidth=2)
    axes.plot(grid[7::15], tails[7::15, 1], "o", color=GREEN, markersize=9, fillstyle="none", mew=2)
    bounds = (1, "Hoeffding's bound", "--"), (found.coins, "union bound", ":")
    for M, name, style in bounds:
        bound = up_to_one([hoeffding_tail(epsilon, found.flips, M) for epsilon in grid])
        label = f"{name}: above 1, not drawn" if np.isnan(bound).all() else name
        axes.plot(grid, bound, style, color="black", linewidth=2, label=label)
    axes.set(xlabel=r"tolerance, $\epsilon$", ylabel=STRAYS, xlim=(0, 0.5), ylim=(-0.02, 1.02))
    axes.set_title(r"The share of heads, $\nu$, strays from $\mu$ = 0.5")


def _draw_picked(picked: int, found: _Found, figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    _draw_heads(left, found, picked)
    _draw_tails(right, found, picked)
    legend_below(figure, left, right, columns=3)


def _draw_union(found: _Found, figure: Any) -> None:
    axes, flips = figure.subplots(), found.flips
    counts = np.geomspace(1, 10 * found.coins, 400)
    bound, exact = up_to_one(counts * 0.5**flips), _some_all_heads(flips, counts)
    axes.semilogx(counts, exact, linewidth=3, label=f"exact: $1 - (1 - 2^{{-{flips}}})^M$")
    axes.plot(counts, bound, "--", color="black", label=f"union bound: $M / 2^{{{flips}}}$")
    simulated = found.shares[[0, _MOST], -1]
    axes.plot([1, found.coins], simulated, "o", color=RED, markersize=10, label="simulated")
    axes.set(xlabel="coins, $M$", ylabel="chance that some coin shows only heads")
    axes.set_title("With enough coins, a perfect record is luck")
    axes.yaxis.set_major_formatter("{x:g}")
    plain_ticks(axes.xaxis)
    legend_below(figure, axes)


SLIDES: Slides = {
    "most": partial(_draw_picked, _MOST),
    "fewest": partial(_draw_picked, _FEWEST),
    "union": _draw_union,
}
