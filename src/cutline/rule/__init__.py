"""A fitted rule as data: what its file stores, and its score."""
