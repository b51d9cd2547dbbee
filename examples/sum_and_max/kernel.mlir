// Adds the first n values into result[0], and keeps the largest of them in result[1].
gpu.module @kernels {
  gpu.func @sum_and_max(%n: index, %values: memref<?xf32>, %result: memref<2xf32>) kernel {
    %sum = arith.constant 0 : index
    %max = arith.constant 1 : index
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %value = memref.load %values[%i] : memref<?xf32>
      %0 = memref.atomic_rmw addf %value, %result[%sum] : (f32, memref<2xf32>) -> f32
      %1 = memref.atomic_rmw maxnumf %value, %result[%max] : (f32, memref<2xf32>) -> f32
    }
    gpu.return
  }
}
