"""The options of `export`, shared by Python and the command line."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """What an export gives, and where it goes.

    Parameters
    ----------
    table
        For SQL, the table's name, or schema.name.
    keep
        For SQL, also select this column, such as an ID. Repeat it for more.
    reasons
        Also give this many reasons why a row was rejected, or flagged.
    all_reasons
        Give reasons to the other rows too.
    probability
        Also give the chance of the accepted label, or with more classes of each label.
    cases
        Write rows on every edge and fallback to this file, with their right results.
    """

    table: str | None = None
    keep: tuple[str, ...] = ()
    reasons: int = 0
    all_reasons: bool = False
    probability: bool = False
    cases: Path | None = None
