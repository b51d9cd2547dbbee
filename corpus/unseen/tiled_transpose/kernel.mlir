// Transposes a matrix whose sides are no multiple of the tile, through padded workgroup memory.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @tiled_transpose(%from: memref<40x56xf32>, %to: memref<56x40xf32>)
        workgroup(%tile: memref<16x17xf32, #gpu.address_space<workgroup>>)
        kernel attributes {known_block_size = array<i32: 16, 16, 1>} {
      %c40 = arith.constant 40 : index
      %c56 = arith.constant 56 : index
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %bx = gpu.block_id x
      %by = gpu.block_id y
      %row = affine.apply affine_map<(b, t) -> (b * 16 + t)>(%by, %ty)
      %col = affine.apply affine_map<(b, t) -> (b * 16 + t)>(%bx, %tx)
      %row_ok = arith.cmpi ult, %row, %c40 : index
      %col_ok = arith.cmpi ult, %col, %c56 : index
      %reads = arith.andi %row_ok, %col_ok : i1
      scf.if %reads {
        %v = memref.load %from[%row, %col] : memref<40x56xf32>
        memref.store %v, %tile[%ty, %tx] : memref<16x17xf32, #gpu.address_space<workgroup>>
      }
      gpu.barrier
      %new_row = affine.apply affine_map<(b, t) -> (b * 16 + t)>(%bx, %ty)
      %new_col = affine.apply affine_map<(b, t) -> (b * 16 + t)>(%by, %tx)
      %new_row_ok = arith.cmpi ult, %new_row, %c56 : index
      %new_col_ok = arith.cmpi ult, %new_col, %c40 : index
      %writes = arith.andi %new_row_ok, %new_col_ok : i1
      scf.if %writes {
        %v = memref.load %tile[%tx, %ty] : memref<16x17xf32, #gpu.address_space<workgroup>>
        memref.store %v, %to[%new_row, %new_col] : memref<56x40xf32>
      }
      gpu.return
    }
  }
}
