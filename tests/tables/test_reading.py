import csv
import gzip
import io
import sys
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline
from cutline import CutlineError, limits
from cutline.tables.cells.text import fold
from cutline.tables.formats import delimited
from cutline.tables.hashing import text_hashes
from tests.support import SCALE, labelled
from tests.tables.support import read

NUMBER_STYLES = [
    lambda x: f"{x:.2f}",
    lambda x: f" {x:,.2f} ",
    lambda x: f"${x:,.2f}" if x >= 0 else f"(${-x:,.2f})",
    lambda x: f"{x:.2f}".replace(".", ","),
    lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
    lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\xa0,")),
    lambda x: f"{x:.10e}",
]
DATE_STYLES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%B %d, %Y",
    "%Y-%m-%dT00:00:00Z",
]
CITIES = ["Zürich", "Oslo, N", 'the "Loop"', "a;b", "two\nlines"]


@settings(max_examples=SCALE * 70)
@given(
    seed=st.integers(0, 999),
    number=st.sampled_from(NUMBER_STYLES),
    day=st.sampled_from(DATE_STYLES),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    missing=st.sampled_from(["", "?", "NA"]),
    title=st.sampled_from(
        [[], [["Loans, by city"], []], [["Report", "", "", ""], ["", "", "", ""]]]
    ),
    case=st.sampled_from([str, str.upper, lambda text: f" {text} "]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_one_table_saved_in_many_ways_reads_the_same(
    tmp_path_factory, seed, number, day, separator, encoding, newline, missing, title, case, flags
):
    rng, (packed, quoted, blank_row) = np.random.default_rng(seed), flags
    amounts = [None if rng.random() < 0.1 else round(rng.normal(0, 3000), 2) for _ in range(30)]
    days, cities = rng.integers(11_000, 20_000, 30).tolist(), rng.choice(CITIES, 30).tolist()
    labels = rng.choice(["yes", "no"], 30).tolist()
    rows = [
        [
            missing if x is None else number(x),
            (date(1970, 1, 1) + timedelta(d)).strftime(day),
            case(c),
            y,
        ]
        for x, d, c, y in zip(amounts, days, cities, labels, strict=True)
    ]
    rows[7:7] = [[], [""] * 4] * blank_row
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=separator,
        lineterminator=newline,
        quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL,
    )
    writer.writerows([*title, ["amount", " day ", "city", "y"], *rows])
    path, raw = tmp_path_factory.mktemp("saved") / "t", text.getvalue().encode(encoding)
    path.write_bytes(gzip.compress(raw) if packed else raw)
    expected = {"amount": amounts, "day": days, "city": [c.casefold() for c in cities], "y": labels}
    assert read(path, ["y"]) == read(path) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("  1.5   2  \r\n -3.0\t4\r\n5 6", {"1": [1.5, -3, 5], "2": [2, 4, 6]}),
        ('a b\n"x  y" 1\nz 2\n', {"a": ["x  y", "z"], "b": [1, 2]}),
        ("5,?,1\n6,7,0\n8,9,1\n", {"1": [5, 6, 8], "2": [None, 7, 9], "3": [1, 0, 1]}),
        ("0,1,2\n.5,.6,1\n.7,.8,0\n", {"0": [0.5, 0.7], "1": [0.6, 0.8], "2": [1, 0]}),
        ("a,a, b ,\n1,2,3,4\n", {"a": [1], "a_2": [2], "b": [3], "4": [4]}),
        ("a,b\r1,2\r3,4\r", {"a": [1, 3], "b": [2, 4]}),
        ('a, b\n1, "x, y"\n2, z\n', {"a": [1, 2], "b": ["x, y", "z"]}),
        ('a,b\n5" disk,1\nx,2\n7" reel,3\n', {"a": ['5" disk', "x", '7" reel'], "b": [1, 2, 3]}),
        ("a,b\n12.5%,1\n0,2\n", {"a": [0.125, 0], "b": [1, 2]}),
        ("a;b\n1.234;0,5\n2;1\n", {"a": [1234, 2], "b": [0.5, 1]}),
        ("a,b\nNA,NA\n1,2\n", {"a": [None, 1], "b": [None, 2]}),
        ("a,b\n1970-02,Mar 1970\n", {"a": [31], "b": [59]}),
        ("2021,y\n" + "1,a\n2,b\n" * 30, {"2021": [1, 2] * 30, "y": ["a", "b"] * 30}),
        ("a\n1\n\n3\n", {"a": [1, None, 3]}),
        ("名,ответ\n1,Да\n2,НЕТ\n", {"名": [1, 2], "ответ": ["да", "нет"]}),
        ("t,b\n1970-01-02 6:00 PM,1\n1970-01-02T02:00+02:00,2\n", {"t": [1.75, 1], "b": [1, 2]}),
        ("a,b\n" + "1,2\n" * 500 + "2.7,2\n", {"a": [1] * 500 + [2.7], "b": [2] * 501}),
        (
            "a\tb\n" + "1\t2\n" * 200 + "1.200\t2,5\n",
            {"a": [1] * 200 + [1200], "b": [2] * 200 + [2.5]},
        ),
        (
            "a,b\n" + "01,2\n" * 200 + "x,2\n" * 300,
            {"a": ["01"] * 200 + ["x"] * 300, "b": [2] * 500},
        ),
    ],
)
def test_awkward_files(saved, content, expected):
    assert read(saved(content)) == expected


