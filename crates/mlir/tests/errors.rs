//! Bad input gets an error that points at the fault, and never a panic.

use wavelift_mlir::{decode, read};
use wavelift_testkit::Tool;

/// A function's body, the text that the error must point at, and a part of its cause.
#[rustfmt::skip]
const FAULTS: &[(&str, &str, &str)] = &[
    ("%a = arith.addi %i, %f : i32", "%f", "has the type `f32`, but is used as `i32`"),
    ("%a = arith.addi %f, %f : f32", "arith.addi", "needs an integer"),
    ("%a = arith.addi %i, %nowhere : i32", "%nowhere", "is not defined"),
    ("%a = arith.addi %i %i : i32", "%i", "expected `,`"),
    ("%a = arith.adi %i, %i : i32", "arith.adi", "does not know the operation `arith.adi`"),
    ("%i = arith.constant 1 : i32", "%i", "defined twice"),
    ("%a = arith.constant 256 : i8", "256", "does not fit in `i8`"),
    ("%a = arith.constant 1 : f32", "1", "an integer cannot have the type `f32`"),
    ("%a = arith.constant dense<[1, 2]> : vector<3xi8>", "<[1, 2]> : vector<3xi8>", "do not make"),
    ("%a, %b = arith.constant 1 : i32", "arith.constant", "1 result(s), but 2 are named"),
    ("%a = arith.extsi %i : i32 to i8", "arith.extsi", "wider than"),
    ("%a = arith.cmpi less, %i, %i : i32", "less", "no variant"),
    ("%a = arith.addf %f, %f fastmath<quick> : f32", "arith.addf", "wrong attribute `fastmath`"),
    ("%a = arith.addi %b, %i : i32\n%b = arith.addi %i, %i : i32", "arith.addi", "may not have run"),
    ("cf.cond_br %c, ^a, ^b\n^a:\n%v = arith.constant 1 : i32\ncf.br ^b\n^b:\n%w = math.absi %v : i32", "math.absi", "may not have run"),
    ("scf.if %c { %v = arith.constant 1 : i32 }\n%w = math.absi %v : i32", "%v", "is not defined"),
    ("cf.br ^gone\n^a:", "^gone", "no block"),
    ("cf.br ^a(%i : i32)\n^a(%v: f32):", "cf.br", "passes `(i32)`, but the block takes `(f32)`"),
    ("%a = memref.load %m[%x, %x] : memref<4xf32>", "memref.load", "2 index(es) for a memref of rank 1"),
    ("%a = memref.atomic_rmw addi %f, %m[%x] : (f32, memref<4xf32>) -> f32", "memref.atomic_rmw", "kind"),
    ("%a = memref.subview %m[1] [2] [1] : memref<4xf32> to memref<2xf32>", "memref.subview", "wrong type"),
    ("%a = memref.subview %m[3] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 3>>", "memref.subview", "reaches index 4"),
    ("%a = memref.alloca() : memref<2xf32>\nmemref.copy %m, %a : memref<4xf32> to memref<2xf32>", "memref.copy", "cannot copy"),
    ("%a = memref.alloca() : memref<4xi32>\nmemref.copy %m, %a : memref<4xf32> to memref<4xi32>", "memref.copy", "cannot copy"),
    ("%a = memref.generic_atomic_rmw %m[%x] : memref<4xf32> {\n^a(%v: f32):\nmemref.store %v, %m[%x] : memref<4xf32>\nmemref.atomic_yield %v : f32 }", "memref.store", "touches memory"),
    ("%k = vector.constant_mask [1] : vector<2xi1>\n%a = vector.mask %k { arith.addf %f, %f : f32 } : vector<2xi1> -> f32", "arith.addf", "cannot be masked"),
    ("%a = scf.if %c -> i32 { scf.yield %i : i32 }", "scf.if", "no `else`"),
    ("%a = scf.for %k = %x to %x step %x iter_args(%v = %i) -> i32 { scf.yield %f : f32 }", "scf.yield", "passes on `(f32)`"),
    ("scf.if %c { func.return }", "func.return", "does not end this region"),
    ("func.call @missing() : () -> ()", "func.call", "`@missing`"),
    ("func.return", "func.return", "operations follow"),
    ("%a = \"arith.addi\"(%i) : (i32) -> i32", "\"arith.addi\"", "cannot have 1 operand(s)"),
    ("%a = \"arith.cmpi\"(%i, %i) : (i32, i32) -> i1", "\"arith.cmpi\"", "lacks the attribute `predicate`"),
    ("%a = affine.apply affine_map<(d) -> (d * d)>(%x)", "d * d", "not affine"),
    ("%a = affine.apply #none(%x)", "#none", "is not defined"),
    ("gpu.barrier {a, a}", "{a, a}", "given twice"),
    ("cf.assert %c, \"open", "\"", "never ends"),
    ("\"gpu.wait\"(%i) : (i32) -> ()", "\"gpu.wait\"", "needs `!gpu.async.token`"),
    ("%p = llvm.mlir.zero : !llvm.ptr<7>\n%a = \"rocdl.raw.ptr.buffer.load\"(%p, %i, %i, %i) : (!llvm.ptr<7>, i32, i32, i32) -> f32", "\"rocdl.raw.ptr.buffer.load\"", "`!llvm.ptr<8>`"),
    ("%p = llvm.mlir.zero : !llvm.ptr\n%a = \"llvm.cmpxchg\"(%p, %i, %i) <{success_ordering = 3, failure_ordering = 2}> : (!llvm.ptr, i32, i32) -> !llvm.struct<(i32, i1)>", "\"llvm.cmpxchg\"", "`success_ordering`"),
    ("builtin.module { \"func.func\"() <{sym_name = \"g\", function_type = () -> (), sym_visibility = \"secret\"}> ({}) : () -> () }", "\"func.func\"", "visibility"),
    ("builtin.module { \"memref.global\"() <{sym_name = \"g\", type = memref<1xi32>, sym_visibility}> : () -> () }", "\"memref.global\"", "`sym_visibility`"),
    ("%v = vector.broadcast %f : f32 to vector<4xf32>\n%a = \"amdgpu.mfma\"(%f, %f, %v) <{m = 65536 : i32, n = 16 : i32, k = 4 : i32}> : (f32, f32, vector<4xf32>) -> vector<4xf32>", "\"amdgpu.mfma\"", "`m`"),
    ("%v = vector.broadcast %f : f32 to vector<2xf32>\n%a = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = [\"<\"]} %v, %v, %f : vector<2xf32>, vector<2xf32> into f32", "vector.contract", "unknown iterator"),
];

