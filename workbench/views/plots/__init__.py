"""Matplotlib figures. Only `plot.py` can be imported without loading matplotlib."""
