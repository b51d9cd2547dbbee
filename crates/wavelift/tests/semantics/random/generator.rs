//! The frame of a random program: its inputs, the values in scope, and what it writes at the end.
//!
//! Every program is well defined and has one answer on its chip, so any difference is a fault.

use std::fmt::Write;

use wavelift_runtime::{Case, Element};
use wavelift_target::Chip;

use super::approximate::Rough;
use super::control::join;
use crate::engine::{Random, opencl_stands_for};
use crate::scalar::Scalar::{self, *};

/// A scalar, if `length` is 0, or a vector.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub scalar: Scalar,
    pub length: usize,
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.scalar.shaped(self.length))
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type { scalar, length: 0 }
    }
}

#[derive(Clone)]
pub struct Value {
    pub name: String,
    pub ty: Type,
    /// Whether all threads of a block that reach it have the same.
    pub is_uniform: bool,
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// The elements of each input buffer.
pub const INPUTS: usize = 64;
/// The elements that each thread has to itself, in each kind of memory.
pub const OWN: usize = 8;
const RESULTS: usize = 12;
const BLOCKS: usize = 2;

pub struct Generator {
    pub random: Random,
    pub chip: &'static Chip,
    /// Whether it may use what OpenCL refuses.
    pub is_for_amd: bool,
    /// The body of the function that is being made.
    pub text: String,
    /// The globals and the finished functions of the module.
    pub definitions: String,
    /// The names and types of what every function is passed.
    pub frame: Vec<(String, String)>,
    pub scope: Vec<Value>,
    /// How many values at the start of the scope are inputs, which every function sees.
    pub input_count: usize,
    pub types: Vec<Type>,
    /// The type of the elements of the threads' own memory.
    pub stored: Scalar,
    /// How its workgroup memory is spelt.
    pub workgroup_space: &'static str,
    pub rough: Rough,
    pub block: usize,
    /// Whether all threads of a block are here together.
    pub is_converged: bool,
    pub depth: usize,
    /// How many statements are still to be made.
    pub budget: usize,
    /// How many of the latest values an operand is usually among. A long reach keeps many alive.
    reach: usize,
    /// The chance, in eighths, that an operand is chosen among the uniform values.
    uniform_share: usize,
    names: usize,
}

impl Generator {
    pub fn temporary(&mut self) -> String {
        self.names += 1;
        format!("%t{}", self.names)
    }

    /// A new name, not yet in scope.
    pub fn fresh(&mut self, ty: Type, is_uniform: bool) -> Value {
        self.names += 1;
        named(self.names, ty, is_uniform)
    }

    /// Adds an operation to the current line, and gives the name of its result.
    pub fn step(&mut self, operation: String) -> String {
        let name = self.temporary();
        write!(self.text, "{name} = {operation}  ").unwrap();
        name
    }

    pub fn line(&mut self, text: String) {
        writeln!(self.text, "{text}").unwrap();
    }

