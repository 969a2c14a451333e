"""Circuits in PyTorch: as modules, as losses and as output layers."""
