// The larger root of a quadratic in f64, correctly rounded at each step, and that root in narrower types. Some inputs are huge or subnormal.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @quadratic_f64(%terms: memref<3x128xf64>, %roots: memref<128xf64>, %singles: memref<128xf32>, %floors: memref<128xi64>, %inverses: memref<128xf32>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %four = arith.constant 4.0 : f64
      %limit = arith.constant 1.0e18 : f64
      %three = arith.constant 3.0 : f32
      %i = gpu.thread_id x
      %a = memref.load %terms[%c0, %i] : memref<3x128xf64>
      %b = memref.load %terms[%c1, %i] : memref<3x128xf64>
      %c = memref.load %terms[%c2, %i] : memref<3x128xf64>
      %bb = arith.mulf %b, %b : f64
      %ac = arith.mulf %a, %c : f64
      %ac4 = arith.mulf %ac, %four : f64
      %discriminant = arith.subf %bb, %ac4 : f64
      %spread = math.sqrt %discriminant : f64
      %above = arith.subf %spread, %b : f64
      %below = arith.addf %a, %a : f64
      %root = arith.divf %above, %below : f64
      memref.store %root, %roots[%i] : memref<128xf64>
      %single = arith.truncf %root : f64 to f32
      memref.store %single, %singles[%i] : memref<128xf32>
      %bottom = arith.negf %limit : f64
      %raised = arith.maxnumf %root, %bottom : f64
      %bounded = arith.minnumf %raised, %limit : f64
      %whole = math.floor %bounded : f64
      %integer = arith.fptosi %whole : f64 to i64
      memref.store %integer, %floors[%i] : memref<128xi64>
      %inverse = arith.divf %three, %single : f32
      memref.store %inverse, %inverses[%i] : memref<128xf32>
      gpu.return
    }
  }
}
