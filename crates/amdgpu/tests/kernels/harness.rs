//! Builds a kernel with one buffer of inputs and one of outputs, and runs it both ways.

use std::ops::{Deref, DerefMut};

use wavelift_amdgpu::{Backend, CompiledKernel};
use wavelift_isa::decode_all;
use wavelift_isa::object::{self, CodeObject};
use wavelift_kir::interpret::{self, Launch};
use wavelift_kir::{
    Address, Axis, Binary, Builder, Id, Kernel, Optimisation, Parameter, Predicate, Signature,
    Space, Type, Value,
};
use wavelift_runtime::{Array, Case, Element, Simulator};
use wavelift_target::{Chip, Settings};
use wavelift_testkit::Random;

pub const THREADS: u32 = 128;
/// The 64-bit inputs of each thread.
const INPUTS: u32 = 8;
const DYNAMIC_BYTES: u32 = 4 * THREADS;

/// One chip of each generation of caches and encodings.
pub fn chips() -> impl Iterator<Item = &'static Chip> {
    ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"].into_iter().map(chip)
}

pub fn chip(name: &str) -> &'static Chip {
    Chip::by_name(name).unwrap()
}

/// A kernel under construction. It dereferences to its builder.
pub struct Test {
    b: Builder,
    chip: &'static Chip,
    outputs: u32,
}

impl Deref for Test {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.b
    }
}

impl DerefMut for Test {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.b
    }
}

/// What a run left, and the code that did it.
pub struct Outcome {
    pub inputs: Vec<u64>,
    outputs: Vec<u64>,
    pub lines: Vec<String>,
    pub compiled: CompiledKernel,
}

impl Outcome {
    /// What each thread gave as its output number `slot`.
    pub fn output(&self, slot: usize) -> &[u64] {
        &self.outputs[slot * THREADS as usize..][..THREADS as usize]
    }

    /// How many instructions have all of these words in their text.
    pub fn count(&self, words: &[&str]) -> usize {
        self.lines.iter().filter(|line| words.iter().all(|word| line.contains(word))).count()
    }
}

/// Random bits. In the first three rows, each half is often an edge of f32 or of f64.
pub fn inputs() -> Vec<u64> {
    const EDGES: [u32; 12] = [
        0,
        1,
        0x7f_ffff,
        0x80_0000,
        0x3f80_0000,
        0x3f7f_ffff,
        0x477f_f000,
        0x3300_0001,
        0x7f7f_ffff,
        0x7f80_0000,
        0x7fc0_0000,
        0x7ff8_0000,
    ];
    let mut random = Random::new(7);
    let mut word = |is_edge: bool| match random.bits() as u32 {
        bits if is_edge && bits % 2 == 0 => random.pick(&EDGES) | bits & 1 << 31,
        // A signalling NaN has no one result.
        bits if f32::from_bits(bits).is_nan() => bits | 0x48_0000,
        bits => bits,
    };
    (0..INPUTS * THREADS)
        .map(|i| [0, 32].map(|at| u64::from(word(i < 3 * THREADS)) << at).iter().sum())
        .collect()
}

impl Test {
    pub fn new(chip: &'static Chip) -> Test {
        Test::with(chip, |_| {})
    }

    pub fn with(chip: &'static Chip, adjust: impl FnOnce(&mut Signature)) -> Test {
        let mut signature = Signature::new("k", chip.wave_size);
        signature.parameters = vec![Parameter::POINTER; 2];
        signature.block_size = Some([THREADS, 1, 1]);
        adjust(&mut signature);
        Test { b: Builder::new(signature, Optimisation::Full), chip, outputs: 0 }
    }

    /// The thread's number, times `scale`.
    pub fn thread(&mut self, scale: i64) -> Value {
        let thread = self.id(Id::Thread(Axis::X));
        self.binary_int(Binary::Mul, thread, scale)
    }

    /// Whether this is one of every third thread.
    pub fn is_third(&mut self) -> Value {
        let thread = self.thread(1);
        let rest = self.binary_int(Binary::URem, thread, 3);
        self.compare_int(Predicate::EQ, rest, 0)
    }

