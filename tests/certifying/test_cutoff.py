import json

import numpy as np
import polars as pl
import pytest

import cutline
from cutline.cli.app import main
from tests.support import LOANS, ROOT, labelled


@pytest.fixture(scope="module")
def rule():
    return cutline.fit(labelled(3000), "y", accept="good")


@pytest.mark.parametrize(("costs", "chance"), [((4, 1), 0.8), ((1, 3), 0.25)])
def test_costs_accept_where_the_chance_pays(rule, costs, chance):
    fresh = labelled(2000, seed=1)
    moved = cutline.cutoff(rule, fresh, cost_false_accept=costs[0], cost_false_reject=costs[1])
    accepted, good = moved.predict(fresh) == "good", fresh["y"].to_numpy() == "good"
    assert np.mean(accepted == (rule.probability(fresh) > chance)) > 0.99
    lost = (accepted & ~good) * costs[0] + (~accepted & good) * costs[1]
    assert moved.guarantee.estimate == pytest.approx(lost.mean())
    assert (moved.score(fresh) == rule.score(fresh)).all()


def test_a_cap_gives_what_threshold_gives_on_the_scores(rule):
    fresh = labelled(2000, seed=1)
    moved = cutline.cutoff(rule, fresh, max_false_accept="5%")
    plain = cutline.threshold({"s": rule.score(fresh), "y": fresh["y"]}, "s", "y", "good", 0.05)
    assert moved.threshold == pytest.approx(plain.threshold, abs=0.25 * rule.formula.whole_points)
    assert moved.guarantee.bound == 0.05


def test_rows_that_were_seen_are_refused(rule):
    first, second = labelled(2000, seed=1), labelled(2000, seed=2)
    moved = cutline.cutoff(rule, first, at=1)
    for seen in (labelled(3000), first):
        with pytest.raises(cutline.CutlineError, match="fresh rows only"):
            cutline.cutoff(moved, seen, at=2)
    assert cutline.cutoff(moved, second, at=2).threshold == 2


@pytest.mark.parametrize("flags", [{}, {"at": 1, "max_false_accept": 0.1}, {"at": "nan"}])
def test_it_takes_one_way_to_set_the_cut_off(rule, flags):
    with pytest.raises(cutline.CutlineError, match="`at`"):
        cutline.cutoff(rule, labelled(seed=1), **flags)


def test_the_command_saves_a_sealed_rule(rule, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule.save("rule.json")
    labelled(seed=1).write_csv("fresh.csv")
    main(["cutoff", "rule.json", "fresh.csv", "--at=-2", "--tries=2", "-o", "new.json", "--json"])
    new, said = cutline.load("new.json"), json.loads(capsys.readouterr().out)
    assert (new.threshold, new.edited, new.guarantee.tries) == (-2, False, 2)
    assert said["guarantee"]["bound"] == new.guarantee.bound


@pytest.mark.parametrize("share", [0.1, 0.7])
def test_a_share_is_set_from_the_training_rows(rule, share):
    fresh = labelled(5000, seed=1)
    moved = cutline.cutoff(rule, fresh, accept_share=share)
    assert np.mean(moved.predict(fresh) == "good") == pytest.approx(share, abs=0.025)
    assert cutline.cutoff(rule, labelled(seed=2), accept_share=share).threshold == moved.threshold


def test_a_rule_of_format_1_takes_a_cap_on_the_bad_rate():
    old = cutline.load(ROOT / "tests/samples/v1-card.json")
    fresh = pl.read_csv(LOANS).with_columns(pl.col("debt_ratio") + 1e-3)
    assert cutline.cutoff(old, fresh, max_bad_rate=0.2).guarantee.bound == 0.2
    with pytest.raises(cutline.CutlineError, match="`at`"):
        cutline.cutoff(old, fresh, accept_share=0.5)


def test_a_mistyped_keyword_gets_a_suggestion(rule):
    with pytest.raises(TypeError, match="Did you mean 'max_bad_rate'"):
        cutline.cutoff(rule, labelled(seed=1), max_badrate=0.1)
