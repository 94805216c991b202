"""Find what a formula's scores say about the odds, on the training rows."""

import numpy as np

from cutline.blocks import Blocks
from cutline.rule.calibration import Calibration
from cutline.selection.sample import Sample
from cutline.solvers.losses import Derivatives, logistic
from cutline.solvers.minimise import minimise
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows

_SCALINGS = 30
_RIDGE = 0.05
"""It keeps the slope finite where the scores separate the training rows."""


def calibrate(scores: np.ndarray, sample: Sample, slope: float | None) -> Calibration:
    """The map from the sample's scores to probabilities.

    `slope` is the log-odds per unit of score, if the fit has set that. A known slope is kept, since
    fitting it on the same rows would undo the fit's shrinkage.
    """
    if len(scores) > 1:
        return Calibration(slope or _slope_of_margins(scores, sample), 0.0)
    if slope is None:
        return _platt(scores[0], sample.y, sample.mass)
    known = slope * (scores - scores.mean())

    def loss(offsets: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Derivatives:
        return logistic(offsets + known, y, weights)

    rows = Rows(np.empty((len(sample.y), 0)), sample.y, sample.mass)
    [offset] = minimise(Blocks([rows]), loss, Penalty(np.diag([1e-9])), np.zeros(1)).w
    return Calibration(slope, float(offset - slope * scores.mean()))


def class_offsets(scores: np.ndarray, sample: Sample) -> np.ndarray:
    """What to add to each class's log-probability so that its mean chance is its share of rows."""
    rows = np.bincount(sample.y.astype(np.intp), sample.mass, len(scores)) + 1e-9
    offsets = np.zeros(len(scores))
    for _ in range(_SCALINGS):
        chances = Calibration(1.0, 0.0).probabilities(scores + offsets[:, None])
        offsets += np.log(rows / (chances @ sample.mass + 1e-9))
    return offsets


def _platt(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Calibration:
    """Logistic regression on the score."""
    centre, spread = scores.mean(), scores.std() or 1.0
    rows = Rows(((scores - centre) / spread)[:, None], y, weights)
    w = minimise(Blocks([rows]), logistic, Penalty(np.diag([_RIDGE, 1e-9])), np.zeros(2)).w
    return Calibration(float(w[0] / spread), float(w[1] - w[0] * centre / spread))


def _slope_of_margins(scores: np.ndarray, sample: Sample) -> float:
    """With more than two classes, the log-odds per unit of score.

    It is fitted on the rows whose label is one of the two that score best, by the first one's lead.
    """
    second, first = np.argsort(scores, axis=0)[-2:]
    at, signs = np.arange(len(first)), 1.0 * (first == sample.y) - (second == sample.y)
    leads, weights = scores[first, at] - scores[second, at], sample.mass * np.abs(signs) / 2
    # Each contest is also entered from the other side, so that the offset is 0.
    y = np.where(signs > 0, 1.0, -1.0)
    return max(_platt(np.r_[leads, -leads], np.r_[y, -y], np.r_[weights, weights]).slope, 0.0)
