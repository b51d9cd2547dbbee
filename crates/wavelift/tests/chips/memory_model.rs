//! The cache work, scope bits and waits around an atomic. The simulator has no caches, so these are
//! held against the sequences that LLVM 22 emits for an acquire-release atomic.

use crate::support::Mode::{self, *};
use crate::support::{Failures, compile, module};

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
