import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from cutline.solvers.losses import logistic, squared
from cutline.solvers.minimise import minimise
from cutline.solvers.penalty import Penalty
from cutline.solvers.quasi_newton import Spectrum
from cutline.solvers.rows import Rows

TEXTBOOK = {logistic: lambda s, y: np.logaddexp(0, -y * s), squared: lambda s, y: (y - s) ** 2 / 2}


@given(
    st.integers(0, 999),
    st.sampled_from(list(TEXTBOOK)),
    st.sampled_from(["free", "bounded", "wide"]),
)
def test_every_route_finds_what_scipy_finds(seed, loss, route):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(200, 4)), rng.uniform(0.5, 2, 200)
    rows = Rows(X, np.sign(X @ rng.normal(size=4) + rng.logistic(size=200)), weights)
    lower = np.array([0, 0, 0, -np.inf, -np.inf]) if route == "bounded" else np.full(5, -np.inf)
    bounds = (lower, np.full(5, np.inf)) if route == "bounded" else None
    start, hessian = (
        (np.zeros((1, 1, 5)), Spectrum.of(rows)) if route == "wide" else (np.zeros(5), None)
    )
    found = minimise(rows.blocks(), loss, Penalty(2), start, 1e-9, bounds=bounds, hessian=hessian)
    expected = minimize(
        lambda w: weights @ TEXTBOOK[loss](X @ w[:-1] + w[-1], rows.y) + w[:-1] @ w[:-1],
        np.zeros(5),
        bounds=[(low, None) for low in lower],
        tol=1e-12,
    )
    assert found.w.ravel() == pytest.approx(expected.x, abs=1e-3)
