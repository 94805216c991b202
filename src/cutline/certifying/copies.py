"""The guess that a table's identical rows are copies, and not cases that look alike."""

import numpy as np

from cutline.certifying.probe import FEW_TWINS, MOST_COLUMNS, Probe
from cutline.certifying.split import Unit
from cutline.tables.chunk import Chunk

_FREQUENT_SHARE, _FREQUENT_ROWS = 0.005, 8
_RARELY = 0.15
"""Copies disagree on their label at most this often, as a share of how often strangers do."""
_FAR_MORE = 3
_CODED_VALUES = 100
_CROWDED = 0.25
"""Rows per possible value, past which a rounded measurement is as good as a code."""
_MOST_PARENTS = 5


def find_copies(probe: Probe) -> Unit | None:
    """The unit that counts copies once, if rows have twins that agree and are too fine for chance.

    Frequent contents are look-alikes, such as applicants with no record, where their labels
    disagree or their measurements are all at an end of the scale.
    """
    hashes = probe.rows.row_hashes(probe.contents)
    if np.diff(np.sort(hashes)).all():
        return None
    contents, first, content, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    labels = np.unique(probe.rows.cell_keys(probe.target), return_inverse=True)[1]
    disagreement = _disagreement(content, labels)
    if probe.twin_share(sizes[disagreement == 0]) <= FEW_TWINS:
        return None
    distinct = probe.rows.only(probe.contents[:MOST_COLUMNS]).take(first)
    lookalike = sizes >= max(_FREQUENT_SHARE * len(hashes), _FREQUENT_ROWS)
    if lookalike.any():
        lookalike &= (disagreement > 0) | _is_saturated(distinct)
    twins = (sizes > 1) & ~lookalike
    [strangers] = _disagreement(np.zeros_like(content), labels)
    if probe.twin_share(sizes[twins & (disagreement == 0)]) <= FEW_TWINS:
        return None
    if disagreement[twins].mean() > _RARELY * strangers:
        return None
    expected = _expected_repeats(distinct, sizes)[~lookalike]
    by_chance = sizes[~lookalike] @ (1 + np.expm1(-expected) / expected)
    if not _is_far_more(sizes[~lookalike], by_chance):
        return None
    return Unit("distinct row", probe.contents, tuple(contents[lookalike].tolist()))


def _disagreement(content: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each content, the chance that two of its rows have different labels."""
    width, sizes = labels.max() + 1, np.bincount(content)
    cells, alike = np.unique(content * width + labels, return_counts=True)
    agreeing = np.bincount(cells // width, alike * (alike - 1))
    return (sizes * (sizes - 1) - agreeing) / np.maximum(sizes * (sizes - 1), 1)


def _is_saturated(distinct: Chunk) -> np.ndarray:
    """Whether a row has measurements, and each is missing or the lowest or highest there is."""
    measured = [cells for cells in distinct.numbers.values() if _is_measured(cells)]
    inside = [(cells > np.nanmin(cells)) & (cells < np.nanmax(cells)) for cells in measured]
    return ~np.any(inside, axis=0) if inside else np.zeros(len(distinct), bool)


def _is_measured(cells: np.ndarray) -> bool:
    return len(np.unique(cells)) > _CODED_VALUES


def _is_far_more(sizes: np.ndarray, by_chance: float) -> bool:
    """Whether the repeats per distinct row are far more than `by_chance` repeats would give."""
    rows, repeats = sizes.sum(), sizes.sum() - len(sizes)
    return bool((repeats - 1) / len(sizes) > _FAR_MORE * by_chance / (rows - by_chance))


def _expected_repeats(distinct: Chunk, sizes: np.ndarray) -> np.ndarray:
    """How often each row would occur if the columns were independent."""
    rows = sizes.sum()
    expected, coded = np.full(len(sizes), float(rows)), list[np.ndarray]()
    for name in (*distinct.numbers, *distinct.texts):
        keys = distinct.cell_keys(name)
        _, value, times = np.unique(keys, return_inverse=True, return_counts=True)
        is_measured = name in distinct.numbers and len(times) > _CODED_VALUES
        tie = _chance_of_a_tie(distinct.numbers[name]) if is_measured else 1.0
        if tie * rows > _CROWDED:
            coded.append(value)
        else:  # A measurement's own copies are no evidence that its value is common.
            expected *= np.maximum((times[value] - 1) / len(distinct), tie)
    finest = sorted(coded, key=np.max)[-_MOST_PARENTS:]
    for value in coded:
        if not any(_follows_from(value, parent) for parent in finest):
            expected *= np.bincount(value, sizes)[value] / rows
    return np.maximum(expected, 1e-12)


def _follows_from(value: np.ndarray, parent: np.ndarray) -> bool:
    """Whether one code merely groups another's values, as a region does its cities."""
    of_parent = np.zeros(parent.max() + 1, value.dtype)
    of_parent[parent] = value
    return bool(parent.max() > 1.5 * value.max() and (of_parent[parent] == value).all())


def _chance_of_a_tie(measurements: np.ndarray) -> float:
    """The chance that two are equal, roughly, from how finely they are rounded."""
    values = np.unique(measurements[~np.isnan(measurements)])
    interquartile = values[len(values) * 3 // 4] - values[len(values) // 4]
    return float(np.diff(values).min() / interquartile / 2)
