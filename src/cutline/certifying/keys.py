"""The guess that a column names who a row is about, so that rows which share it belong together."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from cutline.certifying.names import names_a_key, names_a_subject
from cutline.certifying.probe import FEW_TWINS, Probe
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk

FEWEST_NAMED_VALUES = 10
"""With fewer values, a column such as `status_id` is a plain category."""

_FEW_VALUES, _MANY_VALUES = 20, 100
_SMALL_SET = 20
_SOME_AGREEMENT, _ALL_BUT_FIXED = 0.1, 0.97
_NOT_BY_CHANCE = 1e-6
_FEWEST_DIFFERENCES = 5
_MOST_PAIRED = 8


@dataclass(frozen=True)
class Outcome:
    """What the rows of one key would agree on."""

    values: np.ndarray
    telling: tuple[float, float]
    """The agreement that marks a key among few values, and among many."""

    @classmethod
    def of(cls, rows: Chunk, target: Target) -> "Outcome":
        """The target as an outcome.

        An honest category, such as a car's model, can explain most of an amount, so that needs more
        agreement.
        """
        if target.labels:
            return cls(target.classes(rows).astype(float), (0.9, 0.4))
        return cls(ranks(rows.numbers[target.name]), (0.95, 0.8))

    @classmethod
    def of_scores(cls, scores: np.ndarray, classes: np.ndarray) -> "Outcome":
        """Scores within each label, which nothing else in the table should explain."""
        values = np.empty(len(scores))
        for label in (0, 1):
            values[classes == label] = ranks(scores[classes == label])
        return cls(values, (0.6, 0.2))


def ranks(values: np.ndarray) -> np.ndarray:
    """Each value's rank from 0 to 1, with ties at their mean rank."""
    _, value, times = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(times) - times / 2) / len(values))[value]


@dataclass(frozen=True)
class _Column:
    name: str
    values: np.ndarray
    value: np.ndarray
    """Each row's place among `values`. A row with none has a place of its own after them."""
    is_key: bool
    agreement: float


def find_keys(
    probe: Probe, outcome: Outcome, group: str | None, known: Collection[str]
) -> tuple[str, ...]:
    """The key that `group` does not cover, or two that cross, or none.

    Columns in `known` were keys in training.
    """
    names = [name for name in probe.suspects if name != group]
    examined = (_examined(probe, name, outcome, name in known) for name in names)
    columns = [column for column in examined if column]
    keys = sorted((column for column in columns if column.is_key), key=partial(_fineness, probe))
    stated = _examined(probe, group, outcome, True) if group else None
    if first := stated or next(iter(keys), None):
        for other in keys:
            if _are_crossed(first, other):
                return first.name, other.name
    sides = [column for column in (stated, *columns) if column and column.name not in probe.amounts]
    if pair := next(_pairs(sides), None):
        return pair
    if stated:
        keys = [key for key in keys if _fineness(probe, key) < stated.value.max()]
        keys = [key for key in keys if _scatter(key, stated) > FEW_TWINS]
    return (keys[0].name,) if keys else ()


def _fineness(probe: Probe, key: _Column) -> float:
    """About its number of values. People share an amount by chance, so that counts as finer."""
    values = key.value.max() * (1.5 if key.name in probe.amounts else 1)
    return float(values - 1 if names_a_key(key.name) else values)  # A telling name wins a tie.


def _examined(probe: Probe, name: str, outcome: Outcome, is_known: bool) -> _Column | None:
    """The column, and whether it is a key. None if it hardly repeats or has few values."""
    rows = probe.rows
    cells = rows.numbers[name] if name in rows.numbers else rows.cell_keys(name)
    present = ~rows.is_missing(name)
    in_order = np.sort(cells[present])
    sizes = np.diff(np.flatnonzero(np.r_[True, in_order[1:] != in_order[:-1], True]))
    if probe.twin_share(sizes) <= FEW_TWINS or (len(sizes) < FEWEST_NAMED_VALUES and not is_known):
        return None
    # A key gathers most rows in sets, where an amount repeats here and there, or in one heap.
    gathers = probe.twin_share(sizes[sizes < len(rows) / 2]) > 0.5
    is_plain_amount = name in probe.amounts and not (is_known or names_a_key(name))
    if is_plain_amount and not (gathers and len(sizes) >= _FEW_VALUES):
        return None
    values, value = np.unique(cells[present], return_inverse=True)
    places = np.cumsum(~present) + len(values) - 1
    places[present] = value
    agreement = _agreement(value, outcome.values[present]) if gathers else 0.0
    is_key = is_known or agreement > _telling(probe, name, len(values), outcome)
    if names_a_key(name) and not (values % 1).any():
        in_small_sets = sizes.mean() < max(_SMALL_SET * probe.rate, 2)
        is_key |= names_a_subject(name) or in_small_sets or agreement > _SOME_AGREEMENT
    return _Column(name, values, places, bool(is_key), agreement)


