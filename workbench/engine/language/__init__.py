"""Text to syntax trees: formulas, queries and constraints."""
