"""Tables as the engine sees them: coded, counted and binned."""
