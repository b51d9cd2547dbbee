// base^exponent modulo an odd 63-bit number by Montgomery multiplication, and a 64-bit gcd by Euclid.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @montgomery(%a: i64, %b: i64, %modulus: i64, %inverse: i64) -> i64 {
      %low, %high = arith.mului_extended %a, %b : i64
      %m = arith.muli %low, %inverse : i64
      %m_low, %m_high = arith.mului_extended %m, %modulus : i64
      %zero, %carry = arith.addui_extended %low, %m_low : i64, i1
      %one = arith.extui %carry : i1 to i64
      %part = arith.addi %high, %m_high : i64
      %sum = arith.addi %part, %one : i64
      %less = arith.subi %sum, %modulus : i64
      %reduced = arith.minui %sum, %less : i64
      func.return %reduced : i64
    }
    gpu.func @modular_power(%bases: memref<64xi64>, %exponents: memref<64xi32>, %modulus: i64, %inverse: i64, %r_squared: i64,
                            %powers: memref<64xi64>, %divisors: memref<64xi64>)
        kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0_i32 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %c0_i64 = arith.constant 0 : i64
      %c1_i64 = arith.constant 1 : i64
      %gid = gpu.global_id x
      %base = memref.load %bases[%gid] : memref<64xi64>
      %exponent = memref.load %exponents[%gid] : memref<64xi32>
      %first = func.call @montgomery(%base, %r_squared, %modulus, %inverse) : (i64, i64, i64, i64) -> i64
      %end:3 = scf.while (%e = %exponent, %square = %first, %product = %c1_i64) : (i32, i64, i64) -> (i32, i64, i64) {
        %more = arith.cmpi ne, %e, %c0_i32 : i32
        scf.condition(%more) %e, %square, %product : i32, i64, i64
      } do {
      ^bb0(%e: i32, %square: i64, %product: i64):
        %bit = arith.trunci %e : i32 to i1
        %grown = scf.if %bit -> i64 {
          %p = func.call @montgomery(%product, %square, %modulus, %inverse) : (i64, i64, i64, i64) -> i64
          scf.yield %p : i64
        } else {
          scf.yield %product : i64
        }
        %squared = func.call @montgomery(%square, %square, %modulus, %inverse) : (i64, i64, i64, i64) -> i64
        %rest = arith.shrui %e, %c1_i32 : i32
        scf.yield %rest, %squared, %grown : i32, i64, i64
      }
      memref.store %end#2, %powers[%gid] : memref<64xi64>
      %gcd:2 = scf.while (%a = %base, %b = %end#2) : (i64, i64) -> (i64, i64) {
        %more = arith.cmpi ne, %b, %c0_i64 : i64
        scf.condition(%more) %a, %b : i64, i64
      } do {
      ^bb0(%a: i64, %b: i64):
        %r = arith.remui %a, %b : i64
        scf.yield %b, %r : i64, i64
      }
      memref.store %gcd#0, %divisors[%gid] : memref<64xi64>
      gpu.return
    }
  }
}
