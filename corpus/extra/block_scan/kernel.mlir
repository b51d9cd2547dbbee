// Inclusive i64 prefix sum in each workgroup, in place in LDS (Hillis-Steele).
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @block_scan(%x: memref<512xi64>, %sums: memref<512xi64>)
        workgroup(%tile: memref<128xi64, #gpu.address_space<workgroup>>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c7 = arith.constant 7 : index
      %c0_i64 = arith.constant 0 : i64
      %tid = gpu.thread_id x
      %gid = gpu.global_id x
      %mine = memref.load %x[%gid] : memref<512xi64>
      %total = scf.for %round = %c0 to %c7 step %c1 iter_args(%sum = %mine) -> i64 {
        memref.store %sum, %tile[%tid] : memref<128xi64, #gpu.address_space<workgroup>>
        gpu.barrier
        %reach = arith.shli %c1, %round : index
        %inside = arith.cmpi uge, %tid, %reach : index
        %left = scf.if %inside -> i64 {
          %at = arith.subi %tid, %reach : index
          %v = memref.load %tile[%at] : memref<128xi64, #gpu.address_space<workgroup>>
          scf.yield %v : i64
        } else {
          scf.yield %c0_i64 : i64
        }
        gpu.barrier
        %next = arith.addi %sum, %left : i64
        scf.yield %next : i64
      }
      memref.store %total, %sums[%gid] : memref<512xi64>
      gpu.return
    }
  }
}
