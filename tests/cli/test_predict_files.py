"""What `predict` writes under each name, and gives for no rows."""

import gzip

import numpy as np
import openpyxl
import polars as pl
import pytest

import cutline
from cutline.tables import inspection
from tests.support import LOANS, amounts, labelled


@pytest.fixture
def saved(card, tmp_path):
    card.save(path := tmp_path / "rule.json")
    return path


@pytest.mark.parametrize("name", ["p.xls", "p.json", "p.tsv", "p.parquet.gz", "p.csv.zip"])
def test_a_format_that_is_not_written_is_refused(run, saved, name):
    path = saved.with_name(name)
    for command in (
        ("predict", saved, LOANS, "-o"),
        ("export", saved, "--to", "python", "--cases"),
    ):
        result = run(*command, path)
        assert (result.status, "must end in .csv" in result.err, path.exists()) == (2, True, False)


def test_csv_is_gzipped_if_its_name_says_so(run, saved):
    run("predict", saved, LOANS, "-o", path := saved.with_name("p.CSV.gz"))
    assert gzip.decompress(path.read_bytes()).decode() == run("predict", saved, LOANS).out


KEPT = {
    "count": (["7", "-12", ""], [7, -12, None]),
    "price": (["7", "NA", "12.50"], [7.0, None, 12.5]),
    "small": (["1e-05", "0.1234567890123456", "0"], [1e-5, 0.1234567890123456, 0.0]),
    "zeros": (["7", "12", "007"], None),
    "long": (["7", "12", "12345678901234567890"], None),
    "phone": (["7", "12", "+4912"], None),
    "hex": (["7", "12", "12E3"], None),
    "fine": (["7", "12", "0.12345678901234567890123"], None),
}


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_kept_numbers_are_numbers_and_keys_stay_as_written(run, saved, monkeypatch, suffix):
    monkeypatch.setattr(inspection, "_CHUNK_CELLS", 1)  # The telling cell comes in a later run.
    picks = [0] * 5998 + [1, 2]
    table = pl.concat([pl.read_csv(LOANS)] * 3).hstack(
        pl.DataFrame({n: own for n, (own, _) in KEPT.items()})[picks]
    )
    table.write_csv(data := saved.with_name("in.csv"))
    path, flags = saved.with_name(f"p.{suffix}"), [own for n in KEPT for own in ("--keep", n)]
    assert run("predict", saved, data, *flags, "-o", path).status == 0
    rows = (
        pl.read_parquet(path).rows()
        if suffix == "parquet"
        else list(openpyxl.load_workbook(path).active.values)
    )
    assert [list(own) for own in zip(*rows[-3:], strict=True)][2:] == [
        typed or written for written, typed in KEPT.values()
    ]


def test_text_that_is_kept_from_parquet_stays_text(run, saved):
    pl.read_csv(LOANS).with_columns(key=pl.lit("7")).write_parquet(data := saved.with_name("in"))
    run("predict", saved, data, "--keep", "key", "-o", path := saved.with_name("p.parquet"))
    assert set(pl.read_parquet(path)["key"]) == {"7"}


@pytest.mark.parametrize(
    ("table", "target", "methods"),
    [
        (labelled(), "y", "predict score probability"),
        (labelled(), "colour", "predict score probability"),
        (amounts(), "amount", "predict score interval"),
    ],
)
def test_no_rows_give_an_empty_result_of_the_usual_shape(table, target, methods):
    rule = cutline.fit(table, target, features="linear")
    for method in (getattr(rule, name) for name in methods.split()):
        np.testing.assert_array_equal(method([]), method(table)[:0], strict=True)
    if target == "y":
        assert rule.reasons([]) == []
    else:
        with pytest.raises(cutline.CutlineError, match="two classes"):
            rule.reasons([])
