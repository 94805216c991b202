"""Apply a rule to new rows: their scores, their reasons, and what is odd about them."""
