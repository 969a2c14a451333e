"""What a user has open, with no widget in it: the document, undo, recovery and background work."""
