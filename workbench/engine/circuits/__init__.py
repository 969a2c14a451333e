"""Variables, vtrees, the circuit, its properties and its queries."""
