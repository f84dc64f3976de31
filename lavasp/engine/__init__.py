"""numba kernels: the one place where dynamics and learning rules are written."""
