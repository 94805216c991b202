"""Rows of numbers in, weights out. One module or folder per method.

A weight vector holds the dense columns' weights, then the levels', then the intercept.
"""
