"""Cost on test rows beside scikit-learn's, over repeated 70/30 splits.

The peer trains on all of the 70%, and so does cutline with `holdout=0`. By default it holds out 30%
of them for its guarantee, which the last column shows.
"""

from functools import partial

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import cutline
from benchmarks.harness import data_file, heading, row

CREDIT = [f"credit/{name}.csv" for name in ("german", "australian", "taiwan", "adult-train")]


def _tables():
    return [*map(data_file, CREDIT), *sorted(data_file("tables").glob("*.csv"))]


def _split(path, seed):
    """The rarer class becomes label 0, which is the costly one to accept."""
    frame = pl.read_csv(path, infer_schema_length=None)
    common = frame["label"].mode()[0]
    frame = frame.with_columns(label=(pl.col("label") == common).cast(pl.Int64))
    frame = frame[np.random.default_rng(seed).permutation(frame.height)]
    return frame, int(0.7 * frame.height)


def _matrix(frame, train):
    X = frame.drop("label")
    text = [column.name for column in X if column.dtype == pl.String]
    X = (X.to_dummies(text) if text else X).to_numpy().astype(float)
    return StandardScaler().fit(X[:train]).transform(X), frame["label"].to_numpy()


def _costs(frame, train, cost, peers, features):
    """The mean cost on the test rows: ours, ours with the default hold-out, and each peer's."""
    X, y = _matrix(frame, train)
    fit = partial(
        cutline.fit, frame[:train], "label", accept=1, cost_false_accept=cost, features=features
    )
    answers = [rule.predict(frame[train:], allow_shift=True) for rule in (fit(holdout=0), fit())]
    answers += [peer(X[:train], y[:train], cost).predict(X[train:]) for peer in peers]
    at_stake = np.where(y[train:] == 0, cost, 1)
    return [np.mean(at_stake * (given != y[train:])) for given in answers]


def _compare(paths, costs, splits, one_split):
    """Of several peers, each table gets the one that does best on its test rows."""
    heading("Table", "Costs", "cutline", "Peer", "Ratio", "With the default hold-out")
    ratios = []
    for path in paths:
        for cost in costs:
            runs = Parallel(n_jobs=-1)(delayed(one_split)(path, cost, s) for s in range(splits))
            ours, default, *peers = np.mean(runs, axis=0)
            ratios.append([ours / min(peers), default / min(peers)])
            row(path.stem, f"{cost}:1", ours, min(peers), *(f"{own:.3f}" for own in ratios[-1]))
    row("geometric mean", "", "", "", *(f"{own:.3f}" for own in gmean(ratios)))


def _logistic(X, y, cost):
    return LogisticRegression(class_weight={0: cost, 1: 1}, max_iter=1000).fit(X, y)


def _isolated(X, y, cost):
    """Without the tenth of the rows that an isolation forest finds oddest."""
    usual = IsolationForest(contamination=0.1, random_state=0).fit_predict(X) > 0
    return _logistic(X[usual], y[usual], cost)


def _trimmed(X, y, cost):
    """From that start, refitted five times without the tenth of the rows that it fits worst."""
    model = _isolated(X, y, cost)
    for _ in range(5):
        margins = model.decision_function(X) * (2 * y - 1)
        kept = margins >= np.quantile(margins, 0.1)
        model = _logistic(X[kept], y[kept], cost) if len(set(y[kept])) == 2 else model
    return model


_ROBUST = (_logistic, _isolated, _trimmed)


def _boosting(X, y, cost):
    model = HistGradientBoostingClassifier(
        max_depth=4, max_iter=300, early_stopping=True, random_state=0
    )
    return model.fit(X, y, sample_weight=np.where(y == 0, cost, 1))


def _clean_split(path, cost, seed):
    return _costs(*_split(path, seed), cost, [_logistic], "linear")


def _split_with_outliers(path, cost, seed):
    """A tenth of the training rows become one class's rows, far out and with the other label."""
    frame, train = _split(path, seed)
    rng, label = np.random.default_rng(seed), seed % 2
    own = frame[:train].filter(pl.col("label") == label)
    numeric = [c.name for c in own.drop("label") if c.dtype.is_numeric()]
    means = frame[:train][numeric].mean().row(0, named=True)
    far = own.with_columns((pl.col(name) - mean) * 4 + mean for name, mean in means.items())
    far = far[rng.integers(far.height, size=train // 10)].with_columns(label=1 - label)
    frame = pl.concat([far, frame[train // 10 :]], how="vertical_relaxed")
    return _costs(frame, train, cost, _ROBUST, "linear")


def _split_with_flips(path, cost, seed):
    """A tenth of the training rows get the other label, and stay where they are."""
    frame, train = _split(path, seed)
    is_flipped = pl.int_range(pl.len()) < train // 10
    return _costs(
        frame.with_columns(label=pl.col("label") ^ is_flipped.cast(int)),
        train,
        cost,
        _ROBUST,
        "linear",
    )


def _default_split(path, cost, seed):
    return _costs(*_split(path, seed), cost, [_boosting], "auto")


def linear():
    """Linear terms against class-weighted logistic regression, 20 splits."""
    _compare(_tables(), (1, 5), 20, _clean_split)


def outliers():
    """Far-out rows with the wrong label, against plain and two robust logistic regressions."""
    _compare(_tables(), (1,), 10, _split_with_outliers)


def flipped():
    """Wrong labels on ordinary rows, against the same three. Both parts use 10 splits."""
    _compare(_tables(), (1,), 10, _split_with_flips)


def boosting():
    """The default fit against cost-weighted gradient boosting, 20 splits."""
    _compare(map(data_file, [*CREDIT, "tables/spambase.csv"]), (1, 5), 20, _default_split)


PARTS = [linear, outliers, flipped, boosting]
