import numpy as np
import pytest

from tests.certifying.coverage import BOUNDS, CLAIMS, LEAKS, keeps_its_promise
from tests.certifying.decisions import DECISIONS
from tests.certifying.structures import DEPENDENT, INDEPENDENT


@pytest.mark.parametrize("trial", CLAIMS + DECISIONS + BOUNDS + DEPENDENT)
def test_claims_fail_no_more_often_than_promised(trial):
    assert keeps_its_promise(trial)


@pytest.mark.parametrize("trial", INDEPENDENT)
def test_independent_rows_always_get_a_bound_that_holds(trial):
    def bounded(seed):
        is_broken = trial(seed)
        assert is_broken is not None
        return is_broken

    assert keeps_its_promise(bounded)


@pytest.mark.parametrize("trial", LEAKS)
def test_the_same_harness_catches_a_leak(trial):
    assert not keeps_its_promise(trial)


@pytest.mark.parametrize("broken", [0.1, 0.15])
def test_the_harness_tells_a_broken_rate_from_five_percent(broken):
    rng = np.random.default_rng(0)

    def share_passed(rate):
        return np.mean(
            [keeps_its_promise(lambda _: rng.random() < rate, broken) for _ in range(4000)]
        )

    assert share_passed(0.05) >= 0.995
    assert share_passed(broken) <= 0.1
