// Max pooling of f16, with a parallel loop left inside the kernel.
#map = affine_map<()[s0] -> (s0 * 2)>
#map1 = affine_map<(d0)[s0] -> (d0 + s0 * 2)>
module attributes {gpu.container_module} {
  func.func @pool_max_f16(%arg0: memref<2x9x9x5xf16>, %arg1: memref<3x3xf16>, %arg2: memref<2x4x4x5xf16>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    gpu.launch_func  @pool_max_f16_kernel::@pool_max_f16_kernel blocks in (%c2, %c2, %c1) threads in (%c1, %c2, %c4)  args(%arg0 : memref<2x9x9x5xf16>, %arg2 : memref<2x4x4x5xf16>, %c0 : index, %c3 : index, %c1 : index, %c5 : index)
    return
  }
  gpu.module @pool_max_f16_kernel {
    gpu.func @pool_max_f16_kernel(%arg0: memref<2x9x9x5xf16>, %arg1: memref<2x4x4x5xf16>, %arg2: index, %arg3: index, %arg4: index, %arg5: index) kernel attributes {known_block_size = array<i32: 1, 2, 4>, known_grid_size = array<i32: 2, 2, 1>} {
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %thread_id_y = gpu.thread_id  y
      %thread_id_z = gpu.thread_id  z
      %0 = affine.apply #map()[%block_id_y]
      scf.for %arg6 = %arg2 to %arg5 step %arg4 {
        %1 = arith.addi %thread_id_y, %0 : index
        scf.for %arg7 = %arg2 to %arg3 step %arg4 {
          scf.for %arg8 = %arg2 to %arg3 step %arg4 {
            %2 = affine.apply #map1(%arg7)[%1]
            %3 = affine.apply #map1(%arg8)[%thread_id_z]
            %4 = memref.load %arg0[%block_id_x, %2, %3, %arg6] : memref<2x9x9x5xf16>
            %5 = memref.load %arg1[%block_id_x, %1, %thread_id_z, %arg6] : memref<2x4x4x5xf16>
            %6 = arith.maximumf %5, %4 : f16
            memref.store %6, %arg1[%block_id_x, %1, %thread_id_z, %arg6] : memref<2x4x4x5xf16>
          }
        }
      }
      gpu.return
    }
  }
}
