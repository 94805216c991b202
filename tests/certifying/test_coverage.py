import pytest

from tests.certifying.coverage import BOUNDS, CLAIMS, LEAKS, most_misses

RUNS = 150


@pytest.mark.parametrize("trial", CLAIMS + BOUNDS)
def test_claims_fail_no_more_often_than_promised(trial):
    assert sum(map(trial, range(RUNS))) <= most_misses(RUNS)


@pytest.mark.parametrize("trial", LEAKS)
def test_the_same_harness_catches_a_leak(trial):
    assert sum(map(trial, range(2 * RUNS))) > most_misses(2 * RUNS)
