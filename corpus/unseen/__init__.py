"""The kernels that were written after the back end was tuned, and their script."""
