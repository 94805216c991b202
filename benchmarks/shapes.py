"""The public functions on tables of many shapes, each also at ten times the rows."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cutline
from benchmarks.harness import as_frame, best_times, duration, heading, row, seconds, simulated


def _text(rows):
    rng = np.random.default_rng(0)
    codes, words = rng.integers(30, size=(12, rows)), pl.Series([f"word {k}" for k in range(30)])
    label = rng.normal(size=30)[codes].sum(axis=0) + rng.logistic(size=rows) > 0
    return pl.DataFrame(
        {f"t{j}": words.gather(own) for j, own in enumerate(codes)} | {"label": label}
    )


def _classes(rows):
    rng, X = np.random.default_rng(0), simulated(rows, 20)[0]
    label = (X @ rng.normal(size=(20, 30)) + rng.gumbel(size=(rows, 30))).argmax(axis=1)
    return as_frame(X, np.char.add("class ", label.astype(str)))


def _rare(rows):
    X, amount = simulated(rows, 20, task="regress")
    return as_frame(X, amount > np.quantile(amount, 0.995))


SHAPES = {
    "tall, 20 columns": (lambda n: as_frame(*simulated(n, 20)), 50_000),
    "float32 in pandas": (
        lambda n: as_frame(*simulated(n, 20)).cast({pl.Float64: pl.Float32}).to_pandas(),
        50_000,
    ),
    "wide, 300 columns": (lambda n: as_frame(*simulated(n, 300)), 2000),
    "12 columns of text": (_text, 20_000),
    "30 classes": (_classes, 10_000),
    "0.5% positives": (_rare, 50_000),
    "regression": (lambda n: as_frame(*simulated(n, 20, task="regress")), 50_000),
}


def _peer(is_regression):
    """One fit, with nothing tuned. `cutline.fit` also compares models and certifies the winner."""
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, Ridge() if is_regression else LogisticRegression(max_iter=1000))


def _best(work):
    first = seconds(work)
    return first if first > 2 else min(first, seconds(work))


def fit_and_predict():
    """Default `cutline.fit` and `Rule.predict`, against a scikit-learn pipeline on pandas."""
    heading("Table", "Rows", "fit", "Peer", "Ratio", "predict", "Peer", "Ratio")
    for name, (make, rows) in SHAPES.items():
        for size in (rows, 10 * rows):
            table = make(size)
            X = table.to_pandas() if isinstance(table, pl.DataFrame) else table.copy()
            y, peer, rules = X.pop("label"), _peer(name == "regression"), []
            train = int(0.7 * size)
            fits = (
                _best(lambda table=table, rules=rules: rules.append(cutline.fit(table, "label"))),
                _best(partial(peer.fit, X[:train], y[:train])),
            )
            works = {"own": partial(rules[0].predict, table), "peer": partial(peer.predict, X)}
            predicts = best_times(works, budget=0.5).values()
            cells = (
                c for a, b in (fits, predicts) for c in (duration(a), duration(b), f"{b / a:.3g}x")
            )
            row(name, f"{size:,}", *cells)


def _numpy_reasons(table):
    """The three columns that lost each row the most under fixed weights, in words."""
    X = table.drop("label").to_numpy()
    worst = np.argsort(X, axis=1)[:, :3]
    rows = zip(worst.tolist(), np.take_along_axis(X, worst, axis=1).tolist(), strict=True)
    return [[f"x{j} is {x} ({x:.3g})" for j, x in zip(*own, strict=True)] for own in rows]


def other_functions():
    """On a scorecard of 20 columns. Where the baseline is cutline's own, it is there for scale."""
    rule = cutline.fit(as_frame(*simulated(20_000, 20)), "label", accept=1, features="bins")
    heading("Work", "100,000 rows", "1,000,000 rows", "Baseline", "Its time on 1,000,000")
    tables = [as_frame(*simulated(rows, 20, seed=1)) for rows in (10**5, 10**6)]
    fit, customer = partial(cutline.fit, target="label"), pl.int_range(pl.len()).shuffle(0) // 4

    def cut_off(table):
        return cutline.threshold(table, "x0", "label", 1, 0.01)

    def tied(table):
        return table.with_columns(table["x0"].round(2))

    def curve(table):
        return roc_curve(table["label"], table["x0"])

    with tempfile.TemporaryDirectory() as folder:
        works = {
            "certify": (partial(cutline.certify, rule), "predict", rule.predict),
            "reasons, 3 each": (rule.reasons, "NumPy and f-strings", _numpy_reasons),
            "threshold": (cut_off, "roc_curve", curve),
            "threshold, tied scores": (
                lambda t: cut_off(tied(t)),
                "roc_curve",
                lambda t: curve(tied(t)),
            ),
            "fit in groups of 4": (
                lambda t: fit(t.with_columns(g=customer), group="g"),
                "fit",
                fit,
            ),
            "fit with a report": (partial(fit, report=Path(folder, "r.html")), "fit", fit),
        }
        for name, (work, baseline, base) in works.items():
            times = (duration(_best(partial(work, table))) for table in tables)
            row(name, *times, baseline, duration(_best(partial(base, tables[1]))))


PARTS = [fit_and_predict, other_functions]
