//! Kernels in the `llvm` and `rocdl` dialects, and every later stage of upstream's way to a code object.

use std::{env, fs};

use wavelift::{Case, Device};
use wavelift_testkit::{LlvmRoute, corpus_group, temp_dir};

use crate::compiler;

/// What `tools/llvm_route.sh` writes, in its order.
const STAGES: [&str; 4] = ["llvm.mlir", "flat.mlir", "raw.ll", "ll"];

fn run(source: &str, case: &Case, chip: &str) -> Result<(), String> {
    let compiled = compiler(chip).compile(source).map_err(|error| error.to_string())?;
    assert_eq!(wavelift::check(compiled.code_object()).unwrap(), []);
    match case.run(compiled.code_object(), Device::Simulator(chip.parse().unwrap())) {
        Ok(verdict) if verdict.passed() => Ok(()),
        Ok(verdict) => Err(verdict.to_string()),
        Err(error) => Err(error.to_string()),
    }
}

/// Each kernel takes one of the six ways in turn, or with `WAVELIFT_ROUTES=all` every one.
#[test]
fn each_stage_of_upstreams_route_is_right() {
    let Some(route) = LlvmRoute::find() else { return };
    let all = env::var("WAVELIFT_ROUTES").is_ok_and(|value| value == "all");
    let ways = ["gfx942", "gfx1100", "gfx1201"].map(|chip| [(chip, false), (chip, true)]).concat();
    let (out, mut failures, mut runs) = (temp_dir(), Vec::new(), 0);
    for (number, kernel) in corpus_group("core").iter().enumerate() {
        let case = Case::read(kernel.case()).unwrap();
        for &(chip, tuned) in if all { &ways } else { &ways[number % ways.len()..][..1] } {
            // Where LLVM itself gives up, the earlier stages are still there.
            _ = route.build(&kernel.source(), chip, tuned, out.path());
            for stage in STAGES {
                let path = out.path().join("kernel").with_extension(stage);
                let Ok(source) = fs::read_to_string(&path) else { continue };
                fs::remove_file(path).unwrap();
                runs += 1;
                let failure = run(&source, &case, chip).err();
                failures.extend(failure.map(|why| {
                    format!("{} on {chip}, tuned {tuned}, {stage}: {why}", kernel.name)
                }));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert!(runs > 3 * corpus_group("core").len());
}

/// A kernel that stores `value` by way of a private global, which every executable names alike.
fn variant(name: &str, chip: &str, lanes: u32, value: u32) -> String {
    format!(
        r#"hal.executable.variant public @{chip} target(#hal.executable.target<"rocm", "rocm-hsaco-fb", {{iree_codegen.target_info = #iree_gpu.target<arch = "{chip}", features = "">}}>) {{
          hal.executable.export public @{name} ordinal(0) layout(#layout) count(%device: !hal.device) -> (index, index, index) {{
            %one = arith.constant 1 : index
            hal.return %one, %one, %one : index, index, index
          }} <workgroup_size = [1 : index, 1 : index, 1 : index], subgroup_size = {lanes}>
          builtin.module {{
            llvm.mlir.global private @shared() {{addr_space = 3 : i32}} : i32
            llvm.func @{name}(%out: !llvm.ptr<1> {{llvm.inreg}}) attributes {{rocdl.kernel}} {{
              %value = llvm.mlir.constant({value} : i32) : i32
              %shared = llvm.mlir.addressof @shared : !llvm.ptr<3>
              llvm.store %value, %shared <alignment = 4> : i32, !llvm.ptr<3>
              llvm.fence syncscope("workgroup") release {{llvm.mmra = #local}}
              %same = llvm.load %shared <alignment = 4> : !llvm.ptr<3> -> i32
              llvm.store %same, %out <alignment = 4> : i32, !llvm.ptr<1>
              llvm.return
            }}
          }}
        }}"#
    )
}

fn executables(variants: &[String]) -> String {
    let executables: String = (variants.iter().enumerate())
        .map(|(number, variants)| {
            format!("hal.executable private @dispatch_{number} {{\n{variants}\n}}\n")
        })
        .collect();
    format!(
        r#"#layout = #hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>]>
        #local = #llvm.mmra_tag<"amdgpu-synchronize-as":"local">
        module {{
          util.global private @device = #hal.device.target<"hip">
          {executables}
          util.func public @main(%a: !hal.buffer_view) -> !hal.buffer_view {{
            util.return %a : !hal.buffer_view
          }}
        }}"#
    )
}

fn stores(kernel: &str, value: u32, source: &str, chip: &str) {
    use wavelift_runtime::{Array, Element, Simulator};
    let array = |value: u32| Array::from_bits(Element::I32, [value.into()]);
    let case = wavelift_runtime::Case::new(kernel, [1; 3], [1; 3]).checked(array(0), array(value));
    let compiled = compiler(chip).compile(source).unwrap();
    assert!(case.run(&mut Simulator::new(), compiled.code_object()).unwrap().passed());
}

#[test]
fn the_executables_of_iree_have_a_variant_for_each_chip() {
    let both = |name, value| {
        variant(name, "gfx942", 64, value) + "\n" + &variant(name, "gfx1100", 32, value + 1)
    };
    let source = executables(&[both("first", 10), both("second", 20)]);
    stores("first", 10, &source, "gfx942");
    stores("second", 21, &source, "gfx1100");
    stores("second", 21, &source.replace("(#hal.executable.target<", "(<"), "gfx1100");
}

#[test]
fn a_wave_size_that_an_export_asks_for_is_not_dropped() {
    let source = executables(&[variant("k", "gfx1100", 64, 1)]);
    let error = compiler("gfx1100").compile(&source).unwrap_err().to_string();
    assert!(error.contains("64"), "{error}");
}

const MIXED: &str = r#"gpu.module @m [#rocdl.target<chip = "gfx942">] {
  llvm.func @unused() { "llvm.intr.coro.size"() : () -> i32  llvm.return }
  llvm.func amdgpu_kernelcc @lowered(%out: !llvm.ptr<1>) {
    %value = llvm.mlir.constant(7 : i32) : i32
    %old = llvm.atomicrmw add %out, %value monotonic : !llvm.ptr<1>, i32
    llvm.return
  }
  gpu.func @plain(%out: memref<i32>) kernel {
    %value = arith.constant 8 : i32
    memref.store %value, %out[] : memref<i32>
    gpu.return
  }
}"#;

#[test]
fn a_file_may_have_kernels_of_both_kinds() {
    stores("lowered", 7, MIXED, "gfx942");
    stores("plain", 8, MIXED, "gfx942");
    for name in ["lowered", "plain"] {
        let compiled = compiler("gfx942").only(name).compile(MIXED).unwrap();
        assert!(compiled.kernels().iter().map(|kernel| &kernel.name).eq([name]));
    }
}

#[test]
fn errors_and_remarks_point_into_the_mlir() {
    let place = |source: &str, diagnostic: &wavelift::Diagnostic| {
        source[diagnostic.span.clone().unwrap()].to_owned()
    };
    let compiled = compiler("gfx942").explain(true).compile(MIXED).unwrap();
    assert!(compiled.diagnostics().iter().any(|remark| place(MIXED, remark) == "llvm.atomicrmw"));
    for (line, name) in [
        ("llvm.call_intrinsic \"llvm.nothing\"() : () -> ()", "llvm.call_intrinsic"),
        ("%a = llvm.bitcast %value : i32 to i64", "llvm.bitcast"),
        ("llvm.fence syncscope(\"block\") release", "llvm.fence"),
        ("%a = rocdl.cvt.f32.fp8 %value[4] : f32", "rocdl.cvt.f32.fp8"),
        ("%a = llvm.call @g() : () -> i32", "llvm.call"),
    ] {
        let source = MIXED.replace("%old =", &format!("{line}\n%old ="));
        assert_eq!(
            place(&source, &compiler("gfx942").compile(&source).unwrap_err().diagnostics()[0]),
            name
        );
    }
}
