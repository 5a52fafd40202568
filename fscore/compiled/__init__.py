"""How kernels are compiled with Numba and cached, and the vector type that they use."""
