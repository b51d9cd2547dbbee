// The kernels of `wavelift selftest`. Each has 256 threads, and leans on one part of the hardware.
!words = memref<256xi32>
!floats = memref<256xf32>
!bytes = memref<256xi8>
!tile = memref<128xi32, #gpu.address_space<workgroup>>
!table = memref<64xi32, #gpu.address_space<private>>

gpu.module @selftest {
  // The ids that a wave starts with, in a grid and a block of three dimensions.
  gpu.func @thread_ids(%in: !words, %out: !words) kernel {
    %x = gpu.global_id x
    %y = gpu.global_id y
    %z = gpu.global_id z
    %depth = gpu.grid_dim z
    %i = affine.apply affine_map<(x, y, z) -> (x + y * 8 + z * 64)>(%x, %y, %z)
    %word = memref.load %in[%i] : !words
    %blocks = arith.index_cast %depth : index to i32
    %r = arith.addi %word, %blocks : i32
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // Each block reverses its words through workgroup memory.
  gpu.func @barrier(%in: !words, %out: !words) workgroup(%tile: !tile) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %t = gpu.thread_id x
    memref.store %x, %tile[%t] : !tile
    gpu.barrier
    %mirror = affine.apply affine_map<(t) -> (127 - t)>(%t)
    %r = memref.load %tile[%mirror] : !tile
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // Lanes leave a loop at different times: it counts the set bits.
  gpu.func @divergent_loop(%in: !words, %out: !words) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %r:2 = scf.while (%v = %x, %n = %zero) : (i32, i32) -> (i32, i32) {
      %more = arith.cmpi ne, %v, %zero : i32
      scf.condition(%more) %v, %n : i32, i32
    } do {
    ^body(%v: i32, %n: i32):
      %less = arith.subi %v, %one : i32
      %rest = arith.andi %v, %less : i32
      %count = arith.addi %n, %one : i32
      scf.yield %rest, %count : i32, i32
    }
    memref.store %r#1, %out[%i] : !words
    gpu.return
  }

  // An array of one thread, at an index that is known only at run time.
  gpu.func @private_memory(%in: !words, %out: !words) private(%table: !table) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    scf.for %j = %c0 to %c64 step %c1 {
      %factor = arith.index_cast %j : index to i32
      %product = arith.muli %x, %factor : i32
      memref.store %product, %table[%j] : !table
    }
    %wide = arith.index_castui %x : i32 to index
    %at = arith.remui %wide, %c64 : index
    %r = memref.load %table[%at] : !table
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // Neighbouring lanes exchange their words.
  gpu.func @shuffle(%in: !words, %out: !words) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %one = arith.constant 1 : i32
    %size = gpu.subgroup_size : index
    %width = arith.index_cast %size : index to i32
    %r, %valid = gpu.shuffle xor %x, %one, %width : i32
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // Division goes through the approximate reciprocal, and must still be exact.
  gpu.func @integer_division(%in: !words, %out: !words) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %index = arith.index_cast %i : index to i32
    %three = arith.constant 3 : i32
    %divisor = arith.addi %index, %three : i32
    %r = arith.divui %x, %divisor : i32
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // A correctly rounded square root and division, with a subnormal result.
  gpu.func @float_division(%in: !words, %out: !words) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %f = arith.uitofp %x : i32 to f32
    %root = math.sqrt %f : f32
    %tiny = arith.constant 0x00800000 : f32
    %quotient = arith.divf %tiny, %root : f32
    %r = arith.bitcast %quotient : f32 to i32
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // The maximum keeps a NaN, which 0 / 0 gives some threads.
  gpu.func @ieee_maximum(%in: !words, %out: !words) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %mask = arith.constant 3 : i32
    %low = arith.andi %x, %mask : i32
    %a = arith.uitofp %low : i32 to f32
    %one_or_nan = arith.divf %a, %a : f32
    %two = arith.constant 2.0 : f32
    %first = arith.maximumf %one_or_nan, %two : f32
    %max = arith.maximumf %first, %a : f32
    %is_nan = arith.cmpf uno, %max, %max : f32
    %is_a = arith.cmpf oeq, %max, %a : f32
    %kept = arith.extui %is_a : i1 to i32
    %r = arith.select %is_nan, %x, %kept : i32
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // A buffer load outside its buffer gives 0.
  gpu.func @buffer_bounds(%in: !words, %out: !words) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %mask = arith.constant 511 : i32
    %at = arith.andi %x, %mask : i32
    %r = amdgpu.raw_buffer_load {boundsCheck = true} %in[%at] : !words, i32 -> i32
    memref.store %r, %out[%i] : !words
    gpu.return
  }

  // Every thread updates the same two words.
  gpu.func @integer_atomics(%in: !words, %out: !words) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %sum = arith.constant 0 : index
    %max = arith.constant 1 : index
    %0 = memref.atomic_rmw addi %x, %out[%sum] : (i32, !words) -> i32
    %1 = memref.atomic_rmw maxu %x, %out[%max] : (i32, !words) -> i32
    gpu.return
  }

  // The sum is exact in any order. `maximumf` is a compare-and-swap loop everywhere.
  gpu.func @float_atomics(%in: !words, %out: !floats) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %sum = arith.constant 0 : index
    %max = arith.constant 1 : index
    %byte = arith.trunci %x : i32 to i8
    %f = arith.uitofp %byte : i8 to f32
    %0 = memref.atomic_rmw addf %f, %out[%sum] : (f32, !floats) -> f32
    %1 = memref.atomic_rmw maximumf %f, %out[%max] : (f32, !floats) -> f32
    gpu.return
  }

  // Bytes of one dword are updated at once, and leave each other intact.
  gpu.func @byte_atomics(%in: !words, %out: !bytes) kernel {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : !words
    %c7 = arith.constant 7 : index
    %at = arith.remui %i, %c7 : index
    %byte = arith.trunci %x : i32 to i8
    %0 = memref.atomic_rmw addi %byte, %out[%at] : (i8, !bytes) -> i8
    gpu.return
  }
}