fn function(body: &str) -> String {
    format!(
        "func.func @f(%i: i32, %f: f32, %x: index, %c: i1, %m: memref<4xf32>) {{\n{body}\nreturn\n}}"
    )
}

#[test]
fn errors_point_at_the_fault() {
    for &(body, place, cause) in FAULTS {
        let source = function(body);
        let error = read(&source).err().unwrap_or_else(|| panic!("accepted: {body}"));
        assert!(error.cause.contains(cause) && !error.remedy.is_empty(), "{body}: {error}");
        assert_eq!(&source[error.span.range()], place, "{body}: {error}");
    }
}

/// An operation whose result's type is left open, a wrong type for it, and the right one.
#[rustfmt::skip]
const RESULTS: &[(&str, &str, &str)] = &[
    ("memref.subview %a[%x, 0] [1, 2] [1, 1] : memref<3x2xf32> to", "memref<2xf32>", "memref<2xf32, strided<[1], offset: ?>>"),
    ("memref.subview %a[0, 0] [3, 1] [%x, 1] : memref<3x2xf32> to", "memref<3xf32, strided<[2]>>", "memref<3xf32, strided<[?]>>"),
    ("memref.subview %a[1, 0] [2, 2] [1, 1] : memref<3x2xf32> to", "memref<4xf16, 3>", "memref<2x2xf32, strided<[2, 1], offset: 2>>"),
    ("memref.transpose %a (i, j) -> (j, i) : memref<3x2xf32> to", "memref<2x3xf32>", "memref<2x3xf32, strided<[1, 2]>>"),
    ("memref.expand_shape %s [[0], [1, 2]] output_shape [2, 2, 2] : !s into", "memref<2x2x2xf32>", "memref<2x2x2xf32, strided<[4, 2, 1], offset: 2>>"),
    ("memref.collapse_shape %s [[0, 1]] : !s into", "memref<8xf32>", "memref<8xf32, strided<[1], offset: 2>>"),
    ("memref.reinterpret_cast %a to offset: [%x], sizes: [2], strides: [1] : memref<3x2xf32> to", "memref<2xf32>", "memref<2xf32, strided<[1], offset: ?>>"),
    ("amdgpu.fat_raw_buffer_cast %s resetOffset : !s to", "memref<2x4xf32>", "memref<2x4xf32, #amdgpu.address_space<fat_raw_buffer>>"),
];

