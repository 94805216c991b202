from fractions import Fraction
from math import comb, prod

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, multinomial

import cutline
from cutline import CutlineError, bounds
from cutline.bounds.planning import affordable_errors


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (lambda: bounds.binomial(0, 100), 0.029513049607),
        (lambda: bounds.binomial(40, 400), 0.128181232051),
        (lambda: bounds.binomial(500, 2000), 0.266442230495),
        (lambda: bounds.binomial(0, 200), 1 - 0.05 ** (1 / 200)),
        (lambda: bounds.binomial(40, 400, hypotheses=20), 0.149076551754),
        (lambda: bounds.hoeffding(40, 400), 0.161193670767),
        (lambda: bounds.hoeffding_tail(0.1, 100, hypotheses=3), 6 * np.exp(-2)),
        (lambda: bounds.bounded_mean([0, 1, 10], 10, [356, 40, 4]), 0.328671843256),
        (lambda: bounds.bounded_mean([0] * 88 + [1] * 10 + [5] * 2, 5), 0.410308715156),
        (lambda: bounds.bounded_mean([0, 1], 1000, [80, 20]), 29.7072246827),
        (lambda: bounds.bounded_mean([0.1, 0.2, 0.4, 0.7], 1), 0.716277517299),
        (lambda: bounds.hyperplane(16, 1561, 2), 479 / 12488),
        (lambda: bounds.vc(5, 1561, 2), 5 / 1561 + np.sqrt(8 / 1561 * np.log(80 * (3122**3 + 1)))),
    ],
)
def test_reference_values(found, expected):
    assert found() == pytest.approx(expected, abs=1e-9)


def test_reference_counts():
    cases = [(58, 0.05), (59, 0.05), (400, 0.05), (2000, 0.01)]
    assert [affordable_errors(n, cap, 0.05) for n, cap in cases] == [None, 0, 12, 12]
    plans = [("1%", 0), ("2%", "1%"), (0.08, 0.05)]
    assert [cutline.plan(max_error=a, expected=b).rows for a, b in plans] == [299, 1091, 475]


@pytest.mark.parametrize(("limit", "expected"), [(0.3, 0.2), (0.5, 0.42), (0.1, 0.03), (0.9, 0.8)])
def test_a_plan_is_where_the_power_stays_at_eighty_percent(limit, expected):
    n = np.arange(1, 1500)
    affordable = (binom.cdf(np.arange(1500)[:, None], n, limit) <= 0.05).sum(axis=0) - 1
    last_weak = n[binom.cdf(affordable, n, expected) < 0.8][-1]
    assert cutline.plan(max_false_accept=limit, expected=expected).rows == last_weak + 1


@given(
    st.lists(st.integers(0, 999), min_size=2, max_size=6, unique=True),
    st.lists(st.integers(1, 30), min_size=6, max_size=6),
    st.sampled_from([0.5, 0.95, 0.999999]),
)
def test_gaffkes_bound_is_the_quantile_of_a_spline(values, counts, confidence):
    """The tail of a Dirichlet mean is a divided difference; ties are pulled a hair apart."""
    counts = counts[: len(values)]
    bound = bounds.bounded_mean(values, 1000, counts, confidence)
    with mpmath.workdps(1200):
        z = [
            v + k * mpmath.mpf(10) ** -18
            for v, n in zip(values, counts, strict=True)
            for k in range(n)
        ]
        z.append(mpmath.mpf(1000))
        tail = sum(prod((a - bound) / (a - b) for b in z if b != a) for a in z if a > bound)
    assert float(tail) == pytest.approx(1 - confidence, rel=1e-7)


@given(st.integers(1, 10**9), st.floats(0, 1))
def test_gaffkes_bound_is_continuous_with_the_binomial_one(n, share):
    errors = int(share * n)
    exact = bounds.binomial(errors, n)
    assert (
        bounds.bounded_mean([0, 1], 1, [n - errors, errors]) == exact <= bounds.hoeffding(errors, n)
    )
    assert bounds.bounded_mean([0, 1 - 1e-12], 1, [n - errors, errors]) == pytest.approx(
        exact, rel=1e-7
    )


@given(st.integers(0, 30), st.integers(30, 60), st.integers(0, 3))
def test_the_hyperplane_bound_in_exact_integers(k, n, d):
    pool = 9 * n
    allowed = Fraction(1, 20) / (8 * sum(comb(pool - 1, i) for i in range(d + 1)))
    ways = [sum(comb(K, j) * comb(pool - K, n - j) for j in range(k + 1)) for K in range(pool + 1)]
    bad = next(K for K, count in enumerate([*ways, 0]) if count <= allowed * comb(pool, n))
    assert bounds.hyperplane(k, n, d) == min(max(1, bad - 1 - k) / (8 * n), 1)


@pytest.mark.parametrize("n", [10, 100, 1000])
def test_binomial_coverage_by_enumeration(n):
    limits = np.array([bounds.binomial(k, n) for k in range(n + 1)])
    truths = np.r_[limits[:-1] + 1e-12, np.linspace(0, 1, 101)]  # Misses peak just past a bound.
    misses = (binom.pmf(np.arange(n + 1), n, truths[:, None]) * (limits < truths[:, None])).sum(
        axis=1
    )
    assert 0.049 < misses.max() <= 0.05


@pytest.mark.parametrize(("n", "dear"), [(12, 5), (25, 5), (15, 1000)])
def test_cost_coverage_by_enumeration(n, dear):
    outcomes = np.array([(n - a - b, a, b) for a in range(n + 1) for b in range(n + 1 - a)])
    limits = np.array([bounds.bounded_mean([0, 1, dear], dear, counts) for counts in outcomes])
    worst = 0
    for truth in np.unique(limits[limits < dear] * (1 + 1e-9))[::3]:
        for cheap in np.linspace(0, min(truth, (dear - truth) / (dear - 1)), 9, endpoint=False):
            chances = [1 - cheap - (truth - cheap) / dear, cheap, (truth - cheap) / dear]
            worst = max(worst, multinomial.pmf(outcomes, n, chances) @ (limits < truth))
    assert 0.049 < worst <= 0.05


@pytest.mark.parametrize("cap", [0.001, 0.05, 0.3])
def test_cap_coverage_by_enumeration(cap):
    """The cap is broken just when at most k scores fall in its tail."""
    for n in (*range(1, 200), 2994, 2995, 50_000):
        k = affordable_errors(n, cap, 0.05)
        k = -1 if k is None else k
        assert binom.cdf(k, n, cap) <= 0.05 < binom.cdf(k + 1, n, cap)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bounds.binomial(5, 4),
        lambda: bounds.binomial(0.5, 4),
        lambda: bounds.hoeffding(0, 0),
        lambda: bounds.binomial(1, 4, confidence=1),
        lambda: bounds.binomial(1, 4, hypotheses=0),
        lambda: bounds.bounded_mean([2], 1),
        lambda: bounds.bounded_mean([np.nan], 1),
        lambda: bounds.bounded_mean([], 1),
        lambda: bounds.bounded_mean([1], 1, [-1]),
        lambda: bounds.vc(1, 4, -1),
        lambda: cutline.plan(max_error=0.01, expected=0.02),
        lambda: cutline.plan(expected=0.02),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(CutlineError):
        call()
