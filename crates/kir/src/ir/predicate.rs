//! What a comparison tests.

use std::cmp::Ordering;

/// How a comparison reads its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// As unsigned integers. Equality is always in this domain.
    Unsigned,
    /// As signed integers.
    Signed,
    /// As floats.
    Float,
}

/// What a comparison tests: the set of outcomes for which it is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    /// How it reads its arguments.
    pub domain: Domain,
    /// A union of [`Self::LESS`], [`Self::EQUAL`], [`Self::GREATER`] and [`Self::UNORDERED`].
    pub outcomes: u8,
}

macro_rules! predicates {
    ($($name:ident = $domain:ident $($outcome:ident)|+, $meaning:literal;)*) => {
        $(#[doc = $meaning]
        pub const $name: Predicate =
            Predicate { domain: Domain::$domain, outcomes: $(Self::$outcome)|+ };)*
    };
}

impl Predicate {
    /// The first is below the second.
    pub const LESS: u8 = 1;
    /// They are equal.
    pub const EQUAL: u8 = 2;
    /// The first is above the second.
    pub const GREATER: u8 = 4;
    /// One is NaN.
    pub const UNORDERED: u8 = 8;

    predicates! {
        EQ = Unsigned EQUAL, "Integer `==`.";
        NE = Unsigned LESS | GREATER, "Integer `!=`.";
        ULT = Unsigned LESS, "Unsigned `<`.";
        ULE = Unsigned LESS | EQUAL, "Unsigned `<=`.";
        UGT = Unsigned GREATER, "Unsigned `>`.";
        UGE = Unsigned GREATER | EQUAL, "Unsigned `>=`.";
        SLT = Signed LESS, "Signed `<`.";
        SLE = Signed LESS | EQUAL, "Signed `<=`.";
        SGT = Signed GREATER, "Signed `>`.";
        SGE = Signed GREATER | EQUAL, "Signed `>=`.";
        FEQ = Float EQUAL, "Ordered `==`.";
        FNE = Float LESS | GREATER, "Ordered `!=`.";
        FLT = Float LESS, "Ordered `<`.";
        FLE = Float LESS | EQUAL, "Ordered `<=`.";
        FGT = Float GREATER, "Ordered `>`.";
        FGE = Float GREATER | EQUAL, "Ordered `>=`.";
        NAN = Float UNORDERED, "Either is NaN.";
    }

    /// Every outcome that its domain has.
    pub const fn possible_outcomes(self) -> u8 {
        if matches!(self.domain, Domain::Float) { 15 } else { 7 }
    }

    /// True exactly where this is false.
    pub const fn inverted(self) -> Predicate {
        Predicate { outcomes: self.outcomes ^ self.possible_outcomes(), ..self }
    }

    /// The same test for arguments that changed places.
    pub const fn swapped(self) -> Predicate {
        let kept = self.outcomes & (Self::EQUAL | Self::UNORDERED);
        let outcomes =
            kept | (self.outcomes & Self::LESS) << 2 | (self.outcomes & Self::GREATER) >> 2;
        Predicate { outcomes, ..self }
    }

    /// Whether it holds when the first argument compares so with the second.
    pub const fn holds(self, ordering: Option<Ordering>) -> bool {
        let outcome = match ordering {
            Some(Ordering::Less) => Self::LESS,
            Some(Ordering::Equal) => Self::EQUAL,
            Some(Ordering::Greater) => Self::GREATER,
            None => Self::UNORDERED,
        };
        self.outcomes & outcome != 0
    }
}
