"""Every pass sees the same rows in the same order, or the run stops."""

import gc
import os
import tempfile
from operator import methodcaller
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster

import cutline
from cutline import CutlineError, LeastSquares, LeastSquaresClassifier
from cutline.blocks import Blocks, spill
from cutline.certifying.judge import Judge
from cutline.tables import inspection
from cutline.tables.formats import parquet
from cutline.tables.formats.delimited import TextPart
from cutline.tables.formats.parquet import ScannedPart
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from tests.support import labelled, weights_of

TABLE = labelled(3000)
pytestmark = pytest.mark.xdist_group("steady")


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(inspection, "MOST_CELLS_IN_MEMORY", 0)
    monkeypatch.setattr(parquet, "_PART_CELLS", 2**14)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


@pytest.fixture(params=["here", "on a cluster"])
def where(request):
    here = request.param == "here"
    return {} if here else {"scheduler": request.getfixturevalue("cluster").scheduler_address}


def before_the_tally(monkeypatch, act):
    """Act between the passes that train and the one that tests."""
    tally = Judge.tally
    monkeypatch.setattr(Judge, "tally", lambda *given: (act(), tally(*given))[1])


def restless(folder, pieces):
    """Delayed pieces whose rows come in a new order each time that they are computed."""

    def shuffled(at, piece):
        with open(folder / f"calls-{at}", "ab") as calls:
            calls.write(b".")
            order = np.random.default_rng(calls.tell()).permutation(len(piece))
        return piece.take(order, axis=0)

    return [dask.delayed(shuffled)(at, piece) for at, piece in enumerate(pieces)]


def first_computed(piece):
    return piece.take(np.random.default_rng(1).permutation(len(piece)), axis=0)


def assert_same_rule(found, expected):
    assert weights_of(found) == pytest.approx(weights_of(expected), rel=1e-9)
    assert found.guarantee.counts == expected.guarantee.counts


PIECES = [part.to_pandas() for part in TABLE.iter_slices(1000)]


def test_a_dask_frame_is_computed_once(where, tmp_path):
    frame = dd.from_delayed(restless(tmp_path, PIECES), meta=PIECES[0][:0])
    expected = cutline.fit(pd.concat(map(first_computed, PIECES)), "y")
    assert_same_rule(cutline.fit(frame, "y", **where), expected)
    assert [calls.read_text() for calls in tmp_path.iterdir()] == ["."] * 3


def test_a_merged_frame_gives_each_pass_the_same_rows(where):
    left, right = (pd.DataFrame({"k": range(5000), name: range(5000)}) for name in "ab")
    frame = dd.from_pandas(left, npartitions=6).merge(dd.from_pandas(right, npartitions=5), on="k")
    source = open_source(frame, ReadOptions(**where), [])
    a, b = (
        pl.concat(Blocks(source.parts, methodcaller("read", [name], ()), source.runner))[name]
        for name in "ab"
    )
    assert a.to_list() == b.to_list()
    assert sorted(a) == list(range(5000))


def test_filters_empty_partitions_and_odd_columns(where):
    table = TABLE.sort("a").to_pandas().astype({"colour": "category"}).assign(odd=[[1]] * 3000)
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_pandas(table, npartitions=8)
    found = cutline.fit(frame[frame.a.abs() > 0.7], "y", ignore=["odd"], **where)
    assert_same_rule(found, cutline.fit(table[table.a.abs() > 0.7], "y", ignore=["odd"]))
    doubled = dd.concat([frame[["a", "y"]]] * 2).drop_duplicates()
    assert sorted(found.score(frame, **where)) == sorted(found.score(table))
    assert cutline.fit(doubled, "y", **where).training.rows.total == 3000
    with pytest.raises(CutlineError, match="has no rows"):
        cutline.fit(frame[frame.a > 99], "y", **where)


def test_a_persisted_frame_stays_with_its_client(cluster):
    with Client(cluster):
        frame = dd.from_pandas(TABLE.to_pandas(), npartitions=3).persist()
        found = cutline.fit(frame, "y", scheduler=cluster.scheduler_address)
    assert_same_rule(found, cutline.fit(TABLE, "y"))


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="it looks at open files in /proc")
def test_temporary_files_have_no_name_and_are_closed(tmp_path, monkeypatch):
    def open_there():
        names = (os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())
        return [name for name in names if name.startswith(str(scratch))]

    (scratch := tmp_path / "scratch").mkdir()
    TABLE.write_csv(tmp_path / "t.csv")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(spill, "_BYTES_IN_MEMORY", 1)
    seen = []
    before_the_tally(monkeypatch, lambda: seen.append((bool(open_there()), os.listdir(scratch))))
    for table in dd.from_pandas(TABLE.to_pandas(), npartitions=3), TABLE.lazy(), tmp_path / "t.csv":
        cutline.fit(table, "y")
        gc.collect()
        assert not open_there()
    assert seen == [(True, [])] * 3


