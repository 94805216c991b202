"""Write loans.csv: 2,000 simulated loans. No row describes a real person."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 2000
HOUSING = {"own": 0.6, "mortgage": 0.3, "rent": -0.3, "with family": -0.5}
PURPOSE = {"car": 0.3, "home": 0.3, "education": 0.0, "business": -0.6, "holiday": -0.7}

rng = np.random.default_rng(0)
income = np.round(rng.lognormal(10.6, 0.45, ROWS), -2)
debt_ratio = np.round(rng.beta(2, 5, ROWS), 2)
years_employed = np.floor(rng.exponential(6, ROWS))
late_payments = rng.poisson(0.5, ROWS)
housing = rng.choice(list(HOUSING), ROWS)
purpose = rng.choice(list(PURPOSE), ROWS)
income_unknown = rng.random(ROWS) < 0.05

log_odds = (
    2.4
    + 1.2 * np.minimum(np.log(income / 40_000), 0.3)
    - 2.2 * (debt_ratio > 0.4)
    + 1.0 * (years_employed > 2)
    - 1.9 * (late_payments > 0)
    - 0.8 * income_unknown
    + np.array([HOUSING[value] for value in housing])
    + np.array([PURPOSE[value] for value in purpose])
)
loans = {
    "applicant": [f"SIM-{number:04}" for number in range(1, ROWS + 1)],
    "income": pl.Series(np.where(income_unknown, np.nan, income), nan_to_null=True).cast(int),
    "debt_ratio": debt_ratio,
    "years_employed": years_employed.astype(int),
    "late_payments": late_payments,
    "housing": housing,
    "purpose": purpose,
    "outcome": np.where(log_odds + rng.logistic(size=ROWS) > 0, "repaid", "defaulted"),
}
pl.DataFrame(loans).write_csv(Path(__file__).with_name("loans.csv"))
