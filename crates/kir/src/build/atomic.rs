//! Atomics, and the compare-and-swap loop that can stand for any of them.
//!
//! None of these orders other accesses: the caller puts fences around them.

use wavelift_target::{AtomicKind, Scope, Space};

use super::{Address, Builder};
use crate::ir::{AccessFlags, Binary, Op, Predicate, Type, Value};

/// Whether an update writes a value that is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    /// It does, as a release needs.
    Always,
    /// It does not, which spares contended memory.
    IfChanged,
}

/// An atomic update whose new value is being built.
pub struct Update {
    /// The value in memory.
    pub old: Value,
    /// The address of the word that holds it.
    address: Address,
    scope: Scope,
    /// That word.
    seen: Value,
    /// The place of an 8- or 16-bit value in it.
    shift: Option<Value>,
    /// Whether an `if` around the loop checks a buffer's bounds.
    guarded: bool,
}

impl Builder {
    /// What an atomic of this kind makes of `old` and `operand`.
    pub fn combine(&mut self, kind: AtomicKind, old: Value, operand: Value) -> Value {
        if let Some(op) = Binary::of_atomic(kind, self.ty(old)) {
            return self.binary(op, old, operand);
        }
        match kind {
            AtomicKind::Nand => {
                let both = self.binary(Binary::And, old, operand);
                self.not(both)
            }
            AtomicKind::Increment => {
                let (more, zero) =
                    (self.binary_int(Binary::Add, old, 1), self.int(self.ty(old), 0));
                let wraps = self.compare(Predicate::UGE, old, operand);
                self.select(wraps, zero, more)
            }
            // One below 0 is the greatest number.
            AtomicKind::Decrement => {
                let less = self.binary_int(Binary::Sub, old, 1);
                self.binary(Binary::UMin, less, operand)
            }
            AtomicKind::SubIfEnough => {
                let less = self.binary(Binary::Sub, old, operand);
                self.binary(Binary::UMin, less, old)
            }
            AtomicKind::SubSaturating => {
                let taken = self.binary(Binary::UMin, old, operand);
                self.binary(Binary::Sub, old, taken)
            }
            _ => operand,
        }
    }

    /// Updates memory of any type, and gives the old value. A back end decides how, by the
    /// [`assumptions`](crate::AccessFlags::assumptions) of the address.
    pub fn atomic(
        &mut self,
        address: Address,
        scope: Scope,
        kind: AtomicKind,
        operand: Value,
    ) -> Value {
        let ty = self.ty(operand);
        if address.space == Space::Private || ty == Type::I1 {
            return self.atomic_by_loop(address, scope, kind, operand, Write::Always);
        }
        self.append(
            Op::Atomic(address.access(scope), kind),
            ty,
            &[address.base, address.offset, operand],
        )
    }

    /// As [`Self::atomic`], with a loop.
    pub fn atomic_by_loop(
        &mut self,
        address: Address,
        scope: Scope,
        kind: AtomicKind,
        operand: Value,
        write: Write,
    ) -> Value {
        let update = self.begin_update(address, scope, self.ty(operand));
        let new = self.combine(kind, update.old, operand);
        self.end_update(update, new, write)
    }

    /// Writes `new` if memory has the bits of `expected`, and gives the old value. It takes any type.
    pub fn compare_swap(
        &mut self,
        address: Address,
        scope: Scope,
        expected: Value,
        new: Value,
    ) -> Value {
        let ty = self.ty(new);
        let [expected, new] = [expected, new].map(|value| self.bitcast(value, ty.as_integer()));
        let old = if ty.bits() < 32 || address.space == Space::Private {
            let update = self.begin_update(address, scope, ty.as_integer());
            let matches = self.compare(Predicate::EQ, update.old, expected);
            let chosen = self.select(matches, new, update.old);
            self.end_update(update, chosen, Write::Always)
        } else {
            let args = [address.base, address.offset, new, expected];
            self.append(Op::CompareSwap(address.access(scope)), ty.as_integer(), &args)
        };
        self.bitcast(old, ty)
    }

