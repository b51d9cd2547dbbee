//! What MLIR 23 and 24 write outside an operation's dictionary, where 22 has it inside. It is read
//! as the same attributes, and so printed as 22 prints it.

use super::piece::prelude::*;
use crate::{Attr, Name};

/// What a clause holds.
#[derive(Clone, Copy)]
pub(crate) enum Holds {
    Nothing,
    Number(Type),
    Any,
    OneOf(&'static Keywords),
}

pub(super) const ALIGNMENT: (Name, Holds) = (key::ALIGNMENT, Holds::Number(Type::I64));

/// The hints of an access to a memref.
pub(super) const HINTS: Piece = Clauses(&[
    ALIGNMENT,
    (key::NONTEMPORAL, Holds::Number(Type::I1)),
    (key::INVARIANT, Holds::Number(Type::I1)),
]);

impl Parser<'_> {
    /// Any of these attributes, each as `name`, `name(value)` or `name = value`.
    pub(super) fn clauses(&mut self, clauses: &[(Name, Holds)]) -> Result<()> {
        while let word @ [_, ..] = self.peek_word().as_bytes()
            && let Some(&(name, holds)) =
                clauses.iter().find(|(name, _)| self.ir.text(*name).as_bytes() == word)
        {
            self.expect(self.peek_word())?;
            let is_enclosed = !matches!(holds, Holds::Nothing) && !self.eat("=");
            if is_enclosed {
                self.expect("(")?;
            }
            match holds {
                Holds::Nothing => self.set_attr(name, Attr::UNIT),
                Holds::Number(ty) => self.integer_attr(name, ty)?,
                Holds::Any => self.attribute().map(|value| self.set_attr(name, value))?,
                Holds::OneOf(keywords) => self.keyword(keywords)?,
            }
            if is_enclosed { self.expect(")")? } else { _ = self.eat(",") }
        }
        Ok(())
    }

    /// What may come before the dictionary of any operation of `llvm` or `rocdl`.
    pub(super) fn llvm_clauses(&mut self) -> Result<()> {
        if self.eat("fastmath") {
            self.stripped(key::FASTMATH_FLAGS, "llvm.fastmath")?;
        }
        if self.eat("invariant_group") {
            self.set_attr(key::INVARIANT_GROUP, Attr::UNIT);
        }
        if self.eat("dereferenceable") {
            self.stripped(key::DEREFERENCEABLE, "llvm.dereferenceable")?;
        }
        if self.eat("loop_annotation") {
            self.expect("=")?;
            self.stripped(key::LOOP_ANNOTATION, "llvm.loop_annotation")?;
        }
        self.properties()
    }

    /// `<a = 1, b>` or `<{a = 1, b}>`, if it is there.
    pub(super) fn properties(&mut self) -> Result<()> {
        if !self.sees("<") {
            return Ok(());
        }
        self.list("<", ">", |parser| {
            if parser.sees("{") {
                return parser.required_attrs();
            }
            let word = parser.word("the name of a property")?;
            let name = parser.ir.intern(word);
            match parser.eat("=") {
                true if parser.sees("<") => parser.stripped(name, &format!("llvm.{word}")),
                has_value => {
                    let value = if has_value { parser.attribute()? } else { Attr::UNIT };
                    parser.set_attr(name, value);
                    Ok(())
                }
            }
        })
    }

    /// An immediate of `rocdl`: a number, `a|b` of the enum `own`, or a cache policy as `gfx12<a|b>`.
    pub(super) fn immediate(&mut self, name: Name, own: &str) -> Result<()> {
        if self.peek_word().is_empty() {
            return self.integer_attr(name, Type::I32);
        }
        let mut words = self.word("a keyword")?.to_owned();
        let attr = if name == key::AUX {
            let bits = self.angle_body()?;
            self.ir.dialect_attr(&format!("rocdl.{words}_cache_policy"), bits)
        } else {
            while self.eat("|") {
                words.extend(["|", self.word("a keyword")?]);
            }
            let own = if words.starts_with("neg_") { "mfma_neg_modifier" } else { own };
            self.ir.dialect_attr(&format!("rocdl.{own}"), &words)
        };
        self.set_attr(name, attr);
        Ok(())
    }

    /// Operands, and then any of these immediates that are written in the place of one.
    pub(super) fn operands_then(&mut self, immediates: &[Name]) -> Result<()> {
        self.operand()?;
        let mut immediates = immediates.iter();
        while self.eat(",") {
            match (!self.sees_operand()).then(|| immediates.next()).flatten() {
                Some(&name) => {
                    let is_format = self.peek_word().starts_with("fp");
                    self.immediate(name, if is_format { "matrix_format" } else { "mfma_perm_b" })?
                }
                None => self.operand()?,
            }
        }
        Ok(())
    }
}

/// An atomic on a buffer gives the old value, which is of type `A`, if that has a name.
pub(super) const OLD_VALUE: Piece = Later(|parser| {
    let old = parser.op.slots[A as usize].filter(|_| parser.op.named_results() > 0);
    parser.op.new.results.extend(old);
    Ok(())
});

/// Parentheses that later releases put round operands.
pub(super) const MAY_OPEN: Piece = Later(|parser| Ok(_ = parser.eat("(")));
pub(super) const MAY_CLOSE: Piece = Later(|parser| Ok(_ = parser.eat(")")));
