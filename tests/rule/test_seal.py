import json

import polars as pl
import pytest

import cutline
from tests.support import LOANS, ROOT, held_out, labelled

EDITS = {
    "cut-off": lambda rule: rule["formula"].update(threshold=rule["formula"]["threshold"] + 5),
    "weight": lambda rule: rule["formula"]["terms"][0]["weights"][0].__setitem__(0, 0.5),
    "labels": lambda rule: rule["target"]["labels"].reverse(),
    "costs": lambda rule: rule["goal"].update(cost_false_accept=5),
    "bound": lambda rule: rule["guarantee"].update(bound=0.01),
    "seal": lambda rule: rule.pop("seal"),
}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labelled(seed=1).write_csv("fresh.csv")
    cutline.fit(labelled(), "y", features="bins", output="r.json")
    return tmp_path / "r.json"


def edit(path, change, **layout):
    stored = json.loads(path.read_text())
    change(stored)
    path.write_text(json.dumps(stored, **layout))


@pytest.mark.parametrize("change", EDITS)
def test_an_edited_rule_says_so_scores_and_is_certified_again(saved, run, change):
    edit(saved, EDITS[change])
    shown, rule = run("show", saved), cutline.load(saved)
    assert "edited" in shown.out
    assert "at most" not in shown.out
    assert (rule.edited, rule.guarantee.bound, rule.guarantee.verdict) == (True, None, None)
    predicted = run("predict", saved, "fresh.csv")
    assert "edited" in predicted.err
    assert (
        pl.read_csv(predicted.out.encode())["score"].to_list() == rule.score("fresh.csv").tolist()
    )
    exported = run("export", saved, "--to", "sqlite", "--table", "t")
    assert "edited" in exported.err
    assert "edited" in exported.out

    assert run("certify", saved, "fresh.csv", "-o", "new.json").status == 0
    renewed = cutline.load("new.json")
    assert (renewed.edited, renewed.formula) == (False, rule.trusted_formula)
    assert renewed.guarantee.bound == cutline.certify(rule, "fresh.csv").bound
    assert "edited" not in run("show", "new.json").out


def test_saving_an_edited_rule_does_not_seal_it(saved):
    edit(saved, EDITS["cut-off"])
    cutline.load(saved).save("again.json")
    assert cutline.load("again.json").edited


def test_another_layout_is_no_edit(saved):
    rule = cutline.load(saved)
    edit(saved, lambda r: r["formula"].update(threshold=int(rule.threshold)), sort_keys=True)
    assert cutline.load(saved) == rule
    assert rule.guarantee.bound


def test_rows_seen_before_an_edit_cannot_test_the_rule(saved, tmp_path):
    tested = labelled().filter(held_out(600))
    cutline.certify(cutline.load(saved), tested)
    cutline.certify(cutline.load(saved), "fresh.csv", output="second.json")
    edit(tmp_path / "second.json", EDITS["cut-off"])
    cutline.certify(cutline.load("second.json"), labelled(seed=2), output="third.json")
    for rule in map(cutline.load, ("second.json", "third.json")):
        for rows in (tested, "fresh.csv"):
            with pytest.raises(cutline.CutlineError, match="before it was changed"):
                cutline.certify(rule, rows)


def test_certify_replaces_neither_its_rule_nor_its_data(saved, run):
    for output in (saved, "fresh.csv"):
        assert run("certify", saved, "fresh.csv", "-o", output).status == 2


def test_a_first_format_bound_on_distinct_rows_asks_to_be_renewed(tmp_path):
    path = tmp_path / "r.json"
    path.write_text((ROOT / "tests/samples/v1-card.json").read_text())
    assert "certify" not in str(cutline.load(path))
    edit(path, lambda rule: rule["guarantee"].update(unit="distinct row"))
    assert "cutline certify" in str(cutline.load(path))


def test_an_edit_drops_the_counts_of_lines_for_good(tmp_path):
    stored, path = (
        json.loads((ROOT / "tests/samples/v2-card.json").read_text()),
        tmp_path / "rule.json",
    )
    stored["formula"]["terms"][0]["weights"][0][0] += 1
    path.write_text(json.dumps(stored))
    edited = cutline.load(path)
    later = pl.read_csv(LOANS).with_columns(pl.col("income") + 1, pl.col("debt_ratio") + 0.001)
    cutline.certify(edited, later, output=tmp_path / "new.json")
    for rule in (edited, cutline.load(tmp_path / "new.json")):
        assert rule.table()["rows"].is_null().all()
