//! Random math functions, which targets may round differently. Their results are stored, compared
//! within their bounds, and feed nothing else.

use wavelift_runtime::Tolerance;

use super::generator::{Generator, OWN, Type};
use crate::engine::Random;
use crate::math::{UNARY, documented_bound};
use crate::scalar::Scalar::{self, *};

/// What a program stores of approximate functions.
#[derive(Clone, Copy)]
pub struct Rough {
    pub scalar: Scalar,
    /// It uses only the functions that are within so many ulp.
    bound: f64,
}

impl Rough {
    pub fn among(scalars: &[Scalar], random: &mut Random) -> Rough {
        let floats: Vec<Scalar> = scalars.iter().copied().filter(|one| one.is_float()).collect();
        let scalar = if floats.is_empty() { F32 } else { random.pick(&floats) };
        Rough { scalar, bound: random.pick(&[2.0, 3.0, 6.0]) }
    }

    /// The two results may lie on opposite sides of the exact one.
    pub fn tolerance(self) -> Tolerance {
        let ulps = 2.0 * if self.scalar.width() == 16 { 1.0 } else { self.bound };
        let epsilon = 0.5f64.powi(self.scalar.fraction_width() as i32);
        Tolerance { rtol: ulps * epsilon, atol: ulps * self.scalar.value(1) }
    }
}

impl Generator {
    pub fn approximate(&mut self, ty: Type) {
        let others = [("atan2", "atan2"), ("powf", "pow"), ("fpowi", "pow"), ("sincos", "sin")];
        let names: Vec<&str> = (UNARY.map(|(name, _)| (name, name)).into_iter().chain(others))
            .filter(|(_, row)| documented_bound(row) <= self.rough.bound)
            .map(|(name, _)| name)
            .collect();
        let (a, b) = (self.value(ty), self.value(ty));
        let result = match self.random.pick(&names) {
            name @ ("atan2" | "powf") => self.step(format!("math.{name} {a}, {b} : {ty}")),
            "fpowi" => {
                let (powers, power) =
                    (Type { scalar: I32, ..ty }, self.random.below(20) as i128 - 8);
                let power = self.constant(powers, I32.wrap(power));
                self.step(format!("math.fpowi {a}, {power} : {ty}, {powers}"))
            }
            "sincos" => {
                let both = self.temporary();
                self.text += &format!("{both}:2 = math.sincos {a} : {ty}  ");
                format!("{both}#{}", self.random.below(2))
            }
            name => self.step(format!("math.{name} {a} : {ty}")),
        };
        let (column, _) = self.index_below(OWN + 1 - ty.length.max(1));
        let memref = format!("{}x{OWN}x{}", self.threads(), ty.scalar);
        self.store(&result, &format!("%rough[%gid, {column}]"), &memref, ty);
    }
}
