//! `translate` gives the module that `mlir-translate` gives.

use wavelift::{Opt, Severity};
use wavelift_testkit::{Tool, corpus_group, joined};

use crate::opt::assert_same_text;

/// Both as LLVM prints them, without the names of values.
fn assert_same_module(ours: &str, source_for_upstream: &str, what: &str) {
    let (Some(translate), Some(opt)) = (Tool::llvm("mlir-translate"), Tool::llvm("opt")) else {
        return;
    };
    let theirs = translate.stdout(["--mlir-to-llvmir"], source_for_upstream);
    let [ours, theirs] = [ours, &theirs].map(|ir| opt.stdout(["-S", "-passes=strip"], ir));
    assert!(theirs.contains("define "));
    assert_same_text(&ours, &theirs, what);
}

fn ours(source: &str) -> String {
    Opt::new().translate(source).into_result().unwrap()
}

#[test]
fn every_shape_of_operation() {
    let source = include_str!("../../../mlir/tests/inputs/llvm_dialect.mlir");
    assert_same_module(&ours(source), source, "custom form");
    let generic = Opt::new().print_generic(true).run("", source).into_result().unwrap();
    assert_eq!(ours(&generic), ours(source));
}

/// Upstream's lowering, as in `tools/llvm_route.sh`. We take its nested module as it is.
#[test]
fn what_upstream_makes_of_the_corpus() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let source = joined(&corpus_group("core"), 1);
    for (chip, dpp) in [("gfx942", "target=gfx942"), ("gfx1200", "")] {
        let pipeline = format!(
            "--pass-pipeline=builtin.module(test-gpu-subgroup-reduce-lowering{{expand-to-shuffles {dpp}}},
             gpu.module(lower-affine, convert-scf-to-cf, amdgpu-emulate-atomics{{chipset={chip}}},
             convert-gpu-to-rocdl{{chipset={chip} use-bare-ptr-memref-call-conv=true}},
             reconcile-unrealized-casts, canonicalize, cse))"
        );
        let nested = opt.stdout([pipeline], &source);
        assert_same_text(&Opt::new().run("", &nested).into_result().unwrap(), &nested, chip);
        let inner = nested.lines().filter(|line| !line.starts_with("module ") && *line != "}");
        let flat = inner.collect::<Vec<_>>().join("\n").replace("gpu.module @kernels", "module");
        assert_same_module(&ours(&nested), &flat, chip);
    }
}

/// Upstream leaves this call's result in 64 bits, which is invalid unless it is extended at once.
#[test]
fn a_size_of_the_launch_is_truncated_where_it_must_be() {
    let ir = ours("llvm.func @f() -> i32 { %0 = rocdl.grid.dim.y : i32 llvm.return %0 : i32 }");
    let body =
        "%1 = call i64 @__ockl_get_num_groups(i32 1)\n  %2 = trunc i64 %1 to i32\n  ret i32 %2";
    assert!(ir.contains(body), "{ir}");
}

#[test]
fn modules_that_share_names_are_merged() {
    let module = |name| {
        format!(
            "gpu.module @{name} {{
               llvm.func @library()
               llvm.func @main() attributes {{rocdl.kernel}} {{ llvm.call @library() : () -> () llvm.return }}
             }}\n"
        )
    };
    let printed =
        Opt::new().translate(&format!("func.func private @host()\n{}{}", module("a"), module("b")));
    assert_eq!(
        printed.diagnostics.iter().map(|it| it.severity).collect::<Vec<_>>(),
        [Severity::Warning]
    );
    let heads = printed.text.lines().filter(|line| line.starts_with("de"));
    let heads: Vec<_> = heads.map(|line| line.split_once('(').unwrap().0).collect();
    assert_eq!(
        heads,
        [
            "declare void @library",
            "define amdgpu_kernel void @a.main",
            "define amdgpu_kernel void @b.main"
        ]
    );
}

#[test]
fn what_is_not_llvm_is_refused() {
    for (body, cause) in [
        ("%0 = arith.addi %a, %a : i32", "`arith.addi` cannot be converted"),
        ("\"llvm.intr.coro.size\"() : () -> i32", "`llvm.intr.coro.size` cannot be converted"),
        ("%0 = llvm.mlir.undef : memref<2xi32>", "`memref<2xi32>`, which LLVM does not have"),
        (
            "%0 = llvm.mlir.constant(dense<[1, 2]> : vector<2xi32>) : vector<3xi32>",
            "does not fit its type",
        ),
        ("%0 = llvm.extractvalue %s[2] : !llvm.struct<(i32)>", "position that does not fit"),
        ("llvm.call @f(%a) : (i32) -> ()", "the callee takes"),
    ] {
        let source =
            format!("llvm.func @f(%a: i32, %s: !llvm.struct<(i32)>) {{\n{body}\nllvm.return\n}}");
        let error = Opt::new().translate(&source).into_result().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
