//! Intrinsics on integers of any width.

use wavelift_base::Result;
use wavelift_kir::Binary::{self, *};
use wavelift_kir::Signedness::{self, Signed, Unsigned};
use wavelift_kir::{Builder, Compound, Predicate, Type, Unary, Value, Values};

use super::Class;
use crate::Importer;
use crate::arithmetic::{Int, Integers};
use crate::values::{Parts, Slot};

#[derive(Clone, Copy)]
pub(crate) enum IntegerOp {
    Binary(Binary),
    Absolute,
    CountBits(Unary),
    SwapBytes,
    ReverseBits,
    /// A shift of two integers side by side, by `Shl` or `LShr`.
    Funnel(Binary),
    WithOverflow(Binary, Signedness),
    Saturating(Binary, Signedness),
    /// -1, 0 or 1.
    Order(Predicate),
}

impl IntegerOp {
    pub fn by_name(name: &str) -> Option<IntegerOp> {
        Some(match name {
            "smin" => IntegerOp::Binary(SMin),
            "smax" => IntegerOp::Binary(SMax),
            "umin" => IntegerOp::Binary(UMin),
            "umax" => IntegerOp::Binary(UMax),
            "abs" => IntegerOp::Absolute,
            "ctlz" => IntegerOp::CountBits(Unary::LeadingZeros),
            "cttz" => IntegerOp::CountBits(Unary::TrailingZeros),
            "ctpop" => IntegerOp::CountBits(Unary::CountOnes),
            "bswap" => IntegerOp::SwapBytes,
            "bitreverse" => IntegerOp::ReverseBits,
            "fshl" => IntegerOp::Funnel(Shl),
            "fshr" => IntegerOp::Funnel(LShr),
            "scmp" => IntegerOp::Order(Predicate::SLT),
            "ucmp" => IntegerOp::Order(Predicate::ULT),
            _ => {
                let (signedness, rest) = match name.split_at_checked(1)? {
                    ("s", rest) => (Signed, rest),
                    ("u", rest) => (Unsigned, rest),
                    _ => return None,
                };
                match rest {
                    "add.with.overflow" => IntegerOp::WithOverflow(Add, signedness),
                    "sub.with.overflow" => IntegerOp::WithOverflow(Sub, signedness),
                    "mul.with.overflow" => IntegerOp::WithOverflow(Mul, signedness),
                    "add.sat" => IntegerOp::Saturating(Add, signedness),
                    "sub.sat" => IntegerOp::Saturating(Sub, signedness),
                    "shl.sat" => IntegerOp::Saturating(Shl, signedness),
                    _ => return None,
                }
            }
        })
    }
}

impl Importer<'_> {
    pub(super) fn integer_intrinsic(&mut self, op: IntegerOp) -> Result<Slot> {
        match op {
            IntegerOp::Binary(op) => self.on_integers(|n, [x, y]| n.binary(op, x, y)),
            IntegerOp::Absolute
            | IntegerOp::CountBits(Unary::LeadingZeros | Unary::TrailingZeros)
                if self.arguments.len() == 2 =>
            {
                // The flag only allows poison.
                self.arguments = &self.arguments[..1];
                self.integer_intrinsic(op)
            }
            IntegerOp::Absolute => self.on_integers(|n, [x]| {
                let negated = n.negated(x);
                n.binary(SMax, x, negated)
            }),
            IntegerOp::CountBits(op) => self.on_integers(|n, [x]| n.count_bits(op, x)),
            IntegerOp::SwapBytes => {
                let bits = self.of_class(Class::Integer, self.inst.ty)?.bits();
                self.require(bits % 16 == 0)?;
                self.on_integers(|n, [x]| n.reversed(x, swap_bytes))
            }
            IntegerOp::ReverseBits => self.on_integers(|n, [x]| match x.bits {
                1 => x,
                _ => n.reversed(x, Builder::reverse_bits),
            }),
            IntegerOp::Funnel(op) => {
                self.on_integers(|n, [x, y, count]| funnel(n, op, [x, y], count))
            }
            IntegerOp::WithOverflow(op, signedness) => {
                let mut flags = Values::new();
                let results = self.on_integers(|n, [x, y]| {
                    let (result, overflows) = with_overflow(n, op, signedness, x, y);
                    flags.push(overflows);
                    result
                })?;
                flags.insert_from_slice(0, &self.parts[results.range()]);
                Ok(self.new_slot(&flags))
            }
            IntegerOp::Saturating(op, signedness) => {
                self.on_integers(|n, [x, y]| saturating(n, op, signedness, x, y))
            }
            IntegerOp::Order(less) => {
                let bits = self.of_class(Class::Integer, self.inst.ty)?.bits();
                self.on_integers(|n, [x, y]| {
                    let [above, below] = [less.swapped(), less].map(|predicate| {
                        let holds = n.compare(predicate, x, y);
                        n.of_unsigned(holds, bits)
                    });
                    n.binary(Sub, above, below)
                })
            }
        }
    }

    /// Applies `each` to the same element of all arguments, which have one integer type.
    fn on_integers<const N: usize, R: Parts>(
        &mut self,
        mut each: impl FnMut(&mut Integers, [Int; N]) -> R,
    ) -> Result<Slot> {
        let arguments = self.alike_arguments(Class::Integer)?;
        self.map(arguments, |this, elements| {
            each(&mut Integers(&mut this.b), elements.map(|it| it.int()))
        })
    }
}

