//! Finds a pure operation among those that have been made.
//!
//! Most values are the newest argument of one operation at most, so each remembers its first such
//! user. Only the other operations are hashed.

use std::hash::{BuildHasher, Hasher};

use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

use super::{Builder, HEAD, is_open};
use crate::ir::{Kernel, Op, Type, Value};
use crate::range::Range;

impl Builder {
    /// The operation, if it is in scope already. Otherwise it is placed.
    #[inline]
    pub(super) fn number(&mut self, op: Op, ty: Type, args: &[Value], range: Range) -> Value {
        // With a copy for each usual count of arguments, no step is a loop.
        match *args {
            [a] => self.number_few(op, ty, [a], range),
            [a, b] => self.number_few(op, ty, [a, b], range),
            _ => self.number_any(op, ty, args, range),
        }
    }

    #[inline(never)]
    fn number_few<const N: usize>(
        &mut self,
        op: Op,
        ty: Type,
        args: [Value; N],
        range: Range,
    ) -> Value {
        self.find(op, ty, &args).unwrap_or_else(|| self.place(op, ty, &args, range))
    }

    #[inline(never)]
    fn number_any(&mut self, op: Op, ty: Type, args: &[Value], range: Range) -> Value {
        self.find(op, ty, args).unwrap_or_else(|| self.place(op, ty, args, range))
    }

    /// If there is none in scope, the next value is noted as this operation, and must be made so.
    #[inline(always)]
    fn find(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let Some(&newest) = args.iter().max() else { return self.find_hashed(op, ty, args) };
        let known = self.kernel.details[newest.index()].first_user;
        if known != HEAD {
            if !is_same(&self.kernel, known, op, ty, args) {
                return self.find_hashed(op, ty, args);
            }
            if self.in_scope(known) {
                return Some(known);
            }
        }
        self.kernel.details[newest.index()].first_user = Value(self.kernel.insts.len() as u32);
        None
    }

    #[inline(never)]
    fn find_hashed(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let hash = hash_of(op, ty, args);
        // The table takes its tag from the top bits and its bucket from the bottom ones.
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let Builder { kernel, numbered, arms, depths, .. } = self;
        let same =
            |&(own, value): &(u32, Value)| own == hash && is_same(kernel, value, op, ty, args);
        let fresh = Value(kernel.insts.len() as u32);
        match numbered.entry(widen(hash), same, |entry| widen(entry.0)) {
            Entry::Vacant(entry) => drop(entry.insert((hash, fresh))),
            Entry::Occupied(entry) => {
                let (_, known) = entry.into_mut();
                if is_open(&kernel.insts[known.index()], arms, depths) {
                    return Some(*known);
                }
                *known = fresh;
            }
        }
        None
    }
}

#[inline(always)]
fn is_same(kernel: &Kernel, value: Value, op: Op, ty: Type, args: &[Value]) -> bool {
    let inst = &kernel.insts[value.index()];
    let own = kernel.args_of(inst);
    inst.ty == ty
        && own.len() == args.len()
        && own.iter().zip(args).all(|(a, b)| a == b)
        && match (inst.op, op) {
            (Op::Binary(own), Op::Binary(op)) => own == op,
            (own, op) => own == op,
        }
}

#[inline(always)]
fn hash_of(op: Op, ty: Type, args: &[Value]) -> u32 {
    // Any number will do that keeps most operations apart.
    let kind = match op {
        Op::Binary(op) => op as u64,
        Op::Convert(conversion) => 64 + conversion as u64,
        Op::Const(bits) => bits.rotate_left(8),
        _ => FxBuildHasher.hash_one(op),
    };
    let mut hasher = FxBuildHasher.build_hasher();
    hasher.write_u64(kind ^ (ty as u64) << 56);
    args.iter().for_each(|arg| hasher.write_u32(arg.0));
    hasher.finish() as u32
}
