"""From a classifier's scores to probabilities."""

import numpy as np

from cutline.terms.base import Stored


class Calibration(Stored, frozen=True):
    """The log-odds of the accepted label are `slope` times the score, plus `offset`.

    With more classes, `slope` times each score is its log-probability up to a constant.
    """

    slope: float
    offset: float

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The chances, in the shape of the scores, which have a row per score."""
        logits = self.slope * scores + self.offset
        if len(scores) == 1:
            return np.exp(-np.logaddexp(0, -logits))
        return np.exp(logits - np.logaddexp.reduce(logits, axis=0))
