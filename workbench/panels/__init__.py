"""The screen. `state` holds everything, each panel describes its part, and `screen` is the only widget."""
