//! Compiles MLIR text for a chip, and runs it on the simulator.

use std::fmt::Display;
use std::fs;
use std::panic::catch_unwind;

use wavelift::{Atomics, Compiler, FloatAtomics, Style};
use wavelift_isa::object::CodeObject;
use wavelift_isa::{Issue, Op, decode_all};
use wavelift_runtime::{Array, Case, Element, Simulator, Verdict};
use wavelift_target::{Chip, MatrixElement};
use wavelift_testkit::{LlvmRoute, Tool, temp_dir};

/// The chips that differ in more than their name or their number of registers.
pub const CHIPS: [&str; 13] = [
    "gfx900", "gfx906", "gfx908", "gfx90a", "gfx940", "gfx941", "gfx942", "gfx950", "gfx1030",
    "gfx1100", "gfx1151", "gfx1200", "gfx1201",
];

/// Makes one test for each of [`CHIPS`], which calls `$check` with its name.
macro_rules! on_every_chip {
    ($check:ident) => {
        on_every_chip!($check: gfx900 gfx906 gfx908 gfx90a gfx940 gfx941 gfx942 gfx950 gfx1030
            gfx1100 gfx1151 gfx1200 gfx1201);
    };
    ($check:ident: $($chip:ident)*) => {
        $(#[test]
        fn $chip() {
            $check(stringify!($chip));
        })*
    };
}
pub(crate) use on_every_chip;

/// The options that change the code of an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Device,
    System,
    Relaxed,
    /// `--float-atomics=emulated`.
    Emulated,
}

impl Mode {
    pub const ALL: [Mode; 4] = [Mode::Device, Mode::System, Mode::Relaxed, Mode::Emulated];

    fn compiler(self, chip: &str) -> Compiler {
        let compiler = Compiler::new(chip.parse().unwrap());
        match self {
            Mode::Device => compiler,
            Mode::System => compiler.atomics(Atomics::System),
            Mode::Relaxed => compiler.atomics(Atomics::Relaxed),
            Mode::Emulated => compiler.float_atomics(FloatAtomics::Emulated),
        }
    }
}

/// A code object with one kernel.
pub struct Program(pub Vec<u8>);

pub fn module(functions: &str) -> String {
    format!("gpu.module @kernels {{\n{functions}\n}}\n")
}

/// What upstream's `-convert-amdgpu-to-rocdl` leaves: `rocdl` among the ordinary dialects.
pub fn partly_lowered(source: &str, chip: &str) -> Option<String> {
    let pass = format!("-convert-amdgpu-to-rocdl=chipset={chip}");
    Some(Tool::llvm("mlir-opt")?.stdout([pass], source))
}

/// What upstream's passes and LLVM make of a module.
pub fn built_by_upstream(source: &str, chip: &str) -> Option<Program> {
    let (route, dir) = (LlvmRoute::find()?, temp_dir());
    let path = dir.path().join("kernels.mlir");
    fs::write(&path, source).unwrap();
    let built = route.build(&path, chip, true, dir.path());
    Some(Program(fs::read(built.unwrap_or_else(|error| panic!("{chip}: {error:.3000}"))).unwrap()))
}

pub fn try_compile(source: &str, chip: &str, mode: Mode) -> Result<Program, String> {
    // A panic is caught so that the failure can say which kernel it was.
    let compiled =
        catch_unwind(|| mode.compiler(chip).compile(source)).map_err(|_| "the compiler panics")?;
    Ok(Program(compiled.map_err(|error| error.to_string())?.into_code_object()))
}

#[track_caller]
pub fn compile(source: &str, chip: &str, mode: Mode) -> Program {
    try_compile(source, chip, mode).unwrap_or_else(|error| panic!("{chip}, {mode:?}: {error}"))
}

/// What `llc` makes of LLVM IR: an object file that is not linked.
pub fn built_by_llc(source: &str, chip: &str) -> Option<Program> {
    let cpu = format!("-mcpu={chip}");
    let arguments = ["-mtriple=amdgcn-amd-amdhsa", &cpu, "-filetype=obj", "-o", "-"];
    let output = wavelift_testkit::Tool::llvm("llc")?.output(arguments, source);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(Program(output.stdout))
}

/// What `--explain` prints.
pub fn explain(source: &str, chip: &str, mode: Mode) -> String {
    let compiled = mode.compiler(chip).explain(true).compile(source).unwrap();
    compiled
        .diagnostics()
        .iter()
        .map(|remark| remark.render("kernel.mlir", source, Style::Plain))
        .collect()
}