    /// The thread's eight bytes in a row of the buffer with this number.
    pub fn place(&mut self, buffer: usize, row: u32) -> Address {
        let (base, offset) = (self.parameter(buffer, 0), self.thread(8));
        Address::new(Space::Global, base, offset, 8).advanced(8 * THREADS * row)
    }

    pub fn input(&mut self, row: u32, ty: Type) -> Value {
        let place = self.place(0, row);
        self.load(place, ty)
    }

    /// Writes the next output. Every NaN is the same there.
    pub fn output(&mut self, mut value: Value) {
        let ty = self.ty(value);
        if ty.is_packed() {
            return [self.low(value), self.high(value)]
                .into_iter()
                .for_each(|half| self.output(half));
        }
        if ty.is_float() {
            let (is_nan, nan) =
                (self.compare(Predicate::NAN, value, value), self.float(ty, f64::NAN));
            value = self.select(is_nan, nan, value);
        }
        let place = self.place(1, self.outputs);
        self.store(place, &[value]);
        self.outputs += 1;
    }

    /// All outputs, from the interpreter alone.
    pub fn interpret(self) -> Vec<u64> {
        let before = self.buffers();
        interpreted(&self.b.finish(), before, &[])[1].bits().collect()
    }

    fn buffers(&self) -> [Array; 2] {
        let outputs = vec![0; (self.outputs.max(1) * THREADS) as usize];
        [inputs(), outputs].map(|bits| Array::from_bits(Element::I64, bits))
    }

    #[track_caller]
    pub fn run(self) -> Outcome {
        self.run_with(&[])
    }

    /// Runs it with these elements for its third parameter.
    #[track_caller]
    pub fn run_with(self, elements: &[u64]) -> Outcome {
        let (chip, before, kernel) = (self.chip, self.buffers(), self.b.finish());
        let mut backend = Backend::new();
        backend.explain(true);
        let compiled = backend.compile(&kernel, &Settings::new(chip.into())).unwrap();
        let bytes = object::write(chip.into(), [&compiled.object]).unwrap();
        let code = decode_all(chip, &compiled.object.code);
        let lines: Vec<String> =
            code.map(|(_, issue)| issue.unwrap().display(chip).to_string()).collect();
        let findings = wavelift_check::check(&CodeObject::parse(&bytes).unwrap());
        assert!(findings.is_empty(), "{}: {}", chip.name, findings[0]);

        let after = interpreted(&kernel, before.clone(), elements);
        let outputs = after[1].bits().collect();
        let mut case = Case::new("k", [1; 3], [THREADS, 1, 1]);
        case.launch.dynamic_lds = DYNAMIC_BYTES;
        for (before, after) in before.into_iter().zip(after) {
            case = case.checked(before, after);
        }
        if !elements.is_empty() {
            case = case.argument(wavelift_runtime::Argument::Scalar(Array::from_bits(
                Element::I16,
                elements.iter().copied(),
            )));
        }
        let verdict = case
            .run(&mut Simulator::new(), &bytes)
            .unwrap_or_else(|fault| panic!("{}: {fault}", chip.name));
        assert!(verdict.passed(), "{}: {verdict}", chip.name);
        Outcome { inputs: inputs(), outputs, lines, compiled }
    }
}

fn interpreted(kernel: &Kernel, mut buffers: [Array; 2], elements: &[u64]) -> [Array; 2] {
    let mut arguments = Vec::from([0, 1].map(interpret::Argument::Pointer));
    arguments.extend((!elements.is_empty()).then(|| interpret::Argument::Value(elements.into())));
    let (grid, block) = ([1; 3], [THREADS, 1, 1]);
    let launch = Launch {
        grid,
        block,
        arguments,
        dynamic_workgroup_bytes: DYNAMIC_BYTES,
        max_steps: 1 << 24,
    };
    interpret::run(kernel, &launch, &mut buffers.each_mut().map(Array::bytes_mut)).unwrap();
    buffers
}
