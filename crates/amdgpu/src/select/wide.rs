//! 64-bit integer arithmetic, mostly on pairs of dwords.

use wavelift_isa::Op::*;
use wavelift_isa::Type::B64;
use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Predicate, Type, Value};
use wavelift_target::Feature;

use super::{Place, Selector, is_scalar, spread};
use crate::mir::{Arg, Bank, Node};

const ZERO: Place = [Arg::Const(0); 2];

impl Selector<'_> {
    pub(super) fn wide(&mut self, value: Value, op: Binary) -> Place {
        let (a, b) = (self.place_of(value, 0), self.place_of(value, 1));
        let on_scalars = is_scalar(a) && is_scalar(b);
        match op {
            Add if !on_scalars && let Some(fused) = self.fused_wide_add(value) => {
                self.notes[value.index()].is_fused = true;
                fused
            }
            Add | Sub if on_scalars && let Some(sum) = self.in_one_step(op, a, b) => sum,
            Add | Sub => self.add_or_subtract(op, a, b),
            Mul => self.multiply_add(value, ZERO),
            And | Or | Xor if on_scalars => {
                let op = [(And, SAndB64), (Or, SOrB64)]
                    .into_iter()
                    .find(|row| row.0 == op)
                    .map_or(SXorB64, |row| row.1);
                let sources = [self.whole(a, B64), self.whole(b, B64)];
                spread(self.scalar(op, &sources))
            }
            And | Or | Xor => self.pair_of(op, a, b),
            Shl | LShr | AShr => {
                let (scalar, vector) = match op {
                    Shl => (SLshlB64, VLshlrevB64),
                    LShr => (SLshrB64, VLshrrevB64),
                    _ => (SAshrI64, VAshrrevI64),
                };
                let (shifted, count) = (self.whole(a, B64), b[0]);
                spread(if shifted.is_vector() || count.is_vector() {
                    self.vector(vector, &[count, shifted])
                } else {
                    self.scalar(scalar, &[shifted, count])
                })
            }
            _ => {
                let a_wins = match op {
                    UMin => Predicate::ULT,
                    UMax => Predicate::UGT,
                    SMin => Predicate::SLT,
                    SMax => Predicate::SGT,
                    _ => unreachable!("lowering leaves no {op:?} on 64 bits"),
                };
                let mask = self.compare_lanes(a_wins, Type::I64, a, b);
                self.choose_lanes(mask, a, b)
            }
        }
    }

    fn pair_of(&mut self, op: Binary, a: Place, b: Place) -> Place {
        [0, 1].map(|i| self.on_words(op, a[i], b[i]))
    }

    pub(super) fn add_or_subtract(&mut self, op: Binary, a: Place, b: Place) -> Place {
        if b[0] == Arg::Const(0) || (op == Add && a[0] == Arg::Const(0)) {
            return self.pair_of(op, a, b);
        }
        if is_scalar(a) && is_scalar(b) {
            let ops = if op == Add { [SAddU32, SAddcU32] } else { [SSubU32, SSubbU32] };
            return [0, 1].map(|i| self.scalar(ops[i], &[a[i], b[i]]));
        }
        if op == Add && self.chip.has(Feature::LshlAddU64) {
            return self.shift_add(a, 0, b);
        }
        let (first, second) =
            if op == Add { (VAddCoU32, VAddCoCiU32) } else { (VSubCoU32, VSubCoCiU32) };
        let sum = self.fresh(Bank::Vector, 2);
        let [_, carry] = self.vector_node(Node::new(first, &[sum.part(0).into()], &[a[0], b[0]]));
        self.vector_node(Node::new(second, &[sum.part(1).into()], &[a[1], b[1], carry]));
        spread(sum.into())
    }

    /// A scalar sum or difference with no carry, if the chip has that and needs no copies for it.
    fn in_one_step(&mut self, op: Binary, a: Place, b: Place) -> Option<Place> {
        /// Below this, no literal has a sign, or the bits of a float that is an inline constant.
        const PLAIN: u32 = 1 << 29;
        let op = Some(if op == Add { SAddNcU64 } else { SSubNcU64 });
        let is_pair = |place: Place| place.iter().all(|half| half.reg().is_some());
        let op = op.filter(|op| is_pair(a) && op.exists_on(self.chip))?;
        let b = match b {
            [low @ Arg::Const(1..PLAIN), Arg::Const(0)] => low,
            _ if is_pair(b) => self.whole(b, B64),
            _ => return None,
        };
        let a = self.whole(a, B64);
        Some(spread(self.scalar(op, &[a, b])))
    }

    fn shift_add(&mut self, shifted: Place, count: u32, addend: Place) -> Place {
        let sources = [self.whole(shifted, B64), Arg::Const(count), self.whole(addend, B64)];
        spread(self.vector(VLshlAddU64, &sources))
    }

    fn fused_wide_add(&mut self, value: Value) -> Option<Place> {
        for (inner, other) in self.either_order(value) {
            if self.absorb(value, inner, Mul).is_some() && !is_scalar(self.place(inner)) {
                return Some(self.multiply_add(inner, self.place(other)));
            }
            let Some((shifted, count)) = self.absorb(value, inner, Shl) else { continue };
            let (Some(count @ 0..31), range) =
                (self.kernel.constant(count), self.kernel.range(shifted))
            else {
                continue;
            };
            let (shifted, addend) = (self.place(shifted), self.place(other));
            let is_word = range.fits_unsigned(32) || range.fits_signed(32);
            if is_word && shifted[0].is_vector() {
                // A multiply needs neither the high half nor a carry.
                let op = if range.fits_unsigned(32) { VMadU64U32 } else { VMadI64I32 };
                let sources = [shifted[0], Arg::Const(1 << count), self.whole(addend, B64)];
                return Some(spread(self.vector_without_mask(op, &sources)));
            }
            if count <= 4 && self.chip.has(Feature::LshlAddU64) {
                return Some(self.shift_add(shifted, count as u32, addend));
            }
        }
        None
    }

    /// `product + addend`. The addend of a scalar product must be zero.
    fn multiply_add(&mut self, product: Value, addend: Place) -> Place {
        let (mut a, mut b) = (self.place_of(product, 0), self.place_of(product, 1));
        let signed =
            self.kernel.args(product).iter().all(|&arg| self.kernel.range(arg).fits_signed(32));
        let unsigned =
            self.kernel.args(product).iter().all(|&arg| self.kernel.range(arg).fits_unsigned(32));
        let [low, high] = if is_scalar(a) && is_scalar(b) {
            let high = if signed { SMulHigh } else { UMulHigh };
            [self.on_words(Mul, a[0], b[0]), self.on_words(high, a[0], b[0])]
        } else {
            let sources = [a[0], b[0], self.whole(addend, B64)];
            spread(self.vector_without_mask(if signed { VMadI64I32 } else { VMadU64U32 }, &sources))
        };
        if signed || unsigned {
            (a[1], b[1]) = (Arg::Const(0), Arg::Const(0));
        }
        let (first, second) = (self.on_words(Mul, a[0], b[1]), self.on_words(Mul, a[1], b[0]));
        if [high, first, second].iter().all(|term| term.is_vector()) {
            return [low, self.vector(VAdd3U32, &[high, first, second])];
        }
        let cross = self.on_words(Add, first, second);
        [low, self.on_words(Add, high, cross)]
    }
}