@pytest.mark.parametrize("same", [True, False])
def test_a_lost_partition_must_come_back_the_same(same, cluster, tmp_path, monkeypatch):
    pieces = [piece.astype({"colour": "category"}) for piece in PIECES]
    expected = cutline.fit(pd.concat(pieces), "y")
    delayed = list(map(dask.delayed, pieces)) if same else restless(tmp_path, pieces)
    frame = dd.from_delayed(delayed, meta=pieces[0][:0])
    with Client(cluster) as client:

        def lose_a_worker():
            client.restart_workers([max(client.has_what().items(), key=lambda w: len(w[1]))[0]])

        before_the_tally(monkeypatch, lose_a_worker)
        if same:
            assert_same_rule(cutline.fit(frame, "y"), expected)
        else:
            with pytest.raises(CutlineError, match="worker was lost"):
                cutline.fit(frame, "y")


@pytest.mark.parametrize("rows", [100, np.nan])
def test_dask_arrays_are_computed_once_and_together(rows, tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 2))
    table = np.column_stack([X, X @ [1, 2] > 0.3])
    for model in (LeastSquares(), LeastSquaresClassifier(class_weight="balanced")):
        (folder := tmp_path / type(model).__name__).mkdir()
        pieces = restless(folder, np.split(table, 3))
        both = da.concatenate([da.from_delayed(piece, (rows, 3), float) for piece in pieces])
        expected = model.fit(X, table[:, 2]).coef_
        assert model.fit(both[:, :2], both[:, 2]).coef_ == pytest.approx(expected)
        assert [calls.read_text() for calls in folder.iterdir()] == ["."] * 3


def test_arrays_of_unknown_length():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y, kept = X @ [1, 2], X[:, 0] > 0
    chunked, targets = da.from_array(X, (100, 1)), da.from_array(y, 100)
    for given in (targets[chunked[:, 0] > 0], y[kept]):
        model = LeastSquares().fit(chunked[chunked[:, 0] > 0], given)
        assert model.coef_ == pytest.approx([1, 2])
        assert model.predict(chunked[chunked[:, 0] > 0]).compute() == pytest.approx(y[kept])
    with pytest.raises(CutlineError, match="different numbers of rows"):
        LeastSquares().fit(chunked[chunked[:, 0] > 0], targets[targets > 1])


def write(table, path):
    if path.suffix == ".csv":
        table.write_csv(path)
    else:
        table.write_parquet(path, compression="uncompressed")


def files(folder, suffix):
    for at, part in enumerate(TABLE.iter_slices(1000)):
        write(part, folder / f"{at}.{suffix}")
    return folder / f"2.{suffix}"


def reverse(path):
    """The same number of rows, and the same time of writing."""
    status = path.stat()
    write(TABLE[2000:].reverse(), path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("change", [reverse, os.remove, methodcaller("write_text", "x")])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_changed_between_passes_is_named(suffix, change, where, tmp_path, monkeypatch):
    path = files(tmp_path, suffix)
    expected = cutline.fit(tmp_path, "y")
    before_the_tally(monkeypatch, lambda: change(path))
    if suffix == "csv" and not where:  # Text is parsed once, and its cells are kept.
        assert cutline.fit(tmp_path, "y") == expected
        return
    with pytest.raises(CutlineError, match=rf"2\.{suffix} changed while"):
        cutline.fit(tmp_path, "y", **where)


@pytest.mark.parametrize("most_cells", [0, 10**9])
@pytest.mark.parametrize(("suffix", "kind"), [("csv", TextPart), ("parquet", ScannedPart)])
def test_and_one_changed_during_the_last_pass(suffix, kind, most_cells, tmp_path, monkeypatch):
    path, read, rule = files(tmp_path, suffix), kind.read, cutline.fit(TABLE, "y")

    def change_and_read(part, names, numbers):
        if "a" in names and "0." in part.locate(0).rpartition("/")[2]:
            reverse(path)
        return read(part, names, numbers)

    monkeypatch.setattr(inspection, "MOST_CELLS_IN_MEMORY", most_cells)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(kind, "read", change_and_read)
    with pytest.raises(CutlineError, match=rf"2\.{suffix} changed while"):
        rule.score(tmp_path)


def test_a_new_file_is_ignored(tmp_path, monkeypatch):
    files(tmp_path, "parquet")
    expected = cutline.fit(TABLE, "y")
    before_the_tally(monkeypatch, lambda: write(TABLE, tmp_path / "00.parquet"))
    assert_same_rule(cutline.fit(tmp_path, "y"), expected)


@pytest.mark.parametrize(("suffix", "scan"), [("csv", pl.scan_csv), ("parquet", pl.scan_parquet)])
def test_a_lazy_frame_keeps_its_first_reading(suffix, scan, where, tmp_path, monkeypatch):
    path, expected = files(tmp_path, suffix), cutline.fit(TABLE, "y")
    before_the_tally(monkeypatch, lambda: (reverse(path), write(TABLE, path.with_stem("00"))))
    assert_same_rule(cutline.fit(scan(tmp_path), "y", **where), expected)
