// A strided channels-last convolution, with its inner loops in the affine dialect.
#map = affine_map<(d0, d1) -> (d0 * 2 + d1)>
module attributes {gpu.container_module} {
  func.func @conv_nhwc_affine(%arg0: memref<2x9x9x3xf32>, %arg1: memref<3x3x3x4xf32>, %arg2: memref<2x4x4x4xf32>) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %0 = arith.subi %c2, %c0 : index
    %c4 = arith.constant 4 : index
    %1 = arith.subi %c4, %c0 : index
    %c1 = arith.constant 1 : index
    gpu.launch_func  @conv_nhwc_affine_kernel::@conv_nhwc_affine_kernel blocks in (%0, %c1, %c1) threads in (%1, %c1, %c1)  args(%arg0 : memref<2x9x9x3xf32>, %arg1 : memref<3x3x3x4xf32>, %arg2 : memref<2x4x4x4xf32>)
    return
  }
  gpu.module @conv_nhwc_affine_kernel {
    gpu.func @conv_nhwc_affine_kernel(%arg0: memref<2x9x9x3xf32>, %arg1: memref<3x3x3x4xf32>, %arg2: memref<2x4x4x4xf32>) kernel {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %c0 = arith.constant 0 : index
      %0 = arith.addi %c0, %block_id_x : index
      %1 = arith.addi %c0, %thread_id_x : index
      affine.for %arg3 = 0 to 4 {
        affine.for %arg4 = 0 to 4 {
          affine.for %arg5 = 0 to 3 {
            affine.for %arg6 = 0 to 3 {
              affine.for %arg7 = 0 to 3 {
                %2 = affine.apply #map(%1, %arg5)
                %3 = affine.apply #map(%arg3, %arg6)
                %4 = affine.load %arg0[%0, %2, %3, %arg7] : memref<2x9x9x3xf32>
                %5 = affine.load %arg1[%arg5, %arg6, %arg7, %arg4] : memref<3x3x3x4xf32>
                %6 = affine.load %arg2[%0, %1, %arg3, %arg4] : memref<2x4x4x4xf32>
                %7 = arith.mulf %4, %5 : f32
                %8 = arith.addf %6, %7 : f32
                affine.store %8, %arg2[%0, %1, %arg3, %arg4] : memref<2x4x4x4xf32>
              }
            }
          }
        }
      }
      gpu.return
    }
  }
}
