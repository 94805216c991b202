"""What is predicted, and how a prediction is judged: two classes, more, or an amount.

Scores have a row per score and a column per table row. `y` is the target as `coded` gives it.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

CutOff = float | np.ndarray
"""One for all rows, or each row's own."""


@dataclass(frozen=True)
class Regression:
    """The score is the amount, and the loss is its squared error, which has no largest value."""

    n_labels: ClassVar[int] = 0
    n_scores: ClassVar[int] = 1

    def __str__(self) -> str:
        return "amounts"

    def coded(self, truth: np.ndarray) -> np.ndarray:
        return truth

    def decide(self, scores: np.ndarray, threshold: CutOff = 0.0) -> np.ndarray:
        return scores[0]

    def row_costs(self, y: np.ndarray) -> float:
        return 1.0

    def losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return (scores[0] - y) ** 2

    smooth_losses = losses

    def outcomes(
        self, truth: np.ndarray, scores: np.ndarray, threshold: CutOff, trivial: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Whether each row is nearer than the trivial answer, level or further; and its error."""
        errors = np.abs(truth - scores[0])
        return np.sign(errors - np.abs(truth - trivial)).astype(np.int8) + 1, errors

    def loss_tables(self, trivial: float) -> tuple[np.ndarray, np.ndarray]:
        """By outcome, whether the rule is further, and whether the trivial answer is."""
        return np.array([[0.0, 0.0, 1.0]]), np.array([[1.0, 0.0, 0.0]])


@dataclass(frozen=True)
class ManyClasses:
    """A score per class, which is its log-probability up to a constant. The largest wins."""

    n_labels: int

    def __str__(self) -> str:
        return f"{self.n_labels} classes"

    @property
    def n_scores(self) -> int:
        return self.n_labels

    def coded(self, truth: np.ndarray) -> np.ndarray:
        return truth.astype(np.float64)

    def decide(self, scores: np.ndarray, threshold: CutOff = 0.0) -> np.ndarray:
        return scores.argmax(axis=0)

    def row_costs(self, y: np.ndarray) -> np.ndarray | float:
        """What a mistake on each row would cost."""
        return 1.0

    def losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return 1.0 * (self.decide(scores) != y)

    def smooth_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The log-loss, which tells close rules apart on fewer rows than their mistakes do."""
        scores = scores - scores.max(axis=0)
        return np.log(np.exp(scores).sum(axis=0)) - scores[y.astype(np.intp), np.arange(len(y))]

    def outcomes(
        self, truth: np.ndarray, scores: np.ndarray, threshold: CutOff, trivial: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's given label, and its score if it has only one."""
        return self.decide(scores, threshold), scores[0] * (len(scores) == 1)

    @property
    def mistake_costs(self) -> np.ndarray:
        """The cost of a mistake on a row of each label."""
        return np.ones(self.n_labels)

    def loss_tables(self, trivial: float) -> tuple[np.ndarray, np.ndarray]:
        """The loss of giving label j to a row of label i, and of the trivial label instead."""
        table = (1 - np.eye(self.n_labels)) * self.mistake_costs[:, None]
        return table, table[:, [int(trivial)] * self.n_labels]


@dataclass(frozen=True)
class TwoClasses(ManyClasses):
    """One score, which accepts above a threshold. `y` is +1 to accept and -1 to reject."""

    n_labels: int = 2
    false_accept: float = 1.0
    false_reject: float = 1.0

    @property
    def n_scores(self) -> int:
        return 1

    @property
    def mistake_costs(self) -> np.ndarray:
        return np.array([self.false_accept, self.false_reject], float)

    @property
    def log_odds(self) -> float:
        """What to add to the log-odds of +1 so that their sign gives the cheaper decision."""
        return float(np.log(self.false_reject / self.false_accept))

    def coded(self, truth: np.ndarray) -> np.ndarray:
        return 2.0 * truth - 1

    def decide(self, scores: np.ndarray, threshold: CutOff = 0.0) -> np.ndarray:
        return (scores[0] > threshold).view(np.int8)

    def row_costs(self, y: np.ndarray) -> np.ndarray:
        return np.where(y > 0, self.false_reject, self.false_accept)

    def losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return ((scores[0] > 0) != (y > 0)) * self.row_costs(y)

    def smooth_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        margins = y * scores[0]
        return (np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)) * self.row_costs(y)


Objective = Regression | ManyClasses | TwoClasses


def objective_of(n_labels: int, false_accept: float = 1.0, false_reject: float = 1.0) -> Objective:
    """No labels mean regression. Only two classes have costs."""
    if n_labels == 2:
        return TwoClasses(2, false_accept, false_reject)
    return ManyClasses(n_labels) if n_labels else Regression()
