"""Every export that can be run here gives Python's results, on random rules and rows."""

import json
import pickle
import shutil
import subprocess
import sys

import openpyxl
import polars as pl
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline
from tests.exports.conftest import TABLE
from tests.exports.random_rules import KIND, TASKS, assert_same, random_rows, random_rule, wanted
from tests.exports.test_cells import rule_on
from tests.support import LOANS, SCALE, labelled

SEEDS = st.integers(0, 10**6)
RUN_ALONE = """
import json, pickle, sys
scope = {}
source, rows, names = pickle.load(sys.stdin.buffer)
exec(source, scope)
def results(row):
    score, found = scope["score"](row), {"prediction": scope["predict"](row)}
    chances = scope["probability"](row) if "probability" in scope else []
    reasons = scope["reasons"](row) if "reasons" in scope else []
    found["score"] = max(score) if isinstance(score, list) else score
    found.update(zip(names, chances if isinstance(chances, list) else [chances]))
    return found | dict(zip(["reason_1", "reason_2", "reason_3"], reasons + [None] * 3))
print(json.dumps(list(map(results, rows))))
"""


def names_of(rule):
    cut_off = ["cut_off"] * bool(rule.formula.cut_off_terms)
    chances = rule.probability_names if rule.target.labels else []
    return ["prediction", "score", *cut_off, *chances, "reason_1", "reason_2", "reason_3"]


def in_sql(database, rule, rows):
    query = rule.export(database.dialect, table=TABLE, keep="n", **wanted(rule))
    results = database(rows.with_columns(n=pl.int_range(rows.height)), query)
    return [
        dict(zip(names_of(rule), own[:-1], strict=False))
        for own in sorted(results, key=lambda own: own[-1])
    ]


def in_python(rule, rows):
    """In an interpreter that can import only the standard library."""
    job = pickle.dumps((rule.export("python"), rows.to_dicts(), rule.probability_names))
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", RUN_ALONE], input=job, capture_output=True
    )
    assert not done.returncode, done.stderr.decode()
    return json.loads(done.stdout)


