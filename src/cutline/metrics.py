"""The figures that a validator looks for: AUC, KS, weight of evidence and the stability index.

Each takes counts. `bad` and `good` run over distinct scores from the lowest up, or over bins.
"""

import numpy as np


def counts_by_score(
    scores: np.ndarray, classes: np.ndarray, rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The bad rows and the good ones at each distinct score."""
    values, value = np.unique(scores, return_inverse=True)
    bad, good = np.bincount(2 * value + classes, rows, 2 * len(values)).reshape(-1, 2).T
    return bad, good


def error_rates(bad: np.ndarray, good: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False accepts and false rejects as shares of their label, as the cut-off rises."""
    return 1 - np.r_[0, bad.cumsum()] / bad.sum(), np.r_[0, good.cumsum()] / good.sum()


def auc(bad: np.ndarray, good: np.ndarray) -> float:
    """The chance that a good row outscores a bad one, with a tie as a half."""
    return float(good @ (bad.cumsum() - bad / 2) / bad.sum() / good.sum())


def ks(bad: np.ndarray, good: np.ndarray) -> float:
    """The largest gap between the two labels' distribution functions."""
    return float(np.abs(1 - np.add(*error_rates(bad, good))).max())


def equal_error_rate(bad: np.ndarray, good: np.ndarray) -> float:
    """Where the two rates cross, on the straight line between neighbouring cut-offs."""
    accepts, rejects = error_rates(bad, good)
    return float(np.interp(0, rejects - accepts, accepts))


def log_ratios(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each bin, the log of its share of the first counts over its share of the second.

    Of good and bad rows, that is the weight of evidence. An empty bin counts as half a row, or as
    the other side's share if that is less.
    """
    a, b = first / first.sum(), second / second.sum()
    a, b = (
        np.where(a > 0, a, np.minimum(0.5 / first.sum(), b)),
        np.where(b > 0, b, np.minimum(0.5 / second.sum(), a)),
    )
    return np.log(np.divide(a, b, out=np.ones(len(a)), where=b > 0))


def divergence(first: np.ndarray, second: np.ndarray) -> float:
    """The information value of good and bad rows, or the stability index of new and old ones."""
    return float((first / first.sum() - second / second.sum()) @ log_ratios(first, second))


def effective_cases(sizes: np.ndarray) -> float:
    """The single rows that groups of these sizes are worth, if each one's rows are all alike."""
    return float(sizes.sum() ** 2 / np.square(sizes, dtype=float).sum())
