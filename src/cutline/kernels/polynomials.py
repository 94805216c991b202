"""Polynomial terms, each made from an earlier one."""

import numpy as np

from cutline.kernels.jit import kernel


@kernel
def expand(X: np.ndarray, earlier: np.ndarray, factor: np.ndarray, terms: np.ndarray) -> None:
    """Fill in each row of `terms`: X's own columns, then runs of earlier terms times one column.

    Run k multiplies terms earlier[k, 0] up to earlier[k, 1] by column factor[k].
    """
    for i in range(len(X)):
        row, at = terms[i], np.uint64(X.shape[1])
        for j in range(X.shape[1]):
            row[j] = X[i, j]
        for k in range(len(factor)):
            value = row[factor[k]]
            for source in range(earlier[k, 0], earlier[k, 1]):
                row[at] = row[source] * value
                at += np.uint64(1)
