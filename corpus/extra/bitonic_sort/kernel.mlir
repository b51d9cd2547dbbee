// Each workgroup sorts a row of 128 signed 16-bit keys in LDS with a bitonic network.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @bitonic_sort(%rows: memref<3x128xi16>)
        workgroup(%keys: memref<128xi16, #gpu.address_space<workgroup>>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tid = gpu.thread_id x
      %bid = gpu.block_id x
      %mine = memref.load %rows[%bid, %tid] : memref<3x128xi16>
      memref.store %mine, %keys[%tid] : memref<128xi16, #gpu.address_space<workgroup>>
      gpu.barrier
      scf.for %stage = %c1 to %c8 step %c1 {
        %run = arith.shli %c1, %stage : index
        %side = arith.andi %tid, %run : index
        %falling = arith.cmpi ne, %side, %c0 : index
        %half = arith.shrui %run, %c1 : index
        scf.for %pass = %c0 to %stage step %c1 {
          %gap = arith.shrui %half, %pass : index
          %other = arith.xori %tid, %gap : index
          %leads = arith.cmpi ugt, %other, %tid : index
          scf.if %leads {
            %a = memref.load %keys[%tid] : memref<128xi16, #gpu.address_space<workgroup>>
            %b = memref.load %keys[%other] : memref<128xi16, #gpu.address_space<workgroup>>
            %above = arith.cmpi sgt, %a, %b : i16
            %swap = arith.xori %above, %falling : i1
            scf.if %swap {
              memref.store %b, %keys[%tid] : memref<128xi16, #gpu.address_space<workgroup>>
              memref.store %a, %keys[%other] : memref<128xi16, #gpu.address_space<workgroup>>
            }
          }
          gpu.barrier
        }
      }
      %sorted = memref.load %keys[%tid] : memref<128xi16, #gpu.address_space<workgroup>>
      memref.store %sorted, %rows[%bid, %tid] : memref<3x128xi16>
      gpu.return
    }
  }
}
