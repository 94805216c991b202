"""The default classifier: of several smooth stand-ins for the cost, the one that validates best.

`candidates` lists them, `narrow` and `wide` fit them, and `choose` picks one.
"""
