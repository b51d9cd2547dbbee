//! The cache work, scope bits and waits around an atomic. The simulator has no caches, so these are
//! held against the sequences that LLVM 22 emits for an acquire-release atomic.

use wavelift_runtime::Case;
use wavelift_runtime::Element::I32;

use crate::support::Mode::{self, *};
use crate::support::{CHIPS, Failures, array, compile, module};

/// The instructions that order memory, from a store through an atomic to a load. Waits in a row
/// are one `wait`, and the atomic is `op` with its scope.
fn sequence(chip: &str, mode: Mode) -> String {
    let source = module(
        "gpu.func @publish(%data: memref<1024xi32>, %flags: memref<1024xi32>, %v: i32) kernel {
           %i = gpu.thread_id x
           memref.store %v, %data[%i] : memref<1024xi32>
           %old = memref.atomic_rmw addi %v, %flags[%i] : (i32, memref<1024xi32>) -> i32
           %j = arith.index_cast %old : i32 to index
           %x = memref.load %data[%j] : memref<1024xi32>
           memref.store %x, %flags[%i] : memref<1024xi32>
           gpu.return
         }",
    );
    let lines = compile(&source, chip, mode).lines();
    let from_store = lines.iter().skip_while(|line| !line.starts_with("global_store")).skip(1);
    let step = |line: &String| match line.split(' ').next().unwrap() {
        "s_wait_alu" | "s_waitcnt_depctr" | "s_wait_kmcnt" => None,
        "s_waitcnt" if !line.contains("vmcnt(0)") => None,
        name if name.starts_with("s_wait") => Some("wait".to_owned()),
        name if name.contains("atomic") => {
            let scope = line.split(' ').find(|word| word.starts_with("scope:") || *word == "sc1");
            Some(scope.map_or("op".into(), |scope| format!("op {scope}")))
        }
        name => (name.contains("_wb") || name.contains("_inv")).then(|| line.clone()),
    };
    let mut steps: Vec<String> =
        from_store.take_while(|line| !line.starts_with("global_load")).filter_map(step).collect();
    steps.dedup();
    steps.join("; ")
}

#[test]
fn an_atomic_has_the_fences_of_its_scope() {
    const GCN: &str = "wait; op; wait; buffer_wbinvl1_vol";
    const RDNA: &str = "wait; op; wait; buffer_gl1_inv; buffer_gl0_inv";
    let mut failures = Failures::default();
    for (chips, mode, want) in [
        ("gfx900 gfx906 gfx908 gfx90a", Device, GCN),
        ("gfx900 gfx906 gfx908", System, GCN),
        ("gfx90a", System, "buffer_wbl2; wait; op; wait; buffer_invl2; buffer_wbinvl1_vol"),
        ("gfx940 gfx942 gfx950", Device, "buffer_wbl2 sc1; wait; op; wait; buffer_inv sc1"),
        (
            "gfx940 gfx942 gfx950",
            System,
            "buffer_wbl2 sc0 sc1; wait; op sc1; wait; buffer_inv sc0 sc1",
        ),
        ("gfx1030 gfx1100 gfx1151", Device, RDNA),
        ("gfx1030 gfx1100 gfx1151", System, RDNA),
        ("gfx1200 gfx1201", Device, "wait; op scope:SCOPE_DEV; wait; global_inv scope:SCOPE_DEV"),
        (
            "gfx1200 gfx1201",
            System,
            "global_wb scope:SCOPE_SYS; wait; op scope:SCOPE_SYS; wait; global_inv scope:SCOPE_SYS",
        ),
        // The one wait is for the old value.
        ("gfx900 gfx90a gfx942 gfx1030 gfx1100", Relaxed, "op; wait"),
        ("gfx1200 gfx1201", Relaxed, "op scope:SCOPE_DEV; wait"),
    ] {
        for chip in chips.split(' ') {
            let got = sequence(chip, mode);
            // A wait before a write-back is harmless.
            let is_right =
                got == want || want.contains("_wb") && got.strip_prefix("wait; ") == Some(want);
            failures
                .note(format_args!("{chip}, {mode:?}"), if is_right { Ok(()) } else { Err(got) });
        }
    }
    failures.assert_none();
}

