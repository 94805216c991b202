"""Whether a table's identical rows are copies, or cases that agree by chance."""

import numpy as np

from cutline.certifying.contents import Contents

_FEW_COPIES = 0.01
_FAR_MORE = 3
_CODED_VALUES = 100
_CROWDED = 0.25
"""Rows per possible value, past which a rounded measurement is as good as a code."""


def has_copies(contents: Contents) -> bool:
    """Whether rows repeat often, and far more often than coded columns would make them."""
    distinct, rows = len(contents.times), contents.times.sum()
    if rows - distinct <= _FEW_COPIES * rows:
        return False
    expected = _expected_repeats(contents)
    distinct_share = np.average(-np.expm1(-expected) / expected, weights=contents.times)
    return bool(rows / distinct - 1 > _FAR_MORE * (1 / distinct_share - 1))


def _expected_repeats(contents: Contents) -> np.ndarray:
    """How often each sampled row would occur if the columns were independent."""
    expected, sample = np.full(len(contents.times), float(contents.rows)), contents.distinct
    for name in (*sample.numbers, *sample.texts):
        values, index, times = np.unique(
            sample.cell_keys(name), return_inverse=True, return_counts=True
        )
        is_measured = name in sample.numbers and len(values) > _CODED_VALUES
        tie = _chance_of_a_tie(sample.numbers[name]) if is_measured else 1.0
        if tie * contents.rows > _CROWDED:
            expected *= np.bincount(index, contents.times)[index] / contents.times.sum()
        else:  # A measurement's own copies are no evidence that its value is common.
            expected *= np.maximum((times[index] - 1) / len(sample), tie)
    return np.maximum(expected, 1e-12)


def _chance_of_a_tie(measurements: np.ndarray) -> float:
    """Roughly, from how finely they are rounded."""
    values = np.unique(measurements[~np.isnan(measurements)])
    return float(
        np.diff(values).min() / (values[len(values) * 3 // 4] - values[len(values) // 4]) / 2
    )
