// C = scale * A * transpose(B), from 8-bit floats to bf16. A block of four waves makes 64x64 of C,
// and fetches the next tiles while it multiplies those in workgroup memory.
!matrix = memref<128x256xf8E4M3FN>
!tile = memref<64x80xf8E4M3FN, #gpu.address_space<workgroup>>
!piece = vector<16xf8E4M3FN>
!factor = vector<8xf8E4M3FN>
!sums = vector<16xf32>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @gemm(%a: !matrix, %b: !matrix, %c: memref<128x128xbf16>, %scale: f32)
        workgroup(%a_tile: !tile, %b_tile: !tile)
        kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c16 = arith.constant 16 : index
      %c64 = arith.constant 64 : index
      %c256 = arith.constant 256 : index
      %zeros = arith.constant dense<0.0> : !sums
      %t = gpu.thread_id x
      %x = gpu.block_id x
      %y = gpu.block_id y

      // What the thread copies, and the row and the column that it multiplies.
      %line = affine.apply affine_map<(t) -> (t floordiv 4)>(%t)
      %part = affine.apply affine_map<(t) -> (t mod 4 * 16)>(%t)
      %a_line = affine.apply affine_map<(y, line) -> (y * 64 + line)>(%y, %line)
      %b_line = affine.apply affine_map<(x, line) -> (x * 64 + line)>(%x, %line)
      %row = affine.apply affine_map<(t) -> (t floordiv 128 * 32 + t mod 32)>(%t)
      %column = affine.apply affine_map<(t) -> (t floordiv 64 mod 2 * 32 + t mod 32)>(%t)

      %a_first = vector.load %a[%a_line, %part] : !matrix, !piece
      %b_first = vector.load %b[%b_line, %part] : !matrix, !piece
      %done:3 = scf.for %k = %c0 to %c256 step %c64
          iter_args(%outer = %zeros, %a_piece = %a_first, %b_piece = %b_first) -> (!sums, !piece, !piece) {
        amdgpu.lds_barrier
        vector.store %a_piece, %a_tile[%line, %part] : !tile, !piece
        vector.store %b_piece, %b_tile[%line, %part] : !tile, !piece
        amdgpu.lds_barrier
        %ahead = affine.apply affine_map<(k, part) -> ((k + 64) mod 256 + part)>(%k, %part)
        %a_next = vector.load %a[%a_line, %ahead] : !matrix, !piece
        %b_next = vector.load %b[%b_line, %ahead] : !matrix, !piece
        %next = scf.for %step = %c0 to %c64 step %c16 iter_args(%sums = %outer) -> !sums {
          %at = affine.apply affine_map<(step, t) -> (step + t floordiv 32 mod 2 * 8)>(%step, %t)
          %left = vector.load %a_tile[%row, %at] : !tile, !factor
          %right = vector.load %b_tile[%column, %at] : !tile, !factor
          %more = amdgpu.mfma 32x32x16 %left * %right + %sums blgp = none : !factor, !factor, !sums
          scf.yield %more : !sums
        }
        scf.yield %next, %a_next, %b_next : !sums, !piece, !piece
      }

      %scales = vector.broadcast %scale : f32 to !sums
      %scaled = arith.mulf %done#0, %scales : !sums
      %rounded = arith.truncf %scaled : !sums to vector<16xbf16>
      %j = affine.apply affine_map<(x, column) -> (x * 64 + column)>(%x, %column)
      affine.for %r = 0 to 16 {
        %i = affine.apply affine_map<(y, t, r) ->
          (y * 64 + t floordiv 128 * 32 + r floordiv 4 * 8 + t floordiv 32 mod 2 * 4 + r mod 4)>(%y, %t, %r)
        %sum = vector.extract %rounded[%r] : bf16 from vector<16xbf16>
        memref.store %sum, %c[%i, %j] : memref<128x128xbf16>
      }
      gpu.return
    }
  }
}
