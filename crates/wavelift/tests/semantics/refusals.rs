//! What cannot be compiled rightly gets an error that says why, and never a panic or a hang.

use std::fmt::Write;

use wavelift_base::Diagnostic;
use wavelift_from_mlir::{ImportOptions, find_kernels, import};
use wavelift_kir::Kernel;
use wavelift_target::WaveSize;
use wavelift_testkit::corpus;

use crate::engine::{Random, kernel};

fn import_all(source: &str) -> Result<Vec<Kernel>, Box<Diagnostic>> {
    let ir = wavelift_mlir::read(source)?;
    find_kernels(&ir)?
        .iter()
        .map(|entry| import(&ir, entry, &ImportOptions::new(WaveSize::Wave32)))
        .collect()
}

#[track_caller]
fn assert_refused(source: &str, place: &str, cause: &str) {
    let Err(error) = import_all(source) else { panic!("accepted: {source:.400}") };
    assert!(error.cause.contains(cause) && !error.remedy.is_empty(), "{error}");
    assert_eq!(&source[error.span.range()], place, "{error}");
}

fn with_functions(functions: &str, body: &str) -> String {
    let arguments = "%i: i32, %d: f64, %x: index, %c: i1, %m: memref<4xi32>";
    kernel(arguments, "workgroup(%w: memref<4xi32, 3>) kernel", body).replacen(
        '\n',
        &format!("\n{functions}\n"),
        1,
    )
}

