"""A guess may widen a bound, withhold it or leave a column out, but never narrow it."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline
from cutline import CutlineError, bounds
from cutline.certifying import probe
from tests.certifying import structures
from tests.support import held_out, labelled

QUICK = {"learner": "least-squares"}


def rng(seed=0):
    return np.random.default_rng(seed)


def named(table, key):
    return table.with_columns(pl.format("n{}", key).alias(key))


@settings(max_examples=40)
@given(st.integers(0, 99), st.integers(1, 5), st.floats(0, 0.5), st.booleans())
def test_no_bound_is_below_that_of_the_held_out_rows(seed, copies, blank, with_key):
    table = pl.concat([structures.distinct(rng(seed), 150)] * copies)
    unknown = pl.Series(rng(seed).random(table.height) < blank)
    table = table.with_columns(pl.when(unknown).then(0).otherwise(n).alias(n) for n in "abcdefgh")
    table = table.with_columns(id=np.arange(table.height) // 3) if with_key else table
    rule, tested = cutline.fit(table, "y", seed=seed, **QUICK), held_out(table.height, seed)
    errors = np.sum((rule.predict(table) != table["y"].to_numpy())[tested])
    assert rule.guarantee.bound >= bounds.binomial(errors, tested.sum())


@pytest.mark.parametrize(
    "source", [structures.with_no_record, structures.with_one_atom, structures.cities]
)
def test_rows_that_only_look_alike_raise_no_doubt(source):
    guarantee = cutline.fit(source(rng(), 5000), "y", **QUICK).guarantee
    assert (guarantee.doubt, guarantee.unit, guarantee.rows) == (None, "row", held_out(5000).sum())


def test_one_ordinary_row_copied_many_times_is_doubted():
    table = structures.distinct(rng(), 1000)
    assert cutline.fit(pl.concat([table, *[table[5]] * 300]), "y").guarantee.doubt.kind == "copies"


def test_copies_are_found_in_a_sample_of_a_large_table(monkeypatch):
    monkeypatch.setattr(probe, "_FEWEST_ROWS", 0)
    table = structures.distinct(rng(), 100_000)
    assert cutline.fit(table, "y", **QUICK).guarantee.doubt is None
    assert cutline.fit(pl.concat([table, table[:20_000]]), "y", **QUICK).guarantee.doubt


def test_held_out_rows_raise_no_doubt():
    table = structures.distinct(rng(), 1000)
    rows = np.where(held_out(1000), held_out(1000).argmax(), np.arange(1000))
    assert (
        cutline.fit(table[rows], "y", **QUICK).formula == cutline.fit(table, "y", **QUICK).formula
    )


@pytest.mark.parametrize(
    ("key", "as_text"), [("id", False), ("LoanID", True), ("borrower", False), ("zxq", True)]
)
@pytest.mark.parametrize("options", [{}, {"ignore": "KEY"}, {"only": ["a", "b"]}])
def test_a_repeating_key_is_no_input_and_widens_the_bound(key, as_text, options):
    table = structures.loans(rng(), key).sample(fraction=1, shuffle=True, seed=0)
    options = {flag: key if value == "KEY" else value for flag, value in options.items()}
    rule = cutline.fit(named(table, key) if as_text else table, "y", **options)
    assert {column.name: column.kind for column in rule.columns}[key] == "ignored"
    assert (rule.guarantee.doubt.columns, rule.guarantee.unit) == ((key,), "group")
    assert rule.guarantee.bound > 0.45
    assert all(word in str(rule) for word in (repr(key), "`group`", "`independent`"))


def test_a_key_is_found_where_the_first_rows_never_repeat_it():
    table = structures.loans(rng(), count=12_000, months=2)[np.r_[0:24_000:2, 1:24_000:2]]
    table = table.with_columns(pl.col("id") + 10**17)
    guarantee = cutline.fit(table, "y", **QUICK).guarantee
    assert guarantee.doubt.columns == ("id",)
    assert cutline.fit(table[:12_000], "y", **QUICK).guarantee.doubt is None


def test_a_fixed_attribute_gives_away_a_missing_key():
    table = structures.loans(rng()).with_columns(income=pl.col("id").hash() % 10**5).drop("id")
    rule = cutline.fit(table, "y")
    assert (rule.guarantee.doubt.columns, rule.guarantee.bound > 0.5) == (("income",), True)


def test_a_number_that_decides_the_label_is_no_key():
    x = rng().integers(200, size=5000)
    for y in (x > 80, np.sin(x / 20)):
        assert cutline.fit({"x": x, "z": rng(1).random(5000), "y": y}, "y").guarantee.doubt is None


def test_flags_settle_a_doubt_but_use_does_not():
    table = structures.loans(rng())
    assert cutline.fit(table, "y", use="id").guarantee.doubt
    for flags, unit in (({"group": "id"}, "group"), ({"independent": True}, "row")):
        guarantee = cutline.fit(table, "y", **flags).guarantee
        assert (guarantee.doubt, guarantee.unit) == (None, unit)


def test_a_coarser_key_widens_a_stated_group():
    table = structures.loans(rng(), count=400, months=3).with_columns(
        household_id=pl.col("id") // 4
    )
    assert cutline.fit(table, "y", group="id").guarantee.doubt.columns == ("household_id",)
    assert cutline.fit(table, "y", group="household_id").guarantee.doubt is None


@pytest.mark.parametrize("group", [None, "visit_id"])
def test_a_finer_key_does_not_hide_the_real_one(group):
    table = named(structures.loans(rng(), "zxq"), "zxq").with_columns(visit_id=np.arange(3600) // 2)
    assert cutline.fit(table, "y", group=group, **QUICK).guarantee.doubt.columns == ("zxq",)


@pytest.mark.parametrize("as_text", [True, False])
def test_a_few_subjects_under_any_name_are_found(as_text):
    for seed in range(15):
        table = structures.loans(rng(seed), "zxq", count=40)
        table = pl.concat([table, *[table.filter(pl.col("zxq") < 4)] * (seed % 3 * 5)])
        table = table.with_columns(c=rng(seed).random(table.height))
        assert cutline.fit(named(table, "zxq") if as_text else table, "y", **QUICK).guarantee.doubt


@pytest.mark.parametrize("names", [["key"], ["state_id", "purpose_id"], ["first_name", "Surname"]])
def test_categories_and_namesakes_are_no_keys(names):
    values = {name: rng(at).integers(50, size=3000) for at, name in enumerate(names)}
    assert cutline.fit(labelled(3000).with_columns(**values), "y", **QUICK).guarantee.doubt is None


def test_one_coarse_score_per_person_counts_once():
    person = np.arange(6000) // 10
    table = {"zxq": person, "s": rng().normal(size=600).round(1)[person], "y": person % 10 == 0}
    assert cutline.threshold(table, "s", "y", True, 0.01).guarantee.rows == 540


def test_a_cap_that_the_second_test_cannot_prove_gets_no_bound():
    rule = cutline.fit(structures.loans(rng()), "y", accept=1, max_false_accept=0.05)
    assert (rule.guarantee.bound, rule.guarantee.false_reject.bound) == (None, None)
    assert "at least 59 tested groups" in rule.guarantee.no_bound_because


@pytest.mark.parametrize("names", [("probe", "gallery"), ("left", "right")])
@pytest.mark.parametrize("spread", [0.25, 0.4])
@pytest.mark.parametrize("grouped", [False, True])
def test_all_pairs_of_subjects_are_refused_by_name(names, spread, grouped):
    table, group = structures.all_pairs(rng(), names, spread=spread), names[0] if grouped else None
    with pytest.raises(CutlineError, match=f"'({'|'.join(names)})' and '.*`independent`"):
        cutline.threshold(table, "s", "y", 1, 0.05, group=group)
    assert cutline.threshold(table, "s", "y", 1, 0.05, independent=True).guarantee.rows == 44_850
    for key in names:
        table = named(table, key)
    assert cutline.fit(table, "y", **QUICK).guarantee.bound is None


def test_a_models_own_inputs_raise_no_doubt_about_its_scores():
    table = structures.cities(rng(), 4000)
    table = table.with_columns(s=pl.col("city").str.slice(1).cast(float).sin(), n=np.arange(4000))
    assert cutline.threshold(table, "s", "y", 1, 0.01).guarantee.doubt is None


@pytest.mark.parametrize("floor", [-np.inf, 0.7])
def test_saturated_scores_are_ties_and_no_copies(floor):
    table = structures.saturated(rng()).with_columns(pl.col("s").clip(floor))
    cutoff = cutline.threshold(table, "s", "y", 1, 0.01)
    assert (cutoff.threshold, cutoff.guarantee.rows) == (1.0, table.filter(y=0).height)


def test_a_score_that_runs_backwards_is_refused():
    table = structures.saturated(rng()).with_columns(distance=1 - pl.col("s"))
    with pytest.raises(CutlineError, match="'distance' runs backwards"):
        cutline.threshold(table, "distance", "y", 1, 0.01)
    with pytest.raises(CutlineError, match="Leave out `lower`"):
        cutline.threshold(table, "s", "y", 1, 0.01, lower=True)


def test_a_distance_is_accepted_strictly_below_its_cut_off():
    y = np.arange(4000) % 2
    table = pl.DataFrame({"d": rng().normal(5 - 2 * y), "y": y})
    found = cutline.threshold(table, "d", "y", 1, 0.05, lower=True)
    mirrored = cutline.threshold(table.with_columns(-pl.col("d")), "d", "y", 1, 0.05)
    assert (found.threshold, found.guarantee) == (-mirrored.threshold, mirrored.guarantee)
    assert found.guarantee.estimate == np.mean(table.filter(y=0)["d"].to_numpy() < found.threshold)
    assert f"'d' < {found.threshold}" in str(found)


def people(seed, first):
    return labelled(900, seed).with_columns(who=pl.format("p{}", first + pl.int_range(900) // 3))


@pytest.mark.parametrize("first", [0, 280])
def test_new_rows_of_trained_groups_are_refused(first, tmp_path):
    cutline.fit(people(0, 0), "y", group="who", output=tmp_path / "r.json", **QUICK)
    rule = cutline.load(tmp_path / "r.json")
    with pytest.raises(CutlineError, match="groups of 'who' that the rule was trained on"):
        cutline.certify(rule, people(1, first))
    assert cutline.certify(rule, people(1, 300)).rows == 300


def test_a_doubt_in_training_follows_the_rule_to_fresh_rows():
    train, same, others = (people(*own).rename({"who": "id"}) for own in ((0, 0), (1, 0), (1, 300)))
    rule = cutline.fit(train, "y", **QUICK)
    for rows, kind in ((same, "trained key"), (others.drop("id"), "absent key")):
        for claim in (cutline.certify(rule, rows), cutline.fit(train, "y", test=rows).guarantee):
            assert (claim.bound, claim.verdict, claim.doubt.kind) == (None, None, kind)
        assert cutline.certify(rule, rows, independent=True).rows == 900
    assert (
        cutline.certify(rule, others).bound >= cutline.certify(rule, others, independent=True).bound
    )


def test_figures_for_groups_agree_and_name_their_unit(run, tmp_path):
    options = {"accept": "good", "max_false_accept": 0.2, "group": "who", **QUICK}
    rule, fresh = (
        cutline.fit(people(0, 0), "y", **options, output=tmp_path / "r.json"),
        people(1, 300),
    )
    fresh.write_csv(tmp_path / "t.csv")
    bad = fresh.with_columns(accepted=rule.predict(fresh) == "good").filter(y="bad")
    means = bad.group_by("who").agg(pl.col("accepted").mean())["accepted"]
    command = ["certify", tmp_path / "r.json", tmp_path / "t.csv"]
    guarantee = json.loads(run(*command, "--json").out)["guarantee"]
    assert (guarantee["estimate"], guarantee["bound"], guarantee["rows"]) == pytest.approx(
        (means.mean(), bounds.bounded_mean(means, 1), len(means))
    )
    assert all(words in run(*command).out for words in ("tested rows", "an average tested group"))


@pytest.mark.parametrize("column", ["name", "zxq"])
def test_no_persons_name_is_written_anywhere(column, tmp_path):
    table = labelled(300).with_columns(pl.format("Jo Roe{}", pl.int_range(300) // 3).alias(column))
    for features in ("auto", "linear", "bins"):
        files = {"output": tmp_path / "r.json", "report": tmp_path / "r.html"}
        cutline.fit(table, "y", features=features, **files)
        assert not any("Roe" in path.read_text() for path in files.values())
