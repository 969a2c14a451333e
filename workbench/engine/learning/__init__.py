"""Learning vtrees and circuits' structure from a table, and the classifier."""
