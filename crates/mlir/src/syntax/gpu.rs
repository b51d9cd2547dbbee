//! What runs on the device in `gpu` and `amdgpu`: ids, barriers, lane operations and raw buffers.

use super::later::{Holds, MAY_CLOSE, MAY_OPEN, OLD_VALUE};
use super::piece::prelude::*;

const UPPER_BOUND: Piece =
    Optional(&[Token("upper_bound"), Integer(key::UPPER_BOUND, Type::INDEX)]);
const UNIFORM: Piece = Flag("uniform", key::UNIFORM);

#[rustfmt::skip]
pub(super) const BARRIER: Syntax = &[
    Optional(&[Token("memfence"), Attribute(key::ADDRESS_SPACES)]),
    Optional(&[Token("scope"), Space, Token("<"), Keyword(BarrierScope::KEYWORDS), Token(">")]), Attrs,
];

pub(super) const BALLOT: Syntax = &[Operands, Attrs, COLON, TypeOf(A)];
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

const CHECK: Piece = Clauses(&[(key::BOUNDS_CHECK, Holds::Number(Type::I1))]);
const OFFSET: Piece = Clauses(&[(key::INDEX_OFFSET, Holds::Number(Type::I32))]);
const SGPR_OFFSET: Piece = Optional(&[Token("sgprOffset"), MAY_OPEN, Operands, MAY_CLOSE]);
const LATER_ATTRS: Piece = Later(|parser| parser.attrs());

#[rustfmt::skip]
pub(super) const BUFFER_LOAD: Syntax = &[
    CHECK, Attrs, Operands, OPEN, Operands, CLOSE,
    OFFSET, SGPR_OFFSET, LATER_ATTRS, COLON, TypeOf(B), Optional(&[COMMA, OperandTypes(1)]), ARROW, TypeOf(A),
];

#[rustfmt::skip]
pub(super) const BUFFER_WRITE: Syntax = &[
    CHECK, Attrs, Operands, ARROW, Operands, OPEN, Operands, CLOSE,
    OFFSET, SGPR_OFFSET, LATER_ATTRS, COLON, TypeOf(A), ARROW, TypeOf(B), Optional(&[COMMA, OperandTypes(2)]),
    OLD_VALUE,
];

#[rustfmt::skip]
pub(super) const BUFFER_CMPSWAP: Syntax = &[
    CHECK, Attrs, Operands, COMMA, Operands, ARROW, Operands, OPEN, Operands, CLOSE,
    OFFSET, SGPR_OFFSET, LATER_ATTRS, COLON, TypeOf(A), ARROW, TypeOf(B), Optional(&[COMMA, OperandTypes(3)]),
];

pub(super) const BUFFER_ATOMIC: Syntax = BUFFER_WRITE;
