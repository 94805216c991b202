"""Rules with every kind of term, and rows on their cuts and ties, with gaps and hostile text."""

from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
from msgspec.structs import replace
from pytest import approx  # noqa: PT013

import cutline
from cutline.rule.calibration import Calibration
from cutline.rule.formula import Formula, Weighted
from cutline.rule.goal import Goal
from cutline.rule.target import Label, Target
from cutline.tables.columns import Column
from cutline.terms.categories import Categories
from cutline.terms.pairs import Gate, Pair
from cutline.terms.products import Factor, IsMissing, Product
from cutline.terms.ranges import Ranges
from tests.support import labelled

HOSTILE = [
    *(
        "Straße",
        "ΟΔΟΣ",
        "Москва",
        "İzmir",
        "東京",
        "café",
        "cafe",
        "kiss",
        "NA",
        "3+",
        "1",
        "two  blanks",
    ),
    *(
        "o'neil",
        'say "hi"',
        "a*b?[é]",
        "back\\slash",
        "50%",
        "x\ny",
        "${x}",
        "=1+1",
        "{=1}",
        "#",
        "😀",
    ),
    *("'); DROP TABLE t; --", "<b>]]>&amp;", '"""\nimport os', "\\303\\251", "`a`"),
]
KIND = 'it\'s "a" `$1` # <b>'
COLUMNS = (
    *(Column(name, "number") for name in ("steps", "ramp", "amount")),
    Column("plain", "number", missing=("99",)),
    Column(KIND, "category", missing=("n/a", "none")),
    Column("code", "category", coded=True, missing=("8", "na")),
    Column("on", "date", aside=True),
    Column("joined", "date", before="on"),
    Column("born", "date", missing=("2000-03-01",)),
)
MARKS = np.array([-9.0, -1.5, 0.0, 0.1, 0.4, 1.0, 2.75, 10.0, 1234.5])
TASKS = ("accept", "flag", "amount", "three")


@cache
def _blank(labels):
    """A fitted rule to borrow a guarantee and a record of training from."""
    table = labelled(300).drop("y").with_columns(z=pl.col("a") * 2)
    return (
        cutline.fit(table, {0: "z", 2: "y", 3: "colour"}[labels])
        if labels != 2
        else cutline.fit(labelled(300), "y")
    )


def _ranges(rng, name, marks=MARKS[1:], ramps=False):
    cuts = np.sort(rng.choice(marks, rng.integers(1, 4), replace=False)).tolist()
    ends = [*cuts[1:], cuts[-1] + 3]
    tops = [
        float(rng.choice([cut, (cut + end) / 2, end])) for cut, end in zip(cuts, ends, strict=True)
    ]
    codes, blanks = [((), ()), (((-9.0,),), ()), ((), (-9.0,))][rng.integers(3)]
    missing = int(rng.choice([0, len(cuts), len(cuts) + len(codes) + 1]))
    return Ranges(name, tuple(cuts), missing, tuple(tops) if ramps else (), codes, blanks)


def _categories(rng, name, values):
    groups = np.array_split(rng.permutation(np.array([*values, ""], object))[:-2], 3)
    return Categories(name, tuple(tuple(own) for own in groups), int(rng.integers(3)))


def _terms(rng):
    kinds, plain = _categories(rng, KIND, HOSTILE), Factor("plain", 0.4, 1.0, (-2.0, 11.0))
    ramp = Ranges("ramp", (0.1,), 0, (2.75,))
    coded = Ranges("ramp", (1.0,), 0, codes=((-9.0, -1.5),))
    return [
        _ranges(rng, "steps"),
        _ranges(rng, "ramp", ramps=True),
        kinds,
        _categories(rng, "code", ["0", "1", "2", "7", "2.5", "-3"]),
        _ranges(rng, "joined", [0.0, 30.0, 365.5]),
        _ranges(rng, "born", [-400.0, 0.0, 11_016.0]),
        Product((Factor("plain", 0.4),)),
        Product((plain, plain)),
        Product((plain, Factor("steps", 0.0))),
        IsMissing("plain"),
        Pair((Gate(kinds, (1.0, 0.0, 1.0)), Gate(ramp, (0.0, 1.0)))),
        Pair((Gate(ramp, (1.0, 0.0)), Gate(kinds, (0.0, 1.0, 1.0)))),
        Pair((Gate(coded, (0.0, 1.0, 0.0)), Gate(Ranges("steps", (0.4,), 0), (1.0, 0.0)))),
    ]


