//! The operations of `amdgpu` and `rocdl` that copy to LDS, read it transposed, or swap rows of lanes.

use super::later::Holds;
use super::piece::prelude::*;
use crate::print::Printer;

#[rustfmt::skip]
pub(super) const GATHER: Syntax = &[
    Flag("async", key::ASYNC), Operands, OPEN, Operands, CLOSE, COMMA, Operands, OPEN, Operands, CLOSE,
    Attrs, COLON, Attribute(key::TRANSFER_TYPE), COMMA, TypeOf(A), COMMA, TypeOf(B),
];

pub(super) const TRANSPOSE_LOAD: Syntax =
    &[Operands, OPEN, Operands, CLOSE, Attrs, COLON, TypeOf(A), ARROW, TypeOf(B)];

#[rustfmt::skip]
pub(super) const PERMLANE_SWAP: Syntax = &[
    Operands, Integer(key::ROW_LENGTH, Type::I32),
    Clauses(&[(key::FETCH_INACTIVE, Holds::Number(Type::I1)), (key::DPP_BOUND_CTRL, Holds::Number(Type::I1))]),
    Attrs, COLON, TypeOf(A),
];

/// The type of the first operand, which may be written as `<3>`.
const POINTER: Piece = Both(
    |parser| {
        parser.op.slots[A as usize] = Some(parser.pointer_type()?);
        Ok(())
    },
    |printer| {
        let ty = printer.ir.operand_type(printer.op(), 0);
        printer.space();
        match printer.ir.pointer_space(ty) {
            Some(space @ 1..) => write!(printer, "<{space}>"),
            _ => printer.ty(ty),
        }
    },
    &[],
);

/// The types that the text leaves unsaid: a pointer to `space` first, if there is one, then one to LDS.
fn imply_pointers(parser: &mut Parser, space: Option<u32>) -> Result<()> {
    if let Some(space) = space {
        parser.op.slots[A as usize] = Some(parser.ir.pointer_type(space));
    }
    parser.op.slots[B as usize] = Some(parser.ir.pointer_type(3));
    Ok(())
}

const POLICY: Piece = Both(|parser| parser.immediate(key::AUX, ""), show_policy, &[key::AUX]);

fn show_policy(printer: &mut Printer) {
    let policy = printer.ir.int_attr(printer.op(), key::AUX).unwrap_or(0);
    printer.space();
    write!(printer, "{policy}");
}

macro_rules! copy {
    ($($types:expr),*) => {
        &[
            Operands, COMMA, Operands, COMMA, Integer(key::SIZE, Type::I32), COMMA,
            Integer(key::OFFSET, Type::I32), COMMA, POLICY, Attrs, $($types),*
        ]
    };
}

pub(super) const COPY: Syntax =
    copy!(COLON, POINTER, Both(|parser| imply_pointers(parser, None), show::nothing, &[]));
pub(super) const ASYNC_COPY: Syntax = copy!(COLON, TypeOf(A), COMMA, TypeOf(B));
pub(super) const GLOBAL_COPY: Syntax =
    copy!(Both(|parser| imply_pointers(parser, Some(1)), show::nothing, &[]));

pub(super) const BUFFER_COPY: Syntax =
    &[Both(buffer_operands, show::llvm::all_operands, &[]), Attrs];

fn buffer_operands(parser: &mut Parser) -> Result<()> {
    parser.operands_then(&[key::AUX])?;
    parser.op.groups.resize(parser.op.uses.len(), 1);
    imply_pointers(parser, Some(DESCRIPTOR_SPACE))
}

pub(super) const TRANSPOSING_READ: Syntax = &[Operands, Attrs, COLON, POINTER, ARROW, TypeOf(B)];

#[rustfmt::skip]
pub(super) const SWAP: Syntax = &[
    Attrs, Operands, COMMA, Operands, COMMA, Integer(key::FI, Type::I1), COMMA,
    Integer(key::BOUND_CONTROL, Type::I1), COLON, Token("("), OperandTypes(0), COMMA, OperandTypes(1),
    Token(")"), ARROW, Both(two_words, |printer| printer.token("<(i32, i32)>"), &[]),
];

/// The result of a swap, which may be written without `!llvm.struct`.
fn two_words(parser: &mut Parser) -> Result<()> {
    parser.op.slots[A as usize] = Some(if parser.sees("<") {
        let mut fields = Vec::new();
        parser.expect("<")?;
        parser.list("(", ")", |parser| parser.ty().map(|field| fields.push(field)))?;
        parser.expect(">")?;
        parser.ir.literal_struct(&fields)
    } else {
        parser.ty()?
    });
    Ok(())
}
