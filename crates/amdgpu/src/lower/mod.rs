//! Rebuilds a kernel from the operations that the chip has, and drops what is dead.
//!
//! The expansions are written in `kir`, so the builder folds, shares and hoists their parts: a
//! quotient and a remainder share one reciprocal, and a loop computes it once.

mod atomic;
mod divide;
mod float;
mod memory;
mod min_max;
mod wide;

use wavelift_base::{Remark, Remarks, Result};
use wavelift_kir::{
    Binary, Builder, Conversion, Id, Kernel, Matrix, Op, Optimisation, Predicate, Region, Space,
    Type, Unary, Uniformity, Uses, Value, Values,
};
use wavelift_target::{Feature, Settings};

use crate::report::refusal;

/// What became of an `if` that is being rebuilt.
#[derive(Clone, Copy)]
enum Branch {
    /// It stays. The flag says that at most one lane is active in this arm.
    Kept { one_lane: bool },
    /// Its condition turned out to be this constant.
    Decided(bool),
}

struct Lowering<'a> {
    old: &'a Kernel,
    uses: Uses,
    /// Few kernels need it here, so it is computed on demand.
    uniformity: Option<Uniformity>,
    settings: &'a Settings,
    remarks: &'a mut Remarks,
    b: Builder,
    new: Vec<Value>,
    branches: Vec<Branch>,
    chains: min_max::Chains,
}

/// `kernel`, with only what instruction selection handles.
pub(crate) fn lower(kernel: &Kernel, settings: &Settings, remarks: &mut Remarks) -> Result<Kernel> {
    let count = kernel.value_count();
    let mut lowering = Lowering {
        old: kernel,
        uses: Uses::of(kernel),
        uniformity: None,
        settings,
        remarks,
        b: Builder::with_capacity(kernel.signature.clone(), Optimisation::Lowering, count),
        new: vec![Value::default(); count],
        branches: Vec::new(),
        chains: min_max::Chains::default(),
    };
    let mut skip_to = None;
    for &value in kernel.order() {
        if skip_to.is_none_or(|marker| marker == value) && lowering.uses.is_live(value) {
            skip_to = lowering.instruction(value);
        }
        if lowering.b.value_count() > Kernel::MAX_SIZE {
            let problem = format_args!("becomes more than {} operations", Kernel::MAX_SIZE);
            let remedy = "use loops in place of repeated code, or split the kernel";
            return Err(refusal(&kernel.signature, problem, remedy));
        }
    }
    Ok(lowering.b.finish())
}

