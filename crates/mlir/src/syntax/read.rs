//! Reads an operation by following the pieces of its syntax.

use super::piece::Piece;
use crate::ops::{Arity, Definition};
use crate::read::Parser;
use crate::{Attr, Diagnostic, Result};

/// Reads what follows the name of the pending operation.
pub(crate) fn read(parser: &mut Parser) -> Result<()> {
    let (kind, span) = (parser.op.new.kind, parser.op.new.span);
    let pieces = super::of(kind);
    if pieces.is_empty() {
        let cause = format!("`{}` has no custom syntax", kind.name());
        return Err(Diagnostic::new(span, cause, "write it in generic form"));
    }
    parser.pieces(pieces, kind.definition())
}

impl Parser<'_> {
    fn pieces(&mut self, pieces: &[Piece], definition: &Definition) -> Result<()> {
        for piece in pieces {
            match *piece {
                // With the commonest tokens known here, each is one comparison.
                Piece::Token(",") => self.expect(",")?,
                Piece::Token(":") => self.expect(":")?,
                Piece::Token(token) | Piece::Glued(token) => self.expect(token)?,
                Piece::Space => {}
                Piece::Operands => {
                    let start = self.op.uses.len();
                    match definition.operands[self.op.groups.len()].arity {
                        Arity::One | Arity::Optional => self.operand()?,
                        Arity::Many => self.operands()?,
                    }
                    self.end_group(start);
                }
                Piece::OperandTypes(group) => {
                    let start = self.op.groups[..group].iter().sum::<i64>() as usize;
                    self.operand_types(start, start + self.op.groups[group] as usize)?;
                }
                Piece::Attrs => {
                    let may_have_clauses = self.peek() == b'<' || self.peek().is_ascii_lowercase();
                    if may_have_clauses && matches!(self.op.new.kind.dialect(), "llvm" | "rocdl") {
                        self.llvm_clauses()?;
                    }
                    self.attrs()?;
                }
                Piece::KeywordAttrs => self.keyword_attrs()?,
                Piece::Type(slot) => self.op.slots[slot as usize] = Some(self.ty()?),
                Piece::FunctionType => self.function_type()?,
                Piece::Optional(inner) => self.optional(inner, definition)?,
                Piece::AnyOrder(clauses) => self.any_order(clauses, definition)?,
                Piece::Flag(keyword, name) => {
                    if self.eat(keyword) {
                        self.set_attr(name, Attr::UNIT);
                    }
                }
                Piece::Keyword(keywords) => self.keyword(keywords)?,
                Piece::Flags(keyword, name, dialect_name) => {
                    if self.eat(keyword) {
                        self.flags(name, dialect_name)?;
                    }
                }
                Piece::Integer(name, ty) => self.integer_attr(name, ty)?,
                Piece::Integers(name, ty) => self.integers(name, ty)?,
                Piece::Attribute(name) => {
                    let attr = self.attribute()?;
                    self.set_attr(name, attr);
                }
                Piece::Mixed(open, name, close) => self.mixed(open, name, close)?,
                Piece::Region => drop(self.region()?),
                Piece::Clauses(clauses) => self.clauses(clauses)?,
                Piece::With(parse) | Piece::Both(parse, ..) | Piece::Later(parse) => parse(self)?,
            }
        }
        Ok(())
    }

    fn optional(&mut self, pieces: &[Piece], definition: &Definition) -> Result<()> {
        let present = match pieces[0] {
            Piece::Token(token) | Piece::Glued(token) => self.sees(token),
            Piece::Keyword(keywords) => keywords.words.contains(&self.peek_word()),
            _ => self.sees_operand(),
        };
        if present {
            return self.pieces(pieces, definition);
        }
        let skipped = pieces.iter().filter(|piece| matches!(piece, Piece::Operands));
        self.op.groups.extend(skipped.map(|_| 0));
        Ok(())
    }

    /// Each clause starts with a keyword, and has at most one operand.
    fn any_order(&mut self, clauses: &[Piece], definition: &Definition) -> Result<()> {
        let (first_use, first_group) = (self.op.uses.len(), self.op.groups.len());
        let mut operands = vec![None; clauses.len()];
        while let Some(at) = (0..clauses.len()).find(|&at| match clauses[at] {
            Piece::Flag(keyword, _) | Piece::Optional(&[Piece::Token(keyword), ..]) => {
                operands[at].is_none() && self.sees(keyword)
            }
            _ => false,
        }) {
            self.pieces(&clauses[at..=at], definition)?;
            operands[at] = Some(self.op.uses.split_off(first_use));
            self.op.groups.truncate(first_group);
        }
        for (clause, operands) in clauses.iter().zip(operands) {
            let is_operand = |piece: &Piece| matches!(piece, Piece::Operands);
            if matches!(clause, Piece::Optional(pieces) if pieces.iter().any(is_operand)) {
                let start = self.op.uses.len();
                self.op.uses.extend(operands.into_iter().flatten());
                self.end_group(start);
            }
        }
        Ok(())
    }
}
