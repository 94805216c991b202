"""Products with the rows of a CSR matrix, given as its values, column indices and row starts.

A run of rows is the same values and indices with a slice of the starts, so nothing is copied.
Indices may be out of order or repeated.
"""

import numpy as np

from cutline.kernels.jit import kernel, step

Csr = tuple[np.ndarray, np.ndarray, np.ndarray]


@step
def sparse_dot(X: Csr, i: int, w: np.ndarray) -> float:
    values, columns, starts = X
    total = 0.0
    for entry in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
        total += values[entry] * w[np.uint32(columns[entry])]
    return total


@step
def add_sparse_row(X: Csr, i: int, factor: float, w: np.ndarray) -> None:
    values, columns, starts = X
    for entry in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
        w[np.uint32(columns[entry])] += values[entry] * factor


@kernel
def score_sparse_rows(X: Csr, w: np.ndarray, intercept: float, scores: np.ndarray) -> bool:
    """Fill in X w + intercept, and say whether every score is finite."""
    check = 0.0
    for i in range(len(scores)):
        scores[i] = sparse_dot(X, i, w) + intercept
        check += scores[i] * 0
    return check == 0


@kernel
def add_sparse_pairs(X: Csr, weights: np.ndarray, half: np.ndarray) -> None:
    """Add to a matrix which, with its transpose, makes the weighted Gram matrix of X."""
    values, columns, starts = X
    for i in range(len(weights)):
        stop = np.uint64(starts[i + 1])
        for a in range(np.uint64(starts[i]), stop):
            column, factor = np.uint32(columns[a]), weights[i] * values[a]
            half[column, column] += factor * values[a] / 2
            for b in range(a + np.uint64(1), stop):
                half[column, np.uint32(columns[b])] += factor * values[b]


@kernel
def add_sparse_squares(X: Csr, weights: np.ndarray, squares: np.ndarray) -> None:
    """Add the weighted squares of each column's entries."""
    values, columns, starts = X
    for i in range(len(weights)):
        for entry in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            squares[np.uint32(columns[entry])] += weights[i] * values[entry] * values[entry]


@kernel
def add_gram_times(X: Csr, weights: np.ndarray, w: np.ndarray, product: np.ndarray) -> None:
    """Add the weighted Gram matrix of [X, 1] times w, reading each row once."""
    total = 0.0
    for i in range(len(weights)):
        score = weights[i] * (sparse_dot(X, i, w) + w[-1])
        add_sparse_row(X, i, score, product)
        total += score
    product[-1] += total
