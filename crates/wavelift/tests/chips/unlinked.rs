//! Object files that are not linked, as tinygrad and `llc` leave them.

use wavelift_runtime::Case;
use wavelift_runtime::Element::I32;
use wavelift_testkit::fuzz_rounds;

use crate::support::{array, built_by_llc};

/// Its table and its function need relocations.
const SOURCE: &str = "
    @squares = internal addrspace(4) constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
    define i32 @twice(i32 %x) noinline {
      %y = shl i32 %x, 1
      ret i32 %y
    }
    define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %absent) {
      %t = call i32 @llvm.amdgcn.workitem.id.x()
      %from = getelementptr i32, ptr addrspace(4) @squares, i32 %t
      %x = load i32, ptr addrspace(4) %from
      %y = call i32 @twice(i32 %x)
      %is_null = icmp eq ptr addrspace(1) %absent, null
      %z = select i1 %is_null, i32 %y, i32 -1
      %to = getelementptr i32, ptr addrspace(1) %out, i32 %t
      store i32 %z, ptr addrspace(1) %to
      ret void
    }";

fn case() -> Case {
    Case::new("k", [1; 3], [4, 1, 1])
        .checked(array(I32, [7.0; 4]), array(I32, [0.0, 2.0, 8.0, 18.0]))
        .argument(wavelift_runtime::Argument::Null)
}

#[test]
fn one_runs_and_is_checked() {
    let source = SOURCE.replace("define i32", "define protected i32");
    for chip in ["gfx90a", "gfx942", "gfx1201"] {
        let Some(program) = built_by_llc(&source, chip) else { return };
        program.try_run(&case(), 1).unwrap_or_else(|why| panic!("{chip}: {why}"));
        wavelift::check(&program.0).unwrap();
    }
}

#[test]
fn a_symbol_from_another_is_named() {
    let source =
        SOURCE.replace("call i32 @twice", "call i32 @thrice") + "\ndeclare i32 @thrice(i32)";
    let Some(program) = built_by_llc(&source, "gfx942") else { return };
    let error = program.try_run(&case(), 1).err().unwrap();
    assert!(error.contains("does not define `thrice`"), "{error}");
}

#[test]
fn a_damaged_one_causes_no_panic() {
    let Some(program) = built_by_llc(SOURCE, "gfx942") else { return };
    let read = fuzz_rounds(2000).filter_map(|mut random| {
        let mut bytes = program.0.clone();
        for _ in 0..1 + random.below(4) {
            // The symbols, the relocations and the sections' headers come last.
            let at = bytes.len() - 1 - random.below(bytes.len() / 3);
            let flipped = bytes[at] ^ 1 << random.below(8);
            bytes[at] = random.pick(&[0, 0xff, flipped]);
        }
        _ = wavelift::check(&bytes);
        wavelift::disassemble(&bytes).ok()
    });
    assert!(read.count() > 500);
}
