// A batched matrix product whose sizes are known only at launch.
#map = affine_map<()[s0] -> (s0 ceildiv 4)>
#map1 = affine_map<()[s0] -> (s0 ceildiv 8)>
#map2 = affine_map<()[s0] -> (s0 * 4)>
#map3 = affine_map<()[s0] -> (s0 * 8)>
module attributes {gpu.container_module} {
  func.func @batch_matmul_dynamic(%arg0: memref<?x?x?xf32>, %arg1: memref<?x?x?xf32>, %arg2: memref<?x?x?xf32>) {
    %c8 = arith.constant 8 : index
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?x?xf32>
    %dim_0 = memref.dim %arg0, %c1 : memref<?x?x?xf32>
    %dim_1 = memref.dim %arg0, %c2 : memref<?x?x?xf32>
    %dim_2 = memref.dim %arg1, %c2 : memref<?x?x?xf32>
    %0 = affine.apply #map()[%dim_0]
    %1 = affine.apply #map1()[%dim_2]
    gpu.launch_func  @batch_matmul_dynamic_kernel::@batch_matmul_dynamic_kernel blocks in (%dim, %0, %1) threads in (%c1, %c4, %c8)  args(%dim : index, %dim_0 : index, %dim_2 : index, %arg0 : memref<?x?x?xf32>, %arg1 : memref<?x?x?xf32>, %arg2 : memref<?x?x?xf32>, %c0 : index, %dim_1 : index, %c1 : index)
    return
  }
  gpu.module @batch_matmul_dynamic_kernel {
    gpu.func @batch_matmul_dynamic_kernel(%arg0: index, %arg1: index, %arg2: index, %arg3: memref<?x?x?xf32>, %arg4: memref<?x?x?xf32>, %arg5: memref<?x?x?xf32>, %arg6: index, %arg7: index, %arg8: index) kernel attributes {known_block_size = array<i32: 1, 4, 8>} {
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %block_id_z = gpu.block_id  z
      %thread_id_y = gpu.thread_id  y
      %thread_id_z = gpu.thread_id  z
      %0 = affine.apply #map2()[%block_id_y]
      %1 = affine.apply #map3()[%block_id_z]
      %2 = arith.addi %thread_id_y, %0 : index
      %3 = arith.addi %thread_id_z, %1 : index
      %4 = arith.cmpi ult, %block_id_x, %arg0 : index
      %5 = arith.cmpi ult, %2, %arg1 : index
      %6 = arith.andi %4, %5 : i1
      %7 = arith.cmpi ult, %3, %arg2 : index
      %8 = arith.andi %6, %7 : i1
      scf.if %8 {
        scf.for %arg9 = %arg6 to %arg7 step %arg8 {
          %9 = memref.load %arg3[%block_id_x, %2, %arg9] : memref<?x?x?xf32>
          %10 = memref.load %arg4[%block_id_x, %arg9, %3] : memref<?x?x?xf32>
          %11 = memref.load %arg5[%block_id_x, %2, %3] : memref<?x?x?xf32>
          %12 = arith.mulf %9, %10 : f32
          %13 = arith.addf %11, %12 : f32
          memref.store %13, %arg5[%block_id_x, %2, %3] : memref<?x?x?xf32>
        }
      }
      gpu.return
    }
  }
}
