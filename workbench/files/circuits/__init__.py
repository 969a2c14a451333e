"""Other programs' formats for circuits, vtrees, formulas and networks. Each module reads and writes one."""
