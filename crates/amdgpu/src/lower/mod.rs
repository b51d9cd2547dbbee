//! Rebuilds a kernel from the operations that the chip has, and drops what is dead.
//!
//! The expansions are written in `kir`, so the builder folds, shares and hoists their parts: a
//! quotient and a remainder share one reciprocal, and a loop computes it once.

mod atomic;
mod divide;
mod float;
mod halves;
mod lanes;
mod memory;
mod min_max;
mod narrow_loads;
mod packed;
mod staging;
mod store_runs;
mod wide;

use wavelift_base::{Remarks, Result};
use wavelift_kir::{
    Binary, Compound, Conversion, Fence, Hint, Id, Kernel, Op, Optimisation, Rebuilder, Scope,
    Space, Type, Unary, Uniformity, Uses, Value,
};
use wavelift_kir::{Fenced, Order, Tracking};
use wavelift_target::{Feature, Settings};

use crate::report::refusal;

struct Lowering<'a> {
    old: &'a Kernel,
    /// Few kernels need it here, so it is computed on demand.
    uniformity: Option<Uniformity>,
    settings: &'a Settings,
    remarks: &'a mut Remarks,
    b: Rebuilder<'a>,
    /// For each open `if`, its old condition and the outcome in this arm.
    open_arms: Vec<(Value, bool)>,
    chains: min_max::Chains,
    /// Found when the first narrow load is met.
    narrow_loads: Option<narrow_loads::Runs>,
    /// Found when the first store is met.
    store_runs: Option<store_runs::Runs>,
    /// Found when the first product of full words is met.
    whole_products: Option<Vec<wide::Factors>>,
}

/// `kernel`, with only what instruction selection handles.
pub(crate) fn lower(kernel: &Kernel, settings: &Settings, remarks: &mut Remarks) -> Result<Kernel> {
    let signature = kernel.signature.clone();
    let mut lowering = Lowering {
        old: kernel,
        uniformity: None,
        settings,
        remarks,
        b: Rebuilder::new(kernel, Uses::of(kernel), signature, Optimisation::Lowering),
        open_arms: Vec::new(),
        chains: min_max::Chains::default(),
        narrow_loads: None,
        store_runs: None,
        whole_products: None,
    };
    while let Some(value) = lowering.b.next_instruction() {
        lowering.instruction(value);
        if lowering.b.value_count() > Kernel::MAX_SIZE {
            let problem = format_args!("becomes more than {} operations", Kernel::MAX_SIZE);
            let remedy = "use loops in place of repeated code, or split the kernel";
            return Err(refusal(&kernel.signature, problem, remedy));
        }
    }
    Ok(lowering.b.finish())
}

