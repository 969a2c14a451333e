"""The screen. Each folder is one panel, which shows a part of the workspace and acts on it."""
