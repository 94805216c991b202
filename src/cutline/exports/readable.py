"""The cells that exports read: patterns that every engine's regular expressions can match."""

LARGEST = 1.797693134862315e308
"""Just under the largest float, which is what MariaDB makes of a number beyond it."""

_YEAR = "([1-9][0-9][0-9][0-9]|0[1-9][0-9][0-9]|00[1-9][0-9]|000[1-9])"
_IN_ANY_YEAR = (
    "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
)
_FOURTH = "(0[48]|[2468][048]|[13579][26])"
_DAY = f"({_YEAR}-{_IN_ANY_YEAR}|([0-9][0-9]{_FOURTH}|{_FOURTH}00)-02-29)"
_MINUTE, _SECOND = "[ Tt]([01][0-9]|2[0-3]):[0-5][0-9]", ":[0-5][0-9]([.][0-9]+)?"
_ZONE = "([Zz]|[+-](0[0-9]|1[0-5])(:?[0-5][0-9])?)"

DATE = f"^{_DAY}({_MINUTE}({_SECOND})?)?$"
"""A day that the calendar has, and perhaps a time. Some engines would roll 02-31 into March."""
ZONED_DATE = f"^{_DAY}({_MINUTE}({_SECOND}{_ZONE}?)?)?$"
"""The same, perhaps with an offset from UTC."""


def number(mark: str) -> str:
    """A plain number with this decimal mark."""
    return f"^[+-]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][+-]?[0-9]+)?$"
