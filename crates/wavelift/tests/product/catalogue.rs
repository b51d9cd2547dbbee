//! docs/intrinsics.md and the table of what the `amdgpu` dialect has beyond wavelift. The names come
//! from LLVM's and MLIR's own libraries, and the compiler is asked about each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use wavelift_from_llvm::{Absence, intrinsic_family};
use wavelift_mlir::OpKind;
use wavelift_testkit::{Tool, workspace_root};

use crate::docs::{expect_table, is_compiled};

/// The strings that look like names in the shared library of a tool, where they follow `prefix`.
fn names_in(tool: &Tool, library: &str, prefix: &str) -> Option<BTreeSet<String>> {
    let listing = Tool::on_path("ldd")?.stdout([tool.path()], "");
    let path = listing.split_whitespace().find(|word| word.contains(&format!("/{library}")));
    let bytes = fs::read(path.expect("the tool has a shared library")).unwrap();
    let is_name = |text: &&[u8]| {
        text.starts_with(prefix.as_bytes())
            && text.iter().all(|it| it.is_ascii_alphanumeric() || b"._".contains(it))
    };
    let names = bytes.split(|&byte| byte == 0).filter(is_name);
    Some(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}

/// LLVM's intrinsics, and those of other releases that the importer's source spells out.
fn intrinsics() -> Option<BTreeSet<String>> {
    let opt = Tool::llvm("opt")?;
    let mut names = names_in(&opt, "libLLVM", "llvm.")?;
    // These name variables that LLVM makes, and one instance of an intrinsic.
    let is_stray = |name: &str| {
        name.strip_prefix("llvm.amdgcn.").is_some_and(|rest| {
            rest.ends_with('.')
                || rest.ends_with(".table")
                || ["", "module.lds", "ballot.i64"].contains(&rest)
        })
    };
    names.retain(|name| !is_stray(name));
    for file in fs::read_dir(workspace_root().join("crates/from-llvm/src/intrinsics")).unwrap() {
        let source = fs::read_to_string(file.unwrap().path()).unwrap_or_default();
        let spelt =
            source.split('"').flat_map(|it| [format!("llvm.{it}"), format!("llvm.amdgcn.{it}")]);
        names.extend(spelt.filter(|name| intrinsic_family(name).is_some()));
    }
    Some(names)
}

fn error_for(name: &str) -> String {
    let source = format!("define amdgpu_kernel void @k() {{ call void @{name}() ret void }}");
    crate::compiler("gfx1201").compile(&source).err().map(|it| it.to_string()).unwrap_or_default()
}

fn spaced<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_tables_of_intrinsics_are_current() {
    let Some(names) = intrinsics() else { return };
    let mut compiled: [BTreeMap<&str, Vec<&str>>; 2] = Default::default();
    let mut patterns = BTreeSet::new();
    for name in &names {
        let of_amd = name.strip_prefix("llvm.amdgcn.");
        if let Some(family) = intrinsic_family(name) {
            let table = &mut compiled[usize::from(of_amd.is_some())];
            table.entry(family).or_default().push(of_amd.unwrap_or(&name["llvm.".len()..]));
        } else if of_amd.is_some() {
            let (absence, pattern) =
                Absence::of(name).unwrap_or_else(|| panic!("{name} has no reason"));
            assert!(error_for(name).contains(absence.reason), "{name} is taken for another");
            patterns.insert(pattern);
        }
    }
    assert!(compiled[1]["lanes"].contains(&"readlane") && patterns.contains("image.*"));

    for (prefix, families) in ["llvm.", "llvm.amdgcn."].into_iter().zip(compiled) {
        let row = |(family, names)| format!("| {family} | `{}` |\n", spaced(names));
        let rows: String = families.into_iter().map(row).collect();
        expect_table(
            "intrinsics.md",
            prefix,
            &format!("| family | after `{prefix}` |\n|---|---|\n{rows}"),
        );
    }
    let row = |Absence { patterns: own, reason, remedy }: &Absence| {
        let used = spaced(own.split(' ').filter(|it| patterns.contains(it)));
        (!used.is_empty()).then(|| format!("| `{used}` | {reason} | {remedy} |\n"))
    };
    let rows: String = Absence::ALL.iter().filter_map(row).collect();
    let head = "| after `llvm.amdgcn.` | refused as one that | instead |\n|---|---|---|\n";
    expect_table("intrinsics.md", "refused", &format!("{head}{rows}"));
}

/// What only gfx1250 has an instruction for.
const OF_GFX1250: &str = "make_dma_base make_dma_descriptor make_gather_dma_base \
    make_gather_dma_descriptor scaled_ext_packed_matrix scaled_wmma tensor_load_to_lds \
    tensor_store_from_lds";

#[test]
fn each_operation_of_amdgpu_is_compiled_or_has_a_reason() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let Some(names) = names_in(&opt, "libMLIR", "amdgpu.") else { return };
    // The others name attributes and types.
    let probes: String =
        names.iter().map(|name| format!("\"{name}\"() : () -> ()\n// -----\n")).collect();
    let errors = String::from_utf8(opt.output(["--split-input-file"], probes).stderr).unwrap();
    let is_operation =
        |name: &&String| !errors.contains(&format!("unregistered operation '{name}'"));
    let is_ours = |name: &str| OpKind::KNOWN.iter().any(|&it| it.name() == name && is_compiled(it));
    let operations: Vec<&String> = names.iter().filter(is_operation).collect();
    assert!(operations.iter().any(|name| *name == "amdgpu.mfma"));
    let others = operations.into_iter().filter(|name| !is_ours(name));
    assert_eq!(spaced(others.map(|name| &name["amdgpu.".len()..])), OF_GFX1250);
    let head = "| of `amdgpu` in MLIR 22, these are refused | because |\n|---|---|\n";
    let reason = "only gfx1250 has their instructions, and it has no back end";
    expect_table("operations.md", "refused", &format!("{head}| `{OF_GFX1250}` | {reason} |\n"));
}
