// C = A * transpose(B) in MXFP4: two values in each byte, and a scale for each run of 32. A block
// of four waves makes 64x64 of C. The next tiles go straight into one half of workgroup memory
// while it multiplies those in the other.
!matrix = memref<128x256xi8>
!scales = memref<128x16xf8E8M0FNU>
!tiles = memref<2x64x64xi8, #gpu.address_space<workgroup>>
!factor = vector<32xf4E2M1FN>
!sums = vector<16xf32>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @gemm(%a: !matrix, %b: !matrix, %c: memref<128x128xf32>, %a_scales: !scales, %b_scales: !scales)
        workgroup(%a_tiles: !tiles, %b_tiles: !tiles)
        kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %zeros = arith.constant dense<0.0> : !sums
      %t = gpu.thread_id x
      %x = gpu.block_id x
      %y = gpu.block_id y

      // A wave copies 16 lines, and each lane a quarter of one.
      %lines = affine.apply affine_map<(t) -> (t floordiv 64 * 16)>(%t)
      %part = affine.apply affine_map<(t) -> (t mod 4 * 16)>(%t)
      %a_line = affine.apply affine_map<(y, t) -> (y * 64 + t floordiv 4)>(%y, %t)
      %b_line = affine.apply affine_map<(x, t) -> (x * 64 + t floordiv 4)>(%x, %t)
      %row = affine.apply affine_map<(t) -> (t floordiv 128 * 32 + t mod 32)>(%t)
      %column = affine.apply affine_map<(t) -> (t floordiv 64 mod 2 * 32 + t mod 32)>(%t)
      %a_row = affine.apply affine_map<(y, row) -> (y * 64 + row)>(%y, %row)
      %b_row = affine.apply affine_map<(x, column) -> (x * 64 + column)>(%x, %column)

      amdgpu.gather_to_lds %a[%a_line, %part], %a_tiles[%c0, %lines, %c0] : vector<16xi8>, !matrix, !tiles
      amdgpu.gather_to_lds %b[%b_line, %part], %b_tiles[%c0, %lines, %c0] : vector<16xi8>, !matrix, !tiles
      %done = scf.for %k = %c0 to %c4 step %c1 iter_args(%outer = %zeros) -> !sums {
        amdgpu.memory_counter_wait load(0)
        amdgpu.lds_barrier
        %half = affine.apply affine_map<(k) -> (k mod 2)>(%k)
        %has_next = arith.cmpi ult, %k, %c3 : index
        scf.if %has_next {
          %other = arith.subi %c1, %half : index
          %ahead = affine.apply affine_map<(k, part) -> (k * 64 + 64 + part)>(%k, %part)
          amdgpu.gather_to_lds %a[%a_line, %ahead], %a_tiles[%other, %lines, %c0] : vector<16xi8>, !matrix, !tiles
          amdgpu.gather_to_lds %b[%b_line, %ahead], %b_tiles[%other, %lines, %c0] : vector<16xi8>, !matrix, !tiles
        }
        %next = scf.for %step = %c0 to %c2 step %c1 iter_args(%sums = %outer) -> !sums {
          %run = affine.apply affine_map<(step, t) -> (step * 2 + t floordiv 32 mod 2)>(%step, %t)
          %at = affine.apply affine_map<(run) -> (run * 16)>(%run)
          %a_bytes = vector.load %a_tiles[%half, %row, %at] : !tiles, vector<16xi8>
          %b_bytes = vector.load %b_tiles[%half, %column, %at] : !tiles, vector<16xi8>
          %left = vector.bitcast %a_bytes : vector<16xi8> to !factor
          %right = vector.bitcast %b_bytes : vector<16xi8> to !factor
          %place = affine.apply affine_map<(k, run) -> (k * 4 + run)>(%k, %run)
          %a_scale = memref.load %a_scales[%a_row, %place] : !scales
          %b_scale = memref.load %b_scales[%b_row, %place] : !scales
          %more = amdgpu.scaled_mfma 32x32x64 (%a_scale[0] * %left) * (%b_scale[0] * %right) + %sums
            : f8E8M0FNU, !factor, f8E8M0FNU, !factor, !sums
          scf.yield %more : !sums
        }
        scf.yield %next : !sums
      }

      affine.for %r = 0 to 16 {
        %i = affine.apply affine_map<(y, t, r) ->
          (y * 64 + t floordiv 128 * 32 + r floordiv 4 * 8 + t floordiv 32 mod 2 * 4 + r mod 4)>(%y, %t, %r)
        %sum = vector.extract %done[%r] : f32 from !sums
        memref.store %sum, %c[%i, %b_row] : memref<128x128xf32>
      }
      gpu.return
    }
  }
}
