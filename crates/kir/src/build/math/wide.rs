//! Numbers of twice the precision, as the sum of two floats.

use std::ops::{Add, Mul, Neg};

use super::expr::{Expr, Operand, Table};

/// `high + low`, where `low` is much the smaller.
#[derive(Clone, Copy)]
pub struct Wide<'a> {
    pub high: Expr<'a>,
    pub low: Expr<'a>,
}

impl<'a> Wide<'a> {
    /// `x` itself. Adding -0 changes nothing, so the builder drops what uses the low part so.
    pub fn exactly(x: Expr<'a>) -> Wide<'a> {
        Wide { high: x, low: (-0.0).like(x) }
    }

    /// A number from its table of parts, in the type of `like`.
    pub fn constant(parts: &Table, like: Expr<'a>) -> Wide<'a> {
        let [high, low] = [0, 1].map(|i| like.table(parts)[i].like(like));
        Wide { high, low }
    }

    /// `a + b` exactly.
    pub fn sum(a: Expr<'a>, b: Expr<'a>) -> Wide<'a> {
        let high = a + b;
        let from_b = high - a;
        Wide { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// The same in fewer steps, if `a` is 0 or no smaller than `b`.
    pub fn ordered_sum(a: Expr<'a>, b: Expr<'a>) -> Wide<'a> {
        let high = a + b;
        Wide { high, low: b - (high - a) }
    }

    /// `a * b` exactly.
    pub fn product(a: Expr<'a>, b: Expr<'a>) -> Wide<'a> {
        let high = a * b;
        Wide { high, low: a.fma(b, -high) }
    }

    /// The sum, whichever is the larger.
    pub fn plus(self, other: Wide<'a>) -> Wide<'a> {
        Wide::sum(self.high, other.high).plus_low(self.low + other.low)
    }

    /// `other` where `condition` holds, and this elsewhere.
    pub fn unless(self, condition: Expr<'a>, other: Wide<'a>) -> Wide<'a> {
        let high = self.high.unless(condition, other.high);
        Wide { high, low: self.low.unless(condition, other.low) }
    }

    pub fn parts(self) -> [Expr<'a>; 2] {
        [self.high, self.low]
    }

    pub fn plus_low(self, small: Expr<'a>) -> Wide<'a> {
        Wide { low: self.low + small, ..self }
    }

    /// The same number, with all of it that fits in `high`.
    pub fn normalised(self) -> Wide<'a> {
        Wide::ordered_sum(self.high, self.low)
    }

    pub fn rounded(self) -> Expr<'a> {
        self.high + self.low
    }
}

impl<'a> From<[Expr<'a>; 2]> for Wide<'a> {
    fn from([high, low]: [Expr<'a>; 2]) -> Wide<'a> {
        Wide { high, low }
    }
}

impl<'a> Neg for Wide<'a> {
    type Output = Wide<'a>;

    fn neg(self) -> Wide<'a> {
        Wide { high: -self.high, low: -self.low }
    }
}

/// The left side must be 0 or the larger.
impl<'a> Add for Wide<'a> {
    type Output = Wide<'a>;

    fn add(self, other: Wide<'a>) -> Wide<'a> {
        Wide::ordered_sum(self.high, other.high).plus_low(self.low + other.low)
    }
}

impl<'a> Mul for Wide<'a> {
    type Output = Wide<'a>;

    fn mul(self, other: Wide<'a>) -> Wide<'a> {
        let Wide { high, mut low } = Wide::product(self.high, other.high);
        for (part, factor) in [(other.low, self.high), (self.low, other.high)] {
            if part.known() != Some(0.0) {
                low = part.fma(factor, low);
            }
        }
        Wide { high, low }
    }
}
