// A chip that may ignore the trap gets a store to address 0 after it.
// RUN: compile --target gfx1100 --emit asm | code
// RUN: compile --target gfx1151 --emit asm | code
gpu.module @m {
  gpu.func @k(%holds: i1) kernel {
    cf.assert %holds, "it must hold"
    gpu.return
  }
}
