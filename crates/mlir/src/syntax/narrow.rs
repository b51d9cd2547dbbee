//! The conversions of narrow floats.

use super::arith::FASTMATH;
use super::piece::prelude::*;
use crate::Name;
use crate::print::Printer;

const TO: Piece = Token("to");

#[rustfmt::skip]
pub(super) const SCALING_EXTEND: Syntax =
    &[Operands, COMMA, Operands, FASTMATH, Attrs, COLON, TypeOf(A), COMMA, TypeOf(B), TO, TypeOf(C)];
#[rustfmt::skip]
pub(super) const SCALING_TRUNCATE: Syntax = &[
    Operands, COMMA, Operands, Optional(&[Keyword(RoundingMode::KEYWORDS)]), FASTMATH, Attrs,
    COLON, TypeOf(A), COMMA, TypeOf(B), TO, TypeOf(C),
];

const INDEX: Piece = Integer(key::PACKED_INDEX, Type::I32);

/// The next group of operands, or `undef` for none.
const OR_UNDEF: Piece = Both(
    |parser| {
        let start = parser.op.uses.len();
        if !parser.eat("undef") {
            parser.operand()?;
        }
        parser.end_group(start);
        Ok(())
    },
    |printer| match printer.next_group() {
        [] => printer.token("undef"),
        group => {
            printer.space();
            printer.values(group);
        }
    },
    &[],
);
const OLD_TYPE: Piece = Optional(&[Token("into"), OperandTypes(2)]);

pub(super) const EXTEND: Syntax =
    &[Attrs, Operands, OPEN, INDEX, CLOSE, COLON, TypeOf(A), TO, TypeOf(B)];
#[rustfmt::skip]
pub(super) const SCALED_EXTEND: Syntax =
    &[Attrs, Operands, OPEN, INDEX, CLOSE, COMMA, Operands, COLON, TypeOf(A), TO, TypeOf(B)];
#[rustfmt::skip]
pub(super) const TRUNCATE: Syntax = &[
    Attrs, Operands, COMMA, OR_UNDEF, Token("into"), OR_UNDEF,
    OPEN, Token("word"), Integer(key::WORD_INDEX, Type::I32), CLOSE,
    COLON, OperandTypes(0), TO, TypeOf(B), OLD_TYPE,
];
#[rustfmt::skip]
pub(super) const STOCHASTIC: Syntax = &[
    Attrs, Operands, Token("+"), Operands, Token("into"), OR_UNDEF,
    OPEN, Integer(key::STORE_INDEX, Type::I32), CLOSE, COLON, OperandTypes(0), TO, TypeOf(B), OLD_TYPE,
];

/// `into %old[0], %scale`. The scale is the earlier operand.
const OLD_THEN_SCALE: Piece = Both(
    |parser| {
        let has_old = !parser.eat("undef");
        if has_old {
            parser.operand()?;
        }
        selector(parser, key::PACKED_INDEX)?;
        parser.expect(",")?;
        parser.operand()?;
        parser.op.uses[1..].reverse();
        parser.op.groups.extend([1, has_old.into()]);
        Ok(())
    },
    |printer| {
        let [scale, old] = [printer.next_group(), printer.next_group()];
        printer.put(if old.is_empty() { " undef" } else { " " });
        printer.values(old);
        show_selector(printer, key::PACKED_INDEX);
        printer.put(", ");
        printer.values(scale);
    },
    &[key::PACKED_INDEX],
);
pub(super) const SCALED_TRUNCATE: Syntax =
    &[Attrs, Operands, Token("into"), OLD_THEN_SCALE, COLON, TypeOf(A), TO, TypeOf(B), OLD_TYPE];

fn selector_type(name: Name) -> Type {
    let is_half = [key::WORD_SEL, key::SRC_LO_HI_SEL, key::DST_LO_HI_SEL].contains(&name);
    if is_half { Type::I1 } else { Type::I32 }
}

fn selector(parser: &mut Parser, name: Name) -> Result<()> {
    parser.expect("[")?;
    parser.integer_attr(name, selector_type(name))?;
    parser.expect("]")
}

fn show_selector(printer: &mut Printer, name: Name) {
    printer.put("[");
    printer.number(printer.ir.int_attr(printer.op(), name).unwrap_or(0), selector_type(name));
    printer.put("]");
}

/// `%a[0], %scale -> %old[true]`, whose types follow from the name of the operation.
fn recode(parser: &mut Parser) -> Result<()> {
    let kind = parser.op.new.kind;
    let (recode, mut selectors) = (recode_of(kind), kind.own_attrs());
    let (shapes, old, _) = recode_operands(recode);
    let count = shapes.len();
    for (i, (element, length)) in shapes.into_iter().chain(old).enumerate() {
        if i > 0 {
            parser.expect(if i == count { "->" } else { "," })?;
        }
        parser.operand()?;
        let vector = TypeKind::Vector(parser.ir.intern_ints(&[length]), element);
        parser.op.uses[i].ty =
            Some(if length == 1 { element } else { parser.ir.intern_type(vector) });
        if let Some(name) =
            (i == count || i == 0 && !recode.narrows()).then(|| selectors.next()).flatten()
        {
            selector(parser, name)?;
        }
    }
    if recode.is_scaled && old.is_some() {
        parser.op.uses.rotate_right(1);
    }
    parser.end_group(0);
    Ok(())
}

fn show_recode(printer: &mut Printer) {
    let (ir, op) = (printer.ir, printer.op());
    let (recode, mut selectors) = (recode_of(ir.kind(op)), ir.kind(op).own_attrs());
    let (count, mut operands) = (recode_operands(recode).0.len(), ir.operands(op).to_vec());
    if recode.is_scaled && operands.len() > count {
        operands.rotate_left(1);
    }
    for (i, operand) in operands.into_iter().enumerate() {
        printer.put(if i == count {
            " -> "
        } else if i > 0 {
            ", "
        } else {
            " "
        });
        printer.values(&[operand]);
        if let Some(name) =
            (i == count || i == 0 && !recode.narrows()).then(|| selectors.next()).flatten()
        {
            show_selector(printer, name);
        }
    }
}

#[rustfmt::skip]
const SELECTORS: &[Name] = &[
    key::BYTE_SEL, key::WORD_SEL, key::SRC_SEL_INDEX, key::SRC_LO_HI_SEL, key::DST_SEL_INDEX, key::DST_LO_HI_SEL,
];

pub(super) const BLOCK: Syntax = &[Attrs, Both(recode, show_recode, SELECTORS), COLON, TypeOf(A)];
pub(super) const BY_BYTE: Syntax = BLOCK;
pub(super) const BY_WORD: Syntax = BLOCK;
pub(super) const FROM_BYTE: Syntax = BLOCK;
pub(super) const FROM_HALF: Syntax = BLOCK;
pub(super) const INTO_BYTE: Syntax = BLOCK;
pub(super) const INTO_HALF: Syntax = BLOCK;
pub(super) const INTO_HALF_OF_FLOATS: Syntax = BLOCK;
