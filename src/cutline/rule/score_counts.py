"""How the rows that a rule was made from lie along its score."""

from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from cutline.metrics import auc, counts_by_score, ks
from cutline.rule.guarantee import Count
from cutline.terms.base import Stored
from cutline.terms.round_numbers import roundest

_MOST_BANDS, _ROWS_PER_BAND = 200, 5


class ScoreCounts(Stored, frozen=True):
    """counts[i][k] sampled rows of label i score over cuts[k], and up to the next cut."""

    cuts: tuple[float, ...]
    counts: tuple[tuple[Count, ...], ...]
    rates: tuple[float, ...]
    """The share of each label's rows that was sampled."""
    auc: float | None = None
    ks: float | None = None

    def __post_init__(self) -> None:
        sizes = [len(own) for own in self.counts]
        if not self.cuts or sizes != [len(self.cuts)] * len(self.rates) or min(self.rates) <= 0:
            raise ValueError("the counts of scores do not match their cuts")
        if not any(map(any, self.counts)):
            raise ValueError("no score is counted")
        if any(a >= b for a, b in pairwise(self.cuts)):
            raise ValueError("the cuts of scores must rise")

    @classmethod
    def of(cls, scores: np.ndarray, classes: np.ndarray, rates: np.ndarray) -> "ScoreCounts":
        """The counts of these scores in round bands.

        Each label has the same say in the cuts, so that a rare one is also finely divided.
        """
        values, value = np.unique(scores, return_inverse=True)
        share = np.bincount(value, 1 / np.bincount(classes)[classes]).cumsum()
        bands = min(len(scores) // _ROWS_PER_BAND + 2, _MOST_BANDS)
        # Each cut is a round number within a third of a band of its place.
        low, high = (
            np.searchsorted(share, (np.arange(1, bands) + own) / bands * share[-1])
            for own in (-1 / 3, 1 / 3)
        )
        last = len(values) - 1
        low, high = low[low < last], np.minimum(high[low < last] + 1, last)
        under_all = values[0] - (np.ptp(values) or max(abs(values[0]), 1))
        cuts = np.unique(roundest(np.r_[under_all, values[low]], values[np.r_[0, high]]))
        cells = classes.astype(np.intp) * len(cuts) + np.searchsorted(cuts[1:], values)[value]
        counts = np.bincount(cells, minlength=len(rates) * len(cuts)).reshape(len(rates), -1)
        found = cls(tuple(cuts.tolist()), tuple(map(tuple, counts.tolist())), tuple(rates.tolist()))
        if len(rates) != 2 or not counts.any(axis=1).all():
            return found
        by_score = counts_by_score(scores, classes)
        return replace(found, auc=auc(*by_score), ks=ks(*by_score))

    @property
    def rows(self) -> np.ndarray:
        """About how many of all rows each count stands for."""
        return np.array(self.counts) / np.array(self.rates)[:, None]

    @property
    def above(self) -> np.ndarray:
        """The rows of each label (first axis) that score above each cut."""
        return self.rows[:, ::-1].cumsum(axis=1)[:, ::-1]

    @property
    def tenths(self) -> np.ndarray:
        """The places of the cuts that divide the rows most nearly into ten equal bands."""
        shares = self.above.sum(axis=0) / self.rows.sum()
        nearest = np.unique(np.abs(shares - np.arange(1, 10)[:, None] / 10).argmin(axis=1))
        return nearest[nearest > 0]

    def cuts_at(self, places: np.ndarray) -> np.ndarray:
        return np.array(self.cuts)[places]

    def rows_between(self, places: np.ndarray) -> np.ndarray:
        """The rows in the bands that these cuts make."""
        return np.add.reduceat(self.rows.sum(axis=0), np.r_[0, places])

    def cut_for_share(self, share: float) -> tuple[float, float]:
        """The cut that comes nearest to accepting this share, and the share that it accepts."""
        shares = self.above.sum(axis=0) / self.rows.sum()
        at = np.abs(shares - share).argmin()
        return self.cuts[at], float(shares[at])
