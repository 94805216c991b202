import numpy as np
import polars as pl
import pytest

import cutline
from cutline.certifying import judge
from tests.certifying.coverage import fanning_out
from tests.support import LOANS, ROOT, amounts, held_out


def covered(rule, table, target="y"):
    low, high = rule.interval(table).T
    return (low <= table[target].to_numpy()) & (table[target].to_numpy() <= high)


def test_the_width_follows_the_prediction():
    rule, new = cutline.fit(fanning_out(0, 8000), "y"), fanning_out(1, 20_000)
    fifths = np.array_split(covered(rule, new)[np.argsort(rule.predict(new))], 5)
    assert all(0.87 < own.mean() < 0.95 for own in fifths)
    assert np.diff(rule.interval(new)).mean() < 2 * rule.guarantee.bound
    assert "own interval" in str(rule)


def test_errors_of_one_size_get_the_single_band():
    rule, new = cutline.fit(amounts(3000), "amount"), amounts(seed=1)
    assert np.diff(rule.interval(new)).ravel() == pytest.approx([2 * rule.guarantee.bound] * 600)


def test_pooled_errors_give_the_same_interval(monkeypatch):
    exact = cutline.fit(fanning_out(0, 8000), "y").guarantee
    monkeypatch.setattr(judge, "MOST_EXACT_ROWS", 100)
    pooled = cutline.fit(fanning_out(0, 8000), "y").guarantee
    assert (pooled.tested, pooled.interval.bound) == (
        exact.tested,
        pytest.approx(exact.interval.bound, rel=1e-3),
    )


def test_predict_writes_it(run, tmp_path):
    rule = cutline.fit(fanning_out(0, 3000), "y", output=tmp_path / "r.json")
    (new := fanning_out(1, 20)).write_csv(tmp_path / "new.csv")
    written = run("predict", tmp_path / "r.json", tmp_path / "new.csv", "--interval").out
    assert pl.read_csv(written.encode())["low", "high"].to_numpy() == pytest.approx(
        rule.interval(new)
    )


def test_a_rule_of_format_1_gives_its_band_and_others_say_why_not(card):
    old = cutline.load(ROOT / "tests/samples/v1-regression.json")
    assert np.diff(old.interval(LOANS))[0, 0] == pytest.approx(2 * old.guarantee.bound)
    for rule, why in ((card, "for amounts"), (cutline.fit(LOANS, "income", holdout=0), "no bound")):
        with pytest.raises(cutline.CutlineError, match=why):
            rule.interval(LOANS)


def test_every_fifth_of_the_bike_counts_is_covered(data):
    [path] = data.glob("as-saved/*[Ss]eoul*")
    rule = cutline.fit(path, "Rented Bike Count")
    counts = (
        pl.read_csv(path, encoding="latin1", infer_schema=False)["Rented Bike Count"]
        .cast(int)
        .to_numpy()
    )
    tested, (low, high) = held_out(len(counts)), rule.interval(path).T
    inside = ((low <= counts) & (counts <= high))[tested][np.argsort(rule.predict(path)[tested])]
    assert min(own.mean() for own in np.array_split(inside, 5)) >= 0.85
    assert (high - low).mean() <= 2 * rule.guarantee.bound