impl Program {
    /// A fault is an error, and so are wrong values.
    pub fn try_run(&self, case: &Case, seed: u64) -> Result<Verdict, String> {
        let mut simulator = Simulator::new().seed(seed).instruction_limit(2_000_000);
        let verdict = case.run(&mut simulator, &self.0).map_err(|error| error.to_string())?;
        if verdict.passed() { Ok(verdict) } else { Err(verdict.to_string()) }
    }

    /// The text of each instruction.
    pub fn lines(&self) -> Vec<String> {
        let object = CodeObject::parse(&self.0).unwrap();
        let chip = object.target.chip;
        decode_all(chip, object.kernels[0].code)
            .map(|(_, issue)| issue.unwrap().display(chip).to_string())
            .collect()
    }

    pub fn operations(&self) -> Vec<Op> {
        let object = CodeObject::parse(&self.0).unwrap();
        let operations = |(_, issue): (usize, Result<Issue, _>)| match issue.unwrap() {
            Issue::Single(inst) => vec![inst.op],
            Issue::Dual(x, y) => vec![x.op, y.op],
        };
        decode_all(object.target.chip, object.kernels[0].code).flat_map(operations).collect()
    }
}

pub fn lanes(chip: &str) -> u32 {
    Chip::by_name(chip).unwrap().wave_size.lanes()
}

/// The bits of `value` as an `element`.
pub fn bits(element: Element, value: f64) -> u64 {
    element.float_bits(value).unwrap_or(value as i64 as u64 & u64::MAX >> (64 - 8 * element.size()))
}

pub fn array(element: Element, values: impl IntoIterator<Item = f64>) -> Array {
    Array::from_bits(element, values.into_iter().map(|value| bits(element, value)))
}

/// The element of an array that holds those of a product, if they fill whole bytes.
pub fn element(element: MatrixElement) -> Element {
    let name = if element == MatrixElement::Xf32 { "f32".into() } else { element.to_string() };
    Element::ALL.into_iter().find(|it| it.name() == name).unwrap()
}

/// Some values as elements without gaps.
pub fn dwords(ty: MatrixElement, values: &[f64]) -> Vec<u32> {
    let code = |&value: &f64| match ty {
        MatrixElement::Narrow(format) => format.encode(value).into(),
        _ if ty.is_integer() => value as i64 as u64,
        _ => bits(element(ty), value),
    };
    let (codes, width): (Vec<u64>, _) = (values.iter().map(code).collect(), ty.bits() as usize);
    let bit = |at: usize| codes.get(at / width).map_or(0, |code| code >> (at % width) & 1) as u32;
    let dword = |n: usize| (0..32).map(|at| bit(32 * n + at) << at).sum();
    (0..(codes.len() * width).div_ceil(32)).map(dword).collect()
}

/// The bits of the values at which arithmetic has its edges, each with both signs.
pub fn awkward(element: Element) -> Vec<u64> {
    let sign = 1 << (8 * element.size() - 1);
    let all = sign | (sign - 1);
    let Some(infinity) = element.float_bits(f64::INFINITY) else {
        let low_half = all >> (4 * element.size());
        return [0, 1, 3, low_half, sign - 1].into_iter().flat_map(|x| [x, all ^ x]).collect();
    };
    let largest_subnormal = (1 << infinity.trailing_zeros()) - 1;
    let magnitudes = [
        0,
        1,
        largest_subnormal,
        bits(element, 1.1),
        infinity - 1,
        infinity,
        bits(element, f64::NAN),
    ];
    magnitudes.into_iter().flat_map(|x| [x, x | sign]).collect()
}

/// Gathers the failures of a generated test, so that one run shows their pattern.
#[derive(Default)]
pub struct Failures(Vec<String>);

impl Failures {
    pub fn note(&mut self, what: impl Display, outcome: Result<(), String>) {
        self.0.extend(outcome.err().map(|failure| format!("{what}: {failure}")));
    }

    #[track_caller]
    pub fn assert_none(&self) {
        const SHOWN: usize = 20;
        let first = self.0[..self.0.len().min(SHOWN)].join("\n");
        assert!(self.0.is_empty(), "{} failures, among them:\n{first}", self.0.len());
    }
}
