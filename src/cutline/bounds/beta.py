"""Upper quantiles of the beta distribution."""

import math

from scipy.special import betaincc, betainccinv, expit

from cutline.bounds.search import root

_LOG_ODDS_OF_ONE = 745.0
"""From here on `expit` is exactly 1, and of the negative as good as 0."""


def upper_quantile(a: float, b: float, delta: float) -> float:
    """The value that a Beta(a, b) variable exceeds with chance `delta`."""
    # SciPy's inverse can be far out (in 1.17, at a = 1000 and large b), but its tail is right.
    guess = float(betainccinv(a, b, delta))
    if math.isclose(betaincc(a, b, guess), delta, rel_tol=1e-10):
        return guess

    def excess(log_odds: float) -> float:
        return float(betaincc(a, b, expit(log_odds))) - delta

    return float(expit(root(excess, -_LOG_ODDS_OF_ONE, _LOG_ODDS_OF_ONE, close=1e-13)))
