import os
import signal
import socket
from itertools import count

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster

import cutline
from cutline import CutlineError, LeastSquares, LeastSquaresClassifier, limits
from cutline.applying.novelty import Novelty
from cutline.blocks import cluster as cluster_module
from cutline.selection import sample
from cutline.tables import inspection
from tests.support import amounts, labelled, mixed_table, weights_of

JOBS = {
    "costs": (
        labelled(6000),
        "y",
        {"accept": "good", "cost_false_accept": 5, "features": "linear"},
    ),
    "card": (labelled(6000), "y", {"features": "bins"}),
    "regression": (amounts(6000), "amount", {}),
    "classes": (mixed_table(6000), "colour", {}),
    "copies": (pl.concat([labelled(2000)] * 3), "y", {"features": "linear"}),
    "groups": (
        labelled(6000).with_columns(g=np.arange(6000) % 900),
        "y",
        {"group": "g", "accept": "good", "max_false_accept": 0.1},
    ),
}


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(inspection, "MOST_CELLS_IN_MEMORY", 0)
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1500)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


def cut_up(table, folder, cuts=(1, 700, 700, 4100), suffix="parquet"):
    for at, (start, stop) in enumerate(zip((0, *cuts), (*cuts, table.height), strict=True)):
        getattr(table[start:stop], f"write_{suffix}")(folder / f"part-{at}.{suffix}")
    return folder


def assert_same_rule(found, expected):
    assert weights_of(found) == pytest.approx(weights_of(expected), rel=1e-9, abs=1e-12)
    assert (found.training.rows, found.training.fingerprint) == (
        expected.training.rows,
        expected.training.fingerprint,
    )
    assert found.guarantee.counts == expected.guarantee.counts
    assert found.guarantee.bound == pytest.approx(expected.guarantee.bound, rel=1e-9)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_streamed_files_give_the_rule_that_memory_does(job, suffix, tmp_path):
    table, target, options = JOBS[job]
    pattern = cut_up(table, tmp_path, suffix=suffix) / f"*.{suffix}"
    expected = cutline.fit(table, target, **options)
    assert_same_rule(cutline.fit(pattern, target, **options), expected)
    assert np.array_equal(expected.score(pattern), expected.score(table))


def test_lazy_and_dask_frames(tmp_path):
    table, target, options = JOBS["costs"]
    expected, scan = cutline.fit(table, target, **options), pl.scan_parquet(cut_up(table, tmp_path))
    for frame in (
        scan,
        scan.filter(pl.col("a") < 99),
        dd.from_pandas(table.to_pandas(), npartitions=3),
    ):
        assert_same_rule(cutline.fit(frame, target, **options), expected)


def test_dask_arrays():
    X = np.random.default_rng(0).normal(size=(500, 3))
    y = np.digitize(X[:, 0] + X[:, 1] ** 2, [0, 1])
    weights = np.arange(500) % 3
    chunked = da.from_array(X, (120, 2))
    for model in (LeastSquares(degree=2), LeastSquaresClassifier(class_weight="balanced")):
        coef, predicted = model.fit(X, y, weights).coef_, model.predict(X)
        assert model.fit(chunked, da.from_array(y, 77), weights).coef_ == pytest.approx(
            coef, rel=1e-9
        )
        assert model.predict(chunked).compute() == pytest.approx(predicted)