    /// Ends the line with an operation whose result later ones may use.
    pub fn define(&mut self, ty: Type, is_uniform: bool, operation: String) -> Value {
        let value = self.fresh(ty, is_uniform);
        self.line(format!("{value} = {operation}"));
        self.scope.push(value.clone());
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> String {
        self.step(format!("arith.constant {}", ty.scalar.constant(ty.length, |_| bits)))
    }

    pub fn any_bits(&mut self, scalar: Scalar) -> u64 {
        match self.random.below(4) {
            0 => self.random.pick(&scalar.awkward()),
            _ if scalar.is_float() => scalar.round((self.random.bits() as i16) as f64 / 1024.0),
            1 => scalar.wrap(self.random.below(70) as i128 - 6),
            _ => scalar.wrap((self.random.bits() as i64 >> self.random.below(64)).into()),
        }
    }

    pub fn any_type(&mut self) -> Type {
        self.random.pick(&self.types)
    }

    pub fn uniform_value(&mut self, ty: Type) -> Value {
        self.choose(ty, true)
    }

    pub fn value(&mut self, ty: Type) -> Value {
        let is_uniform = self.random.below(8) < self.uniform_share;
        self.choose(ty, is_uniform)
    }

    fn choose(&mut self, ty: Type, is_uniform: bool) -> Value {
        if self.random.one_in(7) {
            let bits: Vec<u64> = (0..ty.length.max(1)).map(|_| self.any_bits(ty.scalar)).collect();
            let name = self
                .step(format!("arith.constant {}", ty.scalar.constant(ty.length, |at| bits[at])));
            return Value { name, ty, is_uniform: true };
        }
        let reach = if self.random.one_in(4) { usize::MAX } else { self.reach };
        let fitting = self
            .scope
            .iter()
            .rev()
            .filter(|value| value.ty == ty && (value.is_uniform || !is_uniform));
        let fitting: Vec<&Value> = fitting.take(reach).collect();
        self.random.pick(&fitting).clone()
    }

    pub fn statements(&mut self, count: usize) {
        for _ in 0..count {
            let Some(left) = self.budget.checked_sub(1) else { return };
            self.budget = left;
            match self.random.below(200) {
                0..20 if self.depth < 5 => self.control(),
                20..50 => self.memory(),
                50..62 => self.across_lanes(),
                62..68 => self.tiles(),
                70..72 => self.hint(),
                72 => self.staging(),
                68 => self.parallel_sum(),
                69 if self.is_for_amd => self.assertion(),
                _ => self.arithmetic(),
            }
        }
    }

    /// A value's bits, as an `i64` that is the same for every NaN.
    pub fn bits_of(&mut self, value: &Value) -> String {
        let Type { scalar, length } = value.ty;
        let (mut bits, wide) = (value.name.clone(), Type { scalar: I64, length });
        let integer = Type { scalar: [I16, I32, I64][scalar.width() as usize / 32], length };
        if scalar.is_float() {
            let number = self.without_nan(&bits, value.ty);
            bits = self.step(format!("arith.bitcast {number} : {} to {integer}", value.ty));
        }
        match scalar {
            I64 | F64 => {}
            Index => bits = self.step(format!("arith.index_cast {bits} : {} to {wide}", value.ty)),
            _ => {
                bits = self.step(format!(
                    "arith.extui {bits} : {} to {wide}",
                    if scalar.is_float() { integer } else { value.ty }
                ))
            }
        }
        if length > 0 {
            let factors = self
                .step(format!("arith.constant {}", I64.constant(length, |at| 2 * at as u64 + 1)));
            let weighted = self.step(format!("arith.muli {bits}, {factors} : {wide}"));
            bits = self.step(format!("vector.reduction <add>, {weighted} : {wide} into i64"));
        }
        bits
    }

    fn inputs(&mut self, threads: usize) {
        self.text += "%tid = gpu.thread_id x  %gid = gpu.global_id x  %bid = gpu.block_id x  %c0 = arith.constant 0 : index  %true = arith.constant true\n";
        for ty in self.types.clone() {
            for (is_uniform, id) in [(true, "%bid"), (false, "%gid")] {
                let salt = self.random.below(50);
                let at = self.step(format!(
                    "affine.apply affine_map<(d) -> ((d * 7 + {salt}) mod {})>({id})",
                    INPUTS - 8
                ));
                let (value, load) = (
                    named(0, ty, is_uniform),
                    self.load(
                        &format!("%in_{}[{at}]", ty.scalar),
                        &format!("{INPUTS}x{}", ty.scalar),
                        ty,
                    ),
                );
                self.line(format!("{value} = {load}"));
                self.scope.push(value);
            }
        }
        self.scope.extend(
            [("%tid", false), ("%gid", false), ("%bid", true)].map(|(name, is_uniform)| Value {
                name: name.into(),
                ty: Index.into(),
                is_uniform,
            }),
        );
        self.scope.push(Value { name: "%n".into(), ty: I32.into(), is_uniform: true });
        self.input_count = self.scope.len();
        let inputs = self.scope.iter().filter(|value| value.name != "%n");
        self.frame.extend(inputs.map(|value| (value.name.clone(), value.ty.to_string())));
        let own = Type { scalar: self.stored, length: OWN };
        let first = self.step(format!(
            "vector.load %own[%gid, %c0] : memref<{threads}x{OWN}x{}>, {own}",
            self.stored
        ));
        let [shared, private] = [self.shared_type(), self.private_type()];
        self.line(format!(
            "vector.store {first}, %shared[%tid, %c0] : memref<{shared}>, {own}  vector.store {first}, %private[%c0] : memref<{private}>, {own} // keep"
        ));
        let more = [
            ("%c0", "index".into()),
            ("%true", "i1".into()),
            ("%shared", format!("memref<{shared}>")),
            ("%private", format!("memref<{private}>")),
        ];
        self.frame.extend(more.map(|(name, ty)| (name.to_owned(), ty)));
    }

    /// Defines `%shared` and `%private` in one of the ways that there are. This gives the kernel's
    /// attributions, and the workgroup memory that its launch must add.
    fn own_memory(&mut self) -> (String, usize) {
        let [shared, private] =
            [self.shared_type(), self.private_type()].map(|ty| format!("memref<{ty}>"));
        let (mut attributions, mut dynamic_bytes) = (String::new(), 0);
        match self.random.below(4) {
            0 => self.text += &format!("%shared = memref.alloc() : {shared}  "),
            1 => {
                self.definitions += &format!("memref.global \"private\" @shared : {shared}\n");
                self.text += &format!("%shared = memref.get_global @shared : {shared}  ");
            }
            2 if self.workgroup_space != "3" => {
                const SKIPPED: usize = 32;
                let ty = format!("memref<?xi8, {}>", self.workgroup_space);
                let bytes = self.step(format!("gpu.dynamic_shared_memory : {ty}"));
                let skipped = self.constant(Index.into(), SKIPPED as u64);
                self.text +=
                    &format!("%shared = memref.view {bytes}[{skipped}][] : {ty} to {shared}  ");
                dynamic_bytes = SKIPPED + self.block * OWN * self.stored.element().size();
            }
            _ => attributions = format!("workgroup(%shared: {shared}) "),
        }
        match self.random.below(3) {
            0 => self.text += &format!("%private = memref.alloca() : {private}  "),
            _ => attributions += &format!("private(%private: {private}) "),
        }
        (attributions, dynamic_bytes)
    }

    /// Folds most values that are still in scope into the results, which keeps them alive until here.
    fn outputs(&mut self, threads: usize) {
        let mut sums = vec!["%d0_i64".to_owned(); RESULTS];
        let skipped = 2 * self.types.len();
        for (number, value) in self.scope.clone().into_iter().skip(skipped).enumerate() {
            if !self.random.one_in(4) {
                let bits = self.bits_of(&value);
                sums[number % RESULTS] = self
                    .define(
                        I64.into(),
                        false,
                        format!("arith.addi {}, {bits} : i64", sums[number % RESULTS]),
                    )
                    .name;
            }
        }
        for (column, sum) in sums.into_iter().enumerate() {
            let column = self.constant(Index.into(), column as u64);
            self.line(format!(
                "memref.store {sum}, %out[%gid, {column}] : memref<{threads}x{RESULTS}xi64>"
            ));
        }
    }

    pub fn threads(&self) -> usize {
        BLOCKS * self.block
    }
}

fn named(number: usize, ty: Type, is_uniform: bool) -> Value {
    let (kind, length) = (
        if is_uniform { 'u' } else { 'd' },
        if ty.length == 0 { String::new() } else { format!("v{}", ty.length) },
    );
    Value { name: format!("%{kind}{number}_{length}{}", ty.scalar), ty, is_uniform }
}

/// The scalars of a program, and all its types.
fn choose_types(random: &mut Random) -> (Vec<Scalar>, Vec<Type>) {
    let mut scalars = vec![I1, I32, I64, Index];
    scalars.extend([I8, I16, F16, Bf16, F32, F32, F64].into_iter().filter(|_| random.one_in(3)));
    scalars.dedup();
    let mut types: Vec<Type> = scalars.iter().map(|&scalar| scalar.into()).collect();
    for length in [2, 3, 4] {
        if random.one_in(4) {
            let elements = scalars.iter().filter(|&&scalar| scalar == I1 || random.one_in(2));
            types.extend(elements.map(|&scalar| Type { scalar, length }));
        }
    }
    (scalars, types)
}

impl Generator {
    /// Declares the kernel's arguments, and gives a launch with them.
    fn launch(&mut self, scalars: &[Scalar]) -> Case {
        let (threads, stored) = (self.threads(), self.stored);
        let mut case = Case::new("k", [BLOCKS as u32, 1, 1], [self.block as u32, 1, 1])
            .scalar(Element::I32, self.any_bits(I32));
        self.frame.push(("%n".into(), "i32".into()));
        let own: Vec<u64> = (0..threads * OWN).map(|_| self.any_bits(stored)).collect();
        let written = [
            ("%rough", self.rough.scalar, vec![0; threads * OWN]),
            ("%out", I64, vec![0; threads * RESULTS]),
            ("%own", stored, own),
        ];
        for (name, scalar, bits) in written {
            let columns = bits.len() / threads;
            let array = scalar.array(bits).reshape(&[threads, columns]).unwrap();
            case = case.checked(array.clone(), array);
            self.frame.push((name.into(), format!("memref<{threads}x{columns}x{scalar}>")));
        }
        case.expectations[0].tolerance = self.rough.tolerance();
        case = case.checked(I32.array([0; 16]), I32.array([0; 16]));
        self.frame.push(("%totals".into(), "memref<16xi32>".into()));
        for &scalar in scalars {
            self.frame.push((format!("%in_{scalar}"), format!("memref<{INPUTS}x{scalar}>")));
            case = case.buffer(scalar.array((0..INPUTS).map(|_| self.any_bits(scalar))));
        }
        // One dynamic shape makes every memref a descriptor.
        if self.random.one_in(6) {
            self.frame.push(("%dynamic".into(), "memref<?xi32>".into()));
            case = case.buffer(I32.array([0; 3]));
        }
        case
    }
}

/// A program for a chip, and its launch. The expected values are yet to be filled in.
pub fn program(number: u64, chip: &'static Chip) -> (String, Case) {
    let mut random = Random(number);
    let (scalars, types) = choose_types(&mut random);
    let mut generator = Generator {
        chip,
        is_for_amd: !opencl_stands_for(chip),
        text: String::new(),
        definitions: String::new(),
        frame: Vec::new(),
        scope: Vec::new(),
        input_count: 0,
        types,
        stored: random.pick(&scalars[1..]),
        workgroup_space: random.pick(&["3", "#gpu.address_space<workgroup>"]),
        rough: Rough::among(&scalars, &mut random),
        block: random.pick(&[64, 64, 128, 40, 70, 1]),
        is_converged: true,
        depth: 0,
        budget: random.pick(&[8, 20, 40, 80, 80, 160, 500]),
        reach: random.pick(&[2, 4, 40]),
        uniform_share: random.pick(&[0, 2, 4, 7]),
        names: 0,
        random,
    };
    let mut case = generator.launch(&scalars);
    let arguments = join(generator.frame.iter().map(|(name, ty)| format!("{name}: {ty}")));
    let (attributions, dynamic_bytes) = generator.own_memory();
    case.launch.dynamic_lds = dynamic_bytes as u32;
    generator.inputs(generator.threads());
    generator.statements(generator.budget);
    generator.outputs(generator.threads());

    let Generator { block, mut text, definitions, mut random, .. } = generator;
    if text.contains("%shared = memref.alloc()") {
        let (_, ty) = generator.frame.iter().find(|(name, _)| name == "%shared").unwrap();
        writeln!(text, "gpu.barrier  memref.dealloc %shared : {ty}").unwrap();
    }
    let size = match random.one_in(3) {
        true => String::new(),
        false => format!("attributes {{known_block_size = array<i32: {block}, 1, 1>}}"),
    };
    let kernel =
        format!("gpu.func @k({arguments}) {attributions}kernel {size} {{\n{text}gpu.return\n}}");
    (format!("gpu.module @m {{\n{kernel}\n{definitions}}}\n"), case)
}
