"""The inner loops of the search for a card: histograms, and the best move.

A candidate has up to two factors. `factors[v, f]` holds a factor's column (-1 if there is none),
the start and the end of the stretch over which it changes, and its direction: +1 if it rises along
the column, -1 if it falls, and 0 if its levels have no order. A step's stretch has length 1.
"""

import numpy as np

from cutline.kernels.jit import borrowed, kernel, step

FREE = 2
"""A column's trend is +1, -1, 0 for one turn at most, or this."""

_NO_END = 2**30


@kernel
def add_histograms(codes: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """Add row i of `values` to sums[k] for every level k of row i."""
    for i in range(len(codes)):
        for a in range(codes.shape[1]):
            level = codes[i, a]
            for j in range(values.shape[1]):
                sums[level, j] += values[i, j]


@kernel
def add_histogram(codes: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """The same for one value per row, which is often 0."""
    for i in range(len(codes)):
        value = values[i]
        if value != 0:
            for a in range(codes.shape[1]):
                sums[codes[i, a]] += value


@step
def _turns(
    factors: np.ndarray, v: int, f: int, sign: int, held: np.ndarray, skip: int, traits: np.ndarray
) -> float:
    """1 if a factor makes its column turn, 0 if not, and infinity if it breaks the trend.

    A column's own terms turn once at most. A pair may go against them at the price of a turn, and
    so may any term go against the way in which the column leans by itself.
    """
    (column, start, end, direction), (trend, _, leaning) = factors[v, f], traits
    if direction == 0 or trend == FREE:
        return 0.0
    if trend != 0:
        return 0.0 if direction * sign == trend else np.inf
    is_pair, is_first, is_opposed = factors[v, 1, 0] >= 0, True, leaning * direction * sign < 0
    other_start, other_end = _NO_END, -_NO_END
    for t in range(len(held)):
        for g in range(2):
            own, in_pair = factors[held[t, 0], g], factors[held[t, 0], 1, 0] >= 0
            if t == skip or own[0] != column or own[3] == 0:
                continue
            agrees = own[3] * held[t, 1] == direction * sign
            is_first, is_opposed = is_first and (in_pair or not agrees), is_opposed or not agrees
            if agrees and not in_pair:
                start, end = min(start, own[1]), max(end, own[2])
            elif not in_pair:
                other_start, other_end = min(other_start, own[1]), max(other_end, own[2])
    if start < other_end and other_start < end:
        return 1.0 if is_pair else np.inf
    return 1.0 if is_first and is_opposed else 0.0


@step
def _lines(factors: np.ndarray, v: int, held: np.ndarray, skip: int, first_lines: int) -> float:
    """The lines that a single column's term adds. Infinity if a step would lie on a ramp."""
    column, start, end, direction = factors[v, 0]
    is_ramp, new_start, new_end, has_ramp, has_term = end - start > 1, 1, 1, False, False
    for t in range(len(held)):
        own = factors[held[t, 0], 0]
        if t == skip or own[0] != column or factors[held[t, 0], 1, 0] >= 0:
            continue
        has_term = True
        overlaps = direction != 0 and own[3] != 0 and start < own[2] and own[1] < end
        if overlaps and (not is_ramp or own[2] - own[1] == 1):
            return np.inf
        if own[2] - own[1] > 1:
            has_ramp = True
            new_start &= start != own[1] and start != own[2]
            new_end &= end != own[1] and end != own[2]
    lines = new_start + new_end - (not has_ramp) if is_ramp else 1
    return float(lines + (0 if has_term else first_lines))


@step
def _is_unused(factors: np.ndarray, column: int, held: np.ndarray, skip: int) -> bool:
    for t in range(len(held)):
        if t != skip and (
            factors[held[t, 0], 0, 0] == column or factors[held[t, 0], 1, 0] == column
        ):
            return False
    return True


@step
def _needs(
    factors: np.ndarray, columns: np.ndarray, v: int, sign: int, held: np.ndarray, skip: int
) -> tuple[float, float, float, float]:
    """The lines, columns, pairs and turns that a candidate adds to the held terms but one."""
    is_pair, new_columns, turns = factors[v, 1, 0] >= 0, 0.0, 0.0
    for f in range(1 + is_pair):
        column = factors[v, f, 0]
        new_columns += _is_unused(factors, column, held, skip)
        turns += _turns(factors, v, f, sign, held, skip, columns[column])
    lines = 1.0 if is_pair else _lines(factors, v, held, skip, columns[factors[v, 0, 0], 1])
    return lines, new_columns, 1.0 * is_pair, turns


@kernel
def best_move(
    candidates: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    newton: tuple[np.ndarray, np.ndarray, np.ndarray],
    terms: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    limits: tuple[float, float, float, float],
    turn_price: float,
) -> tuple[float, int, int]:
    """The move that gains most beyond its price: that gain, a candidate and a term, or -1 for none.

    - `candidates`: their factors; each column's trend, first term's lines and leaning;
      each one's price, and its price per further line.
    - `newton`: each candidate's gradient, its curvature that the held terms leave, and the inverse
      Hessian times its products with them, a row per term.
    - `terms`: each one's candidate and sign, weight, variance and ridge. The last is the intercept,
      whose place stands for adding a candidate without dropping a term.
    - `limits`: the most lines, columns, pairs and terms.
    """
    (factors, columns, prices, line_prices), (gradient, curvature, shifts), terms = borrowed(
        (candidates, newton, terms)
    )
    signed, weights, variances, ridges = terms
    held, used, best = signed[:-1], np.zeros(3), (0.0, -1, -1)
    for t in range(len(held)):
        needs = _needs(factors, columns, held[t, 0], held[t, 1], held[:t], -1)
        for k in range(3):
            used[k] += needs[k]
    for t in range(len(held) + (len(held) < limits[3])):
        freed, saving, inverse = (0.0, 0.0, 0.0, 0.0), 0.0, 0.0
        if t < len(held):
            own, inverse = held[t, 0], 1 / variances[t]
            freed = _needs(factors, columns, own, held[t, 1], held, t)
            saving = prices[own] + line_prices[own] * (freed[0] - 1) + turn_price * freed[3]
            saving -= weights[t] ** 2 * inverse
            best = (saving, -1, t) if saving > best[0] else best
        for v in range(len(gradient)):
            slope = gradient[v] + shifts[t, v] * inverse * weights[t]
            hessian = curvature[v] + shifts[t, v] ** 2 * inverse + ridges[t]
            if not slope**2 > (best[0] - saving + prices[v] - line_prices[v]) * hessian > -np.inf:
                continue
            needs = _needs(factors, columns, v, 1 if slope > 0 else -1, held, t)
            price = prices[v] + line_prices[v] * (needs[0] - 1) + turn_price * needs[3]
            gain, fits = slope**2 / hessian + saving - price, hessian > 0
            for k in range(3):
                fits &= used[k] - freed[k] + needs[k] <= limits[k]
            if fits and gain > best[0]:
                best = (gain, v, t if t < len(held) else -1)
    return best
