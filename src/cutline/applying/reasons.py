"""Why a row scored low: the columns that lost it the most."""

from dataclasses import dataclass
from math import isnan

import numpy as np
import polars as pl

from cutline.figures import cell
from cutline.rule.formula import Weighted
from cutline.rule.record import Record
from cutline.tables.chunk import Chunk


@dataclass(frozen=True)
class Reasons:
    texts: pl.Series
    """Ends in a null, for where a row has no more reasons."""
    chosen: np.ndarray
    """chosen[i, r] is where row i's reason of rank r is among the texts."""

    def as_columns(self) -> list[pl.Series]:
        by_rank = enumerate(self.chosen.T, 1)
        return [self.texts.gather(own).alias(f"reason_{rank}") for rank, own in by_rank]

    def as_lists(self) -> list[list[str]]:
        rows = np.array(self.texts.to_list(), object)[self.chosen].tolist()
        lengths = (self.chosen < len(self.texts) - 1).sum(axis=1)
        for at in np.flatnonzero(lengths < self.chosen.shape[1]).tolist():
            del rows[at][lengths[at] :]
        return rows


def reason_shares(rule: Record, chunk: Chunk, k: int) -> dict[str, tuple[float, float]]:
    """For each subject, the shares of rows that give it first, and among their first k."""
    subjects = _subjects(rule)
    worst = _worst(_lost(rule, chunk), k)
    given = (worst == at for at in range(len(subjects)))
    shares = ((float(own[:, 0].mean()), float(own.any(axis=1).mean())) for own in given)
    return dict(zip(subjects, shares, strict=True))


def _lost(rule: Record, chunk: Chunk) -> np.ndarray:
    """What each subject (first axis) lost each row."""
    subjects = _subjects(rule)
    lost = np.zeros((len(subjects), len(chunk)))
    for total, parts in zip(lost, subjects.values(), strict=True):
        for part in parts:
            best = part.best if rule.formula.whole_points else part.reference
            total += best - part.contributions(chunk)[0]
    return lost


def find_reasons(rule: Record, chunk: Chunk, k: int) -> Reasons:
    """Up to k for each row, the worst first."""
    subjects, lost = _subjects(rule), _lost(rule, chunk)
    worst = _worst(lost, k).ravel()
    chosen, texts, count = np.full(len(worst), -1), [], 0
    for at, (subject, parts) in enumerate(subjects.items()):
        if len(places := np.flatnonzero(worst == at)):
            own, codes = _texts(rule, subject, parts[0], chunk, places // k, lost[at])
            chosen[places] = codes + count
            texts.append(own)
            count += len(own)
    chosen[worst < 0] = count
    texts.append(pl.Series([None], dtype=pl.String))
    return Reasons(pl.concat(texts, rechunk=True), chosen.reshape(len(chunk), k))


def _subjects(rule: Record) -> dict[str, list[Weighted]]:
    """The terms of each column, or of each set of columns."""
    subjects: dict[str, list[Weighted]] = {}
    for part in rule.formula.terms:
        subjects.setdefault(part.term.subject, []).append(part)
    return subjects


def _worst(lost: np.ndarray, k: int) -> np.ndarray:
    """For each row, the k subjects that lost it the most; -1 once the rest lost nothing."""
    by_row, each = lost.T.copy(), np.arange(lost.shape[1])
    worst = np.full((len(each), k), -1, np.int32)
    for rank in range(min(k, len(lost))):
        subject = by_row.argmax(axis=1)
        worst[:, rank] = np.where(by_row[each, subject] > 0, subject, -1)
        by_row[each, subject] = 0
    return worst


def _texts(
    rule: Record, subject: str, part: Weighted, chunk: Chunk, rows: np.ndarray, lost: np.ndarray
) -> tuple[pl.Series, np.ndarray]:
    """Reasons about one subject, and which of them each of these rows gets."""
    codes, lost = np.arange(len(rows)), lost[rows]
    if stated := rule.training.reasons.get(subject):
        return stated + _losses(lost, rule.formula.whole_points), codes
    if len(part.term.columns) > 1:
        return subject + _losses(lost, rule.formula.whole_points), codes
    values, codes = _values(part, rule.kinds, chunk.only([subject]).take(rows))
    amounts = np.zeros(len(values))
    amounts[codes] = lost  # Equal values lose the same.
    facts = f"{subject} is " + values.replace("", None).fill_null("missing")
    return facts + _losses(amounts, rule.formula.whole_points), codes


def _values(part: Weighted, kinds: dict[str, str], cells: Chunk) -> tuple[pl.Series, np.ndarray]:
    """The column's values in words, and each row's place among them."""
    term, [name] = part.term, part.term.columns
    if name in cells.texts:
        return pl.Series(cells.texts[name].values, dtype=pl.String), cells.texts[name].codes
    if term.gives_its_weights:
        codes = np.where(cells.is_missing(name), term.width, term.values(cells))
        return pl.Series([*part.conditions(kinds), ""]), codes.astype(np.intp)
    numbers, codes = np.unique(cells.numbers[name], return_inverse=True)
    if kinds[name] == "date":
        days = numbers.tolist()
        return pl.Series(["" if isnan(day) else cell(day, "date") for day in days]), codes
    return pl.Series(numbers).fill_nan(None).cast(pl.String).str.strip_suffix(".0"), codes


def _losses(amounts: np.ndarray, whole_points: bool) -> pl.Series:
    if whole_points:
        return (
            " (-"
            + pl.Series(np.maximum(amounts.round(), 1)).cast(pl.Int64).cast(pl.String)
            + " points)"
        )
    return " (-" + pl.Series(amounts).round_sig_figs(3).cast(pl.String) + ")"
