"""32-bit floats as the decimals that they stand for.

Widened as it is, a float32 0.4 would lie over a cut at 0.4, where the same cell in a CSV does not.
"""

import numpy as np
import polars as pl

_FEWEST_DIGITS, _MOST_DIGITS = 6, 9
"""Any decimal of 6 digits survives as a float32, and 9 tell any two apart."""
_POWERS = 10.0 ** np.arange(13)
"""A float32 times one of these is exact in float64."""


def short_decimals(cells: pl.Series) -> np.ndarray:
    """For each float32, the float64 of the shortest decimal that gives it back."""
    narrow = cells.to_numpy()
    with np.errstate(all="ignore"):
        places = _FEWEST_DIGITS - 1 - np.floor(np.log10(np.abs(narrow)))
        is_usual = (places >= 0) & (places < len(_POWERS) - (_MOST_DIGITS - _FEWEST_DIGITS))
        found = _rounded(narrow, _POWERS.take(places.astype(np.intp), mode="clip"))
    # Text gives the same for any size, but takes several times as long.
    if len(others := np.flatnonzero(~is_usual & (np.abs(narrow) > 0))):
        found[others] = cells[others].cast(pl.String).cast(pl.Float64).to_numpy()
    return found


def _rounded(narrow: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Each to the fewest digits that give it back. `scale` makes the first six a whole number."""
    # In place, since fresh arrays would cost more than the arithmetic.
    wide, found = narrow.astype(np.float64), np.empty(len(narrow))
    for more in range(_MOST_DIGITS - _FEWEST_DIGITS, -1, -1):
        np.rint(np.multiply(wide, scale, out=found), out=found)
        found /= scale
        is_off = found.astype(np.float32) != narrow
        if not (more and is_off.any()):
            break
        scale *= 1 + 9 * is_off.view(np.uint8)
    return found
