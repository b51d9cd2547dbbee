//! What the IEEE minimum and maximum, which propagate NaN, become on each chip.

use crate::atomic::AtomicType;
use crate::chip::Chip;
use crate::feature::Feature;

/// The instructions for an IEEE minimum or maximum of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MinMaxPlan {
    /// One for two values, and one for three.
    TwoOrThree,
    /// One for two values.
    Two,
    /// One for three values, which takes two if one is repeated.
    Three,
    /// None, for want of this feature: `minnum` or `maxnum`, and a test for NaN.
    Expanded(Feature),
}

impl Chip {
    /// The plan for floats of type `ty`. bfloat16 is compared as f32.
    pub fn plan_min_max(&self, ty: AtomicType) -> MinMaxPlan {
        let three = match ty {
            AtomicType::F64 => None,
            // The packed instruction serves one f16 too.
            AtomicType::F16 if !self.has(Feature::Minimum3PkF16) => Some(Feature::Minimum3F16),
            AtomicType::F16 | AtomicType::F16x2 => Some(Feature::Minimum3PkF16),
            _ => Some(Feature::Minimum3F32),
        };
        match (self.has(Feature::Minimum2), three.is_some_and(|feature| self.has(feature))) {
            (true, true) => MinMaxPlan::TwoOrThree,
            (true, false) => MinMaxPlan::Two,
            (false, true) => MinMaxPlan::Three,
            (false, false) => MinMaxPlan::Expanded(three.unwrap_or(Feature::Minimum2)),
        }
    }
}
