"""Small linear rules that people can read, trained for real costs, with a guarantee on new data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline.errors import CutlineError
from cutline.forks import watch_for_forks
from cutline.version import __version__

if TYPE_CHECKING:
    from cutline import bounds
    from cutline.certifying.plan import plan
    from cutline.estimators.cost import CostClassifier
    from cutline.estimators.digits import DigitFeatures
    from cutline.estimators.least_squares import LeastSquares, LeastSquaresClassifier
    from cutline.estimators.optimal import OptimalClassifier
    from cutline.estimators.perceptron import Perceptron, Pocket
    from cutline.estimators.scorecard import Scorecard, ScorecardRegressor
    from cutline.front import Rule, load
    from cutline.jobs.certify import certify, cutoff
    from cutline.jobs.fit import fit
    from cutline.jobs.monitor import monitor
    from cutline.jobs.threshold import threshold
    from cutline.lectures import lecture
    from cutline.rule.guarantee import Guarantee

__all__ = [
    "CostClassifier",
    "CutlineError",
    "DigitFeatures",
    "Guarantee",
    "LeastSquares",
    "LeastSquaresClassifier",
    "OptimalClassifier",
    "Perceptron",
    "Pocket",
    "Rule",
    "Scorecard",
    "ScorecardRegressor",
    "__version__",
    "bounds",
    "certify",
    "cutoff",
    "fit",
    "lecture",
    "load",
    "monitor",
    "plan",
    "threshold",
]

# Numba and scikit-learn each take most of a second to start, so names load on first use.
_HOMES = {
    "CostClassifier": "estimators.cost",
    "DigitFeatures": "estimators.digits",
    "Guarantee": "rule.guarantee",
    "LeastSquares": "estimators.least_squares",
    "LeastSquaresClassifier": "estimators.least_squares",
    "OptimalClassifier": "estimators.optimal",
    "Perceptron": "estimators.perceptron",
    "Pocket": "estimators.perceptron",
    "Rule": "front",
    "Scorecard": "estimators.scorecard",
    "ScorecardRegressor": "estimators.scorecard",
    "certify": "jobs.certify",
    "cutoff": "jobs.certify",
    "fit": "jobs.fit",
    "lecture": "lectures",
    "load": "front",
    "monitor": "jobs.monitor",
    "plan": "certifying.plan",
    "threshold": "jobs.threshold",
}

watch_for_forks()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'cutline' has no attribute {name!r}")
    if name not in _HOMES:
        return import_module(f"cutline.{name}")
    return getattr(import_module(f"cutline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