#[test]
fn operations() {
    #[rustfmt::skip]
    let faults = [
        ("\"my.op\"() : () -> ()", "\"my.op\"", "cannot compile `my.op`"),
        ("%a = memref.alloca() : memref<2x3xi8> %t = vector.type_cast %a : memref<2x3xi8> to memref<vector<2x3xi8>>", "vector.type_cast", "padded"),
        ("llvm.br ^next\n^next:", "llvm.br", "cannot compile `llvm.br`"),
        ("llvm.cond_br %c, ^a, ^b\n^a: llvm.unreachable\n^b:", "llvm.cond_br", "cannot compile"),
        ("%a = arith.extsi %i : i32 to i256", "arith.extsi", "the type `i256`"),
        ("%w4 = memref.alloca() : memref<4xi4> %n = arith.trunci %i : i32 to i4 %a = memref.atomic_rmw addi %n, %w4[%x] : (i4, memref<4xi4>) -> i4", "memref.atomic_rmw", "an `i4`"),
        ("%a = arith.constant dense<1> : vector<4000000000xi8>", "arith.constant", "more than 4096"),
        ("%a = memref.alloca(%x) : memref<?xf32>", "memref.alloca", "not known when compiling"),
        ("%a = memref.alloc() : memref<4xf32>", "memref.alloc", "global memory"),
        ("%a = memref.alloca() : memref<4xf32, 9>", "memref.alloca", "unknown memory space"),
        ("%a = memref.cast %m : memref<4xi32> to memref<*xi32>", "memref.cast", "the type `memref<*xi32>`"),
        ("%a = memref.memory_space_cast %m : memref<4xi32> to memref<4xi32, 3>", "memref.memory_space_cast", "another memory"),
        ("%f = amdgpu.fat_raw_buffer_cast %m : memref<4xi32> to memref<4xi32, 7> %a = memref.memory_space_cast %f : memref<4xi32, 7> to memref<4xi32>\n%b = arith.select %c, %a, %m : memref<4xi32>", "arith.select", "a fat buffer and another kind"),
        ("%n = arith.constant 64 : i32\n%a, %b = gpu.shuffle xor %i, %i, %n : i32", "gpu.shuffle", "width of 64"),
        ("%a = gpu.subgroup_reduce add %i cluster(size = 64) : (i32) -> i32", "gpu.subgroup_reduce", "cluster of 64"),
        ("%a = amdgpu.raw_buffer_load %w[%i] : memref<4xi32, 3>, i32 -> i32", "amdgpu.raw_buffer_load", "global memory"),
        ("%a = amdgpu.fat_raw_buffer_cast %w : memref<4xi32, 3> to memref<4xi32, 7>", "amdgpu.fat_raw_buffer_cast", "global memory"),
        ("%a = amdgpu.fat_raw_buffer_cast %m : memref<4xi32> to memref<4xi32, strided<[2]>, 7>", "amdgpu.fat_raw_buffer_cast", "wrong type"),
        ("%a = amdgpu.dpp %i %i row_shl(16 : i32) : i32", "amdgpu.dpp", "wrong argument"),
        ("%a = amdgpu.dpp %i %i quad_perm([0, 1, 2, 4]) : i32", "amdgpu.dpp", "wrong argument"),
        ("%a = amdgpu.dpp %i %i row_mirror {row_mask = 16 : i32} : i32", "amdgpu.dpp", "more than 4 bits"),
        ("%a = amdgpu.swizzle_bitmode %i 32 0 0 : i32", "amdgpu.swizzle_bitmode", "more than 5 bits"),
        ("%a = rocdl.workitem.id.x : i8", "rocdl.workitem.id.x", "no id has"),
        ("%a = rocdl.readlane %i, %d : (i32, f64) -> i32", "rocdl.readlane", "needs `i32`"),
        ("rocdl.s.barrier.signal id = 2", "rocdl.s.barrier.signal", "other than the workgroup's"),
        ("%a = rocdl.ds_swizzle %i, %i : (i32, i32) -> i32", "rocdl.ds_swizzle", "not a constant"),
        ("%a = rocdl.mfma.f32.4x4x4f16 %i, %i, %i, %i, %i, %i : (i32, i32, i32, i32, i32, i32) -> i32", "rocdl.mfma.f32.4x4x4f16", "must be a constant"),
        ("%z = arith.constant 0 : i32\n%a = rocdl.mfma.f32.4x4x4f16 %i, %i, %i, %z, %z, %z : (i32, i32, i32, i32, i32, i32) -> i32", "rocdl.mfma.f32.4x4x4f16", "do not fit"),
        ("%a = builtin.unrealized_conversion_cast %i : i32 to f32", "builtin.unrealized_conversion_cast", "cannot compile"),
        ("rocdl.s.setprio 4", "rocdl.s.setprio", "no chip has"),
        ("%z = arith.constant 0 : index\nscf.for %k = %x to %x step %z {}", "scf.for", "not positive"),
    ];
    for (body, place, cause) in faults {
        assert_refused(&with_functions("", body), place, cause);
    }
    let load = "%a = amdgpu.raw_buffer_load %m[%i] : memref<1073741824xf32>, i32 -> f32";
    assert_refused(
        &kernel("%m: memref<1073741824xf32>, %i: i32", "kernel", load),
        "amdgpu.raw_buffer_load",
        "4 GiB",
    );
}

#[test]
fn kernels_and_calls() {
    assert_refused(&kernel("%t: tensor<4xf32>", "kernel", ""), "gpu.func", "`tensor<4xf32>`");
    assert_refused(&kernel("%w: memref<4xf32, 5>", "kernel", ""), "gpu.func", "private memory");
    assert_refused(
        &kernel("", "kernel attributes {known_block_size = array<i32: 64, 32, 1>}", ""),
        "gpu.func",
        "1024",
    );
    let call = "func.call @f() : () -> ()";
    assert_refused(&with_functions("func.func private @f()", call), "func.call", "no body");
}

#[test]
fn kernels_that_share_a_name_take_their_modules() {
    let [a, b] = ["a", "b"].map(|name| kernel("", "kernel", "").replace("@m", &format!("@{name}")));
    let alone = kernel("", "kernel", "").replace("@k", "@alone");
    let names: Vec<String> = import_all(&(a + &b + &alone))
        .unwrap()
        .into_iter()
        .map(|kernel| kernel.signature.name)
        .collect();
    assert_eq!(names, ["a.k", "b.k", "alone"]);
}