impl Lowering<'_> {
    fn instruction(&mut self, value: Value) {
        match self.old.op(value) {
            Op::If(_) | Op::Else(_) | Op::EndIf(_) => self.branch(value),
            Op::Load(access) if self.load_with_neighbours(value, access) => {}
            Op::Store(_) if self.store_with_neighbours(value) => {}
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareSwap(_) => self.access(value),
            Op::Stage(access, staging) => self.stage(value, access, staging),
            Op::LoadTransposed(access, _) => self.load_transposed(value, access),
            Op::SwapRows(_) => self.b.copy(value),
            Op::Trap => self.trap(value),
            Op::Matrix(_) | Op::Assembly { .. } => self.b.copy(value),
            Op::Compound(op @ (Compound::Dot(_) | Compound::Recode(_))) => {
                self.on_packed(value, op)
            }
            // A wave is in step with itself.
            Op::Barrier | Op::Hint(Hint::Arrive | Hint::AwaitOthers) if self.is_one_wave() => {}
            Op::Fence(fence) => self.fence(fence),
            op if self.is_native(value, op) && self.b.keep(value) => {}
            op if op.is_pure() || op.crosses_lanes() => {
                let new = self.arithmetic(value, op);
                self.b.bind(value, new);
            }
            _ => self.b.copy(value),
        }
    }

    fn fence(&mut self, Fence { order, scope, memory }: Fence) {
        let publishes_lds =
            order == Order::Release && scope != Scope::Wave && memory != Fenced::Global;
        if publishes_lds && self.old.signature.stages {
            self.b.hint(Hint::Track(Tracking::AwaitOrdinary));
        }
        // A wave shares its caches with itself.
        let is_own = scope == Scope::Workgroup && self.is_one_wave();
        self.b.fence(order, if is_own { Scope::Wave } else { scope }, memory);
    }

    /// The instruction stops the whole wave even if no lane is active, so a scalar branch guards it.
    fn trap(&mut self, value: Value) {
        let condition = self.b.rebuilt_arg(value, 0);
        let failing = self.b.ballot(condition);
        let any = self.b.compare_int(wavelift_kir::Predicate::NE, failing, 0);
        self.b.begin_if(any);
        let always = self.b.boolean(true);
        self.b.trap_if(always);
        if self.settings.target.chip.has(Feature::IgnoredTrapBug) {
            // A store to address 0 aborts the launch too.
            let (null, zero) = (self.b.bits(Type::I64, 0), self.b.u32(0));
            let nowhere = self.b.address(Space::Global, null, &[], None, 4);
            self.b.store(nowhere, &[zero]);
        }
        self.b.end_if(&[]);
    }

    /// Whether `op` is one of the common operations that need no expansion.
    fn is_native(&self, value: Value, op: Op) -> bool {
        use Binary::*;
        match op {
            Op::Binary(Add | Sub | Shl | LShr | AShr | FAdd | FSub | FMul) => true,
            Op::Binary(MinNum | MaxNum | UMin | UMax | SMin | SMax | CopySign | Ldexp) => true,
            Op::Convert(Conversion::Float) => self.old.ty(value) != Type::F16,
            Op::Pair => self.old.ty(value) != Type::F16x2,
            Op::Binary(And | Or | Xor) => self.old.ty(value) != Type::I64,
            Op::Id(id) => id != Id::Wave,
            Op::Convert(Conversion::ZeroExtend | Conversion::SignExtend | Conversion::Bitcast) => {
                true
            }
            Op::Parameter { .. } | Op::Compare(_) | Op::Select | Op::Fma | Op::Low | Op::High => {
                true
            }
            _ => false,
        }
    }

    fn arithmetic(&mut self, value: Value, op: Op) -> Value {
        use Binary::*;
        let ty = self.old.ty(value);
        let mut args = [Value::default(); 4];
        let count = self.old.args(value).len();
        (0..count).for_each(|i| args[i] = self.b.rebuilt_arg(value, i));
        let [x, y, ..] = args;
        let b = &mut self.b;
        match op {
            Op::Binary(op @ (UDiv | SDiv | URem | SRem)) => divide::divide(b, op, x, y),
            Op::Binary(op @ (Minimum | Maximum)) => self.ieee_min_max(value, op),
            Op::Binary(op @ (UMulHigh | SMulHigh)) => wide::multiply_high(b, op, x, y),
            // The steps of a division meet subnormals, unless its arguments are near 1.
            Op::Binary(FDiv) if b.signature.flushing.covers(ty) => {
                b.by_mantissas(x, y, |b, x, y| b.binary(FDiv, x, y))
            }
            Op::Binary(Mul) if ty == Type::I32 => self.multiply(value, x, y),
            Op::Binary(op) => wide::binary(b, op, x, y),
            Op::Id(Id::Wave) if !self.settings.target.chip.has(Feature::WorkgroupIdsInTtmp) => {
                let wave = b.wave_of_thread();
                b.first_lane(wave)
            }
            Op::Unary(Unary::Sqrt) => float::square_root(b, x),
            Op::Unary(op) if ty == Type::I64 => wide::count_bits(b, op, x),
            Op::Convert(conversion @ (Conversion::ToSigned | Conversion::ToUnsigned))
                if ty == Type::I64 =>
            {
                float::to_i64(b, conversion, x)
            }
            Op::Convert(conversion @ (Conversion::FromSigned | Conversion::FromUnsigned))
                if b.ty(x) == Type::I64 =>
            {
                float::from_i64(b, conversion, x, ty)
            }
            Op::Convert(Conversion::FromUnsigned) if ty == Type::F32 => {
                let integer = self.nibble_as_byte(self.old.arg(value, 0)).unwrap_or(x);
                self.b.convert(Conversion::FromUnsigned, integer, ty)
            }
            Op::Convert(Conversion::Float) if ty == Type::F16 => {
                let old = self.old.arg(value, 0);
                let single = self.unscaled_exp2(old).or_else(|| self.root_of_half(old));
                self.b.resize_float(single.unwrap_or(x), ty)
            }
            Op::Pair if ty == Type::F16x2 => {
                self.pair_of_halves([0, 1].map(|i| self.old.arg(value, i)))
            }
            Op::Permute(permute) => b.permute(permute, x, y),
            Op::Shuffle | Op::Pull | Op::Push => {
                lanes::exchange(b, self.settings.target.chip, op, x, y)
            }
            _ => b.apply(op, ty, &args[..count]),
        }
    }

    /// Copies a marker of an `if`, and notes the arm that it opens.
    fn branch(&mut self, marker: Value) {
        let old = self.old;
        self.b.copy(marker);
        if !matches!(old.op(marker), Op::If(_)) {
            self.open_arms.pop();
        }
        if let Op::If(region) | Op::Else(region) = old.op(marker) {
            let open = old.markers(region).open;
            self.open_arms.push((old.arg(open, 0), marker == open));
        }
    }

    fn is_one_wave(&self) -> bool {
        self.old.signature.max_threads() <= self.old.signature.wave_size.lanes()
    }

    fn is_divergent(&mut self, old: Value) -> bool {
        self.uniformity.get_or_insert_with(|| Uniformity::of(self.old)).is_divergent(old)
    }
}
