//! AMD's comgr, through which HIP reads a code object, finds in ours what we put there.

use std::path::PathBuf;

use wavelift_target::Chip;
use wavelift_testkit::{Tool, skip, temp_dir, workspace_root};

const SOURCE: &str = "gpu.module @m {
  gpu.func @first(%a: memref<2x3xf32>, %s: f32) kernel { gpu.return }
  gpu.func @second(%w: memref<4xi8, 3>) kernel { gpu.return }
}";
/// They are newer than comgr 6.3.
const UNKNOWN_TO_COMGR: [&str; 2] = ["gfx950", "gfx1153"];

#[test]
fn comgr_reads_the_isa_name_the_metadata_and_the_symbols() {
    let usual = || workspace_root().join("target/comgr");
    let prefix = std::env::var_os("COMGR_PREFIX").map_or_else(usual, PathBuf::from);
    if !prefix.join("lib/libamd_comgr.so").exists() {
        return skip("AMD's comgr");
    }
    let (Some(cc), dir) = (Tool::on_path("cc"), temp_dir()) else { return };
    let [reader, object] = ["reader", "object"].map(|name| dir.path().join(name));
    let [include, lib] = ["include", "lib"].map(|name| prefix.join(name).display().to_string());
    let flags =
        ["-x", "c", "-", "-I", &include, "-L", &lib, "-Xlinker", "-rpath", "-Xlinker", &lib];
    let flags = [&flags[..], &["-lamd_comgr", "-o", reader.to_str().unwrap()]].concat();
    cc.stdout(flags, include_str!("comgr.c"));

    let chips =
        Chip::all().iter().map(|chip| chip.name).filter(|it| !UNKNOWN_TO_COMGR.contains(it));
    for target in chips.chain(["gfx90a:sramecc+:xnack-", "gfx942:xnack+"]) {
        let compiled = crate::compiler(target).compile(SOURCE).unwrap();
        std::fs::write(&object, compiled.code_object()).unwrap();
        let input = std::fs::File::open(&object).unwrap();
        let output = std::process::Command::new(&reader).stdin(input).output().unwrap();
        assert!(output.status.success(), "{target}: {}", String::from_utf8_lossy(&output.stderr));
        let [first, second] = [0, 1].map(|n| compiled.kernels()[n].code_bytes);
        let wanted = format!(
            "amdgcn-amd-amdhsa--{target}\n\
             first: type 2, {first} bytes\nfirst.kd: type 1, 64 bytes\n\
             0 global_buffer memref<2x3xf32>\n8 by_value f32\n\
             second: type 2, {second} bytes\nsecond.kd: type 1, 64 bytes\n\
             0 by_value workgroup_offset\n"
        );
        assert_eq!(String::from_utf8_lossy(&output.stdout), wanted);
    }
}
