"""A rule in other languages. Each export walks the expression tree of its terms."""
