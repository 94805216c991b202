import numpy as np
import polars as pl
import pytest
from scipy.stats import entropy

import cutline
from cutline import bounds
from tests.certifying.structures import all_pairs

BOTH = {"group": ["probe", "gallery"]}


def pairs(seed=0, people=300):
    return all_pairs(np.random.default_rng(seed), people=people)


def test_all_pairs_of_300_people_prove_5_percent_by_chernoffs_bound():
    table = pairs()
    found = cutline.threshold(table, "s", "y", 1, 0.05, **BOTH)
    passed, cases = (table.filter(y=0)["s"] > found.threshold).sum(), 44_850 / 300

    def evidence(count):
        return cases * entropy([count / 44_850, 1 - count / 44_850], [0.05, 0.95])

    assert evidence(passed) >= np.log(20) > evidence(passed + 1)
    assert (found.guarantee.method, found.guarantee.unit) == ("chernoff", "pair")


def test_a_pair_counts_once_in_either_order():
    table = pairs(people=100)
    twice = pl.concat([table, table.with_columns(probe="gallery", gallery="probe")])
    once, again = (cutline.threshold(t, "s", "y", 1, 0.2, **BOTH) for t in (table, twice))
    assert (once.threshold, once.guarantee.rows) == (again.threshold, again.guarantee.rows)


def test_pairs_that_share_no_subject_are_as_good_as_rows():
    table = pairs(people=60).with_columns(
        probe=pl.int_range(pl.len()), gallery=-1 - pl.int_range(pl.len())
    )
    guarantee = cutline.threshold(table, "s", "y", 1, 0.01, **BOTH).guarantee
    assert 0.009 < bounds.binomial(guarantee.counts[0][1], guarantee.rows) <= 0.01


def test_what_cannot_be_proven_says_how_many_people_it_takes_and_is_offered_as_approximate():
    with pytest.raises(cutline.CutlineError, match=r"5,990 tested subjects.*`approximate`"):
        cutline.threshold(pairs(), "s", "y", 1, 0.001, **BOTH)
    found = cutline.threshold(pairs(), "s", "y", 1, 0.001, approximate=True, **BOTH)
    assert " ".join(str(found).split()).count("not proven") == 2
    with pytest.raises(cutline.CutlineError, match="`group` twice"):
        cutline.threshold(pairs(), "s", "y", 1, 0.001, approximate=True, independent=True)


def test_fit_holds_out_subjects_and_drops_mixed_pairs(caplog):
    rule = cutline.fit(pairs(people=200), "y", accept=1, max_false_accept=0.2, **BOTH)
    [people] = [n for n in range(200) if n * (n - 1) // 2 == rule.guarantee.rows]
    assert 0 <= rule.training.rows.train - (200 - people) * (199 - people) // 2 <= 200 - people
    left = 200 * 201 // 2 - rule.training.rows.train - rule.guarantee.tested
    assert f"{left} row(s) that compare" in caplog.text

    strangers = pairs(1, 100).with_columns(pl.col("probe", "gallery") + 1000)
    assert cutline.certify(rule, strangers).unit == "pair"
    with pytest.raises(cutline.CutlineError, match="trained on"):
        cutline.certify(rule, strangers.with_columns(pl.col("gallery") - 1000))


def test_the_tested_pairs_keep_the_tables_mix_of_labels():
    rng, person = np.random.default_rng(0), np.arange(20_000)
    other, y = np.r_[person, rng.permutation(person)], np.repeat([1, 0], 20_000)
    table = {"probe": np.r_[person, person], "gallery": other, "y": y}
    rule = cutline.fit(table | {"s": rng.normal(size=len(y)) + 2 * y}, "y", **BOTH)
    impostors, genuine = np.sum(rule.guarantee.counts, axis=1)
    assert genuine == pytest.approx(impostors, rel=0.1)
    assert rule.guarantee.verdict.proven
    assert rule.probability({"s": [1.0]}) == pytest.approx(0.5, abs=0.05)
