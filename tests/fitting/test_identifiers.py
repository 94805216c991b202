import numpy as np
import polars as pl
import pytest

import cutline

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


def ignored(table):
    rule = cutline.fit(table, "y", features="linear")
    return [column.name for column in rule.columns if column.kind == "ignored"]


@pytest.mark.parametrize("target", ["labels", "amounts"])
@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("name", ["case", "X"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_numbers_given_out_after_sorting_cannot_leak_the_target(target, numbering, name, shuffled):
    table = measurements(target).sort("y").with_columns(pl.Series(name, NUMBERINGS[numbering]))
    assert ignored(table.sample(fraction=1, shuffle=shuffled, seed=0)) == [name]


def test_a_fresh_row_number_does_not_hide_copies():
    table = pl.concat([measurements("labels")] * 3).with_row_index("case")
    assert cutline.fit(table, "y").guarantee.unit == "distinct row"


@pytest.mark.parametrize(
    ("name", "values", "target"),
    [
        ("x", np.arange(ROWS), lambda x: x > 150),
        ("month", np.arange(ROWS), lambda x: np.cumsum(x % 3)),
        ("dose", np.arange(ROWS), lambda x: 2.5 * x**2),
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