def random_rule(seed, task):
    """Half of them have small whole weights, which make ties."""
    rng, size = np.random.default_rng(seed), {"amount": 0, "three": 3}.get(task, 2)
    scores, is_whole = max(size * (size == 3), 1), seed % 2

    def numbers(*shape):
        return (rng.integers(-3, 4, shape) * 1.0 if is_whole else rng.normal(size=shape)).tolist()

    def weighted(term, scores=scores):
        return Weighted(
            term, tuple(map(tuple, numbers(scores, term.width))), reference=numbers(1)[0]
        )

    parts = tuple(weighted(term) for term in _terms(rng) if rng.random() < 0.85)
    moves = (weighted(Ranges("amount", (1.0, 3.0), 0, (3.0, 11.0)), 1),) * (
        size == 2 and seed % 3 == 0
    )
    formula = Formula(
        tuple(numbers(scores)), parts, 0.0, False, Calibration(0.3, -0.2) if size else None, moves
    )
    labels = tuple(Label(text, text) for text in rng.choice(HOSTILE, size, replace=False).tolist())
    target, blank = (
        Target(Column("y", "category" if size else "number"), labels, flags=task == "flag"),
        _blank(size),
    )
    training = replace(
        blank.training, profiles={}, reasons={"steps": str(rng.choice(HOSTILE))} if seed % 4 else {}
    )
    goal = replace(Goal(), coverage=blank.goal.coverage)

    def sealed(formula):
        return cutline.Rule.sealed(target, goal, blank.guarantee, COLUMNS, formula, training)

    if size != 2:
        return sealed(formula)
    middle = np.sort(sealed(formula).score(random_rows(seed)))[30]
    return sealed(replace(formula, threshold=float(middle)))


def random_rows(seed, rows=60):
    rng = np.random.default_rng([seed, 1])

    def picked(values, kind):
        values = [*values, None]
        return pl.Series([values[at] for at in rng.integers(len(values), size=rows)], dtype=kind)

    changes = (str, str, str.upper, str.lower, " {}\t".format, "\u3000{}\xa0".format, "{}x".format)
    texts = [change(text) for text in HOSTILE for change in changes]
    texts += ["", " N/A", "?", "1.0", "\u212aiſs", "two blanks", "CAFÉ", "İZMİR", "izmir"] * 4
    texts += ["None", "CAFE\u0301"] * 4
    on = picked([date(2024, 2, 29), date(2025, 1, 1)] * 5, pl.Date)
    columns = {
        name: picked([*MARKS, *MARKS + 0.25, 99.0], pl.Float64)
        for name in ("steps", "ramp", "plain", "amount")
    }
    columns |= {
        KIND: picked(texts, pl.String),
        "code": picked(["0", "1.0", "02", "7", "2.5", "-3", "8", "x", "NA"], pl.String),
    }
    before = picked([timedelta(days) for days in (-1, 0, 30, 31, 365.5, 366)], pl.Duration("us"))
    born = [
        datetime(1968, 11, 27),
        datetime(1970, 1, 1),
        datetime(1970, 1, 1, 0, 0, 1),
        datetime(2000, 2, 29),
        datetime(2000, 3, 1),
    ]
    return pl.DataFrame(
        columns
        | {"on": on, "joined": on.cast(pl.Datetime) - before, "born": picked(born, pl.Datetime)}
    )


def wanted(rule):
    """The keywords that ask an export for all that the rule can give."""
    return {"reasons": 3 * (len(rule.target.labels) == 2), "probability": bool(rule.target.labels)}


def assert_same(rule, rows, results, to_the_bit=True):
    """`results` are dicts, by the names of an export's outputs."""
    scores = rule.score(rows).reshape(rows.height, -1).max(axis=1).tolist()
    exactly = (lambda own: own) if to_the_bit else (lambda own: approx(own, rel=1e-13, abs=1e-13))
    assert [own["score"] for own in results] == exactly(scores)
    answers = rule.predict(rows).tolist()
    assert [own["prediction"] for own in results] == (
        answers if rule.target.labels else exactly(answers)
    )
    if rule.target.labels:
        chances = [[own[name] for name in rule.probability_names] for own in results]
        assert np.ravel(chances) == approx(rule.probability(rows).ravel(), abs=1e-12)
    if len(rule.target.labels) == 2:
        given = [[own[f"reason_{rank}"] for rank in (1, 2, 3)] for own in results]
        assert [list(filter(None, own)) for own in given] == rule.reasons(rows, 3)
