"""The memory that tiled kernels work in: a few rows at a time, padded to whole vectors."""

import numpy as np

from cutline.kernels.simd import LANES

PANEL_ROWS = 64


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Zeros with rows padded to whole vectors, each starting on a cache line."""
    width = -(-columns // LANES) * LANES
    memory = np.zeros(rows * width + LANES)
    start = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[start : start + rows * width].reshape(rows, width)
