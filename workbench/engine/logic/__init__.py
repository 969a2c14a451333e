"""Formulas bound to variables, and compiled to truth tables or decision diagrams."""