    /// Starts an atomic update of a `ty`. What is built until [`Self::end_update`] computes the new
    /// value from [`Update::old`], and may run many times.
    pub fn begin_update(&mut self, mut address: Address, scope: Scope, ty: Type) -> Update {
        if address.space == Space::Private {
            let old = self.load(address, ty);
            return Update { old, address, scope, seen: old, shift: None, guarded: false };
        }
        let (mut shift, mut guarded) = (None, false);
        if ty.bits() < 32 {
            // The descriptor would check the word, which may end outside although the value does not.
            if address.space == Space::Buffer {
                let inside;
                (address, inside) = self.without_descriptor(address, ty.bytes());
                guarded = self.constant(inside) != Some(1);
                if guarded {
                    self.begin_if(inside);
                }
            }
            let (word, bits) = self.enclosing_word(address);
            (address, shift) = (word, Some(bits));
        }
        let word_ty = if ty.bits() == 64 { Type::I64 } else { Type::I32 };
        let plainly = Address { flags: AccessFlags::default(), ..address };
        let first = self.load_exactly(plainly, scope, word_ty, 1).result(0);
        let seen = self.begin_loop(&[first])[0];
        let bits = shift.map_or(seen, |shift| self.binary(Binary::LShr, seen, shift));
        let bits = self.truncate(bits, ty.as_integer());
        Update { old: self.bitcast(bits, ty), address, scope, seen, shift, guarded }
    }

    /// Ends an update with its new value, and gives the value that this replaced.
    pub fn end_update(&mut self, update: Update, new: Value, write: Write) -> Value {
        let Update { old, address, scope, seen, shift, guarded } = update;
        if address.space == Space::Private {
            self.store(address, &[new]);
            return old;
        }
        let ty = self.ty(new);
        let mut word = self.bitcast(new, ty.as_integer());
        if let Some(shift) = shift {
            let (field, mask) =
                (self.zero_extend(word, Type::I32), self.u32(u32::MAX >> (32 - 8 * ty.bytes())));
            let [field, mask] = [field, mask].map(|value| self.binary(Binary::Shl, value, shift));
            let others = self.not(mask);
            let neighbours = self.binary(Binary::And, seen, others);
            word = self.binary(Binary::Or, neighbours, field);
        }
        let changes = match write {
            Write::Always => None,
            Write::IfChanged => Some(self.compare(Predicate::NE, word, seen)),
        };
        let found = match changes.filter(|&changes| self.constant(changes).is_none()) {
            Some(changes) => {
                self.begin_if(changes);
                let found = self.compare_swap(address, scope, seen, word);
                self.begin_else(&[found]);
                self.end_if(&[seen])[0]
            }
            None => self.compare_swap(address, scope, seen, word),
        };
        let succeeded = self.compare(Predicate::EQ, found, seen);
        self.exit_if(succeeded, &[found]);
        let mut replaced = self.end_loop(&[found])[0];
        if let Some(shift) = shift {
            replaced = self.binary(Binary::LShr, replaced, shift);
        }
        if guarded {
            self.begin_else(&[replaced]);
            let zero = self.u32(0);
            replaced = self.end_if(&[zero])[0];
        }
        let bits = self.truncate(replaced, ty.as_integer());
        self.bitcast(bits, ty)
    }

    /// The aligned word around a narrow value, and the bit at which the value starts in it.
    fn enclosing_word(&mut self, address: Address) -> (Address, Value) {
        let zero = self.u32(0);
        if address.align >= 4 {
            return (address, zero);
        }
        let whole = self.flattened(address);
        let low = self.truncate(whole, Type::I32);
        let byte = self.binary_int(Binary::And, low, 3);
        let shift = self.binary_int(Binary::Shl, byte, 3);
        let word = self.binary_int(Binary::And, whole, !3);
        let (base, offset) =
            if address.space == Space::Global { (word, zero) } else { (zero, word) };
        (Address { base, offset, displacement: 0, align: 4, ..address }, shift)
    }
}
