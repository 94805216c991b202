"""Gaffke's bound on a mean loss that has a known maximum.

It is the 1 - delta quantile of a Dirichlet(1, ..., 1)-weighted mean of the n losses and the
maximum. Equal losses pool, so that mean exceeds y just when S = sum (z_i - y) G_i is positive,
for distinct values z_i and independent Gamma(count_i) variables G_i. P(S > 0) is one contour
integral of S's moment generating function, which the trapezoid rule gives to about 12 digits.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtri, ndtri_exp

from cutline.arguments import Rate
from cutline.bounds.arguments import miss_chance
from cutline.bounds.beta import upper_quantile
from cutline.bounds.search import root
from cutline.errors import CutlineError

_NEGLIGIBLE = -30.0
"""The log of an integrand too small to matter."""

_PATHS = [(0.0, 8), *((bend, nodes) for nodes in (16, 64, 512) for bend in (0.4, -0.4, 0.0))]
"""Contours to try, as (bend, nodes per unit of u). With many rows the integrand dies away at
once on the straight one. With few it oscillates there, and a bend to one side damps that."""

_LONGEST = 60


def bounded_mean(
    losses: ArrayLike,
    maximum: float,
    counts: ArrayLike | None = None,
    confidence: Rate = 0.95,
    hypotheses: int = 1,
) -> float:
    """Bound the true mean of a loss that can never exceed `maximum`.

    `counts[i]` says how many times `losses[i]` was seen. On 0/1 losses this equals `binomial`.
    """
    values = np.asarray(losses, dtype=float)
    times = np.ones_like(values) if counts is None else np.asarray(counts, dtype=float)
    if values.ndim != 1 or times.shape != values.shape:
        raise CutlineError("losses must be a flat list, and counts as long as it.")
    if not (np.isfinite(times).all() and (times >= 0).all() and (times % 1 == 0).all()):
        raise CutlineError("counts must be whole numbers of at least 0.")
    if not times.sum():
        raise CutlineError("There are no losses to bound.")
    if not (np.isfinite(maximum) and np.isfinite(values).all() and values.max() <= maximum):
        raise CutlineError(f"Every loss must be finite and at most the maximum, {maximum}.")
    return gaffke(values, times, maximum, miss_chance(confidence, hypotheses))


def gaffke(losses: np.ndarray, counts: np.ndarray, maximum: float, delta: float) -> float:
    """`bounded_mean` without its checks. Counts may be fractions."""
    values, index = np.unique(np.append(losses[counts > 0], maximum), return_inverse=True)
    counts = np.bincount(index, np.append(counts[counts > 0], 1.0))
    low, span = values[0], maximum - values[0]
    if len(values) == 1:
        return float(maximum)
    if len(values) == 2:
        return float(low + span * upper_quantile(counts[1], counts[0], delta))
    return float(low + span * _quantile((values - low) / span, counts, delta))


def _quantile(z: np.ndarray, counts: np.ndarray, delta: float) -> float:
    """The bound, for values z from 0 to 1."""
    total = counts.sum()
    mean = counts @ z / total
    spread = np.sqrt(counts @ (z - mean) ** 2 / (total * (total + 1)))
    odds = np.sqrt((1 - delta) / delta)  # Cantelli's inequality brackets the quantile.
    low, high = max(mean - spread / odds, mean * 1e-15), min(mean + spread * odds, 1 - 1e-14)

    def excess(y: float) -> float:  # On the normal scale it is nearly straight.
        return ndtri_exp(min(_log_tail((z - y) / (1 - y), counts), -1e-17)) - ndtri(delta)

    if high > 1 - 1e-13 and excess(high) > 0:
        return 1.0
    return root(excess, low, high, close=1e-11 * spread + 1e-15 * mean)


def _log_tail(c: np.ndarray, counts: np.ndarray) -> float:
    """log P(sum c_i G_i > 0) where the largest c is 1, from a contour through the saddle point."""
    saddle = _saddle(c, counts)
    height = -counts @ np.log1p(-c * saddle) - np.log(saddle)
    rates, powers = np.append(c / (1 - c * saddle), -1 / saddle), np.append(counts, 1.0)
    width = (powers @ rates**2) ** -0.5
    tried = []
    for path in _PATHS:
        tried.append(_integrate(rates * width, powers, *path))
        if tried[-1][0] < _NEGLIGIBLE:
            break
    return height + np.log(width * min(tried)[1] / np.pi)


def _saddle(c: np.ndarray, counts: np.ndarray) -> float:
    """The saddle point. It can be very near the poles at 0 and 1, so its log-odds are sought."""

    def slope(log_odds: float) -> float:
        s = expit(log_odds)
        return math.asinh(s * (counts @ (c / (1 - c * s))) - 1)

    return expit(root(slope, -50.0, 36.0, close=1e-9))


def _integrate(
    rates: np.ndarray, powers: np.ndarray, bend: float, nodes: int
) -> tuple[float, float]:
    """Integrate prod (1 - rate t)^-power along t = bend (cosh u - 1) + i sinh u, for u > 0.

    Follows the integrand until it dies away, grows, or turns too fast for the nodes. Returns the
    log of its least size, which measures the error, and the integral up to that point.
    """
    logs = np.empty(0, complex)
    for start in range(_LONGEST):
        u = start + np.arange(nodes) / nodes
        real, imaginary = np.outer(bend * (np.cosh(u) - 1), rates), np.outer(np.sinh(u), rates)
        size = -0.5 * np.log1p(real * (real - 2) + imaginary**2) @ powers
        phase = np.arctan2(imaginary, 1 - real) @ powers
        logs = np.append(logs, size + 1j * phase + np.log(bend * np.sinh(u) + 1j * np.cosh(u)))
        lost = np.flatnonzero((np.abs(np.diff(logs.imag)) > 2) | (logs.real[1:] > 3))
        if len(lost):
            logs = logs[: lost[0] + 1]
        if len(lost) or logs.real[-1] < _NEGLIGIBLE:
            break
    last = np.argmin(logs.real)
    # The trapezoid rule counts the integrand at u = 0, which is 1, by half.
    return logs.real[last], (np.exp(logs[: last + 1]).imag.sum() - 0.5) / nodes
