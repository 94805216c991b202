"""Cells as practitioners' files have them."""

import unicodedata
from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import cutline
from cutline import CutlineError
from tests.support import amounts, labelled
from tests.tables.support import read


def column(cells):
    return "a,b\n" + "".join(f"{cell},1\n" for cell in cells)


def days(*when):
    return (date(*when) - date(1970, 1, 1)).days


def one_score_each(cells, **flags):
    """A rule on a column in which each value has its own amount."""
    table = pl.DataFrame({"x": cells * 50, "y": [10.5 * k for k in range(len(cells))] * 50})
    return cutline.fit(table, "y", features="linear", independent=True, task="regress", **flags)


@pytest.mark.parametrize(
    "cells",
    [
        [f"{k}xx" for k in range(300, 400)],
        [f"{113800 + k}" if k % 4 else f"a/5 {21171 + k}" for k in range(100)],
        [f"{k}@example.org" for k in range(100)],
        [f"{k}{'ab'[k % 2]}" for k in range(100)],
        [f"{113800 + k}" if k % 25 else f"pc {k}" for k in range(500)],
    ],
)
def test_text_that_starts_like_a_number_is_text(saved, cells):
    assert read(saved(column(cells)))["a"] == cells


def test_months_and_dates_as_excel_and_sas_write_them(saved):
    assert read(saved(column(["Dec-11", "Jan-85"])))["a"] == [days(2011, 12, 1), days(1985, 1, 1)]
    assert read(saved(column(["1-Dec", "Jan-85"])))["a"] == [days(2001, 12, 1), days(1985, 1, 1)]
    sas = ["31DEC2011", "01jan99", "31DEC2011:12:00:00"]
    expected = [days(2011, 12, 31), days(1999, 1, 1), days(2011, 12, 31) + 0.5]
    assert read(saved(column(sas)))["a"] == expected
    with pytest.raises(CutlineError, match=r"'11-Dec' .* a day or a year"):
        read(saved(column(["11-Dec", "12-Jan"])))
    assert read(saved(column(["11-Dec"])), date_order="ymd")["a"] == [days(2011, 12, 1)]


def test_codes_that_are_equal_as_numbers_stay_apart():
    codes = ["038.9", "38.9", "250.1", "250.10"]
    rule = one_score_each(codes, categorical="x")
    assert rule.predict({"x": codes}) == pytest.approx([0, 10.5, 21, 31.5], abs=0.2)
    assert (
        len(
            set(
                one_score_each(["250.0", "250.00"], categorical="x").predict(
                    {"x": ["250.0", "250.00"]}
                )
            )
        )
        == 2
    )
    rule = one_score_each(["1", "1.0", "2"], categorical="x")
    assert rule.predict({"x": [1, 2]}) == pytest.approx([5.25, 21], abs=1)


@pytest.mark.parametrize("late", [False, True])
def test_leading_zeros_make_codes_wherever_they_first_appear(saved, late, caplog):
    codes = ["10001", "94110"] * 1500 + ["02134"] * 500
    table = pl.DataFrame({"zip": codes, "y": [float(code == "10001") for code in codes]})
    path = saved((table if late else table.reverse()).write_csv())
    rule = cutline.fit(path, "y", independent=True)
    assert (rule.kinds["zip"], "`numeric`" in caplog.text) == ("category", True)
    assert rule.predict({"zip": [2134, 10001]}).tolist() == [0, 1]
    assert cutline.fit(path, "y", numeric="zip", independent=True).kinds["zip"] == "number"


def test_one_stray_zero_makes_no_codes():
    table = pl.DataFrame({"x": ["05", *map(str, range(6, 105))] * 2, "y": [0, 1] * 100})
    assert cutline.fit(table, "y").kinds["x"] == "number"


def test_a_pandas_category_of_integers_is_a_category_and_a_target_keeps_its_type():
    frame = pd.DataFrame({"x": [1, 2, 3] * 50, "y": [7, 8, 7] * 50}).astype("category")
    for rule in cutline.fit(frame, "y", independent=True), cutline.fit(frame[["x"]], frame["y"]):
        assert rule.kinds["x"] == "category"
        assert (
            rule.predict(frame[:3]).tolist() == rule.predict({"x": [1, 2, 3]}).tolist() == [7, 8, 7]
        )


