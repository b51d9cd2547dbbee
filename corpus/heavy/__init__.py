"""Production-shaped kernels, and the benchmark that holds our code for them against LLVM's."""
