//! What is written, as SPIR-V's validator and Intel's GPU compiler see it, and for poor devices.

use std::fs;

use wavelift::FloatAtomics;
use wavelift::opencl::{Compiler, Format};
use wavelift_base::Diagnostic;
use wavelift_emit::opencl::{Module, emit};
use wavelift_from_mlir::{ImportOptions, find_kernels, import};
use wavelift_target::opencl::{self as target, Capabilities, Linking, Settings};
use wavelift_target::{Scope, WaveSize};
use wavelift_testkit::{Tool, corpus_group, joined, temp_dir};

use super::support::core_kernel;

/// The module that a made-up device would be given.
fn module_for(source: &str, device: &Capabilities) -> Result<Module, Vec<Diagnostic>> {
    let (ir, options) =
        (wavelift_mlir::read(source).unwrap(), ImportOptions::new(device.wave_size()));
    let entries = find_kernels(&ir).unwrap();
    let kernels: Vec<_> =
        entries.iter().map(|entry| import(&ir, entry, &options).unwrap()).collect();
    emit(&kernels, &Settings::new(device, Linking::Works), target::Format::SpirV)
}

#[test]
fn spirv_val_accepts_every_module() {
    let Some(validator) = Tool::on_path("spirv-val") else { return };
    let validate = |environment: &str, module: &[u8]| {
        // The validator does not know the extension of OpenCL that allows this capability.
        let int64_atomics = [0x2_0011u32, 12].map(u32::to_le_bytes).concat();
        let has_them = module[20..100].windows(8).any(|words| words == int64_atomics);
        validator
            .stdout(["--target-env", if has_them { "spv1.3" } else { environment }, "-"], module);
    };
    let kernels = [corpus_group("core"), corpus_group("extra")].concat();
    let awkward = include_str!("awkward.mlir").to_owned();
    for source in kernels.iter().map(|kernel| kernel.text()).chain([awkward.clone()]) {
        validate("opencl1.2", Compiler::new().compile(&source, Format::SpirV).unwrap().bytes());
    }
    let all = joined(&kernels, 1);
    for mode in [FloatAtomics::Native, FloatAtomics::Emulated] {
        let compiler = Compiler::new().float_atomics(mode);
        validate("spv1.0", compiler.compile(&all, Format::SpirV).unwrap().bytes());
    }
    for size in [WaveSize::Wave32, WaveSize::Wave64] {
        let device = Capabilities { f16: true, subgroups: Some(size), ..Capabilities::ASSUMED };
        let module = module_for(&all, &device).unwrap();
        validate("spv1.3", &module.program);
        validate("spv1.0", &module.library.unwrap());
        validate("spv1.3", &module_for(&awkward, &device).unwrap().program);
    }
}

#[test]
fn a_max_1550_gets_its_own_instruction_only_under_native() {
    let Some(ocloc) = Tool::on_path("ocloc") else { return };
    for (mode, present, absent) in [
        (FloatAtomics::Native, "atomic_fmin", "atomic_icas"),
        (FloatAtomics::Inline, "atomic_icas", "atomic_fmin"),
    ] {
        let (directory, compiler) = (temp_dir(), Compiler::new().float_atomics(mode));
        let module = compiler.compile(&core_kernel("contended_min_f32").0, Format::SpirV).unwrap();
        fs::write(directory.path().join("k.spv"), module.bytes()).unwrap();
        let mut command = ocloc.command();
        command.args("compile -file k.spv -spirv_input -device pvc".split(' '));
        command.env("IGC_ShaderDumpEnable", "1").env("IGC_DumpToCustomDir", directory.path());
        let output = command.current_dir(directory.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));

        let files = fs::read_dir(directory.path()).unwrap().map(|entry| entry.unwrap().path());
        let listings = files.filter(|path| path.extension().is_some_and(|it| it == "asm"));
        let code: String = listings.map(|path| fs::read_to_string(path).unwrap()).collect();
        assert!(code.contains(present) && !code.contains(absent), "{mode:?}:\n{code}");
    }
}

#[test]
fn what_compile_writes_is_self_contained() {
    let (source, _) = core_kernel("contended_min_f32");
    for (mode, calls, operation) in [
        (FloatAtomics::Auto, false, "atomic_cmpxchg"),
        (FloatAtomics::Inline, false, "atomic_cmpxchg"),
        (FloatAtomics::Emulated, true, "atomic_cmpxchg"),
        (FloatAtomics::Native, true, "atomic_fetch_min_explicit"),
    ] {
        let module = Compiler::new().float_atomics(mode).compile(&source, Format::OpenClC).unwrap();
        let text = String::from_utf8_lossy(module.bytes());
        assert!(text.contains(operation), "{text}");
        assert_eq!(
            text.contains("static float wavelift_atomic_minnum_f32_global"),
            calls,
            "{text}"
        );
    }
}

#[test]
fn what_a_device_lacks_is_named() {
    let poor = Capabilities {
        widest_scope: Scope::Workgroup,
        f64: false,
        f32_subnormals: false,
        exact_f32_division: false,
        atomics_64: false,
        local_bytes: 256,
        ..Capabilities::ASSUMED
    };
    let said = |source: &str| match module_for(source, &poor) {
        Ok(module) => {
            let warnings = module.remarks.into_iter().filter(|remark| remark.warning);
            warnings.filter_map(|remark| remark.because).collect()
        }
        Err(errors) => format!("error: {}", errors[0].cause),
    };
    let kernel = |body: &str| {
        let head = "gpu.func @k(%f: memref<f32>, %d: memref<f64>) kernel";
        format!(
            "gpu.module @m {{ {head} {{ %x = memref.load %f[] : memref<f32> {body} gpu.return }} }}"
        )
    };
    for (source, is_error, capability) in [
        (core_kernel("saxpy").0, false, "CL_FP_DENORM"),
        (core_kernel("contended_min_f32").0, false, "CL_DEVICE_ATOMIC_SCOPE_DEVICE"),
        (
            kernel("%y = math.sqrt %x : f32 memref.store %y, %f[] : memref<f32>"),
            false,
            "DIVIDE_SQRT",
        ),
        (
            kernel("%y = arith.extf %x : f32 to f64 memref.store %y, %d[] : memref<f64>"),
            true,
            "cl_khr_fp64",
        ),
        (kernel("%ok = arith.cmpf ord, %x, %x : f32 cf.assert %ok, \"NaN\""), true, "abort"),
        (core_kernel("atomic_max_f64").0, true, "cl_khr_int64_base_atomics"),
        (core_kernel("matmul_lds").0, true, "bytes of local memory"),
    ] {
        let said = said(&source);
        assert!(said.contains(capability) && said.starts_with("error") == is_error, "{said}");
    }
    assert_eq!(said(&core_kernel("int_hash").0), "");
}
