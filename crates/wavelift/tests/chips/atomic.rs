//! Every atomic that MLIR can write: a kernel that does it, and what it must compute.

use std::fmt;

use wavelift_runtime::Element::{self, *};
use wavelift_runtime::{Array, Case, Stats};

use crate::support::{Program, module};

/// What an atomic computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Assign,
    Add,
    Mul,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    /// `memref.generic_atomic_rmw` with the body `operand - old`.
    Generic,
    CompareSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Workgroup,
    Buffer,
}

/// What the lanes of a wave have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Nothing,
    /// The address is a scalar argument: that of the first thread.
    Address,
    /// So is the operand.
    AddressAndOperand,
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub kind: Kind,
    pub element: Element,
    /// It updates two elements at once.
    pub packed: bool,
    pub space: Space,
    pub result_used: bool,
}

/// What one thread does.
#[derive(Clone, Copy, Debug)]
pub struct Thread {
    /// The cell that it updates, if any.
    pub cell: Option<usize>,
    pub operand: u64,
    /// What a compare-and-swap expects.
    pub expected: u64,
}

pub struct Outcome {
    pub memory: Vec<u64>,
    /// What each thread got back.
    pub olds: Vec<u64>,
    pub stats: Stats,
}

impl fmt::Display for Atomic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let used = if self.result_used { "used" } else { "unused" };
        write!(
            f,
            "{:?} of {} in {:?} memory, result {used}",
            self.kind,
            self.type_name(),
            self.space
        )
    }
}

impl Atomic {
    pub const fn new(kind: Kind, element: Element, space: Space, result_used: bool) -> Atomic {
        Atomic { kind, element, packed: false, space, result_used }
    }

    pub fn all() -> Vec<Atomic> {
        use Kind::*;
        let mut all = Vec::new();
        for element in [I8, I16, I32, I64, F16, Bf16, F32, F64] {
            let own: &[Kind] = match element.is_float() {
                true => &[MinNum, MaxNum, Minimum, Maximum],
                false => &[And, Or, Xor, SMin, SMax, UMin, UMax],
            };
            for used in [true, false] {
                for &kind in [Assign, Add, Mul, Generic].iter().chain(own) {
                    all.extend(
                        [Space::Global, Space::Workgroup]
                            .map(|space| Atomic::new(kind, element, space, used)),
                    );
                }
                all.push(Atomic::new(CompareSwap, element, Space::Buffer, used));
            }
        }
        let in_buffer = |(kind, element)| Atomic::new(kind, element, Space::Buffer, false);
        all.extend(
            [(Add, F32), (MaxNum, F32), (MaxNum, F64), (SMax, I32), (UMin, I32)].map(in_buffer),
        );
        all.extend([F16, Bf16].map(|element| Atomic { packed: true, ..in_buffer((Add, element)) }));
        all
    }

    fn type_name(&self) -> String {
        let name = self.element.name();
        if self.packed { format!("vector<2x{name}>") } else { name.into() }
    }

    /// A type as wide as what the atomic updates.
    pub fn cell(&self) -> Element {
        if self.packed { I32 } else { self.element }
    }

    fn parts(&self, cell: u64) -> Vec<u64> {
        if self.packed { vec![cell & 0xffff, cell >> 16] } else { vec![cell] }
    }

    /// `cell` with every NaN made the same, unless the atomic only moves bits.
    pub fn canonical(&self, cell: u64) -> u64 {
        let computes = !matches!(self.kind, Kind::Assign | Kind::CompareSwap);
        let part = |bits| match self.element.float_value(bits) {
            Some(value) if computes && value.is_nan() => self.element.float_bits(f64::NAN).unwrap(),
            _ => bits,
        };
        self.parts(cell).into_iter().rfold(0, |cell, bits| cell << 16 | part(bits))
    }

