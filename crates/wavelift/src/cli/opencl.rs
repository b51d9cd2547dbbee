//! What `compile`, `run` and `devices` do for OpenCL.

use wavelift::opencl::{Device, Format, Module, Program};
use wavelift::{Case, Target};

use super::arguments::{Compile, Emit, Options};
use super::commands::{is_terminal, write_binary};
use super::files::{self, Input};
use super::report::{self, Outcome, Source, check, misuse, refuse};

pub fn compile(Compile { file, kernel, emit, output, options, .. }: Compile) -> Outcome {
    let emit = emit.unwrap_or(Emit::Spirv);
    if !matches!(emit, Emit::Spirv | Emit::OpenclC | Emit::Kir) {
        return Err(misuse("this `--emit` is for a chip", "OpenCL has spirv, opencl-c and kir"));
    }
    let (input, output) = (Input::read(&file)?, files::named(&output, &file));
    let compiler = kernel.iter().fold(options.opencl_compiler(), |it, name| it.only(name));
    let source = input.source()?;
    options.print_passes(|pass| compiler.kernel_ir_after(source.text, pass), |_| None);
    let build = |format| {
        let module = source.check(compiler.compile(source.text, format))?;
        show(&module, source, &options);
        Ok(module)
    };
    let reports = options.explain || options.stats;
    match emit {
        Emit::Kir => {
            let text = source.check(compiler.kernel_ir(source.text))?;
            if reports {
                build(Format::SpirV)?;
            }
            files::write(output, text.as_bytes())
        }
        Emit::OpenclC => files::write(output, build(Format::OpenClC)?.bytes()),
        // At a terminal, the reports are what was asked for.
        _ if reports && is_terminal(output) => build(Format::SpirV).map(drop),
        _ => write_binary("SPIR-V", output, build(Format::SpirV)?.bytes()),
    }
}

/// Builds the kernels that `case` needs for a device.
pub fn build(input: &Input, case: &Case, index: usize, options: &Options) -> Outcome<Program> {
    if let Ok(Some(target)) = Target::of_code_object(&input.bytes) {
        let message =
            format!("{} is a code object for {target}, which OpenCL cannot run", input.name);
        return Err(refuse(message, "give the kernel's source"));
    }
    let (source, device) = (input.source()?, check(Device::get(index))?);
    let mut compiler = options.opencl_compiler();
    if !case.has_other_kernels() {
        compiler = compiler.only(case.kernel());
    }
    options.print_passes(|pass| compiler.kernel_ir_after(source.text, pass), |_| None);
    let program = source.check(compiler.build(source.text, device))?;
    show(program.module(), source, options);
    Ok(program)
}

/// The part of `devices` that is about OpenCL.
pub fn devices() -> String {
    let describe = |device: &Device| {
        let lines = device.capabilities().into_iter();
        let lines = lines.map(|(subject, text)| format!("{:12}{subject:17}{text}\n", ""));
        format!("{device:12}{}\n{}", device.name(), lines.collect::<String>())
    };
    match Device::all() {
        Ok(devices) => devices.iter().map(describe).collect(),
        Err(error) => format!("{:12}none: {error}\n", "opencl"),
    }
}

/// Shows the warnings and whatever else `options` ask for.
fn show(module: &Module, source: Source, options: &Options) {
    module.diagnostics().iter().for_each(|diagnostic| source.show(diagnostic));
    if options.stats {
        let kernels = module.kernels();
        let width = kernels.iter().map(|k| k.name.chars().count()).fold(6, usize::max).min(80);
        let mut text = format!("{:width$}  operations   local  private\n", "kernel");
        for k in kernels {
            let (name, operations) = (&k.name, k.operations);
            text += &format!(
                "{name:width$}  {operations:10}  {:6}  {:7}\n",
                k.local_bytes, k.private_bytes
            );
        }
        report::phases(text, module.phase_times());
    }
}
