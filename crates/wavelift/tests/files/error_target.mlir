// RUN: compile --target gfx924
// RUN: compile --target gfx1100:xnack+
// RUN: compile --target gfx1010
gpu.module @kernels {
  gpu.func @k() kernel {
    gpu.return
  }
}
