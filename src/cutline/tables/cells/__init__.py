"""What one cell means: text, a number or a date."""
