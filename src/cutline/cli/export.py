"""cutline export"""

from typing import Literal

from cutline.cli.shared import RuleFile, print_text
from cutline.front import load


def run(
    rule: RuleFile,
    /,
    *,
    to: Literal["sqlite", "duckdb", "postgres"],
    table: str,
    keep: list[str] | None = None,
) -> None:
    """Print one SELECT that gives the rule's prediction and score for every row of a table.

    Parameters
    ----------
    to
        The database that will run it.
    table
        The table's name, or schema.name.
    keep
        Also select this column, such as an ID. Repeat it for more.
    """
    print_text(load(rule).to_sql(to, table, keep or ()))
