"""The kinds of term that a rule file may hold."""

from cutline.terms.categories import Categories
from cutline.terms.digits import DigitFeature
from cutline.terms.pairs import Pair
from cutline.terms.products import IsMissing, Product
from cutline.terms.ranges import Ranges

Term = Product | IsMissing | DigitFeature | Ranges | Categories | Pair
