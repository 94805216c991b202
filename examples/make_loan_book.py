"""Write loan_book.csv and next_quarter.csv: simulated, dated loans. No row describes a real person.

In the last month of the next quarter, a new form starts to record incomes per month, not per year.
"""

from pathlib import Path

import numpy as np
import polars as pl

REGIONS = {"north": 0.0, "south": -0.2, "east": 0.1, "west": 0.0}
HOUSING = {"own": 0.6, "mortgage": 0.3, "rent": -0.4}

rng = np.random.default_rng(0)


def loans(rows: int, start: str, days: int) -> pl.DataFrame:
    issued = np.datetime64(start) + np.sort(rng.integers(days, size=rows))
    history = rng.gamma(3, 1200, rows).astype(int)
    income = np.round(rng.lognormal(10.6, 0.45, rows), -2)
    debt_ratio = np.round(rng.beta(2, 5, rows), 2)
    housing, region = (rng.choice(list(values), rows) for values in (HOUSING, REGIONS))
    log_odds = (
        1.5
        + 2.2 * np.minimum(np.log(income / 40_000), 0.4)
        - 7 * np.maximum(debt_ratio - 0.25, 0)
        + 1.1 * (history > 2000)
        + np.array([HOUSING[value] for value in housing])
        + np.array([REGIONS[value] for value in region])
    )
    is_repaid = log_odds + rng.logistic(size=rows) > 0
    return pl.DataFrame(
        {
            "issued": issued,
            "first_credit": issued - history,
            "amount": np.round(rng.lognormal(8.8, 0.7, rows), -2).astype(int),
            "income": income.astype(int),
            "debt_ratio": debt_ratio,
            "housing": housing,
            "region": region,
            "outcome": np.where(is_repaid, "repaid", "defaulted"),
        }
    )


loans(5000, "2024-01-01", 731).write_csv(Path(__file__).with_name("loan_book.csv"))
per_month = pl.when(pl.col("issued").dt.month() == 3).then(pl.col("income") // 12)
later = loans(900, "2026-01-01", 90).with_columns(income=per_month.otherwise("income"))
later.write_csv(Path(__file__).with_name("next_quarter.csv"))