def test_the_region_na_is_apart_from_empty_cells_unless_told():
    cells = ["NA", None, "EU"]
    assert one_score_each(cells).predict({"x": cells}) == pytest.approx([0, 10.5, 21], abs=0.2)
    merged = one_score_each(cells, missing="NA").predict({"x": cells})
    assert merged[0] == merged[1]
    assert (
        len(set(one_score_each(["NA", "?", "EU"], missing="?").predict({"x": ["NA", None]}))) == 2
    )


def test_words_and_numbers_for_missing_are_stored_in_the_rule(tmp_path):
    table = labelled()
    coded = table.with_columns(pl.col("b").fill_null(-999))
    spelt = table.with_columns(pl.col("b").cast(str).fill_null("Unknown"))
    expected = cutline.fit(table, "y")
    for other, word in ((coded, -999), (spelt, "unknown")):
        cutline.fit(other, "y", missing=word, output=tmp_path / "r.json")
        rule = cutline.load(tmp_path / "r.json")
        assert rule.formula == expected.formula
        assert rule.score(other).tolist() == expected.score(table).tolist()
        assert [rule.score(row)[0] for row in other[:40].to_dicts()] == expected.score(
            table[:40]
        ).tolist()
        assert expected.score(other, missing=word).tolist() == expected.score(table).tolist()


def test_a_code_for_missing_in_the_target_gets_a_note(run, saved):
    table = amounts().with_columns(amount=pl.when(pl.col("a") > 1.5).then(-200).otherwise("amount"))
    path = saved(table.write_csv())
    assert "--missing=-200" in run("fit", path, "--target", "amount").err
    for flag in ["--missing=-200"], ["--missing", "-200"]:
        result = run("fit", path, "--target", "amount", *flag)
        assert ("with no label" in result.err, "far from" in result.err) == (True, False)


def test_an_accent_is_the_same_composed_or_not():
    forms = [unicodedata.normalize(form, "pay\xe9") for form in ("NFC", "NFD")]
    table = pl.DataFrame({"x": [*forms, "b"] * 50, "y": [*forms, "bad"] * 50})
    rule = cutline.fit(table, "y", accept=forms[1], independent=True)
    assert [len(label.members) for label in rule.target.labels] == [1, 1]
    assert len(set(rule.score({"x": forms}))) == 1


@pytest.mark.parametrize("stray", ["good.", "goood"])
@pytest.mark.parametrize("flags", [{}, {"accept": "good"}])
def test_a_stray_label_is_named(stray, flags):
    table = labelled()
    table[5, "y"] = stray
    with pytest.raises(CutlineError, match=f"{stray!r} in 1 row"):
        cutline.fit(table, "y", **flags)
    assert len(cutline.fit(table, "y", missing=stray).target.labels) == 2
    assert len(cutline.fit(table, "y", task="classify").target.labels) == 3


def test_statuses_that_accept_leaves_unnamed_are_named(caplog):
    table = labelled().with_columns(y=pl.Series(["paid", "late", "current", "lost"] * 150))
    cutline.fit(table, "y", accept="paid")
    assert "'current', 'late', 'lost'" in caplog.text
    assert "`reject`" in caplog.text


def test_lengths_and_times_of_day_are_days(saved):
    lengths = [timedelta(hours=36), timedelta(milliseconds=250)]
    expected = [1.5, 0.25 / 86_400]
    for table in pl.DataFrame({"a": lengths}), pd.DataFrame({"a": lengths}), {"a": lengths}:
        assert read(table)["a"] == expected
    assert read(saved(column(["36:00:00", "0:00:00.25"])))["a"] == expected
    times = [time(6), time(18)]
    for table in pl.DataFrame({"a": times}), pd.DataFrame({"a": times}):
        assert read(table)["a"] == [0.25, 0.75]
    assert read(saved(column(["06:00:00", "6:00:00 PM"])))["a"] == [0.25, 0.75]
    assert read(saved(column(f"{hour}:00" for hour in range(24))))["a"][6] == 0.25
    assert read(saved(pd.DataFrame({"a": lengths, "b": 1}).to_csv(index=False)))["a"] == expected
    assert read([{"a": pd.Timedelta(own)} for own in lengths])["a"] == expected


