// Stable compaction in each workgroup: a scan by shuffles in each group of 16 lanes, and the groups' totals through LDS.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @compact(%x: memref<2x128xi32>, %keep: memref<2x128xi1>, %packed: memref<2x128xi32>, %kept: memref<1xi64>)
        workgroup(%totals: memref<8xi32, #gpu.address_space<workgroup>>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c15 = arith.constant 15 : index
      %c16 = arith.constant 16 : index
      %c0_i32 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %c4_i32 = arith.constant 4 : i32
      %tid = gpu.thread_id x
      %bid = gpu.block_id x
      %group = arith.divui %tid, %c16 : index
      %member = arith.remui %tid, %c16 : index
      %member32 = arith.index_cast %member : index to i32
      %lane = gpu.lane_id
      %lane32 = arith.index_cast %lane : index to i32
      %size = gpu.subgroup_size : index
      %width = arith.index_cast %size : index to i32
      %wanted = memref.load %keep[%bid, %tid] : memref<2x128xi1>
      %one = arith.extui %wanted : i1 to i32
      %rank = scf.for %round = %c0_i32 to %c4_i32 step %c1_i32 iter_args(%sum = %one) -> i32 : i32 {
        %reach = arith.shli %c1_i32, %round : i32
        %inside = arith.cmpi uge, %member32, %reach : i32
        %back = arith.select %inside, %reach, %c0_i32 : i32
        %source = arith.subi %lane32, %back : i32
        %left, %valid = gpu.shuffle idx %sum, %source, %width : i32
        %more = arith.addi %sum, %left : i32
        %next = arith.select %inside, %more, %sum : i32
        scf.yield %next : i32
      }
      %last = arith.cmpi eq, %member, %c15 : index
      scf.if %last {
        memref.store %rank, %totals[%group] : memref<8xi32, #gpu.address_space<workgroup>>
        %wide = arith.extui %rank : i32 to i64
        %old = memref.atomic_rmw addi %wide, %kept[%c0] : (i64, memref<1xi64>) -> i64
      }
      gpu.barrier
      scf.if %wanted {
        %own = arith.subi %rank, %c1_i32 : i32
        %place = scf.for %g = %c0 to %group step %c1 iter_args(%sum = %own) -> i32 {
          %total = memref.load %totals[%g] : memref<8xi32, #gpu.address_space<workgroup>>
          %next = arith.addi %sum, %total : i32
          scf.yield %next : i32
        }
        %at = arith.index_cast %place : i32 to index
        %v = memref.load %x[%bid, %tid] : memref<2x128xi32>
        memref.store %v, %packed[%bid, %at] : memref<2x128xi32>
      }
      gpu.return
    }
  }
}
