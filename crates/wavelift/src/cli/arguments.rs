//! The commands and their flags. The comments here are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use wavelift::{Compiler, Device, Error, MachinePass, Target, opencl};

pub const DEFAULT_DEVICE: &str = "sim:gfx942";

/// Compiles GPU kernels from LLVM IR or MLIR to AMD machine code, SPIR-V or OpenCL C, and runs them.
#[derive(Parser)]
#[command(name = "wavelift", bin_name = "wavelift", version, args_override_self = true)]
pub enum Command {
    /// Compile every kernel of a file of LLVM IR or MLIR into one output
    Compile(Compile),
    /// Run a kernel from LLVM IR, MLIR or a code object, and check its results
    Run(Run),
    /// Run upstream's AMDGPU passes on an MLIR file, as mlir-opt does
    Opt(super::upstream::Words),
    /// Translate the llvm and rocdl dialects to LLVM IR, as mlir-translate does
    Translate(super::upstream::Words),
    /// Assemble text in LLVM's syntax into a code object
    Asm(Asm),
    /// Print a code object as assembly text
    Disasm {
        /// The code object, or - for standard input
        file: PathBuf,
    },
    /// Look for missing waits, broken hazard rules and unfit descriptors in a code object
    Check {
        /// The code object, or - for standard input
        file: PathBuf,
    },
    /// List the chips, or show what one of them can do
    Targets {
        /// A chip, such as gfx942
        chip: Option<Target>,
    },
    /// List what `run` can use on this machine
    Devices {
        /// List only the devices of this driver
        driver: Option<Driver>,
    },
    /// Run the built-in cases on a device, and print a report to paste into a bug
    Selftest(Selftest),
    /// Print the script that completes wavelift's arguments in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Measure a device
    #[command(subcommand)]
    Bench(Bench),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Driver {
    Opencl,
    Hip,
}

#[derive(Args)]
pub struct Selftest {
    /// sim:CHIP, hip[:N] or opencl[:N]
    #[arg(long, value_parser = device, default_value = DEFAULT_DEVICE)]
    pub device: DeviceChoice,
    /// Run just this case, in this process
    #[arg(long, value_name = "NAME")]
    pub only: Option<String>,
    /// Wait and pad after every instruction of that case
    #[arg(long, requires = "only")]
    pub conservative: bool,
}

#[derive(Subcommand)]
pub enum Bench {
    /// Native against emulated float atomics, under contention
    Atomics {
        /// sim:CHIP or opencl[:N]
        #[arg(long, value_parser = device, default_value = DEFAULT_DEVICE)]
        device: DeviceChoice,
        /// Print JSON instead of a table
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub struct Compile {
    /// The file of LLVM IR or MLIR, or - for standard input
    pub file: PathBuf,
    /// A chip such as gfx1100, a target id such as gfx942:sramecc+:xnack-, or opencl [default: the chip that the file names]
    #[arg(long, value_name = "CHIP", value_parser = target)]
    pub target: Option<TargetChoice>,
    /// Compile only this kernel; in MLIR it may be any function
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// What to write [default: hsaco for a chip, spirv for OpenCL]
    #[arg(long, value_name = "KIND")]
    pub emit: Option<Emit>,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
pub struct Run {
    /// The LLVM IR, the MLIR or the code object, or - for standard input
    pub file: PathBuf,
    /// The launch and its expected results [default: case.json beside FILE]
    #[arg(long)]
    pub case: Option<PathBuf>,
    /// sim:CHIP, hip[:N] or opencl[:N] [default: the simulator of the chip that the file names, or of gfx942]
    #[arg(long, value_parser = device)]
    pub device: Option<DeviceChoice>,
    /// Write each buffer into this directory, as argN.npy
    #[arg(long, value_name = "DIR")]
    pub save: Option<PathBuf>,
    /// Simulate another order of waves, and other garbage in what is undefined
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Stop a kernel after so many instructions in which no wave has ended
    #[arg(long, value_name = "N")]
    pub instruction_limit: Option<u64>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
pub struct Asm {
    /// The assembly text, or - for standard input
    pub file: PathBuf,
    /// A chip such as gfx1100, or a target id such as gfx942:sramecc+:xnack-
    #[arg(long, value_name = "CHIP")]
    pub target: Target,
    /// Print each instruction with its bytes; a code object is then written only with -o
    #[arg(long)]
    pub show_encoding: bool,
    /// Where to write the code object [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Options {
    /// What the atomics of MLIR promise
    #[arg(long, value_name = "MODE", default_value = "device")]
    atomics: Atomics,
    /// Whether float atomics may be single instructions
    #[arg(long, value_name = "MODE", default_value = "auto")]
    float_atomics: FloatAtomics,
    /// Where a float product and a sum may be fused
    #[arg(long, value_name = "MODE", default_value = "on")]
    fp_contract: FpContract,
    /// The stack of each thread, in a kernel that recurses or has an `alloca` of unknown size [default: 16384]
    #[arg(long, value_name = "N")]
    stack_bytes: Option<u32>,
    /// How memrefs are passed
    #[arg(long, value_name = "ABI", default_value = "auto")]
    memref_abi: MemrefAbi,
    /// Compile on this many threads; the output is the same [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// On RDNA, keep each workgroup on one compute unit
    #[arg(long)]
    cu_mode: bool,
    /// Wait and pad after every instruction, to tell a hazard from a logic error
    #[arg(long)]
    conservative: bool,
    /// Say what each atomic and each IEEE minimum or maximum became, and why
    #[arg(long)]
    pub explain: bool,
    /// Show each kernel's size, registers and occupancy, and the time of each phase
    #[arg(long)]
    pub stats: bool,
    /// Show the time of each pass of the back end among the statistics
    #[arg(long, requires = "stats")]
    time_passes: bool,
    /// Print the IR after this pass, to standard error
    #[arg(long, value_name = "PASS", value_parser = passes(|_| true))]
    print_after: Vec<AnyPass>,
    /// Leave this pass out
    #[arg(long, value_name = "PASS", value_parser = passes(MachinePass::is_optional))]
    disable_pass: Vec<AnyPass>,
    /// Allow a kernel at most this many registers of each kind, and spill the rest
    #[arg(long, value_name = "N")]
    register_limit: Option<u32>,
}

/// A pass on the kernel IR, or on the machine IR.
#[derive(Clone, Copy)]
enum AnyPass {
    Kernel(Pass),
    Machine(MachinePass),
}

/// Reads the name of a pass on the kernel IR, or of one on the machine IR that `suits`.
fn passes(suits: fn(MachinePass) -> bool) -> impl TypedValueParser<Value = AnyPass> {
    let machine = || MachinePass::ALL.iter().copied();
    let names = Pass::value_variants().iter().filter_map(Pass::to_possible_value);
    let names = names.map(|name| PossibleValue::help(name, None));
    let names = names.chain(machine().filter(|&it| suits(it)).map(|it| it.name().into()));
    PossibleValuesParser::new(names).try_map(move |name| {
        let found = machine().find(|it| it.name() == name).map(AnyPass::Machine);
        found.map_or_else(|| Pass::from_str(&name, false).map(AnyPass::Kernel), Ok)
    })
}

impl Options {
    pub fn compiler(&self, target: Target) -> Compiler {
        let compiler = Compiler::new(target)
            .atomics(self.atomics.into())
            .float_atomics(self.float_atomics.into())
            .fp_contract(self.fp_contract.into())
            .memref_abi(self.memref_abi.into())
            .cu_mode(self.cu_mode)
            .conservative(self.conservative)
            .time_passes(self.time_passes)
            .explain(self.explain);
        let compiler = self.disable_pass.iter().fold(compiler, |it, &pass| match pass {
            AnyPass::Kernel(pass) => it.disable_pass(pass.into()),
            AnyPass::Machine(pass) => it.disable_machine_pass(pass),
        });
        let compiler = self.stack_bytes.into_iter().fold(compiler, Compiler::stack_bytes);
        let compiler = self.register_limit.into_iter().fold(compiler, Compiler::register_limit);
        match self.jobs {
            Some(jobs) => compiler.jobs(jobs),
            None => compiler,
        }
    }

    pub fn opencl_compiler(&self) -> opencl::Compiler {
        let compiler = opencl::Compiler::new()
            .atomics(self.atomics.into())
            .float_atomics(self.float_atomics.into())
            .fp_contract(self.fp_contract.into())
            .memref_abi(self.memref_abi.into())
            .explain(self.explain);
        self.disable_pass.iter().fold(compiler, |it, &pass| match pass {
            AnyPass::Kernel(pass) => it.disable_pass(pass.into()),
            AnyPass::Machine(_) => it,
        })
    }

    /// Prints what `--print-after` asks for. An error is left for the compilation to report, and only
    /// a chip has machine IR.
    pub fn print_passes(
        &self,
        kernel_ir: impl Fn(wavelift::Pass) -> Result<String, Error>,
        machine_ir: impl Fn(MachinePass) -> Option<String>,
    ) {
        for &pass in &self.print_after {
            let (name, text) = match pass {
                AnyPass::Kernel(pass) => (pass.to_possible_value(), kernel_ir(pass.into()).ok()),
                AnyPass::Machine(pass) => (Some(pass.name().into()), machine_ir(pass)),
            };
            if let Some((name, text)) = name.zip(text) {
                super::report::say(format_args!("// after {}\n{text}", name.get_name()));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// A loadable code object
    Hsaco,
    /// Assembly text
    Asm,
    /// The optimised kernel IR
    Kir,
    /// LLVM IR for llc
    Llvm,
    /// SPIR-V, for OpenCL
    Spirv,
    /// OpenCL C
    OpenclC,
}

/// Gives one of the library's enums its words on the command line.
macro_rules! choices {
    ($name:ident { $($(#[$help:meta])* $variant:ident,)* }) => {
        #[derive(Clone, Copy, ValueEnum)]
        enum $name { $($(#[$help])* $variant,)* }

        impl From<$name> for wavelift::$name {
            fn from(choice: $name) -> Self {
                match choice { $($name::$variant => Self::$variant,)* }
            }
        }
    };
}

choices!(Atomics {
    /// Acquire-release across the device, on its own coarse-grained memory
    Device,
    /// Acquire-release across the system, on any memory
    System,
    /// As device, but unordered, and an f32 add may flush subnormals
    Relaxed,
});

choices!(FloatAtomics {
    /// Wherever that is safe
    Auto,
    /// As auto, with a warning for each that stays a loop; on OpenCL an error if the device lacks it
    Native,
    /// Never; on OpenCL the loops are linked in from a library
    Emulated,
    /// Never, and with no link step; on AMD chips the same as emulated
    Inline,
});

choices!(Pass {
    /// Unroll loops whose trip count is known
    Unroll,
    /// Move private arrays to registers
    Promote,
    /// Bound and narrow the counters of loops, and rotate loops
    Induction,
    /// Move loads that do not change out of loops
    Hoist,
    /// Run several iterations of a short loop in one trip
    Batch,
    /// Rearrange the sums in addresses, so that neighbours and iterations share their work
    Regroup,
    /// Replace a load by the value that was last read or written there
    Forward,
    /// Carry 8- and 16-bit integers through control flow as dwords
    Pack,
});

choices!(FpContract {
    /// Where both have the flag `contract`
    On,
    /// Everywhere, as Triton does
    Fast,
});

choices!(MemrefAbi {
    /// Bare pointers if every memref of the kernel is static, and otherwise descriptors
    Auto,
    /// Always MLIR's expanded descriptors
    Descriptor,
});

#[derive(Clone, Copy)]
pub enum TargetChoice {
    Chip(Target),
    OpenCl,
}

#[derive(Clone)]
pub enum DeviceChoice {
    Amd(Device),
    /// The HIP device with this number. Whether there is one shows only later.
    Hip(u16),
    /// The OpenCL device with this number. Whether there is one shows only later.
    OpenCl(usize),
}

fn target(text: &str) -> Result<TargetChoice, Error> {
    if text == "opencl" { Ok(TargetChoice::OpenCl) } else { text.parse().map(TargetChoice::Chip) }
}

fn device(text: &str) -> Result<DeviceChoice, Error> {
    match text.split_once(':').unwrap_or((text, "0")) {
        ("opencl", index) if let Ok(index) = index.parse() => Ok(DeviceChoice::OpenCl(index)),
        ("hip", index) if let Ok(index) = index.parse() => Ok(DeviceChoice::Hip(index)),
        _ => text.parse().map(DeviceChoice::Amd),
    }
}
