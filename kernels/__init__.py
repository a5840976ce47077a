"""Arithmetic on arrays, written once for the CPU and CUDA."""