    /// What `thread` leaves in a cell that held `old`.
    pub fn apply(&self, old: u64, thread: &Thread) -> u64 {
        let parts = self.parts(old).into_iter().zip(self.parts(thread.operand));
        let new = match self.kind {
            Kind::Assign => thread.operand,
            Kind::CompareSwap if old == thread.expected => thread.operand,
            Kind::CompareSwap => old,
            _ if self.element.is_float() => {
                parts.rfold(0, |cell, (a, b)| cell << 16 | self.on_floats(a, b))
            }
            _ => self.on_integers(old, thread.operand),
        };
        self.canonical(new)
    }

    fn on_integers(&self, a: u64, b: u64) -> u64 {
        let spare = 64 - 8 * self.element.size();
        let signed = |x: &u64| (x << spare) as i64;
        let exact = match self.kind {
            Kind::Add => a.wrapping_add(b),
            Kind::Mul => a.wrapping_mul(b),
            Kind::Generic => b.wrapping_sub(a),
            Kind::And => a & b,
            Kind::Or => a | b,
            Kind::Xor => a ^ b,
            Kind::SMin => std::cmp::min_by_key(a, b, signed),
            Kind::SMax => std::cmp::max_by_key(a, b, signed),
            Kind::UMin => a.min(b),
            Kind::UMax => a.max(b),
            kind => unreachable!("{kind:?} of integers"),
        };
        exact << spare >> spare
    }

    /// An f64 is wide enough that rounding twice does no harm.
    fn on_floats(&self, a: u64, b: u64) -> u64 {
        let [a, b] = [a, b].map(|bits| self.element.float_value(bits).unwrap());
        let value = match self.kind {
            Kind::Add => a + b,
            Kind::Mul => a * b,
            Kind::Generic => b - a,
            Kind::MinNum | Kind::MaxNum if a.is_nan() => b,
            Kind::MinNum | Kind::MaxNum if b.is_nan() => a,
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Kind::MinNum | Kind::Minimum => std::cmp::min_by(a, b, f64::total_cmp),
            Kind::MaxNum | Kind::Maximum => std::cmp::max_by(a, b, f64::total_cmp),
            kind => unreachable!("{kind:?} of floats"),
        };
        self.element.float_bits(value).unwrap()
    }

