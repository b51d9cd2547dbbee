//! Custom syntax: follows the pieces of an operation's row in the table, as the reader does, and
//! spaces them by the rules of MLIR's declarative formats.

use super::properties::{is_covered, is_default, uncovered};
use super::{Implied, Printer};
use crate::ops::{Arity, Group, Piece, Slot, Ty, implied_size};
use crate::{Attr, AttrKind, DYNAMIC, Ir, Name, Op, OpKind, Type, Value};

/// How far the syntax of an operation has been printed.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub op: Op,
    groups: usize,
    regions: usize,
    has_dictionary: bool,
    after_opening: bool,
    after_punctuation: bool,
}

impl Cursor {
    pub fn at(op: Op) -> Cursor {
        Cursor {
            op,
            groups: 0,
            regions: 0,
            has_dictionary: false,
            after_opening: false,
            after_punctuation: false,
        }
    }
}

fn can_print(pieces: &[Piece]) -> bool {
    pieces.iter().all(|piece| match piece {
        Piece::With(_) => false,
        Piece::Optional(inner) | Piece::AnyOrder(inner) => can_print(inner),
        _ => true,
    })
}

/// Whether the table can print all of `op`. An operation with no syntax has only the generic form.
pub(super) fn has_custom_form(ir: &Ir, op: Op) -> bool {
    let syntax = ir.kind(op).definition().syntax;
    let has_dictionary =
        || syntax.iter().any(|piece| matches!(piece, Piece::Attrs | Piece::KeywordAttrs));
    // MLIR's syntax for this needs at least one index.
    let lacks_index =
        ir.kind(op) == OpKind::AmdgpuRawBufferAtomicCmpswap && ir.operand_group(op, 3).is_empty();
    ir.kind(op) != OpKind::Unknown
        && !lacks_index
        && !syntax.is_empty()
        && can_print(syntax)
        && (has_dictionary() || uncovered(ir, op).is_empty())
}

impl<'a> Printer<'a> {
    /// The operation that is being printed.
    pub fn op(&self) -> Op {
        self.cursor.op
    }

    /// One of its attributes, unless that is absent or has its default.
    pub fn shown_attr(&self, name: Name) -> Option<Attr> {
        self.ir.attr(self.op(), name).filter(|_| !is_default(self.ir, self.op(), name))
    }

    /// Its next group of operands.
    pub fn next_group(&mut self) -> &'a [Value] {
        self.cursor.groups += 1;
        self.ir.operand_group(self.op(), self.cursor.groups - 1)
    }

    /// Its next region, after a space.
    pub fn next_region(&mut self, implied: Implied) {
        self.space();
        self.cursor.regions += 1;
        self.region(self.ir.regions(self.op())[self.cursor.regions - 1], implied);
    }

    /// The space before anything that is not a token.
    pub fn space(&mut self) {
        if !self.cursor.after_opening {
            self.put(" ");
        }
        (self.cursor.after_opening, self.cursor.after_punctuation) = (false, false);
    }

    /// Punctuation or a keyword, with a space before it where MLIR has one.
    pub fn token(&mut self, token: &str) {
        let clings = if self.cursor.after_punctuation { ">)}]," } else { "<>(){}[]," };
        if !(self.cursor.after_opening || token.len() == 1 && clings.contains(token)) {
            self.put(" ");
        }
        self.glued(token);
    }

    /// A token with no space before it.
    pub fn glued(&mut self, token: &str) {
        self.put(token);
        self.cursor.after_opening = matches!(token, "<" | "(" | "{" | "[");
        self.cursor.after_punctuation =
            !token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    }

    pub(super) fn custom_operation(&mut self, op: Op) {
        let name = self.ir.op_name(op);
        let short = name
            .split_once('.')
            .filter(|&(dialect, rest)| dialect == self.default_dialect && !rest.contains('.'));
        self.put(short.map_or(name, |(_, rest)| rest));
        self.pieces(self.ir.kind(op).definition().syntax);
    }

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
                    self.cursor.groups +=
                        inner.iter().filter(|piece| matches!(piece, Piece::Operands)).count();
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
                    let last = self.text.rsplit(' ').next().unwrap_or_default();
                    if !last.is_empty() && (!last.starts_with('%') || last.ends_with(']')) {
                        self.space();
                    }
                    self.mixed(open, ir.ints_attr(op, name), group, close);
                }
                Piece::Region => self.next_region(Implied::NOTHING),
                Piece::Both(_, print, _) => print(self),
                Piece::With(_) => {}
            }
        }
    }

    fn dictionary(&mut self, open: &str) {
        if !std::mem::replace(&mut self.cursor.has_dictionary, true) {
            self.entries(open, &uncovered(self.ir, self.op()), "}");
        }
    }

    /// Constants, with the next of `values` in place of each that is dynamic.
    pub fn mixed(&mut self, open: &str, ints: &[i64], values: &[Value], close: &str) {
        let mut values = values.iter();
        self.put(open);
        self.commas(ints, |printer, &int| {
            match (int == DYNAMIC).then(|| values.next()).flatten() {
                Some(&value) => printer.value(value),
                None => write!(printer, "{int}"),
            }
        });
        self.put(close);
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
            Piece::AnyOrder(_) => None,
            Piece::Operands => Some(!ir.operand_group(op, self.cursor.groups).is_empty()),
            Piece::OperandTypes(group) => Some(!ir.operand_group(op, group).is_empty()),
            Piece::Type(_) | Piece::Both(_, _, []) => Some(!ir.results(op).is_empty()),
            _ => Some(shows_attr(piece)),
        };
        pieces.iter().find_map(decides).unwrap_or(false)
    }

    /// The body of a dialect's attribute in angle brackets, where the syntax implies its name.
    pub fn stripped_attr(&mut self, name: Name) {
        let attr = self.ir.attr(self.op(), name).unwrap_or(Attr::UNIT);
        self.space();
        match *self.ir.attr_kind(attr) {
            AttrKind::Dialect { name, body: Some(body), .. } => {
                self.dialect_body(self.ir.text(name), self.ir.text(body));
            }
            _ => self.attr(attr),
        }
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
