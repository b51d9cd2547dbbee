// Each block turns 1024 numbers into their running sums: within a thread, a wave, and then the block.
gpu.module @kernels {
  gpu.func @prefix_sums(%numbers: memref<3072xi32>)
      workgroup(%totals: memref<8xi32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %thread = gpu.global_id x
    %lane = gpu.lane_id
    %wave = gpu.subgroup_id : index
    %lanes = gpu.subgroup_size : index
    %width = arith.index_cast %lanes : index to i32

    %start = arith.muli %thread, %c4 : index
    %own = vector.load %numbers[%start] : memref<3072xi32>, vector<4xi32>
    %nothing = arith.constant dense<0> : vector<i32>
    %sums, %last = vector.scan <add>, %own, %nothing {inclusive = true, reduction_dim = 0 : i64}
        : vector<4xi32>, vector<i32>
    %total = vector.extract %last[] : i32 from vector<i32>

    %so_far, %end = scf.while (%sum = %total, %distance = %one) : (i32, i32) -> (i32, i32) {
      %goes_on = arith.cmpi ult, %distance, %width : i32
      scf.condition(%goes_on) %sum, %distance : i32, i32
    } do {
    ^bb0(%sum: i32, %distance: i32):
      %below, %is_valid = gpu.shuffle up %sum, %distance, %width : i32
      %addend = arith.select %is_valid, %below, %zero : i32
      %more = arith.addi %sum, %addend : i32
      %twice = arith.addi %distance, %distance : i32
      scf.yield %more, %twice : i32, i32
    }

    %last_lane = arith.subi %lanes, %c1 : index
    %is_last = arith.cmpi eq, %lane, %last_lane : index
    scf.if %is_last {
      memref.store %so_far, %totals[%wave] : memref<8xi32, #gpu.address_space<workgroup>>
    }
    gpu.barrier

    %in_wave = arith.subi %so_far, %total : i32
    %before = scf.for %earlier = %c0 to %wave step %c1 iter_args(%sum = %in_wave) -> i32 {
      %of_wave = memref.load %totals[%earlier] : memref<8xi32, #gpu.address_space<workgroup>>
      %more = arith.addi %sum, %of_wave : i32
      scf.yield %more : i32
    }
    %offsets = vector.broadcast %before : i32 to vector<4xi32>
    %result = arith.addi %sums, %offsets : vector<4xi32>
    vector.store %result, %numbers[%start] : memref<3072xi32>, vector<4xi32>
    gpu.return
  }
}