ROWS = "".join(f"{k},{k % 2}\n" for k in range(60))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"a,b\n{ROWS}1,2,3\n", "line 62 has 3 field"),
        (f"a,b\n\n{ROWS}1\n{ROWS}", "line 63 has 1 field"),
        (f"a,b\n1\n{ROWS}", "line 2 has 1 field"),
        (f"1,2,3\n{ROWS}", "line 1 has 3 field"),
        (f'Title\n\na,b\n{ROWS}\n"twelve",1\n', "line 65: 'twelve' in column 'a' is not a number"),
        (f'a,b\n{ROWS}"3,1\n{ROWS}', "line 62 has a quote"),
        ("a,b\n01/02/2024,1\n03/04/2024,2\n", "line 2: '01/02/2024' .* date_order"),
        ("a,b\n13/02/2024,1\n14/02/2024,1\n02/13/2024,2\n", "line 4: '02/13/2024' .* not a date"),
        ("a;b\n5;1\n1.234;2\n", "line 3: '1.234' .* decimal"),
        ("a,b\n840,1\n1.504,2\n", "line 3: '1.504' .* decimal"),
        ("a,b\n" + "".join(f"{k} kg,1\n" for k in range(30)), "line 2: '0 kg' .* not a number"),
        ("a,b\n" + "".join(f"21/03/{k:02},1\n" for k in range(1, 30)), "year first"),
        ("a,b\nx,y\na,b\nz,w\n", "line 3 repeats the header"),
        ("a,b\n5%,1\n7,2\n", "line 3: '7' .* lacks the %"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4 looks like a row of totals"),
        (gzip.compress(ROWS.encode())[:-20], "damaged gzip"),
        (b"PAR1 and no more", "Cannot read"),
        (b"PK\x03\x04 and no more", "xlsx"),
        (bytes(range(256)), "`encoding`"),
    ],
)
def test_doubt_is_named_with_its_line(saved, content, message):
    with pytest.raises(CutlineError, match=message):
        read(saved(content), ["a"] if content[:2] == "a," else [])


def test_flags_settle_each_doubt(saved):
    assert read(saved("a;b\n1.234;2\n"), decimal=",")["a"] == [1234]
    assert read(saved("a,b\n01/02/1970,1\n"), date_order="dmy")["a"] == [31]
    assert read(saved("a,b\n01/02/1970,1\n"), date_order="mdy")["a"] == [1]
    assert read(saved("a,b\n70/01/02,1\n"), date_order="ymd")["a"] == [1]
    assert read(saved("a:b\n1:2\n"), separator=":") == {"a": [1], "b": [2]}
    assert read(saved("2020,2021\n1,2\n"), header=True) == {"2020": [1], "2021": [2]}
    assert read(saved("a,b\nc,d\n"), header=False) == {"1": ["a", "c"], "2": ["b", "d"]}
    assert read(saved("x,y\na,b\n1,2\n"), skip_rows=1) == {"a": [1], "b": [2]}
    assert read(saved("名,b\n1,2\n".encode("shift-jis")), encoding="shift-jis")["名"] == [1]


