"""Optimisers of a circuit's weights. Each is an iterator of points."""
