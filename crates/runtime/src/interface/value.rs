//! Which numbers may stand for which. Each error is a remedy.

use wavelift_target::{NarrowFloat, NumberType, ValueType};

use super::Origin;
use crate::array::{Array, Element};
use crate::launch::Argument;

/// Whether the bits of `element` mean in the kernel what they do to the caller.
fn suits(number: NumberType, element: Element, origin: Origin) -> bool {
    use {Element as E, NumberType as N};
    match (number, element) {
        (N::I1, E::Bool)
        | (N::I8, E::Bool | E::I8 | E::U8)
        | (N::I16, E::I16 | E::U16)
        | (N::I32, E::I32 | E::U32)
        | (N::I64 | N::Index, E::I64 | E::U64)
        | (N::F16, E::F16)
        | (N::Bf16, E::Bf16)
        | (N::F32, E::F32)
        | (N::F64, E::F64) => true,
        (N::I2 | N::I4, E::I8 | E::U8) => true,
        (N::I1, E::I8 | E::U8) | (N::F16 | N::Bf16, E::I16 | E::U16) => origin == Origin::Slices,
        (_, E::I8 | E::U8) if is_narrow(number) => origin == Origin::Slices,
        _ => is_narrow(number) && number.name() == element.name(),
    }
}

fn is_narrow(number: NumberType) -> bool {
    NarrowFloat::by_name(number.name()).is_some()
}

/// Bytes that are all 0 or 1 pass for `i1`.
pub(super) fn are_booleans(number: NumberType, array: &Array) -> bool {
    number == NumberType::I1 && array.element().size() == 1 && array.bits().all(|it| it <= 1)
}

pub(super) fn check(ty: &ValueType, argument: &Argument, origin: Origin) -> Result<(), String> {
    let count: usize = ty.lanes.iter().map(|&size| usize::from(size)).product();
    let fits = match argument {
        Argument::Index(_) => {
            count == 1 && matches!(ty.number, NumberType::Index | NumberType::I32 | NumberType::I64)
        }
        // A vector may come with its padding.
        Argument::Scalar(value) => {
            (suits(ty.number, value.element(), origin) || are_booleans(ty.number, value))
                && [count, count.next_power_of_two()].contains(&value.bits().len())
        }
        _ => false,
    };
    if fits { Ok(()) } else { Err(format!("give a scalar of the type {ty}")) }
}

pub(super) fn check_elements(
    number: NumberType,
    element: Element,
    origin: Origin,
) -> Result<(), String> {
    let is_bits = matches!(element, Element::I16 | Element::U16);
    match number {
        _ if suits(number, element, origin) => Ok(()),
        NumberType::Bf16 if is_bits => Ok(()),
        _ if is_narrow(number) && matches!(element, Element::I8 | Element::U8) => Ok(()),
        NumberType::F16 if is_bits => {
            Err("convert it to f16, or add `\"type\": \"f16\"` if it holds their bits".into())
        }
        _ if number.per_byte().is_some() => Err("give its bytes, as i8 or u8".into()),
        NumberType::Index => Err("convert it to i64".into()),
        _ => Err(format!("convert it to {}", number.name())),
    }
}

pub(super) fn check_workgroup(
    number: NumberType,
    element: Element,
    origin: Origin,
) -> Result<(), String> {
    match suits(number, element, origin) {
        true => Ok(()),
        false => Err(format!("give it the type {}", number.name())),
    }
}
