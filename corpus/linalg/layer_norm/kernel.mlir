// Layer normalisation in five launches.
#map = affine_map<()[s0] -> (s0 ceildiv 4)>
#map1 = affine_map<()[s0] -> (s0 * 4)>
module attributes {gpu.container_module} {
  func.func @layer_norm(%arg0: memref<?x16xf32>, %arg1: memref<16xf32>, %arg2: memref<?x16xf32>) {
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %c1 = arith.constant 1 : index
    %cst = arith.constant 9.99999974E-6 : f32
    %cst_0 = arith.constant 6.250000e-02 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x16xf32>
    %alloc = memref.alloc(%dim) : memref<?xf32>
    %alloc_2 = memref.alloc(%dim) : memref<?xf32>
    %0 = affine.apply #map()[%dim]
    gpu.launch_func  @layer_norm_kernel::@layer_norm_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %cst_1 : f32, %alloc_2 : memref<?xf32>)
    gpu.launch_func  @layer_norm_kernel_0::@layer_norm_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %cst_1 : f32, %alloc : memref<?xf32>)
    gpu.launch_func  @layer_norm_kernel_1::@layer_norm_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %arg0 : memref<?x16xf32>, %alloc : memref<?xf32>, %cst_0 : f32, %c0 : index, %c16 : index, %c1 : index)
    gpu.launch_func  @layer_norm_kernel_2::@layer_norm_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c1, %c1)  args(%dim : index, %arg0 : memref<?x16xf32>, %alloc : memref<?xf32>, %alloc_2 : memref<?xf32>, %c0 : index, %c16 : index, %c1 : index)
    gpu.launch_func  @layer_norm_kernel_3::@layer_norm_kernel blocks in (%0, %c1, %c1) threads in (%c4, %c16, %c1)  args(%dim : index, %c16 : index, %arg0 : memref<?x16xf32>, %alloc : memref<?xf32>, %alloc_2 : memref<?xf32>, %arg1 : memref<16xf32>, %cst_0 : f32, %cst : f32, %arg2 : memref<?x16xf32>)
    return
  }
  gpu.module @layer_norm_kernel {
    gpu.func @layer_norm_kernel(%arg0: index, %arg1: f32, %arg2: memref<?xf32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        memref.store %arg1, %arg2[%1] : memref<?xf32>
      }
      gpu.return
    }
  }
  gpu.module @layer_norm_kernel_0 {
    gpu.func @layer_norm_kernel(%arg0: index, %arg1: f32, %arg2: memref<?xf32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        memref.store %arg1, %arg2[%1] : memref<?xf32>
      }
      gpu.return
    }
  }
  gpu.module @layer_norm_kernel_1 {
    gpu.func @layer_norm_kernel(%arg0: index, %arg1: memref<?x16xf32>, %arg2: memref<?xf32>, %arg3: f32, %arg4: index, %arg5: index, %arg6: index) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        scf.for %arg7 = %arg4 to %arg5 step %arg6 {
          %3 = memref.load %arg1[%1, %arg7] : memref<?x16xf32>
          %4 = memref.load %arg2[%1] : memref<?xf32>
          %5 = math.fma %3, %arg3, %4 : f32
          memref.store %5, %arg2[%1] : memref<?xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @layer_norm_kernel_2 {
    gpu.func @layer_norm_kernel(%arg0: index, %arg1: memref<?x16xf32>, %arg2: memref<?xf32>, %arg3: memref<?xf32>, %arg4: index, %arg5: index, %arg6: index) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        scf.for %arg7 = %arg4 to %arg5 step %arg6 {
          %3 = memref.load %arg1[%1, %arg7] : memref<?x16xf32>
          %4 = memref.load %arg2[%1] : memref<?xf32>
          %5 = memref.load %arg3[%1] : memref<?xf32>
          %6 = arith.subf %3, %4 : f32
          %7 = math.fma %6, %6, %5 : f32
          memref.store %7, %arg3[%1] : memref<?xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @layer_norm_kernel_3 {
    gpu.func @layer_norm_kernel(%arg0: index, %arg1: index, %arg2: memref<?x16xf32>, %arg3: memref<?xf32>, %arg4: memref<?xf32>, %arg5: memref<16xf32>, %arg6: f32, %arg7: f32, %arg8: memref<?x16xf32>) kernel attributes {known_block_size = array<i32: 4, 16, 1>} {
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      %3 = arith.cmpi ult, %thread_id_y, %arg1 : index
      %4 = arith.andi %2, %3 : i1
      scf.if %4 {
        %5 = memref.load %arg2[%1, %thread_id_y] : memref<?x16xf32>
        %6 = memref.load %arg3[%1] : memref<?xf32>
        %7 = memref.load %arg4[%1] : memref<?xf32>
        %8 = memref.load %arg5[%thread_id_y] : memref<16xf32>
        %9 = arith.subf %5, %6 : f32
        %10 = math.fma %7, %arg6, %arg7 : f32
        %11 = math.rsqrt %10 : f32
        %12 = arith.mulf %9, %11 : f32
        %13 = arith.mulf %12, %8 : f32
        memref.store %13, %arg8[%1, %thread_id_y] : memref<?x16xf32>
      }
      gpu.return
    }
  }
}
