"""Rows of numbers in, weights out. One module per method.

A weight vector holds the dense columns' weights, then the levels', then the intercept.
"""
