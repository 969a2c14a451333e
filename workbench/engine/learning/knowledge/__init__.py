"""Learning under constraints: one mechanism for every structure learner."""
