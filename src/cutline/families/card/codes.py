"""Find the numbers in a column that are codes, not amounts, such as -9, 999 or 365243."""

import re

import numpy as np

_MOST_CODES = 4
_FEWEST_AMOUNTS, _MANY_AMOUNTS = 4, 20
_NINES = re.compile(r"-?9+[789](\.9*|\.0)")
_HEAP, _APART, _FAR = 5, 10, 10


def find_codes(
    values: np.ndarray, counts: np.ndarray, fewest_rows: int, is_shaped: bool
) -> list[float]:
    """The codes among a column's rising distinct values: a few at one end, far from the rest.

    At least one of them must be on `fewest_rows` rows, or they are just wild cells. A column that
    `is_shaped` by a stated trend or cuts has only codes that cannot be taken for amounts.
    """
    if len(values) <= _FEWEST_AMOUNTS:
        return []
    low = _negative_codes(values, counts, fewest_rows) or _far_end(
        -values[::-1], counts[::-1], fewest_rows, is_shaped
    )
    high = _far_end(values[low:], counts[low:], fewest_rows, is_shaped)
    return [*values[:low].tolist(), *values[len(values) - high :].tolist()]


def _negative_codes(values: np.ndarray, counts: np.ndarray, fewest_rows: int) -> int:
    """How many values are negative codes in a column of counts or sizes."""
    k = int(np.searchsorted(values, 0))
    if not 0 < k <= min(_MOST_CODES, len(values) - _FEWEST_AMOUNTS):
        return 0
    if (values[:k] % 1).any() or counts[:k].max() < fewest_rows:
        return 0
    stands_apart = values[k - 1] < -1 and -values[k - 1] > 2 * (values[k + 1] - values[k])
    is_a_heap = len(values) > _MANY_AMOUNTS and counts[k - 1] > _HEAP * counts[k + 1 : k + 4].mean()
    return k if stands_apart or is_a_heap else 0


def _far_end(values: np.ndarray, counts: np.ndarray, fewest_rows: int, is_shaped: bool) -> int:
    """How many of the largest values are codes. Nines need to stand less far from the rest."""
    for k in range(min(_MOST_CODES, len(values) - _FEWEST_AMOUNTS), 0, -1):
        if counts[-k:].max() < fewest_rows:
            break
        gap, span = values[-k] - values[-k - 1], values[-k - 1] - values[0]
        # A short ladder of limits or prices often doubles at its top, or ends at 99.99.
        is_ladder = is_shaped or len(values) - k <= _MANY_AMOUNTS
        are_nines = all(_NINES.fullmatch(repr(value)) for value in values[-k:].tolist())
        are_nines &= not (is_ladder and (values[-k:] % 1).any())
        if gap > span * (_FAR if is_ladder else 1) or (
            are_nines and gap > min(_APART * span / len(values), span / 2)
        ):
            return k
    return 0
