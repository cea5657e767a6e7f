"""All numba code. Arrays and scalars go in and out: Python validates and allocates, kernels fill."""