def test_a_colon_makes_a_time_only_in_a_column_of_times(saved):
    for cells in ["59:59", "1:00:01"], ["1:10", "1:20"]:
        assert read(saved(column(cells)))["a"] == cells
    with pytest.raises(CutlineError, match="'1:30' in column 'a' is not a number"):
        read(saved(column([*range(90, 140), "1:30"])))
    with pytest.raises(CutlineError, match="not a number"):
        one_score_each([1.5, 2.5]).predict({"x": ["1:30:00"]})
    rule = one_score_each([timedelta(hours=1), timedelta(hours=2)])
    assert rule.predict({"x": ["1:00:00", "2:00:00"]}) == pytest.approx([0, 10.5], abs=0.2)


@pytest.mark.parametrize(
    ("word", "cells", "served"),
    [
        ("-99,9", ["1,5", "2,5", "-99,9"], -99.9),
        ("9,999,999", ["1", "2", "9,999,999"], 9_999_999),
        ("Wei\xdf nicht", ["1", "2", "wei\xdf nicht"], "WEISS NICHT"),
        ("unknown", ["1", "2", "unknown"], "Unknown"),
    ],
)
def test_a_word_for_missing_is_taken_as_the_file_writes_it(saved, word, cells, served):
    rows = "".join(f"{cell};{k}\n" for k, cell in enumerate(cells)) * 50
    flags = {"missing": word, "task": "regress", "features": "linear", "independent": True}
    rule = cutline.fit(saved(f"x;y\n{rows}"), "y", **flags)
    exec(rule.export("python"), exported := {})
    scores = [
        *rule.predict({"x": [served]}),
        *rule.predict({"x": served}),
        exported["predict"]({"x": served}),
    ]
    assert scores == pytest.approx([2, 2, 2], abs=0.1)


def test_a_list_of_mixed_numbers_and_gaps():
    assert read({"a": [np.int64(3), 2.75, pd.NA], "b": ["x", pd.NaT, pd.NA]}) == {
        "a": [3, 2.75, None],
        "b": ["x", "", ""],
    }


def test_odd_names_dates_and_characters_reach_every_output(run, saved, tmp_path):
    table = labelled().rename({"a": "^x", "b": "*"})
    table = table.with_columns(
        pl.col("colour").replace("red", "r\x1b[2Jed"),
        until=pl.when(pl.nth(0) > 0).then(date(9999, 12, 31)).otherwise(date(2020, 1, 1)),
    )
    table.write_parquet(tmp_path / "t.parquet")
    rule, page = tmp_path / "r.json", tmp_path / "r.html"
    for path in saved(table.write_csv()), tmp_path / "t.parquet":
        for flags in [], ["--only", "until"], ["--time", "until", "--test-from", "2030-01-01"]:
            result = run("fit", path, "--target", "y", "-o", rule, "--report", page, *flags)
            assert result.status == 0, result.err
            assert "\x1b" not in page.read_text() + result.out
            for output in "p.csv", "p.xlsx", "p.parquet":
                kept = run(
                    "predict",
                    rule,
                    path,
                    "--keep",
                    "^x",
                    "--keep",
                    "until",
                    "-o",
                    tmp_path / output,
                    "--allow-shift",
                )
                assert kept.status == 0, kept.err


def test_a_name_that_polars_takes_for_a_pattern_is_named(saved):
    for table in {"^x$": [1, 2]}, saved("^x$,b\n1,2\n"):
        with pytest.raises(CutlineError, match="Rename column"):
            read(table)


def test_a_float32_is_the_decimal_that_numpy_prints_for_it():
    rng = np.random.default_rng(0)
    bits = rng.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32)
    usual = (rng.normal(size=60_000) * 10.0 ** rng.integers(-5, 7, 60_000)).astype(np.float32)
    edges = np.float32([0, *2.0 ** np.arange(-20, 24), *10.0 ** np.arange(-6, 8)])
    beside = (np.nextafter(edges, np.float32(way)) for way in (-np.inf, np.inf))
    cells = np.concatenate([bits[np.isfinite(bits)], usual, usual.round(2), edges, *beside])
    assert read(pl.DataFrame({"a": cells}))["a"] == cells.astype(str).astype(float).tolist()
