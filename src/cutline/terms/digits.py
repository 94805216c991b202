"""The two features by which the lectures tell handwritten digits apart."""

import numpy as np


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
