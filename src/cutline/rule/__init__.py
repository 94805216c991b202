"""A fitted rule: its score, its words, its file and its SQL."""