#[test]
fn depth_and_size_are_bounded() {
    let chain = |length: usize, calls: usize| {
        let call = |n: usize| format!("func.call @f{}() : () -> ()\n", n + 1).repeat(calls);
        let functions: String =
            (0..length).map(|n| format!("func.func @f{n}() {{ {} return }}\n", call(n))).collect();
        with_functions(
            &format!("{functions} func.func @f{length}() {{ return }}"),
            "func.call @f0() : () -> ()",
        )
    };
    assert_refused(&chain(5000, 1), "func.call", "deep");
    assert!(import_all(&chain(60, 2)).unwrap_err().cause.contains("operations"));

    let long_vector = "%v = arith.constant dense<1> : vector<4096xi8>  return }";
    assert!(
        import_all(&chain(60, 2).replace("{ return }", &format!("{{ {long_vector}")))
            .unwrap_err()
            .cause
            .contains("operations")
    );

    let early_exits = |count: usize| {
        let exit = |n| {
            format!(
                "%v{n} = memref.load %m[%x] : memref<4xi32>\n%t{n} = arith.trunci %v{n} : i32 to i1\ncf.cond_br %t{n}, ^b{n}, ^end\n^b{n}:\n"
            )
        };
        with_functions("", &((0..count).map(exit).collect::<String>() + "cf.br ^end\n^end:"))
    };
    assert!(import_all(&early_exits(200)).is_ok());
    assert!(import_all(&early_exits(5000)).unwrap_err().cause.contains("deep"));

    let mut wide = String::from("cf.switch %i : i32, [default: ^end");
    (0..600).for_each(|n| write!(wide, ", {n}: ^b{n}").unwrap());
    wide.push(']');
    (0..600).for_each(|n| {
        writeln!(wide, "^b{n}: memref.store %i, %m[%x] : memref<4xi32> cf.br ^end").unwrap()
    });
    assert!(import_all(&with_functions("", &(wide + "^end:"))).is_ok());
}

/// Swaps words of the corpus for others of the same file, which often leaves it valid.
#[test]
fn damaged_kernels_never_panic() {
    let mut random = Random(1);
    let compiler = wavelift::Compiler::new("gfx1100".parse().unwrap());
    let extremes = ["0", "1", "3", "65536", "2147483647", "4294967296", "9223372036854775807"];
    let types = ["i1", "i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64"];
    let mut compiled = 0;
    for source in corpus().iter().map(|kernel| kernel.text()).filter(|source| source.len() < 5000) {
        let words: Vec<&str> = source
            .split(|c: char| !c.is_alphanumeric() && !"%_".contains(c))
            .filter(|word| !word.is_empty())
            .collect();
        for _ in 0..60 {
            let word = random.pick(&words);
            let damaged = match word.as_bytes()[0] {
                b'0'..=b'9' => {
                    source.replace(word.split('x').next().unwrap(), random.pick(&extremes))
                }
                _ if types.contains(&word) => source.replace(word, random.pick(&types)),
                first => {
                    let alike: Vec<&str> = words
                        .iter()
                        .copied()
                        .filter(|other| other.as_bytes()[0] == first)
                        .collect();
                    let start = word.as_ptr() as usize - source.as_ptr() as usize;
                    [&source[..start], random.pick(&alike), &source[start + word.len()..]].concat()
                }
            };
            compiled += usize::from(compiler.compile(&damaged).is_ok());
        }
    }
    assert!(compiled > 200, "only {compiled} reached the back end");
}

#[test]
fn writes_to_a_constant() {
    let table = "memref.global constant @g : memref<4xi32, 1> = dense<[1, 2, 3, 4]>";
    for (write, place) in [
        ("memref.store %i, %g[%x] : memref<4xi32, 1>", "memref.store"),
        ("memref.atomic_rmw muli %i, %g[%x] : (i32, memref<4xi32, 1>) -> i32", "memref.atomic_rmw"),
    ] {
        let body = format!("%g = memref.get_global @g : memref<4xi32, 1> {write}");
        assert_refused(&with_functions(table, &body), place, "writes to a constant");
    }
}
