"""One kernel source, compiled for the CPU or for CUDA."""