def in_libreoffice(folder, jobs):
    """For each rule and its rows, the results. All are worked out in one run."""
    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    for at, (rule, rows) in enumerate(jobs):
        rule.export("xlsx", **wanted(rule), output=folder / f"{at}.xlsx")
        sheet = (book := openpyxl.load_workbook(folder / f"{at}.xlsx"))["Score"]
        for heading in (own for own in sheet[1] if own.value in rows.columns):
            for place, value in enumerate(rows[heading.value], 2):
                cell = sheet.cell(place, heading.column, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(folder / f"{at}.xlsx")
    profile, files = (
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        sorted(folder.glob("*.xlsx")),
    )
    subprocess.run(
        [
            program,
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            folder / "out",
            *files,
        ],
        check=True,
        capture_output=True,
    )
    for at, (_, rows) in enumerate(jobs):
        names, *values = openpyxl.load_workbook(folder / "out" / f"{at}.xlsx", data_only=True)[
            "Score"
        ].values
        yield [dict(zip(names, own, strict=True)) for own in values[: rows.height]]


@pytest.mark.parametrize("task", TASKS)
def test_sql(database, task):
    @settings(max_examples=SCALE * (1 if database.dialect == "spark" else 4))
    @given(SEEDS)
    def check(seed):
        rule, rows = random_rule(seed, task), random_rows(seed)
        assert_same(rule, rows, in_sql(database, rule, rows))

    check()


@settings(max_examples=SCALE * 12)
@given(SEEDS, st.sampled_from(TASKS))
def test_python(seed, task):
    rule, rows = random_rule(seed, task), random_rows(seed)
    assert_same(rule, rows, in_python(rule, rows))


@pytest.mark.xdist_group("pmml")
@settings(max_examples=SCALE * 6)
@given(SEEDS, st.sampled_from(TASKS))
def test_pmml(in_pmml, seed, task):
    rule, rows = random_rule(seed, task), random_rows(seed)
    assert_same(rule, rows, in_pmml(rule, rows))


def test_xlsx(tmp_path, card):
    jobs = [
        (random_rule(seed, task), random_rows(seed)) for seed in range(2 * SCALE) for task in TASKS
    ]
    # LibreOffice itself changes a tab in a cell of several lines, before any formula sees it.
    jobs = [
        (rule, rows.filter(~rows[KIND].str.contains(r"\n.*\t").fill_null(False)))
        for rule, rows in jobs
    ]
    loans = pl.read_csv(LOANS)[:50]
    unreadable = loans[:1].with_columns(income=pl.lit("12 000 $"))
    *results, [failed] = in_libreoffice(tmp_path, [*jobs, (card, loans), (card, unreadable)])
    for (rule, rows), own in zip([*jobs, (card, loans)], results, strict=True):
        assert_same(rule, rows, own, to_the_bit=False)
    assert failed["prediction"] == "#N/A"
    book = openpyxl.load_workbook(tmp_path / "0.xlsx")
    assert "f" not in {
        cell.data_type for name in ("Card", "Lists") for row in book[name] for cell in row
    }


@settings(max_examples=SCALE * 4)
@given(SEEDS, st.sampled_from(TASKS), st.sampled_from(["snowflake", "bigquery", "tsql"]))
def test_sql_that_cannot_be_run_here_is_one_query_in_its_dialect(seed, task, dialect):
    rule = random_rule(seed, task)
    try:
        query = rule.export(dialect, table="lake.t", **wanted(rule))
    except cutline.CutlineError as refusal:
        assert (dialect, "cannot safely name" in str(refusal)) == ("bigquery", True)  # noqa: PT017
        query = cutline.fit(LOANS, "outcome").export(dialect, table="lake.t", reasons=2)
    [parsed] = sqlglot.parse(query, dialect)
    assert parsed.named_selects[:2] == ["prediction", "score"]


@given(SEEDS, st.sampled_from(TASKS))
def test_one_dict_and_a_list_of_dicts_give_what_a_table_gives(seed, task):
    rule, rows = random_rule(seed, task), random_rows(seed, 12)
    for name in ("predict", "score"):
        method = getattr(rule, name)
        expected = method(rows).tolist()
        assert method(rows.to_dicts()).tolist() == expected
        assert [method(row).tolist()[0] for row in rows.to_dicts()] == expected


@pytest.mark.xdist_group("pmml")
def test_pmmls_own_scorecard_adds_up_and_gives_reason_codes(card):
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    head, _, rest = card.export("pmml").partition("<Output>")
    own = '<OutputField name="sum" dataType="double" feature="predictedValue"/>'
    own += '<OutputField name="code" dataType="string" feature="reasonCode" rank="1"/>'
    model = pytest.importorskip("pypmml").Model.fromString(f"{head}<Output>{own}{rest}")
    loans = pl.read_csv(LOANS)[:80]
    results = [model.predict(row) for row in loans.to_dicts()]
    assert [found["sum"] for found in results] == card.score(loans).tolist()
    assert all(
        found["code"] == why[0]
        for found, why in zip(results, card.reasons(loans), strict=True)
        if why
    )


@pytest.mark.xdist_group("pmml")
def test_pmml_gives_no_decision_for_a_cell_that_it_cannot_read(in_pmml, card):
    [result] = in_pmml(card, pl.read_csv(LOANS)[:1].with_columns(income=pl.lit("$12")))
    assert not result["prediction"]


@pytest.mark.parametrize("task", TASKS)
def test_the_cases_check_an_engine(tmp_path, task):
    rule, path = random_rule(3, task), tmp_path / "cases.parquet"
    rule.export("python", cases=path, **wanted(rule))
    results = in_python(rule, cases := pl.read_parquet(path))
    for name in ("score", "prediction"):
        assert [own[name] for own in results] == cases[f"expected_{name}"].to_list()
    [cuts] = [part.term.cuts for part in rule.formula.terms if part.term.columns == ("steps",)]
    assert {*cuts, None} < set(cases["steps"])


@pytest.mark.parametrize("suffix", ["csv", "csv.gz"])
def test_cases_in_csv_are_right(tmp_path, card, suffix):
    for rule in (card, rule_on(["-1", "+2", "3+"], ["-1", "+1", "+1"])):
        rule.export("python", cases=(path := tmp_path / f"cases.{suffix}"))
        results = in_python(rule, cases := pl.read_csv(path, infer_schema=False))
        assert [own["score"] for own in results] == cases["expected_score"].cast(float).to_list()
        assert rule.score(path).tolist() == [own["score"] for own in results]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [(["+A", "-B"], ["n", "y"]), (["a", "b"], ["=n", "y"]), (["a\x07", "b"], ["n", "y"])],
)
def test_cases_that_csv_would_alter_are_refused_there(tmp_path, cells, labels):
    rule = rule_on(cells, labels)
    with pytest.raises(cutline.CutlineError, match=r"\.parquet or \.xlsx"):
        rule.export("python", output=tmp_path / "r.py", cases=tmp_path / "cases.csv")
    assert not list(tmp_path.iterdir())
    rule.export("python", cases=(path := tmp_path / "cases.xlsx"))
    cases = pl.read_excel(path)
    assert set(cells) < set(cases["x"])
    assert [own["prediction"] for own in in_python(rule, cases)] == cases[
        "expected_prediction"
    ].to_list()
    assert "f" not in {own.data_type for row in openpyxl.load_workbook(path).active for own in row}


@pytest.mark.xdist_group("pmml")
@pytest.mark.parametrize("classes", [2, 3])
def test_pmml_says_when_an_input_has_the_name_of_a_result(in_pmml, caplog, classes):
    rows = labelled().rename({"a": "score", "b": "sum 0"})
    rows = rows.with_columns(y=pl.col("colour") if classes == 3 else pl.col("y")).drop("colour")
    rule = cutline.fit(rows, "y", features="linear")
    assert [own["score_"] for own in in_pmml(rule, rows[:9])] == (
        rule.score(rows[:9]).reshape(9, -1).max(axis=1).tolist()
    )
    assert "gives that result as 'score_'" in caplog.text
