"""The page about a rule for a reviewer: its figures, its tables and its charts."""
