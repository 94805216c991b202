"""Least squares: minimise sum(weight * (w.x + b - y)^2) + ridge * |w|^2.

Without a ridge the answer is the pseudo-inverse solution: of all minimisers, the shortest.
`by_passes` serves blocks of rows, through `cholesky` or `exact`. For an array, `by_shape` picks
that, or `wide` or `iterative` where a Gram matrix of the columns would be too large.
"""
