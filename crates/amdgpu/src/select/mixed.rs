//! `F32` arithmetic that reads `F16` operands as they are, from either half of a register.
//!
//! `v_fma_mix_f32` converts them exactly. It is a sum with the factor 1, and a product with the addend
//! -0. It cannot be paired, so it pays only where the conversion then goes.

use wavelift_isa::{self as isa, Op::VFmaMixF32, Operand};
use wavelift_kir::Binary::{FAdd, FMul, FSub};
use wavelift_kir::{Flushing, Kernel, Op, Type, Unary, Value};

use super::{Notes, Selector};
use crate::mir::{Arg, Bank, Node};

/// With more readers than this, one conversion for all of them is cheaper.
const MAX_READS: u8 = 3;
const ONE_F16: u64 = 0x3c00;

#[derive(Clone, Copy)]
enum Source {
    Plain(Value),
    Negated(Value),
    One,
    MinusZero,
}

/// The factors and the addend that give `value`, if it is `F32` arithmetic that has them.
fn as_fma(kernel: &Kernel, value: Value) -> Option<[Source; 3]> {
    use Source::*;
    match (kernel.op(value), kernel.args(value)) {
        _ if kernel.ty(value) != Type::F32 => None,
        (Op::Fma, &[a, b, c]) => Some([Plain(a), Plain(b), Plain(c)]),
        (Op::Binary(FMul), &[a, b]) => Some([Plain(a), Plain(b), MinusZero]),
        (Op::Binary(FAdd), &[a, b]) => Some([Plain(a), One, Plain(b)]),
        (Op::Binary(FSub), &[a, b]) => Some([Plain(a), One, Negated(b)]),
        _ => None,
    }
}

/// Counts the reads of `user`, if it could be mixed.
pub(super) fn note_reads(kernel: &Kernel, user: Value, notes: &mut [Notes]) {
    if as_fma(kernel, user).is_none() {
        return;
    }
    for &arg in kernel.args(user) {
        let reads = &mut notes[arg.index()].mixed_reads;
        *reads = reads.saturating_add((kernel.region_of(arg) == kernel.region_of(user)).into());
    }
}

impl Selector<'_> {
    /// `value` as one mixed instruction, if that saves a conversion.
    pub(super) fn mixed(&mut self, value: Value) -> Option<Arg> {
        self.kernel.args(value).iter().find_map(|&arg| self.absorbed_half(arg))?;
        let sources = as_fma(self.kernel, value).filter(|_| self.can_mix())?;
        let mut node = Node::new(VFmaMixF32, &[], &[]);
        for (i, source) in sources.into_iter().enumerate() {
            self.set_source(&mut node, i, source);
        }
        Some(self.emit_mixed(node))
    }

    /// The `F32` of the high half of a register, where no conversion can name that half.
    pub(super) fn widened_high_half(&mut self, half: Value) -> Option<Arg> {
        let suits = self.can_mix()
            && !isa::Op::VCvtF32F16.selects_halves(self.chip)
            && self.high_half_of(half).is_some();
        suits.then(|| {
            let mut node = Node::new(VFmaMixF32, &[], &[]);
            self.set_half(&mut node, 0, half);
            self.set_source(&mut node, 1, Source::One);
            self.set_source(&mut node, 2, Source::MinusZero);
            self.emit_mixed(node)
        })
    }

    /// What the instruction does with an `F16` that is flushed is not documented.
    fn can_mix(&self) -> bool {
        let Flushing { f64_and_f16, .. } = self.kernel.signature.flushing;
        VFmaMixF32.exists_on(self.chip) && !f64_and_f16
    }

    /// The `F16` that `value` is converted from, if all its readers take that instead.
    fn absorbed_half(&self, value: Value) -> Option<Value> {
        let half = self.kernel.as_widened_f16(value)?;
        let reads = self.notes[value.index()].mixed_reads;
        let goes = u32::from(reads) == self.uses.count(value) && reads <= MAX_READS;
        (goes && self.word(half).is_vector()).then_some(half)
    }

    fn set_half(&self, node: &mut Node, i: usize, half: Value) {
        let whole = self.high_half_of(half);
        node.src[i] = whole.unwrap_or(self.word(half));
        node.modifiers.op_sel |= u8::from(whole.is_some()) << i;
        node.modifiers.op_sel_hi |= 1 << i;
    }

    fn set_source(&mut self, node: &mut Node, i: usize, source: Source) {
        node.modifiers.neg |=
            u8::from(matches!(source, Source::Negated(_) | Source::MinusZero)) << i;
        match source {
            Source::MinusZero => node.src[i] = Arg::Fixed(Operand::b32(0)),
            Source::One => {
                let one = Operand::inline(ONE_F16, isa::Type::F16).expect("1 is inline");
                node.src[i] = Arg::Fixed(one);
                node.modifiers.op_sel_hi |= 1 << i;
            }
            Source::Plain(mut value) | Source::Negated(mut value) => {
                if let Some(half) = self.absorbed_half(value) {
                    return self.set_half(node, i, half);
                }
                if self.kernel.op(value) == Op::Unary(Unary::FNeg) {
                    node.modifiers.neg ^= 1 << i;
                    value = self.kernel.arg(value, 0);
                }
                // Chips disagree on the width of any other constant here.
                let has_scalar = node.src.iter().any(|it| it.reg().is_some() && !it.is_vector());
                node.src[i] = match self.word(value) {
                    Arg::Const(0) => Arg::Fixed(Operand::b32(0)),
                    word if word.is_vector() || has_scalar => self.in_vector(word),
                    word => self.tuple(&[word], Bank::Scalar).into(),
                };
            }
        }
    }

    fn emit_mixed(&mut self, mut node: Node) -> Arg {
        node.dst[0] = self.fresh(Bank::Vector, 1).into();
        self.push(node);
        node.dst[0]
    }
}
