"""The modeller is in charge: sizes, trends, cuts, groups and codes, by flag or by spec."""

import json
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline
from cutline import CutlineError
from tests.support import LOANS


def tangled(seed, rows=3000, amounts=False):
    """`a` turns, `b` falls, and their product matters too."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, rows))
    kind = rng.choice(["p", "q", "r"], rows)
    signal = (
        2 * np.cos(2 * a) - b + 2 * a * b + 2 * (kind == "p") * (c > 0) + rng.logistic(size=rows)
    )
    return pl.DataFrame(
        {"a": a, "b": b, "c": c, "kind": kind, "y": signal if amounts else signal > 0}
    )


def sweeps(rule, table, name, rows=40):
    """The change in each row's score from one value of a column to the next."""
    grid = np.linspace(table[name].min() - 1, table[name].max() + 1, 150)
    tried = table[np.repeat(np.arange(rows), len(grid))].with_columns(
        pl.Series(name, np.tile(grid, rows))
    )
    return np.diff(rule.score(tried, allow_shift=True).reshape(rows, -1))


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from(["ramps", "bins"]), st.booleans(), st.booleans())
def test_a_stated_trend_holds_for_every_row(seed, features, amounts, against_the_data):
    table = tangled(seed, amounts=amounts)
    up, down = ("b", "a") if against_the_data else ("a", "b")
    rule = cutline.fit(table, "y", up=up, down=down, features=features, max_pairs=5)
    assert sweeps(rule, table, up).min() >= 0 >= sweeps(rule, table, down).max()


def test_a_column_turns_once_unless_it_is_free():
    x = np.random.default_rng(0).uniform(0, 4 * np.pi, 5000)
    table = pl.DataFrame(
        {"x": x, "y": 3 * np.sin(x) + np.random.default_rng(1).logistic(size=5000) > 0}
    )

    def turns(**flags):
        changes = sweeps(cutline.fit(table, "y", features="ramps", **flags), table, "x", 1)[0]
        return np.count_nonzero(np.diff(np.sign(changes[changes != 0])))

    assert turns() <= 1
    assert turns(free="x") >= 3


@pytest.mark.parametrize("most", [1, 3, 6])
def test_sizes_are_kept_to(most):
    table = tangled(0)
    assert cutline.fit(table, "y", max_terms=most, features="bins").table().height <= 2 * most
    assert len(cutline.fit(table, "y", max_columns=most).formula.columns) == min(most, 4)
    pairs = (
        cutline.fit(table, "y", max_pairs=most - 1).table()["column"].str.contains(" and ").sum()
    )
    assert (most > 1) <= pairs <= most - 1


SPEC = """
target = "outcome"
accept = "repaid"
cost-false-accept = 5
seed = 3

[columns.debt_ratio]
trend = "down"
cuts = [0.2, 0.3, 0.4]
reason = "Debts are high for the income"

[columns.purpose]
groups = [["car", "holiday"], ["business"]]
"""


def lines_of(rule, name):
    return rule.table().filter(column=name)


def test_a_spec_sets_cuts_groups_and_reasons(tmp_path):
    (tmp_path / "s.toml").write_text(SPEC)
    rule = cutline.fit(LOANS, spec=tmp_path / "s.toml")
    debts, purposes = lines_of(rule, "debt_ratio"), lines_of(rule, "purpose")["when"]
    assert debts["when"].to_list() == [
        "up to 0.2",
        "over 0.2 up to 0.3",
        "over 0.3 up to 0.4",
        "over 0.4",
    ]
    assert all(a >= b for a, b in pairwise(debts["points"]))
    assert {"car, holiday", "business"} <= {when.removesuffix(", (any other)") for when in purposes}
    assert (rule.goal.cost_false_accept, rule.training.seed) == (5, 3)
    worst = pl.read_csv(LOANS).filter(pl.col("debt_ratio") > 0.4)[:1]
    assert any(own.startswith("Debts are high") for own in rule.reasons(worst, all_reasons=True)[0])


