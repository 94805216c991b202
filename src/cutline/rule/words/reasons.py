"""Why a row scored low: the columns that lost it the most."""

import numpy as np
import polars as pl

from cutline.rule.model import Rule, Weighted
from cutline.rule.words.card import conditions, kinds_of, term_name
from cutline.rule.words.figures import cell
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import DigitFeature, Ranges


def reason_columns(rule: Rule, chunk: Chunk, k: int) -> list[pl.Series]:
    """Columns `reason_1` to `reason_k`, null where a row has no more reasons."""
    subjects: dict[str, list[Weighted]] = {}
    for part in rule.formula.terms:
        term = part.term
        subject = (
            term_name(term, {}) if isinstance(term, DigitFeature) else " and ".join(term.columns)
        )
        subjects.setdefault(subject, []).append(part)
    lost = np.zeros((len(subjects), len(chunk)))
    for total, parts in zip(lost, subjects.values(), strict=True):
        for part in parts:
            total += part.reference - part.contributions(chunk)[0]

    columns = [pl.repeat(None, len(chunk), dtype=pl.String, eager=True)] * k
    for rank in range(min(k, len(subjects))):
        worst, amount = lost.argmax(axis=0), lost.max(axis=0)
        lost[worst, np.arange(len(chunk))] = 0
        columns[rank] = columns[rank].clone()
        for at, (subject, parts) in enumerate(subjects.items()):
            if len(rows := np.flatnonzero((worst == at) & (amount > 0))):
                facts = _facts(rule, subject, parts[0], chunk, rows)
                columns[rank].scatter(
                    rows, facts + _losses(amount[rows], rule.formula.whole_points)
                )
    return [column.alias(f"reason_{rank}") for rank, column in enumerate(columns, 1)]


def _facts(rule: Rule, subject: str, part: Weighted, chunk: Chunk, rows: np.ndarray) -> pl.Series:
    """What each of these rows has in the subject's column."""
    term, kinds = part.term, kinds_of(rule)
    if len(term.columns) > 1:
        return pl.Series([subject]).gather(np.zeros(len(rows), int))
    if subject in chunk.texts:
        codes, values = chunk.texts[subject].codes[rows], chunk.texts[subject].values
    elif isinstance(term, Ranges):
        cells = Chunk({subject: chunk.numbers[subject][rows]}, {}, rows)
        codes = np.where(cells.is_missing(subject), term.width, term.levels(cells))
        values = [*conditions(term, kinds), ""]
    else:
        numbers, codes = np.unique(chunk.numbers[subject][rows], return_inverse=True)
        plain = pl.Series(numbers).fill_nan(None).cast(pl.String).str.strip_suffix(".0").to_list()
        dated = kinds[subject] == "date"
        values = [cell(float(text), "date") if dated and text else text for text in plain]
    return pl.Series([f"{subject} is {value or 'missing'}" for value in values]).gather(codes)


def _losses(amounts: np.ndarray, whole_points: bool) -> pl.Series:
    if whole_points:
        return " (-" + pl.Series(amounts).cast(pl.Int64).cast(pl.String) + " points)"
    return " (-" + pl.Series(amounts).round_sig_figs(3).cast(pl.String) + ")"
