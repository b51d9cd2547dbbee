//! The maps and indices of `affine`, and the divisions that round up or down.

use wavelift_kir::Binary::*;
use wavelift_kir::{Binary, Builder, Predicate, Value, Values};
use wavelift_mlir::{self as mlir, AffineOp, AffineStep, OpKind, key};

use crate::Importer;

impl Importer<'_> {
    pub(crate) fn affine(&mut self, kind: OpKind) {
        let map = self.ir.map_attr(self.op, key::MAP).expect("the verifier requires a map");
        let value =
            self.affine_extreme(map, 0, if kind == OpKind::AffineMin { SMin } else { SMax });
        self.define(0, &[value]);
    }

    /// The least or the greatest result of a map.
    pub(crate) fn affine_extreme(
        &mut self,
        map: &mlir::AffineMap,
        group: usize,
        op: Binary,
    ) -> Value {
        let results = self.apply_map(map, group);
        results[1..].iter().fold(results[0], |best, &next| self.b.binary(op, best, next))
    }

    /// The results of a map whose inputs are a group of operands.
    pub(crate) fn apply_map(&mut self, map: &mlir::AffineMap, group: usize) -> Values {
        let (inputs, mut stack) = (self.ir.operand_group(self.op, group), Values::new());
        for &step in &map.steps {
            let value = match step {
                AffineStep::Dim(dim) => self.scalar(inputs[dim as usize]),
                AffineStep::Symbol(symbol) => self.scalar(inputs[(map.dims + symbol) as usize]),
                AffineStep::Constant(value) => self.index(value),
                AffineStep::Binary(op) => {
                    let (x, y) = (stack[stack.len() - 2], stack[stack.len() - 1]);
                    stack.truncate(stack.len() - 2);
                    affine_binary(&mut self.b, op, x, y)
                }
            };
            stack.push(value);
        }
        stack
    }

    pub(crate) fn delinearize(&mut self) {
        let mut basis = self.mixed(key::STATIC_BASIS, 1);
        let mut rest = self.scalar(self.operand(0));
        for position in (1..self.ir.results(self.op).len()).rev() {
            let size = basis.remove(basis.len() - 1);
            let digit = affine_binary(&mut self.b, AffineOp::Mod, rest, size);
            self.define(position, &[digit]);
            rest = floor_signed(&mut self.b, rest, size);
        }
        self.define(0, &[rest]);
    }

    pub(crate) fn linearize(&mut self) {
        let (indices, basis) =
            (self.scalars(self.ir.operand_group(self.op, 0)), self.mixed(key::STATIC_BASIS, 1));
        let inner_sizes = &basis[basis.len() + 1 - indices.len()..];
        let value =
            indices[1..].iter().zip(inner_sizes).fold(indices[0], |outer, (&index, &size)| {
                let scaled = self.b.binary(Mul, outer, size);
                self.b.binary(Add, scaled, index)
            });
        self.define(0, &[value]);
    }

    /// A list of constants, in which a group of operands fills the dynamic places.
    pub(crate) fn mixed(&mut self, name: mlir::Name, group: usize) -> Values {
        self.fill(self.ir.ints_attr(self.op, name), self.ir.operand_group(self.op, group))
    }

    pub(crate) fn fill(&mut self, constants: &[i64], operands: &[mlir::Value]) -> Values {
        let mut operands = operands.iter();
        let entry = |&constant: &i64| match (constant == mlir::DYNAMIC)
            .then(|| operands.next())
            .flatten()
        {
            Some(&operand) => self.scalar(operand),
            None => self.index(constant),
        };
        constants.iter().map(entry).collect()
    }
}

/// The right side of a division in an affine map is positive.
fn affine_binary(b: &mut Builder, op: AffineOp, x: Value, y: Value) -> Value {
    match op {
        // The parser spells `x - y` as `x + y * -1`.
        AffineOp::Add if let Some((subtrahend, u64::MAX)) = b.as_binary_with_constant(y, Mul) => {
            b.binary(Sub, x, subtrahend)
        }
        AffineOp::Add => b.binary(Add, x, y),
        AffineOp::Mul => b.binary(Mul, x, y),
        AffineOp::FloorDiv => floor_signed(b, x, y),
        AffineOp::CeilDiv => ceiling_signed(b, x, y),
        AffineOp::Mod if b.range(x).is_non_negative() || positive_power_of_two(b, y).is_some() => {
            b.binary(URem, x, y)
        }
        AffineOp::Mod => {
            let remainder = b.binary(SRem, x, y);
            let (is_negative, wrapped) =
                (b.compare_int(Predicate::SLT, remainder, 0), b.binary(Add, remainder, y));
            b.select(is_negative, wrapped, remainder)
        }
    }
}

/// The logarithm of `x`, if it is a constant power of two that is not the sign bit.
fn positive_power_of_two(b: &Builder, x: Value) -> Option<i64> {
    let value = b.ty(x).signed(b.constant(x)?);
    (value > 0 && value.count_ones() == 1).then(|| value.ilog2().into())
}

/// The quotient of `x` and `y` rounded towards zero, and whether anything was rounded away.
fn divide(b: &mut Builder, op: Binary, x: Value, y: Value) -> (Value, Value) {
    let quotient = b.binary(op, x, y);
    let product = b.binary(Mul, quotient, y);
    (quotient, b.compare(Predicate::NE, product, x))
}

pub(crate) fn ceiling_unsigned(b: &mut Builder, x: Value, y: Value) -> Value {
    if let Some(divisor @ 1..) = b.constant(y)
        && b.range(x).max() <= b.ty(x).mask() - (divisor - 1)
    {
        let raised = b.binary_int(Add, x, (divisor - 1) as i64);
        return b.binary(UDiv, raised, y);
    }
    let (quotient, is_inexact) = divide(b, UDiv, x, y);
    let step = b.zero_extend(is_inexact, b.ty(x));
    b.binary(Add, quotient, step)
}

/// Moves a signed quotient by one, with `op`, where it is inexact and `x ^ y` compares so with 0.
fn adjusted_quotient(b: &mut Builder, x: Value, y: Value, signs: Predicate, op: Binary) -> Value {
    let (quotient, is_inexact) = divide(b, SDiv, x, y);
    let mixed = b.binary(Xor, x, y);
    let is_wrong_way = b.compare_int(signs, mixed, 0);
    let moves = b.binary(And, is_inexact, is_wrong_way);
    let step = b.zero_extend(moves, b.ty(x));
    b.binary(op, quotient, step)
}

pub(crate) fn ceiling_signed(b: &mut Builder, x: Value, y: Value) -> Value {
    if b.range(x).is_non_negative() && b.range(y).is_non_negative() {
        return ceiling_unsigned(b, x, y);
    }
    adjusted_quotient(b, x, y, Predicate::SGE, Add)
}

pub(crate) fn floor_signed(b: &mut Builder, x: Value, y: Value) -> Value {
    match positive_power_of_two(b, y) {
        _ if b.range(x).is_non_negative() && b.range(y).is_non_negative() => b.binary(UDiv, x, y),
        Some(shift) => b.binary_int(AShr, x, shift),
        None => adjusted_quotient(b, x, y, Predicate::SLT, Sub),
    }
}
