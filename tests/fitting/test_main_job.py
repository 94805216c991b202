import os

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import beta, binom
from sklearn.linear_model import LogisticRegression

import cutline
from cutline.selection import sample
from tests.support import amounts, held_out, labelled, mixed_table, python, weights_of

COSTLY = {"accept": "good", "cost_false_accept": 5}


def test_every_shared_table_fits(data):
    for path in [*data.glob("credit/*.csv"), *data.glob("tables/*.csv")]:
        rule = cutline.fit(path, "Limit" if path.stem == "credit-limit" else "label")
        assert rule.guarantee.estimate <= rule.guarantee.bound
        assert (
            len(rule.predict(path))
            == rule.training.rows.total
            == pl.read_csv(path, infer_schema=False).height
        )


@pytest.mark.parametrize("features", ["auto", "linear", "poly2", "bins"])
@pytest.mark.parametrize("target", ["y", "amount"])
def test_held_out_rows_do_not_move_the_weights(features, target):
    table, other = (labelled(), labelled(seed=1)) if target == "y" else (amounts(), amounts(seed=1))
    other = other.with_columns(pl.col("a") * 100, pl.col("colour").replace("blue", "violet"))
    mask = pl.Series(held_out(table.height))
    changed = pl.DataFrame([new.zip_with(mask, old) for new, old in zip(other, table, strict=True)])
    first, second = (cutline.fit(t, target, features=features) for t in (table, changed))
    assert first.formula == second.formula
    assert first.guarantee != second.guarantee


def test_a_reloaded_rule_reproduces_the_certified_counts(tmp_path):
    table = labelled()
    cutline.fit(table, "y", **COSTLY, seed=7, output=tmp_path / "rule.json")
    rule, tested = cutline.load(tmp_path / "rule.json"), table.filter(held_out(table.height, 7))
    truth, given = tested["y"].to_numpy(), rule.predict(tested)
    counts = [
        [np.sum((truth == t) & (given == g)) for g in ("bad", "good")] for t in ("bad", "good")
    ]
    assert np.array_equal(rule.guarantee.counts, counts)
    assert rule.guarantee.estimate == pytest.approx((5 * counts[0][1] + counts[1][0]) / len(truth))


def test_an_error_rate_gets_the_exact_binomial_bound():
    guarantee = cutline.fit(labelled(), "y", confidence="99%").guarantee
    errors, n = guarantee.counts[0][1] + guarantee.counts[1][0], guarantee.rows
    assert guarantee.bound == pytest.approx(beta.ppf(0.99, errors + 1, n - errors), abs=1e-12)


def test_the_band_is_an_order_statistic_of_the_held_out_errors():
    table = amounts()
    rule, tested = cutline.fit(table, "amount"), table.filter(held_out(table.height))
    errors = np.sort(np.abs(rule.predict(tested) - tested["amount"].to_numpy()))[::-1]
    affordable = np.flatnonzero(binom.cdf(np.arange(len(errors)), len(errors), 0.1) <= 0.05)[-1]
    assert rule.guarantee.bound == errors[affordable]


