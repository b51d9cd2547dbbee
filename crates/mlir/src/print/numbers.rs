//! Numbers, and arrays of them.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};

use super::Printer;
use crate::{Signedness, Type, TypeKind};

/// With more elements than this, MLIR prints their bytes.
const MOST_LISTED: usize = 100;

fn six_digits(value: impl Float) -> String {
    format!("{value:#width$.6}", width = 0)
}

/// Six digits if they are exact, or else all that the type needs. `None` asks for hexadecimal.
fn decimal<F: Float>(bits: u64) -> Option<String> {
    let value = F::from_bits(bits.into());
    if !value.is_finite() {
        return None;
    }
    let short = six_digits(value);
    if short.parse::<F>().is_ok_and(|read| read.bitwise_eq(value)) {
        return Some(short);
    }
    Some(value.to_string()).filter(|text| text.contains('.'))
}

impl Printer<'_> {
    /// A number without its type. The result says whether it looks like an integer.
    pub fn number(&mut self, bits: i64, ty: Type) -> bool {
        match *self.ir.type_kind(ty) {
            _ if ty == Type::I1 => write!(self, "{}", bits != 0),
            TypeKind::Int(width @ 1..=64, Signedness::Unsigned) => {
                write!(self, "{}", bits as u64 & u64::MAX >> (64 - width));
            }
            TypeKind::Float(..) => {
                let text = match ty {
                    Type::F16 => decimal::<Half>(bits as u64),
                    Type::BF16 => decimal::<BFloat>(bits as u64),
                    Type::F32 => decimal::<Single>(bits as u64),
                    Type::F64 => decimal::<Double>(bits as u64),
                    // Six digits tell all the values of these apart.
                    _ => (self.ir.narrow_float(ty).map(|format| format.decode(bits as u8)))
                        .filter(|value| value.is_finite())
                        .map(|value| six_digits(Double::from_bits(value.to_bits().into()))),
                };
                match text {
                    Some(text) => {
                        self.put(&text);
                        return false;
                    }
                    None => write!(self, "0x{bits:X}"),
                }
            }
            _ => write!(self, "{bits}"),
        }
        true
    }

    /// `dense<...>`, without its type.
    pub fn dense(&mut self, elements: &[i64], ty: Type) {
        let element = self.ir.element(ty);
        self.put("dense<");
        match (elements, self.ir.bit_width(element)) {
            ([], _) => {}
            (&[splat], _) => drop(self.number(splat, element)),
            (_, Some(width @ 1..=64)) if elements.len() > MOST_LISTED => self.blob(elements, width),
            _ => self.rows(elements, self.ir.shape(ty), element),
        }
        self.put(">");
    }

    fn rows(&mut self, elements: &[i64], shape: &[i64], element: Type) {
        // The sizes of a row, a plane and so on. A bracket opens and closes at each multiple.
        let sizes: Vec<usize> = (shape.iter().rev())
            .scan(1, |size, &length| {
                *size *= length as usize;
                Some(*size)
            })
            .collect();
        let brackets =
            |at: usize| sizes.iter().take_while(|&&size| at.is_multiple_of(size)).count();
        self.commas(elements.iter().enumerate(), |printer, (at, &bits)| {
            printer.put(&"[".repeat(brackets(at)));
            printer.number(bits, element);
            printer.put(&"]".repeat(brackets(at + 1)));
        });
    }

    fn blob(&mut self, elements: &[i64], width: u32) {
        self.put("\"0x");
        if width == 1 {
            for bits in elements.chunks(8) {
                write!(self, "{:02X}", bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit & 1));
            }
        } else {
            for &element in elements {
                let bytes = (element as u64 & u64::MAX >> (64 - width)).to_le_bytes();
                bytes[..width.div_ceil(8) as usize]
                    .iter()
                    .for_each(|byte| write!(self, "{byte:02X}"));
            }
        }
        self.put("\"");
    }
}
