//! What each command does.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use wavelift::{Case, Compiled, Compiler, Device, HipDevice, Severity, Target, Verdict};

use super::arguments::{
    Asm, Compile, DEFAULT_DEVICE, DeviceChoice, Driver, Emit, Options, Run, TargetChoice,
};
use super::files::{self, Input, Output};
use super::report::{self, Failure, Outcome, Source, check, misuse, refuse, tell};
use super::{Restart, hip, opencl, process};

pub fn compile(arguments: Compile) -> Outcome {
    let target = match arguments.target {
        Some(TargetChoice::OpenCl) => return opencl::compile(arguments),
        Some(TargetChoice::Chip(target)) => Some(target),
        None => None,
    };
    let Compile { file, kernel, emit, output, options, .. } = arguments;
    let emit = emit.unwrap_or(Emit::Hsaco);
    let output = files::named(&output, &file);
    match emit {
        Emit::Spirv | Emit::OpenclC => {
            return Err(misuse(
                "this `--emit` is for `--target opencl`",
                "a chip has hsaco, asm, llvm and kir",
            ));
        }
        Emit::Hsaco | Emit::Asm | Emit::Llvm | Emit::Kir => {}
    }
    let reports = options.explain || options.stats;
    let input = Input::read(&file)?;
    let source = input.source()?;
    let Some(target) = target.map_or_else(|| input.target(), |target| Ok(Some(target)))? else {
        return Err(misuse(
            format_args!("{} names no chip", input.name),
            "choose one with `--target`",
        ));
    };
    let compiler = kernel.iter().fold(options.compiler(target), |it, name| it.only(name));
    print_passes(&compiler, source.text, &options);
    match emit {
        Emit::Kir | Emit::Llvm => {
            let write = if emit == Emit::Kir { Compiler::kernel_ir } else { Compiler::llvm_ir };
            let text = source.check(write(&compiler, source.text))?;
            if reports {
                build(&compiler, source, &options)?;
            }
            files::write(output, text.as_bytes())
        }
        Emit::Asm => {
            let compiled = build(&compiler, source, &options)?;
            compiled.kernels().iter().for_each(|kernel| warn_of_symbol(&kernel.name));
            files::write(output, compiled.assembly().as_bytes())
        }
        _ => {
            let compiled = build(&compiler, source, &options)?;
            // At a terminal, the reports are what was asked for.
            if reports && is_terminal(output) {
                Ok(())
            } else {
                write_code_object(output, compiled.code_object())
            }
        }
    }
}

/// Names with a dot first are the assembler's own, and `llvm-mc` reads no escape in a descriptor.
fn warn_of_symbol(name: &str) {
    if name.starts_with('.') || name.contains('"') || name.contains(r"\\") || name.ends_with('\\') {
        let message = format!("assemblers may not take `{name}` as the name of a kernel");
        tell(Severity::Warning, message, "rename it, or use `--emit hsaco`");
    }
}

pub fn run(Run { file, case, device, save, seed, instruction_limit, options }: Run) -> Outcome {
    let input = Input::read(&file)?;
    let built_for = input.unread().check(Target::of_code_object(&input.bytes))?;
    let case = case.unwrap_or_else(|| file.with_file_name("case.json"));
    let case_file = Source { name: &case.display().to_string(), text: "" };
    let case = check(Case::read(&case))?.with_input(files::behind(&file));
    let case = seed.into_iter().fold(case, Case::seed);
    let case = instruction_limit.into_iter().fold(case, Case::instruction_limit);
    let device = match (device, built_for) {
        (Some(DeviceChoice::OpenCl(index)), _) => {
            let mut program = opencl::build(&input, &case, index, &options)?;
            return conclude(&case_file.check(program.run(&case))?, save, &options);
        }
        (Some(DeviceChoice::Amd(device)), _) => device,
        (Some(DeviceChoice::Hip(index)), _) => Device::Hip(check(HipDevice::get(index))?),
        (None, Some(target)) => Device::Simulator(target),
        (None, None) if let Some(target) = input.target()? => Device::Simulator(target),
        (None, None) => check(DEFAULT_DEVICE.parse())?,
    };
    let chip = device.target().chip();
    if !case.chips().is_empty()
        && !device.target().chips().any(|it| case.chips().iter().any(|name| name == it))
    {
        let message =
            format!("the case is written for {}, and not for {chip}", case.chips().join(", "));
        tell(Severity::Warning, message, "choose a chip with `--device sim:CHIP`");
    }

    let verdict = if built_for.is_some() {
        if options.explain {
            tell(Severity::Warning, "`--explain` has nothing to say about a code object", "");
        }
        case.run(&input.bytes, device)
    } else {
        let mut compiler = options.compiler(device.target());
        if !case.has_other_kernels() {
            compiler = compiler.only(case.kernel());
        }
        let source = input.source()?;
        print_passes(&compiler, source.text, &options);
        case.run_compiled(&build(&compiler, source, &options)?, device)
    };
    conclude(&case_file.check(verdict)?, save, &options)
}

