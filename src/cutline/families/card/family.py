"""Scorecards as a family: a candidate is the price of a term."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cutline.families.card.levels import Levels
from cutline.families.card.search import Card, Search
from cutline.families.card.space import Space, most_telling
from cutline.families.card.spec import CardSpec
from cutline.families.linear import Costing
from cutline.objectives import Regression
from cutline.selection.sample import Sample, TrainingFit
from cutline.selection.select import AllRows, Trial
from cutline.solvers.losses import likelihood
from cutline.solvers.minimise import final_tolerance
from cutline.solvers.rows import Rows
from cutline.terms.pairs import Pair

_PRICES = (10, 2.5, 1)
"""What a term must gain, in twice the log-likelihood."""
_COSTS_IN_WEIGHTS = 0.5
_OPTIMISM = 4
"""What a term that was searched for flatters the training loss by, in weights."""


@dataclass(frozen=True)
class Setting:
    price: float

    def __str__(self) -> str:
        return f"card at a price of {self.price:g} per term"


@dataclass(frozen=True)
class _Targets:
    """Prepares rows for the search: costs go half into weights, and amounts get a spread of 1.

    Weights draw the terms to where the costly decisions fall, but waste rows.
    """

    costing: Costing
    centre: float
    spread: float

    def __call__(self, rows: Rows) -> Rows:
        return replace(self.costing.weighed(rows), y=(rows.y - self.centre) / self.spread)

    def deciding(self, card: Card) -> Card:
        w = self.costing.deciding(card.w * self.spread)
        return Card(card.terms, np.append(w[:-1], w[-1] + self.centre))


@dataclass(frozen=True)
class CardFamily:
    levels: Sequence[Levels]
    sample: Sample
    rows: Rows
    """The sample, with a coded column for each of the `levels`."""
    spec: CardSpec
    _on_the_sample: dict[Setting, Card] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "ramps" if self.spec.ramps else "bins"

    @cached_property
    def settings(self) -> list[Setting]:
        """The prices worth trying, falling so that each card can grow from the last."""
        card = self._card(Setting(_PRICES[0]))
        least = np.inf if len(card.terms) == self.spec.max_terms else self._whole.least_price(card)
        return [Setting(price) for price in _PRICES if price == _PRICES[0] or 2 * price > least]

    @property
    def only_choice(self) -> Setting | None:
        return self.settings[0] if len(self.settings) == 1 else None

    @property
    def uses_codes_or_orders(self) -> bool:
        terms = (self._whole.space.term(t.piece) for t in self._card(Setting(_PRICES[0])).terms)
        used = {name for term in terms for name in term.columns}
        return any(own.needs_a_card and own.term.column in used for own in self.levels)

    def training_fit(self) -> TrainingFit:
        card = self._targets.deciding(self._card(Setting(_PRICES[0])))
        scores = card.scores(self._whole.space)
        return self.sample.training_fit(scores, _OPTIMISM * len(card.terms), 2 * len(card.terms))

    @cached_property
    def _targets(self) -> _Targets:
        y, is_amount = self.sample.y, isinstance(self.sample.objective, Regression)
        centre, spread = (float(y.mean()), float(y.std()) or 1.0) if is_amount else (0.0, 1.0)
        return _Targets(Costing.of(self.sample, _COSTS_IN_WEIGHTS), centre, spread)

    def _search(self, rows: Rows) -> tuple[Search, list[int]]:
        """A search on these rows, and the columns that it looks at."""
        columns = most_telling(self.levels, rows := self._targets(rows))
        space = Space.of([self.levels[at] for at in columns], rows.coded(columns), self.spec.ramps)
        return Search(space, rows, likelihood(self.sample.objective), self.spec), columns

    @cached_property
    def _whole(self) -> Search:
        return self._search(self.rows)[0]

    def _card(self, setting: Setting) -> Card:
        """The card that a setting gives on the whole sample."""
        if setting not in self._on_the_sample:
            dearer = [price for price in _PRICES if price > setting.price]
            start = self._card(Setting(dearer[-1])) if dearer else None
            self._on_the_sample[setting] = self._whole.grown(setting.price, start)
        return self._on_the_sample[setting]

    def trials(self) -> list[Trial]:
        """A trial for each price, with the closest fit for its length first."""

        def path(kept: Rows, left_out: Rows) -> list[tuple[float, np.ndarray]]:
            (search, columns), card, found = self._search(kept), None, []
            others = search.space.on(left_out.coded(columns))
            for setting in settings:
                card = search.grown(setting.price, card)
                found.append((_length(card), self._targets.deciding(card).scores(others)))
            return found

        settings, trials = self.settings, []
        for at, folds in enumerate(zip(*self.sample.per_fold(self.rows, path), strict=True)):
            lines, scores = zip(*folds, strict=True)
            trials.append(Trial(settings[at], np.mean(lines), self.sample.losses(scores)))
        rows = len(self.rows)
        return sorted(trials, key=lambda trial: trial.losses[1].sum() * (rows + trial.lines))

    def further_trials(self) -> list[Trial]:
        return []

    def gives_log_odds(self, candidate: Setting) -> bool:
        return bool(self.sample.objective.n_labels)

    def fit(self, candidate: Setting, all_rows: AllRows) -> tuple[list[Pair], np.ndarray]:
        card, rows = self._card(candidate), len(self.rows) * self.sample.inverse_rate
        terms = [self._whole.space.term(term.piece) for term in card.terms]
        card = card.fitted(
            all_rows(terms).map(self._targets), self._whole.loss, final_tolerance(rows)
        )
        return terms, self._targets.deciding(card).w


def _length(card: Card) -> float:
    """What it takes to read, in lines of weights. Whole points are easier than those.

    A card with no term is no rule, and has to win on its merits.
    """
    return 0.6 * len(card.terms) or 1e6