    /// The operation, on `%cells[%cell]` with `%operand`. It defines `%old` if it has a result.
    fn operation(&self, memref: &str) -> String {
        let (t, letter) = (self.type_name(), if self.element.is_float() { 'f' } else { 'i' });
        let name = match (self.kind, self.space) {
            (Kind::CompareSwap, _) => {
                return format!(
                    "%old = amdgpu.raw_buffer_atomic_cmpswap %operand, %expected -> %cells[%offset] : {t} -> {memref}, i32"
                );
            }
            (kind, Space::Buffer) => {
                let name = match kind {
                    Kind::Add => "fadd",
                    Kind::MaxNum => "fmax",
                    Kind::SMax => "smax",
                    _ => "umin",
                };
                return format!(
                    "amdgpu.raw_buffer_atomic_{name} %operand -> %cells[%offset] : {t} -> {memref}, i32"
                );
            }
            (Kind::Generic, _) => {
                return format!(
                    "%old = memref.generic_atomic_rmw %cells[%cell] : {memref} {{
                     ^bb0(%current: {t}):
                       %new = arith.sub{letter} %operand, %current : {t}
                       memref.atomic_yield %new : {t}
                     }}"
                );
            }
            (Kind::Assign, _) => "assign".into(),
            (Kind::SMin, _) => "mins".into(),
            (Kind::SMax, _) => "maxs".into(),
            (Kind::UMin, _) => "minu".into(),
            (Kind::UMax, _) => "maxu".into(),
            (kind, _) => format!("{kind:?}{letter}").to_lowercase(),
        };
        format!("%old = memref.atomic_rmw {name} %operand, %cells[%cell] : ({t}, {memref}) -> {t}")
    }

    /// A kernel in which each of `threads` threads may update one of `cells` cells.
    pub fn source(&self, cells: usize, threads: usize, sharing: Sharing) -> String {
        let (t, element, width) =
            (self.type_name(), self.element.name(), 1 + usize::from(self.packed));
        let (global, list) =
            (format!("memref<{}x{element}>", cells * width), format!("memref<{threads}x{t}>"));
        let shared = format!("memref<{cells}x{element}, #gpu.address_space<workgroup>>");
        let copy = |from: &str, from_type: &str, to: &str, to_type: &str| {
            format!(
                "scf.for %i = %lane to %count step %size {{
                   %x = memref.load {from}[%i] : {from_type}
                   memref.store %x, {to}[%i] : {to_type}
                 }}"
            )
        };
        let (memory, attribution, before, operation, after) = match self.space {
            Space::Workgroup => (
                "%memory",
                format!("workgroup(%cells: {shared})"),
                copy("%memory", &global, "%cells", &shared) + "\ngpu.barrier",
                self.operation(&shared),
                "gpu.barrier\n".to_owned() + &copy("%cells", &shared, "%memory", &global),
            ),
            _ => ("%cells", String::new(), String::new(), self.operation(&global), String::new()),
        };
        let place = if sharing == Sharing::Nothing { "%own_place" } else { "%first_place" };
        let operation = operation.replace(
            "%operand",
            if sharing == Sharing::AddressAndOperand { "%first_operand" } else { "%own_operand" },
        );
        let keep = if self.result_used {
            format!("memref.store %old, %olds[%thread] : {list}")
        } else {
            String::new()
        };
        module(&format!(
            "gpu.func @atomic({memory}: {global}, %olds: {list}, %places: memref<{threads}xi32>,
                 %operands: {list}, %expectations: {list}, %first_place: i32, %first_operand: {t})
                 {attribution} kernel {{
               %lane = gpu.thread_id x
               %size = gpu.block_dim x
               %thread = gpu.global_id x
               %count = arith.constant {cells} : index
               %zero = arith.constant 0 : i32
               %width = arith.constant {width} : i32
               {before}
               %own_place = memref.load %places[%thread] : memref<{threads}xi32>
               %own_operand = memref.load %operands[%thread] : {list}
               %expected = memref.load %expectations[%thread] : {list}
               %takes_part = arith.cmpi sge, %own_place, %zero : i32
               scf.if %takes_part {{
                 %cell = arith.index_cast {place} : i32 to index
                 %offset = arith.muli {place}, %width : i32
                 {operation}
                 {keep}
               }}
               {after}
               gpu.return
             }}"
        ))
    }

    /// Runs the kernel of [`Atomic::source`]. Outside LDS, the threads form two workgroups.
    pub fn run(
        &self,
        program: &Program,
        memory: &[u64],
        threads: &[Thread],
        seed: u64,
    ) -> Result<Outcome, String> {
        let groups = if self.space == Space::Workgroup || threads.len() % 2 == 1 { 1 } else { 2 };
        let list =
            |value: fn(&Thread) -> u64| Array::from_bits(self.cell(), threads.iter().map(value));
        let place = |thread: &Thread| thread.cell.map_or(u64::MAX, |cell| cell as u64);
        let case = Case::new("atomic", [groups, 1, 1], [threads.len() as u32 / groups, 1, 1])
            .buffer(Array::from_bits(self.cell(), memory.iter().copied()))
            .buffer(list(|_| 0))
            .buffer(Array::from_bits(I32, threads.iter().map(place)))
            .buffer(list(|thread| thread.operand))
            .buffer(list(|thread| thread.expected))
            .scalar(I32, place(&threads[0]))
            .scalar(self.cell(), threads[0].operand);
        let verdict = program.try_run(&case, seed)?;
        let [memory, olds] = [0, 1].map(|n| verdict.buffer(n).unwrap().bits().collect());
        Ok(Outcome { memory, olds, stats: verdict.stats.unwrap() })
    }
}