/// Prints the verdict of `run`, and saves its buffers.
fn conclude(verdict: &Verdict, save: Option<PathBuf>, options: &Options) -> Outcome {
    files::write(None, format!("{verdict}\n").as_bytes())?;
    if options.stats {
        report::run_stats(verdict);
    }
    if let Some(directory) = save {
        check(verdict.save(directory))?;
    }
    if verdict.passed() { Ok(()) } else { Err(Failure::Refused) }
}

pub fn asm(Asm { file, target, show_encoding, output }: Asm) -> Outcome {
    let input = Input::read(&file)?;
    let text = str::from_utf8(&input.bytes).map_err(|_| {
        refuse(format_args!("{} is not UTF-8 text", input.name), "`disasm` prints a code object")
    })?;
    let assembled = Source { name: &input.name, text }.check(wavelift::assemble(text, target))?;
    if show_encoding {
        files::write(None, assembled.listing().as_bytes())?;
    }
    match files::named(&output, &file) {
        None if show_encoding => Ok(()),
        output => write_code_object(output, assembled.code_object()),
    }
}

pub fn disasm(file: &Path) -> Outcome {
    let input = Input::read(file)?;
    files::write(None, input.unread().check(wavelift::disassemble(&input.bytes))?.as_bytes())
}

pub fn check_object(file: &Path) -> Outcome {
    let input = Input::read(file)?;
    let warnings = input.unread().check(wavelift::check(&input.bytes))?;
    warnings.iter().for_each(|warning| input.unread().show(warning));
    files::write(None, format!("{}: ok\n", input.name).as_bytes())
}

pub fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    let mut command = <super::arguments::Command as clap::CommandFactory>::command();
    clap_complete::generate(shell, &mut command, "wavelift", &mut script);
    files::write(None, &script)
}

pub fn targets(chip: Option<Target>) -> Outcome {
    files::write(None, chip.map_or_else(Target::overview, |chip| chip.description()).as_bytes())
}

pub fn devices(driver: Option<Driver>, restart: &Restart) -> Outcome {
    // The libraries that one driver loads, such as an older libstdc++, can keep the other from loading.
    let apart = |driver: &str| {
        process::run(restart, &["devices", driver])
            .unwrap_or_else(|why| format!("{driver:12}none: {why}\n"))
    };
    let simulator = "the built-in simulator, of any chip that `wavelift targets` lists";
    let text = match driver {
        Some(Driver::Opencl) => opencl::devices(),
        Some(Driver::Hip) => hip::devices(),
        None => format!("{:12}{simulator}\n{}{}", "sim:CHIP", apart("opencl"), apart("hip")),
    };
    files::write(None, text.as_bytes())
}

/// Compiles, and shows the warnings and whatever else `options` ask for.
fn build(compiler: &Compiler, source: Source, options: &Options) -> Outcome<Compiled> {
    let compiled = source.check(compiler.compile(source.text))?;
    compiled.diagnostics().iter().for_each(|diagnostic| source.show(diagnostic));
    if options.stats {
        report::stats(&compiled);
    }
    Ok(compiled)
}

pub fn is_terminal(output: Option<Output>) -> bool {
    output.is_none() && io::stdout().is_terminal()
}

fn write_code_object(output: Option<Output>, bytes: &[u8]) -> Outcome {
    write_binary("a code object", output, bytes)
}

pub fn write_binary(what: &str, output: Option<Output>, bytes: &[u8]) -> Outcome {
    if is_terminal(output) {
        return Err(misuse(
            format_args!("{what} is binary, and standard output is a terminal"),
            "name a file with `-o`",
        ));
    }
    files::write(output, bytes)
}

impl Input {
    /// The file as text.
    pub fn source(&self) -> Outcome<Source<'_>> {
        Ok(Source {
            name: &self.name,
            text: self.unread().check(wavelift::source_text(&self.bytes))?,
        })
    }

    /// The chip that its text names.
    fn target(&self) -> Outcome<Option<Target>> {
        let source = self.source()?;
        source.check(Target::of_source(source.text))
    }

    /// The file, for errors that come before there is any text to show.
    fn unread(&self) -> Source<'_> {
        Source { name: &self.name, text: "" }
    }
}

fn print_passes(compiler: &Compiler, source: &str, options: &Options) {
    options.print_passes(
        |pass| compiler.kernel_ir_after(source, pass),
        |pass| compiler.machine_ir_after(source, pass).ok(),
    );
}
