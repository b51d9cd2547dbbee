// One step of five-point diffusion in f16, with clamped edges, from a tile with a halo in LDS.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @stencil_f16(%heat: memref<24x32xf16>, %rate: f16, %next: memref<24x32xf16>)
        workgroup(%tile: memref<10x18xf16, #gpu.address_space<workgroup>>)
        kernel attributes {known_block_size = array<i32: 16, 8, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c18 = arith.constant 18 : index
      %c23 = arith.constant 23 : index
      %c31 = arith.constant 31 : index
      %c128 = arith.constant 128 : index
      %c180 = arith.constant 180 : index
      %four = arith.constant 4.0 : f16
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %bx = gpu.block_id x
      %by = gpu.block_id y
      %flat = affine.apply affine_map<(x, y) -> (y * 16 + x)>(%tx, %ty)
      scf.for %cell = %flat to %c180 step %c128 {
        %r = arith.divui %cell, %c18 : index
        %c = arith.remui %cell, %c18 : index
        %row = affine.apply affine_map<(r)[b] -> (b * 8 + r - 1)>(%r)[%by]
        %col = affine.apply affine_map<(c)[b] -> (b * 16 + c - 1)>(%c)[%bx]
        %row_up = arith.maxsi %row, %c0 : index
        %col_up = arith.maxsi %col, %c0 : index
        %i = arith.minsi %row_up, %c23 : index
        %j = arith.minsi %col_up, %c31 : index
        %v = memref.load %heat[%i, %j] : memref<24x32xf16>
        memref.store %v, %tile[%r, %c] : memref<10x18xf16, #gpu.address_space<workgroup>>
      }
      gpu.barrier
      %x1 = arith.addi %tx, %c1 : index
      %x2 = arith.addi %tx, %c2 : index
      %y1 = arith.addi %ty, %c1 : index
      %y2 = arith.addi %ty, %c2 : index
      %centre = memref.load %tile[%y1, %x1] : memref<10x18xf16, #gpu.address_space<workgroup>>
      %north = memref.load %tile[%ty, %x1] : memref<10x18xf16, #gpu.address_space<workgroup>>
      %south = memref.load %tile[%y2, %x1] : memref<10x18xf16, #gpu.address_space<workgroup>>
      %west = memref.load %tile[%y1, %tx] : memref<10x18xf16, #gpu.address_space<workgroup>>
      %east = memref.load %tile[%y1, %x2] : memref<10x18xf16, #gpu.address_space<workgroup>>
      %upright = arith.addf %north, %south : f16
      %across = arith.addf %west, %east : f16
      %ring = arith.addf %upright, %across : f16
      %mean = arith.divf %ring, %four : f16
      %gap = arith.subf %mean, %centre : f16
      %flow = arith.mulf %gap, %rate : f16
      %new = arith.addf %centre, %flow : f16
      %gx = gpu.global_id x
      %gy = gpu.global_id y
      memref.store %new, %next[%gy, %gx] : memref<24x32xf16>
      gpu.return
    }
  }
}
