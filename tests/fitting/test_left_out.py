import numpy as np
import polars as pl
import pytest

import cutline
from cutline import CutlineError

ROWS = 400
NUMBERINGS = {
    "from one": np.arange(1, ROWS + 1),
    "downwards": np.arange(9000, 9000 - ROWS, -1),
    "with gaps": np.sort(np.random.default_rng(0).choice(4 * ROWS, ROWS, replace=False)),
}


def measurements(target):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, 5))
    amount = X[:, 0] + rng.normal(size=ROWS)
    y = {"labels": np.where(amount > 0, "good", "bad"), "amounts": amount}[target]
    return pl.DataFrame(X, schema=[f"size {k}" for k in range(5)]).with_columns(y=y)


def ignored(table, **flags):
    rule = cutline.fit(table, "y", features="linear", **flags)
    return [column.name for column in rule.columns if column.kind == "ignored"]


@pytest.mark.parametrize("target", ["labels", "amounts"])
@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("name", ["case", "X1", "year", "__index_level_0__"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_numbers_given_out_after_sorting_cannot_leak_the_target(target, numbering, name, shuffled):
    table = measurements(target).sort("y").with_columns(pl.Series(name, NUMBERINGS[numbering]))
    assert ignored(table.sample(fraction=1, shuffle=shuffled, seed=0)) == [name]


def test_a_fresh_row_number_does_not_hide_copies():
    table = pl.concat([measurements("labels")] * 3).with_row_index("case")
    assert cutline.fit(table, "y").guarantee.unit == "distinct row"


@pytest.mark.parametrize("values", [np.arange(ROWS), np.arange(ROWS).astype("datetime64[D]")])
def test_counters_and_dates_are_used_if_asked_for_or_alone(values, caplog):
    table = measurements("labels").with_columns(t=values)
    assert ignored(table) == ["t"]
    assert "`use`" in caplog.text
    assert ignored(table, use="t") == ignored(table[["t", "y"]]) == []
    assert ignored(table, only=["t", "size 0"]) == [f"size {k}" for k in range(1, 5)]


def test_a_column_cannot_be_both_used_and_ignored():
    with pytest.raises(CutlineError, match="'size 0' is given as an input"):
        ignored(measurements("labels"), use="size 0", ignore="size 0")


@pytest.mark.parametrize("features", ["auto", "linear"])
def test_a_column_that_nearly_decides_the_outcome_is_questioned(features):
    table = measurements("labels")
    recovered = pl.when(pl.col("y") == "bad", pl.col("size 1") < 2).then(pl.col("size 2").exp())
    leaky = table.with_columns(recoveries=recovered.otherwise(0))
    assert "'recoveries' nearly decides" in str(cutline.fit(leaky, "y", features=features))
    assert "nearly decides" not in str(cutline.fit(table, "y", features=features))


def test_lending_clubs_dates_are_left_out_and_its_leak_is_named(data):
    rule = cutline.fit(data / "more/lending-club.csv.gz", "loan_status", ignore="zip_code")
    assert not {"issue_d", "earliest_cr_line"} & set(rule.formula.columns)
    assert rule.training.decisive == "recoveries"


def test_one_column_past_the_limit_is_refused():
    X = np.random.default_rng(0).normal(size=(40, 5001))
    with pytest.raises(CutlineError, match="limit of 5,000 terms"):
        cutline.fit(pl.DataFrame(X).with_columns(y=X[:, 0] > 0), "y")


@pytest.mark.parametrize(
    ("name", "values", "target"),
    [
        ("dose", np.arange(ROWS) * 5, lambda x: x > 700),
        ("income", np.random.default_rng(0).integers(10**5, size=ROWS), lambda x: x > 40_000),
    ],
)
def test_real_inputs_that_decide_the_target_are_kept(name, values, target):
    table = measurements("labels").with_columns(pl.Series(name, values), y=target(values))
    assert ignored(table) == []


@pytest.mark.parametrize("first", [10**13, 10**17])
def test_long_identifiers_are_ignored(first):
    assert ignored(measurements("labels").with_columns(AccountID=first + np.arange(ROWS))) == [
        "AccountID"
    ]
