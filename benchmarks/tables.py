"""Reading and typing a clean CSV file, against bare `polars.read_csv`."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import as_frame, command, peak_megabytes, race, race_heading, simulated
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table


def read_and_type(path):
    source = open_source(path, ReadOptions(), ["label"])
    table = read_table(source, ReadOptions(), infer=source.names, verbatim=["label"])
    return table.chunks(source.names).total(len)


def _mixed(rows):
    rng = np.random.default_rng(0)
    words = pl.Series([f"kind {word}" for word in range(40)])
    return as_frame(*simulated(rows, 10)).with_columns(
        *(words.gather(rng.integers(40, size=rows)).alias(f"text{j}") for j in range(6)),
        day=pl.Series(rng.integers(15_000, 20_000, rows)).cast(pl.Date),
        gaps=pl.when(pl.col("x0") > -1).then("x1"),
    )


def reading():
    """A ratio of 0.33x means three times as long as Polars, which checks nothing."""
    race_heading()
    with tempfile.TemporaryDirectory() as folder:
        path, longer = Path(folder, "t.csv"), Path(folder, "longer.csv")

        def compare(work, file, **style):
            size = f"{work}, {file.stat().st_size / 1e6:,.0f} MB"
            peer = {"Polars": partial(pl.read_csv, file, **style)}
            race(size, partial(read_and_type, file), peer, None if style else 0.33)

        _mixed(1_100_000).write_csv(path, float_precision=6)
        compare("numbers, text, dates and gaps", path)
        as_frame(*simulated(1_050_000, 20)).write_csv(path, float_precision=6)
        compare("numbers", path)
        european = Path(folder, "european.csv")
        style = {"separator": ";", "decimal_comma": True}
        pl.read_csv(path).write_csv(european, float_precision=6, **style)
        compare("semicolons and decimal commas", european, **style)
        shutil.copy(path, longer)
        with longer.open("ab") as file:
            file.write(path.read_bytes().partition(b"\n")[2] * 9)
        compare("numbers", longer)
        peak = command(sys.executable, "-m", __name__, longer)().stdout.decode().strip()
        print(f"\nPeak memory on the last: {peak} MB")


def formats():
    """Other kinds of file with the same 21 columns, against the reader that Polars has for each."""
    race_heading()
    with tempfile.TemporaryDirectory() as folder:
        kinds = {
            "csv.gz": (50_000, partial(pl.DataFrame.write_csv, compression="gzip"), pl.read_csv),
            "parquet": (100_000, pl.DataFrame.write_parquet, pl.read_parquet),
            "xlsx": (5000, pl.DataFrame.write_excel, pl.read_excel),
        }
        for kind, (least, write, read) in kinds.items():
            for rows in (least, 10 * least):
                write(as_frame(*simulated(rows, 20)), path := Path(folder, f"t.{kind}"))
                ours, peer = partial(read_and_type, path), {"Polars": partial(read, path)}
                race(
                    f"{kind}, {rows:,} rows", ours, peer, 0.33, lambda own, frame: own == len(frame)
                )


PARTS = [reading, formats]

if __name__ == "__main__":
    read_and_type(sys.argv[1])
    print(peak_megabytes())
