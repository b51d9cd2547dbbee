// Collatz walks as a loop with two entries, one for odd and one for even values, and two exits.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @irreducible_cf(%starts: memref<192xi32>, %budget: i32, %steps: memref<192xi32>, %peaks: memref<192xi64>)
        kernel attributes {known_block_size = array<i32: 96, 1, 1>} {
      %c0_i32 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %cm1_i32 = arith.constant -1 : i32
      %c1_i64 = arith.constant 1 : i64
      %c3_i64 = arith.constant 3 : i64
      %gid = gpu.global_id x
      %narrow = memref.load %starts[%gid] : memref<192xi32>
      %start = arith.extui %narrow : i32 to i64
      %odd_start = arith.trunci %start : i64 to i1
      cf.cond_br %odd_start, ^odd(%start, %c0_i32, %start : i64, i32, i64), ^even(%start, %c0_i32, %start : i64, i32, i64)
    ^odd(%a: i64, %a_steps: i32, %a_peak: i64):
      %home = arith.cmpi eq, %a, %c1_i64 : i64
      cf.cond_br %home, ^done(%a_steps, %a_peak : i32, i64), ^rise
    ^rise:
      %triple = arith.muli %a, %c3_i64 : i64
      %risen = arith.addi %triple, %c1_i64 : i64
      %peak = arith.maxui %a_peak, %risen : i64
      %a_next = arith.addi %a_steps, %c1_i32 : i32
      cf.br ^even(%risen, %a_next, %peak : i64, i32, i64)
    ^even(%b: i64, %b_steps: i32, %b_peak: i64):
      %spent = arith.cmpi sge, %b_steps, %budget : i32
      cf.cond_br %spent, ^done(%cm1_i32, %b_peak : i32, i64), ^fall
    ^fall:
      %half = arith.shrui %b, %c1_i64 : i64
      %b_next = arith.addi %b_steps, %c1_i32 : i32
      %is_odd = arith.trunci %half : i64 to i1
      cf.cond_br %is_odd, ^odd(%half, %b_next, %b_peak : i64, i32, i64), ^even(%half, %b_next, %b_peak : i64, i32, i64)
    ^done(%count: i32, %top: i64):
      memref.store %count, %steps[%gid] : memref<192xi32>
      memref.store %top, %peaks[%gid] : memref<192xi64>
      gpu.return
    }
  }
}
