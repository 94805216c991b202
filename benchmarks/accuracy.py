"""Cost on test rows beside scikit-learn's, over repeated 70/30 splits."""

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import TunedThresholdClassifierCV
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


def _costs(frame, train, cost, peer, features):
    """Our mean cost on the test rows, the peer's, and the lines of our rule."""
    X, y = _matrix(frame, train)
    rule = cutline.fit(
        frame[:train], "label", accept=1, cost_false_accept=cost, features=features, holdout=0
    )
    answers = rule.predict(frame[train:]), peer(X[:train], y[:train], cost).predict(X[train:])
    at_stake = np.where(y[train:] == 0, cost, 1)
    lines = sum(len(part.weights[0]) for part in rule.formula.terms)
    return [*(np.mean(at_stake * (given != y[train:])) for given in answers), lines]


def _compare(paths, costs, splits, one_split):
    heading("Table", "Costs", "cutline", "Peer", "Ratio", "Most lines")
    ratios = []
    for path in paths:
        for cost in costs:
            runs = Parallel(n_jobs=-1)(delayed(one_split)(path, cost, s) for s in range(splits))
            ours, theirs, _ = np.mean(runs, axis=0)
            ratios.append(ours / theirs)
            row(path.stem, f"{cost}:1", ours, theirs, f"{ratios[-1]:.3f}", int(np.max(runs, 0)[2]))
    row("geometric mean", "", "", "", f"{gmean(ratios):.3f}", "")


def _logistic(X, y, cost):
    return LogisticRegression(class_weight={0: cost, 1: 1}, max_iter=1000).fit(X, y)


def _tuned_logistic(X, y, cost):
    C = LogisticRegressionCV(max_iter=1000, scoring="accuracy").fit(X, y).C_
    best = LogisticRegression(C=float(np.ravel(C)[0]), max_iter=1000)
    return TunedThresholdClassifierCV(best, scoring="accuracy").fit(X, y)


def _boosting(X, y, cost):
    model = HistGradientBoostingClassifier(
        max_depth=4, max_iter=300, early_stopping=True, random_state=0
    )
    return model.fit(X, y, sample_weight=np.where(y == 0, cost, 1))


def _clean_split(path, cost, seed):
    return _costs(*_split(path, seed), cost, _logistic, "linear")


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
    return _costs(frame, train, cost, _tuned_logistic, "linear")


def _default_split(path, cost, seed):
    return _costs(*_split(path, seed), cost, _boosting, "auto")


def linear():
    """Linear terms against class-weighted logistic regression, 20 splits."""
    _compare(_tables(), (1, 5), 20, _clean_split)


def outliers():
    """With outliers, against logistic regression with C and threshold tuned, 20 splits."""
    _compare(_tables(), (1,), 20, _split_with_outliers)


def boosting():
    """The default fit against cost-weighted gradient boosting, 20 splits."""
    _compare(map(data_file, [*CREDIT, "tables/spambase.csv"]), (1, 5), 20, _default_split)


PARTS = [linear, outliers, boosting]
