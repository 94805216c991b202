"""A rule as one SELECT that makes the same decision as Python on every row."""
