"""Training and structure learning, taken a step at a time in the background."""
