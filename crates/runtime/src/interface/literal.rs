//! Numbers that come without a type, as Python's do, and take the kernel's.

use wavelift_target::{ArgumentType, NumberType, ValueType};

use crate::array::Element;
use crate::launch::Argument;

/// A number of no particular type.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    /// It may become any integer that has room for it, signed or not, or a float.
    Integer(i128),
    /// It becomes the nearest float of the kernel's type.
    Float(f64),
}

impl Literal {
    /// The argument that it is for a parameter of type `ty`. The error is a remedy.
    pub(super) fn settle(self, ty: &ArgumentType) -> Result<Argument, String> {
        let element = match ty {
            ArgumentType::Value(ValueType { number, lanes }) if lanes.is_empty() => {
                element(*number)
            }
            ArgumentType::Memref(_) | ArgumentType::Pointer => return Err("give a buffer".into()),
            _ => None,
        };
        let element = element.ok_or("give a value that has a type")?;
        let float = match self {
            Literal::Integer(value) => value as f64,
            Literal::Float(value) => value,
        };
        let bits = if element == Element::Bool { 1 } else { 8 * element.size() };
        match (element.float_bits(float), self) {
            (Some(bits), _) => Ok(Argument::scalar(element, bits)),
            (None, Literal::Float(_)) => Err("give an integer".into()),
            (None, Literal::Integer(value)) if !(-1 << (bits - 1)..1 << bits).contains(&value) => {
                Err(format!("give one that fits in {bits} bits"))
            }
            // Another compiler may have made an `index` narrower.
            (None, Literal::Integer(value)) if is_index(ty) => Ok(Argument::Index(value as i64)),
            (None, Literal::Integer(value)) => {
                Ok(Argument::scalar(element, (value & ((1 << bits) - 1)) as u64))
            }
        }
    }
}

fn is_index(ty: &ArgumentType) -> bool {
    matches!(ty, ArgumentType::Value(ValueType { number: NumberType::Index, .. }))
}

fn element(number: NumberType) -> Option<Element> {
    match number {
        NumberType::Index => Some(Element::I64),
        _ => Element::by_name(number.name()),
    }
}

impl std::fmt::Display for Literal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Literal::Integer(value) => write!(f, "the integer {value}"),
            Literal::Float(value) => write!(f, "the float {value:?}"),
        }
    }
}

/// Floats are compared by their bits, as in an array.
impl PartialEq for Literal {
    fn eq(&self, other: &Literal) -> bool {
        match (self, other) {
            (Literal::Integer(own), Literal::Integer(other)) => own == other,
            (Literal::Float(own), Literal::Float(other)) => own.to_bits() == other.to_bits(),
            _ => false,
        }
    }
}

impl Eq for Literal {}
