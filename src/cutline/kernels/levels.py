"""Products with 0/1 columns that are kept as codes: codes[i, a] is the column that is 1."""

import numpy as np

from cutline.kernels.jit import kernel


@kernel
def add_level_scores(codes: np.ndarray, w: np.ndarray, scores: np.ndarray) -> None:
    for i in range(len(codes)):
        total = 0.0
        for a in range(codes.shape[1]):
            total += w[codes[i, a]]
        scores[i] += total


@kernel
def add_level_pairs(codes: np.ndarray, weights: np.ndarray, pairs: np.ndarray) -> None:
    """Add each row's weight to pairs[k, l] for every two of its levels, k <= l."""
    columns = np.uint64(codes.shape[1])
    for i in range(len(codes)):
        weight = weights[i]
        for a in range(columns):
            level = codes[i, a]
            for b in range(a, columns):
                pairs[level, codes[i, b]] += weight


@kernel
def add_level_sums(codes: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """Add values[j, i] to sums[j, k] for every level k of row i."""
    for j in range(len(values)):
        for i in range(len(codes)):
            value = values[j, i]
            for a in range(codes.shape[1]):
                sums[j, codes[i, a]] += value
