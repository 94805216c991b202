"""A rule and its guarantee in plain words, for the screen, the report and reasons."""
