//! Dot products within a lane: two dwords of packed factors, and an addend.

use std::fmt;

use crate::chip::{Chip, Encoding};
use crate::feature::Feature;
use crate::matrix::MatrixElement::{self, *};
use crate::narrow::NarrowFloat;

/// The types and options of one dot product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dot {
    /// The elements of each factor.
    pub factors: [MatrixElement; 2],
    /// The addend and the result. One of 16 bits is in the low half of its dword.
    pub sum: MatrixElement,
    /// Whether the integers of each factor are unsigned, and whether the sum is.
    pub unsigned: [bool; 3],
    /// Whether an integer sum saturates, or a float one is clamped to between 0 and 1.
    pub clamps: bool,
}

impl Dot {
    /// The one that an intrinsic computes, before its flags are read. Those of `sudot` give the signs.
    pub fn by_intrinsic(name: &str) -> Option<Dot> {
        let (factors, sum) = match name {
            "fdot2" => ([F16; 2], F32),
            "fdot2.f32.bf16" | "fdot2c.f32.bf16" => ([Bf16; 2], F32),
            "fdot2.f16.f16" => ([F16; 2], F16),
            "fdot2.bf16.bf16" => ([Bf16; 2], Bf16),
            "sdot2" | "udot2" => ([I16; 2], I32),
            "sdot4" | "udot4" | "sudot4" => ([I8; 2], I32),
            "sdot8" | "udot8" | "sudot8" => ([I4; 2], I32),
            _ => {
                let (a, b) = name.strip_prefix("dot4.f32.")?.split_once('.')?;
                let byte = |word| NarrowFloat::by_word(word).filter(|it| it.bits() == 8);
                ([Narrow(byte(a)?), Narrow(byte(b)?)], F32)
            }
        };
        Some(Dot { factors, sum, unsigned: [name.starts_with('u'); 3], clamps: false })
    }

    /// The name of its intrinsic.
    pub fn intrinsic(self) -> String {
        let [a, b] = self.factors.map(MatrixElement::word);
        match (self.sum, self.factors[0], self.unsigned) {
            (I32, _, [false, false, _]) => format!("sdot{}", self.length()),
            (I32, _, [_, _, true]) => format!("udot{}", self.length()),
            (I32, ..) => format!("sudot{}", self.length()),
            (_, Narrow(_), _) => format!("dot4.f32.{a}.{b}"),
            (F32, F16, _) => "fdot2".into(),
            (sum, ..) => format!("fdot2.{sum}.{a}"),
        }
    }

    /// How many products it adds.
    pub const fn length(self) -> u32 {
        32 / self.factors[0].bits()
    }

    /// Whether its intrinsic ends with the flag `clamp`.
    pub const fn can_clamp(self) -> bool {
        self.sum.bits() == 32 && !matches!(self.factors[0], Narrow(_))
    }
}

impl fmt::Display for Dot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dot product of {}", self.factors[0])
    }
}

impl Chip {
    /// Whether it has an instruction for `dot`.
    pub fn has_dot(&self, dot: Dot) -> bool {
        let is_recent = matches!(self.encoding, Encoding::Gfx11 | Encoding::Gfx12);
        self.has(Feature::Dot)
            && match (dot.factors[0], dot.sum) {
                (I16, _) => !is_recent,
                (_, I32) => is_recent || dot.unsigned == [dot.unsigned[2]; 3],
                (Narrow(_), _) => self.encoding == Encoding::Gfx12,
                (Bf16, F32) => self.has(Feature::DotBf16),
                (_, sum) => is_recent || sum == F32,
            }
    }
}
