import io
import json

import polars as pl
import pytest

import cutline
from tests.support import LOANS, python

FIT = ["fit", LOANS, "--target", "outcome"]


@pytest.fixture
def rule_file(card, tmp_path):
    card.save(tmp_path / "rule.json")
    return tmp_path / "rule.json"


def test_fit_then_predict_agrees_with_python(run, card, tmp_path):
    flags = ["--accept", "repaid", "--cost-false-accept", 5, "--features", "bins"]
    fitted = run(*FIT, *flags, "-o", tmp_path / "r.json")
    assert fitted.out == f"{card}\n"
    predicted = pl.read_csv(io.StringIO(run("predict", tmp_path / "r.json", LOANS).out))
    assert predicted.columns == ["prediction", "score"]
    assert predicted["prediction"].to_list() == card.predict(LOANS).tolist()
    assert predicted["score"].to_list() == card.score(LOANS).tolist()


def test_json_has_the_documented_keys(run):
    result = json.loads(run(*FIT, "--ignore", "purpose", "--json").out)
    assert result["task"] == "classify"
    assert result["rows"]["total"] == result["rows"]["train"] + result["rows"]["holdout"] == 2000
    kinds = [result["columns"][name] for name in ("applicant", "income", "housing", "purpose")]
    assert kinds == ["ignored", "number", "category", "ignored"]
    assert {"measure", "estimate", "bound", "confidence", "rows", "method"} <= set(
        result["guarantee"]
    )


@pytest.mark.parametrize("labels", [("-1", "+1"), ("0.0", "1.0"), ("FALSE", "TRUE"), ("01", "02")])
def test_labels_are_written_as_the_file_had_them(run, tmp_path, labels):
    (tmp_path / "t.csv").write_text(
        "x,y\n" + "".join(f"{x},{labels[x > 50]}\n" for x in range(100))
    )
    run(
        "fit", tmp_path / "t.csv", "--target", "y", "--accept", labels[0], "-o", tmp_path / "r.json"
    )
    lines = run("predict", tmp_path / "r.json", tmp_path / "t.csv").out.splitlines()
    assert (lines[1].split(",")[0], lines[-1].split(",")[0]) == labels


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("x,label\n1,a\n2,b\n", [], "no column 'y'"),
        ("x,y\n1,a\n2,a\n", [], "only one class"),
        ("", [], "is empty"),
        ("x,y\n", [], "no rows"),
        ("x,y\n1,a\n2,b\ninf,a\n", [], "line 4: 'inf' in column 'x' is infinite"),
        ("x,y\n1,a\n2,b\n", ["--accept", "a", "--cost-false-accept", "-1"], "above 0"),
        ("x,y\n1,a\n2,b\n", ["--cost-false-accept", "2"], "--accept"),
        ("x,y\n1,a\n2,b\n", ["--accept", "c"], "'a', 'b'"),
        ("x,y\n1,a\n2,b\n3,c\n", ["--learner", "optimal"], "two classes"),
        ("x,y\n1,1\n2,2\n3,3\n", [], "--task"),
        ("x,y\n1,a\n2,b\n", ["--confidence", "95"], "between 0 and 1"),
        ("x,y\n1,a\n2,b\n", ["--learner", "forest"], "forest"),
        ("x,y,w\n1,a,1\n2,b,-1\n", ["--weight", "w"], "line 3: -1.0 in column 'w'"),
        ("x,y,w\n1,a,\n2,b,1\n", ["--weight", "w"], "line 2: The gap in column 'w'"),
        ("y\na\nb\n", [], "no column from which"),
    ],
)
def test_bad_input_gets_one_message_and_spares_the_output(run, tmp_path, content, flags, message):
    (tmp_path / "t.csv").write_text(content)
    (tmp_path / "out").write_text("precious")
    result = run("fit", tmp_path / "t.csv", "--target", "y", "-o", tmp_path / "out", *flags)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert (tmp_path / "out").read_text() == "precious"


def test_a_column_missing_at_prediction_is_named(run, rule_file, tmp_path):
    pl.read_csv(LOANS).drop("debt_ratio").write_csv(tmp_path / "t.csv")
    (tmp_path / "out").write_text("precious")
    result = run("predict", rule_file, tmp_path / "t.csv", "-o", tmp_path / "out")
    assert result.status == 2
    assert "no column 'debt_ratio'" in result.err
    assert (tmp_path / "out").read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "rule.json", "t.csv"]


def test_an_input_is_never_overwritten(run, rule_file):
    before = rule_file.read_bytes()
    assert run("predict", rule_file, LOANS, "-o", rule_file).status == 2
    assert rule_file.read_bytes() == before


def test_show_prints_every_level(run, rule_file):
    shown = run("show", rule_file).out
    assert all(word in shown for word in ("mortgage", "holiday", "(any other)", "95% confidence"))


def test_light_commands_import_neither_numba_nor_scikit_learn(rule_file, tmp_path):
    pl.read_csv(LOANS).with_columns(pl.col("income") + 1, pl.col("debt_ratio") + 1e-4).write_csv(
        tmp_path / "new.csv"
    )
    script = f"""if True:
        import contextlib, sys
        from cutline.cli import main
        for command in (
            "predict rule.json new.csv --reasons 2", "certify rule.json new.csv", "show rule.json",
            "export rule.json --to sqlite --table t",
            "plan --max-error 2% --expected 1%", "--help", "fit --help",
            "threshold new.csv --score years_employed --target outcome --accept repaid "
            "--max-false-accept 5%",
        ):
            main(command.split())
        assert not {{"numba", "sklearn"}} & set(sys.modules)
        main(["fit", {str(LOANS)!r}, "--target", "outcome"])
        assert "sklearn" not in sys.modules
    """
    assert "Accept" in python("-c", script, cwd=tmp_path)


def test_importing_cutline_loads_nothing_heavy():
    loaded = python("-c", "import cutline, sys; print(*sys.modules)").split()
    assert not {"numpy", "polars", "scipy"} & set(loaded)
    assert all(getattr(cutline, name) for name in cutline.__all__)
