"""Columns to the numbers that weights multiply."""
