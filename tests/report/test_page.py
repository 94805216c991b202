import base64
import csv
import io
import re
import shlex
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import cutline
from tests.support import LOANS, mixed_table

NASTY = ["<script>alert(1)</script>", "$x^{$", "[red]'\"", "=1+1", "\x1b[31m"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.images, self.text = set(), {}, ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            image = dict(attributes)
            svg = base64.b64decode(image["src"].removeprefix("data:image/svg+xml;base64,"))
            self.images[image["alt"]] = " ".join(ElementTree.fromstring(svg).itertext())

    def handle_data(self, text):
        self.text += text


def test_the_page_has_what_a_reviewer_needs_and_repeats(run, tmp_path, monkeypatch):
    options = {"accept": "repaid", "cost_false_accept": 5, "ignore": ["purpose"], "seed": 3}
    rule = cutline.fit(LOANS, "outcome", **options, report=tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert set(page.images) == {
        "ROC curve",
        "Calibration",
        "Acceptance and bad rate against cut-off",
        "Cost against cut-off",
    }
    for expected in (
        "95% confidence",
        "defaulted accepted",
        "(chosen)",
        "Weight of evidence",
        "information value",
        "Gains by score band",
        "Reasons given to rejected rows",
        "bounds are proven",
        "every 20 points more double them",
        "It is assumed that no other rule was tried",
        rule.training.fingerprint.digest,
    ):
        assert expected in page.text
    assert not re.search("https?:", (tmp_path / "r.html").read_text())
    monkeypatch.chdir(LOANS.parent)
    assert run(*shlex.split(re.search("cutline (fit .*)", page.text)[1])).out == f"{rule}\n"


@pytest.mark.parametrize(
    ("columns", "options", "image"),
    [
        (["a", "b", "y"], {"features": "poly2"}, "The boundary"),
        (["a", "b", "colour"], {}, "The boundary"),
        (["a", "colour", "amount"], {}, "Residuals"),
        (["a", "y"], {"accept": "good", "max_false_accept": 0.1}, "DET curve"),
        (["a", "y"], {"holdout": 0, "learner": "optimal"}, "Cost against cut-off"),
    ],
)
def test_each_kind_of_rule_gets_its_figure(tmp_path, columns, options, image):
    cutline.fit(mixed_table()[columns], columns[-1], **options, report=tmp_path / "r.html")
    assert image in Page(tmp_path / "r.html").images


def test_users_text_stays_text_everywhere(run, tmp_path):
    rng = np.random.default_rng(0)
    picks = rng.integers(5, size=(5, 3000))
    table = pl.DataFrame(
        {name: np.array(NASTY)[own] for name, own in zip(NASTY, picks, strict=True)}
    )
    table.with_columns(y=np.where(picks.sum(axis=0) > 10, "=ok", "<b>no")).write_csv(
        tmp_path / "t.csv"
    )
    data, rule, report = (tmp_path / name for name in ("t.csv", "r.json", "r.html"))
    screen = run("fit", data, "--target", "y", "--keep-copies", "-o", rule, "--report", report).out

    page = Page(report)
    assert not page.tags & {"script", "b"}
    assert all(text in page.text for text in NASTY[:4])
    assert "<b>no accepted" in page.images["ROC curve"]
    watched = run("monitor", rule, data, "--by", "=1+1", "--report", tmp_path / "m.html").out
    assert not Page(tmp_path / "m.html").tags & {"script", "b"}
    assert "\x1b" not in watched + report.read_text() + (tmp_path / "m.html").read_text()
    shown = run("show", rule).out
    assert all(text in shown for text in NASTY[:4])
    predicted = run("predict", rule, data, "--reasons", 2, "--keep", "=1+1").out
    assert "\x1b" not in screen + shown + predicted + run("fit", data, "--target", "\x1b").err
    cells = [cell for row in csv.reader(io.StringIO(predicted)) for cell in row]
    assert "'=ok" in cells
    assert not any(cell.startswith("=") for cell in cells)