def test_a_long_file_is_cut_between_records(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_PART_BYTES", 50)
    rows = [[k, ["plain", 'a "b"\n1,2\nc', "\n", '"\n"', ""][k % 5]] for k in range(300)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["a", "b"], *rows])
    assert read(saved(text.getvalue())) == {
        "a": list(range(300)),
        "b": [b.strip() for _, b in rows],
    }
    with pytest.raises(CutlineError, match=f"line {text.getvalue().count(chr(10)) + 1}: 'x'"):
        read(saved(text.getvalue() + "x,y\n"))


def test_a_workbook_with_a_title_and_two_sheets(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write_row(0, 0, ["see the next sheet"])
        sheet, dated = book.add_worksheet("Data"), book.add_format({"num_format": "dd/mm/yyyy"})
        sheet.write(1, 1, "Loans")
        sheet.write_row(3, 1, ["day", "x", "y"])
        for at, (x, y) in {4: (1.23456789012e-7, "a"), 5: ("?", "b"), 7: (3, "a")}.items():
            sheet.write_datetime(at, 1, datetime(1970, 1, at), dated)
            sheet.write_row(at, 2, [x, y])
    expected = {"day": [3, 4, 6], "x": [1.23456789012e-7, None, 3], "y": ["a", "b", "a"]}
    assert read(tmp_path / "t.xlsx", ["y"]) == read(tmp_path / "t.xlsx", sheet="2") == expected
    with pytest.raises(CutlineError, match="'Notes', 'Data'"):
        read(tmp_path / "t.xlsx", sheet="Loans")


def test_every_container_gives_the_same_rule(tmp_path, monkeypatch):
    table = labelled().with_columns(
        day=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(pl.len()))
    )
    table.write_csv(tmp_path / "t.csv")
    table.write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table.write_csv().encode())))
    expected, frame = cutline.fit(table, "y"), table.to_pandas()
    others = [
        frame,
        frame.convert_dtypes(),
        frame.astype({"colour": "category", "y": object}),
        table.to_arrow(),
    ]
    for other in (tmp_path / "t.csv", tmp_path / "t.parquet", "-", table.lazy(), *others):
        assert cutline.fit(other, "Y ") == expected


def test_identifiers_are_ignored_and_listed():
    table = (
        labelled()
        .with_columns(name="n" + pl.int_range(pl.len()).cast(str))
        .with_row_index("CustomerID")
    )
    rule = cutline.fit(table, "y")
    assert rule.formula == cutline.fit(labelled(), "y").formula
    assert "ignored: CustomerID, name" in str(rule)


def test_a_one_row_file_is_read_as_the_rule_stored_it(saved):
    rng = np.random.default_rng(0)
    days, x = rng.integers(0, 360, 300), rng.integers(0, 3000, 300) + 0.5
    dates = [f"{date(1970, 1, 1) + timedelta(int(day)):%d/%m/%Y}" for day in days]
    codes = np.arange(300) % 2
    table = pl.DataFrame(
        {"day": dates, "x": x, "code": np.array(["Ax", "B"])[codes], "y": days + x + codes}
    )
    rule = cutline.fit(
        saved(table.write_csv(separator=";", decimal_comma=True)), "y", features="linear"
    )
    expected = rule.predict({"day": [date(1970, 2, 1)], "x": [1234], "code": ["Ax"]})
    assert rule.predict(saved("extra;CODE;x;Day\nz; ax;1.234;01/02/1970\n")) == expected
    assert (
        rule.predict(pd.DataFrame({"day": ["1 Feb 1970"], "x": ["1234"], "code": ["AX"]}))
        == expected
    )


def test_columns_without_names_must_keep_their_places(saved):
    rule = cutline.fit(saved("".join(f"{k % 2},{k % 2 + k / 99},{k}\n" for k in range(99))), "1")
    assert rule.predict(saved(",1.9,5\n")) == 1
    with pytest.raises(CutlineError, match="Keep every column in its place"):
        rule.predict(saved("1.9,5\n"))


