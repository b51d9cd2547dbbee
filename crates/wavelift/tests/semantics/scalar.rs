//! MLIR's scalar types, their awkward values, and their literals.

use std::fmt;

use wavelift_runtime::{Array, Element};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I1,
    I8,
    I16,
    I32,
    I64,
    Index,
    F16,
    Bf16,
    F32,
    F64,
}

use Scalar::*;

pub const INTS: &[Scalar] = &[I1, I8, I16, I32, I64];
pub const INTS_AND_INDEX: &[Scalar] = &[I1, I8, I16, I32, I64, Index];
pub const FLOATS: &[Scalar] = &[F16, Bf16, F32, F64];
pub const ALL: &[Scalar] = &[I1, I8, I16, I32, I64, Index, F16, Bf16, F32, F64];

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Index { "index" } else { self.element().name() })
    }
}

impl Scalar {
    pub fn element(self) -> Element {
        match self {
            I1 => Element::Bool,
            I8 => Element::I8,
            I16 => Element::I16,
            I32 => Element::I32,
            I64 | Index => Element::I64,
            F16 => Element::F16,
            Bf16 => Element::Bf16,
            F32 => Element::F32,
            F64 => Element::F64,
        }
    }

    pub fn array(self, bits: impl IntoIterator<Item = u64>) -> Array {
        Array::from_bits(self.element(), bits)
    }

    pub fn is_float(self) -> bool {
        self.element().is_float()
    }

    pub fn width(self) -> u32 {
        if self == I1 { 1 } else { 8 * self.element().size() as u32 }
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.width())
    }

    pub fn signed(self, bits: u64) -> i128 {
        i128::from(bits) - (i128::from(bits >> (self.width() - 1)) << self.width())
    }

    pub fn value(self, bits: u64) -> f64 {
        self.element().float_value(bits).unwrap()
    }

    pub fn round(self, value: f64) -> u64 {
        self.element().float_bits(value).unwrap()
    }

    /// The bits of a float's fraction.
    pub fn fraction_width(self) -> u32 {
        match self {
            F16 => 10,
            Bf16 => 7,
            F32 => 23,
            _ => 52,
        }
    }

    /// The type of `length` of these, where 0 stands for the scalar itself.
    pub fn shaped(self, length: usize) -> String {
        if length == 0 { self.to_string() } else { format!("vector<{length}x{self}>") }
    }

    pub fn literal(self, bits: u64) -> String {
        match self {
            I1 => (bits != 0).to_string(),
            _ if self.is_float() => format!("{bits:#x}"),
            _ => self.signed(bits).to_string(),
        }
    }

    /// What follows `arith.constant`, for a scalar if `length` is 0.
    pub fn constant(self, length: usize, mut bits: impl FnMut(usize) -> u64) -> String {
        match length {
            0 if self == I1 => self.literal(bits(0)),
            0 => format!("{} : {self}", self.literal(bits(0))),
            _ => {
                let elements: Vec<String> = (0..length).map(|at| self.literal(bits(at))).collect();
                format!("dense<[{}]> : {}", elements.join(", "), self.shaped(length))
            }
        }
    }

    /// Values at the edges of the type, and of the instructions' immediates. NaNs are quiet.
    pub fn awkward(self) -> Vec<u64> {
        let (width, top) = (i128::from(self.width()), 1i128 << (self.width() - 1));
        let mut values: Vec<u64> = if self.is_float() {
            let numbers = [
                0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, 0.1, -0.3, 7.0, 4.0, 100.25, -65.5, 3e9, 5e18,
            ];
            let (least_normal, infinity) = (1 << self.fraction_width(), self.round(f64::INFINITY));
            let (nan, one, sign) = (infinity | least_normal >> 1, self.round(1.0), top as u64);
            let edges = [
                1,
                sign | (least_normal - 1),
                least_normal,
                infinity - 1,
                one + 1,
                self.round(0.5) - 1,
            ];
            let special = [infinity, sign | infinity, nan, sign | nan | 1];
            numbers
                .map(|number| self.round(number))
                .into_iter()
                .chain(edges)
                .chain(special)
                .collect()
        } else {
            let small = [
                0,
                1,
                2,
                3,
                7,
                -1,
                -2,
                -7,
                -17,
                65,
                100,
                width - 1,
                width / 2,
                top,
                top - 1,
                top + 1,
            ];
            let large = [
                0x5a3c_96e1_d2b4_7f09,
                0x80_0000,
                0xffff_ffff,
                0x8000_0000,
                0x1_0000_0001,
                -0x8000_0001,
            ];
            let halfway = [0x0100_0001, 0x2020_0000_0000_0001];
            small.into_iter().chain(large).chain(halfway).map(|value| self.wrap(value)).collect()
        };
        values.sort_unstable();
        values.dedup();
        values
    }
}
