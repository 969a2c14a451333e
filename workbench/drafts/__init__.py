"""Circuits while they are being drawn."""
