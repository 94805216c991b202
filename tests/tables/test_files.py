"""Files as practitioners have them."""

import bz2
import csv
import gzip
import io
import lzma
import pickle
import shutil
import subprocess
import zipfile

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import cutline
from cutline import CutlineError
from cutline.tables.formats import delimited, text_file
from tests.support import labelled, python
from tests.tables.support import read

ROWS = "".join(f"{k},x{k % 3},{k % 2}\n" for k in range(50))
TEXT = f"a,b,c\n{ROWS}"
CELLS = {"a": list(range(50)), "b": [f"x{k % 3}" for k in range(50)], "c": [0, 1] * 25}


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(delimited, "_PART_BYTES", 40)
    monkeypatch.setattr(delimited, "ROWS_EXAMINED", 5)
    monkeypatch.setattr(text_file, "_BLOCK_BYTES", 10)


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "."), text)
    return packed.getvalue()


@pytest.mark.parametrize(
    "end",
    [
        "\n\nTotal lent: 471000\n",
        "\r\nTotal lent: 471000\r\nSource,bank\r\n\r\n",
        ",,\nTotal lent: 471000,,\n",
        ",,\nTotal lent:,471000,\n",
    ],
)
def test_remarks_below_the_table_are_skipped_with_a_note(saved, end, caplog):
    assert read(saved(TEXT + end)) == CELLS
    assert "'Total lent: 471000'" in caplog.text


@pytest.mark.usefixtures("small_parts")
def test_other_last_rows_need_the_flag(saved):
    path = saved(TEXT + "made by\nthe bank\n" * 5)
    with pytest.raises(CutlineError, match=r"line 52 .*`skip_last_rows`"):
        read(path)
    assert read(path, skip_last_rows=10) == CELLS
    assert read(saved(TEXT + '50,"x\n\nsee above",0\n'))["a"][-1] == 50


def test_sparse_rows_below_an_empty_one_are_rows(saved):
    assert read(saved("n,a,b,c,x\nN,1,1,1,1\n,,,,\nS,,,,0.5\nN,,,,-1\n"))["x"] == [1, 0.5, -1]


def test_totals_of_mixed_signs_are_refused(saved):
    values = np.random.default_rng(0).normal(size=300).round(2)
    rows = "".join(f"n,{own}\n" for own in values)
    with pytest.raises(CutlineError, match="row of totals"):
        read(saved(f"a,b\n{rows}Total,{values.sum():.2f}\n"))


def test_a_header_that_lacks_its_last_name_is_refused(saved):
    with pytest.raises(CutlineError, match="line 2 has 3 field"):
        read(saved("a,b\n" + "3,good,u\n4,bad,v\n" * 20), ["b"])


def test_digits_typed_as_text_stay_text_in_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["a", "7.125", "?", "8.000"])
    assert read(tmp_path / "t.xlsx", ["a"], decimal=",")["a"] == [7125, None, 8000]


def test_a_last_category_called_total_is_no_row_of_totals(saved):
    assert read(saved(TEXT + "7,total,1\n"))["b"][-1] == "total"
    with pytest.raises(CutlineError, match="line 52 looks like a row of totals"):
        read(saved(TEXT + "1225,total,25\n"))


@pytest.mark.parametrize("wanted", [[], ["c"]])
@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_rs_write_table(saved, separator, wanted):
    lines = ['"a","b","c"', *(f'"{k + 1}",{k},"x{k % 3}",{k % 2}' for k in range(50))]
    cells = read(saved("\n".join(lines).replace(",", separator)), wanted)
    assert cells == CELLS | {"1": list(range(1, 51))}


def test_single_quotes(saved):
    rows = "".join(f"{k},'x{k % 3}',{k % 2}\n" for k in range(50))
    assert read(saved(f"'a','b','c'\n{rows}")) == CELLS
    assert read(saved("a,b\n'x, y',1\n'z',2\n"))["a"] == ["x, y", "z"]
    assert read(saved("a,b,c\n" + "'0123,20',x\n" * 9))["b"][0] == "20'"
    assert read(saved(TEXT + "1,'s-Hertogenbosch,1\n"))["b"][-1] == "'s-hertogenbosch"


