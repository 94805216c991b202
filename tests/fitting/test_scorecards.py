import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline
from cutline.terms.round_numbers import roundest
from cutline.words.card import entries
from tests.support import LOANS, labelled


def test_a_card_finds_the_steps_and_drops_the_noise():
    rng = np.random.default_rng(0)
    age, noise, gaps = rng.uniform(18, 80, 6000), rng.normal(size=6000), rng.random(6000) < 0.1
    odds = np.where(gaps, 0, np.where((age > 30) & (age <= 60), 2.5, -2.5))
    table = {
        "age": np.where(gaps, np.nan, age),
        "noise": noise,
        "y": odds + rng.logistic(size=6000) > 0,
    }
    rule = cutline.fit(table, "y")
    [entry] = entries(rule)
    assert [line.condition for line in entry.lines] == [
        "up to 30",
        "over 30 up to 60",
        "over 60",
        "(missing)",
    ]
    low, high, _, missing = (line.weights[0] for line in entry.lines)
    assert (high - low, missing - low) == pytest.approx(
        (5 * 20 / np.log(2), 2.5 * 20 / np.log(2)), abs=12
    )


def test_points_are_whole_and_add_up_by_hand(card):
    loans = pl.read_csv(LOANS)
    for row, score in zip(loans[:50].iter_rows(named=True), card.score(loans[:50]), strict=True):
        total = 0
        for part in card.formula.terms:
            term, value = part.term, row[part.term.column]
            if hasattr(term, "cuts"):
                level = term.missing if value is None else sum(value > cut for cut in term.cuts)
            else:
                level = next(at for at, group in enumerate(term.groups) if value in group)
            total += int(part.weights[0][level])
        assert total == score
    assert card.threshold.is_integer()


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (lambda a, b, c: 3 * (a - b + c), "linear"),
        (lambda a, b, c: 5 * a * b, "poly2"),
        (lambda a, b, c: 3 * np.sign(np.sin(3 * a)), "bins"),
    ],
)
@pytest.mark.parametrize("classify", [True, False])
def test_auto_picks_the_terms_that_fit(shape, expected, classify):
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 2000))
    y = shape(a, b, c) + rng.logistic(size=2000)
    rule = cutline.fit({"a": a, "b": b, "c": c, "y": y > 0 if classify else y}, "y")
    assert rule.training.features == expected


def test_germans_card_has_at_most_forty_lines(data):
    for cost in (1, 5):
        rule = cutline.fit(
            data / "credit/german.csv", "label", accept="good", cost_false_accept=cost
        )
        assert rule.formula.whole_points
        assert sum(len(entry.lines) for entry in entries(rule)) <= 40


@given(st.floats(-1e12, 1e12), st.floats(1e-9, 1e9))
def test_a_round_cut_lies_in_its_window_and_is_short(low, width):
    high = max(low + width, np.nextafter(low, np.inf))
    cut = roundest(np.array([low]), np.array([high])).item()
    assert low <= cut < high
    assert len(repr(cut).split("e")[0].replace(".", "").strip("-0")) <= 2 + max(
        np.log10(abs(low) / (high - low) + 1), 0
    )


def test_reasons_are_the_largest_shortfalls(card):
    loans = pl.read_csv(LOANS)[:40]
    for at, reasons in enumerate(card.reasons(loans, 20)):
        lost = [int(reason.split("(-")[1].split()[0]) for reason in reasons]
        best = sum(max(part.weights[0]) for part in card.formula.terms)
        assert lost == sorted(lost, reverse=True)
        assert sum(lost) == best - card.score(loans[at])[0]
        assert card.reasons(loans[at], 2) == [reasons[:2]]


def test_a_linear_rule_gives_reasons_too():
    rule = cutline.fit(labelled(), "y", accept="good", features="linear")
    [[first, second]] = rule.reasons({"a": [-3.5], "b": [70.0], "colour": ["red"]}, 2)
    assert (first.split(" (")[0], second.split(" (")[0]) == ("a is -3.5", "b is 70")


def test_reasons_are_for_two_classes():
    with pytest.raises(cutline.CutlineError, match="two classes"):
        cutline.fit(LOANS, "income").reasons(LOANS)