impl Lowering<'_> {
    /// Rebuilds one instruction. If an arm cannot run, this gives the marker at its end.
    fn instruction(&mut self, value: Value) -> Option<Value> {
        let old = self.old;
        self.b.set_span(old.span(value));
        match old.op(value) {
            Op::If(region) => return self.begin_if(value, region),
            Op::Else(region) => return self.begin_else(value, region),
            Op::EndIf(_) => self.end_if(value),
            Op::Loop(region) => self.begin_loop(value, region),
            Op::ExitIf(region) => {
                let finals = self.passed(&old.args(value)[1..], old.markers(region).close);
                let condition = self.arg(value, 0);
                self.b.exit_if(condition, &finals);
            }
            Op::Continue(region) => {
                let next = self.passed(old.args(value), old.markers(region).open);
                let finals = self.b.end_loop(&next);
                self.bind_results(value, &finals);
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareSwap(_) => self.access(value),
            Op::Fence(fence) => self.b.fence(fence.order, fence.scope, fence.memory),
            Op::Barrier => self.b.execution_barrier(),
            Op::Steer(steering) => self.b.steer(steering),
            Op::Trap => self.trap(value),
            Op::Matrix(matrix) => self.matrix(value, matrix),
            op => self.new[value.index()] = self.arithmetic(value, op),
        }
        None
    }

    fn matrix(&mut self, value: Value, matrix: Matrix) {
        let old = self.old;
        let (threads, lanes) = (old.signature.max_threads(), matrix.product.lanes());
        if !threads.is_multiple_of(lanes) {
            self.remarks.add(true, || Remark {
                span: old.span(value),
                warning: true,
                became: "this product is undefined in the last wave of a block".into(),
                because: Some(format!(
                    "it needs all {lanes} lanes, and a block has {threads} threads"
                )),
                remedy: Some(format!("make `known_block_size` a multiple of {lanes}")),
            });
        }
        let dwords: Values = old.args(value).iter().map(|&arg| self.rebuilt(arg)).collect();
        let owner = self.b.matrix(matrix, &dwords);
        for (i, result) in old.results(value).enumerate() {
            self.new[result.index()] = owner.result(i);
        }
    }

    /// The instruction stops the whole wave even if no lane is active, so a scalar branch guards it.
    fn trap(&mut self, value: Value) {
        let condition = self.arg(value, 0);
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

    fn arithmetic(&mut self, value: Value, op: Op) -> Value {
        use Binary::*;
        let ty = self.old.ty(value);
        let mut args = [Value::default(); 3];
        let count = self.old.args(value).len();
        (0..count).for_each(|i| args[i] = self.arg(value, i));
        let [x, y, _] = args;
        let b = &mut self.b;
        match op {
            Op::Binary(op @ (UDiv | SDiv | URem | SRem)) => divide::divide(b, op, x, y),
            Op::Binary(op @ (Minimum | Maximum)) => self.ieee_min_max(value, op),
            Op::Binary(op @ (UMulHigh | SMulHigh)) => wide::multiply_high(b, op, x, y),
            Op::Binary(op) => wide::binary(b, op, x, y),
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
            Op::Shuffle => b.shuffle(x, y),
            Op::Permute(permute) => b.permute(permute, x, y),
            Op::FirstLane => b.first_lane(x),
            Op::Ballot => b.ballot(x),
            _ => b.apply(op, ty, &args[..count]),
        }
    }

    fn begin_if(&mut self, marker: Value, region: Region) -> Option<Value> {
        let condition = self.arg(marker, 0);
        if let Some(bits) = self.b.constant(condition) {
            self.branches.push(Branch::Decided(bits != 0));
            return (bits == 0).then_some(self.old.markers(region).middle);
        }
        self.b.begin_if(condition);
        self.branches.push(Branch::Kept { one_lane: self.picks_one_lane(condition) });
        None
    }

    fn begin_else(&mut self, marker: Value, region: Region) -> Option<Value> {
        let close = self.old.markers(region).close;
        match self.branches.last_mut() {
            Some(Branch::Decided(true)) => {
                let yields = self.passed(self.old.args(marker), close);
                self.bind_results(close, &yields);
                return Some(close);
            }
            Some(Branch::Kept { one_lane }) => {
                *one_lane = false;
                let yields = self.passed(self.old.args(marker), close);
                self.b.begin_else(&yields);
            }
            _ => {}
        }
        None
    }

    fn end_if(&mut self, marker: Value) {
        let branch = self.branches.pop();
        if !matches!(branch, Some(Branch::Decided(true))) {
            let mut results = self.passed(self.old.args(marker), marker);
            if matches!(branch, Some(Branch::Kept { .. })) {
                results = self.b.end_if(&results);
            }
            self.bind_results(marker, &results);
        }
    }

    fn begin_loop(&mut self, marker: Value, region: Region) {
        let old = self.old;
        let first = self.passed(old.args(marker), marker);
        let carried = self.b.begin_loop(&first);
        if old.markers(region).finite {
            self.b.assume_finite();
        }
        let live = old.results(marker).enumerate().filter(|&(_, result)| self.uses.is_live(result));
        for ((i, result), (&carried, &first)) in live.zip(carried.iter().zip(&first)) {
            let never_changes = old.arg(old.markers(region).close, i) == result;
            self.new[result.index()] = if never_changes { first } else { carried };
            self.b.assume_range(carried, old.range(result));
        }
    }

    /// Whether `condition` is the usual test for a leader, which few lanes of a wave pass.
    fn picks_one_lane(&self, condition: Value) -> bool {
        let b = &self.b;
        b.op(condition) == Op::Compare(Predicate::EQ)
            && matches!(
                b.op(b.arg(condition, 0)),
                Op::Id(Id::Lane | Id::Thread(wavelift_kir::Axis::X))
            )
            && b.constant(b.arg(condition, 1)).is_some()
    }

    /// The new values for those of `values` that become live results of `owner`.
    fn passed(&mut self, values: &[Value], owner: Value) -> Values {
        let mut passed = Values::new();
        for (i, &value) in values.iter().enumerate() {
            if self.uses.is_live(owner.result(i)) {
                passed.push(self.rebuilt(value));
            }
        }
        passed
    }

    fn bind_results(&mut self, owner: Value, values: &[Value]) {
        let live = self.old.results(owner).filter(|&result| self.uses.is_live(result));
        live.zip(values).for_each(|(result, &value)| self.new[result.index()] = value);
    }

    /// The new value for argument `i` of an old instruction.
    #[inline]
    fn arg(&mut self, value: Value, i: usize) -> Value {
        self.rebuilt(self.old.arg(value, i))
    }

    #[inline]
    fn rebuilt(&mut self, old: Value) -> Value {
        if self.new[old.index()] == Value::default()
            && let Some(bits) = self.old.constant(old)
        {
            self.new[old.index()] = self.b.bits(self.old.ty(old), bits);
        }
        self.new[old.index()]
    }

    fn is_divergent(&mut self, old: Value) -> bool {
        self.uniformity.get_or_insert_with(|| Uniformity::of(self.old)).is_divergent(old)
    }
}