def test_filled_columns_without_a_name_get_a_note(saved, caplog):
    read(saved(f",b,c\n{ROWS}"), ["c"])
    assert not caplog.text
    read(saved(f"b,c,\n{ROWS}"), ["c"])
    assert "column 3 has cells but no name" in caplog.text


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda raw: zipped(t_csv=raw, README_txt="x"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_packing_of_any_encoding(saved, pack, encoding):
    cells = read(saved(pack(f"{TEXT}50,Z\xfcrich,0\n".encode(encoding))))
    assert (cells["a"], cells["b"][-1]) == (list(range(51)), "z\xfcrich")


@pytest.mark.parametrize("late", [False, True])
def test_a_stray_byte_in_utf8_is_an_error_with_its_line(saved, late):
    good, filler = "1,Z\xfcrich,0\n".encode(), ROWS.encode() * (3000 if late else 1)
    line = 3 + filler.count(b"\n")
    with pytest.raises(CutlineError, match=f"line {line} has a byte .0x96."):
        read(saved(b"a,b,c\n" + good + filler + b"2,a\x96b,1\n"))


@pytest.mark.usefixtures("small_parts")
@given(
    st.lists(
        st.sampled_from(['5" pipe', '"a\n1,b"', '"a ""b""\n"', ' "c,\nd"', 'x""', "plain"]),
        min_size=1,
        max_size=40,
    )
)
def test_bare_and_real_quotes_read_as_the_csv_module_reads_them(saved, cells):
    text = "a,b\n" + "".join(f"{k},{cell}\n" for k, cell in enumerate(cells))
    expected = [row[1].strip() for row in csv.reader(io.StringIO(text), skipinitialspace=True)]
    assert read(saved(text), ["a"], separator=",")["b"] == expected[1:]


def test_a_long_cell_and_a_first_cell_that_looks_packed(saved):
    assert len(read(saved(f'a,b\n1, "{"x" * 200_000}"\n2,y\n'))["b"][0]) == 200_000
    assert read(saved("a,b\nx^2,1\ny,2\n"))["a"] == ["x^2", "y"]


def test_arff_stata_and_sas(saved, tmp_path):
    head = "% A\n@RELATION t\n@attribute a real\n@attribute b {x0,x1,x2}\n@attribute c real\n"
    cells = read(saved(f"{head}@data\n{ROWS}?,?,0\n", "t.arff"))
    assert cells == {"a": [*range(50), None], "b": [*CELLS["b"], ""], "c": [*CELLS["c"], 0]}
    for version in 114, 118:
        pl.DataFrame(CELLS).to_pandas().to_stata(
            tmp_path / "t.dta", write_index=False, version=version
        )
        assert read(tmp_path / "t.dta") == CELLS


def test_a_sas_file_has_the_cells_of_its_csv(data):
    sas, text = (read(data / name) for name in ("as-saved/hmeq.sas7bdat", "more/hmeq.csv"))
    assert sas["JOB"].count("office") == text["JOB"].count("office") > 0
    assert np.array(sas["DEBTINC"], float) == pytest.approx(
        np.array(text["DEBTINC"], float), nan_ok=True
    )


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('[{"a": 1}]', "JSON"),
        (pickle.dumps([1]), "pickle"),
        (pl.DataFrame(CELLS).write_ipc(None).getvalue(), "Feather"),
        (b"SQLite format 3\0", "SQLite"),
        ("<!DOCTYPE html><html>", "HTML"),
        (zipped(a_csv=TEXT, b_csv=TEXT), "'a.csv', 'b.csv'"),
        (b"<stata_dta>", "as Stata"),
    ],
    ids=lambda own: own if len(own) < 20 and isinstance(own, str) else "",
)
def test_other_formats_are_named(saved, content, named):
    with pytest.raises(CutlineError, match=named):
        read(saved(content))


def test_partition_columns_are_read(tmp_path):
    table = labelled().with_columns(pl.col("colour").replace({"red": "a/b", "green": None}))
    pq.write_to_dataset(table.to_arrow(), tmp_path / "v=1", partition_cols=["colour", "y"])
    for name in tmp_path / "v=1", tmp_path / "v=1/*/*/*.parquet":
        found, expected = (pl.DataFrame(read(own)).sort("a") for own in (name, table))
        assert found.equals(expected)


