// Sum pooling of integers with dynamic sizes, in the affine dialect.
#map = affine_map<(d0, d1) -> (d0 * 2 + d1)>
module attributes {gpu.container_module} {
  func.func @pool_sum_affine(%arg0: memref<?x?x?x?xi32>, %arg1: memref<2x2xi32>, %arg2: memref<?x?x?x?xi32>) {
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?x?x?xi32>
    %dim_0 = memref.dim %arg0, %c1 : memref<?x?x?x?xi32>
    %0 = arith.subi %dim, %c0 : index
    %1 = arith.subi %dim_0, %c0 : index
    gpu.launch_func  @pool_sum_affine_kernel::@pool_sum_affine_kernel blocks in (%0, %c1, %c1) threads in (%1, %c1, %c1)  args(%arg2 : memref<?x?x?x?xi32>, %arg0 : memref<?x?x?x?xi32>)
    return
  }
  gpu.module @pool_sum_affine_kernel {
    gpu.func @pool_sum_affine_kernel(%arg0: memref<?x?x?x?xi32>, %arg1: memref<?x?x?x?xi32>) kernel {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %c0 = arith.constant 0 : index
      %c3 = arith.constant 3 : index
      %dim = memref.dim %arg0, %c3 : memref<?x?x?x?xi32>
      %c2 = arith.constant 2 : index
      %dim_0 = memref.dim %arg0, %c2 : memref<?x?x?x?xi32>
      %0 = arith.addi %c0, %block_id_x : index
      %1 = arith.addi %c0, %thread_id_x : index
      affine.for %arg2 = 0 to %dim_0 {
        affine.for %arg3 = 0 to %dim {
          affine.for %arg4 = 0 to 2 {
            affine.for %arg5 = 0 to 2 {
              %2 = affine.apply #map(%arg2, %arg4)
              %3 = affine.apply #map(%arg3, %arg5)
              %4 = affine.load %arg1[%0, %1, %2, %3] : memref<?x?x?x?xi32>
              %5 = affine.load %arg0[%0, %1, %arg2, %arg3] : memref<?x?x?x?xi32>
              %6 = arith.addi %5, %4 : i32
              affine.store %6, %arg0[%0, %1, %arg2, %arg3] : memref<?x?x?x?xi32>
            }
          }
        }
      }
      gpu.return
    }
  }
}