fn swap_bytes(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    if ty == Type::I64 {
        let [low, high] = [b.high(x), b.low(x)].map(|half| swap_bytes(b, half));
        return b.pair(low, high);
    }
    let (word, selector) =
        (b.zero_extend(x, Type::I32), if ty == Type::I16 { 0x0c0c_0001 } else { 0x0001_0203 });
    let selector = b.u32(selector);
    let swapped = b.compound(Compound::PermuteBytes, &[word, word, selector]);
    b.truncate(swapped, ty)
}

fn funnel(n: &mut Integers, op: Binary, [high, low]: [Int; 2], count: Int) -> Int {
    let (kept, entering, back) = if op == Shl { (high, low, LShr) } else { (low, high, Shl) };
    if count.bits == 1 {
        return kept;
    }
    let count = n.with(URem, count, count.bits.into());
    // Two steps, because the other part moves by the whole width if the count is 0.
    let (nudged, most) =
        (n.with(back, entering, 1), n.constant(count.bits, (count.bits - 1).into()));
    let rest = n.binary(Sub, most, count);
    let (moved, entered) = (n.binary(op, kept, count), n.binary(back, nudged, rest));
    n.binary(Or, moved, entered)
}

/// The wrapped result of `Add`, `Sub`, `Mul` or `Shl`, and whether it is not the true one.
fn with_overflow(
    n: &mut Integers,
    op: Binary,
    signedness: Signedness,
    x: Int,
    y: Int,
) -> (Int, Value) {
    let result = n.binary(op, x, y);
    let overflows = match (op, signedness) {
        (Add, Unsigned) => n.compare(Predicate::ULT, result, x),
        (Sub, Unsigned) => n.compare(Predicate::ULT, x, y),
        (Add | Sub, Signed) => {
            let falls = if op == Add { Predicate::SLT } else { Predicate::SGT };
            let (should_fall, fell) =
                (n.compare_with(falls, y, 0), n.compare(Predicate::SLT, result, x));
            n.0.binary(Xor, should_fall, fell)
        }
        (Shl, _) => {
            let back = n.binary(if signedness == Signed { AShr } else { LShr }, result, y);
            n.compare(Predicate::NE, back, x)
        }
        _ if x.bits <= 64 => {
            let [x, y, result] = [x, y, result].map(|it| n.resize(it, 2 * it.bits, signedness));
            let product = n.binary(Mul, x, y);
            n.compare(Predicate::NE, product, result)
        }
        _ => {
            // Dividing undoes a true product. Only the least integer times -1 wraps both ways.
            let back = n.binary(if signedness == Signed { SDiv } else { UDiv }, result, y);
            let (differs, counts) =
                (n.compare(Predicate::NE, back, x), n.compare_with(Predicate::NE, y, 0));
            let mut overflows = n.0.binary(And, differs, counts);
            if signedness == Signed {
                let is_least = n.compare_with(Predicate::EQ, x, 1 << (x.bits - 1));
                let negates = n.compare_with(Predicate::EQ, y, u128::MAX);
                let wraps = n.0.binary(And, is_least, negates);
                overflows = n.0.binary(Or, overflows, wraps);
            }
            overflows
        }
    };
    (result, overflows)
}

fn saturating(n: &mut Integers, op: Binary, signedness: Signedness, x: Int, y: Int) -> Int {
    let ((result, overflows), [least, most]) =
        (with_overflow(n, op, signedness, x, y), n.limits(x.bits, signedness));
    // Whatever overflows does so on the side of the first argument.
    let goes_down = match signedness {
        Signed => n.compare_with(Predicate::SLT, x, 0),
        Unsigned => n.0.boolean(op == Sub),
    };
    let limit = n.select(goes_down, least, most);
    n.select(overflows, limit, result)
}
