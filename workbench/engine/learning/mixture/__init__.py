"""`learn_mixture`: the average of many small mixtures, each fitted by EM."""
