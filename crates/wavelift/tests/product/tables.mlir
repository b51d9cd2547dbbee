// A template: tables.rs fills in the long table and the stores of %r0 to %r11.
gpu.module @kernels {
  memref.global "private" constant @short : memref<3xi32> = dense<[7, 8, 9]>
  memref.global "private" constant @long : memref<140000xi32> = dense<"0xELEMENTS">
  memref.global "private" constant @nines : memref<140000xi32> = dense<9>
  memref.global "private" constant @bytes : memref<7xi8> = dense<[1, 2, 3, -6, 5, 6, 7]>
  memref.global "private" constant @flags : memref<4xi1> = dense<[true, false, true, true]>
  memref.global "private" constant @halves : memref<4xf16, 4> = dense<[1.0, -2.0, 0.5, -0.0]>
  memref.global "private" constant @doubles : memref<4xf64, #gpu.address_space<global>> = dense<[1.5, -2.0, 1.0e300, 0.0]>
  memref.global "private" constant @pairs : memref<3x2xi32> = dense<[[10, 11], [20, 21], [30, 31]]>
  memref.global "private" constant @empty : memref<0xi32> = dense<>

  gpu.func @few(%out: memref<3xi32>) kernel {
    %i = gpu.thread_id x
    %one = arith.constant 1 : index
    %short = memref.get_global @short : memref<3xi32>
    %x = memref.load %short[%i] : memref<3xi32>
    memref.store %x, %out[%i] : memref<3xi32>
    gpu.return
  }

  gpu.func @tables(%out: memref<64x12xi32>, %uniform: index) kernel {
    %i = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %mod3 = affine.apply affine_map<()[i] -> (i mod 3)>()[%i]
    %mod4 = affine.apply affine_map<()[i] -> (i mod 4)>()[%i]
    // A scalar load of a table is safe even after a store.
    memref.store %zero, %out[%i, %c0] : memref<64x12xi32>

    %bytes = memref.get_global @bytes : memref<7xi8>
    %long = memref.get_global @long : memref<140000xi32>
    %r0 = affine.load %long[symbol(%i) * 2222] : memref<140000xi32>
    %r1 = affine.load %long[symbol(%i) + 139936] : memref<140000xi32>
    %r2 = memref.load %long[%uniform] : memref<140000xi32>
    %r3 = affine.load %long[139999] : memref<140000xi32>

    %four = vector.load %bytes[%mod4] : memref<7xi8>, vector<4xi8>
    %word = vector.bitcast %four : vector<4xi8> to vector<1xi32>
    %r4 = vector.extract %word[0] : i32 from vector<1xi32>

    %flags = memref.get_global @flags : memref<4xi1>
    %flag = memref.load %flags[%mod4] : memref<4xi1>
    %r5 = arith.extui %flag : i1 to i32

    %halves = memref.get_global @halves : memref<4xf16, 4>
    %half = memref.load %halves[%mod4] : memref<4xf16, 4>
    %half_bits = arith.bitcast %half : f16 to i16
    %r6 = arith.extui %half_bits : i16 to i32

    %doubles = memref.get_global @doubles : memref<4xf64, #gpu.address_space<global>>
    %double = vector.load %doubles[%mod4] : memref<4xf64, #gpu.address_space<global>>, vector<1xf64>
    %dwords = vector.bitcast %double : vector<1xf64> to vector<2xi32>
    %r7 = vector.extract %dwords[1] : i32 from vector<2xi32>

    %pairs = memref.get_global @pairs : memref<3x2xi32>
    %row = memref.subview %pairs[%mod3, 0] [1, 2] [1, 1] : memref<3x2xi32> to memref<2xi32, strided<[1], offset: ?>>
    %r8 = memref.load %row[%c1] : memref<2xi32, strided<[1], offset: ?>>

    %nines = memref.get_global @nines : memref<140000xi32>
    %is_second = arith.cmpi eq, %mod4, %c1 : index
    %either = arith.select %is_second, %nines, %long : memref<140000xi32>
    %r9 = memref.load %either[%i] : memref<140000xi32>

    %r10 = scf.for %k = %c0 to %i step %c1 iter_args(%sum = %zero) -> i32 {
      %again = memref.get_global @long : memref<140000xi32>
      %x = memref.load %again[%k] : memref<140000xi32>
      %next = arith.addi %sum, %x : i32
      scf.yield %next : i32
    }

    %empty = memref.get_global @empty : memref<0xi32>
    %size = memref.dim %empty, %c0 : memref<0xi32>
    %r11 = arith.index_cast %size : index to i32
    STORES
    gpu.return
  }
}
