"""Hoeffding's inequality is about a coin named beforehand, not one picked for its results."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from cutline.blocks import Blocks
from cutline.bounds import hoeffding_tail
from cutline.errors import CutlineError
from cutline.lectures.bin import strays
from cutline.lectures.lesson import Lesson, Result
from cutline.report.colours import BLUE, GREEN, GREY, RED

_EPSILON = 0.35
_COINS_AT_ONCE = 2**19
_COINS = {"first coin": BLUE, "random coin": GREEN, "fewest heads": RED}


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
        Result("nu_min", "  coin with the fewest", shares[2] @ nu, f"{exact_least:.4g}"),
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
            shares[3, -1],
            f"{1 - bdtr(points - 1, points, 0.5) ** coins:.4g}",
        ),
    ]
    return Lesson(
        f"{coins:,} fair coins, flipped {points} times each",
        results,
        partial(_draw, shares[:3], coins),
    )


def _draw(shares: np.ndarray, coins: int, figure: Any) -> None:
    points, nu = shares.shape[1] - 1, np.linspace(0, 1, shares.shape[1])
    left, right = figure.subplots(1, 2)
    grid = np.linspace(0, 0.5, 201)
    tails = np.array([strays(shares, 0.5, epsilon) for epsilon in grid])
    for at, (name, colour) in enumerate(_COINS.items()):
        left.bar(nu + (at - 1) * 0.28 / points, shares[at], 0.28 / points, color=colour, label=name)
        right.plot(grid, tails[:, at], color=colour, linewidth=5 if at == 0 else 2)
    for M, name, style in ((1, "Hoeffding", "--"), (coins, "union bound", ":")):
        bound = [min(hoeffding_tail(epsilon, points, M), 1.03) for epsilon in grid]
        right.plot(grid, bound, style, color=GREY, linewidth=2.5, label=name)
    left.set(
        xlabel="\u03bd, the share of heads",
        ylabel="share of runs",
        title="Three ways to pick a coin",
    )
    right.set(xlabel="\u03b5", title="Chance of straying by more than \u03b5")
    left.legend()
    right.legend(loc="lower left")
