//! What a comparison tests, as data, so that no user of the table lists opcodes by hand.

use std::cmp::Ordering;

use super::info::{Flag, Format, Type};
use super::table::{Op, ROWS};

/// The outcomes for which a comparison is true. The bits stand for less, equal, greater and
/// unordered, in that order. "Not equal" for integers is `Lg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// Never.
    False,
    /// Less.
    Lt,
    /// Equal.
    Eq,
    /// Less or equal.
    Le,
    /// Greater.
    Gt,
    /// Less or greater.
    Lg,
    /// Greater or equal.
    Ge,
    /// Ordered.
    O,
    /// Unordered.
    U,
    /// Less or unordered.
    Nge,
    /// Equal or unordered.
    Nlg,
    /// Less, equal or unordered.
    Ngt,
    /// Greater or unordered.
    Nle,
    /// Less, greater or unordered.
    Neq,
    /// Greater, equal or unordered.
    Nlt,
    /// Always.
    True,
}

impl Condition {
    /// Whether it holds when the first source compares so with the second.
    pub const fn holds(self, ordering: Option<Ordering>) -> bool {
        let bit = match ordering {
            Some(ordering) => ordering as i32 + 1,
            None => 3,
        };
        self as u8 >> bit & 1 != 0
    }
}

/// How a comparison reads its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// As signed integers.
    Signed,
    /// As unsigned integers.
    Unsigned,
    /// As floats.
    Float,
}

/// What a comparison tests. The width is that of its first source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    /// When it is true.
    pub condition: Condition,
    /// How it reads its sources.
    pub domain: Domain,
}

/// Where a comparison puts its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareInto {
    /// `scc`: `s_cmp`.
    Scc,
    /// A lane mask: `v_cmp`.
    Mask,
    /// `exec`: `v_cmpx`.
    Exec,
}

const fn place(into: CompareInto, comparison: Comparison, bits: u32) -> Option<usize> {
    let width = match bits {
        16 => 0,
        32 => 1,
        64 => 2,
        _ => return None,
    };
    let family = (into as usize * 3 + comparison.domain as usize) * 3 + width;
    Some(family * 16 + comparison.condition as usize)
}

static COMPARISONS: [Option<Op>; 3 * 3 * 3 * 16] = {
    let mut ops = [None; _];
    let mut i = 0;
    while i < ROWS.len() {
        let row = &ROWS[i];
        if let (Some(comparison), Some(second)) = (row.comparison, row.src[1]) {
            let into = match (row.format, row.has(Flag::WritesExec)) {
                (Format::Sopc, _) => CompareInto::Scc,
                (_, false) => CompareInto::Mask,
                (_, true) => CompareInto::Exec,
            };
            let bits = match second.ty {
                Type::B16 | Type::F16 => 16,
                Type::B32 | Type::F32 => 32,
                _ => 64,
            };
            ops[place(into, comparison, bits).unwrap()] = Some(Op::ALL[i]);
        }
        i += 1;
    }
    ops
};

impl Op {
    /// The instruction that makes this comparison of two `bits`-wide sources, if any chip has one.
    pub fn for_comparison(into: CompareInto, comparison: Comparison, bits: u32) -> Option<Op> {
        COMPARISONS[place(into, comparison, bits)?]
    }
}
