//! Vectors, views, buffers and structured control flow, on small examples with known answers.

use std::fmt::Write;

use wavelift_runtime::{Case, Element};

use crate::engine::{engines, report};
use crate::scalar::Scalar::I32;

/// What every example starts with. `%m` holds 0 to 23, and `%one` and `%two` are not constants.
const PRELUDE: &str = "
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %two = arith.addi %one, %one : index
    %i1 = arith.index_cast %one : index to i32
    %v = vector.load %m[%c1, %c0] : memref<4x6xi32>, vector<4xi32>
    %flat = memref.collapse_shape %m [[0, 1]] : memref<4x6xi32> into memref<24xi32>";

const GLOBALS: &str = r#"
    memref.global "private" constant @table : memref<2x2xi32> = dense<[[5, -6], [7, 8]]>
    memref.global "private" @shared : memref<4xi32, 3> = uninitialized
    func.func @shared_cell() -> memref<4xi32, 3> {
      %g = memref.get_global @shared : memref<4xi32, 3>
      return %g : memref<4xi32, 3>
    }"#;

/// Each defines `%r`: an `i32` if one value is expected, and otherwise a vector of them.
#[rustfmt::skip]
const EXAMPLES: &[(&str, &[i32])] = &[
    ("%table = memref.get_global @table : memref<2x2xi32> %own = memref.alloca() : memref<2x2xi32>
      memref.store %i1, %own[%one, %c0] : memref<2x2xi32>
      %is_one = arith.cmpi eq, %one, %c1 : index
      %first = arith.select %is_one, %table, %own : memref<2x2xi32>
      %second = arith.select %is_one, %own, %table : memref<2x2xi32>
      %a = memref.load %first[%one, %c0] : memref<2x2xi32>
      %b = memref.load %second[%one, %c0] : memref<2x2xi32>
      %r = vector.from_elements %a, %b : vector<2xi32>", &[7, 1]),
    ("%rows = vector.type_cast %m : memref<4x6xi32> to memref<4x6xi32>
      %bytes = memref.alloca() : memref<64xi8> %zeros = arith.constant dense<0> : vector<64xi8>
      vector.store %zeros, %bytes[%c0] : memref<64xi8>, vector<64xi8>
      %tiles = memref.view %bytes[%c0][] : memref<64xi8> to memref<2xvector<2x3xi32>>
      %words = memref.view %bytes[%c0][] : memref<64xi8> to memref<16xi32>
      %tile = vector.load %rows[%one, %c1] : memref<4x6xi32>, vector<2x3xi32>
      memref.store %tile, %tiles[%one] : memref<2xvector<2x3xi32>>
      %copy = memref.alloca() : memref<2xvector<2x3xi32>>
      memref.copy %tiles, %copy : memref<2xvector<2x3xi32>> to memref<2xvector<2x3xi32>>
      %back = memref.load %copy[%one] : memref<2xvector<2x3xi32>>
      memref.store %back, %tiles[%c0] : memref<2xvector<2x3xi32>>
      %r = vector.load %words[%c0] : memref<16xi32>, vector<8xi32>", &[7, 8, 9, 0, 13, 14, 15, 0]),
    ("%square = memref.reinterpret_cast %flat to offset: [0], sizes: [2, 4], strides: [4, 1] : memref<24xi32> to memref<2x4xi32>
      %whole = vector.type_cast %square : memref<2x4xi32> to memref<vector<2x4xi32>>
      %t = memref.load %whole[] : memref<vector<2x4xi32>>
      %r = vector.extract %t[1] : vector<4xi32> from vector<2x4xi32>", &[4, 5, 6, 7]),
    // Bytes that stay in dwords: round a loop, through a branch and a shuffle, and to memory at an odd place.
    ("%first = vector.bitcast %v : vector<4xi32> to vector<16xi8>  %ones = arith.constant dense<1> : vector<16xi8>
      %turned = scf.for %i = %c0 to %two step %c1 iter_args(%old = %first) -> vector<16xi8> {
        %is_first = arith.cmpi eq, %i, %c0 : index
        %new = scf.if %is_first -> vector<16xi8> {
          %s = vector.shuffle %old, %ones [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19] : vector<16xi8>, vector<16xi8>
          scf.yield %s : vector<16xi8>
        } else { scf.yield %old : vector<16xi8> }
        scf.yield %new : vector<16xi8>
      }
      %bytes = memref.alloca() {alignment = 16} : memref<48xi8>
      vector.store %turned, %bytes[%one] : memref<48xi8>, vector<16xi8>
      %back = vector.load %bytes[%one] : memref<48xi8>, vector<16xi8>
      %c32 = arith.constant 32 : index
      vector.store %back, %bytes[%c32] : memref<48xi8>, vector<16xi8>
      %words = memref.view %bytes[%c32][] : memref<48xi8> to memref<4xi32>
      %r = vector.load %words[%c0] : memref<4xi32>, vector<4xi32>", &[7, 8, 9, 0x0101_0101]),
    // The same to every other byte, where one shuffle splits a dword and a sum reads another vector.
    ("%first = vector.bitcast %v : vector<4xi32> to vector<16xi8>  %ones = arith.constant dense<1> : vector<4xi8>
      %split = vector.shuffle %first, %first [0, 4, 8, 12] : vector<16xi8>, vector<16xi8>
      %sum = arith.addi %split, %ones : vector<4xi8>  %zeros = arith.constant dense<0> : vector<8xi8>
      %bytes = memref.alloca() {alignment = 8} : memref<8xi8>
      vector.store %zeros, %bytes[%c0] : memref<8xi8>, vector<8xi8>
      %even = memref.subview %bytes[0] [4] [2] : memref<8xi8> to memref<4xi8, strided<[2]>>
      %is_one = arith.cmpi eq, %one, %c1 : index
      %passed = scf.execute_region -> vector<4xi8> {
        cf.cond_br %is_one, ^goes, ^never
      ^never:
        ub.unreachable
      ^goes:
        scf.yield %sum : vector<4xi8>
      }
      affine.vector_store %passed, %even[0] : memref<4xi8, strided<[2]>>, vector<4xi8>
      %words = memref.view %bytes[%c0][] : memref<8xi8> to memref<2xi32>
      %r = vector.load %words[%c0] : memref<2xi32>, vector<2xi32>", &[0x8_0007, 0xa_0009]),
    ("%r = vector.extract %v[%two] : i32 from vector<4xi32>", &[8]),
    ("%r = vector.insert %i1, %v[%two] : i32 into vector<4xi32>", &[6, 7, 1, 9]),
    ("%w = vector.broadcast %i1 : i32 to vector<2xi32>
      %r = vector.shuffle %v, %w [5, 3, 0] : vector<4xi32>, vector<2xi32>", &[1, 9, 6]),
    ("%r = vector.reduction <mul>, %v, %i1 : vector<4xi32> into i32", &[3024]),
    ("%e, %o = vector.deinterleave %v : vector<4xi32> -> vector<2xi32>
      %r = vector.interleave %o, %e : vector<2xi32> -> vector<4xi32>", &[7, 6, 9, 8]),
    ("%s = vector.extract_strided_slice %v {offsets = [2], sizes = [2], strides = [1]} : vector<4xi32> to vector<2xi32>
      %r = vector.insert_strided_slice %s, %v {offsets = [1], strides = [1]} : vector<2xi32> into vector<4xi32>", &[6, 8, 9, 9]),
    ("%e:4 = vector.to_elements %v : vector<4xi32>
      %r = vector.from_elements %e#3, %e#0 : vector<2xi32>", &[9, 6]),
    ("%q = vector.shape_cast %v : vector<4xi32> to vector<2x2xi32>
      %b = vector.broadcast %q : vector<2x2xi32> to vector<3x2x2xi32>
      %r = vector.extract %b[2, %one] : vector<2xi32> from vector<3x2x2xi32>", &[8, 9]),
    ("%s = vector.step : vector<3xindex>
      %r = arith.index_cast %s : vector<3xindex> to vector<3xi32>", &[0, 1, 2]),
    ("%b = arith.trunci %v : vector<4xi32> to vector<4xi8>
      %h = vector.bitcast %b : vector<4xi8> to vector<2xi16>
      %r = arith.extui %h : vector<2xi16> to vector<2xi32>", &[0x0706, 0x0908]),
    ("%l = vector.bitcast %v : vector<4xi32> to vector<2xf64>
      %h = vector.bitcast %l : vector<2xf64> to vector<8xf16>
      %s = vector.shuffle %h, %h [1, 0, 6, 2] : vector<8xf16>, vector<8xf16>
      %r = vector.bitcast %s : vector<4xf16> to vector<2xi32>", &[0x6_0000, 0x7_0009]),
    ("%k = vector.create_mask %two : vector<8xi1>
      %b = vector.bitcast %k : vector<8xi1> to vector<1xi8>
      %n = vector.bitcast %b : vector<1xi8> to vector<8xi1>
      %x = arith.extui %n : vector<8xi1> to vector<8xi32>
      %y = vector.extract %b[0] : i8 from vector<1xi8>
      %z = arith.extui %y : i8 to i32
      %r = vector.reduction <add>, %x, %z : vector<8xi32> into i32", &[5]),
    ("%k = vector.create_mask %two : vector<4xi1>
      %end = arith.constant 22 : index
      %r = vector.maskedload %flat[%end], %k, %v : memref<24xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>", &[22, 23, 8, 9]),
    ("%k = vector.constant_mask [3] : vector<4xi1>
      %at = arith.constant dense<[-1, 4, 1, 99]> : vector<4xi8>
      vector.scatter %flat[%one] [%at], %k, %v : memref<24xi32>, vector<4xi8>, vector<4xi1>, vector<4xi32>
      %r = vector.gather %flat[%c1] [%at], %k, %v : memref<24xi32>, vector<4xi8>, vector<4xi1>, vector<4xi32> into vector<4xi32>", &[6, 7, 8, 9]),
    ("%k = vector.create_mask %one : vector<4xi1>
      vector.maskedstore %flat[%c1], %k, %v : memref<24xi32>, vector<4xi1>, vector<4xi32>
      %r = vector.load %flat[%c0] : memref<24xi32>, vector<3xi32>", &[0, 6, 2]),

    ("%s = memref.subview %m[%one, 1] [2, 2] [2, %two] : memref<4x6xi32> to memref<2x2xi32, strided<[12, ?], offset: ?>>
      %r = memref.load %s[%one, %c1] : memref<2x2xi32, strided<[12, ?], offset: ?>>", &[21]),
    ("%s = memref.subview %m[0, 4] [4, 1] [1, 1] : memref<4x6xi32> to memref<4xi32, strided<[6], offset: 4>>
      %r = memref.load %s[%two] : memref<4xi32, strided<[6], offset: 4>>", &[16]),
    ("%t = memref.transpose %m (i, j) -> (j, i) : memref<4x6xi32> to memref<6x4xi32, strided<[1, 6]>>
      %r = memref.load %t[%one, %two] : memref<6x4xi32, strided<[1, 6]>>", &[13]),
    ("%d = memref.cast %flat : memref<24xi32> to memref<?xi32>
      %eight = affine.apply affine_map<(d) -> (d * 8)>(%one)
      %e = memref.expand_shape %d [[0, 1]] output_shape [3, %eight] : memref<?xi32> into memref<3x?xi32>
      %n = memref.dim %e, %one : memref<3x?xi32>
      %last = arith.subi %n, %c1 : index
      %r = memref.load %e[%c2, %last] : memref<3x?xi32>", &[23]),
    ("%s = memref.subview %m[2, 0] [1, 6] [1, 1] : memref<4x6xi32> to memref<6xi32, strided<[1], offset: 12>>
      %base, %offset, %size, %stride = memref.extract_strided_metadata %s : memref<6xi32, strided<[1], offset: 12>> -> memref<i32>, index, index, index
      %back = memref.reinterpret_cast %base to offset: [%offset], sizes: [3], strides: [-5] : memref<i32> to memref<3xi32, strided<[-5], offset: ?>>
      %r = memref.load %back[%two] : memref<3xi32, strided<[-5], offset: ?>>", &[2]),
    ("%bytes = memref.alloca() : memref<64xi8>
      %shift = affine.apply affine_map<(d) -> (d * 8)>(%one)
      %words = memref.view %bytes[%shift][] : memref<64xi8> to memref<4xi32>
      vector.store %v, %words[%c0] : memref<4xi32>, vector<4xi32>
      %twelve = arith.constant 12 : index
      %byte = memref.load %bytes[%twelve] : memref<64xi8>
      %r = arith.extui %byte : i8 to i32", &[7]),
    ("%a = memref.alloca() : memref<3xvector<4xi32>>
      memref.store %v, %a[%two] : memref<3xvector<4xi32>>
      %r = memref.load %a[%c2] : memref<3xvector<4xi32>>", &[6, 7, 8, 9]),
    ("%t = memref.get_global @table : memref<2x2xi32>
      %r = memref.load %t[%c0, %one] : memref<2x2xi32>", &[-6]),
    ("%a = func.call @shared_cell() : () -> memref<4xi32, 3>
      %b = func.call @shared_cell() : () -> memref<4xi32, 3>
      vector.store %v, %a[%c0] : memref<4xi32, 3>, vector<4xi32>
      %any = memref.memory_space_cast %b : memref<4xi32, 3> to memref<4xi32>
      %r = memref.load %any[%one] : memref<4xi32>", &[7]),
    ("%a = memref.alloca() : memref<i32>
      %b = memref.alloca() : memref<i32>
      %five = arith.constant 5 : i32
      memref.store %i1, %a[] : memref<i32>
      memref.store %five, %b[] : memref<i32>
      %x, %y = scf.for %i = %c0 to %one step %c1 iter_args(%p = %a, %q = %b) -> (memref<i32>, memref<i32>) {
        scf.yield %q, %p : memref<i32>, memref<i32>
      }
      %r = memref.load %x[] : memref<i32>", &[5]),
    ("%row = memref.subview %m[%two, 0] [1, 6] [1, 1] : memref<4x6xi32> to memref<6xi32, strided<[1], offset: ?>>
      %a = memref.cast %row : memref<6xi32, strided<[1], offset: ?>> to memref<?xi32, strided<[?], offset: ?>>
      %b = memref.cast %flat : memref<24xi32> to memref<?xi32, strided<[?], offset: ?>>
      %is_one = arith.cmpi eq, %one, %c1 : index
      %c = arith.select %is_one, %a, %b : memref<?xi32, strided<[?], offset: ?>>
      %r = scf.execute_region -> i32 {
        cf.br ^loop(%b, %c, %c0 : memref<?xi32, strided<[?], offset: ?>>, memref<?xi32, strided<[?], offset: ?>>, index)
      ^loop(%p: memref<?xi32, strided<[?], offset: ?>>, %q: memref<?xi32, strided<[?], offset: ?>>, %i: index):
        %again = arith.cmpi ult, %i, %one : index
        %next = arith.addi %i, %c1 : index
        cf.cond_br %again, ^loop(%q, %p, %next : memref<?xi32, strided<[?], offset: ?>>, memref<?xi32, strided<[?], offset: ?>>, index), ^done
      ^done:
        %x = memref.load %p[%i] : memref<?xi32, strided<[?], offset: ?>>
        scf.yield %x : i32
      }", &[13]),
    ("%at:2 = affine.delinearize_index %two into (4, %two) : index, index
      %back = affine.linearize_index [%at#0, %at#1, %c2] by (3, 5) : index
      %r = arith.index_cast %back : index to i32", &[17]),

    ("%r = amdgpu.raw_buffer_load {indexOffset = 2 : i32} %m[%i1, %i1] sgprOffset %i1 : memref<4x6xi32>, i32, i32 -> vector<2xi32>", &[10, 11]),
    ("%big = arith.constant 1073741824 : i32
      %wraps = arith.addi %big, %i1 : i32
      amdgpu.raw_buffer_store %big -> %flat[%wraps] : i32 -> memref<24xi32>, i32
      %outside = amdgpu.raw_buffer_load %flat[%wraps] : memref<24xi32>, i32 -> i32
      %kept = memref.load %flat[%c1] : memref<24xi32>
      %r = vector.from_elements %outside, %kept : vector<2xi32>", &[0, 1]),
    ("%s = memref.subview %flat[%two] [%two] [1] : memref<24xi32> to memref<?xi32, strided<[1], offset: ?>>
      %in = amdgpu.raw_buffer_load %s[%i1] : memref<?xi32, strided<[1], offset: ?>>, i32 -> i32
      %past = amdgpu.raw_buffer_load {indexOffset = 1 : i32} %s[%i1] : memref<?xi32, strided<[1], offset: ?>>, i32 -> i32
      %before = amdgpu.raw_buffer_load {indexOffset = -2 : i32} %s[%i1] : memref<?xi32, strided<[1], offset: ?>>, i32 -> i32
      %r = vector.from_elements %in, %past, %before : vector<3xi32>", &[3, 0, 0]),
    ("%pair = arith.constant dense<[1.0, 2.0]> : vector<2xf16>
      amdgpu.raw_buffer_atomic_fadd %pair -> %halves[%i1] : vector<2xf16> -> memref<4xf16>, i32
      amdgpu.raw_buffer_atomic_fadd {indexOffset = 1 : i32} %pair -> %halves[%i1] : vector<2xf16> -> memref<4xf16>, i32
      %h = vector.load %halves[%c0] : memref<4xf16>, vector<4xf16>
      %r = arith.fptosi %h : vector<4xf16> to vector<4xi32>", &[0, 1, 3, 2]),

    ("%pad = arith.constant -1 : i32 %three = arith.addi %two, %one : index %four = arith.addi %two, %two : index
      %t = vector.transfer_read %m[%three, %four], %pad : memref<4x6xi32>, vector<2x3xi32>
      %r = vector.shape_cast %t : vector<2x3xi32> to vector<6xi32>", &[22, 23, -1, -1, -1, -1]),
    ("%k = vector.create_mask %two, %one : vector<3x2xi1>
      %t = vector.transfer_read %m[%one, %c1], %i1, %k {permutation_map = affine_map<(y, x) -> (x, 0, y)>, in_bounds = [true, true, false]}
        : memref<4x6xi32>, vector<2x1x3xi32>
      %r = vector.shape_cast %t : vector<2x1x3xi32> to vector<6xi32>", &[7, 13, 1, 1, 1, 1]),
    ("%q = vector.shape_cast %v : vector<4xi32> to vector<2x2xi32> %three = arith.addi %two, %one : index
      vector.transfer_write %q, %m[%three, %c0] {permutation_map = affine_map<(y, x) -> (x, y)>} : vector<2x2xi32>, memref<4x6xi32>
      %r = vector.load %m[%three, %c0] : memref<4x6xi32>, vector<3xi32>", &[6, 8, 20]),
    ("%k = vector.create_mask %two : vector<4xi1>
      %r = vector.mask %k, %v { vector.transfer_read %flat[%one], %i1 : memref<24xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>", &[1, 2, 8, 9]),
    ("%k = vector.create_mask %two : vector<4xi1>
      %r = vector.mask %k { vector.reduction <mul>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32", &[42]),
    ("%t = vector.load %m[%one, %two] : memref<4x6xi32>, vector<2x3xi32>
      %u = vector.transpose %t, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
      vector.store %u, %m[%c0, %c0] : memref<4x6xi32>, vector<3x2xi32>
      %r = vector.load %flat[%c0] : memref<24xi32>, vector<8xi32>", &[8, 14, 2, 3, 4, 5, 9, 15]),
    ("%w = vector.load %flat[%one] : memref<24xi32>, vector<2xi32>
      %o = vector.outerproduct %w, %v : vector<2xi32>, vector<4xi32>
      %r = vector.multi_reduction <add>, %o, %v [0] : vector<2x4xi32> to vector<4xi32>", &[24, 28, 32, 36]),
    ("%r = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
        iterator_types = [\"reduction\"], kind = #vector.kind<maxsi>} %v, %v, %i1 : vector<4xi32>, vector<4xi32> into i32", &[81]),
    ("%a = memref.alloca() : memref<2x2xi32>
      %s = memref.subview %m[1, 2] [2, 2] [2, 1] : memref<4x6xi32> to memref<2x2xi32, strided<[12, 1], offset: 8>>
      memref.copy %s, %a : memref<2x2xi32, strided<[12, 1], offset: 8>> to memref<2x2xi32>
      %r = vector.load %a[%one, %c0] : memref<2x2xi32>, vector<2xi32>", &[20, 21]),
    ("%r = affine.for %i = max affine_map<()[s] -> (s, 0)>()[%one] to min affine_map<()[s] -> (s * 4, 9)>()[%two] step 2 iter_args(%sum = %i1) -> i32 {
        %x = affine.if affine_set<(d)[s] : (d >= s + 1, d <= 6)>(%i)[%one] -> i32 {
          %in = affine.load %m[%i floordiv 2, %i mod 2 + symbol(%two)] : memref<4x6xi32>
          affine.yield %in : i32
        } else { affine.yield %i1 : i32 }
        %more = arith.addi %sum, %x : i32
        affine.yield %more : i32
      }", &[27]),
    ("affine.if affine_set<(d) : (d * 2 == 2)>(%one) { affine.vector_store %v, %flat[symbol(%one) + 1] : memref<24xi32>, vector<4xi32> }
      affine.store %i1, %flat[3] : memref<24xi32>
      %r = affine.vector_load %flat[%one] : memref<24xi32>, vector<4xi32>", &[1, 6, 1, 8]),
    ("%r = scf.parallel (%y, %x) = (%c0, %one) to (%two, %two) step (%c1, %one) init (%i1) -> i32 {
        %e = memref.load %m[%y, %x] : memref<4x6xi32>
        scf.reduce(%e : i32) { ^body(%a: i32, %b: i32): %s = arith.addi %a, %b : i32 scf.reduce.return %s : i32 }
      }", &[9]),

    ("%r = scf.index_switch %two -> i32
      case 7 { scf.yield %i1 : i32 }
      case 2 { %x = memref.load %flat[%c2] : memref<24xi32> scf.yield %x : i32 }
      case -1 { scf.yield %i1 : i32 }
      default { scf.yield %i1 : i32 }", &[2]),
    ("%from = arith.constant 120 : i8 %to = arith.constant 200 : i8 %by = arith.trunci %i1 : i32 to i8
      %r = scf.for unsigned %i = %from to %to step %by iter_args(%n = %i1) -> i32 : i8 {
        %more = arith.addi %n, %i1 : i32
        scf.yield %more : i32
      }", &[81]),
    ("%from = arith.constant -3 : i16 %to = arith.constant 4 : i16 %by = arith.constant 3 : i16
      %r = scf.for %i = %from to %to step %by iter_args(%n = %i1) -> i32 : i16 {
        %wide = arith.extsi %i : i16 to i32
        %twice = arith.addi %n, %n : i32
        %more = arith.addi %twice, %wide : i32
        scf.yield %more : i32
      }", &[-1]),
    ("%r = scf.execute_region -> i32 {
        %never = arith.cmpi eq, %one, %c0 : index
        cf.cond_br %never, ^impossible, ^done
      ^impossible: ub.unreachable
      ^done: scf.yield %i1 : i32
      }", &[1]),
];

fn source(body: &str, count: usize) -> String {
    let mut source = format!(
            "gpu.module @m {{ {GLOBALS}
             gpu.func @k(%one: index, %m: memref<4x6xi32>, %halves: memref<4xf16>, %out: memref<{count}xi32>) kernel {{
             {PRELUDE}\n{body}\n"
        );
    match count {
        1 => writeln!(source, "memref.store %r, %out[%c0] : memref<1xi32>"),
        _ => writeln!(
            source,
            "vector.store %r, %out[%c0] : memref<{count}xi32>, vector<{count}xi32>"
        ),
    }
    .unwrap();
    source.push_str("gpu.return } }");
    source
}

/// The text of every example.
pub fn sources() -> impl Iterator<Item = String> {
    EXAMPLES.iter().map(|(body, want)| source(body, want.len()))
}

#[test]
fn examples() {
    let mut failures = Vec::new();
    for (number, &(body, want)) in EXAMPLES.iter().enumerate() {
        let count = want.len();
        let source = source(body, count);
        let case = Case::new("k", [1; 3], [1; 3])
            .scalar(Element::I64, 1)
            .buffer(I32.array(0..24).reshape(&[4, 6]).unwrap())
            .buffer(crate::scalar::Scalar::F16.array([0; 4]))
            .checked(
                I32.array(vec![77; count]),
                I32.array(want.iter().map(|&value| I32.wrap(value.into()))),
            );
        // A dynamic size anywhere makes every memref a descriptor.
        let with_descriptors =
            source.replacen("%halves: memref<4xf16>", "%unsized: memref<?xf16>", 1).replacen(
                "kernel {",
                "kernel { %halves = memref.cast %unsized : memref<?xf16> to memref<4xf16>",
                1,
            );
        for source in [&source, &with_descriptors] {
            let failed =
                engines(number).into_iter().filter_map(|engine| engine.failure(source, &case));
            failures.extend(failed.map(|failure| format!("{body}\n{failure}")));
        }
    }
    report(&failures);
}
