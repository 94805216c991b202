"""Scorecards: a few steps, ramps, sets of categories, special values and pairs.

`levels` gives each column fine levels, with the help of `codes` and `ordinal`, as the `spec` asks.
`pool` lists the candidate terms over those levels, and `pairs` adds products of them. `search`
picks some by the `moves` that gain most. `family` offers that to `select`, and `assembly` turns the
result into lines with whole points.
"""
