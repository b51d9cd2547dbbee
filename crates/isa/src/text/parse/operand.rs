//! Reads an operand. What a number means waits until the operand's place is known.

use std::ops::Range;

use crate::text::cursor::{AsmError, Cursor, Number, Parsed};
use crate::text::syntax;
use crate::{Class, Half, InlineFloat, Operand, Slot, Special, Type};

/// An operand as it was written.
pub(super) struct Written {
    pub(super) value: Value,
    pub(super) span: Range<usize>,
    pub(super) neg: bool,
    pub(super) abs: bool,
    pub(super) sext: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Value {
    /// Its width is unknown if it suits any, as `null` and `off` do.
    Register {
        first: Operand,
        dwords: Option<u32>,
        half: Option<Half>,
    },
    Number(Number),
    /// `lit(...)`: a literal, even where an inline constant would do.
    Literal(Number),
}

/// Whether an operand comes next, rather than a modifier or the end of the instruction.
pub(super) fn is_next(cursor: &Cursor) -> bool {
    let mut ahead = *cursor;
    cursor.looking_at("-")
        || cursor.looking_at("|")
        || cursor.at_number()
        || ["neg", "abs", "sext", "lit"].into_iter().any(|name| ahead.eat_call(name))
        || !matches!(register(&mut ahead), Ok(None))
}

pub(super) fn parse(cursor: &mut Cursor) -> Parsed<Written> {
    let start = cursor.position();
    let mut closers = Vec::new();
    let mut opens = |opened: bool, closer| {
        closers.extend(opened.then_some(closer));
        opened
    };
    let sext = opens(cursor.eat_call("sext"), ")");
    let neg = opens(cursor.eat_call("neg"), ")") || !cursor.at_number() && cursor.eat("-");
    let abs = opens(cursor.eat_call("abs"), ")") || opens(cursor.eat("|"), "|");
    let value = if opens(cursor.eat_call("lit"), ")") {
        Value::Literal(cursor.number()?)
    } else if cursor.at_number() {
        Value::Number(cursor.number()?)
    } else {
        let error = cursor.expected("a register or a number");
        register(cursor)?.ok_or(error)?
    };
    for closer in closers.into_iter().rev() {
        cursor.expect(closer)?;
    }
    Ok(Written { value, span: cursor.since(start), neg, abs, sext })
}

fn register(cursor: &mut Cursor) -> Parsed<Option<Value>> {
    let start = cursor.position();
    let word = cursor.word();
    let named = |first, dwords| Ok(Some(Value::Register { first, dwords, half: None }));
    if word == "off" {
        return named(Operand::None, None);
    }
    for special in Special::ALL {
        let (name, pair) = syntax::special_names(special);
        if pair == Some(word) {
            return named(Operand::Special(special), Some(2));
        }
        if name == word || name.strip_prefix("src_") == Some(word) {
            let any_width = special == Special::Null || name.starts_with("src_");
            return named(Operand::Special(special), (!any_width).then_some(1));
        }
    }

    let (word, half) = match word.rsplit_once('.') {
        Some((word, "l")) => (word, Some(Half::Low)),
        Some((word, "h")) => (word, Some(Half::High)),
        _ => (word, None),
    };
    let prefix = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let file: fn(u8) -> Operand = match prefix {
        "v" => Operand::Vgpr,
        "s" => Operand::Sgpr,
        "a" | "acc" => Operand::Agpr,
        "ttmp" => Operand::Ttmp,
        _ => return Ok(None),
    };
    let (first, last) = if prefix == word {
        cursor.expect("[")?;
        let first = cursor.up_to(255)?;
        let last = if cursor.eat(":") { cursor.integer(first.into()..=255)? as u8 } else { first };
        cursor.expect("]")?;
        (first, last)
    } else {
        let number = word[prefix.len()..].parse();
        let number =
            number.map_err(|_| AsmError::new(cursor.since(start), "there is no such register"))?;
        (number, number)
    };
    Ok(Some(Value::Register {
        first: file(first),
        dwords: Some(u32::from(last - first) + 1),
        half,
    }))
}

impl Written {
    /// The operand that it means in `slot`.
    pub(super) fn resolve(&self, slot: Option<Slot>) -> Parsed<Operand> {
        let ty = slot.map_or(Type::B32, |slot| slot.ty);
        // LLVM reads a constant in a mixed-precision place as an f16.
        let ty = if ty == Type::Mixed { Type::F16 } else { ty };
        let forced = slot.is_some_and(|slot| slot.class == Class::Literal);
        let operand = match self.value {
            Value::Register { first, .. } => Some(first),
            Value::Number(number) if !forced => inline(number, ty).or_else(|| literal(number, ty)),
            Value::Number(number) | Value::Literal(number) => literal(number, ty),
        };
        operand
            .ok_or_else(|| AsmError::new(self.span.clone(), "this number does not fit the operand"))
    }
}

fn inline(number: Number, ty: Type) -> Option<Operand> {
    match number {
        Number::Int(value @ -16..=64) => Some(Operand::Int(value as i8)),
        Number::Int(_) if ty == Type::B16 => None,
        Number::Int(value)
            if matches!(ty, Type::B64 | Type::I64 | Type::Mask)
                || ty == Type::F64 && value >> 32 != 0 =>
        {
            Operand::inline(value as u64, ty)
        }
        Number::Float(value) if value.to_bits() == 0 => Some(Operand::Int(0)),
        Number::Float(value) => {
            let wide = matches!(ty, Type::B64 | Type::I64 | Type::F64);
            let same = |float: &InlineFloat| match wide {
                true => float.bits(Type::F64) == value.to_bits(),
                false => float.bits(Type::F32) == (value as f32).to_bits().into(),
            };
            InlineFloat::ALL.into_iter().find(same).map(Operand::Float)
        }
        Number::Int(_) => Operand::inline(literal(number, ty)?.value(ty)?, ty),
    }
}

fn literal(number: Number, ty: Type) -> Option<Operand> {
    let fits = |value: i64, bits: u32| (-(1 << (bits - 1))..1 << bits).contains(&value);
    let finite = |bits: u32, is_finite: bool| is_finite.then_some(bits);
    Some(Operand::Literal(match (number, ty) {
        (Number::Int(value), _) if ty.is_16_bit() => {
            fits(value, 16).then_some((value as u16).into())?
        }
        (Number::Int(value), Type::F64) if value as u32 == 0 => (value >> 32) as u32,
        (Number::Int(value), _) => fits(value, 32).then_some(value as u32)?,
        (Number::Float(value), Type::F16 | Type::PkF16) => {
            let half = half::f16::from_f64(value);
            finite(half.to_bits().into(), half.is_finite())?
        }
        (Number::Float(value), Type::Bf16 | Type::PkBf16) => {
            let half = half::bf16::from_f64(value);
            finite(half.to_bits().into(), half.is_finite())?
        }
        // A literal is the high half of an f64, and the low half would be lost.
        (Number::Float(value), Type::F64) => {
            (value.to_bits() as u32 == 0).then_some((value.to_bits() >> 32) as u32)?
        }
        (Number::Float(_), Type::B16 | Type::B64 | Type::I64 | Type::Mask) => return None,
        (Number::Float(value), _) => finite((value as f32).to_bits(), (value as f32).is_finite())?,
    }))
}
