// A 2-D convolution whose sizes are known only at launch.
#map = affine_map<()[s0] -> (s0 ceildiv 4)>
#map1 = affine_map<()[s0] -> (s0 ceildiv 8)>
#map2 = affine_map<()[s0] -> (s0 * 4)>
#map3 = affine_map<()[s0] -> (s0 * 8)>
#map4 = affine_map<(d0)[s0] -> (d0 + s0)>
module attributes {gpu.container_module} {
  func.func @conv_dynamic(%arg0: memref<?x?xf32>, %arg1: memref<?x?xf32>, %arg2: memref<?x?xf32>) {
    %c8 = arith.constant 8 : index
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg1, %c0 : memref<?x?xf32>
    %dim_0 = memref.dim %arg1, %c1 : memref<?x?xf32>
    %dim_1 = memref.dim %arg2, %c0 : memref<?x?xf32>
    %dim_2 = memref.dim %arg2, %c1 : memref<?x?xf32>
    %0 = affine.apply #map()[%dim_1]
    %1 = affine.apply #map1()[%dim_2]
    gpu.launch_func  @conv_dynamic_kernel::@conv_dynamic_kernel blocks in (%0, %1, %c1) threads in (%c4, %c8, %c1)  args(%dim_1 : index, %dim_2 : index, %arg0 : memref<?x?xf32>, %arg1 : memref<?x?xf32>, %arg2 : memref<?x?xf32>, %c0 : index, %dim_0 : index, %c1 : index, %dim : index)
    return
  }
  gpu.module @conv_dynamic_kernel {
    gpu.func @conv_dynamic_kernel(%arg0: index, %arg1: index, %arg2: memref<?x?xf32>, %arg3: memref<?x?xf32>, %arg4: memref<?x?xf32>, %arg5: index, %arg6: index, %arg7: index, %arg8: index) kernel attributes {known_block_size = array<i32: 4, 8, 1>} {
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map2()[%block_id_x]
      %1 = affine.apply #map3()[%block_id_y]
      %2 = arith.addi %thread_id_x, %0 : index
      %3 = arith.addi %thread_id_y, %1 : index
      %4 = arith.cmpi ult, %2, %arg0 : index
      %5 = arith.cmpi ult, %3, %arg1 : index
      %6 = arith.andi %4, %5 : i1
      scf.if %6 {
        scf.for %arg9 = %arg5 to %arg8 step %arg7 {
          scf.for %arg10 = %arg5 to %arg6 step %arg7 {
            %7 = affine.apply #map4(%arg9)[%2]
            %8 = affine.apply #map4(%arg10)[%3]
            %9 = memref.load %arg2[%7, %8] : memref<?x?xf32>
            %10 = memref.load %arg3[%arg9, %arg10] : memref<?x?xf32>
            %11 = memref.load %arg4[%2, %3] : memref<?x?xf32>
            %12 = arith.mulf %9, %10 : f32
            %13 = arith.addf %11, %12 : f32
            memref.store %13, %arg4[%2, %3] : memref<?x?xf32>
          }
        }
      }
      gpu.return
    }
  }
}
