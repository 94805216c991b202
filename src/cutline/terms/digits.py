"""The two features by which the lectures tell handwritten digits apart."""

from typing import Literal

import numpy as np

from cutline.tables.chunk import Chunk
from cutline.terms.base import BaseTerm
from cutline.terms.expressions import Constant, Expression, Multiply, PythonOnly


def digit_features(images: np.ndarray, ink_range: tuple[float, float]) -> np.ndarray:
    """Intensity and symmetry of each image, given the grey values of paper and of full ink.

    Intensity is the mean ink. Symmetry is 0 for an image equal to both its mirror images, and
    falls with the ink that differs, summed per line of pixels and averaged over both mirrors.
    """
    paper, full = ink_range
    ink = (np.asarray(images, dtype=np.float64, order="C") - paper) / (full - paper)
    count, height, width = ink.shape

    def total(pixels: np.ndarray) -> np.ndarray:
        return pixels.reshape(count, height * width).sum(axis=1)

    differing = total(np.abs(ink - ink[:, :, ::-1])) + total(np.abs(ink - ink[:, ::-1]))
    return np.column_stack([total(ink) / (height * width), -differing / (height + width)])


class DigitFeature(BaseTerm, frozen=True, tag="digit"):
    """The intensity or symmetry of a square image, whose pixels are columns, row by row."""

    is_per_unit = True

    feature: Literal["intensity", "symmetry"]
    columns: tuple[str, ...]
    ink_range: tuple[float, float]

    def __post_init__(self) -> None:
        if not self.columns or self.side**2 != len(self.columns) or len(set(self.ink_range)) < 2:
            raise ValueError("an image needs a square number of pixels and a range of ink")

    @property
    def side(self) -> int:
        return round(len(self.columns) ** 0.5)

    @property
    def subject(self) -> str:
        return self.feature

    def lowered(self, weights: np.ndarray) -> Expression:
        return Multiply(Constant(weights), PythonOnly("digit features", self._measured))

    def _measured(self, chunk: Chunk) -> np.ndarray:
        pixels = np.column_stack([chunk.numbers[name] for name in self.columns])
        pixels[np.isnan(pixels)] = self.ink_range[0]
        features = digit_features(pixels.reshape(-1, self.side, self.side), self.ink_range)
        return features[:, int(self.feature == "symmetry")]
