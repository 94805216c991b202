"""Tables larger than memory: zstd Parquet, 20 columns, a million rows per file."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import as_frame, command, duration, heading, peak_megabytes, row, simulated

ROWS_PER_FILE = 10**6


def _write(folder, task, files):
    for at in range(files):
        if not (path := Path(folder, f"{at:03}.parquet")).exists():
            as_frame(*simulated(ROWS_PER_FILE, 20, at, task)).write_parquet(
                path, compression_level=1
            )


def _polars_sum(folder, task):
    pl.scan_parquet(folder).sum().collect(engine="streaming")


def _cutline(folder, task):
    import cutline

    rule = cutline.fit(folder, "label", features="linear")
    return lambda X: rule.predict(as_frame(X, np.zeros(len(X))))


def _dask_ml(folder, task):
    import dask.dataframe
    from dask_ml import linear_model

    rows = dask.dataframe.read_parquet(folder).to_dask_array(lengths=True).persist()
    kind = linear_model.LinearRegression if task == "regress" else linear_model.LogisticRegression
    model = kind(solver="lbfgs").fit(rows[:, :-1], rows[:, -1])
    return lambda X: model.predict(dask.array.from_array(X)).compute()


def _measure(contender, folder, task):
    """In a process of its own: seconds, peak megabytes, and the loss on new rows."""
    return json.loads(
        command(sys.executable, "-m", __name__, contender.__name__, folder, task)().stdout
    )


def streaming():
    """`cutline.fit` with linear terms, imports included, against a streaming Polars sum.

    Then against Dask-ML with L-BFGS, which is given all 20M rows in memory.
    """
    heading("Task", "Rows", "cutline", "Peak MB", "Polars sum", "Times the sum", "Target")
    races = []
    for task, target in (("regress", 3.5), ("classify", 8)):
        with tempfile.TemporaryDirectory() as folder:
            for files in (2, 20):
                _write(folder, task, files)
                floor = min(_measure(_polars_sum, folder, task)[0] for _ in range(3))
                ours = _measure(_cutline, folder, task)
                row(
                    task,
                    f"{files}M",
                    duration(ours[0]),
                    ours[1],
                    duration(floor),
                    ours[0] / floor,
                    target,
                )
                if files == 20:
                    races.append((task, ours, _measure(_dask_ml, folder, task)))
    print()
    heading("Task", "cutline", "Its test loss", "Dask-ML", "Its test loss", "Ratio", "Target")
    for task, ours, theirs in races:
        cells = (
            cell for taken, _, loss in (ours, theirs) for cell in (duration(taken), f"{loss:.5f}")
        )
        row(task, *cells, f"{theirs[0] / ours[0]:.3g}x", "4x")


PARTS = [streaming]

if __name__ == "__main__":
    name, folder, task = sys.argv[1:]
    started = time.perf_counter()
    predict = globals()[name](folder, task)
    taken = time.perf_counter() - started
    peak = peak_megabytes()
    X, y = simulated(ROWS_PER_FILE, 20, 999, task)
    print(json.dumps([taken, peak, predict and np.mean((predict(X) - y) ** 2.0)]))
