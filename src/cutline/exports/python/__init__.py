"""A rule as one Python file that needs only the standard library."""
