//! A case is checked against its kernel: what is wrong is named, and what is right runs.

use std::fs;

use wavelift::{Device, Launch};
use wavelift_runtime::Array;
use wavelift_runtime::Element::{self, *};
use wavelift_testkit::{TempDir, temp_dir};

use crate::command_line::{Output, wavelift};
use crate::compiler;
use crate::opencl::Driver;

/// An array whose elements have the bits 0, 1, 2 and so on.
fn counting(element: Element, shape: &[usize]) -> Array {
    let bits = (0..shape.iter().product::<usize>() as u64)
        .map(|n| if element == Bool { n & 1 } else { n });
    Array::from_bits(element, bits).reshape(shape).unwrap()
}

/// A kernel that copies the element at `from` to the first.
fn copying(ty: &str, from: &[usize]) -> String {
    let list =
        |name: &dyn Fn(&usize) -> String| from.iter().map(name).collect::<Vec<_>>().join(", ");
    let (from, first) = (list(&usize::to_string), list(&|_| "0".into()));
    format!(
        "gpu.module @m {{ gpu.func @k(%a: {ty}) kernel {{
           %x = affine.load %a[{from}] : {ty}
           affine.store %x, %a[{first}] : {ty}
           gpu.return }} }}"
    )
}

fn case(args: &str) -> String {
    format!(r#"{{"kernel": "k", "grid": [1], "block": [1], "args": [{args}]}}"#)
}

struct Folder(TempDir);

impl Folder {
    fn new(source: &str, case: &str, array: &Array) -> Folder {
        let folder = Folder(temp_dir());
        fs::write(folder.path("kernel"), source).unwrap();
        fs::write(folder.path("case.json"), case).unwrap();
        fs::write(folder.path("a.npy"), array.to_npy()).unwrap();
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn run(&self) -> Output {
        wavelift(&["run", &self.path("kernel"), "--save", &self.path("out")])
    }
}

const MATRIX: &str = "memref<2x3xf32>";
const DYNAMIC: &str = "memref<?x?xf32>";
const TRIPLES: &str = "memref<4xvector<3xf32>>";
const PITCHED: &str = "memref<2x3xf32, strided<[4, 1], offset: 0>>";
const VIEW: &str = r#", "view": {"sizes": [2, 3], "strides": [6, 2]}"#;

#[test]
fn a_wrong_array_is_named_with_both_types() {
    let offset = r#", "view": {"offset": 1, "sizes": [2, 3], "strides": [3, 1]}"#;
    for (ty, element, shape, keys, given) in [
        (MATRIX, F64, &[2, 3][..], "", "an array of 2x3xf64; convert it to f32"),
        (MATRIX, I32, &[2, 3], "", "an array of 2x3xi32"),
        (MATRIX, F32, &[3, 4], "", "an array of 3x4xf32; give it the shape [2, 3]"),
        (MATRIX, F32, &[3, 2], "", "an array of 3x2xf32"),
        (MATRIX, F32, &[7], "", "an array of 7xf32"),
        ("memref<2x3xf16>", I16, &[2, 3], "", "an array of 2x3xi16"),
        ("memref<2x3xf16>", Bf16, &[2, 3], "", "an array of 2x3xbf16"),
        (
            "memref<2x3xf8E5M2>",
            U8,
            &[2, 3],
            r#", "type": "f8E5M2FNUZ""#,
            "an array of 2x3xf8E5M2FNUZ",
        ),
        ("memref<2x3xi1>", I8, &[2, 3], "", "an array of 2x3xi8"),
        ("memref<?x3xf32>", F32, &[2, 4], "", "an array of 2x4xf32; give it the shape [any, 3]"),
        (DYNAMIC, F32, &[2, 3, 2], "", "an array of 2x3x2xf32"),
        (
            DYNAMIC,
            F32,
            &[2, 6],
            VIEW,
            "a view of 2x6xf32 with offset 0, sizes [2, 3] and strides [6, 2]",
        ),
        (DYNAMIC, F32, &[2, 6], offset, "a view of 2x6xf32 with offset 1"),
        (PITCHED, F32, &[2, 6], VIEW, "a view of 2x6xf32"),
        (PITCHED, F32, &[2, 3], "", "an array of 2x3xf32; give a `view`"),
        ("memref<2x3xf32, strided<[1, 2], offset: 0>>", F32, &[2, 3], "", "an array of 2x3xf32"),
        ("memref<2x3xvector<4xf32>>", F32, &[2, 3, 2], "", "an array of 2x3x2xf32"),
    ] {
        let case = case(&format!(r#"{{"buffer": "a.npy"{keys}}}"#));
        Folder::new(&copying(ty, &[1, 1]), &case, &counting(element, shape))
            .run()
            .fails(1, &format!("argument 0: `k` takes {ty}, and is given {given}"));
    }
}

#[test]
fn every_way_to_give_a_right_array_runs() {
    let view = r#", "view": {"sizes": [2], "strides": [2]}"#;
    // The last column is the numbers of the array that are copied to its start.
    for (ty, from, element, shape, keys, copied) in [
        (MATRIX, &[1, 1][..], F32, &[2, 3][..], "", 4..5),
        (MATRIX, &[1, 1], F32, &[6], "", 4..5),
        (MATRIX, &[1, 1], F32, &[1, 2, 3], "", 4..5),
        (MATRIX, &[1, 1], U32, &[2, 3], r#", "type": "f32""#, 4..5),
        ("memref<6xf32>", &[4], F32, &[2, 3], "", 4..5),
        ("memref<f32>", &[], F32, &[1], "", 0..1),
        ("memref<4xi32>", &[1], U32, &[4], "", 1..2),
        ("memref<4xindex>", &[1], I64, &[4], "", 1..2),
        ("memref<4xi1>", &[1], Bool, &[4], "", 1..2),
        ("memref<2xi1>", &[1], U8, &[2], "", 1..2),
        ("memref<4xi8>", &[1], Bool, &[4], "", 1..2),
        ("memref<4xbf16>", &[1], Bf16, &[4], "", 1..2),
        ("memref<4xf8E5M2>", &[1], U8, &[4], "", 1..2),
        ("memref<4xf8E4M3FN>", &[1], F8E4M3Fn, &[4], r#", "type": "f8E4M3FN""#, 1..2),
        ("memref<4xbf16>", &[1], U16, &[4], "", 1..2),
        ("memref<4xbf16>", &[1], I16, &[4], r#", "type": "bf16""#, 1..2),
        (DYNAMIC, &[1, 1], F32, &[2, 5], "", 6..7),
        ("memref<?x?xf32, strided<[?, ?], offset: ?>>", &[1, 1], F32, &[12], VIEW, 8..9),
        (PITCHED, &[1, 1], F32, &[2, 4], "", 5..6),
        (TRIPLES, &[3], F32, &[4, 3], "", 9..12),
        (TRIPLES, &[3], F32, &[12], "", 9..12),
        (TRIPLES, &[3], F32, &[4, 4], "", 12..15),
        ("memref<?xvector<3xf32>>", &[1], F32, &[4, 3], "", 3..6),
        ("memref<?xvector<3xf32>, strided<[?]>>", &[1], F32, &[4, 3], view, 6..9),
        ("memref<?xvector<2x3xi8>>", &[1], I8, &[2, 2, 3], "", 6..12),
        ("memref<2xvector<2x4xi8>>", &[1], I8, &[2, 8], "", 8..16),
    ] {
        let (case, array) =
            (case(&format!(r#"{{"buffer": "a.npy"{keys}}}"#)), counting(element, shape));
        // As Windows saves it.
        let case = format!("\u{feff}{}\r\n", case.replace(", ", ",\r\n\t"));
        let folder = Folder::new(&copying(ty, from), &case, &array);
        folder.run().succeeds();
        let saved = Array::from_npy(&fs::read(folder.path("out/arg0.npy")).unwrap()).unwrap();
        let wanted: Vec<u64> = copied.clone().chain(array.bits().skip(copied.count())).collect();
        assert_eq!((saved.shape(), saved.bits().collect()), (shape, wanted), "{ty} from {shape:?}");
    }
}

#[test]
fn scalars_and_pointers_are_checked_in_both_languages_and_in_code_objects() {
    let mlir = "gpu.module @m { gpu.func @k(%s: f32, %v: vector<2xi16>, %p: !llvm.ptr) kernel { gpu.return } }";
    let llvm =
        "define amdgpu_kernel void @k(float %s, <2 x i16> %v, ptr addrspace(1) %p) { ret void }";
    let right =
        case(r#"{"scalar": 1, "type": "f32"}, {"scalar": [1, 2], "type": "vector<2xi16>"}, null"#);
    for source in [mlir, llvm] {
        let folder = Folder::new(source, &right, &counting(F32, &[1]));
        folder.run().succeeds();
        let object = folder.path("kernel.hsaco");
        wavelift(&["compile", &folder.path("kernel"), "--target=gfx1100", "-o", &object])
            .succeeds();
        for (old, new, message) in [
            ("\"f32\"", "\"i32\"", "argument 0: `k` takes f32, and is given i32"),
            ("\"f32\"", "\"index\"", "argument 0: `k` takes f32, and is given index"),
            ("2xi16", "2xf16", "argument 1: `k` takes vector<2xi16>, and is given vector<2xf16>"),
            (
                "null",
                r#"{"scalar": 0, "type": "i64"}"#,
                "argument 2: `k` takes ptr, and is given i64",
            ),
            (", null", "", "2 arguments do not fit `k`, which takes (f32, vector<2xi16>, ptr)"),
        ] {
            fs::write(folder.path("case.json"), right.replace(old, new)).unwrap();
            folder.run().fails(1, message);
            wavelift(&["run", &object]).fails(1, message);
        }
    }
}

#[test]
fn hip_and_opencl_check_a_case_too() {
    let case = case(r#"{"buffer": "a.npy"}"#);
    let folder = Folder::new(&copying(MATRIX, &[1, 1]), &case, &counting(F64, &[2, 3]));
    let (source, message) =
        (folder.path("kernel"), "takes memref<2x3xf32>, and is given an array of 2x3xf64");
    crate::hip::assert_refused("gfx1100", &["run", &source, "--device=hip"], message);
    Driver::Pocl3.run(&[], |device| {
        let mut program =
            wavelift::opencl::Compiler::new().build(&copying(MATRIX, &[1, 1]), device).unwrap();
        let error =
            program.run(&wavelift::Case::read(folder.path("case.json")).unwrap()).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    });
}

#[test]
fn the_library_checks_slices_and_takes_bits_for_what_rust_lacks() {
    let device: Device = "sim:gfx942".parse().unwrap();
    let run = |ty, values: &mut [u16]| {
        let compiled = compiler("gfx942").compile(&copying(ty, &[1, 0])).unwrap();
        Launch::new("k", [1; 3], [1; 3]).buffer(values).run(compiled.code_object(), device)
    };
    let mut values = [1, 2, 3, 4];
    run("memref<2x2xf16>", &mut values).unwrap();
    assert_eq!(values, [3, 2, 3, 4]);
    let error = run("memref<2x1xf32>", &mut values).unwrap_err().to_string();
    assert!(error.contains("takes memref<2x1xf32>, and is given an array of 4xui16"), "{error}");
}

#[test]
fn a_mistake_in_the_file_is_named_with_its_line() {
    let right = case("\n{\"buffer\": \"a.npy\"}\n");
    let in_sequence = |case: &str| format!("{{\"launches\": [\n{case}]}}");
    for (case, message) in [
        (right.replace("]}", "], \"expect\": \"a.npy\"}"), ":3: unknown key `expect`"),
        (right.replace("]}", "], \"dynamic_lsd\": 4}"), "`dynamic_lds`"),
        (right.replace("\"}", "\",\n\"expected\": 1}"), ":3: argument 0: unknown key `expected`"),
        (right.replace("a.npy", "none.npy"), ":2: argument 0: cannot read"),
        (right.replace("]}", "], \"grid\": [2]}"), ":3: duplicate key `grid`"),
        (in_sequence(&right.replace("grid", "grids")), ":2: launch 0: unknown key `grids`"),
        (in_sequence(&right).replacen('{', "{\"dynamic_lds\": 4, ", 1), "belong in each launch"),
    ] {
        Folder::new(&copying(MATRIX, &[1, 1]), &case, &counting(F32, &[2, 3]))
            .run()
            .fails(1, message);
    }
}

#[test]
fn a_grid_must_fit_the_kernel_and_the_chip() {
    let source = |attributes: &str| {
        format!(
            "gpu.module @m {{ gpu.func @k() kernel attributes {{{attributes}}} {{ gpu.return }} }}"
        )
    };
    let (known, nothing) =
        (source("known_grid_size = array<i32: 1, 65536, 1>"), counting(F32, &[1]));
    let error = compiler("gfx1200").compile(&known).unwrap_err().to_string();
    assert!(error.contains("65536 workgroups along y, and gfx1200 allows 65535"), "{error}");
    compiler("gfx1100").compile(&known).unwrap();
    compiler("gfx1200").compile(&known.replace("65536", "65535")).unwrap();
    Folder::new(&known, &case(""), &nothing).run().fails(1, "built for a grid of [1, 65536, 1]");

    for (grid, axis) in [("[1, 65536]", "y"), ("[1, 1, 65536]", "z")] {
        let folder = Folder::new(&source(""), &case("").replacen("[1]", grid, 1), &nothing);
        let (path, message) =
            (folder.path("kernel"), format!("along {axis}, and gfx1201 allows 65535"));
        wavelift(&["run", &path, "--device=sim:gfx1201"]).fails(1, &message);
        crate::hip::assert_refused("gfx1201", &["run", &path, "--device=hip"], &message);
    }
}
