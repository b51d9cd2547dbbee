// Levenshtein distance from a shared pattern to each thread's word, with one row of 8-bit costs in private memory.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @edit_distance(%pattern: memref<70xi8>, %used: i32, %words: memref<96x12xi8>, %lengths: memref<96xi8>, %distance: memref<96xi8>)
        private(%costs: memref<71xi8, #gpu.address_space<private>>)
        kernel attributes {known_block_size = array<i32: 48, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c1_i8 = arith.constant 1 : i8
      %gid = gpu.global_id x
      %m = arith.index_cast %used : i32 to index
      %cells = arith.addi %m, %c1 : index
      scf.for %j = %c0 to %cells step %c1 {
        %cost = arith.index_cast %j : index to i8
        memref.store %cost, %costs[%j] : memref<71xi8, #gpu.address_space<private>>
      }
      %length = memref.load %lengths[%gid] : memref<96xi8>
      %n = arith.index_cast %length : i8 to index
      scf.for %i = %c0 to %n step %c1 {
        %letter = memref.load %words[%gid, %i] : memref<96x12xi8>
        %corner = memref.load %costs[%c0] : memref<71xi8, #gpu.address_space<private>>
        %edge = arith.addi %corner, %c1_i8 : i8
        memref.store %edge, %costs[%c0] : memref<71xi8, #gpu.address_space<private>>
        %last:2 = scf.for %j = %c0 to %m step %c1 iter_args(%diagonal = %corner, %left = %edge) -> (i8, i8) {
          %here = arith.addi %j, %c1 : index
          %up = memref.load %costs[%here] : memref<71xi8, #gpu.address_space<private>>
          %wanted = memref.load %pattern[%j] : memref<70xi8>
          %differs = arith.cmpi ne, %letter, %wanted : i8
          %penalty = arith.extui %differs : i1 to i8
          %replace = arith.addi %diagonal, %penalty : i8
          %nearer = arith.minui %up, %left : i8
          %skip = arith.addi %nearer, %c1_i8 : i8
          %best = arith.minui %replace, %skip : i8
          memref.store %best, %costs[%here] : memref<71xi8, #gpu.address_space<private>>
          scf.yield %up, %best : i8, i8
        }
      }
      %answer = memref.load %costs[%m] : memref<71xi8, #gpu.address_space<private>>
      memref.store %answer, %distance[%gid] : memref<96xi8>
      gpu.return
    }
  }
}
