// A causal convolution of five taps along each channel, followed by x / (1 + e^-x).
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @causal_conv(%x: memref<6x100xf32>, %taps: memref<6x5xf32>, %y: memref<6x100xf32>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c5 = arith.constant 5 : index
      %c100 = arith.constant 100 : index
      %zero = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      %t = gpu.thread_id x
      %channel = gpu.block_id x
      %inside = arith.cmpi ult, %t, %c100 : index
      scf.if %inside {
        %sum = scf.for %k = %c0 to %c5 step %c1 iter_args(%acc = %zero) -> f32 {
          %exists = arith.cmpi uge, %t, %k : index
          %v = scf.if %exists -> f32 {
            %at = arith.subi %t, %k : index
            %past = memref.load %x[%channel, %at] : memref<6x100xf32>
            scf.yield %past : f32
          } else {
            scf.yield %zero : f32
          }
          %w = memref.load %taps[%channel, %k] : memref<6x5xf32>
          %next = math.fma %v, %w, %acc : f32
          scf.yield %next : f32
        }
        %minus = arith.negf %sum : f32
        %e = math.exp %minus : f32
        %d = arith.addf %e, %one : f32
        %r = arith.divf %sum, %d : f32
        memref.store %r, %y[%channel, %t] : memref<6x100xf32>
      }
      gpu.return
    }
  }
}
