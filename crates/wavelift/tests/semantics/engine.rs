//! The ways to run MLIR text: kir's interpreter, and our code for a chip on the simulator.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{env, fmt};

use wavelift_from_mlir::{ImportOptions, find_kernels, import};
use wavelift_kir::{Kernel, Optimisation, interpret};
use wavelift_runtime::{Argument, Case, Device, Error, Launch, Simulator, Stats, Verdict, View};
use wavelift_target::{Chip, WaveSize};

#[derive(Clone, Copy)]
pub enum Engine {
    Interpreter(WaveSize, Optimisation),
    Simulator(&'static Chip),
    /// The same, with at most so many registers of each kind.
    Squeezed(&'static Chip, u32),
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Engine::Interpreter(size, optimisation) => {
                write!(f, "interpreter ({size:?}, {optimisation:?})")
            }
            Engine::Simulator(chip) => f.write_str(chip.name),
            Engine::Squeezed(chip, limit) => write!(f, "{} with {limit} registers", chip.name),
        }
    }
}

/// The chips for test number `turn`.
pub fn chips(turn: usize) -> Vec<&'static Chip> {
    let named = |name: &str| Chip::by_name(name).unwrap_or_else(|| panic!("no chip {name}"));
    let others = "gfx900 gfx1200 gfx90a gfx1030 gfx950 gfx1151 gfx908 gfx1201 gfx906 gfx941 gfx940";
    let others: Vec<&str> = others.split(' ').collect();
    match env::var("WAVELIFT_CHIPS").as_deref() {
        Ok("all") => ["gfx942", "gfx1100"].into_iter().chain(others).map(named).collect(),
        Ok(names) => names.split_terminator(',').map(named).collect(),
        Err(_) => ["gfx942", "gfx1100", others[turn % others.len()]].map(named).into(),
    }
}

/// One chip of all for test number `turn`, unless others are asked for.
pub fn one_chip(turn: usize) -> Vec<&'static Chip> {
    let chips = chips(turn / 3);
    if env::var_os("WAVELIFT_CHIPS").is_some() { chips } else { vec![chips[turn % 3]] }
}

/// The interpreter, with and without the builder's rewrites, and the chips for test number `turn`.
pub fn engines(turn: usize) -> Vec<Engine> {
    let [a, b] = if turn.is_multiple_of(2) {
        [WaveSize::Wave32, WaveSize::Wave64]
    } else {
        [WaveSize::Wave64, WaveSize::Wave32]
    };
    let interpreters =
        [Engine::Interpreter(a, Optimisation::Minimal), Engine::Interpreter(b, Optimisation::Full)];
    interpreters.into_iter().chain(chips(turn).into_iter().map(Engine::Simulator)).collect()
}

/// The numbers of the random programs to run.
pub fn programs(usual: Range<u64>) -> Range<u64> {
    range_from("WAVELIFT_PROGRAMS", usual)
}

/// The range that an environment variable gives, or else the usual one.
pub fn range_from(variable: &str, usual: Range<u64>) -> Range<u64> {
    let Ok(range) = env::var(variable) else { return usual };
    let (start, end) = range.split_once("..").expect("a range such as 0..1000");
    start.parse().unwrap()..end.parse().unwrap()
}

/// A module with one kernel, `@k`.
pub fn kernel(arguments: &str, attributes: &str, body: &str) -> String {
    format!(
        "gpu.module @m {{\ngpu.func @k({arguments}) {attributes} {{\n{body}\ngpu.return\n}}\n}}\n"
    )
}

/// Fails with the first few of some failures, if there are any.
pub fn report(failures: &[String]) {
    let shown: Vec<&str> = failures.iter().take(25).map(String::as_str).collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), shown.join("\n"));
}

impl Engine {
    pub fn wave_size(self) -> WaveSize {
        match self {
            Engine::Interpreter(size, _) => size,
            Engine::Simulator(chip) | Engine::Squeezed(chip, _) => chip.wave_size,
        }
    }