@pytest.mark.parametrize(
    ("name", "target", "rows", "kinds"),
    [
        ("as-saved/bank.csv", "y", 4521, {"number": 7, "category": 9}),
        ("as-saved/breast-cancer-wisconsin.data", "11", 699, {"number": 10}),
        ("as-saved/synchronous_machine.csv", "If", 557, {"number": 4}),
        (
            "as-saved/SeoulBikeData.csv",
            "Rented Bike Count",
            8760,
            {"ignored": 1, "number": 9, "category": 3},
        ),
        ("as-saved/Residential-Building-Data-Set.xlsx", "V-9", 372, {"number": 108}),
        ("course/in.dta", "3", 35, {"number": 2}),
        ("course/out.dta", "3", 250, {"number": 2}),
        ("usps/features.train", "1", 7291, {"number": 2}),
        ("usps/features.test", "1", 2007, {"number": 2}),
        ("usps/zip.test.gz", "1", 2007, {"number": 256}),
    ],
)
def test_public_files_fit_with_no_format_flag(data, name, target, rows, kinds):
    rule = cutline.fit(data / name, target, task="classify" if "usps" in name else None)
    found = [column.kind for column in rule.columns]
    assert (rule.training.rows.total, {kind: found.count(kind) for kind in found}) == (rows, kinds)


def test_limits_are_refused_quickly(saved, monkeypatch):
    with pytest.raises(CutlineError, match="10,000 columns"):
        read(saved("1," * 10_000 + "1\n"))
    wide = pl.DataFrame(np.random.default_rng(0).random((20, 500))).with_columns(
        y=np.arange(20) % 2
    )
    with pytest.raises(CutlineError, match="5,000 terms"):
        cutline.fit(wide, "y", features="poly3")
    with pytest.raises(CutlineError, match="1,000 classes"):
        cutline.fit({"x": np.arange(3000), "y": np.arange(3000)}, "y", task="classify")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.Limit(10**6, "bytes", ""))
    with pytest.raises(CutlineError, match="1,000,000 bytes"):
        read(saved(gzip.compress(b"PAR1" * 10**6)))


def test_odd_pandas_columns():
    frame = labelled().to_pandas()
    frame = frame.assign(a=pd.cut(frame["a"], 4), month=pd.Period("2024-03"), notes=[[1]] * 600)
    rule = cutline.fit(frame, "y", ignore="notes", use="month")
    kinds = {column.name: column.kind for column in rule.columns}
    assert (kinds["a"], kinds["month"], kinds["notes"]) == ("category", "date", "ignored")
    with pytest.raises(CutlineError, match="'notes' holds"):
        cutline.fit(frame, "y")


@pytest.mark.parametrize(
    ("first", "late", "expected"),
    [
        ("1,5", "1.234,5", 1234.5),
        ("1,5", "1.234", 1234),
        ("1,5", " \u20ac 7,25", 7.25),
        ("1,5", "?", None),
        ("15", "2,25", 2.25),
        ("15", "2.25", 2.25),
        ("1.5", "1,234.5", 1234.5),
    ],
)
def test_a_late_cell_is_read_as_an_early_one_is(saved, first, late, expected):
    cells = [f"{at}{first}" for at in range(3000)]
    column = read(saved("x;y\n" + "".join(f"{cell};a\n" for cell in [*cells, late])))["x"]
    assert column == [*(float(cell.replace(",", ".")) for cell in cells), expected]


@pytest.mark.parametrize(("first", "late"), [("1,5", "2.5"), ("15", "1.234"), ("1,5", "soon")])
def test_a_late_cell_that_does_not_fit_is_named(saved, first, late):
    with pytest.raises(CutlineError, match="line 3002"):
        read(saved("x;y\n" + "".join(f"{at}{first};a\n" for at in range(3000)) + f"{late};a\n"))


@given(st.lists(st.text("aA\u00df\u017fsSnN/?\0\u00ff", max_size=3)))
def test_texts_hash_alike_just_when_they_are_one_category(texts):
    pairs = set(zip(map(fold, texts), text_hashes(texts).tolist(), strict=True))
    assert len(pairs) == len(dict(pairs)) == len({hashed for _, hashed in pairs})
    assert all((hashed == 0) == (key == "") for key, hashed in pairs)


@pytest.mark.parametrize("late", ["1.234", "1234"])
def test_dotted_dates_beside_decimal_commas_are_no_thousands_marks(saved, late):
    cells = read(saved("day;x\n" + "13.02.1970;1,5\n" * 200 + f"14.02.1970;{late}\n"))
    assert (cells["day"][-2:], cells["x"][-2:]) == ([43, 44], [1.5, 1234])
