//! The attributes of functions, parameters, results and calls.

use std::sync::Arc;

use super::{Align, AttributeWord, Denormal, Pointee, Type};

/// The integers from `start` up to, but without, `end`. It wraps round if `end` is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntRange {
    /// The integer type of both.
    pub ty: Type,
    /// Its bits, extended with zeros.
    pub start: u128,
    /// Its bits, extended with zeros.
    pub end: u128,
}

/// One attribute. The reader drops those that have no variant here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// One that is a word alone.
    Word(AttributeWord),
    /// `align N`
    Align(Align),
    /// `dereferenceable(N)`
    Dereferenceable(u64),
    /// `byref(T)` and its like.
    Pointee(Pointee, Type),
    /// `range(T start, end)`
    Range(IntRange),
    /// `"name"="value"`. The value is empty if the text has none. Many functions may share both.
    String(Arc<str>, Arc<str>),
    /// Text for the printer to write as it is. The reader makes none.
    Verbatim(Box<str>),
}

/// The attributes of one thing. Of two with the same name, the later counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(pub Vec<Attribute>);

/// What becomes of subnormal numbers of some types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DenormalMode {
    /// In results.
    pub output: Denormal,
    /// In operands.
    pub input: Denormal,
}

/// What becomes of subnormal numbers in a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Denormals {
    /// Of `float`.
    pub float: DenormalMode,
    /// Of the other types.
    pub others: DenormalMode,
}

impl Denormals {
    /// The string attribute for all types. The reader turns `denormal_fpenv` into it and the next.
    pub const ATTRIBUTE: &str = "denormal-fp-math";
    /// The string attribute for `float`.
    pub const FLOAT_ATTRIBUTE: &str = "denormal-fp-math-f32";
}

impl DenormalMode {
    /// From `output` or `output,input`.
    pub(crate) fn parse(text: &str) -> Option<DenormalMode> {
        let (output, input) = text.split_once(',').unwrap_or((text, ""));
        let output = if output.is_empty() { Denormal::Ieee } else { Denormal::from_word(output)? };
        let input = if input.is_empty() { output } else { Denormal::from_word(input)? };
        Some(DenormalMode { output, input })
    }
}

impl Attributes {
    fn find<'a, T>(&'a self, pick: impl FnMut(&'a Attribute) -> Option<T>) -> Option<T> {
        self.0.iter().rev().find_map(pick)
    }

    /// Whether the word is among them.
    pub fn has(&self, word: AttributeWord) -> bool {
        self.0.contains(&Attribute::Word(word))
    }

    /// The value of a string attribute.
    pub fn string(&self, name: &str) -> Option<&str> {
        self.find(|attribute| match attribute {
            Attribute::String(own, value) if **own == *name => Some(&**value),
            _ => None,
        })
    }

    /// The alignment of what a pointer points to.
    pub fn align(&self) -> Option<Align> {
        self.find(|it| if let Attribute::Align(align) = *it { Some(align) } else { None })
    }

    /// How many bytes can be read through a pointer.
    pub fn dereferenceable(&self) -> Option<u64> {
        self.find(|it| if let Attribute::Dereferenceable(bytes) = *it { Some(bytes) } else { None })
    }

    /// The type in `byref`, `byval` or their like.
    pub fn pointee(&self, how: Pointee) -> Option<Type> {
        self.find(|attribute| match *attribute {
            Attribute::Pointee(own, ty) if own == how => Some(ty),
            _ => None,
        })
    }

    /// The values that an integer can have.
    pub fn range(&self) -> Option<IntRange> {
        self.find(|it| if let Attribute::Range(range) = *it { Some(range) } else { None })
    }

    /// What a function does with subnormal numbers.
    pub fn denormals(&self) -> Denormals {
        let mode = |name| self.string(name).and_then(DenormalMode::parse);
        let others = mode(Denormals::ATTRIBUTE).unwrap_or_default();
        Denormals { float: mode(Denormals::FLOAT_ATTRIBUTE).unwrap_or(others), others }
    }
}

impl FromIterator<Attribute> for Attributes {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Attributes {
        Attributes(Vec::from_iter(attributes))
    }
}
