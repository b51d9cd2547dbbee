//! Numbers, alone and in `dense<...>` and `array<...>`. A number's type follows it, so it is read
//! first and given its bits afterwards.

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use super::Parser;
use super::cursor::{Number, hex_byte};
use crate::{AttrKind, Diagnostic, Result, Signedness, Span, Type, TypeKind};

#[derive(Clone, Copy)]
struct Literal {
    negative: bool,
    number: Number,
    is_bool: bool,
    span: Span,
}

impl Parser<'_> {
    fn literal(&mut self) -> Result<Literal> {
        let start = self.at;
        let truth = if self.eat("true") { Some(1) } else { self.eat("false").then_some(0) };
        let negative = truth.is_none() && self.eat("-");
        let number = match truth {
            Some(truth) => Number::Decimal(truth),
            None => self.number()?,
        };
        Ok(Literal { negative, number, is_bool: truth.is_some(), span: self.span_from(start) })
    }

    /// A number or a boolean, with its type if one is written.
    pub(super) fn number_attr(&mut self) -> Result<AttrKind> {
        if let Some(wide) = self.wide_integer()? {
            return Ok(wide);
        }
        let literal = self.literal()?;
        let ty = match literal.number {
            _ if literal.is_bool => Type::I1,
            _ if self.eat(":") => self.ty()?,
            Number::Float(_) => Type::F64,
            _ => Type::I64,
        };
        let bits = self.bits(literal, ty)?;
        Ok(if self.ir.is_float(ty) {
            AttrKind::Float(bits as u64, ty)
        } else {
            AttrKind::Int(bits, ty)
        })
    }

    /// Takes an integer beyond `i64` with a type of 65 to 128 bits that holds it, if that is next.
    fn wide_integer(&mut self) -> Result<Option<AttrKind>> {
        /// `0x8000000000000000`
        const SHORTEST: usize = 18;
        let (start, is_negative) = (self.at, self.peek() == b'-');
        let rest = &self.source[start + usize::from(is_negative)..];
        let digits = &rest[..rest.bytes().take_while(u8::is_ascii_alphanumeric).count()];
        let magnitude = match digits.strip_prefix("0x") {
            _ if digits.len() < SHORTEST => return Ok(None),
            Some(digits) => u128::from_str_radix(digits, 16),
            None => digits.parse(),
        };
        let Ok(magnitude) = magnitude else { return Ok(None) };
        self.advance_to(start + usize::from(is_negative) + digits.len());
        let ty = if self.eat(":") { self.ty()? } else { Type::I64 };
        if let &TypeKind::Int(width @ 65..=128, Signedness::Signless) = self.ir.type_kind(ty)
            && magnitude <= if is_negative { 1 << (width - 1) } else { u128::MAX >> (128 - width) }
        {
            let bits = if is_negative { magnitude.wrapping_neg() } else { magnitude };
            let value = (bits << (128 - width)) as i128 >> (128 - width);
            let wide = AttrKind::WideInt(crate::WideInt(value.to_le_bytes()), ty);
            return Ok(Some(value.try_into().map_or(wide, |value| AttrKind::Int(value, ty))));
        }
        self.advance_to(start);
        Ok(None)
    }

    /// A number of a type that the syntax implies.
    pub(crate) fn number_of_type(&mut self, ty: Type) -> Result<i64> {
        let literal = self.literal()?;
        self.bits(literal, ty)
    }

    /// An integer sign-extended from its width, or the bits of a float.
    fn bits(&self, literal: Literal, ty: Type) -> Result<i64> {
        let refuse = |cause: &str, remedy: &str| {
            let cause = format!("{cause} `{}`", self.ir.show_type(ty));
            Err(Diagnostic::new(literal.span, cause, remedy))
        };
        if literal.is_bool && ty != Type::I1 {
            return refuse("a boolean cannot have the type", "write a number");
        }
        let (width, signedness) = match (self.ir.type_kind(ty), literal.number) {
            (&TypeKind::Float(..), Number::Float(value)) => {
                let value = if literal.negative { -value } else { value };
                let narrow = || self.ir.narrow_float(ty).map(|format| format.encode(value).into());
                return match float_bits(value, ty).or_else(narrow) {
                    Some(bits) => Ok(bits as i64),
                    None => refuse("wavelift cannot round to", "write the bits in hexadecimal"),
                };
            }
            (&TypeKind::Float(width, _), Number::Hexadecimal(bits)) => {
                if literal.negative || bits.checked_shr(width).is_some_and(|high| high != 0) {
                    return refuse("these are not the bits of an", "write its bits, with no sign");
                }
                return Ok(bits as i64);
            }
            (TypeKind::Float(..), Number::Decimal(_)) => {
                return refuse("an integer cannot have the type", "add a decimal point");
            }
            (&TypeKind::Int(width, signedness), _) => (width, signedness),
            (TypeKind::Index, _) => (64, Signedness::Signed),
            _ => return refuse("a number cannot have the type", "use `dense<...>` for a vector"),
        };
        let (Number::Decimal(magnitude) | Number::Hexadecimal(magnitude)) = literal.number else {
            return refuse("a fraction cannot have the type", "write a whole number");
        };
        let value = if literal.negative { -i128::from(magnitude) } else { i128::from(magnitude) };
        let end = 1i128 << width.min(64);
        let range = match signedness {
            // Wider integers are held in 64 bits too, so they must not wrap.
            _ if width > 64 => -end / 2..end / 2,
            Signedness::Signless => -end / 2..end,
            Signedness::Signed => -end / 2..end / 2,
            Signedness::Unsigned => 0..end,
        };
        if !range.contains(&value) {
            let remedy = format!("use a value from {} to {}", range.start, range.end - 1);
            return refuse("this number does not fit in", &remedy);
        }
        Ok(sign_extend(value as i64, width))
    }

    /// What follows `array`.
    pub(super) fn dense_array(&mut self) -> Result<AttrKind> {
        self.expect("<")?;
        let ty = self.ty()?;
        let mut elements = Vec::new();
        if self.peek() == b':' {
            self.list(":", ">", |parser| {
                parser.number_of_type(ty).map(|bits| elements.push(bits))
            })?;
        } else {
            self.expect(">")?;
        }
        Ok(AttrKind::DenseArray(self.ir.intern_ints(&elements), ty))
    }

    /// What follows `dense`. Its type comes next, unless it is `implied`.
    pub(crate) fn dense(&mut self, implied: Option<Type>) -> Result<AttrKind> {
        let start = self.at;
        self.expect("<")?;
        let (mut literals, mut shape, mut blob) = (Vec::new(), None, None);
        match self.peek() {
            b'"' => blob = Some(self.bytes()?),
            b'[' => shape = Some(self.dense_list(&mut literals)?),
            b'>' => {}
            _ => literals.push(self.literal()?),
        }
        self.expect(">")?;
        let ty = match implied {
            Some(ty) => ty,
            None => self.expect(":").and_then(|()| self.ty())?,
        };
        let is_shaped =
            matches!(self.ir.type_kind(ty), TypeKind::Vector(..) | TypeKind::Tensor(..));
        let count = self.ir.element_count(ty).filter(|_| is_shaped);
        let element = self.ir.element(ty);
        let elements = match (blob, count) {
            (Some(blob), Some(count)) => self.blob_elements(&blob, element, count),
            _ => Some(literals.iter().map(|&l| self.bits(l, element)).collect::<Result<_>>()?),
        };
        let fits = |elements: &Vec<i64>| {
            count.is_some_and(|count| elements.len() == 1 || elements.len() as i64 == count)
                && shape.as_ref().is_none_or(|shape| shape.iter().rev().eq(self.ir.shape(ty)))
        };
        let Some(mut elements) = elements.filter(fits) else {
            let cause = format!("these elements do not make a `{}`", self.ir.show_type(ty));
            let remedy = "give a vector or a tensor one element, or as many as its shape has";
            return Err(self.error_from(start, cause, remedy));
        };
        if elements.windows(2).all(|pair| pair[0] == pair[1]) {
            elements.truncate(1);
        }
        Ok(AttrKind::Dense(self.ir.intern_ints(&elements), ty))
    }

    /// Nested lists of literals. Returns their shape, from the inside out.
    fn dense_list(&mut self, literals: &mut Vec<Literal>) -> Result<Vec<i64>> {
        let (mut inner, mut length) = (None, 0);
        self.list("[", "]", |parser| {
            let start = parser.at;
            let shape = match parser.peek() {
                b'[' => parser.nested(|parser| parser.dense_list(literals))?,
                _ => parser.literal().map(|literal| literals.push(literal)).map(|()| Vec::new())?,
            };
            if inner.as_ref().is_some_and(|inner| *inner != shape) {
                let cause = "this entry's shape differs from the one before";
                return Err(parser.error_from(start, cause, "give all rows the same length"));
            }
            (inner, length) = (Some(shape), length + 1);
            Ok(())
        })?;
        let mut shape = inner.unwrap_or_default();
        shape.push(length);
        Ok(shape)
    }

    /// The elements of `"0x..."`, which are little-endian. Booleans are packed into bits.
    fn blob_elements(&self, text: &[u8], element: Type, count: i64) -> Option<Vec<i64>> {
        let (pairs, []) = text.strip_prefix(b"0x")?.as_chunks() else { return None };
        let bytes: Vec<u8> = pairs.iter().map(|&[a, b]| hex_byte(a, b)).collect::<Option<_>>()?;
        let width = self.ir.bit_width(element).filter(|width| (1..=64).contains(width))?;
        if width == 1 {
            let count = if matches!(bytes[..], [0 | 0xff]) { 1 } else { count as usize };
            let bit = |at: usize| -i64::from(bytes[at / 8] >> (at % 8) & 1);
            return (bytes.len() == count.div_ceil(8)).then(|| (0..count).map(bit).collect());
        }
        let chunks = bytes.chunks_exact(width.div_ceil(8) as usize);
        let value = |chunk: &[u8]| {
            let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
            if self.ir.is_float(element) { bits } else { sign_extend(bits, width) }
        };
        chunks.remainder().is_empty().then(|| chunks.map(value).collect())
    }
}

fn sign_extend(value: i64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    value << unused >> unused
}

/// MLIR reads a decimal as an f64 and then rounds that, and so does this.
fn float_bits(value: f64, ty: Type) -> Option<u64> {
    fn narrow<To: Float>(value: f64) -> u64
    where
        Double: FloatConvert<To>,
    {
        let wide = Double::from_bits(value.to_bits().into());
        wide.convert(&mut false).value.to_bits() as u64
    }
    match ty {
        Type::F64 => Some(value.to_bits()),
        Type::F32 => Some((value as f32).to_bits().into()),
        Type::F16 => Some(narrow::<Half>(value)),
        Type::BF16 => Some(narrow::<BFloat>(value)),
        _ => None,
    }
}
