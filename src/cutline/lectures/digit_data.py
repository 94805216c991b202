"""Two digits' images and features, from the USPS files or from scikit-learn's own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from cutline.errors import CutlineError
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.terms.digits import digit_features

_TEST_SHARE = 0.3


@dataclass(frozen=True)
class Digits:
    labels: np.ndarray
    features: np.ndarray
    images: np.ndarray | None


def load_pair(
    data: Any, test: Any, pair: Sequence[int], rng: np.random.Generator
) -> tuple[Digits, Digits]:
    """Training and test rows. With no `test`, some of `data` is held out."""
    if data is None and test is not None:
        raise CutlineError("--test needs --data.")
    rows = np.column_stack(load_digits(return_X_y=True)[::-1]) if data is None else _numbers(data)
    if test is None:
        is_test = rng.random(len(rows)) < _TEST_SHARE
        rows, tested = rows[~is_test], rows[is_test]
    elif (tested := _numbers(test)).shape[1] != rows.shape[1]:
        raise CutlineError("--data and --test must have the same columns.")
    ink_range = rows[:, 1:].min(initial=np.inf), rows[:, 1:].max(initial=-np.inf)
    return _pair_of(rows, pair, ink_range), _pair_of(tested, pair, ink_range)


def _numbers(data: Any) -> np.ndarray:
    source = open_source(data, ReadOptions(), [])
    table = read_table(
        source, ReadOptions(), known=[Column(name, "number") for name in source.names]
    )
    return np.column_stack(list(Chunk.joined(list(table.chunks(source.names))).numbers.values()))


def _pair_of(rows: np.ndarray, pair: Sequence[int], ink_range: tuple[float, float]) -> Digits:
    rows, side = rows[np.isin(rows[:, 0], pair)], math.isqrt(rows.shape[1] - 1)
    if len(np.unique(rows[:, 0])) != 2:
        raise CutlineError(
            f"The first column of each table must hold both {pair[0]} and {pair[1]}."
        )
    if rows.shape[1] == 3:
        return Digits(rows[:, 0], rows[:, 1:], None)
    if side**2 != rows.shape[1] - 1 or side < 2:
        raise CutlineError(
            "After its digit, a row must hold a square image, or intensity and symmetry."
        )
    images = rows[:, 1:].reshape(-1, side, side)
    return Digits(rows[:, 0], digit_features(images, ink_range), images)
