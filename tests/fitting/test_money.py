import numpy as np
import polars as pl
import pytest

import cutline
from cutline import bounds
from tests.certifying.decisions import payments
from tests.support import held_out

FRAUD = {"flag": "fraud", "cost_miss": "amount", "cost_false_alarm": 5}


@pytest.fixture(scope="module")
def rule():
    return cutline.fit(payments(0, 20_000), "label", **FRAUD)


def losses(rule, table, fee=5):
    flagged, is_fraud = rule.predict(table) == "fraud", (table["label"] == "fraud").to_numpy()
    return np.where(is_fraud, table["amount"] * ~flagged, fee * flagged)


def test_the_estimate_the_bound_and_the_verdict_are_in_money(rule):
    table, guarantee = payments(0, 20_000), rule.guarantee
    tested, trained = table.filter(held_out(20_000)), table.filter(~held_out(20_000))
    largest = trained.filter(label="fraud")["amount"].max()
    assert largest <= guarantee.max_loss <= 1.1 * largest
    assert guarantee.estimate == pytest.approx(losses(rule, tested).mean())
    most = max(guarantee.max_loss, tested.filter(label="fraud")["amount"].max())
    assert guarantee.bound == pytest.approx(bounds.bounded_mean(losses(rule, tested), most))
    nothing_flagged = tested.filter(label="fraud")["amount"].sum() / tested.height
    assert guarantee.verdict.trivial_loss == pytest.approx(nothing_flagged)


def test_each_row_is_decided_by_its_expected_costs_and_keeps_an_honest_probability(rule):
    new = payments(1, 20_000)
    chance = rule.probability(new)
    pays = chance * new["amount"].to_numpy() > (1 - chance) * 5
    assert np.mean(pays == (rule.predict(new) == "fraud")) > 0.98
    assert chance.mean() == pytest.approx((new["label"] == "fraud").mean(), abs=0.005)


def test_it_loses_a_fifth_less_than_any_flat_costs(rule):
    new = payments(2, 200_000)
    chance, is_fraud = rule.probability(new), (new["label"] == "fraud").to_numpy()
    flat = [
        np.where(is_fraud, new["amount"] * (chance <= cut), 5 * (chance > cut)).mean()
        for cut in np.geomspace(0.005, 0.5, 30)
    ]
    assert losses(rule, new).mean() < 0.8 * min(flat)


def test_max_loss_holds_every_cost():
    table = payments(0, 6000)
    rule = cutline.fit(table, "label", max_loss=40, **FRAUD)
    own = np.minimum(losses(rule, table.filter(held_out(6000))), 40)
    assert (rule.guarantee.max_loss, rule.guarantee.estimate) == (40, pytest.approx(own.mean()))
    assert rule.guarantee.bound == pytest.approx(bounds.bounded_mean(own, 40))


@pytest.mark.parametrize("cost", ["0.5*amount", "amount * 0.5", "50%*Amount"])
def test_costs_in_one_proportion_need_one_cut_off_and_not_the_amount(cost):
    table = payments(0, 4000)
    costs = {"cost_false_accept": cost, "cost_false_reject": "0.02*amount"}
    rule = cutline.fit(table, "label", reject="fraud", ignore="amount", **costs)
    accepted = rule.predict(table.drop("amount")) == "legit"
    assert np.mean(accepted == (rule.probability(table) > 25 / 26)) > 0.99


@pytest.mark.parametrize(("cell", "why"), [(None, "is no amount"), (-3.0, "is negative")])
def test_a_bad_amount_is_named(rule, cell, why):
    table = payments(1, 500)
    table[7, "amount"] = cell
    for job in (lambda: cutline.fit(table, "label", **FRAUD), lambda: cutline.certify(rule, table)):
        with pytest.raises(cutline.CutlineError, match=f"row 8.*'amount' {why}"):
            job()


def test_a_missing_amount_gets_the_cut_off_that_lets_the_least_through(rule, caplog):
    rows = pl.DataFrame({"velocity": 0.0, "distance": 0.0, "amount": [1.0, None]})
    assert rule.predict(rows).tolist() == ["legit", "fraud"]
    assert "'amount'" in caplog.text


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ({"flag": "fraud", "cost_miss": "amout"}, "Did you mean 'amount'"),
        ({"flag": "fraud", "cost_false_accept": 3}, "could mean either mistake"),
        ({"accept": "legit", "cost_miss": 3}, "is for rules that `flag`"),
        ({"flag": "fraud", "cost_miss": "0*amount"}, "above 0"),
        ({"flag": "fraud", "cost_miss": 3, "max_loss": 9}, "come from a column"),
        ({"flag": "fraud", "cost_miss": "amount", "min_recall": 0.9}, "costs or a cap"),
        ({"flag": "fraud", "cost_miss": "label"}, "given as a cost"),
    ],
)
def test_costs_that_make_no_sense_are_refused(flags, why):
    with pytest.raises(cutline.CutlineError, match=why):
        cutline.fit(payments(0, 500), "label", **flags)


def test_a_fraud_team_never_reads_of_accepting(rule, run, tmp_path):
    rule.save(tmp_path / "r.json")
    payments(1, 20).write_csv(tmp_path / "new.csv")
    shown = run("show", tmp_path / "r.json").out
    assert "Flag (label = fraud)" in shown
    assert "accept" not in shown.lower()
    rows = pl.read_csv(run("predict", tmp_path / "r.json", tmp_path / "new.csv").out.encode())
    assert ((rows["score"] > rows["cut_off"]) == (rows["prediction"] == "fraud")).all()


def test_cutoff_takes_money_too():
    flat = cutline.fit(payments(0, 20_000), "label", flag="fraud", ignore="amount")
    fresh = payments(1, 20_000)
    with pytest.raises(cutline.CutlineError, match="`max_loss`"):
        cutline.cutoff(flat, fresh, cost_miss="amount", cost_false_alarm=5)
    moved = cutline.cutoff(flat, fresh, cost_miss="amount", cost_false_alarm=5, max_loss=10**5)
    assert moved.guarantee.estimate == pytest.approx(losses(moved, fresh).mean())
    assert moved.guarantee.estimate < 0.5 * losses(flat, fresh).mean()
    assert moved.guarantee.verdict.trivial_loss > moved.guarantee.estimate
