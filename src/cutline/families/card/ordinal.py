"""Find the order of categories that are really amounts: `640-644`, `< 1 year`, `10+ years`."""

import re
from collections.abc import Iterable

_BELOW, _ABOVE = "<|\u2264|under|below|less than|up to", ">|\u2265|over|above|more than|at least"
_AMOUNT = re.compile(
    rf"[\[(]?(?:x ?)?(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE}))?=? ?[$\u20ac\u00a3]?"
    r"(?P<number>-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|-inf)(?P<thousands>k\b)?(?P<rest>.*)"
)
_RANGE_OR_UNIT = re.compile(r" ?([-\u2013<,]|to\b|\+|%|more\b|or\b)| [a-z]+$")
_FEWEST = 3


def in_natural_order(keys: Iterable[str], is_asked: bool) -> list[str]:
    """The keys that start with an amount, from low to high, or none unless most of them do.

    Bare numbers may be codes, so they count only beside a range or a unit, or if that `is_asked`.
    """
    keys = [key for key in keys if key]
    found = {key: match for key in keys if (match := _AMOUNT.fullmatch(key))}
    places = {key: _place(match) for key, match in found.items()}
    signs = (m["below"] or m["above"] or _RANGE_OR_UNIT.match(m["rest"]) for m in found.values())
    is_scale = is_asked or (len(found) >= _FEWEST and any(signs))
    # Two keys in one place, as `1 year` and `1 month`, are not on one scale.
    if is_scale and 3 * len(found) >= 2 * len(keys) and len(set(places.values())) == len(places):
        return sorted(places, key=places.__getitem__) if _share_a_unit(found.values()) else []
    return []


def _place(match: re.Match[str]) -> tuple[float, int]:
    amount = float(match["number"].replace(",", "")) * (1000 if match["thousands"] else 1)
    return amount, -1 if match["below"] else 1 if match["above"] else 0


def _share_a_unit(matches: Iterable[re.Match[str]]) -> bool:
    words = {word.rstrip("s") for m in matches for word in re.findall("[a-z]{3,}", m["rest"])}
    return len(words - {"more", "le", "and", "over", "under", "above", "below", "older", "inf"}) < 2
