"""Circuits as PyTorch modules."""