def test_flags_override_the_spec_even_at_their_defaults(run, tmp_path):
    (tmp_path / "s.toml").write_text(SPEC)
    flags = [
        "--spec",
        tmp_path / "s.toml",
        "--seed",
        0,
        "--cost-false-accept",
        2,
        "--up",
        "debt_ratio",
    ]
    assert run("fit", LOANS, *flags, "-o", tmp_path / "r.json").status == 0
    rule = cutline.load(tmp_path / "r.json")
    assert (rule.goal.cost_false_accept, rule.training.seed) == (2, 0)
    assert "debt_ratio" not in rule.formula.columns
    assert run("fit", LOANS, *flags, "-o", tmp_path / "s.toml").status == 2


@pytest.mark.parametrize("code", ["5", "a=5"])
def test_a_stated_code_gets_a_line_outside_the_trend(code, run, tmp_path):
    rng = np.random.default_rng(0)
    a = rng.integers(20, size=4000)
    odds = np.where(a == 5, 3, (a - 10) / 4)
    pl.DataFrame({"a": a, "y": odds + rng.logistic(size=4000) > 0}).write_csv(tmp_path / "t.csv")
    flags = ["--special", code, "--special", "-9", "--up", "a", "-o", tmp_path / "r.json", "--json"]
    assert (
        json.loads(run("fit", tmp_path / "t.csv", "--target", "y", *flags).out)["features"]
        == "ramps"
    )
    rule = cutline.load(tmp_path / "r.json")
    four, five, six, unseen, gap = rule.score({"a": [4, 5, 6, -9, None]})
    assert four <= six < five - 80
    assert unseen == gap
    assert "code 5" in rule.table()["when"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"max_term": 5}, "'max_term' is no option of fit. Did you mean 'max_terms'"),
        ({"columns": {"debt": {}}}, "columns.debt does not fit the table"),
        ({"columns": {"applicant": {"trend": "up"}}}, "columns.applicant names 'applicant'"),
        ({"columns": {"outcome": {"trend": "up"}}}, "no input"),
        ({"columns": {"income": {"trend": "upward"}}}, "columns.income is wrong.*trend"),
        ({"columns": {"income": {"cut": [1]}}}, "columns.income is wrong.*cut"),
        ({"columns": {"income": {"cuts": [5, 3]}}}, "columns.income is wrong: cuts"),
        ({"columns": {"income": {"cuts": [5]}}}, "columns.income.cuts has 5, with no training"),
        ({"columns": {"income": {"groups": [["a"]]}}}, "columns.income.groups does not fit"),
        ({"columns": {"purpose": {"cuts": [1]}}}, "columns.purpose.cuts does not fit"),
        ({"columns": {"purpose": {"groups": [["car"], ["CAR"]]}}}, "groups lists 'car' twice"),
        ({"columns": {"purpose": {"groups": [["boat"]]}}}, "groups lists 'boat', which no row"),
        ({"columns": {"income": {"cuts": [3e4, 4e4]}}, "max_terms": 1}, "'income' take 2 terms"),
        ({"up": ["income"], "down": ["INCOME"]}, "'income' is under both `up` and `down`"),
        ({"up": "purpose"}, "'purpose' is to go up, but its categories have no order"),
        ({"special": ["purpose=3"]}, "`special` purpose=3 must be"),
        ({"special": ["none"]}, "`special` none must be"),
        ({"max_terms": 0}, "`max_terms` must be"),
        ({"up": "income", "features": "linear"}, "Give features='ramps' or bins"),
        ({"up": "income", "features": "bins", "learner": "pocket"}, "cannot keep to a trend"),
        ({"target": "purpose", "max_terms": 3}, "not for 5 classes"),
    ],
)
def test_a_contradiction_is_named(spec, message):
    with pytest.raises(CutlineError, match=message):
        cutline.fit(LOANS, spec={"target": "outcome"} | spec)


@pytest.mark.parametrize(
    ("content", "message"), [("target = outcome", "not TOML"), ("", "--target")]
)
def test_a_bad_spec_file_gets_one_message(run, tmp_path, content, message):
    (tmp_path / "s.toml").write_text(content)
    result = run("fit", LOANS, "--spec", tmp_path / "s.toml")
    assert (result.status, message in result.err) == (2, True)
