"""What a notebook user meets: help, messages, and objects that show themselves."""

import inspect
import re

import numpy as np
import polars as pl
import pytest

import cutline
from tests.support import LOANS, ROOT, labelled, mixed_table

RULE = cutline.Rule
FUNCTIONS = [
    *(
        getattr(cutline, name)
        for name in ["fit", "certify", "cutoff", "threshold", "monitor", "plan", "lecture"]
    ),
    *(RULE.predict, RULE.score, RULE.probability, RULE.interval, RULE.reasons, RULE.export),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_keyword_is_in_the_signature_and_the_docstring(function):
    parameters = inspect.signature(function).parameters.values()
    assert all(own.kind != own.VAR_KEYWORD for own in parameters)
    assert [
        own.name
        for own in parameters
        if own.kind == own.KEYWORD_ONLY and own.name not in function.__doc__
    ] == []
    assert not re.search("--[a-z]", function.__doc__)


def test_a_mistyped_keyword_gets_a_suggestion(card):
    with pytest.raises(TypeError, match="Did you mean 'max_terms'"):
        cutline.fit(LOANS, "outcome", maxterms=3)
    with pytest.raises(cutline.CutlineError, match="Did you mean 'allow_shift'"):
        card.predict(LOANS, allow_shifts=True)


def test_messages_name_keywords_in_python_and_flags_in_a_command(run, caplog):
    with pytest.raises(cutline.CutlineError, match="Give task='classify' or task='regress'"):
        cutline.fit(LOANS, "late_payments")
    assert "give `use`" in caplog.text
    with pytest.raises(cutline.CutlineError, match="`accept` '--up' is not a label"):
        cutline.fit(LOANS, "outcome", accept="--up")
    assert "Give --task classify" in run("fit", LOANS, "--target", "late_payments").err


@pytest.mark.parametrize("form", ["polars", "pandas", "array", "list", "column"])
def test_fit_takes_inputs_and_a_target_apart(form):
    table = labelled()
    X, y = table.drop("y"), table["y"]
    given = {
        "polars": (X, y),
        "pandas": (X.to_pandas().set_axis(range(600, 0, -1)), y.to_pandas()),
        "array": (X.to_numpy(), y.to_numpy()),
        "list": (X.rows(), y.to_list()),
        "column": (X, y.to_frame()),
    }[form]
    rule, whole = cutline.fit(*given), cutline.fit(table, "y")
    assert rule.guarantee == whole.guarantee
    assert rule.score(given[0]).tolist() == whole.score(X).tolist()


def test_a_target_that_does_not_fit_is_refused():
    table = labelled()
    with pytest.raises(cutline.CutlineError, match="each of 600 rows"):
        cutline.fit(table.drop("y"), table["y"][1:])
    with pytest.raises(cutline.CutlineError, match="inputs hold the target"):
        cutline.fit(table, table["y"])


def test_a_rule_prints_whole_and_shows_its_text_as_text():
    X = np.random.default_rng(0).normal(size=(500, 30))
    table = pl.DataFrame(X, schema=[f"<b>${at}$" for at in range(30)])
    rule = cutline.fit(table, X.sum(axis=1) > 0, features="linear")
    assert str(rule).count("per unit") == rule._repr_html_().count("per unit") == 30
    assert "cutline show" not in str(rule)
    assert "<b>" not in rule._repr_html_()


@pytest.mark.parametrize("target", ["y", "colour", "amount"])
@pytest.mark.parametrize("holdout", [0, 0.3])
def test_any_guarantee_shows_itself(target, holdout):
    rule = cutline.fit(mixed_table(), target, holdout=holdout)
    for html in (rule._repr_html_(), rule.guarantee._repr_html_()):
        assert ("There is no bound" in html) == (holdout == 0)


def test_the_example_notebook_runs_and_shows_tables_and_pictures():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    book = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    nbclient.execute(book, cwd=str(ROOT / "examples"))
    results = [own for cell in book.cells for own in cell.get("outputs", ()) if "data" in own]
    shown = [own["data"].get("text/html", "") for own in results]
    assert [("<table" in html, "<img" in html) for html in shown if html] == [(True, False)] * 3 + [
        (True, True)
    ] * 2