#[test]
fn only_gfx940_and_gfx941_write_plain_stores_through() {
    for (chip, writes_through) in [("gfx940", true), ("gfx941", true), ("gfx942", false)] {
        let mut stores = compile(&module(PUBLISH), chip, Relaxed).lines();
        stores.retain(|line| line.starts_with("global_store"));
        assert!(!stores.is_empty());
        assert!(
            stores.iter().all(|line| line.ends_with("sc0 sc1") == writes_through),
            "{stores:?}"
        );
    }
}

/// Each thread of workgroup 0 writes a value and raises its flag. Its twin in workgroup 1 waits for
/// the flag and copies the value.
const PUBLISH: &str = "
    gpu.func @publish(%data: memref<64xi32>, %flags: memref<64xi32>, %out: memref<64xi32>) kernel {
      %i = gpu.thread_id x
      %group = gpu.block_id x
      %first = arith.constant 0 : index
      %zero = arith.constant 0 : i32
      %value = arith.constant 42 : i32
      %produces = arith.cmpi eq, %group, %first : index
      scf.if %produces {
        memref.store %value, %data[%i] : memref<64xi32>
        %old = memref.atomic_rmw addi %value, %flags[%i] : (i32, memref<64xi32>) -> i32
      } else {
        scf.while : () -> () {
          %flag = memref.atomic_rmw maxu %zero, %flags[%i] : (i32, memref<64xi32>) -> i32
          %waiting = arith.cmpi eq, %flag, %zero : i32
          scf.condition(%waiting)
        } do {
          scf.yield
        }
        %seen = memref.load %data[%i] : memref<64xi32>
        memref.store %seen, %out[%i] : memref<64xi32>
      }
      gpu.return
    }";

#[test]
fn an_atomic_publishes_earlier_stores_unless_it_is_relaxed() {
    let zeros = || array(I32, [0.0; 64]);
    let case = Case::new("publish", [2, 1, 1], [64, 1, 1]).buffer(zeros()).buffer(zeros());
    let case = case.checked(zeros(), array(I32, [42.0; 64]));
    for chip in CHIPS {
        for mode in [Device, System] {
            let program = compile(&module(PUBLISH), chip, mode);
            assert_eq!(
                (0..8).find_map(|seed| program.try_run(&case, seed).err()),
                None,
                "{chip}, {mode:?}"
            );
        }
    }
    // This shows that the test can fail.
    let relaxed = compile(&module(PUBLISH), "gfx1100", Relaxed);
    assert!((0..8).any(|seed| relaxed.try_run(&case, seed).is_err()));
}

#[test]
fn a_barrier_of_one_wave_does_not_read_as_the_fence_of_an_unordered_atomic() {
    let source = module(
        "gpu.func @k(%data: memref<32xi32>, %counts: memref<32xi32>) kernel
             attributes {known_block_size = array<i32: 32, 1, 1>} {
           %i = gpu.thread_id x
           %v = arith.index_cast %i : index to i32
           memref.store %v, %data[%i] : memref<32xi32>
           amdgpu.raw_buffer_atomic_umin %v -> %counts[%v] : i32 -> memref<32xi32>, i32
           gpu.barrier
           gpu.return
         }",
    );
    for chip in CHIPS {
        let compiled = wavelift::Compiler::new(chip.parse().unwrap()).compile(&source).unwrap();
        let findings = wavelift::check(compiled.code_object());
        assert!(findings.as_ref().is_ok_and(Vec::is_empty), "{chip}: {findings:?}");
    }
}

#[test]
fn a_fence_after_a_bare_barrier_waits_before_it() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {
        store i32 1, ptr addrspace(1) %p
        call void @llvm.amdgcn.s.barrier()
        fence syncscope(\"agent\") acq_rel
        ret void
    }";
    for chip in ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"] {
        assert_eq!(wavelift::check(&compile(source, chip, Mode::Device).0).unwrap(), [], "{chip}");
    }
}
