"""Gaps, wild cells and whole batches that are unlike the training rows."""

import numpy as np
import polars as pl
import pytest

import cutline


def applicants(seed=0, rows=2000):
    rng = np.random.default_rng(seed)
    bureau, rate = rng.integers(400, 851, rows), rng.uniform(0.03, 0.2, rows)
    income, housing = rng.lognormal(11, 0.5, rows).round(), rng.choice(["own", "rent"], rows)
    years = np.where(rng.random(rows) < 0.3, np.nan, rng.integers(20, size=rows))
    odds = (bureau - 620) / 60 - 15 * (rate - 0.1) + np.minimum(income, 2e5) / 3e4 - 2
    odds += (housing == "own") + np.nan_to_num(years) / 10
    table = {"bureau": bureau, "rate": rate, "income": income, "housing": housing, "years": years}
    return pl.DataFrame(table, nan_to_null=True).with_columns(y=odds + rng.logistic(size=rows) > 0)


@pytest.fixture(scope="module")
def rule():
    table = applicants()
    table[7, "income"] = 9e6
    return cutline.fit(table, "y", accept=True)


@pytest.mark.parametrize(
    "features", ["auto", "linear", "squares", "poly2", "poly3", "bins", "ramps"]
)
@pytest.mark.parametrize("gaps", [0, 3])
def test_a_gap_that_training_hardly_saw_earns_the_least(features, gaps, caplog):
    rng = np.random.default_rng(0)
    genuine = rng.random(2000) < 0.7
    face, voice = rng.normal(size=(2, 2000)) + 2 * genuine
    table = pl.DataFrame({"face": face, "voice": voice, "y": genuine})
    table = table.with_columns(pl.when(pl.int_range(2000) >= gaps).then("face"))
    rule = cutline.fit(table, "y", accept=True, features=features)
    assert not rule.predict({"face": [None], "voice": [None]})[0]
    for other in (-1.0, 1.0, 3.0):
        scores = rule.score({"face": [None, *np.linspace(-2, 4, 20)], "voice": [other] * 21})
        assert scores[0] <= scores[1:].min() + 0.01 * np.ptp(scores)
    assert "missing" in caplog.text


def test_a_wild_cell_scores_as_the_edge_under_auto_and_is_always_counted(caplog):
    rows = applicants()[:1].select(pl.all().gather([0] * 4))
    rows = rows.with_columns(bureau=pl.Series([850, 99_999, 400, -5]))
    top, above, bottom, below = cutline.fit(applicants(), "y").score(rows)
    assert (above, below) == (top, bottom)
    top, above, *_ = cutline.fit(applicants(), "y", features="linear").score(rows)
    assert above > 100 * top
    assert caplog.text.count("outside the training range: 2 in 'bureau'") == 2


def test_the_stored_range_is_no_rows_own_value(rule):
    low, high = rule.training.profiles["rate"].within
    assert (low, high) == (0.03, 0.2)


@pytest.mark.parametrize(
    "change",
    [
        pl.col("income") * 100,
        pl.col("income") / 1000,
        pl.col("rate") * 100,
        pl.lit(None).alias("bureau"),
        pl.lit(None).alias("housing"),
        pl.col("housing").str.slice(0, 1),
    ],
)
def test_a_shifted_batch_is_refused_unless_allowed(rule, change, run, tmp_path, caplog):
    name, batch = change.meta.output_name(), applicants(1, 100).with_columns(change)
    rule.save(tmp_path / "r.json")
    batch.write_csv(tmp_path / "t.csv")
    command = ["predict", tmp_path / "r.json", tmp_path / "t.csv"]
    refused = run(*command)
    assert (refused.status, refused.out) == (2, "")
    assert f"column {name!r}" in refused.err
    assert "--allow-shift" in refused.err
    assert len(run(*command, "--allow-shift").out.splitlines()) == 101
    rule.predict(batch, allow_shift=True)
    rule.predict(batch[:99])
    assert "unlike" not in caplog.text
    assert len(rule.predict(batch)) == 100
    assert f"column {name!r}, " in caplog.text


@pytest.mark.parametrize(
    "batch",
    [
        applicants(1),
        applicants(1).with_columns(years=None),
        applicants(1).sort("income")[-100:],
        applicants(1).filter(housing="own"),
    ],
)
def test_common_gaps_and_a_part_of_the_source_are_no_shift(rule, batch, caplog):
    rule.predict(batch)
    assert "unlike" not in caplog.text


@pytest.mark.parametrize("common", [-999, 0.001])
def test_the_commonest_value_is_no_shift(common, caplog):
    odd = pl.when(pl.int_range(2000) % 10 < 7).then(common).otherwise(pl.col("rate") * 100)
    table = applicants().with_columns(rate=odd)
    cutline.fit(table, "y", features="linear").predict(table)
    assert "unlike" not in caplog.text


def test_regression_only_warns_of_a_shift(run, tmp_path):
    cutline.fit(applicants(), "rate", features="linear", output=tmp_path / "r.json")
    applicants(1).with_columns(pl.col("income") * 100).write_csv(tmp_path / "t.csv")
    result = run("predict", tmp_path / "r.json", tmp_path / "t.csv")
    assert (result.status, "unlike" in result.err) == (0, True)
