"""Which column is blamed for a pair, and the words for gaps and codes, on cards set by hand."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

import cutline
from cutline.rule.formula import Formula, Weighted
from cutline.terms.categories import Categories
from cutline.terms.pairs import Gate, Pair
from cutline.terms.ranges import Ranges
from tests.fitting.test_shaping import tangled
from tests.support import labelled

A_FAILS, B_FAILS = "the value of a, together with b", "the value of b, together with a"


@pytest.fixture(scope="module")
def reasons():
    """Of one row, on a card that is adverse to all. A table must give the same."""
    blanks = [
        cutline.fit(labelled(), "y", features="linear", **own)
        for own in ({"accept": "good"}, {"flag": "bad"})
    ]

    def reasons(parts, row, flags=False, stated=()):
        blank, sign = blanks[flags], -1.0 if flags else 1.0
        terms = tuple(
            Weighted(term, (tuple(sign * w for w in weights),), reference=sign * reference)
            for term, weights, reference in parts
        )
        training = replace(blank.training, profiles={}, reasons=dict(stated))
        rule = replace(blank, formula=Formula((0.0,), terms, sign * 999), training=training)
        [found] = rule.reasons(row)
        assert rule.reasons({name: [cell] for name, cell in row.items()}) == [found]
        return found

    return reasons


def over_0(name, holds=(0.0, 1.0)):
    return Gate(Ranges(name, (0.0,), 0), holds)


BOTH_HIGH = Pair((over_0("a"), over_0("b")))
BOTH_LOW = Pair((over_0("a", (1.0, 0.0)), over_0("b", (1.0, 0.0))))


@pytest.mark.parametrize("flags", [False, True])
@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [(1, -1, [B_FAILS]), (-1, 1, [A_FAILS]), (-1, -1, [A_FAILS]), (1, 1, [])],
)
def test_a_missed_bonus_goes_once_to_the_column_that_fails(reasons, flags, a, b, expected):
    assert reasons([(BOTH_HIGH, [10], 6)], {"a": a, "b": b}, flags) == expected


def test_it_goes_there_in_full(reasons):
    colour = Categories("colour", (("red",), ("blue",)), 0), [0, 5], 5
    row = {"a": 1, "b": -1, "colour": "red"}
    assert reasons([colour, (BOTH_HIGH, [10], 6)], row) == [B_FAILS, "colour is red"]


def test_a_penalty_spares_the_column_that_is_at_its_best(reasons):
    parts = [(Ranges("a", (0.0,), 0), [0, 3], 2), (BOTH_HIGH, [-10], -1)]
    assert reasons(parts, {"a": 1, "b": 1}) == [B_FAILS]


def test_two_pairs_of_the_same_columns_give_one_reason(reasons):
    assert reasons([(BOTH_HIGH, [10], 4), (BOTH_LOW, [8], 4)], {"a": 1, "b": -1}) == [B_FAILS]


def test_on_a_fitted_card_a_better_value_exists_for_the_first_reason():
    rule, rows = cutline.fit(tangled(0, 6000), "y", accept=True), tangled(1, 300)
    rows = rows.filter(~rule.predict(rows))
    first = [
        own[0].removeprefix("the value of ").split()[0].strip(",") for own in rule.reasons(rows)
    ]
    for name in set(first):
        own = rows.filter(np.array(first) == name)
        values = "pqr" if name == "kind" else np.linspace(-3, 3, 61)
        tried = (own.with_columns(pl.lit(value).alias(name)) for value in values)
        best = np.max([rule.score(table, allow_shift=True) for table in tried], axis=0)
        assert (best > rule.score(own)).all()


CODED = Ranges("a", (0.0,), 2, codes=((-9.0, -8.0),), blanks=(-7.0,))


@pytest.mark.parametrize("stated", [{}, {"a": "Debts are high"}])
@pytest.mark.parametrize(
    "part", [(CODED, [0, 9, 1], 9), (Pair((Gate(CODED, (0.0, 1.0, 0.0)), over_0("b"))), [9], 9)]
)
def test_a_gap_and_each_code_have_their_own_words(reasons, part, stated):
    said = [reasons([part], {"a": a, "b": 1}, stated=stated) for a in (-9, -8, -7, None, -1)]
    assert said[:4] == [["a is code -9"], ["a is code -8"], ["a is code -7"], ["a is missing"]]
    assert said[4] == [stated.get("a", "a is up to 0" if part[0] is CODED else A_FAILS)]


def test_the_specs_words_are_for_categories_that_the_rule_names(reasons):
    part = Categories("colour", (("red", ""), ("blue",)), 0), [0, 5], 5
    said = [
        reasons([part], {"colour": own}, stated={"colour": "Too red"}) for own in ("red", None, "x")
    ]
    assert said == [["Too red"], ["colour is missing"], ["colour is a rare or unknown value"]]
