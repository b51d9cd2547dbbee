//! What a case can ask for beyond one plain launch: a sequence, LDS of the launch's, views and bf16.

use std::fs;

use wavelift_runtime::{Array, Element};
use wavelift_testkit::temp_dir;

use crate::command_line::{Output, wavelift};

/// `reverse` passes a view through three kinds of workgroup memory, which must not overlap.
const SOURCE: &str = "
!lds = memref<?xi8, #gpu.address_space<workgroup>>
!column = memref<?xbf16, strided<[?], offset: ?>>
gpu.module @first {
  gpu.func @reverse(%given: memref<?xbf16, 3>, %in: !column, %out: memref<4xbf16>)
      workgroup(%own: memref<5xbf16, 3>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.thread_id x
    %n = memref.dim %given, %c0 : memref<?xbf16, 3>
    %j = affine.apply affine_map<(i)[n] -> (n - 1 - i)>(%i)[%n]
    %bytes = gpu.dynamic_shared_memory : !lds
    %dynamic = memref.view %bytes[%c0][] : !lds to memref<4xbf16, #gpu.address_space<workgroup>>
    %x = memref.load %in[%i] : !column
    %twice = arith.addf %x, %x : bf16
    %minus = arith.negf %x : bf16
    memref.store %twice, %given[%i] : memref<?xbf16, 3>
    memref.store %x, %own[%i] : memref<5xbf16, 3>
    memref.store %minus, %dynamic[%i] : memref<4xbf16, #gpu.address_space<workgroup>>
    gpu.barrier
    %a = memref.load %given[%j] : memref<?xbf16, 3>
    %b = memref.load %own[%j] : memref<5xbf16, 3>
    %c = memref.load %dynamic[%j] : memref<4xbf16, #gpu.address_space<workgroup>>
    %product = arith.mulf %a, %b : bf16
    %r = arith.addf %product, %c : bf16
    memref.store %r, %out[%i] : memref<4xbf16>
    gpu.return
  }
}
gpu.module @second {
  gpu.func @negate(%m: memref<4xbf16>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %m[%i] : memref<4xbf16>
    %r = arith.negf %x : bf16
    memref.store %r, %m[%i] : memref<4xbf16>
    gpu.return
  }
}";

const CASE: &str = r#"{"launches": [
  {"kernel": "reverse", "grid": [1], "block": [4], "dynamic_lds": 8, "args": [
    {"workgroup": [4], "type": "bf16"},
    {"buffer": "in.npy", "type": "bf16", "view": {"offset": 1, "sizes": [4], "strides": [2]}},
    {"buffer": "zeros.npy", "type": "bf16", "name": "r", "expect": "reversed.npy"}]},
  {"kernel": "negate", "grid": [1], "block": [4], "args": [{"shared": "r"}]},
  {"kernel": "negate", "grid": [1], "block": [2], "args": [{"shared": "r", "expect": "last.npy"}]}
]}"#;

fn run(case: &str, chip: &str) -> Output {
    let dir = temp_dir();
    let save = |name: &str, values: &[f32]| {
        let bits = values.iter().map(|value| u64::from(value.to_bits() >> 16));
        fs::write(dir.path().join(name), Array::from_bits(Element::U16, bits).to_npy()).unwrap();
    };
    save("in.npy", &[9.0, 1.0, 9.0, 2.0, 9.0, 3.0, 9.0, 4.0]);
    save("zeros.npy", &[0.0; 4]);
    save("reversed.npy", &[28.0, 15.0, 6.0, 1.0]);
    save("last.npy", &[28.0, 15.0, -6.0, -1.0]);
    let path = dir.path().join("kernel.mlir");
    fs::write(&path, SOURCE).unwrap();
    fs::write(dir.path().join("case.json"), case).unwrap();
    wavelift(&["run", path.to_str().unwrap(), "--stats", "--device", &format!("sim:{chip}")])
}

#[test]
fn a_sequence_runs_over_shared_buffers() {
    for chip in ["gfx900", "gfx942", "gfx1100", "gfx1201"] {
        assert!(run(CASE, chip).succeeds().stdout.contains("2 buffers as expected"));
    }
}

#[test]
fn the_statistics_of_a_sequence_cover_every_launch() {
    let negate = r#"{"kernel": "negate", "grid": [1], "block": [4], "args": [{"buffer": "zeros.npy", "type": "bf16"}]}"#;
    let figures = |count| {
        let case = format!(r#"{{"launches": [{}]}}"#, vec![negate; count].join(","));
        let printed = run(&case, "gfx942").succeeds().stderr;
        let line = printed.lines().find(|line| line.contains(" instructions executed")).unwrap();
        assert!(line.ends_with("cycles, limited by waits for memory"), "{line}");
        let mut numbers = line.split(' ').filter_map(|word| word.parse::<u64>().ok());
        [(); 2].map(|()| numbers.next().unwrap())
    };
    assert_eq!(figures(3), figures(1).map(|figure| 3 * figure));
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    for (right, wrong, message) in [
        (r#""dynamic_lds": 8"#, r#""dynamic_lds": 70000"#, "bytes of LDS"),
        (r#""offset": 1"#, r#""offset": 2"#, "does not lie within the array"),
        (
            r#"{"shared": "r"}"#,
            r#"{"shared": "s"}"#,
            "launch 1: argument 0: `s` must name a buffer",
        ),
        (
            r#"{"workgroup": [4], "type": "bf16"}"#,
            r#"{"buffer": "zeros.npy"}"#,
            "takes workgroup memory",
        ),
        (r#""type": "bf16", "name""#, r#""type": "f32", "name""#, "cannot stand for f32"),
    ] {
        run(&CASE.replace(right, wrong), "gfx942").fails(1, message);
    }
}
