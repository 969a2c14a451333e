"""Constraints as marginal queries and a differentiable function of their results."""