@pytest.mark.xdist_group("cluster")
class TestOnACluster:
    @pytest.mark.parametrize("job", JOBS)
    def test_the_rule_is_the_same(self, job, cluster, tmp_path):
        table, target, options = JOBS[job]
        found = cutline.fit(
            cut_up(table, tmp_path), target, scheduler=cluster.scheduler_address, **options
        )
        assert_same_rule(found, cutline.fit(table, target, **options))

    def test_predict_and_certify(self, cluster, tmp_path):
        rule, fresh = cutline.fit(labelled(), "y"), labelled(6000, seed=1)
        folder, address = cut_up(fresh, tmp_path, suffix="csv"), cluster.scheduler_address
        assert np.array_equal(rule.score(folder, scheduler=address), rule.score(fresh))
        assert cutline.certify(rule, folder, scheduler=address) == cutline.certify(rule, fresh)

    def test_persisted_collections(self, cluster):
        table, target, options = JOBS["costs"]
        X = np.random.default_rng(0).normal(size=(300, 3))
        with Client(cluster):
            found = cutline.fit(
                dd.from_pandas(table.to_pandas(), npartitions=3).persist(), target, **options
            )
            model = LeastSquares().fit(da.from_array(X, 100).persist(), X @ [1, 2, 3])
        assert_same_rule(found, cutline.fit(table, target, **options))
        assert model.coef_ == pytest.approx([1, 2, 3])

    def test_a_damaged_file_is_named(self, cluster, tmp_path):
        path = cut_up(labelled(6000), tmp_path) / "part-3.parquet"
        path.write_bytes(b"PAR1" + bytes(2000) + path.read_bytes()[2004:])
        for scheduler in (None, cluster.scheduler_address):
            with pytest.raises(CutlineError, match=r"part-3\.parquet"):
                cutline.fit(tmp_path, "y", scheduler=scheduler)

    def test_killing_a_worker_changes_nothing(self, cluster, tmp_path, monkeypatch):
        table, target, options = JOBS["costs"]
        victim, submit, calls = cluster.workers[0].pid, cluster_module.Cluster._submit, count()

        def submit_then_kill(*arguments):
            future = submit(*arguments)
            if next(calls) == 22:
                os.kill(victim, signal.SIGKILL)
            return future

        monkeypatch.setattr(cluster_module.Cluster, "_submit", submit_then_kill)
        found = cutline.fit(
            cut_up(table, tmp_path), target, scheduler=cluster.scheduler_address, **options
        )
        assert next(calls) > 30
        assert_same_rule(found, cutline.fit(table, target, **options))


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as ours:  # Bound but not listening, so the port is surely closed.
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(CutlineError, match=f"Cannot reach a Dask scheduler at {address}"):
            cutline.fit(cut_up(labelled(6000), tmp_path), "y", scheduler=address)


def test_files_may_differ_in_order_and_case_but_not_in_columns(tmp_path):
    table = labelled(6000)
    table[4100:].select("y", "colour", "b", A="a").write_parquet(
        cut_up(table, tmp_path) / "part-4.parquet"
    )
    assert_same_rule(cutline.fit(tmp_path, "y"), cutline.fit(table, "y"))
    table.drop("b").write_parquet(tmp_path / "part-5.parquet")
    with pytest.raises(
        CutlineError, match=r"part-5\.parquet .* different columns: only one has 'b'"
    ):
        cutline.fit(tmp_path, "y")


def test_a_column_that_the_first_file_leaves_empty_is_kept(tmp_path):
    table = labelled(6000).with_columns(a=pl.when(pl.int_range(pl.len()) > 800).then("a"))
    assert_same_rule(cutline.fit(cut_up(table, tmp_path), "y"), cutline.fit(table, "y"))


def test_a_learner_that_needs_every_row_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(
        limits, "CELLS_AT_ONCE", limits.Limit(1000, "", limits.CELLS_AT_ONCE.remedy)
    )
    with pytest.raises(CutlineError, match="needs every row in memory"):
        cutline.fit(cut_up(labelled(6000), tmp_path), "y", learner="pocket")


def test_ctrl_c_leaves_no_partial_output(run, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (tmp_path / "in").mkdir()
    cutline.fit(labelled(), "y", output=tmp_path / "r.json")
    monkeypatch.setattr(Novelty, "report", interrupt)
    result = run(
        "predict",
        tmp_path / "r.json",
        cut_up(labelled(6000), tmp_path / "in"),
        "-o",
        tmp_path / "out",
    )
    assert result.status == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "r.json"]
