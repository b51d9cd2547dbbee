//! The frame of a random program: its inputs, the values in scope, and what it writes at the end.
//!
//! Every program is well defined and has one answer for each wave size, so any difference is a fault.

use std::fmt::Write;

use wavelift_runtime::{Case, Element, Tolerance};

use crate::engine::Random;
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
    pub text: String,
    pub scope: Vec<Value>,
    pub types: Vec<Type>,
    /// The type of the elements of the threads' own memory.
    pub stored: Scalar,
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
            match self.random.below(20) {
                0..=1 if self.depth < 5 => self.control(),
                2..=4 => self.memory(),
                5 => self.across_lanes(),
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
        let own = Type { scalar: self.stored, length: OWN };
        let first = self.step(format!(
            "vector.load %own[%gid, %c0] : memref<{threads}x{OWN}x{}>, {own}",
            self.stored
        ));
        let [shared, private] = [self.shared_type(), self.private_type()];
        self.line(format!(
            "vector.store {first}, %shared[%tid, %c0] : memref<{shared}>, {own}  vector.store {first}, %private[%c0] : memref<{private}>, {own} // keep"
        ));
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

/// A program and its launch. The expected values are yet to be filled in.
pub fn program(number: u64) -> (String, Case) {
    let mut random = Random(number);
    let mut scalars = vec![I1, I32, I64, Index];
    scalars.extend([I8, I16, F16, Bf16, F32, F32, F64].into_iter().filter(|_| random.one_in(3)));
    scalars.dedup();
    let mut types: Vec<Type> = scalars.iter().map(|&scalar| scalar.into()).collect();
    for length in [2, 3, 4] {
        if random.one_in(4) {
            types.extend(
                scalars
                    .iter()
                    .filter(|&&scalar| scalar == I1 || random.one_in(2))
                    .map(|&scalar| Type { scalar, length }),
            );
        }
    }
    let mut generator = Generator {
        text: String::new(),
        scope: Vec::new(),
        types,
        stored: random.pick(&scalars[1..]),
        block: random.pick(&[64, 64, 128, 40, 70, 1]),
        is_converged: true,
        depth: 0,
        budget: random.pick(&[8, 20, 40, 80, 80, 160, 500]),
        reach: random.pick(&[2, 4, 40]),
        uniform_share: random.pick(&[0, 2, 4, 7]),
        names: 0,
        random,
    };
    let (threads, block, stored) = (generator.threads(), generator.block, generator.stored);
    generator.inputs(threads);
    generator.statements(generator.budget);
    generator.outputs(threads);

    let own = stored
        .array((0..threads * OWN).map(|_| generator.any_bits(stored)))
        .reshape(&[threads, OWN])
        .unwrap();
    let (out, totals) = (
        I64.array(vec![0; threads * RESULTS]).reshape(&[threads, RESULTS]).unwrap(),
        I32.array([0; 16]),
    );
    let mut case = Case::new("k", [BLOCKS as u32, 1, 1], [block as u32, 1, 1])
        .scalar(Element::I32, generator.any_bits(I32));
    case = case.checked(out.clone(), out).checked(own.clone(), own).checked(totals.clone(), totals);
    let rough = F32.array(vec![0; threads]);
    case = case.checked(rough.clone(), rough);
    // Four units in the last place, of a normal and of a subnormal.
    case.expectations[3].tolerance =
        Tolerance { rtol: 4.0 * f64::from(f32::EPSILON), atol: f32::from_bits(4).into() };
    let mut arguments = format!(
        "%n: i32, %out: memref<{threads}x{RESULTS}xi64>, %own: memref<{threads}x{OWN}x{stored}>, %totals: memref<16xi32>, %rough: memref<{threads}xf32>"
    );
    for scalar in scalars {
        write!(arguments, ", %in_{scalar}: memref<{INPUTS}x{scalar}>").unwrap();
        case = case.buffer(scalar.array((0..INPUTS).map(|_| generator.any_bits(scalar))));
    }
    let mut attributes = format!(
        "workgroup(%shared: memref<{}>) private(%private: memref<{}>) kernel",
        generator.shared_type(),
        generator.private_type()
    );
    if !generator.random.one_in(3) {
        write!(attributes, " attributes {{known_block_size = array<i32: {block}, 1, 1>}}").unwrap();
    }
    (crate::engine::kernel(&arguments, &attributes, &generator.text), case)
}
