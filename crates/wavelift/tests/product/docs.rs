//! The parts of the documentation that are generated, or that make promises.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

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

/// Whether the importer has a rule for `kind`. It is given one with too few operands, over which a rule
/// may trip, but only the lack of any rule gives this error.
pub fn is_compiled(kind: OpKind) -> bool {
    let source = "gpu.module @m { gpu.func @k(%narrow: f8E5M2) kernel { gpu.return } }";
    let mut ir = wavelift_mlir::read(source).unwrap();
    let kernel = wavelift_from_mlir::find_kernels(&ir).unwrap().remove(0);
    let block = ir.entry(ir.regions(kernel.op)[0]).unwrap();
    // AMD's conversions are found by their narrow floats.
    let operands = ir.arguments(block).iter().filter(|_| kind.dialect() == "amdgpu").collect();
    let bare = ir.create_op(&mut NewOp { kind, operands, ..NewOp::default() });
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
    expect_table(
        "operations.md",
        "operations",
        &format!("| dialect | operations |\n|---|---|\n{rows}"),
    );
}

/// Holds what follows `<!-- MARK -->` in a page, up to `<!-- end -->`, to `table`.
pub fn expect_table(page: &str, mark: &str, table: &str) {
    // Two tests may rewrite one page.
    static PAGES: Mutex<()> = Mutex::new(());
    let _guard = PAGES.lock();
    let (path, open) = (workspace_root().join("docs").join(page), format!("<!-- {mark} -->\n"));
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(&open).unwrap();
    let after = &rest[rest.find("<!-- end -->").unwrap()..];
    expect_file(&path, &format!("{before}{open}{table}{after}"))
        .unwrap_or_else(|difference| panic!("{difference}"));
}
