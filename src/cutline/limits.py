"""Stated limits. Past one, cutline refuses at once instead of running out of memory."""

from dataclasses import dataclass

from cutline.errors import CutlineError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, count: int, subject: str) -> None:
        if count > self.most:
            raise CutlineError(
                f"{subject} has more than the limit of {self.most:,} {self.unit}. {self.remedy}"
            )


COLUMNS = Limit(10_000, "columns", "Keep only the columns that may matter.")
TERMS = Limit(5_000, "terms", "Use simpler --features, or leave columns out with --ignore.")
CLASSES = Limit(1_000, "classes", "Check --target, or merge rare labels.")
SEGMENTS = Limit(100, "values for --by", "Give a coarser column, such as a region for a town.")
PERIODS = Limit(5_000, "periods", "Give a longer --every, or a coarser column of times.")
SHEET_ROWS = Limit(1_048_575, "rows that a sheet holds", "Write CSV or Parquet.")
RULE_BYTES = Limit(256 * 2**20, "bytes", "It is not a rule that cutline saved.")
UNPACKED_BYTES = Limit(
    2 * 2**30, "bytes when unpacked", "Save it as plain CSV or Parquet, or as several files."
)
ROW_BYTES = Limit(2**27, "bytes in one line", "Check that it is a table.")
EMPTY_CELLS = Limit(
    2_000_000, "empty cells", "Delete any stray cells far from the table, or save it as CSV."
)
CELLS_AT_ONCE = Limit(
    100_000_000,
    "numbers",
    "That learner needs every row in memory; `auto` and `least-squares` work in passes.",
)
TRACED_WEIGHTS = Limit(50_000_000, "weights", "Lower max_epochs or max_updates, or turn it off.")
SPARSE_WEIGHTS = Limit(5_000_000, "columns times classes", "Keep only the commoner columns.")
GRAM_COLUMNS = Limit(10_000, "columns", "Reduce them first, with PCA for one.")
