import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline
from cutline.terms.round_numbers import roundest
from cutline.words.card import entries
from tests.fitting.card_truths import TRUTHS
from tests.support import LOANS, held_out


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
        (lambda a, b, c: 3 * np.sign(0.5 - a**2), "ramps"),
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


@pytest.mark.parametrize("truth", TRUTHS)
def test_the_default_rule_has_the_shape_of_the_truth(truth):
    assert sum(map(truth, range(10))) >= 9


def simulated(column, odds, seed=0, **others):
    noise = np.random.default_rng(seed).logistic(size=len(odds))
    return pl.DataFrame({"x": column, **others, "y": odds + noise > 0})


def test_a_ramp_is_found_and_scores_evenly():
    x = np.random.default_rng(1).uniform(0, 100, 20_000)
    rule = cutline.fit(simulated(x, np.interp(x, [30, 70], [-3, 3])), "y", max_terms=1)
    [(start, low), (top, high)] = rule.table()[["when", "points"]].rows()
    start, top = float(start.split()[-1]), float(top.split("rising evenly until ")[1])
    assert (start, top, low, high) == pytest.approx((30, 70, 0, 6 * 20 / np.log(2)), rel=0.1)
    assert rule.score({"x": x}) == pytest.approx(np.interp(x, [start, top], [low, high]))


@pytest.mark.parametrize("codes", [[-9], [-1], [-9, -8], [999], [365_243], [9998, 9999]])
def test_special_codes_are_found_and_kept_apart(codes):
    rng = np.random.default_rng(1)
    x = np.where(rng.random(6000) < 0.15, rng.choice(codes, 6000), rng.integers(0, 120, 6000))
    rule = cutline.fit(simulated(x, np.where(np.isin(x, codes), 0, (x - 60) / 20)), "y")
    assert all(f"code {code:,}" in " ".join(rule.table()["when"]) for code in codes)
    low, coded, high = rule.score({"x": [0, codes[0], 119]})
    assert low + 50 < coded < high - 50


@pytest.mark.parametrize(
    "x",
    [np.arange(-3, 30), np.arange(100), np.r_[np.arange(12), 12, 24, 36, 48, 60], np.arange(-1, 4)],
)
def test_plain_amounts_hold_no_codes(x):
    x = np.random.default_rng(1).choice(x, 6000)
    rule = cutline.fit(simulated(x, (x - x.mean()) / x.std()), "y", features="ramps")
    assert "code" not in str(rule)


@pytest.mark.parametrize(
    "scale",
    [
        ["< 1 year", "1 year", *(f"{k} years" for k in range(2, 10)), "10+ years"],
        [f"{low}-{low + 4}" for low in range(640, 760, 5)],
        ["under $5,000", "$5,000-$9,999", "$10,000-$49,999", "$50k or more"],
        ["<0", "0<=X<200", "200<=X<1000", ">=1000"],
    ],
)
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_ordered_categories_keep_their_order(scale, seed):
    rank = np.random.default_rng(seed + 5).integers(len(scale), size=1500)
    rule = cutline.fit(simulated(np.array(scale)[rank], rank / len(scale) * 2 - 1, seed), "y")
    points = rule.score({"x": scale})
    assert points[0] < points[-1]
    assert (np.diff(points) >= 0).all()


@pytest.mark.parametrize(
    "ladder",
    [
        [500, 1000, 2000, 5000, 10_000, 25_000],
        [0, 30, 60, 90, 120, 365],
        [4.99, 9.99, 19.99, 29.99, 49.99, 99.99],
        ["0-100k", "100k-500k", "500k-1m", "1m-2m", "2m-5m"],
    ],
)
@pytest.mark.parametrize("trend", [{}, {"up": "x"}])
def test_every_rung_of_a_ladder_is_an_amount(ladder, trend):
    rank = np.random.default_rng(1).integers(len(ladder), size=6000)
    table = simulated(np.array(ladder)[rank], rank * 0.8 - 2)
    rule = cutline.fit(table, "y", features="bins", **trend)
    assert "code" not in str(rule)
    assert (np.diff(rule.score({"x": ladder})) > 0).all()


