from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.solvers.gram import gram
from cutline.solvers.least_squares.exact import ExactGram
from cutline.solvers.rows import Rows


@given(
    n=st.integers(0, 200),
    d=st.sampled_from([0, 1, 2, 6, 7, 8, 15, 33, 410]),
    order=st.sampled_from("CF"),
    widths=st.sampled_from([(), (3,), (2, 5, 1)]),
    weighted=st.booleans(),
)
def test_the_gram_matrix_is_the_textbook_product(n, d, order, widths, weighted):
    rng = np.random.default_rng(n)
    X, y = np.asarray(rng.normal(size=(n, d)), order=order), rng.normal(size=n)
    weights = rng.random(n) if weighted else None
    levels = [rng.integers(width, size=n) for width in widths]
    firsts = np.cumsum((0, *widths))[:-1]
    codes = (np.column_stack(levels) + firsts).astype(np.uint32) if widths else None
    shift = np.r_[rng.normal(size=d), 0, 0.5]

    indicators = [np.eye(width)[level] for width, level in zip(widths, levels, strict=True)]
    Z = np.column_stack([X - shift[:d], *indicators, np.ones(n), y - 0.5])
    expected = Z.T @ (Z * weights[:, None] if weighted else Z)
    assert gram(Rows(X, y, weights, codes, widths), shift) == pytest.approx(expected, abs=1e-10)


def test_the_exact_gram_matrix_has_thirty_digits():
    rng = np.random.default_rng(0)
    rows = Rows(rng.normal(1e9, 1, (150, 2)), rng.normal(size=150), rng.random(150))
    total = ExactGram.of(rows.take(slice(70))) + ExactGram.of(rows.take(slice(70, None)))
    terms = zip(rows.weights, *rows.X.T, strict=True)
    exact = sum(Fraction(w) * Fraction(a) * Fraction(b) for w, a, b in terms)
    assert abs((Fraction(total.high[0, 1]) + Fraction(total.low[0, 1])) / exact - 1) < 1e-29
