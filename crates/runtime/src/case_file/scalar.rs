//! Numbers and their types, as a case file writes them.

use serde_json::Value;

use crate::array::{Array, Element};
use crate::launch::Argument;

pub(super) fn scalar(value: &Value, type_name: &str) -> Result<Argument, String> {
    let vector =
        type_name.strip_prefix("vector<").and_then(|t| t.strip_suffix('>')?.split_once('x'));
    if let Some((length, element_name)) = vector {
        let element = element_named(element_name)?;
        let values = value.as_array().filter(|values| Ok(values.len()) == length.parse());
        let values =
            values.ok_or_else(|| format!("a {type_name} is a list of {length} numbers"))?;
        let bits: Result<Vec<u64>, String> = values.iter().map(|v| bits(v, element)).collect();
        return Ok(Argument::Scalar(Array::from_bits(element, bits?)));
    }
    let element = element_named(type_name)?;
    let bits = bits(value, element)?;
    Ok(match type_name {
        "index" => Argument::Index(bits as i64),
        _ => Argument::scalar(element, bits),
    })
}

pub(super) fn element_named(name: &str) -> Result<Element, String> {
    let signless = if name == "index" { "i64" } else { name.strip_prefix('s').unwrap_or(name) };
    Element::by_name(signless).ok_or_else(|| {
        format!("unknown type `{name}`; use i1, i8, i16, i32, i64, index, f16, bf16, f32, f64, or an 8-bit float such as f8E4M3FN")
    })
}

fn bits(value: &Value, element: Element) -> Result<u64, String> {
    let name = element.name();
    if element.is_float() {
        // JSON has no spelling for NaN and the infinities, so they come as strings.
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let number = number.ok_or_else(|| format!("{value} is not an {name}"))?;
        let bits = element.float_bits(number);
        let overflows = |&bits: &u64| element.float_value(bits).is_some_and(|it| !it.is_finite());
        return bits
            .filter(|bits| !number.is_finite() || !overflows(bits))
            .ok_or_else(|| format!("{value} is too large for {name}; write \"inf\" for infinity"));
    }
    let width = if element == Element::Bool { 1 } else { 8 * element.size() };
    let (least, most) = (-1i128 << (width - 1), (1i128 << width) - 1);
    let number = whole_number(value).or(value.as_bool().filter(|_| width == 1).map(i128::from));
    match number.filter(|number| (least..=most).contains(number)) {
        Some(number) => Ok((number & most) as u64),
        None => Err(format!("an {name} is a whole number from {least} to {most}, not {value}")),
    }
}

pub(super) fn whole_number(value: &Value) -> Option<i128> {
    let exact = |number: &f64| number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64;
    value.as_number()?.as_i128().or_else(|| Some(value.as_f64().filter(exact)? as i128))
}
