"""The kernels that stress control flow, narrow types and registers, and their scripts."""
