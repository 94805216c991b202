"""A random walk among hyperplanes that each just clear as many rows as there are weights.

Row i is cleared when z.w reaches a small target b of its own. At a vertex, d rows are exactly at
their targets. A step lets one of them go, slides along the edge that this opens, and stops at
another row's target, preferring stops with a low cost. Random targets keep vertices apart.
"""

import numpy as np

from cutline.kernels.cone_bounds import full_cost
from cutline.kernels.jit import kernel, step
from cutline.kernels.scores import dot
from cutline.kernels.simd import (
    LANES,
    bits_above,
    lane_sum,
    load,
    lowest_bit,
    multiply_add,
    splat,
    store,
    where_positive,
)

ROW_PADDING = 2 * LANES

_STOPS = 12
"""The nearest crossings that are considered, each way."""

_FLAT = 1e-6
_HELD = 1e300
"""The gap of a row that stays at its target."""


@kernel
def walk(
    Z: np.ndarray,
    by_axis: np.ndarray,
    costs: np.ndarray,
    gaps: np.ndarray,
    w: np.ndarray,
    temperatures: np.ndarray,
    chances: np.ndarray,
    best_w: np.ndarray,
    best: float,
) -> float:
    """Take a step per temperature from the one row of `w`, where `gaps` is Z w - b.

    Z is padded with zero rows to a multiple of ROW_PADDING, `by_axis` is its transpose, and
    `chances` holds two uniform numbers per step. Returns the best cost seen, and leaves its
    weights in `best_w`.
    """
    n, d = Z.shape
    edges, held = np.eye(d), np.full(d, -1)
    rates, nearness, trial = np.empty(n), np.empty(n), np.empty((1, d))
    stops = np.empty((2, _STOPS), np.int64)
    stop_nearness = np.empty((2, _STOPS))
    stop_costs = np.empty((2, _STOPS))
    for at in range(len(temperatures)):
        edge = at if at < d else int(chances[at, 0] * d)
        cost = _look_along(by_axis, edges[edge], costs, gaps, held, rates, nearness)
        _nearest_stops(nearness, stops, stop_nearness)
        released = costs[held[edge]] if held[edge] >= 0 else 0.0
        way, rank = _price_stops(stops, gaps, costs, cost, released, stop_costs)
        if stop_costs[way, rank] < best:
            for k in range(d):
                trial[0, k] = w[0, k] + edges[edge, k] / nearness[stops[way, rank]]
            recounted = full_cost(Z, costs, trial, 1e-3)
            if recounted < best:
                best = recounted
                for k in range(d):
                    best_w[k] = trial[0, k]
        staying = cost if held[edge] >= 0 else np.inf
        lowest = min(stop_costs[way, rank], staying)
        row = _choose_stop(stops, stop_costs, staying, lowest, temperatures[at], chances[at, 1])
        if row >= 0:
            _slide(1 / nearness[row], edges[edge], rates, held[edge], gaps, w)
            _hold(Z, row, rates[row], edge, edges)
            held[edge] = row
    return best


@step
def _look_along(
    by_axis: np.ndarray,
    direction: np.ndarray,
    costs: np.ndarray,
    gaps: np.ndarray,
    held: np.ndarray,
    rates: np.ndarray,
    nearness: np.ndarray,
) -> float:
    """Fill in how fast each gap changes, and 1 over the distance to its 0. Returns the cost."""
    length = 0.0
    for k in range(len(direction)):
        length += direction[k] ** 2
    for k in range(len(direction)):
        direction[k] /= np.sqrt(length)
        if held[k] >= 0:
            gaps[held[k]] = _HELD
    total = splat(0.0)
    for first in range(0, by_axis.shape[1], ROW_PADDING):
        low = high = splat(0.0)
        for k in range(len(direction)):
            factor, offset = splat(direction[k]), k * by_axis.shape[1] + first
            low = multiply_add(factor, load(by_axis, offset), low)
            high = multiply_add(factor, load(by_axis, offset + LANES), high)
        for at, rate in ((first, low), (first + LANES, high)):
            gap, zero = load(gaps, at), splat(0.0)
            store(rates, at, rate)
            store(
                nearness, at, where_positive(rate * rate - splat(_FLAT**2), zero - rate / gap, zero)
            )
            total = total + where_positive(zero - gap, load(costs, at), zero)
    return lane_sum(total)


