//! An operation in custom form: the parts that `syntax` prints it with, spaced by the rules of
//! MLIR's declarative formats.

use super::properties::{is_default, uncovered};
use super::{Implied, Printer};
use crate::{Attr, AttrKind, DYNAMIC, Ir, Name, Op, OpKind, Value};

/// Whether the custom syntax of an operation has a place for an attribute outside its dictionary.
pub(crate) type Covers = fn(OpKind, Name) -> bool;

/// What the printer needs to know of custom syntax.
#[derive(Clone, Copy)]
pub(crate) struct CustomForms {
    pub exists: fn(&Ir, Op) -> bool,
    /// Prints what follows the name.
    pub print: fn(&mut Printer),
    pub covers: Covers,
}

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

    /// The group that [`Printer::next_group`] would give.
    pub fn peek_group(&self) -> &'a [Value] {
        self.ir.operand_group(self.op(), self.cursor.groups)
    }

    /// What has been printed since the last space.
    pub fn last_word(&self) -> &str {
        self.text.rsplit(' ').next().unwrap_or_default()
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
        (self.forms.print)(self);
    }

    /// The attributes that the syntax has no place for, unless they are printed already.
    pub fn dictionary(&mut self, open: &str) {
        if !std::mem::replace(&mut self.cursor.has_dictionary, true) {
            self.entries(open, &uncovered(self.ir, self.op(), self.forms.covers), "}");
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
