import numpy as np
import polars as pl
import pytest

import cutline
from cutline import bounds
from tests.support import amounts, dated, held_out, labelled


def with_region(table):
    regions = np.random.default_rng(5).choice(
        ["North", "north ", "South", "", "10", "9"], len(table)
    )
    return table.with_columns(region=regions)


def test_each_segment_gets_its_exact_bound_at_a_share_of_delta():
    table = with_region(labelled(4000))
    rule, tested = cutline.fit(table, "y", by="region"), table.filter(held_out(4000))
    values = [segment.value.lower() for segment in rule.guarantee.segments]
    assert values == ["9", "10", "north", "south", "(missing)"]
    wrong = rule.predict(tested) != tested["y"].to_numpy()
    regions = tested["region"].str.strip_chars().str.to_lowercase().replace("", "(missing)")
    for value, segment in zip(values, rule.guarantee.segments, strict=True):
        own = wrong[regions == value]
        assert (segment.rows, segment.estimate) == (len(own), pytest.approx(own.mean()))
        assert segment.bound == pytest.approx(bounds.binomial(own.sum(), len(own), hypotheses=5))
    assert "hold together" in str(rule)


def test_the_column_is_an_input_only_under_use():
    assert "colour" not in cutline.fit(labelled(3000), "y", by="colour").formula.columns
    rule = cutline.fit(labelled(3000), "y", by="colour", use="colour")
    assert "colour" in rule.formula.columns
    assert len(rule.guarantee.segments) == 3


def test_numbers_that_are_inputs_can_be_segments():
    table = labelled(2000).with_columns(
        term=pl.when(pl.col("a") > 0).then(36).when(pl.col("a") > -1).then(60)
    )
    segments = cutline.fit(table, "y", by="term", use="term").guarantee.segments
    assert [segment.value for segment in segments] == ["36", "60", "(missing)"]


def test_certify_keeps_the_rules_segments_where_it_can(tmp_path):
    cutline.fit(with_region(amounts(2000)), "amount", by="region", output=tmp_path / "r.json")
    rule, fresh = cutline.load(tmp_path / "r.json"), amounts(2000, seed=1)
    assert not rule.edited
    assert cutline.certify(rule, fresh).segments == []
    assert all(s.bound > s.estimate for s in cutline.certify(rule, with_region(fresh)).segments)
    assert len(cutline.certify(rule, fresh, by="colour").segments) == 3


def test_segments_have_no_bound_where_the_whole_has_none():
    rule = cutline.fit(labelled(), "y", by="colour", holdout=0, features="linear")
    assert [segment.bound for segment in rule.guarantee.segments] == [None] * 3


def test_too_many_segments_are_refused():
    with pytest.raises(cutline.CutlineError, match="100 values for `by`"):
        cutline.fit(labelled(), "y", by="a")


def test_one_column_gives_the_segments():
    assert len(cutline.fit(labelled(), "y", by=["colour"]).guarantee.segments) == 3
    with pytest.raises(cutline.CutlineError, match="`by` takes one column"):
        cutline.fit(labelled(), "y", by=["colour", "b"])


def test_dates_keep_their_spelling():
    table = dated().with_columns(pl.col("on").dt.truncate("1y"))
    assert cutline.fit(table, "y", by="on", use="on").guarantee.segments[0].value == "2020-01-01"
