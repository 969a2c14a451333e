"""Fitting weights and learning structure."""
