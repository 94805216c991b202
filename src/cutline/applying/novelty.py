"""Count and report new values that are unlike the training rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from cutline.errors import CutlineError, listing
from cutline.figures import cell, percent
from cutline.progress import notes
from cutline.rule.formula import Formula
from cutline.rule.training import Profile
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk, Text
from cutline.terms.categories import Categories

OnShift = Literal["refuse", "warn", "allow"]

_FEWEST_ROWS = 100
_COMMON = 0.05
"""Gaps or rare categories on this share of training rows are no sign of a shift."""
_VALUES_NAMED = 20


@dataclass
class Novelty:
    """Counts of rows, which add across chunks."""

    rows: int = 0
    fallbacks: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By column and value, where the rule has no level for it."""
    outside: Counter[str] = field(default_factory=Counter)
    """By column, the numbers outside its training range."""
    unlike: Counter[str] = field(default_factory=Counter)
    """By column, the values that were rare in training or absent from it."""

    def __add__(self, other: "Novelty") -> "Novelty":
        return Novelty(
            self.rows + other.rows,
            self.fallbacks + other.fallbacks,
            self.outside + other.outside,
            self.unlike + other.unlike,
        )

    @classmethod
    def of(cls, chunk: Chunk, formula: Formula, profiles: Mapping[str, Profile]) -> "Novelty":
        found, with_a_line = cls(len(chunk)), formula.with_a_line_for_gaps
        for term in formula.categories:
            found._add_categories(term, chunk.texts[term.column], profiles.get(term.column))
        for name in chunk.only(formula.columns).numbers:
            gaps = 0 if name in chunk.gapless else int(chunk.is_missing(name).sum())
            profile = profiles.get(name)
            if gaps and (name not in with_a_line or (profile and not profile.gaps)):
                found.fallbacks[name, ""] = gaps
            if profile:
                found._add_numbers(name, chunk, profile, gaps)
        return found

    def _add_categories(self, term: Categories, cells: Text, profile: Profile | None) -> None:
        known, keys = term.level_of(), list(map(fold, cells.values))
        odd = [at for at, key in enumerate(keys) if not key or key not in known]
        counts = np.bincount(cells.codes, minlength=len(keys)).tolist() if odd else []
        for rank, at in enumerate(odd):
            if keys[at] not in known:
                value = cells.values[odd[min(rank, _VALUES_NAMED)]]
                self.fallbacks[term.column, value] += counts[at]
            if profile and (profile.rare if keys[at] else profile.gaps) < _COMMON:
                self.unlike[term.column] += counts[at]

    def _add_numbers(self, name: str, chunk: Chunk, profile: Profile, gaps: int) -> None:
        if gaps and profile.gaps < _COMMON:
            self.unlike[name] += gaps
        cells, odd = chunk.numbers[name], np.zeros(len(chunk), bool)
        if profile.within and not chunk.is_within(name, *profile.within):
            odd = (cells < profile.within[0]) | (cells > profile.within[1])
            self.outside[name] += int(np.count_nonzero(odd))
        if profile.sizes:
            small, large = profile.sizes
            if not chunk.is_within(name, small or -large, large):
                odd = odd | (np.abs(cells) > large) | ((cells > 0) & (cells < small))
        self.unlike[name] += int(np.count_nonzero(odd))

    def report(
        self, profiles: Mapping[str, Profile], kinds: Mapping[str, str], on_shift: OnShift
    ) -> None:
        """Note every fallback and every number out of range, and deal with a shift as asked."""
        name, count = max(self.unlike.items(), key=lambda item: item[1], default=("", 0))
        if on_shift != "allow" and self.rows >= _FEWEST_ROWS and 2 * count > self.rows:
            span = [cell(end, kinds[name]) for end in profiles[name].within or ()]
            shift = (
                f"In column {name!r}, {percent(count / self.rows)} of the rows are unlike the "
                f"training rows{', which ran from {} to {}'.format(*span) if span else ''}. "
                "Check that it is filled in, and in the same unit and spelling."
            )
            if on_shift == "refuse":
                raise CutlineError(f"{shift} To score the rows anyway, give --allow-shift.")
            notes.warning("%s The guarantee does not cover such rows.", shift)
        self._note_fallbacks()
        if outside := (+self.outside).most_common():
            counts = ", ".join(f"{count:,} in {name!r}" for name, count in outside[:12])
            more = f", and more in {len(outside) - 12:,} other columns" if outside[12:] else ""
            notes.warning("Some numbers are outside the training range: %s%s.", counts, more)

    def _note_fallbacks(self) -> None:
        by_column: dict[str, Counter[str]] = {}
        for (name, value), count in sorted((+self.fallbacks).items()):
            by_column.setdefault(name, Counter())[value or "missing"] += count
        for name, values in by_column.items():
            notes.warning(
                "Column %r: %d row(s) hold values that were unseen or rare in training (%s), and "
                "got the rule's fallback, which its report states.",
                name,
                values.total(),
                listing(values, 5),
            )
