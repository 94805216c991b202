import mpmath
import pytest

from cutline import bounds
from cutline.bounds.beta import upper_quantile
from cutline.bounds.planning import affordable_errors, rows_to_afford


@mpmath.workdps(50)
def at_most(errors, n, rate):
    """The binomial sum, term by term."""
    rate = mpmath.mpf(rate)
    term = total = (1 - rate) ** n
    for k in range(errors):
        term *= (n - k) * rate / ((k + 1) * (1 - rate))
        total += term
    return float(total)


@pytest.mark.parametrize("errors", [0, 998, 999, 1000])
@pytest.mark.parametrize("n", [2000, 10**7, 10**9, 10**12])
@pytest.mark.parametrize("confidence", [0.6, 0.95, 1 - 2**-30])
def test_so_few_errors_have_chance_delta_at_the_bound(errors, n, confidence):
    bound = bounds.binomial(errors, n, confidence)
    assert at_most(errors, n, bound) == pytest.approx(1 - confidence, rel=1e-9, abs=0)
    assert bounds.bounded_mean([0, 4], 4, [n - errors, errors], confidence) == 4 * bound


@pytest.mark.parametrize("n", [10**7, 10**9])
def test_the_same_where_all_but_a_thousand_are_errors(n):
    bound = bounds.binomial(n - 1000, n)
    assert 1 - at_most(999, n, 1 - bound) == pytest.approx(0.05, rel=1e-7)


def test_quantiles_that_round_to_an_end():
    assert upper_quantile(1e12, 1, 1e-9) == 1
    assert upper_quantile(1, 1e-3, 0.05) == 1


@pytest.mark.parametrize("rate", [1e-4, 1e-6, 1e-8])
def test_plans_agree_with_the_binomial_sum(rate):
    n = rows_to_afford(999, rate, 0.05)
    assert at_most(999, n, rate) <= 0.05 < at_most(999, n - 1, rate)
    assert [affordable_errors(rows, rate, 0.05) for rows in (n - 1, n)] == [998, 999]
