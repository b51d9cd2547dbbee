//! Constants, and expressions of them.

use wavelift_base::{Diagnostic, Result};

use super::cursor::unescaped;
use super::{Reader, numbers};
use crate::verify::check_operation;
use crate::{Assembly, BinaryOp, CastOp, Constant, Inst, Op, Type, TypeKind, Value};

/// Constants that are the address of something that wavelift does not have.
const REFUSED: [&str; 4] = ["blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth"];

impl<'s> Reader<'s> {
    /// Whether a word starts a constant, and so is no attribute.
    pub(super) fn is_constant_word(word: &str) -> bool {
        matches!(word.as_bytes(), [b'0'..=b'9' | b'-', ..] | [b'f' | b'u' | b's', b'0', b'x', ..])
            || matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "splat")
            || matches!(word, "zeroinitializer" | "c" | "asm")
            || Self::is_expression_word(word)
            || REFUSED.contains(&word)
    }

    pub(super) fn is_expression_word(word: &str) -> bool {
        matches!(word, "getelementptr" | "icmp" | "fcmp" | "select")
            || matches!(word, "extractelement" | "insertelement" | "shufflevector")
            || CastOp::from_word(word).is_some()
            || BinaryOp::from_word(word).is_some()
    }

    pub(super) fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    #[inline(never)]
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor.at;
        let constant = match (self.cursor.peek(), self.cursor.peek_at(1)) {
            (b'0'..=b'9' | b'-' | b'+', _) | (b'f' | b'u' | b's', b'0') => return self.number(ty),
            (b'@', _) => return self.symbol_address(ty),
            (b'{' | b'[' | b'<', _) => self.nested(|reader| reader.aggregate(ty))?,
            _ if self.cursor.is_at_word("undef") => self.word_constant(ty, "undef")?,
            _ if self.cursor.is_at_word("true") => self.word_constant(ty, "true")?,
            _ if Self::is_expression_word(self.cursor.word()) => {
                let value = self.nested(Self::expression)?;
                return self.expect_type(self.type_of(value), ty, start).map(|()| value);
            }
            _ => self.word_constant(ty, self.cursor.word())?,
        };
        Ok(self.module.intern(ty, constant))
    }

    /// An `i32`. Nearly every `insertvalue` and `insertelement` has a small one.
    #[inline(always)]
    pub(super) fn small_int(&mut self, number: u32) -> Value {
        match self.small_ints.get(number as usize) {
            Some(&Some(known)) => known,
            _ => self.new_int(number),
        }
    }

    #[inline(never)]
    fn new_int(&mut self, number: u32) -> Value {
        let value = self.module.int(Type::I32, number.into());
        if let Some(known) = self.small_ints.get_mut(number as usize) {
            *known = Some(value);
        }
        value
    }

    fn number(&mut self, ty: Type) -> Result<Value> {
        if ty == Type::I32
            && let Some(number) = self.cursor.try_number(0)
        {
            return Ok(self.small_int(number));
        }
        let start = self.cursor.at;
        let text = self.number_text();
        let constant = match *self.module.types.kind(ty) {
            TypeKind::Int(width) => (numbers::integer(text, width).map(Constant::Int))
                .or_else(|| numbers::long_integer(text, width).map(Constant::Long)),
            TypeKind::Float(kind) => numbers::float(text, kind).map(Constant::Float),
            _ => None,
        };
        let constant = constant.ok_or_else(|| self.not_of_type(start, ty))?;
        Ok(self.module.intern(ty, constant))
    }

    /// Passes a number, with its signs and the payload of a NaN.
    fn number_text(&mut self) -> &'s str {
        let (start, cursor) = (self.cursor.at, &mut self.cursor);
        let mut length = 1 + cursor.word_at(1).len();
        if cursor.peek_at(length) == b'+' {
            length += 1 + cursor.word_at(length + 1).len();
        } else if cursor.peek_at(length) == b'(' && cursor.peek_at(length - 1) == b'n' {
            length += 1 + cursor.word_at(length + 1).len();
            length += usize::from(cursor.peek_at(length) == b')');
        }
        cursor.advance(length);
        cursor.text_from(start)
    }

    #[cold]
    fn not_of_type(&self, start: usize, ty: Type) -> Box<Diagnostic> {
        let remedy = match self.module.types.kind(ty) {
            TypeKind::Int(_) => "write an integer of at most 128 bits",
            TypeKind::Float(_) => {
                "write a decimal with a point, or the bits of a value that it holds"
            }
            _ => "write a constant of that type, with a value for each of its members",
        };
        let cause = format!("this is no constant of type `{}`", self.module.types.display(ty));
        Diagnostic::new(self.cursor.span_from(start), cause, remedy)
    }

    /// The constant that starts with `word`, which is next.
    fn word_constant(&mut self, ty: Type, word: &str) -> Result<Constant> {
        let before = self.cursor;
        if REFUSED.contains(&word) {
            return Err(self.unsupported(&format!("`{word}`")));
        }
        self.cursor.advance(word.len());
        let (is_sized, kind) = (self.module.types.is_sized(ty), self.module.types.kind(ty));
        let constant = match word {
            "undef" => is_sized.then_some(Constant::Undef),
            "poison" => (is_sized || ty == Type::TOKEN).then_some(Constant::Poison),
            "zeroinitializer" => is_sized.then_some(Constant::Zero),
            "true" | "false" => (ty == Type::I1).then(|| Constant::Int((word == "true").into())),
            "null" => matches!(kind, TypeKind::Pointer(_)).then_some(Constant::Zero),
            "none" => (ty == Type::TOKEN).then_some(Constant::Zero),
            "c" => {
                let bytes = unescaped(self.cursor.raw_string()?);
                let own = TypeKind::Array { element: Type::I8, count: bytes.len() as u64 };
                (*kind == own).then(|| Constant::Bytes(bytes.into()))
            }
            "splat" => {
                self.cursor.expect(b'(')?;
                let element = self.nested(Self::typed_constant)?;
                self.cursor.expect(b')')?;
                let wanted = self.module.types.scalar(ty);
                (wanted != ty && wanted == self.type_of(element))
                    .then_some(Constant::Splat(element))
            }
            _ => return Err(before.unexpected("a value")),
        };
        constant.ok_or_else(|| self.not_of_type(before.at, ty))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Constant> {
        let start = self.cursor.at;
        let (brackets, count): (&[[u8; 2]], u64) = match *self.module.types.kind(ty) {
            TypeKind::Vector { count, .. } => (&[*b"<>"], count.into()),
            TypeKind::Array { count, .. } => (&[*b"[]"], count),
            TypeKind::Struct { ref fields, packed, .. } => {
                (if packed { &[*b"{}", *b"<>"] } else { &[*b"{}"] }, fields.len() as u64)
            }
            _ => return Err(self.cursor.unexpected("a value that is no aggregate")),
        };
        brackets.iter().rev().try_for_each(|pair| self.cursor.expect(pair[0]))?;
        let mut members = Vec::new();
        self.list(brackets[0][1], |reader| {
            let (start, own) = (reader.cursor.at, reader.ty()?);
            let wanted = reader.module.types.member(ty, members.len() as u64);
            members.push(reader.constant(own)?);
            reader.expect_type(own, wanted.unwrap_or(own), start)
        })?;
        brackets[1..].iter().try_for_each(|pair| self.cursor.expect(pair[1]))?;
        if members.len() as u64 != count {
            return Err(self.not_of_type(start, ty));
        }
        Ok(Constant::Aggregate(members.into()))
    }

    /// An operation, then all of its operands in parentheses, each with its type.
    pub(super) fn expression(&mut self) -> Result<Value> {
        let (start, word) = (self.cursor.at, self.cursor.word());
        self.cursor.advance(word.len());
        let flags = self.flags();
        if self.cursor.eat_word("inrange") {
            self.cursor.skip_group()?;
        }
        let compares =
            matches!(word, "icmp" | "fcmp").then(|| self.comparison(word == "fcmp")).transpose()?;
        self.cursor.expect(b'(')?;
        let op = match word {
            "getelementptr" => Op::GetElementPtr { element: self.type_and_comma()? },
            "extractelement" => Op::ExtractElement,
            "insertelement" => Op::InsertElement,
            "shufflevector" => Op::ShuffleVector,
            _ => (CastOp::from_word(word).map(Op::Cast))
                .or(BinaryOp::from_word(word).map(Op::Binary))
                .or(compares)
                .unwrap_or(Op::Select),
        };
        let mut operands = vec![self.typed_constant()?];
        while self.cursor.eat(b',') {
            self.cursor.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        let ty = match op {
            Op::Cast(_) => self.cursor.expect_word("to").and_then(|()| self.ty())?,
            _ => self.result_type(op, &operands, start)?,
        };
        self.cursor.expect(b')')?;
        let inst = Inst { flags, ..Inst::new(op, ty, self.cursor.span_from(start)) };
        check_operation(&self.module, &self.body, &inst, &operands)?;
        Ok(self.module.intern(ty, Constant::Expression { op, flags, operands: operands.into() }))
    }

    /// What follows `asm`.
    pub(super) fn assembly(&mut self) -> Result<Value> {
        let has_side_effects = self.cursor.eat_word("sideeffect");
        let aligns_stack = self.cursor.eat_word("alignstack");
        self.cursor.eat_word("inteldialect");
        self.cursor.eat_word("unwind");
        let text = self.cursor.string()?.into();
        self.cursor.expect(b',')?;
        let constraints = self.cursor.string()?.into();
        let assembly = Assembly { text, constraints, has_side_effects, aligns_stack };
        Ok(self.module.intern(Type::PTR, Constant::Assembly(Box::new(assembly))))
    }
}
