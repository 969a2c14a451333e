"""The mathematics: no widgets, drawing or files."""
