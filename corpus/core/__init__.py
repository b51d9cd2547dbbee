"""The kernels that cover everyday operations, and the scripts that write their data."""