@pytest.mark.parametrize(
    "values", [["3 mo", "6 mo", "1 yr", "2 yr"], ["3m", "6m", "1y"], ["500k-1m", "1-2m", "2-5m"]]
)
def test_amounts_in_mixed_units_get_no_wrong_order(values):
    rank = np.random.default_rng(1).integers(len(values), size=600)
    with pytest.raises(cutline.CutlineError, match="no order"):
        cutline.fit(simulated(np.array(values)[rank], rank - 1), "y", up="x")


@pytest.mark.parametrize("idle", [["18-25", "26-40", "41-60"], [1, 2, 3, 4, 5, 999]])
def test_an_idle_column_of_bands_or_codes_does_not_force_a_card(idle):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1000, 20))
    table = pl.DataFrame(X).with_columns(k=rng.choice(idle, 1000), y=X.sum(1) + rng.random(1000))
    assert cutline.fit(table, "y").training.features == "linear"


def test_a_sole_input_that_looks_like_a_key_is_still_learnt():
    rng = np.random.default_rng(1)
    k, effects = rng.integers(100, size=2000), rng.normal(size=100)
    table = {"k": np.char.add("c", k.astype(str)), "y": effects[k] + rng.normal(0, 0.2, 2000)}
    assert np.median(np.abs(cutline.fit(table, "y").predict(table) - effects[k])) < 0.15


@pytest.mark.parametrize("limit", ["max_terms", "max_columns"])
def test_stated_cuts_come_first_where_room_is_short(limit):
    x, z = np.random.default_rng(1).normal(size=(2, 3000))
    spec = {"columns": {"z": {"cuts": [0]}}, limit: 1}
    rule = cutline.fit(simulated(x, 2 * x + z / 2, z=z), "y", spec=spec)
    assert rule.table()[["column", "when"]].rows() == [("z", "up to 0"), ("z", "over 0")]


@pytest.mark.parametrize("rows", [3000, 30_000])
def test_a_code_with_hundreds_of_values_is_not_memorised(rows):
    rng = np.random.default_rng(1)
    x, code = rng.normal(size=rows), np.char.add(rng.integers(300, size=rows).astype(str), "xx")
    rule = cutline.fit(simulated(x, x, code=code), "y")
    assert rule.formula.columns == ["x"]


def test_the_table_has_each_lines_rows_and_bad_rate(monkeypatch):
    monkeypatch.setattr("cutline.selection.sample.SAMPLE_ROWS", 1000)
    rule = cutline.fit(LOANS, "outcome", accept="repaid", features="bins")
    train, lines = pl.read_csv(LOANS).filter(~held_out(2000)), rule.table()
    assert lines.columns == ["column", "when", "points", "rows", "bad_rate"]
    assert set(lines.group_by("column").agg(pl.sum("rows"))["rows"]) == {train.height}
    clean = train.filter(late_payments=0)["outcome"] == "defaulted"
    assert lines.filter(column="late_payments", when="up to 0").row(0)[3:] == (
        len(clean),
        clean.mean(),
    )


def test_helocs_card_is_one_to_sign(data):
    table = pl.read_csv(data / "more/heloc.csv")
    first, second = (cutline.fit(table, "RiskPerformance", seed=seed) for seed in (0, 1))
    assert np.mean(first.predict(table) == second.predict(table)) >= 0.94
    for rule in (first, second):
        lines, screen = rule.table(), " ".join(str(rule).split())
        assert lines.height <= 40
        assert len(rule.formula.columns) <= 13
        assert lines["rows"].min() >= 20
        assert all(when in screen for when in lines["when"])
        assert all(
            "code -9" in " ".join(own["when"])
            for _, own in lines.group_by("column")
            if len(own) > 1
        )
        for name in ("NumTrades60Ever2DerogPubRec", "NumTrades90Ever2DerogPubRec"):
            scores = [rule.score(table[:99].with_columns(pl.lit(k).alias(name))) for k in range(12)]
            assert (np.diff(scores, axis=0) <= 0).all()


def test_a_cap_gives_a_card_with_ramps_a_short_cut_off():
    x = np.random.default_rng(1).uniform(0, 100, 4000)
    table = simulated(x, (x - 50) / 15)
    rule = cutline.fit(table, "y", accept=True, features="ramps", max_false_accept=0.1)
    assert "evenly" in str(rule)
    assert rule.threshold % 0.25 == 0
