//! Integers of more than 128 bits, as strings of words.
//!
//! LLVM's optimiser makes them of small arrays and of vectors that are read as another type. It only
//! moves their bits about, so they have casts, shifts and tests of equality, and no arithmetic.

use wavelift_base::Result;
use wavelift_kir::Binary::{self, AShr, And, LShr, Or, Shl, Xor};
use wavelift_kir::{Builder, Predicate, Signedness, Value, Values};
use wavelift_llvm as llvm;

use crate::Importer;
use crate::values::{Scalar, Slot, from_words, to_words};

impl Importer<'_> {
    /// Applies `each` to the words of the same element of every operand. It gives those of the result's.
    fn map_words<const N: usize>(
        &mut self,
        operands: [llvm::Value; N],
        each: impl Fn(&mut Builder, [Values; N]) -> Values,
    ) -> Result<Slot> {
        let (from, to) = (self.scalar(self.type_of(operands[0]))?, self.scalar(self.inst.ty)?);
        let (width, mut slots) = (from.part_types().len(), [Slot::VOID; N]);
        for (slot, operand) in slots.iter_mut().zip(operands) {
            *slot = self.slot(operand)?;
        }
        let mut parts = Values::new();
        for index in 0..self.length(self.inst.ty) {
            let own = |slot: Slot| &self.parts[slot.slice(index * width, width).range()];
            let words = slots.map(|slot| to_words(&mut self.b, from, own(slot)));
            let words = each(&mut self.b, words);
            parts.extend(from_words(&mut self.b, to, 1, &words));
            self.check_growth()?;
        }
        Ok(self.new_slot(&parts))
    }

    /// The operand, which has `from` bits, as an integer of `to` bits.
    pub(super) fn resize_long(&mut self, from: u32, to: u32, sign: Signedness) -> Result<Slot> {
        self.map_words([self.operands[0]], |b, [mut words]| {
            let fill = extend(b, &mut words, from, sign);
            words.resize(to.div_ceil(32) as usize, fill);
            words
        })
    }

    pub(super) fn shift_long(&mut self, op: Binary, bits: u32) -> Result<Slot> {
        if !matches!(op, Shl | LShr | AShr) {
            return self.refuse_long(bits);
        }
        let sign = if op == AShr { Signedness::Signed } else { Signedness::Unsigned };
        self.map_words([self.operands[0], self.operands[1]], |b, [mut words, count]| {
            let fill = extend(b, &mut words, bits, sign);
            // Seen from the other end, a shift to the left is one to the right.
            let (toward, away) = if op == Shl { (Shl, LShr) } else { (LShr, Shl) };
            if op == Shl {
                words.reverse();
            }
            // A count that is not below the width gives poison, so its high bits do not matter.
            for step in (0..).map(|bit| 1 << bit).take_while(|&step| step < bits.div_ceil(32)) {
                let bit = b.binary_int(And, count[0], (32 * step).into());
                let moves = b.compare_int(Predicate::NE, bit, 0);
                for at in 0..words.len() {
                    let far = words.get(at + step as usize).copied().unwrap_or(fill);
                    words[at] = b.select(moves, far, words[at]);
                }
            }
            let near = b.binary_int(And, count[0], 31);
            let rest = b.binary_int(Xor, near, 31);
            for at in 0..words.len() {
                let next = b.binary_int(away, words.get(at + 1).copied().unwrap_or(fill), 1);
                let (kept, gained) =
                    (b.binary(toward, words[at], near), b.binary(away, next, rest));
                words[at] = b.binary(Or, kept, gained);
            }
            if op == Shl {
                words.reverse();
            }
            words
        })
    }

    pub(super) fn compare_long(&mut self, predicate: Predicate, bits: u32) -> Result<Slot> {
        if ![Predicate::EQ, Predicate::NE].contains(&predicate) {
            return self.refuse_long(bits);
        }
        self.map_words([self.operands[0], self.operands[1]], |b, [x, y]| {
            let differences = x.into_iter().zip(y).fold(b.u32(0), |so_far, (x, y)| {
                let own = b.binary(Xor, x, y);
                b.binary(Or, so_far, own)
            });
            let holds = b.compare_int(predicate, differences, 0);
            to_words(b, Scalar::Int(1), &[holds])
        })
    }

    #[cold]
    pub(crate) fn refuse_long<T>(&self, bits: u32) -> Result<T> {
        let cause = format!(
            "computes on `i{bits}`, whose bits wavelift can only move and compare for equality"
        );
        self.refuse(&cause, "use integers of up to 128 bits")
    }
}

/// Fills the last of the `words` of an integer of so many `bits`, and gives what a further one would be.
fn extend(b: &mut Builder, words: &mut [Value], bits: u32, sign: Signedness) -> Value {
    let (Some(last), Signedness::Signed) = (words.last_mut(), sign) else { return b.u32(0) };
    let spare = i64::from(bits.next_multiple_of(32) - bits);
    let raised = b.binary_int(Shl, *last, spare);
    *last = b.binary_int(AShr, raised, spare);
    b.binary_int(AShr, raised, 31)
}
