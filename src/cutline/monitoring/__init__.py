"""Is a rule still working? New rows, with or without labels, against what the rule remembers."""
