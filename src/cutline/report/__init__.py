"""Show a rule or its results: as CSV, as plots and as a page for a reviewer."""
