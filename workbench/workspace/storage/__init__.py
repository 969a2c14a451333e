"""The document on disk: saved by the user, or kept for recovery."""
