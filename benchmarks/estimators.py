"""The estimators' public calls, validation included."""

import tracemalloc
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
import polars as pl
from scipy import sparse
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import cutline
from benchmarks.arrays import sparse_rows
from benchmarks.harness import data_file, heading, race, race_heading, row, simulated


def _least_squares_peers():
    """Functions of X and y. Peers that are not installed are left out."""
    peers = {"Ridge": _weights_by(linear_model.Ridge(alpha=1e-9))}
    with suppress(ImportError):
        from sklearnex.linear_model import LinearRegression

        peers["intelex"] = _weights_by(LinearRegression())
    with suppress(ImportError):
        from glum import GeneralizedLinearRegressor

        peers["glum"] = _weights_by(GeneralizedLinearRegressor(alpha=0))
    return peers


def _weights_by(model):
    return lambda X, y: model.fit(X, y).coef_


def _same_weights(ours, theirs):
    return np.abs(ours.coef_ - theirs).max() < 1e-5 * np.abs(theirs).max()


def _extra_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def least_squares():
    """`LeastSquares.fit`."""
    peers, memory = _least_squares_peers(), {}
    race_heading()
    for rows, columns, target in [
        (10**6, 10, 3),
        (10**6, 50, 3),
        (200_000, 256, 2.5),
        (20_000, 1000, 1.2),
    ]:
        X, y = simulated(rows, columns, task="regress")
        work, ours = f"{rows:,} x {columns}", partial(cutline.LeastSquares().fit, X, y)
        race(
            work,
            ours,
            {name: partial(fit, X, y) for name, fit in peers.items()},
            target,
            _same_weights,
        )
        memory[work] = _extra_megabytes(ours)
    X, y = simulated(1000, 10, task="regress")
    plain = {"LinearRegression": partial(_weights_by(linear_model.LinearRegression()), X, y)}
    race("1,000 x 10", partial(cutline.LeastSquares().fit, X, y), plain, 3, _same_weights)
    X, y = simulated(10**6, 8, task="regress")
    name = "intelex" if "intelex" in peers else "Ridge"
    for degree in (2, 3):
        expand = PolynomialFeatures(degree, include_bias=False).fit_transform
        work, ours = (
            f"degree {degree} of 1,000,000 x 8",
            partial(cutline.LeastSquares(degree=degree).fit, X, y),
        )
        race(work, ours, {name: lambda expand=expand: peers[name](expand(X), y)}, 5, _same_weights)
        memory[work] = _extra_megabytes(ours)
    print()
    heading("Work", "Extra memory, MB")
    for work, megabytes in memory.items():
        row(work, megabytes)


def sparse_least_squares():
    """At a ridge of 1, against `Ridge` with its two sparse solvers at our tolerance of 1e-9."""
    race_heading()
    solvers = (linear_model.Ridge(solver=name, tol=1e-9) for name in ("sparse_cg", "lsqr"))
    peers = {model.solver: _weights_by(model) for model in solvers}
    for rows, columns, per_row in product((10_000, 100_000), (500, 20_000), [20]):
        X, y, _ = sparse_rows(rows, columns, per_row)
        works = {name: partial(fit, X, y) for name, fit in peers.items()}
        race(
            f"{rows:,} x {columns:,}",
            partial(cutline.LeastSquares(1).fit, X, y),
            works,
            2,
            _same_weights,
        )


def perceptron():
    """`Perceptron.fit`, 10 shuffled epochs."""
    rng = np.random.default_rng(0)
    words = sparse.random_array((100_000, 50_000), density=0.001, format="csr", rng=rng)
    topics = words @ rng.normal(size=50_000) + rng.normal(size=100_000) > 0
    race_heading()

    def compare(work, X, y, target):
        peer = {"scikit-learn": partial(linear_model.Perceptron(max_iter=10, tol=None).fit, X, y)}
        ours = partial(cutline.Perceptron(10).fit, X, y)
        race(work, ours, peer, target, lambda own, other: own.score(X, y) > other.score(X, y) - 0.1)

    compare("1,000,000 x 20", *simulated(10**6, 20), 4)
    compare("100,000 x 256", *simulated(10**5, 256), 2)
    compare("sparse, 100,000 x 50,000", words, topics, 1)
    digits = np.loadtxt(data_file("usps/zip.train.gz"))
    compare("ten USPS digits", digits[:, 1:].copy(), digits[:, 0], 5)


def _numpy_pocket(X, y):
    rng, Z = np.random.default_rng(0), np.column_stack([X, np.ones(len(X))]) * (2 * y - 1)[:, None]
    w = best = np.linalg.lstsq(Z, np.ones(len(Z)))[0]
    fewest = len(Z)
    for _ in range(1000):
        wrong = np.flatnonzero(Z @ w <= 0)
        if len(wrong) < fewest:
            best, fewest = w, len(wrong)
        w = w + Z[wrong[rng.integers(len(wrong))]]
    return best


def pocket():
    """`Pocket.fit`, 1,000 updates."""
    race_heading()

    def compare(work, X, y, target):
        race(
            work,
            partial(cutline.Pocket().fit, X, y),
            {"NumPy loop": partial(_numpy_pocket, X, y)},
            target,
            lambda own, w: own.score(X, y) >= np.mean((X @ w[:-1] + w[-1] > 0) == y) - 0.005,
        )

    compare("1,000,000 x 20", *simulated(10**6, 20), 25)
    digits = np.loadtxt(data_file("usps/features.train"))
    digits = digits[np.isin(digits[:, 0], (1, 5))]
    compare("USPS 1 v 5, 1,561 x 2", digits[:, 1:].copy(), (digits[:, 0] == 1).astype(int), 8)


def cost_classifier():
    """`CostClassifier.fit` at 5:1, against one weighted `LogisticRegression`, and a tuned one."""
    table = pl.read_csv(data_file("credit/taiwan.csv"), infer_schema_length=None)
    X, y = table.drop("label").to_numpy().astype(float), table["label"].to_numpy()

    def cost(model):
        return np.mean(np.where(y, 5, 1) * (model.predict(X) != y))

    race_heading()
    ours = partial(cutline.CostClassifier(class_weight={1: 5}).fit, X, y)
    for kind in (linear_model.LogisticRegression, linear_model.LogisticRegressionCV):
        peer = {
            kind.__name__: partial(
                make_pipeline(StandardScaler(), kind(class_weight={1: 5})).fit, X, y
            )
        }
        race("taiwan", ours, peer, 2, lambda own, other: cost(own) < 1.01 * cost(other))


def predict():
    """A classifier's `predict`."""
    X, y = simulated(10**6, 20)
    inputs = [("1 row", X[:1], 5), ("1,000,000 x 20", X, 2.5)]
    inputs += [
        (f"Polars, {rows:,} x 20", pl.DataFrame(X[:rows]), 2) for rows in (3000, 30_000, 300_000)
    ]
    race_heading()
    for work, rows, target in inputs:
        training = X[:1000] if isinstance(rows, np.ndarray) else rows[:1000]
        models = cutline.LeastSquaresClassifier(1), linear_model.RidgeClassifier()
        ours, peer = (partial(model.fit(training, y[:1000]).predict, rows) for model in models)
        race(work, ours, {"scikit-learn": peer}, target, np.array_equal)


PARTS = [least_squares, sparse_least_squares, perceptron, pocket, cost_classifier, predict]