def test_one_thread_and_two_give_the_same_file(tmp_path):
    table = mixed_table(90_000).with_columns(kind=(pl.col("amount") // 4).cast(int).clip(-1, 1))
    table.write_parquet(tmp_path / "t.parquet")
    script = """if True:
        import cutline, cutline.rule.file as file
        for target, task in (("y", None), ("amount", None), ("kind", "classify")):
            ignore = {"y", "amount", "kind"} - {target}
            print(file.to_json(cutline.fit("t.parquet", target, ignore=ignore, task=task)))
    """
    one, two = (
        python("-c", script, cwd=tmp_path, env=os.environ | {"OMP_NUM_THREADS": n}) for n in "12"
    )
    assert one == two


def test_a_large_table_is_fitted_on_all_its_rows(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1000)
    table = labelled(20_000).select("a", pl.col("b").fill_null(50), "y")
    rule, train = cutline.fit(table, "y", features="linear"), table.filter(~held_out(table.height))
    peer = LogisticRegression(C=np.inf, tol=1e-9).fit(train.drop("y").to_numpy(), train["y"])
    assert weights_of(rule) == pytest.approx([*peer.intercept_, *peer.coef_[0]], rel=5e-3)


def test_regression_is_least_squares_in_the_users_units():
    table = amounts().drop_nulls()
    rule = cutline.fit(table, "amount", features="linear")
    train = table.filter(~held_out(table.height))
    X = train.drop("amount").to_dummies("colour").to_numpy()
    expected = X @ np.linalg.lstsq(X, train["amount"])[0]
    assert rule.predict(train) == pytest.approx(expected, abs=1e-9)


def test_three_classes_in_a_row_are_not_masked():
    x = np.random.default_rng(0).uniform(0, 3, 900)
    rule = cutline.fit({"x": x, "y": np.array(["low", "mid", "high"])[x.astype(int)]}, "y")
    assert list(rule.predict({"x": [0.5, 1.5, 2.5]})) == ["low", "mid", "high"]
    assert rule.score({"x": [0.5]}).shape == (1, 3)
    assert rule.guarantee.bound < 0.08


@pytest.mark.parametrize("features", ["linear", "bins"])
def test_renaming_the_labels_changes_no_decision(features):
    table = labelled()
    renamed = table.with_columns(pl.col("y").replace({"good": "a", "bad": "z"}))
    first = cutline.fit(table, "y", **COSTLY, features=features)
    second = cutline.fit(renamed, "y", accept="a", cost_false_accept=5, features=features)
    assert np.array_equal(first.predict(table) == "good", second.predict(table) == "a")
    assert first.guarantee == second.guarantee


@pytest.mark.parametrize(
    "pair", [(-1, 1), (1, 5), (0.0, 1.0), ("1", "2"), (False, True), ("nej", "да")]
)
@pytest.mark.parametrize("library", [pl, pd])
def test_labels_come_back_as_given(pair, library):
    x = np.arange(100.0)
    table = library.DataFrame({"x": x, "y": [pair[int(value > 50)] for value in x]})
    given = cutline.fit(table, "y", accept=pair[0]).predict({"x": [0.0, 99.0]}).tolist()
    assert given == list(pair)
    assert type(given[0]) is type(pair[0])


def test_costs_move_the_decisions():
    table = labelled(3000)
    plain, careful = cutline.fit(table, "y"), cutline.fit(table, "y", **COSTLY)
    assert careful.guarantee.counts[0][1] < plain.guarantee.counts[0][1] / 2
    assert careful.guarantee.verdict.proven


def test_far_out_rows_with_the_wrong_label_do_not_drag_the_line():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    y = X[:, 0] > 0
    X[:100], y[:100] = rng.normal([8, 4], 1, (100, 2)), False
    rule = cutline.fit({"a": X[:, 0], "b": X[:, 1], "y": y}, "y", features="linear")
    assert np.mean(rule.predict({"a": X[100:, 0], "b": X[100:, 1]}) != y[100:]) < 0.03


def test_rows_with_no_label_are_left_out_and_counted(caplog):
    table = labelled().with_columns(y=pl.when(pl.int_range(pl.len()) >= 25).then("y"))
    rows = cutline.fit(table, "y").training.rows
    assert (rows.total, rows.unlabelled, rows.train + rows.holdout) == (575, 25, 575)
    assert "25 row(s)" in caplog.text


@pytest.mark.parametrize("features", ["linear", "bins"])
def test_a_mistyped_category_earns_the_least_and_is_reported(features, caplog):
    rule = cutline.fit(labelled(3000), "y", **COSTLY, features=features)
    colours = ["red", " RED ", "green", "blue", "rde", None]
    scores = rule.score({"a": [0.0] * 6, "b": [50.0] * 6, "colour": colours})
    assert scores[0] == scores[1] > scores[4] == scores[5] == min(scores[:4])
    assert "'rde'" in caplog.text


def test_a_small_table_says_how_many_rows_would_do():
    rule = cutline.fit(labelled(30), "y")
    assert not rule.guarantee.verdict.proven
    assert rule.guarantee.verdict.rows_needed > rule.guarantee.rows
    assert "too few" in str(rule)
    assert "at least 29 would do" in str(cutline.fit(amounts(30), "amount"))


def test_the_screen_is_one_screen(run, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 60))
    table = pl.DataFrame(X).with_columns(y=X.sum(axis=1) > 0)
    table.write_csv(tmp_path / "wide.csv")
    lines = run("fit", tmp_path / "wide.csv", "--target", "y").out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100


def test_weights_count_in_training_only():
    table = labelled(2000).with_columns(w=pl.when(pl.col("y") == "bad").then(50).otherwise(10))
    weighted = cutline.fit(table, "y", weight="w", features="linear")
    costly = cutline.fit(table.drop("w"), "y", **COSTLY, features="linear")
    assert np.mean(weighted.predict(table) == costly.predict(table)) > 0.97
    counts = weighted.guarantee.counts
    assert weighted.guarantee.estimate == pytest.approx(
        (counts[0][1] + counts[1][0]) / np.sum(counts)
    )


@pytest.mark.parametrize("scale", [1e-150, 1e-6, 1e9, 1e150])
def test_the_unit_of_a_column_changes_no_decision(scale):
    table = labelled()
    scaled = table.with_columns(pl.col("a") * scale)
    first, second = (cutline.fit(t, "y", features="linear").predict(t) for t in (table, scaled))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("learner", ["auto", "perceptron", "pocket", "least-squares", "optimal"])
def test_constant_inputs_give_a_rule_that_proves_nothing(learner):
    rule = cutline.fit({"x": [1] * 90, "y": ["a", "a", "b"] * 30}, "y", learner=learner)
    assert (rule.formula.terms, rule.guarantee.verdict.proven) == ((), False)
