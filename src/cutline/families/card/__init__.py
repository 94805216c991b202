"""Scorecards: coded columns whose neighbouring levels share a weight.

`staircase` says which levels do, `growing` finds ever larger cards as the price of a step falls,
and `choose` picks one.
"""
