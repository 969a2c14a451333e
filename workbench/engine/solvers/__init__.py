"""The numerical optimisers that training methods and the search for witnesses share. Each yields points."""
