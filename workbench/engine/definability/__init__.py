"""What a constraint means for a circuit's weights: its equations, and whether they can be solved."""
