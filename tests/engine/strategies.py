from hypothesis import strategies as st

from tests.oracle import random_circuit

seeds = st.integers(0, 10**6)
circuits = st.builds(random_circuit, seeds, deterministic=st.booleans(), gaps=st.booleans())
