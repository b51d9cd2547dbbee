//! The names of a function's values and blocks.
//!
//! Numbers rise through a function, so a number is its own index and needs no hashing. A use that
//! comes before its definition gets a stand-in, which is replaced when the function ends.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result, Span};

use super::cursor::Name;
use super::{MAX_TEXT_SIZE, Reader, defined_twice, find_numbered};
use crate::{EntityRef, Local, Type, Value};

/// No text that is short enough has so many instructions.
const FIRST_STAND_IN: usize = MAX_TEXT_SIZE;

#[derive(Default)]
pub(super) struct Scope<'s> {
    numbered: Vec<(u32, Value)>,
    named: FxHashMap<Cow<'s, str>, Value>,
    early_uses: Vec<EarlyUse<'s>>,
}

struct EarlyUse<'s> {
    name: Name<'s>,
    ty: Type,
    span: Span,
}

impl<'s> Scope<'s> {
    pub fn with_capacity(values: usize) -> Scope<'s> {
        Scope { numbered: Vec::with_capacity(values), ..Scope::default() }
    }

    #[inline]
    fn get(&self, name: &Name) -> Option<Value> {
        match name {
            Name::Number(number) => find_numbered(&self.numbered, *number),
            Name::Text(text) => self.named.get(text.as_ref()).copied(),
        }
    }

    /// Gives a value its name, or the next number if it has none.
    #[inline(always)]
    pub fn define(&mut self, name: Option<Name<'s>>, value: Value, span: Span) -> Result<()> {
        let last = self.numbered.last().map_or(u32::MAX, |last| last.0);
        match name {
            Some(Name::Number(number)) if last < number && number < u32::MAX => {
                self.numbered.push((number, value));
                Ok(())
            }
            name => self.define_any(name, value, span),
        }
    }

    fn define_any(&mut self, name: Option<Name<'s>>, value: Value, span: Span) -> Result<()> {
        let next = self.numbered.last().map_or(0, |last| last.0.saturating_add(1));
        match name.unwrap_or(Name::Number(next)) {
            Name::Number(number) if number < next || number == u32::MAX => {
                let cause = format!("`%{number}` is out of order: the next free number is {next}");
                let remedy =
                    "number values and blocks in rising order, counting those without a name";
                return Err(Diagnostic::new(span, cause, remedy));
            }
            Name::Number(number) => self.numbered.push((number, value)),
            Name::Text(text) => {
                if self.named.insert(text.clone(), value).is_some() {
                    return Err(defined_twice(span, format_args!("%{}", Name::Text(text))));
                }
            }
        }
        Ok(())
    }
}

impl<'s> Reader<'s> {
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// `label %name`
    pub(super) fn label(&mut self) -> Result<Value> {
        self.cursor.expect_word("label")?;
        self.value(Type::LABEL)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor.at;
        match self.cursor.peek() {
            b'%' if let Some(number) = self.cursor.try_number(1) => {
                match self.scope.numbered.get(number as usize) {
                    Some(&(own, value))
                        if own == number && self.module.type_of(&self.body, value) == ty =>
                    {
                        Ok(value)
                    }
                    _ => self.local(Name::Number(number), ty, start),
                }
            }
            b'%' => self.named_local(ty),
            digit @ b'0'..=b'9' if ty == Type::I32 && self.cursor.peek_at(1) == b',' => {
                self.cursor.advance(1);
                Ok(self.small_int((digit - b'0').into()))
            }
            b'0'..=b'9'
                if ty == Type::I32
                    && let Some(number) = self.cursor.try_number(0) =>
            {
                Ok(self.small_int(number))
            }
            _ => self.constant(ty),
        }
    }

    #[inline(never)]
    fn named_local(&mut self, ty: Type) -> Result<Value> {
        let (start, name) = (self.cursor.at, self.cursor.name(1)?);
        self.local(name, ty, start)
    }

    /// The value or the block whose name has been read from `start` on.
    #[inline(never)]
    fn local(&mut self, name: Name<'s>, ty: Type, start: usize) -> Result<Value> {
        if let Some(value) = self.scope.get(&name) {
            return self
                .expect_type(self.module.type_of(&self.body, value), ty, start)
                .map(|()| value);
        }
        self.scope.early_uses.push(EarlyUse { name, ty, span: self.cursor.span_from(start) });
        Ok(Local::new(FIRST_STAND_IN + self.scope.early_uses.len() - 1).into())
    }

    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        match early_use(value) {
            Some(index) => self.scope.early_uses[index].ty,
            None => self.module.type_of(&self.body, value),
        }
    }

    /// An error if what was read from `start` on does not have the type that is `wanted`.
    #[inline]
    pub(super) fn expect_type(&self, own: Type, wanted: Type, start: usize) -> Result<()> {
        if own == wanted {
            Ok(())
        } else {
            Err(self.wrong_type(own, wanted, self.cursor.span_from(start)))
        }
    }

    #[cold]
    pub(super) fn wrong_type(&self, own: Type, wanted: Type, span: Span) -> Box<Diagnostic> {
        let [own, wanted] = [own, wanted].map(|ty| self.module.types.display(ty));
        let cause = format!("this has type `{own}`, but is used as `{wanted}`");
        Diagnostic::new(span, cause, "make the types agree, or convert the value")
    }

    /// Replaces the stand-ins, and forgets the function's names.
    pub(super) fn close_scope(&mut self) -> Result<()> {
        let scope = std::mem::take(&mut self.scope);
        if scope.early_uses.is_empty() {
            return Ok(());
        }
        let resolve = |EarlyUse { name, ty, span }: &EarlyUse| {
            let Some(value) = scope.get(name) else {
                let what = if *ty == Type::LABEL { "block" } else { "value" };
                let cause = format!("the {what} `%{name}` is not defined");
                return Err(Diagnostic::new(*span, cause, "define it in this function"));
            };
            let own = self.module.type_of(&self.body, value);
            if own == *ty { Ok(value) } else { Err(self.wrong_type(own, *ty, *span)) }
        };
        let values = scope.early_uses.iter().map(resolve).collect::<Result<Vec<Value>>>()?;
        for operand in self.body.all_operands_mut() {
            if let Some(index) = early_use(*operand) {
                *operand = values[index];
            }
        }
        Ok(())
    }
}

#[inline]
fn early_use(value: Value) -> Option<usize> {
    value.as_local()?.index().checked_sub(FIRST_STAND_IN)
}