def _telling(probe: Probe, name: str, values: int, outcome: Outcome) -> float:
    """The agreement that marks a key whatever its name."""
    if values < _FEW_VALUES:
        return np.inf
    if name in probe.amounts and values < _MANY_VALUES / 2:
        return _ALL_BUT_FIXED
    return float(np.interp(values, (_FEW_VALUES, _MANY_VALUES), outcome.telling))


def _agreement(value: np.ndarray, outcome: np.ndarray) -> float:
    """The share of the outcome's variance that rows of one value share, or 0 if chance would do.

    This is the intraclass correlation, unless neighbouring values agree as well. Then the column
    has a smooth effect, and only what that leaves counts.
    """
    sizes = np.bincount(value)
    means, repeats = np.bincount(value, outcome) / sizes, sizes > 1
    if repeats.sum() < FEWEST_NAMED_VALUES:
        return 0.0
    squares, sizes = np.bincount(value, (outcome - means[value]) ** 2)[repeats], sizes[repeats]
    within, means = np.mean(squares / (sizes - 1)), means[repeats]
    gaps, by_chance = np.diff(means) ** 2, 1 / sizes[1:] + 1 / sizes[:-1]
    ratios = gaps / by_chance
    # A few odd values, such as special codes, count as few differences.
    differences = ratios.sum() ** 2 / (ratios @ ratios + 1e-300)
    freedom = len(sizes) ** 2 / np.sum(1 / (sizes - 1))
    chance = fdtrc(2 * differences, freedom, ratios.mean() / (within + 1e-12))
    if differences < _FEWEST_DIFFERENCES or chance > _NOT_BY_CHANCE:
        return 0.0
    between = means.var(ddof=1) - within * np.mean(1 / sizes)
    rough = np.mean(gaps - within * by_chance) / 2
    return float((between if rough > between / 3 else rough) / (max(between, 0) + within + 1e-12))


def _combinations(first: _Column, second: _Column) -> int:
    both = first.value * (second.value.max() + 1) + second.value
    return int(np.count_nonzero(np.diff(np.sort(both))) + 1)


def _scatter(first: _Column, second: _Column) -> float:
    """How many further values of the second column come with a value of the first that repeats."""
    distinct = first.value.max() + 1
    repeating = min(len(first.value) - distinct, distinct)
    return float((_combinations(first, second) - distinct) / repeating)


def _are_crossed(first: _Column, second: _Column) -> bool:
    return min(_scatter(first, second), _scatter(second, first)) > 0.5


def _pairs(columns: list[_Column]) -> Iterator[tuple[str, str]]:
    """Columns that hold the two subjects of a comparison, whatever they are called."""
    many = [column for column in columns if len(column.values) >= _FEW_VALUES]
    many.sort(key=lambda column: (not column.is_key, -column.agreement))
    for first, second in combinations(many[:_MOST_PAIRED], 2):
        rows, distinct = len(first.value), _combinations(first, second)
        shared = len(np.intersect1d(first.values, second.values, assume_unique=True))
        ties = [np.sum((np.bincount(c.value) / rows) ** 2) for c in (first, second)]
        signs = (
            shared > 0.8 * max(len(first.values), len(second.values)),
            rows - distinct + 3 < rows**2 / 2 * ties[0] * ties[1] / 4,  # Each pair is met once.
            first.agreement > 0 and second.agreement > 0,
        )
        if sum(map(bool, signs)) >= 2 and _are_crossed(first, second):
            yield first.name, second.name
