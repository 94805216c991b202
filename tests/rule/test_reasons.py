import numpy as np
import openpyxl
import polars as pl
import pytest

import cutline
from tests.certifying.decisions import payments
from tests.fitting.test_shaping import tangled
from tests.support import LOANS, ROOT, held_out, labelled


def points(rule, rows):
    """What each column gives each row, less what it gives the first."""
    base = pl.concat([rows[0]] * rows.height)
    return {
        n: rule.score(base.with_columns(rows[n])) - rule.score(base) for n in rule.formula.columns
    }


@pytest.mark.parametrize("features", ["linear", "bins"])
def test_reasons_are_the_shortfalls_against_the_rows_that_just_pass(features):
    loans = pl.read_csv(LOANS)
    rule = cutline.fit(loans, "outcome", accept="repaid", cost_false_accept=3, features=features)
    scores, trained = rule.score(loans), ~held_out(2000)
    passing = np.sort(scores[trained & (scores > rule.threshold)])
    near = trained & (scores > rule.threshold) & (scores <= passing[round(trained.sum() / 20) - 1])
    lost = {name: own[near].mean() - own for name, own in points(rule, loans).items()}
    for at, reasons in enumerate(rule.reasons(loans, 9)):
        worst = sorted((name for name in lost if lost[name][at] > 1e-9), key=lambda n: -lost[n][at])
        assert [own.split(" is ")[0] for own in reasons] == worst * bool(
            scores[at] <= rule.threshold
        )
        assert reasons or scores[at] > rule.threshold


def test_all_reasons_gives_them_to_accepted_rows_too(card):
    loans = pl.read_csv(LOANS)[:200]
    accepted = loans.filter(card.predict(loans) == "repaid")
    assert not any(card.reasons(accepted))
    assert any(card.reasons(accepted, all_reasons=True))
    assert card.reasons(accepted.to_dicts()[:50], all_reasons=True) == card.reasons(
        accepted[:50], all_reasons=True
    )


def test_the_words_can_be_sent():
    rule = cutline.fit(labelled(2000), "y", accept="good", features="linear")
    assert rule.reasons({"a": -3.0, "b": 70.0, "colour": "blue"}) == [
        ["a is too low", "b is too high", "colour is blue"]
    ]
    assert rule.reasons({"a": None, "b": 40.0, "colour": "red"}) == [["a is missing"]]


def test_a_column_gives_one_reason_though_it_is_in_a_pair():
    rule, rows = cutline.fit(tangled(0, 6000, False), "y", accept=True), tangled(1, 500, False)
    assert " and " in " ".join(rule.table()["column"])
    for reasons in rule.reasons(rows, 9):
        columns = [own.removeprefix("the value of ").split()[0].strip(",") for own in reasons]
        assert len(set(columns)) == len(columns)
        assert set(columns) <= set(rule.formula.columns)


def test_a_flagged_row_is_told_why_and_a_large_amount_is_a_reason():
    rule = cutline.fit(payments(0), "label", flag="fraud", cost_miss="amount", cost_false_alarm=5)
    rows = [
        {"velocity": v, "distance": 0.0, "amount": a}
        for v, a in ((3.0, 30.0), (0.0, 5000.0), (0.0, 1.0))
    ]
    assert [own[:1] for own in rule.reasons(rows)] == [["velocity is high"], ["amount is high"], []]


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_cutoff_measures_them_anew(share):
    rule, fresh = (
        cutline.fit(labelled(3000), "y", accept="good", features="linear"),
        labelled(3000, 1),
    )
    moved = cutline.cutoff(rule, fresh, accept_share=share)
    reference = moved.formula.intercepts[0] + sum(part.reference for part in moved.formula.terms)
    assert 0 < reference - moved.threshold < 0.6
    assert list(map(bool, moved.reasons(fresh))) == (moved.predict(fresh) == "bad").tolist()


def test_format_1_keeps_its_reference_of_the_best_lines():
    rule, loans = cutline.load(ROOT / "tests/samples/v1-card.json"), pl.read_csv(LOANS)
    short = np.sum([own < own.max() for own in points(rule, loans).values()], axis=0)
    assert list(map(len, rule.reasons(loans, 9, all_reasons=True))) == short.tolist()


def test_on_heloc_no_one_lacks_a_special_code(data):
    rule = cutline.fit(data / "more/heloc.csv", "RiskPerformance", accept="Good")
    first = pl.Series([own[0] for own in rule.reasons(data / "more/heloc.csv") if own])
    assert first.mode()[0].startswith(("ExternalRiskEstimate", "NetFractionRevolvingBurden"))


def test_reasons_are_for_two_classes():
    with pytest.raises(cutline.CutlineError, match="two classes"):
        cutline.fit(LOANS, "income").reasons(LOANS)


def test_predict_writes_the_format_that_the_name_asks_for(run, card, tmp_path):
    card.save(rule := tmp_path / "r.json")
    loans = pl.read_csv(LOANS)[:50].with_columns(
        note=pl.Series(["=1+1", "{=1}"] * 25), key=10**17 + 1
    )
    loans.write_parquet(data := tmp_path / "loans.parquet")
    for name in ("o.parquet", "o.XLSX"):
        flags = ["--reasons", "1", "--probability", "--keep", "note", "--keep", "key"]
        assert run("predict", rule, data, *flags, "-o", tmp_path / name).status == 0
    table, sheet = (
        pl.read_parquet(tmp_path / "o.parquet"),
        openpyxl.load_workbook(tmp_path / "o.XLSX").active,
    )
    assert table["score"].to_list() == card.score(loans).tolist()
    assert table["note", "key"].equals(loans["note", "key"])
    assert [own[0] for own in sheet.values] == ["prediction", *card.predict(loans)]
    assert [(cell.value, cell.data_type) for cell in (sheet["E2"], sheet["E3"], sheet["F2"])] == [
        ("=1+1", "s"),
        ("{=1}", "s"),
        (str(10**17 + 1), "s"),
    ]


def test_one_odd_row_is_still_noted_or_refused(card, caplog):
    row = pl.read_csv(LOANS).row(0, named=True)
    assert card.score(row | {"income": "42500"}) == card.score(row)
    assert not caplog.text
    card.predict(row | {"housing": "boat"})
    assert "'boat'" in caplog.text
    with pytest.raises(cutline.CutlineError, match="no column 'housing'"):
        card.predict({name: own for name, own in row.items() if name != "housing"})
