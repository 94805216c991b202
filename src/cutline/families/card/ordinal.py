"""Find the order of categories that are really amounts: `640-644`, `< 1 year`, `10+ years`."""

import re
from collections.abc import Iterable

_BELOW, _ABOVE = "<|\u2264|under|below|less than|up to", ">|\u2265|over|above|more than|at least"
_NUMBER = r"(?P<number>-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|-inf)(?:(?P<times>k|m|bn)\b)?"
_TIMES = {None: 1, "k": 1e3, "m": 1e6, "bn": 1e9}
_AMOUNT = re.compile(
    rf"[\[(]?(?:x ?)?(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE}))?=? ?[$\u20ac\u00a3]?"
    rf"{_NUMBER}(?P<rest>.*)"
)
_NO_UNIT = re.compile("more|le|and|over|under|above|below|older|inf|to|or|up|x|k|bn")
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
        order = sorted(places, key=places.__getitem__)
        matches = [found[key] for key in order]
        return order if _share_a_unit(matches) and _ends_rise(matches) else []
    return []


def _amount(match: re.Match[str]) -> float:
    return float(match["number"].replace(",", "")) * _TIMES[match["times"]]


def _place(match: re.Match[str]) -> tuple[float, int]:
    """The amount, and -1 for a key that lies below it or +1 for one above."""
    return _amount(match), bool(match["above"]) - bool(match["below"])


def _share_a_unit(matches: Iterable[re.Match[str]]) -> bool:
    """`m` counts as a unit, since beside any other it means months or metres."""
    texts = (f"{match['times'] or ''} {match['rest']}" for match in matches)
    words = {word.rstrip("s") or word for text in texts for word in re.findall("[a-z]+", text)}
    return sum(not _NO_UNIT.fullmatch(word) for word in words) < 2


def _ends_rise(matches: Iterable[re.Match[str]]) -> bool:
    """They do not where only a range's end carries its scale, as in `1-2m` beside `500k-1m`."""
    ends = (re.search(_NUMBER, match["rest"].replace("-", " ")) for match in matches)
    scaled = [_amount(end) for end in ends if end and end["times"]]
    return scaled == sorted(scaled)
