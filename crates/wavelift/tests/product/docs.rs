//! The parts of the documentation that are generated, or that make promises.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavelift::Target;
use wavelift_from_mlir::ImportOptions;
use wavelift_mlir::{NewOp, OpKind};
use wavelift_target::WaveSize;
use wavelift_testkit::{expect_file, workspace_root};

/// Each `<!-- wavelift targets [CHIP] -->` is followed by that command's tables, up to `<!-- end -->`.
#[test]
fn the_tables_of_chips_are_current() {
    const OPEN: &str = "<!-- wavelift targets";
    const CLOSE: &str = "<!-- end -->";
    let path = workspace_root().join("docs/targets.md");
    let page = fs::read_to_string(&path).unwrap();
    let mut parts = page.split(OPEN);
    let mut current = parts.next().unwrap().to_owned();
    for part in parts {
        let (chip, rest) = part.split_once("-->").unwrap();
        let tables = match chip.trim() {
            "" => Target::overview(),
            chip => {
                let description = chip.parse::<Target>().unwrap().description();
                description.split_once("## Atomics\n\n").unwrap().1.to_owned()
            }
        };
        current +=
            &format!("{OPEN}{chip}-->\n{tables}{CLOSE}{}", rest.split_once(CLOSE).unwrap().1);
    }
    assert!(current.contains("| gfx1201 "));
    expect_file(&path, &current).unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn every_flag_is_in_the_manual() {
    let manual = fs::read_to_string(workspace_root().join("docs/command-line.md")).unwrap();
    for command in ["compile", "run", "asm", "disasm", "check", "targets"] {
        assert!(manual.contains(&format!("`{command} ")), "{command}");
        let help = crate::command_line::wavelift(&[command, "--help"]).succeeds().stdout;
        let flags =
            help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help");
        for flag in flags {
            assert!(manual.contains(flag), "{command} {flag}");
        }
    }
}

/// Whether the importer has a rule for `kind`. It is given one with no operands, over which a rule
/// may trip, but only the lack of any rule gives this error.
fn is_compiled(kind: OpKind) -> bool {
    let mut ir =
        wavelift_mlir::read("gpu.module @m { gpu.func @k() kernel { gpu.return } }").unwrap();
    let kernel = wavelift_from_mlir::find_kernels(&ir).unwrap().remove(0);
    let block = ir.entry(ir.regions(kernel.op)[0]).unwrap();
    let bare = ir.create_op(&mut NewOp { kind, ..NewOp::default() });
    for op in [bare].into_iter().chain(ir.take_ops(block)) {
        ir.append_op(block, op);
    }
    let options = ImportOptions::new(WaveSize::Wave64);
    let imported =
        catch_unwind(AssertUnwindSafe(|| wavelift_from_mlir::import(&ir, &kernel, &options)));
    let refusal = format!("cannot compile `{}` in a kernel", kind.name());
    !matches!(imported, Ok(Err(error)) if error.cause.contains(&refusal))
}

#[test]
fn the_table_of_operations_is_current() {
    const OPEN: &str = "<!-- operations -->\n";
    let mut names: Vec<_> = (OpKind::KNOWN.iter().filter(|&&kind| is_compiled(kind)))
        .map(|kind| kind.name().split_once('.').unwrap())
        .collect();
    names.sort_unstable();
    assert!(names.contains(&("arith", "addi")) && !names.contains(&("gpu", "launch_func")));
    let row = |names: &[(&str, &str)]| {
        let operations: Vec<_> = names.iter().map(|&(_, name)| name).collect();
        format!("| `{}` | `{}` |\n", names[0].0, operations.join(" "))
    };
    let rows: String = names.chunk_by(|a, b| a.0 == b.0).map(row).collect();

    let path = workspace_root().join("docs/operations.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(OPEN).unwrap();
    let after = &rest[rest.find("<!-- end -->").unwrap()..];
    let current = format!("{before}{OPEN}| dialect | operations |\n|---|---|\n{rows}{after}");
    expect_file(&path, &current).unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn the_listed_intrinsics_exist() {
    let page = fs::read_to_string(workspace_root().join("docs/llvm-ir.md")).unwrap();
    let tables = page.split_once("<!-- intrinsics -->").unwrap().1.split_once("<!-- end -->");
    let is_known = |name: &str| {
        let source = format!("define amdgpu_kernel void @k() {{ call void @{name}() ret void }}");
        let outcome = crate::compiler("gfx1201").compile(&source);
        !outcome.is_err_and(|error| error.to_string().contains("that wavelift does not have"))
    };
    let mut prefix = "";
    for row in tables.unwrap().0.lines().filter(|row| row.contains('`')) {
        let names = row.rsplit('`').nth(1).unwrap();
        if row.starts_with("| family") {
            prefix = names;
            continue;
        }
        names.split(' ').for_each(|name| assert!(is_known(&format!("{prefix}{name}")), "{name}"));
    }
    assert!(prefix == "llvm.amdgcn." && !is_known("llvm.amdgcn.nothing"));
}