#[test]
fn a_wrong_view_is_told_its_type() {
    let opt = Tool::llvm("mlir-opt");
    for &(operation, wrong, right) in RESULTS {
        let [wrong, mended] = [wrong, right].map(|ty| {
            format!(
                "!s = memref<2x4xf32, strided<[4, 1], offset: 2>>
                 func.func @f(%a: memref<3x2xf32>, %s: !s, %x: index) {{ {operation} {ty} return }}"
            )
        });
        let error = read(&wrong).err().unwrap_or_else(|| panic!("accepted: {wrong}"));
        assert_eq!(error.remedy, format!("give it the type `{right}`"));
        assert!(read(&mended).is_ok(), "{mended}");
        if let Some(opt) = &opt {
            let verdicts = [wrong, mended].map(|text| opt.output(["-"], text).status.success());
            assert_eq!(verdicts, [false, true], "{operation}");
        }
    }
}

#[test]
fn mlir_refuses_the_same_inputs() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    assert!(opt.output(["-"], function("")).status.success());
    for &(body, ..) in FAULTS {
        assert!(!opt.output(["-"], function(body)).status.success(), "{body}");
    }
}

/// MLIR takes this, and then prints it without the arguments that it uses.
#[test]
fn an_initialiser_has_no_arguments() {
    let error = read("llvm.mlir.global @g() : i32 { ^a(%x: i32): llvm.return %x : i32 }").err();
    assert!(error.unwrap().cause.contains("initialiser with arguments"));
}

#[test]
fn deep_nesting_is_refused() {
    let cases = [
        ("", "module {"),
        ("", "\"a.b\"() ({"),
        ("func.func @f(%c: i1) {", "scf.if %c {"),
        ("#a = ", "["),
        ("#a = ", "{a = "),
        ("#a = dense<", "["),
        ("#a = affine_map<() -> (", "("),
        ("#a = affine_map<() -> (", "-"),
        ("#a = loc(", "callsite("),
        ("!a = ", "("),
        ("!a = ", "memref<"),
    ];
    for (start, level) in cases {
        let error = read(&format!("{start}{}", level.repeat(100_000))).err().unwrap();
        assert!(error.cause.contains("nested"), "{level}: {error}");
    }
}

#[test]
fn a_type_that_aliases_make_huge_is_shortened() {
    let aliases: String =
        (1..5000).map(|n| format!("!t{n} = (!t{0}, !t{0}) -> ()\n", n - 1)).collect();
    let source = format!("!t0 = i1\n{aliases}func.func @f(%a: !t4999) {{ return %a : i1 }}");
    assert!(read(&source).err().unwrap().cause.len() < 400);
}

#[test]
fn other_kinds_of_file_are_named() {
    assert!(decode(b"ML\xefR\x0d").unwrap_err().remedy.contains("mlir-opt"));
    assert!(decode(b"\xff\xfem\0").unwrap_err().cause.contains("UTF-16"));
    assert_eq!(decode(b"module\x80").unwrap_err().span.start, 6);
}

/// Cuts, copies and swaps pieces of a valid file, in both of its forms.
#[test]
fn damaged_files_never_panic() {
    let custom = include_str!("inputs/every_syntax.mlir").to_owned();
    let generic =
        Tool::llvm("mlir-opt").map(|opt| opt.stdout(["--mlir-print-op-generic"], &custom));
    let mut state = 1u64;
    let mut below = |end: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % end
    };
    let odd = ["é", "\0", "\"", "\\", "-1", "0", "9223372036854775807", "-9223372036854775808", ""];
    for source in [custom].into_iter().chain(generic) {
        let pieces: Vec<&str> = source
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .flat_map(|piece| {
                let (word, mark) = piece.split_at(piece.len() - 1);
                [word, mark]
            })
            .filter(|piece| !piece.is_empty())
            .collect();
        for _ in 0..4000 {
            let mut damaged = pieces.clone();
            let at = below(pieces.len());
            match below(5) {
                0 => damaged.truncate(at),
                1 => drop(damaged.drain(at..pieces.len().min(at + 1 + below(6)))),
                2 => damaged[at] = odd[below(odd.len())],
                _ => damaged[at] = pieces[below(pieces.len())],
            }
            let text = damaged.concat();
            if let Err(error) = read(&text) {
                assert!(text.get(error.span.range()).is_some(), "{error}");
            }
        }
    }
}