    /// Runs a case. A panic is an error like any other, so that it can be shrunk.
    pub fn run(self, source: &str, case: &Case) -> Result<Verdict, String> {
        let run = || -> Result<Verdict, Box<dyn std::error::Error>> {
            match self {
                Engine::Interpreter(size, optimisation) => {
                    // The plain reference gets the emulations of AMD's own operations.
                    let like = if size == WaveSize::Wave64 { "gfx942" } else { "gfx1201" };
                    let chip = Chip::by_name(like).filter(|_| optimisation == Optimisation::Full);
                    let options = ImportOptions { optimisation, chip, ..ImportOptions::new(size) };
                    Ok(case.run(
                        &mut Interpreter(wavelift_mlir::read_device_code(source)?, options),
                        &[],
                    )?)
                }
                Engine::Simulator(chip) if opencl_stands_for(chip) => {
                    let device = wavelift::opencl::Device::get(0)?;
                    let mut program = wavelift::opencl::Compiler::new().build(source, device)?;
                    Ok(case.run(program.runtime(), &[])?)
                }
                Engine::Simulator(chip) | Engine::Squeezed(chip, _) => {
                    let mut compiler = wavelift::Compiler::new(chip.name.parse()?);
                    if let Engine::Squeezed(_, limit) = self {
                        compiler = compiler.register_limit(limit);
                    }
                    let compiled = compiler.compile(source)?;
                    let warnings = wavelift::check(compiled.code_object())?;
                    assert!(warnings.is_empty(), "{warnings:?}");
                    let mut simulator =
                        Simulator::new().seed(source.len() as u64).instruction_limit(MAX_STEPS);
                    Ok(case.run(&mut simulator, compiled.code_object())?)
                }
            }
        };
        match catch_unwind(AssertUnwindSafe(run)) {
            Ok(result) => result.map_err(|error| error.to_string()),
            Err(_) => Err("panicked".into()),
        }
    }

    /// Why a case fails, if it does.
    pub fn failure(self, source: &str, case: &Case) -> Option<String> {
        match self.run(source, case) {
            Ok(verdict) if verdict.passed() => None,
            Ok(verdict) => Some(format!("{self}: {verdict}")),
            Err(error) => Some(format!("{self}: {error}")),
        }
    }
}

/// With `WAVELIFT_OPENCL=1`, the first OpenCL device runs in place of the chips with its wave size.
pub fn opencl_stands_for(chip: &Chip) -> bool {
    chip.wave_size == WaveSize::Wave32 && env::var_os("WAVELIFT_OPENCL").is_some_and(|it| it == "1")
}

const MAX_STEPS: u64 = 20_000_000;

struct Interpreter(wavelift_mlir::Ir, ImportOptions);

impl Interpreter {
    fn kernel(&self, name: &str) -> Result<Kernel, Box<dyn std::error::Error>> {
        let entry = find_kernels(&self.0)?.into_iter().find(|entry| entry.name == name);
        let kernel = import(&self.0, &entry.ok_or("no such kernel")?, &self.1)?;
        // The reference is what the importer made, with no pass.
        Ok(match self.1.optimisation {
            Optimisation::Minimal => kernel,
            _ => wavelift_kir::optimise(kernel, wavelift_kir::Passes::default()),
        })
    }
}

impl Device for Interpreter {
    fn launch(&mut self, _: &[u8], launch: &mut Launch) -> Result<Option<Stats>, Error> {
        let kernel =
            self.kernel(&launch.kernel).map_err(|error| Error::Program(error.to_string()))?;
        let own_bytes = kernel.signature.workgroup_bytes as u32;
        let takes_descriptors = kernel.signature.parameters.len() > launch.args.len();
        let number = |number: i64| interpret::Argument::Value(vec![number as u64]);
        let mut arguments = Vec::new();
        for (n, argument) in launch.args.iter().enumerate() {
            let first = match argument {
                Argument::Scalar(array) => interpret::Argument::Value(array.bits().collect()),
                Argument::Index(index) => number(*index),
                Argument::Buffer(_) => interpret::Argument::Pointer(n),
                Argument::Workgroup(..) => number(launch.workgroup_address(own_bytes, n).into()),
                Argument::Null => number(0),
                Argument::Literal(_) | Argument::Resident(_) => {
                    panic!("a case has no {argument:?}")
                }
            };
            arguments.push(first.clone());
            if let Some(shape) = argument.shape().filter(|_| takes_descriptors) {
                let View { offset, sizes, strides } =
                    launch.views.get(&n).cloned().unwrap_or_else(|| View::whole(shape));
                arguments.push(first);
                arguments.extend([offset].into_iter().chain(sizes).chain(strides).map(number));
            }
        }
        let run = interpret::Launch {
            grid: launch.grid,
            block: launch.block,
            arguments,
            dynamic_workgroup_bytes: launch.dynamic_bytes(own_bytes),
            max_steps: MAX_STEPS,
        };
        let buffers = launch.args.iter_mut().map(|argument| match argument {
            Argument::Buffer(array) => array.bytes_mut(),
            _ => &mut [],
        });
        interpret::run(&kernel, &run, &mut buffers.collect::<Vec<_>>())
            .map(|()| None)
            .map_err(|fault| Error::Launch(fault.to_string()))
    }
}

/// SplitMix64, so that a program's number stands for the same program everywhere.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}
