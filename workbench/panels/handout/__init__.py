"""Pages that need no kernel: a recording of the panels' views, and a player that stands in for the workspace."""
