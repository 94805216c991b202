"""A rule and labelled rows in, a guarantee out."""
