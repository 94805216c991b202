"""What `monitor` returns."""

from dataclasses import dataclass, field

import polars as pl

from cutline.monitoring import wording
from cutline.monitoring.findings import Findings


@dataclass(frozen=True, repr=False)
class Monitoring:
    """Whether a rule is still working. docs/monitoring.md describes each table's columns."""

    alarms: list[str]
    """What has gone wrong, in words."""
    periods: pl.DataFrame
    columns: pl.DataFrame
    """Each column that the rule uses, over all rows, with the least stable first."""
    history: pl.DataFrame
    """Each column in each period."""
    bins: pl.DataFrame
    """The counts behind each column's stability index."""
    segments: pl.DataFrame
    measure: str
    """What `estimate` is of."""
    bound: float | None
    notes: list[str]
    findings: Findings = field(compare=False)

    @property
    def alarm(self) -> bool:
        return bool(self.alarms)

    @classmethod
    def of(cls, findings: Findings) -> "Monitoring":
        size = len(findings.counting.bins)
        history = findings.history.head(len(findings.history) - size)
        ever = findings.history.filter("alarm")["column"].to_list()
        columns = (
            findings.history.tail(size)
            .drop("period")
            .with_columns(alarm=pl.col("column").is_in(ever))
        )
        shifted = pl.col("period").is_in(history.filter("alarm")["period"].to_list())
        alarm = pl.any_horizontal("score_shifted", "decisions_shifted", "bound_broken", shifted)
        return cls(
            wording.alarms(findings),
            findings.periods.head(-1).with_columns(alarm=alarm),
            columns.sort("psi", descending=True, nulls_last=True, maintain_order=True),
            history,
            _bins(findings),
            findings.segments,
            findings.claim.measure,
            findings.claim.bound,
            wording.notes(findings),
            findings,
        )

    def as_json(self) -> dict[str, object]:
        tables = ("periods", "columns", "history", "bins", "segments")
        said = ("alarm", "alarms", "measure", "bound", "notes")
        return {name: getattr(self, name) for name in said} | {
            name: getattr(self, name).to_dicts() for name in tables
        }

    @property
    def tables(self) -> dict[str, list[list[str]]]:
        """By their titles, the tables that have any rows, as text."""
        tables = {
            "Periods": wording.periods_table(self.findings, self.periods),
            "Columns": wording.columns_table(self.findings, self.columns),
            "Segments": wording.segments_table(self.findings),
        }
        return {title: table for title, table in tables.items() if len(table) > 1}

    def __repr__(self) -> str:
        return wording.screen(self.alarms, self.tables, self.notes)


def _bins(findings: Findings) -> pl.DataFrame:
    lines = []
    for name, rows in findings.rows_by_column(findings.stretches[-1]).items():
        reference = findings.column_reference(name)
        names = findings.counting.bins[name].names(findings.rule.kinds)
        before = reference.rows.tolist() if reference else [None] * len(names)
        lines += [
            (name, *own) for own in zip(names, before, rows.tolist(), strict=True) if any(own[1:])
        ]
    schema = pl.Schema(
        {"column": pl.String, "bin": pl.String, "training": pl.Int64, "rows": pl.Int64}
    )
    return pl.DataFrame(lines, schema, orient="row")
