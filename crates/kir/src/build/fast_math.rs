//! Float arithmetic under fast-math flags, which mean the same in LLVM IR and in MLIR.

use rustc_hash::FxHashMap;

use super::{Accuracy, Builder, Tolerance};
use crate::eval::{float_from_bits, float_to_bits};
use crate::ir::Binary::{self, *};
use crate::ir::{Type, Unary, Value};

/// What the input allows one operation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FastMath {
    /// `nnan`
    pub no_nans: bool,
    /// `nsz`
    pub no_signed_zeros: bool,
    /// `arcp`
    pub reciprocal: bool,
    /// `contract`
    pub contract: bool,
    /// `afn`
    pub approximate: bool,
    /// `!fpmath`
    pub ulps: Option<f32>,
}

impl FastMath {
    /// How close a function of the math library must be.
    pub fn accuracy(self) -> Accuracy {
        if self.approximate { Accuracy::Approximate } else { Accuracy::Full }
    }

    /// `op`, or a cheaper operation that these flags make the same.
    pub fn cheapest(self, op: Binary) -> Binary {
        match op {
            Minimum if self.no_nans && self.no_signed_zeros => MinNum,
            Maximum if self.no_nans && self.no_signed_zeros => MaxNum,
            _ => op,
        }
    }

    fn tolerance(self) -> Option<Tolerance> {
        if self.approximate { Some(Tolerance::Approximate) } else { self.ulps.map(Tolerance::Ulps) }
    }

    /// The square root of a float of any type.
    pub fn square_root(self, b: &mut Builder, x: Value) -> Value {
        match self.tolerance() {
            Some(tolerance) => b.square_root_within(tolerance, x),
            None => b.unary(Unary::Sqrt, x),
        }
    }

    fn divide(self, b: &mut Builder, x: Value, y: Value) -> Value {
        let ty = b.ty(y);
        if let Some(bits) = b.constant(y).filter(|_| self.reciprocal && !ty.is_packed()) {
            let inverse = float_from_bits(bits, ty).recip();
            // A reciprocal that is subnormal or overflows in this type would lose too much.
            let [whole, half] =
                [inverse, inverse / 2.0].map(|it| float_from_bits(float_to_bits(it, ty), ty));
            if whole.is_normal() && whole == 2.0 * half && (whole / inverse - 1.0).abs() < 0.004 {
                return b.binary_float(FMul, x, inverse);
            }
        }
        match self.tolerance() {
            Some(tolerance) => b.divide_within(tolerance, x, y),
            None => b.binary(FDiv, x, y),
        }
    }
}

/// Builds an importer's float operations, and fuses a product into a sum where both allow it.
#[derive(Default)]
pub struct FloatArithmetic {
    /// Whether each product may fuse. Equal products are one value, so one that may not decides.
    products: FxHashMap<Value, bool>,
}

impl FloatArithmetic {
    /// `op` of two floats of any one type, or something cheaper that `allowed` makes as good.
    pub fn binary(
        &mut self,
        b: &mut Builder,
        op: Binary,
        x: Value,
        y: Value,
        allowed: FastMath,
    ) -> Value {
        match op {
            FMul => {
                let product = b.binary(FMul, x, y);
                if product != x && product != y {
                    *self.products.entry(product).or_insert(true) &= allowed.contract;
                }
                product
            }
            FAdd if allowed.no_signed_zeros && b.constant(x) == Some(0) => y,
            FAdd if allowed.no_signed_zeros && b.constant(y) == Some(0) => x,
            FAdd | FSub
                if allowed.contract
                    && let Some(fused) = self.fuse(b, op, x, y) =>
            {
                fused
            }
            FDiv => allowed.divide(b, x, y),
            _ => b.binary(allowed.cheapest(op), x, y),
        }
    }

    /// `x`, which from now on fuses with nothing.
    pub fn unfused(&mut self, x: Value) -> Value {
        self.products.insert(x, false);
        x
    }

    fn fuse(&self, b: &mut Builder, op: Binary, x: Value, y: Value) -> Option<Value> {
        // No chip fuses these, and the exact emulation costs more than it saves.
        if matches!(b.ty(x), Type::Bf16 | Type::Bf16x2) {
            return None;
        }
        let factors = |product| {
            b.as_binary(product, FMul).filter(|_| self.products.get(&product) == Some(&true))
        };
        let (first, second) = (factors(x), factors(y));
        let subtracted =
            |b: &mut Builder, it| if op == FSub { b.unary(Unary::FNeg, it) } else { it };
        let (left, right, addend) = match (first, second) {
            (Some((left, right)), _) => (left, right, subtracted(b, y)),
            (_, Some((left, right))) => (subtracted(b, left), right, x),
            _ => return None,
        };
        Some(b.fma(left, right, addend))
    }
}
