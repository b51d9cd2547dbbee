//! What runs on the device in `gpu` and `amdgpu`: ids, barriers, lane operations and raw buffers.

use super::piece::prelude::*;

const UPPER_BOUND: Piece =
    Optional(&[Token("upper_bound"), Integer(key::UPPER_BOUND, Type::INDEX)]);
const UNIFORM: Piece = Flag("uniform", key::UNIFORM);

pub(super) const BARRIER: Syntax = PLAIN;
pub(super) const DYNAMIC_SHARED_MEMORY: Syntax = &[Attrs, COLON, TypeOf(A)];
pub(super) const LANE_ID: Syntax = &[UPPER_BOUND, Attrs];
pub(super) const SUBGROUP_ID: Syntax = &[UPPER_BOUND, Attrs, COLON, Token("index")];
pub(super) const DIMENSION: Syntax = &[Space, Keyword(Dimension::KEYWORDS), UPPER_BOUND, Attrs];

#[rustfmt::skip]
pub(super) const SHUFFLE: Syntax = &[
    Space, Keyword(ShuffleMode::KEYWORDS), Operands, COMMA, Operands, COMMA, Operands, Attrs, COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const ROTATE: Syntax = &[
    Operands, COMMA, Integer(key::OFFSET, Type::I32), COMMA, Integer(key::WIDTH, Type::I32), Attrs,
    COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const SUBGROUP_BROADCAST: Syntax = &[
    Operands, COMMA, Space, Keyword(BroadcastKind::KEYWORDS), Optional(&[Operands]), Attrs, COLON, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const SUBGROUP_REDUCE: Syntax = &[
    Space, Keyword(GpuReduction::KEYWORDS), Operands, UNIFORM,
    Optional(&[
        Token("cluster"), Token("("), Token("size"), Token("="), Integer(key::CLUSTER_SIZE, Type::I32),
        Optional(&[COMMA, Token("stride"), Token("="), Integer(key::CLUSTER_STRIDE, Type::I32)]),
        Token(")"),
    ]),
    Attrs, COLON, FunctionType,
];

#[rustfmt::skip]
pub(super) const ALL_REDUCE: Syntax = &[
    Space, Optional(&[Keyword(GpuReduction::KEYWORDS)]), Operands, UNIFORM, Piece::Region, Attrs, COLON, FunctionType,
];

const SGPR_OFFSET: Piece = Optional(&[Token("sgprOffset"), Operands]);

#[rustfmt::skip]
pub(super) const BUFFER_LOAD: Syntax = &[
    Attrs, Operands, OPEN, Operands, CLOSE, SGPR_OFFSET,
    COLON, TypeOf(B), Optional(&[COMMA, OperandTypes(1)]), ARROW, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const BUFFER_WRITE: Syntax = &[
    Attrs, Operands, ARROW, Operands, OPEN, Operands, CLOSE, SGPR_OFFSET,
    COLON, TypeOf(A), ARROW, TypeOf(B), Optional(&[COMMA, OperandTypes(2)]),
];

#[rustfmt::skip]
pub(super) const BUFFER_CMPSWAP: Syntax = &[
    Attrs, Operands, COMMA, Operands, ARROW, Operands, OPEN, Operands, CLOSE, SGPR_OFFSET,
    COLON, TypeOf(A), ARROW, TypeOf(B), Optional(&[COMMA, OperandTypes(3)]),
];
