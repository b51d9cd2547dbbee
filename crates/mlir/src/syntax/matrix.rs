//! The products of `amdgpu`, and the rarer ones of `rocdl`.

use super::later::Holds;
use super::piece::prelude::*;

/// `16x16x4`
const SHAPE: Piece = Both(
    |parser| {
        let sizes = parser.sizes::<3>()?;
        PRODUCT_SIZES
            .into_iter()
            .zip(sizes)
            .for_each(|(name, size)| parser.set(name, AttrKind::Int(size.into(), Type::I32)));
        Ok(())
    },
    |printer| {
        let [m, n, k] =
            PRODUCT_SIZES.map(|name| printer.ir.int_attr(printer.op(), name).unwrap_or(0));
        printer.token(&format!("{m}x{n}x{k}"));
    },
    &PRODUCT_SIZES,
);

const NUMBER: Holds = Holds::Number(Type::I32);

/// Only MLIR 22 must have it, and has it last.
const PATTERN: Piece = Both(
    |parser| parser.clauses(&[(key::BLGP, Holds::OneOf(LanePattern::KEYWORDS))]),
    |printer| {
        let pattern = printer.ir.word_attr(printer.op()).unwrap_or(LanePattern::None);
        write!(printer, " blgp =  {}", pattern.word());
    },
    &[key::BLGP],
);

#[rustfmt::skip]
pub(super) const MFMA: Syntax = &[
    Clauses(&[(key::BLOCKS, NUMBER)]), SHAPE, Operands, Token("*"), Operands, Token("+"), Operands,
    Clauses(&[
        (key::ABID, NUMBER), (key::CBSZ, NUMBER), (key::BLGP, Holds::OneOf(LanePattern::KEYWORDS)),
        (key::REDUCE_PRECISION, Holds::Nothing), (key::NEGATE_A, Holds::Nothing),
        (key::NEGATE_B, Holds::Nothing), (key::NEGATE_C, Holds::Nothing),
    ]),
    Attrs, PATTERN, COLON, TypeOf(A), COMMA, TypeOf(B), COMMA, TypeOf(C),
];

#[rustfmt::skip]
pub(super) const WMMA: Syntax = &[
    SHAPE, Operands, Token("*"), Operands, Token("+"), Operands,
    Clauses(&[
        (key::SUBWORD_OFFSET, NUMBER), (key::UNSIGNED_A, Holds::Nothing),
        (key::UNSIGNED_B, Holds::Nothing), (key::CLAMP, Holds::Nothing),
    ]),
    Attrs, COLON, TypeOf(A), COMMA, TypeOf(B), COMMA, TypeOf(C),
];

#[rustfmt::skip]
pub(super) const SPARSE_MFMA: Syntax = &[
    SHAPE, Operands, Token("*"), Operands, Token("+"), Operands,
    Token("sparse"), Token("("), Operands, COLON, TypeOf(D), Token(")"),
    Clauses(&[(key::CBSZ, NUMBER), (key::ABID, NUMBER)]),
    Attrs, COLON, TypeOf(A), COMMA, TypeOf(B), COMMA, TypeOf(C),
];

const SCALE_BYTES: [crate::Name; 2] = [key::SCALES_IDX_A, key::SCALES_IDX_B];

/// `(%scale[0] * %a) * (%scale[1] * %b) + %c`, whose operands are in another order.
fn scaled_operands(parser: &mut Parser) -> Result<()> {
    for (byte, after) in SCALE_BYTES.into_iter().zip(["*", "+"]) {
        parser.expect("(")?;
        parser.operand()?;
        parser.expect("[")?;
        parser.integer_attr(byte, Type::I32)?;
        parser.expect("]")?;
        parser.expect("*")?;
        parser.operand()?;
        parser.expect(")")?;
        parser.expect(after)?;
    }
    parser.operand()?;
    for (i, j) in [(0, 1), (1, 3), (2, 4)] {
        parser.op.uses.swap(i, j);
    }
    parser.op.groups.extend([1; 5]);
    Ok(())
}

fn show_scaled_operands(printer: &mut crate::print::Printer) {
    let (ir, op) = (printer.ir, printer.op());
    for (i, after) in [") *", ") +"].into_iter().enumerate() {
        printer.put(" (");
        printer.values(ir.operand_group(op, 3 + i));
        write!(printer, "[{}] * ", ir.int_attr(op, SCALE_BYTES[i]).unwrap_or(0));
        printer.values(ir.operand_group(op, i));
        printer.put(after);
    }
    printer.put(" ");
    printer.values(ir.operand_group(op, 2));
}

#[rustfmt::skip]
pub(super) const SCALED_MFMA: Syntax = &[
    SHAPE, Both(scaled_operands, show_scaled_operands, &SCALE_BYTES), Attrs, COLON,
    OperandTypes(3), COMMA, TypeOf(A), COMMA, OperandTypes(4), COMMA, TypeOf(B), COMMA, TypeOf(C),
];

#[rustfmt::skip]
pub(super) const SCALED_INTRINSIC: Syntax = &[
    Both(
        |parser| parser.operands_then(&[key::CBSZ, key::BLGP, key::OPSEL_A, key::OPSEL_B]),
        show::llvm::all_operands,
        &[],
    ),
    Attrs, COLON, FunctionType,
];
pub(super) const SWMMAC: Syntax = super::intrinsics::WMMA;
pub(super) const SWMMAC_INTS: Syntax = SWMMAC;

/// As `amdgpu.wmma`, without the shape.
pub(super) const DOT: Syntax = WMMA.split_at(1).1;