@step
def _nearest_stops(nearness: np.ndarray, stops: np.ndarray, stop_nearness: np.ndarray) -> None:
    """The nearest rows forwards and backwards, nearest first, by insertion; -1 for none."""
    for way in range(2):
        for rank in range(_STOPS):
            stops[way, rank], stop_nearness[way, rank] = -1, 1e-200
    for first in range(0, len(nearness), LANES):
        lanes = load(nearness, first)
        near = bits_above(lanes, splat(stop_nearness[0, -1]))
        near |= bits_above(splat(-stop_nearness[1, -1]), lanes)
        while near:
            row = first + lowest_bit(near)
            near &= near - 1
            way, size, rank = int(nearness[row] < 0), abs(nearness[row]), _STOPS - 1
            if size > stop_nearness[way, rank]:
                while rank > 0 and stop_nearness[way, rank - 1] < size:
                    stops[way, rank] = stops[way, rank - 1]
                    stop_nearness[way, rank] = stop_nearness[way, rank - 1]
                    rank -= 1
                stops[way, rank], stop_nearness[way, rank] = row, size


@step
def _price_stops(
    stops: np.ndarray,
    gaps: np.ndarray,
    costs: np.ndarray,
    cost: float,
    released: float,
    prices: np.ndarray,
) -> tuple[int, int]:
    """Fill in the cost at each stop, and return where the cheapest is."""
    best_way, best_rank = 0, 0
    for way in range(2):
        running = cost + way * released  # Going backwards, the released row turns wrong.
        for rank in range(_STOPS):
            row = stops[way, rank]
            if row < 0:
                prices[way, rank] = np.inf
            elif gaps[row] < 0:
                running -= costs[row]
                prices[way, rank] = running
            else:
                prices[way, rank] = running
                running += costs[row]
            if prices[way, rank] < prices[best_way, best_rank]:
                best_way, best_rank = way, rank
    return best_way, best_rank


@step
def _choose_stop(
    stops: np.ndarray,
    prices: np.ndarray,
    staying: float,
    lowest: float,
    temperature: float,
    chance: float,
) -> int:
    """A row, with odds exp(-price / temperature), or -1 to stay. Overwrites the prices."""
    total = 0.0
    for way in range(2):
        for rank in range(_STOPS):
            exponent = (lowest - prices[way, rank]) / temperature
            total += np.exp(exponent) if exponent > -10 else 0.0
            prices[way, rank] = total
    mark = chance * (total + np.exp((lowest - staying) / temperature))
    for way in range(2):
        for rank in range(_STOPS):
            if prices[way, rank] > mark:
                return stops[way, rank]
    return -1


@step
def _slide(
    distance: float,
    direction: np.ndarray,
    rates: np.ndarray,
    released: int,
    gaps: np.ndarray,
    w: np.ndarray,
) -> None:
    if released >= 0:
        gaps[released] = 0.0
    for i in range(len(gaps)):
        gaps[i] += distance * rates[i]
    for k in range(len(direction)):
        w[0, k] += distance * direction[k]


@step
def _hold(Z: np.ndarray, row: int, rate: float, edge: int, edges: np.ndarray) -> None:
    """Turn every other edge so that it leaves the row at its target, and this one raises it."""
    own = edges[edge]
    for k in range(len(own)):
        own[k] /= rate
    for other in range(len(edges)):
        if other != edge:
            turning, along = edges[other], dot(Z, row, edges, other)
            for k in range(len(own)):
                turning[k] -= along * own[k]
