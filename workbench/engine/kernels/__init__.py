"""The numba passes and their plans. They know flat arrays and nothing else."""
