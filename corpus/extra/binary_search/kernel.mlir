// Lower bound of each f64 query in a sorted table, and whether the query is in it. Any block size.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @binary_search(%table: memref<300xf64>, %queries: memref<200xf64>, %place: memref<200xi16>, %found: memref<200xi1>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c200 = arith.constant 200 : index
      %c299 = arith.constant 299 : index
      %c300 = arith.constant 300 : index
      %gid = gpu.global_id x
      %live = arith.cmpi ult, %gid, %c200 : index
      scf.if %live {
        %query = memref.load %queries[%gid] : memref<200xf64>
        %range:2 = scf.while (%lo = %c0, %hi = %c300) : (index, index) -> (index, index) {
          %open = arith.cmpi ult, %lo, %hi : index
          scf.condition(%open) %lo, %hi : index, index
        } do {
        ^bb0(%lo: index, %hi: index):
          %both = arith.addi %lo, %hi : index
          %mid = arith.shrui %both, %c1 : index
          %probe = memref.load %table[%mid] : memref<300xf64>
          %below = arith.cmpf olt, %probe, %query : f64
          %after = arith.addi %mid, %c1 : index
          %new_lo = arith.select %below, %after, %lo : index
          %new_hi = arith.select %below, %hi, %mid : index
          scf.yield %new_lo, %new_hi : index, index
        }
        %narrow = arith.index_cast %range#0 : index to i16
        memref.store %narrow, %place[%gid] : memref<200xi16>
        %at = arith.minui %range#0, %c299 : index
        %there = memref.load %table[%at] : memref<300xf64>
        %same = arith.cmpf oeq, %there, %query : f64
        memref.store %same, %found[%gid] : memref<200xi1>
      }
      gpu.return
    }
  }
}
