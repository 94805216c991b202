"""Each column's part of a row's points, and of what the row lost against the reference."""

from dataclasses import dataclass
from functools import reduce

from cutline.rule.formula import Weighted
from cutline.rule.record import Record
from cutline.terms.digits import DigitFeature
from cutline.terms.expressions import Add, BySign, Constant, Expression, Multiply, times
from cutline.terms.pairs import Pair

Share = tuple[Weighted, float]
"""A term, and a column's even share of it. That is below 0 for a term of the cut-off."""

_NONE, _HALF, _ALL = Constant(0.0), Constant(0.5), Constant(1.0)


@dataclass(frozen=True)
class Account:
    """One column's part in a row's points, and in what the row lost."""

    shares: list[Share]
    """All the terms that the column is in."""
    points: Expression
    reference: float
    lost: Expression


def accounts(rule: Record) -> dict[str, Account]:
    """Each column's account, in the order of the card. Their points add up to the terms' own."""
    shares, sign = _shares(rule), 1.0 if rule.target.flags else -1.0
    own = {name: [s for s in shares[name] if not _is_pair(s)] for name in shares}
    alone = {name: _lost(own[name], sign) for name in shares}
    found = {}
    for name in shares:
        pairs = _pairs(shares[name])
        blamed = [_blamed(name, parts, alone, sign) for parts in pairs]
        points = [times(share, part.lowered(0)) for part, share in own[name]]
        for parts, lost in zip(pairs, blamed, strict=True):
            points.append(Add(Constant(_reference([(p, 0.5) for p in parts])), times(sign, lost)))
        found[name] = Account(
            shares[name],
            reduce(Add, points),
            _reference(shares[name]),
            reduce(Add, blamed, alone[name]),
        )
    return found


def _shares(rule: Record) -> dict[str, list[Share]]:
    shares: dict[str, list[Share]] = {}
    for parts, sign in ((rule.formula.terms, 1), (rule.formula.cut_off_terms, -1)):
        for part in parts:
            term = part.term
            names = [term.subject] if isinstance(term, DigitFeature) else term.columns
            for name in names:
                shares.setdefault(name, []).append((part, sign / len(names)))
    return shares


def _is_pair(share: Share) -> bool:
    """Whether it is a pair in the score, of conditions on two columns."""
    term = share[0].term
    return isinstance(term, Pair) and share[1] == 1 / len(set(term.columns)) == 1 / 2


def _pairs(shares: list[Share]) -> list[list[Weighted]]:
    """The pairs among these terms, grouped by their two columns.

    Those on the same two count as one, or each column could be told of the other.
    """
    groups: dict[frozenset[str], list[Weighted]] = {}
    for part, _ in filter(_is_pair, shares):
        groups.setdefault(frozenset(part.term.columns), []).append(part)
    return list(groups.values())


def _reference(shares: list[Share]) -> float:
    reference = 0.0
    for part, share in shares:  # In the order of the points, so that equal rows lose exactly 0.
        reference += share * part.reference
    return reference


def _lost(shares: list[Share], sign: float) -> Expression:
    """How much worse than the reference a row does on these terms.

    `sign` is 1 if points count against a row, and -1 if they count for it.
    """
    if not shares:
        return _NONE
    points = reduce(Add, (times(share, part.lowered(0)) for part, share in shares))
    return Add(Constant(-sign * _reference(shares) + 0.0), times(sign, points))


def _blamed(
    name: str, parts: list[Weighted], alone: dict[str, Expression], sign: float
) -> Expression:
    """A column's part of what pairs lost a row. A gain is shared, and a loss goes to one column.

    That is the one that fails most of the conditions for points in the row's favour. If they fail
    alike, it is the one that lost more `alone`, and then the first.
    """
    first, second = parts[0].term.columns
    if_first, if_second = (_ALL, _NONE) if name == first else (_NONE, _ALL)
    share = BySign(Add(alone[second], times(-1, alone[first])), if_first, if_first, if_second)
    if leads := [_lead(part, second, sign) for part in parts if sign * part.weights[0][0] < 0]:
        share = BySign(reduce(Add, leads), if_second, share, if_first)
    lost = _lost([(part, 1.0) for part in parts], sign)
    return Multiply(lost, BySign(lost, _HALF, _HALF, share))


def _lead(part: Weighted, name: str, sign: float) -> Expression:
    """How much further this column's condition holds than the other's, in points."""
    assert isinstance(part.term, Pair)
    own, other = sorted(part.term.gates, key=lambda gate: gate.term.column != name)
    return times(-sign * part.weights[0][0], Add(own.lowered(), times(-1, other.lowered())))
