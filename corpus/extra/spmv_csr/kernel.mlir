// y = alpha * A * x + y for a sparse matrix in compressed rows: f16 entries, u16 columns, f64 sums.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @spmv_csr(%starts: memref<129xi32>, %columns: memref<900xi16>, %entries: memref<900xf16>,
                       %x: memref<200xf32>, %alpha: f64, %y: memref<128xf64>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f64
      %row = gpu.global_id x
      %next_row = arith.addi %row, %c1 : index
      %first = memref.load %starts[%row] : memref<129xi32>
      %last = memref.load %starts[%next_row] : memref<129xi32>
      %begin = arith.index_cast %first : i32 to index
      %end = arith.index_cast %last : i32 to index
      %dot = scf.for %k = %begin to %end step %c1 iter_args(%sum = %zero) -> f64 {
        %column = memref.load %columns[%k] : memref<900xi16>
        %j = arith.index_castui %column : i16 to index
        %entry = memref.load %entries[%k] : memref<900xf16>
        %factor = memref.load %x[%j] : memref<200xf32>
        %a = arith.extf %entry : f16 to f64
        %b = arith.extf %factor : f32 to f64
        %more = math.fma %a, %b, %sum : f64
        scf.yield %more : f64
      }
      %old = memref.load %y[%row] : memref<128xf64>
      %scaled = arith.mulf %alpha, %dot : f64
      %new = arith.addf %scaled, %old : f64
      memref.store %new, %y[%row] : memref<128xf64>
      gpu.return
    }
  }
}
