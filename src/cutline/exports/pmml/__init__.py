"""A rule as a PMML 4.4 document."""
