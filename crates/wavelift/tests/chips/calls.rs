//! Real calls, the stack, and globals that outlive a launch.

use std::fs;

use wavelift::{Case, Compiler, Device, Launch, assemble, disassemble, opencl};
use wavelift_testkit::{LlvmMc, temp_dir};

use crate::support::{lanes, on_every_chip};

/// Each level adds up the lanes that have come as deep, before its call and after it.
const BALLOTS: &str = "
define i32 @deep(i32 %n) {
  %before = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %end, label %more
more:
  %m = sub i32 %n, 1
  %inner = call i32 @deep(i32 %m)
  br label %end
end:
  %sum = phi i32 [0, %0], [%inner, %more]
  %after = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %a = call i64 @llvm.ctpop.i64(i64 %before)
  %b = call i64 @llvm.ctpop.i64(i64 %after)
  %both = add i64 %a, %b
  %own = trunc i64 %both to i32
  %all = add i32 %sum, %own
  ret i32 %all
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %most) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %n = urem i32 %t, %most
  %r = call i32 @deep(i32 %n)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %r, ptr addrspace(1) %at
  ret void
}";

fn run_ballots(compiler: Compiler, chip: &str, most: u32) -> Result<Vec<u32>, String> {
    let (compiled, mut out) = (compiler.compile(BALLOTS).unwrap(), vec![0; lanes(chip) as usize]);
    assert_eq!(wavelift::check(compiled.code_object()).unwrap(), []);
    let launch = Launch::new("k", [1; 3], [lanes(chip), 1, 1]).buffer(&mut out).scalar(most);
    let device = Device::Simulator(chip.parse().unwrap());
    launch.run(compiled.code_object(), device).map_err(|error| error.to_string())?;
    Ok(out)
}

fn compiler(chip: &str) -> Compiler {
    Compiler::new(chip.parse().unwrap())
}

mod a_ballot_sees_the_lanes_of_its_own_call {
    use super::*;

    fn check(chip: &str) {
        let as_deep = |depth: u32| (0..lanes(chip)).filter(|lane| lane % 5 >= depth).count() as u32;
        let expected = (0..lanes(chip)).map(|lane| 2 * (0..=lane % 5).map(as_deep).sum::<u32>());
        assert_eq!(run_ballots(compiler(chip), chip, 5), Ok(expected.collect()));
    }
    on_every_chip!(check);
}

#[test]
fn a_full_stack_aborts_the_launch() {
    for chip in ["gfx942", "gfx1100"] {
        let small = || compiler(chip).stack_bytes(256);
        assert!(run_ballots(small(), chip, 3).is_ok());
        assert!(run_ballots(small(), chip, 32).is_err());
        assert!(run_ballots(compiler(chip), chip, 32).is_ok());
    }
}

const COUNTER: &str = "
gpu.module @m {
  memref.global @count : memref<2xi32> = dense<[100, 7]>
  memref.global @spare : memref<1000xi32> = uninitialized
  func.func @sum_to(%n: i32) -> i32 {
    %zero = arith.constant 0 : i32
    %ends = arith.cmpi eq, %n, %zero : i32
    %sum = scf.if %ends -> i32 {
      scf.yield %zero : i32
    } else {
      %one = arith.constant 1 : i32
      %m = arith.subi %n, %one : i32
      %rest = func.call @sum_to(%m) : (i32) -> i32
      %all = arith.addi %rest, %n : i32
      scf.yield %all : i32
    }
    return %sum : i32
  }
  gpu.func @add(%n: i32) kernel {
    %count = memref.get_global @count : memref<2xi32>
    %first = arith.constant 0 : index
    %sum = func.call @sum_to(%n) : (i32) -> i32
    %old = memref.atomic_rmw addi %sum, %count[%first] : (i32, memref<2xi32>) -> i32
    gpu.return
  }
  gpu.func @read(%out: memref<2xi32>) kernel {
    %count = memref.get_global @count : memref<2xi32>
    memref.copy %count, %out : memref<2xi32> to memref<2xi32>
    gpu.return
  }
}";

fn assert_counts(chip: &str, code_object: &[u8]) {
    let dir = temp_dir();
    let save = |name: &str, values: [f64; 2]| {
        let array = crate::support::array(wavelift_runtime::Element::I32, values);
        fs::write(dir.path().join(name), array.to_npy()).unwrap();
    };
    save("zeros.npy", [0.0; 2]);
    save("counts.npy", [100.0 + 3.0 * 10.0 + 3.0 * 55.0, 7.0]);
    let add = |n| {
        format!(
            r#"{{"kernel": "add", "grid": [1], "block": [3], "args": [{{"scalar": {n}, "type": "i32"}}]}}"#
        )
    };
    let read = r#"{"kernel": "read", "grid": [1], "block": [1], "args": [{"buffer": "zeros.npy", "expect": "counts.npy"}]}"#;
    let path = dir.path().join("case.json");
    fs::write(&path, format!(r#"{{"launches": [{}, {}, {read}]}}"#, add(4), add(10))).unwrap();
    let verdict =
        Case::read(path).unwrap().run(code_object, Device::Simulator(chip.parse().unwrap()));
    assert!(verdict.as_ref().is_ok_and(|it| it.passed()), "{verdict:?}");
}

mod kernels_and_launches_share_globals {
    use super::*;

    fn check(chip: &str) {
        let code_object = compiler(chip).compile(COUNTER).unwrap().into_code_object();
        assert_counts(chip, &code_object);
        let text = disassemble(&code_object).unwrap();
        assert!(assemble(&text, chip.parse().unwrap()).unwrap().code_object() == code_object);
        if let Some(linked) = LlvmMc::find(chip).and_then(|mc| mc.link(&text)) {
            assert_counts(chip, &linked);
        }
    }
    on_every_chip!(check: gfx900 gfx942 gfx1100 gfx1201);
}

#[test]
fn opencl_refuses_a_stack_and_a_global_by_name() {
    let error = opencl::Compiler::new().compile(COUNTER, opencl::Format::SpirV).unwrap_err();
    let causes: Vec<_> = error.diagnostics().iter().map(|it| it.message.as_str()).collect();
    assert!(causes.iter().all(|cause| cause.contains("writable global")), "{error}");
    let recursive = COUNTER.replace("memref.global @count", "memref.global constant @count");
    let error = opencl::Compiler::new().compile(&recursive, opencl::Format::SpirV).unwrap_err();
    assert!(error.to_string().contains("no stack"), "{error}");
}
