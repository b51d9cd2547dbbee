//! MLIR, through the reader, `opt`, `translate` and every back end.

use std::fs;

use wavelift::Opt;
use wavelift_from_mlir::{ImportOptions, KernelEntry, import};
use wavelift_mlir::{Ir, Op, OpKind};
use wavelift_target::opencl::{self, Capabilities, Format, Linking};
use wavelift_target::{Settings, TargetId};
use wavelift_testkit::workspace_root;

use super::{CHIPS, LONGEST_ORIGINAL, Language, assert_can_be_shown, files, fuzz};
use crate::engine::Random;

const MLIR: Language = Language {
    extension: "mlir",
    types: "i1 i8 i32 i64 index f16 bf16 f32 f64 i0 i7 vector<f32> memref<f32> vector<2x2xf32> tensor<2xi32> vector<3xf16> vector<1xi1> i16 !llvm.ptr",
    marks: "é \0 \" \\ ? * x { } < > [ ] ( ) , : -> %x ^bb0 #map loc(",
    wrappers: &[
        ["scf.execute_region {\n", "scf.yield }\n"],
        ["affine.for %nested = 0 to 3 {\n", "}\n"],
        ["%nested = gpu.lane_id %odd = index.castu %nested : index to i1 scf.if %odd {\n", "}\n"],
    ],
    try_everything,
};

fn functions(ir: &Ir, module: Op) -> Vec<Op> {
    let each = |op| match ir.kind(op) {
        kind if kind.is_module() => functions(ir, op),
        OpKind::FuncFunc | OpKind::GpuFunc => vec![op],
        _ => Vec::new(),
    };
    ir.ops_in(ir.regions(module)[0]).flat_map(each).collect()
}

/// Compiles every function as if it were a kernel, for one output. Returns how many got that far.
fn compile_functions(ir: &Ir, random: &mut Random) -> usize {
    let target: TargetId = random.pick(&CHIPS).parse().unwrap();
    let device = &Capabilities::ASSUMED;
    let format = random.one_in(4).then(|| random.pick(&[Format::SpirV, Format::OpenClC]));
    let options = ImportOptions::new(format.map_or(target.chip.wave_size, |_| device.wave_size()));
    let imported = |op| import(ir, &KernelEntry::new("k", op), &options).ok();
    let kernels: Vec<_> = functions(ir, ir.root()).into_iter().filter_map(imported).collect();
    for kernel in kernels.chunks(1) {
        if let Some(format) = format {
            let settings = opencl::Settings::new(device, Linking::NoDevice);
            drop(wavelift_emit::opencl::emit(kernel, &settings, format));
            continue;
        }
        match wavelift_amdgpu::Backend::new().compile(&kernel[0], &Settings::new(target)) {
            Ok(_) if random.one_in(4) => {
                drop(wavelift_emit::llvm::module(kernel, &Settings::new(target)))
            }
            Ok(_) => {}
            Err(error) => assert!(!error.cause.contains("fault in the compiler"), "{error}"),
        }
    }
    kernels.len()
}

/// Does what `opt` and `translate` do. What is printed must be read again.
fn print_and_translate(text: &str, random: &mut Random) {
    let plain = Opt::new().allow_unregistered_dialects(true);
    let mut opt = plain.clone().print_generic(random.one_in(3)).print_locations(random.one_in(3));
    for pass in ["amdgpu-emulate-atomics", "convert-amdgpu-to-rocdl"] {
        if random.one_in(3) {
            opt = opt.pass(pass, &format!("chipset={}", random.pick(&CHIPS))).unwrap();
        }
    }
    let printed = opt.run("damaged.mlir", text);
    let translated = plain.translate(text);
    for diagnostic in printed.diagnostics.iter().chain(&translated.diagnostics) {
        assert_can_be_shown(diagnostic, text);
    }
    if let Ok(printed) = printed.into_result() {
        plain.run("printed.mlir", &printed).into_result().expect("what is printed can be read");
    }
}

fn try_everything(text: &str, random: &mut Random) -> usize {
    if random.one_in(3) || text.contains("llvm.func") {
        print_and_translate(text, random);
    }
    match wavelift_mlir::read_device_code(text) {
        Ok(ir) => compile_functions(&ir, random),
        Err(error) => text.get(error.span.range()).map(|_| 0).expect("the span lies in the text"),
    }
}

/// Every MLIR file of the repository that is not very long, in both forms.
fn originals() -> Vec<String> {
    let mut paths = ["corpus", "crates", "examples"]
        .map(|it| files(workspace_root().join(it), "mlir"))
        .concat();
    paths.sort();
    // These have an example of every syntax, so they are chosen more often.
    let syntax = files(workspace_root().join("crates/mlir/tests/inputs"), "mlir");
    paths.extend(paths.clone().into_iter().filter(|path| syntax.contains(path)).cycle().take(48));
    let texts =
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).chain(crate::shapes::sources());
    let generic = Opt::new().allow_unregistered_dialects(true).print_generic(true);
    let forms = |text: String| [generic.run("", &text).into_result().ok(), Some(text)];
    texts.flat_map(forms).flatten().filter(|text| text.len() < LONGEST_ORIGINAL).collect()
}

#[test]
fn damaged_text_never_panics() {
    fuzz(&MLIR, originals());
}
