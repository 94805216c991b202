import hashlib
import json
import os
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline
from cutline import limits
from cutline.rule.file import to_json
from tests.support import LOANS, ROOT, amounts


def test_a_rule_survives_saving_bit_for_bit(tmp_path):
    rule = cutline.fit(amounts(), "amount", features="poly2")
    rule.save(tmp_path / "r.json")
    assert cutline.load(tmp_path / "r.json") == rule == pickle.loads(pickle.dumps(rule))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[1, 2]", "damaged"),
        (lambda text: "{}", "not a cutline rule"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer"),
        (lambda text: text.replace('"cuts": [ ', '"cuts": [ 1e99, '), "cuts must rise"),
        (lambda text: text.replace('"intercepts": [ ', '"intercepts": [ 1, '), "intercepts"),
        (lambda text: text.replace('"name": "debt_ratio"', '"name": "x"'), "debt_ratio"),
        (lambda text: text.replace('"threshold"', '"treshold"'), "treshold"),
    ],
)
def test_a_damaged_file_is_refused(card, tmp_path, damage, message):
    (tmp_path / "r.json").write_text(damage(to_json(card).decode()))
    with pytest.raises(cutline.CutlineError, match=message):
        cutline.load(tmp_path / "r.json")


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])


@given(st.integers(0), st.sampled_from([None, -1, 99, 1e300, "x", [], {}, [[]], True]))
def test_any_edit_is_refused_or_gives_a_working_rule(card, tmp_path_factory, place, value):
    stored, path = json.loads(to_json(card)), tmp_path_factory.mktemp("edit") / "r.json"
    places = list(_places(stored))
    node, key = places[place % len(places)]
    node[key] = value
    path.write_text(json.dumps(stored))
    try:
        rule = cutline.load(path)
        rows = len(rule.predict(LOANS))
    except cutline.CutlineError:
        return
    assert rows == 2000
    assert "fitted on" in str(rule)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with open(tmp_path / "r.json", "wb") as file:
        file.truncate(limits.RULE_BYTES.most + 1)
    with pytest.raises(cutline.CutlineError, match="limit"):
        cutline.load(tmp_path / "r.json")


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(28, "No space left"), cutline.CutlineError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_an_interrupted_save_leaves_the_old_file(card, tmp_path, monkeypatch, fault, raised):
    def fail(descriptor):
        raise fault

    (tmp_path / "r.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        card.save(tmp_path / "r.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.json", "old")]


@pytest.mark.parametrize(
    ("name", "released_scores"),
    [
        ("v1-card", "ea616e513dfe70fc"),
        ("v1-regression", "ef3a79eb8e168a74"),
        ("v1-classes", "8c64bf996a0e72c2"),
        ("v1-capped", "f634c34038b6d2d3"),
        ("v2-card", "9f5996b065f6c5f1"),
        ("v2-money", "68d9ee6b022ff923"),
        ("v2-regression", "6255df72cae43906"),
    ],
)
def test_files_of_every_format_version_open_whole_and_score_to_the_bit(name, released_scores):
    path = ROOT / "tests/samples" / f"{name}.json"
    rule = cutline.load(path)
    assert not rule.edited
    saved, stored = json.loads(to_json(rule)), json.loads(path.read_text())
    added = saved["guarantee"].keys() - stored["guarantee"].keys()
    assert not any(saved["guarantee"].pop(key) for key in added if rule.version > 1)
    assert saved == stored
    assert hashlib.sha256(rule.score(LOANS).tobytes()).hexdigest().startswith(released_scores)


def test_a_rule_of_format_1_still_knows_its_training_rows():
    with pytest.raises(cutline.CutlineError, match="trained on"):
        cutline.certify(cutline.load(ROOT / "tests/samples/v1-capped.json"), LOANS)
