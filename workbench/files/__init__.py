"""Reading files, one module per format."""
