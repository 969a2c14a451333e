"""Questions to a weighted graph: probabilities, likeliest states, samples and divergences."""
