"""Functions from one weighted graph to another."""
