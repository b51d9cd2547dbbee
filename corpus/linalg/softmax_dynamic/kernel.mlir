// Softmax in five launches, with sizes known only at launch.
#map = affine_map<()[s0] -> (s0 ceildiv 4)>
#map1 = affine_map<()[s0] -> (s0 ceildiv 8)>
#map2 = affine_map<()[s0] -> (s0 * 4)>
#map3 = affine_map<()[s0] -> (s0 * 8)>
module attributes {gpu.container_module} {
  func.func @softmax_dynamic(%arg0: memref<?x?xf32>, %arg1: memref<?x?xf32>) {
    %c8 = arith.constant 8 : index
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
    %alloc = memref.alloc(%dim) : memref<?xf32>
    %alloc_1 = memref.alloc(%dim) : memref<?xf32>
    %0 = affine.apply #map()[%dim]
    gpu.launch_func  @softmax_dynamic_kernel::@softmax_dynamic_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %cst_0 : f32, %alloc_1 : memref<?xf32>)
    gpu.launch_func  @softmax_dynamic_kernel_0::@softmax_dynamic_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %cst : f32, %alloc : memref<?xf32>)
    %dim_2 = memref.dim %arg0, %c1 : memref<?x?xf32>
    gpu.launch_func  @softmax_dynamic_kernel_1::@softmax_dynamic_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %arg0 : memref<?x?xf32>, %alloc : memref<?xf32>, %c0 : index, %dim_2 : index, %c1 : index)
    gpu.launch_func  @softmax_dynamic_kernel_2::@softmax_dynamic_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %arg0 : memref<?x?xf32>, %alloc : memref<?xf32>, %alloc_1 : memref<?xf32>, %c0 : index, %dim_2 : index, %c1 : index)
    %1 = affine.apply #map1()[%dim_2]
    gpu.launch_func  @softmax_dynamic_kernel_3::@softmax_dynamic_kernel blocks in (%0, %1, %c1) threads in (%c4, %c8, %c1)  args(%dim : index, %dim_2 : index, %arg0 : memref<?x?xf32>, %alloc : memref<?xf32>, %alloc_1 : memref<?xf32>, %arg1 : memref<?x?xf32>)
    return
  }
  gpu.module @softmax_dynamic_kernel {
    gpu.func @softmax_dynamic_kernel(%arg0: index, %arg1: f32, %arg2: memref<?xf32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map2()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        memref.store %arg1, %arg2[%1] : memref<?xf32>
      }
      gpu.return
    }
  }
  gpu.module @softmax_dynamic_kernel_0 {
    gpu.func @softmax_dynamic_kernel(%arg0: index, %arg1: f32, %arg2: memref<?xf32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map2()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        memref.store %arg1, %arg2[%1] : memref<?xf32>
      }
      gpu.return
    }
  }
  gpu.module @softmax_dynamic_kernel_1 {
    gpu.func @softmax_dynamic_kernel(%arg0: index, %arg1: memref<?x?xf32>, %arg2: memref<?xf32>, %arg3: index, %arg4: index, %arg5: index) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map2()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        scf.for %arg6 = %arg3 to %arg4 step %arg5 {
          %3 = memref.load %arg1[%1, %arg6] : memref<?x?xf32>
          %4 = memref.load %arg2[%1] : memref<?xf32>
          %5 = arith.maximumf %3, %4 : f32
          memref.store %5, %arg2[%1] : memref<?xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @softmax_dynamic_kernel_2 {
    gpu.func @softmax_dynamic_kernel(%arg0: index, %arg1: memref<?x?xf32>, %arg2: memref<?xf32>, %arg3: memref<?xf32>, %arg4: index, %arg5: index, %arg6: index) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map2()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        scf.for %arg7 = %arg4 to %arg5 step %arg6 {
          %3 = memref.load %arg1[%1, %arg7] : memref<?x?xf32>
          %4 = memref.load %arg2[%1] : memref<?xf32>
          %5 = memref.load %arg3[%1] : memref<?xf32>
          %6 = arith.subf %3, %4 : f32
          %7 = math.exp %6 : f32
          %8 = arith.addf %7, %5 : f32
          memref.store %8, %arg3[%1] : memref<?xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @softmax_dynamic_kernel_3 {
    gpu.func @softmax_dynamic_kernel(%arg0: index, %arg1: index, %arg2: memref<?x?xf32>, %arg3: memref<?xf32>, %arg4: memref<?xf32>, %arg5: memref<?x?xf32>) kernel attributes {known_block_size = array<i32: 4, 8, 1>} {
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
        %7 = memref.load %arg2[%2, %3] : memref<?x?xf32>
        %8 = memref.load %arg3[%2] : memref<?xf32>
        %9 = memref.load %arg4[%2] : memref<?xf32>
        %10 = arith.subf %7, %8 : f32
        %11 = math.exp %10 : f32
        %12 = arith.divf %11, %9 : f32
        memref.store %12, %arg5[%2, %3] : memref<?x?xf32>
      }
      gpu.return
    }
  }
}
