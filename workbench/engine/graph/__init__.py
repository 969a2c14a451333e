"""What a circuit is: variables, a vtree, a weighted graph and its properties."""
