"""Several labels on each side."""

import numpy as np
import polars as pl
import pytest

import cutline
from cutline.cli.app import main

WORDS, NUMBERS = ["paid", "early", "default", "late", "open"], [0, 1, 2, 3, 4]


def loans(labels, seed=0):
    """The first two labels are good, the next two bad, and the last is not yet known."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=2000)
    kind = 2 * (2 * x + rng.logistic(size=2000) < 0) + rng.integers(2, size=2000)
    return pl.DataFrame({"x": x, "y": np.take(labels, np.where(rng.random(2000) < 0.2, 4, kind))})


@pytest.mark.parametrize("labels", [WORDS, NUMBERS])
def test_it_is_the_same_as_relabelling_by_hand(labels, tmp_path, caplog):
    def by_hand(table):
        names = [labels[0], labels[0], labels[2], labels[2], None]
        return table.with_columns(pl.col("y").replace_strict(labels, names))

    table, later = loans(labels), loans(labels, seed=1)
    cutline.fit(table, "y", accept=labels[:2], reject=labels[2:4]).save(tmp_path / "rule.json")
    assert f"Left out {(table['y'] == labels[4]).sum()} row(s)" in caplog.text
    rule, plain = (
        cutline.load(tmp_path / "rule.json"),
        cutline.fit(by_hand(table), "y", accept=labels[0]),
    )
    assert (rule.formula, rule.guarantee) == (plain.formula, plain.guarantee)
    assert (rule.predict(later) == plain.predict(later)).all()
    assert cutline.certify(rule, later) == cutline.certify(plain, by_hand(later))


def test_without_reject_all_other_labels_are_rejected(tmp_path, capsys):
    loans(WORDS).write_csv(tmp_path / "loans.csv")
    main(
        [
            "fit",
            str(tmp_path / "loans.csv"),
            *["--target", "y", "--accept", "paid", "--accept", "early"],
        ]
    )
    said = capsys.readouterr().out
    assert "'paid' also stands for 'early'" in said
    assert "'default' also stands for 'late', 'open'" in said


def test_the_trivial_answer_may_be_any_of_many_labels():
    table = {"x": np.arange(300) % 7, "y": list("abccc") * 60}
    assert "Always answering c" in str(cutline.fit(table, "y"))


@pytest.mark.parametrize(
    ("sides", "why"),
    [
        ({"accept": ["paid", "late"], "reject": "late"}, "'late' is under both"),
        ({"accept": "paid", "reject": "lost"}, "`reject` 'lost' is not a label"),
        ({"accept": WORDS}, "every label"),
        ({"reject": "late", "flag": "open"}, "not both"),
    ],
)
def test_sides_that_make_no_sense_are_refused(sides, why):
    with pytest.raises(cutline.CutlineError, match=why):
        cutline.fit(loans(WORDS), "y", **sides)
