"""Every estimator on arrays of many shapes and kinds, each also at ten times the rows."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn import linear_model

import cutline
from benchmarks.harness import best_times, duration, heading, race, race_heading, row, simulated


def _dense(rows, columns=20, kind=np.asarray):
    X, amount = simulated(rows, columns, task="regress")
    return kind(X), amount, (amount > 0).astype(int)


def sparse_rows(rows, columns, per_row):
    rng = np.random.default_rng(0)
    X = sparse.random_array((rows, columns), density=per_row / columns, format="csr", rng=rng)
    amount = X @ rng.normal(size=columns) + rng.logistic(size=rows)
    return X, amount, (amount > 0).astype(int)


def _one_hot(rows):
    rng = np.random.default_rng(0)
    X = np.eye(8)[rng.integers(8, size=(rows, 6))].reshape(rows, -1)
    amount = X @ rng.normal(size=48) + rng.logistic(size=rows)
    return X, amount, (amount > np.median(amount)).astype(int)


def _classes(rows):
    rng, X = np.random.default_rng(0), simulated(rows, 20)[0]
    scores = X @ rng.normal(size=(20, 30)) + rng.gumbel(size=(rows, 30))
    return X, scores, np.char.add("class ", scores.argmax(axis=1).astype(str))


def _rare(rows):
    X, amount, _ = _dense(rows)
    return X, amount, amount > np.quantile(amount, 0.995)


SHAPES = {
    "small, 5 columns": (partial(_dense, columns=5), 200),
    "tall, 20 columns": (_dense, 30_000),
    "float32": (partial(_dense, kind=np.float32), 30_000),
    "pandas": (partial(_dense, kind=pd.DataFrame), 30_000),
    "Polars": (partial(_dense, kind=pl.DataFrame), 30_000),
    "wide, 1,000 columns": (partial(_dense, columns=1000), 300),
    "one-hot, 48 columns": (_one_hot, 20_000),
    "sparse, 500 columns": (partial(sparse_rows, columns=500, per_row=10), 10_000),
    "sparse, 20,000 columns": (partial(sparse_rows, columns=20_000, per_row=30), 10_000),
    "30 classes or targets": (_classes, 5000),
    "0.5% positives": (_rare, 30_000),
}
"""Each maker gives X, amounts and labels."""


def _compare(ours, peer, regress=False):
    heading("Input", "Rows", "fit", "Peer", "Ratio", "predict", "Peer", "Ratio")
    for name, (make, rows) in SHAPES.items():
        for size in (rows, 10 * rows):
            X, amounts, labels = make(size)
            y, cells = amounts if regress else labels, []
            for method, arguments in (("fit", (X, y)), ("predict", (X,))):
                works = {m: partial(getattr(m, method), *arguments) for m in (ours, peer)}
                own, theirs = best_times(works, budget=0.3).values()
                cells += [duration(own), duration(theirs), f"{theirs / own:.3g}x"]
            row(name, f"{size:,}", *cells)


def least_squares():
    """`LeastSquares` against `Ridge(alpha=1e-9)`, scikit-learn's fastest."""
    _compare(cutline.LeastSquares(), linear_model.Ridge(alpha=1e-9), regress=True)


def perceptron():
    """`Perceptron` against scikit-learn's, for 10 epochs."""
    _compare(cutline.Perceptron(10), linear_model.Perceptron(max_iter=10, tol=None))


def cost_classifier():
    """`CostClassifier` against `LogisticRegressionCV`, which also validates on five folds."""
    _compare(cutline.CostClassifier(), linear_model.LogisticRegressionCV())


def digit_features():
    """`DigitFeatures.transform` of 16 x 16 images, against the same sums in NumPy."""

    def plain(images):
        differing = abs(images - images[:, ::-1]) + abs(images - images[:, :, ::-1])
        return np.c_[images.mean(axis=(1, 2)), -differing.sum(axis=(1, 2)) / 32]

    race_heading()
    for count in (10_000, 100_000):
        images = np.random.default_rng(0).random((count, 16, 16))
        ours = partial(cutline.DigitFeatures().fit(images).transform, images)
        race(f"{count:,} images", ours, {"NumPy": partial(plain, images)})


PARTS = [least_squares, perceptron, cost_classifier, digit_features]
