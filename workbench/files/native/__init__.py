"""The native JSON format, for a circuit, a vtree or a whole workbench."""
