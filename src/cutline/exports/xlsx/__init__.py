"""A rule as a workbook that scores rows by formulas."""