def test_arrows_json_and_a_zone_that_is_an_offset(tmp_path):
    table = labelled().to_arrow().append_column("j", pa.array(['{"a":1}', "{}"] * 300, pa.json_()))
    pq.write_table(table, tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet")["j"][:2] == read(table)["j"][:2] == ['{"a":1}', "{}"]
    table = table.append_column(
        "on", pa.array(np.arange(600) * 10**11, pa.timestamp("us", "+05:30"))
    )
    pq.write_table(table, tmp_path / "t.parquet")
    assert "1971" in python(
        "-m", "cutline", "fit", tmp_path / "t.parquet", "--target", "y", "--time", "on"
    )
    with pytest.raises(CutlineError, match="Convert it to UTC"):
        read(table)


@pytest.fixture
def workbook(tmp_path, request):
    gap, day = getattr(request, "param", ("?", 1))
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        hidden, sheet = book.add_worksheet("Old"), book.add_worksheet("Data")
        sheet.activate()
        hidden.hide()
        hidden.write_column(0, 0, ["x", 1, 2])
        clock, length = (book.add_format({"num_format": own}) for own in ("hh:mm", "[h]:mm:ss"))
        sheet.write_row(1, 1, ["region", "x", "at", "for", "code"])
        sheet.merge_range(2, 1, 3, 1, "north")
        sheet.write(4, 1, "south")
        sheet.write_column(2, 2, [1.504, 840, "?"])
        sheet.write_column(2, 3, [0.25, 0.75, gap], clock)
        sheet.write_column(2, 4, [0.125, 0.5, day], length)
        sheet.write_column(2, 5, ["x", "y", "x"])
        sheet.write(6, 1, "Source: the bank")
    return tmp_path / "t.xlsx"


SHEET = {"region": ["north", "north", "south"], "x": [1.504, 840, None], "at": [0.25, 0.75, None]}
SHEET |= {"for": [0.125, 0.5, 1], "code": ["x", "y", "x"]}


def test_a_sheet_is_read_as_it_is_seen(workbook):
    assert read(workbook, ["x"]) == SHEET


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(
    ("kind", "workbook"),
    [("xls", ("?", 1)), ("ods", (None, 0.75)), ("ods", (None, 1))],
    indirect=["workbook"],
)
def test_other_kinds_of_workbook(workbook, kind):
    folder, unmerged = workbook.parent, {"region": ["north", "", "south"]}
    convert = ["--headless", "--convert-to", kind, "--outdir", folder, workbook]
    subprocess.run(["soffice", f"-env:UserInstallation={folder.as_uri()}", *convert], check=True)
    expected = read(workbook, ["x"]) | unmerged
    if kind == "ods" and 1 in expected["for"]:
        with pytest.raises(CutlineError, match="24 hours or more"):
            read(workbook.with_suffix(".ods"), ["x"])
    else:
        assert read(workbook.with_suffix(f".{kind}"), ["x"]) == expected


@pytest.mark.parametrize(
    ("cell", "message"), [("B3", "cell B3 holds the error #NAME"), ("CZ1048576", "to CZ1048576")]
)
def test_a_faulty_cell_of_a_sheet_is_named(tmp_path, cell, message):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1, 2])
        sheet.write_column(0, 1, ["b", 1])
        sheet.write_formula(cell, "=foo", None, "#NAME?")
    with pytest.raises(CutlineError, match=message):
        read(tmp_path / "t.xlsx")


def test_a_far_cell_with_only_a_format_does_no_harm(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1, 2])
        sheet.write_blank("CZ1048576", None, book.add_format({"bold": True}))
    assert read(tmp_path / "t.xlsx", ["a"]) == {"a": [1, 2]}


@pytest.mark.parametrize(
    ("name", "target", "flags"),
    [
        ("as-saved/hmeq.sas7bdat", "BAD", {}),
        ("more/hmeq.csv", "BAD", {}),
        ("more/heloc.csv", "RiskPerformance", {}),
        ("more/magic.csv", "label", {}),
        ("more/lending-club.csv.gz", "loan_status", {"accept": "Fully Paid"}),
    ],
)
def test_more_public_files_fit_with_no_format_flag(data, name, target, flags):
    assert cutline.fit(data / name, target, **flags).guarantee.bound < 0.35
