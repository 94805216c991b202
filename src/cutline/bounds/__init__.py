"""One-sided upper bounds on a true mean. Counts in, numbers out.

`hoeffding`, `hoeffding_tail` and `vc` are the lectures' bounds. `binomial`, `bounded_mean` and
`hyperplane` are the tight ones that cutline certifies with.
"""

from cutline.bounds.error_rate import binomial, hoeffding, hoeffding_tail
from cutline.bounds.gaffke import bounded_mean
from cutline.bounds.training_error import hyperplane, vc

__all__ = ["binomial", "bounded_mean", "hoeffding", "hoeffding_tail", "hyperplane", "vc"]
