"""A scikit-learn classifier whose predictions come from one joint circuit."""
