//! Prints an operation by following the pieces of its syntax, as the reader does.

use super::piece::Piece;
use crate::ops::{Arity, Group, Slot, Ty, implied_size};
use crate::print::{CustomForms, Implied, Printer, is_default, uncovered};
use crate::{Attr, Ir, Name, Op, OpKind, Type};

pub(crate) const FORMS: CustomForms = CustomForms {
    exists: has_custom_form,
    print: |printer| printer.pieces(super::of(printer.ir.kind(printer.op()))),
    covers: |kind, name| is_covered(super::of(kind), name),
};

fn can_print(pieces: &[Piece]) -> bool {
    pieces.iter().all(|piece| match piece {
        Piece::With(_) => false,
        Piece::Optional(inner) | Piece::AnyOrder(inner) => can_print(inner),
        _ => true,
    })
}

/// Whether the table can print all of `op`. An operation with no syntax has only the generic form.
fn has_custom_form(ir: &Ir, op: Op) -> bool {
    let syntax = super::of(ir.kind(op));
    let has_dictionary =
        || syntax.iter().any(|piece| matches!(piece, Piece::Attrs | Piece::KeywordAttrs));
    // MLIR's syntax for this needs at least one index.
    let lacks_index =
        ir.kind(op) == OpKind::AmdgpuRawBufferAtomicCmpswap && ir.operand_group(op, 3).is_empty();
    ir.kind(op) != OpKind::Unknown
        && !lacks_index
        && !syntax.is_empty()
        && can_print(syntax)
        && (has_dictionary() || uncovered(ir, op, FORMS.covers).is_empty())
}

/// Whether the syntax has a place for this attribute outside the dictionary.
fn is_covered(pieces: &[Piece], name: Name) -> bool {
    pieces.iter().any(|piece| match *piece {
        Piece::Flag(_, key)
        | Piece::Flags(_, key, _)
        | Piece::Integer(key, _)
        | Piece::Integers(key, _)
        | Piece::Attribute(key)
        | Piece::Mixed(_, key, _) => key == name,
        Piece::Keyword(keywords) => keywords.key == name,
        Piece::Optional(inner) | Piece::AnyOrder(inner) => is_covered(inner, name),
        Piece::Both(.., keys) => keys.contains(&name),
        _ => false,
    })
}

impl Printer<'_> {
    fn pieces(&mut self, pieces: &[Piece]) {
        let (ir, op) = (self.ir, self.op());
        for piece in pieces {
            match *piece {
                Piece::Token(token) => self.token(token),
                Piece::Glued(token) => self.glued(token),
                Piece::Space => self.put(" "),
                Piece::Operands => {
                    let group = self.next_group();
                    self.space();
                    self.values(group);
                }
                Piece::OperandTypes(group) => {
                    self.space();
                    self.types_of(ir.operand_group(op, group));
                }
                Piece::Attrs => self.dictionary(" {"),
                Piece::KeywordAttrs => self.dictionary(" attributes {"),
                Piece::Type(slot) => {
                    self.space();
                    self.ty(slot_type(ir, op, slot));
                }
                Piece::FunctionType => {
                    self.space();
                    self.function_type(ir.operand_types(op), ir.result_types(op));
                }
                Piece::Optional(inner) if self.is_present(inner) => self.pieces(inner),
                Piece::Optional(inner) => {
                    for _ in inner.iter().filter(|piece| matches!(piece, Piece::Operands)) {
                        self.next_group();
                    }
                }
                Piece::AnyOrder(inner) => self.pieces(inner),
                Piece::Flag(keyword, name) if ir.has_attr(op, name) => self.token(keyword),
                Piece::Flag(..) => {}
                Piece::Keyword(keywords) => {
                    let position =
                        ir.attr(op, keywords.key).and_then(|attr| keywords.position(ir, attr));
                    self.space();
                    // Where the syntax needs a word that the operation may lack, the first is the default.
                    self.put(keywords.words[position.unwrap_or(0)]);
                }
                Piece::Flags(keyword, name, dialect_name) => {
                    if let Some(body) =
                        self.shown_attr(name).and_then(|attr| ir.dialect_body(attr, dialect_name))
                    {
                        self.token(keyword);
                        self.dialect_body(dialect_name, body);
                    }
                }
                Piece::Integer(name, ty) => {
                    self.space();
                    self.number(ir.int_attr(op, name).unwrap_or_default(), ty);
                }
                Piece::Integers(name, _) => {
                    self.space();
                    self.mixed("[", ir.ints_attr(op, name), &[], "]");
                }
                Piece::Attribute(name) => {
                    self.space();
                    self.attr(ir.attr(op, name).unwrap_or(Attr::UNIT));
                }
                Piece::Mixed(open, name, close) => {
                    let group = self.next_group();
                    // A list clings to the value that it indexes.
                    let last = self.last_word();
                    if !last.is_empty() && (!last.starts_with('%') || last.ends_with(']')) {
                        self.space();
                    }
                    self.mixed(open, ir.ints_attr(op, name), group, close);
                }
                Piece::Region => self.next_region(Implied::NOTHING),
                Piece::Both(_, print, _) => print(self),
                Piece::With(_) | Piece::Clauses(_) | Piece::Later(_) => {}
            }
        }
    }

    /// Optional pieces are there if the first thing that they show is.
    fn is_present(&self, pieces: &[Piece]) -> bool {
        let (ir, op) = (self.ir, self.op());
        let shows_attr = |piece: &Piece| {
            let covers = |name| is_covered(std::slice::from_ref(piece), name);
            ir.attrs(op).iter().any(|entry| covers(entry.name) && !is_default(ir, op, entry.name))
        };
        let decides = |piece: &Piece| match *piece {
            Piece::Token(_) | Piece::Glued(_) | Piece::Space => None,
            Piece::Optional(inner) => self.is_present(inner).then_some(true),
            Piece::AnyOrder(_) | Piece::Clauses(_) | Piece::Later(_) => None,
            Piece::Operands => Some(!self.peek_group().is_empty()),
            Piece::OperandTypes(group) => Some(!ir.operand_group(op, group).is_empty()),
            Piece::Type(_) | Piece::Both(_, _, []) => Some(!ir.results(op).is_empty()),
            _ => Some(shows_attr(piece)),
        };
        pieces.iter().find_map(decides).unwrap_or(false)
    }
}

/// The type of the first value that a slot stands for, or else of the result.
fn slot_type(ir: &Ir, op: Op, slot: Slot) -> Type {
    let definition = ir.kind(op).definition();
    let holds = |group: &Group| matches!(group.ty, Ty::Of(own) if own as usize == slot as usize);
    let operands = definition.operands.iter().enumerate().filter(|(_, group)| holds(group));
    let operand = operands.flat_map(|(position, _)| ir.operand_group(op, position)).next();
    let result = || {
        let position =
            definition.results.iter().position(|group| holds(group) && group.arity == Arity::One);
        let size = |before| implied_size(definition.results, before, ir.results(op).len());
        ir.result_types(op).nth((0..position.unwrap_or(0)).map(size).sum())
    };
    operand.map(|&value| ir.type_of(value)).or_else(result).unwrap_or(Type::INDEX)
}
