"""Columns to the numbers that weights multiply. One module per kind of term."""
