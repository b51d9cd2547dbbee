//! The operations that stand for one of LLVM's intrinsics: `llvm.intr` and the `rocdl` dialect.
//!
//! An integer attribute that a row needs is an argument of the intrinsic, after the operands.

use super::arith;
use super::definition::prelude::*;
use super::llvm::{FASTMATH_RULE, NO_BUNDLES, NULLARY};
use crate::Value;

const SAME: Group = one(Of(A));
const ANY: Group = one(Any);
const WORD: Group = one(I32);

pub(super) const INT_1: Definition = Definition { operands: &[SAME], ..arith::INT_INTRINSIC };
pub(super) const INT_3: Definition = Definition { operands: &[SAME; 3], ..INT_1 };
pub(super) const FLOAT_1: Definition = Definition { operands: &[SAME], ..arith::FLOAT_INTRINSIC };
pub(super) const FLOAT_3: Definition = Definition { operands: &[SAME; 3], ..FLOAT_1 };
pub(super) const SCALE: Definition = Definition { operands: &[SAME, ANY], ..FLOAT_1 };
/// From floats to another type.
pub(super) const FROM_FLOAT: Definition = Definition { results: &[ANY], ..FLOAT_1 };
pub(super) const TO_INTEGER: Definition = Definition { attrs: &[], ..FROM_FLOAT };
pub(super) const THREE_WAY: Definition = Definition { results: &[ANY], ..arith::INT_INTRINSIC };
pub(super) const WITH_OVERFLOW: Definition = THREE_WAY;

pub(super) const COUNT_ZEROS: Definition =
    Definition { attrs: &[Needs(key::IS_ZERO_POISON, Bool)], ..INT_1 };
pub(super) const ABS: Definition =
    Definition { attrs: &[Needs(key::IS_INT_MIN_POISON, Bool)], ..COUNT_ZEROS };
pub(super) const CLASSIFY: Definition =
    Definition { attrs: &[Needs(key::BIT, INT32)], ..arith::CLASSIFY };

pub(super) const REDUCE_INTS: Definition =
    Definition { results: &[one(ElementOf(A))], classes: &[Vector], ..INT_1 };
pub(super) const REDUCE_FLOATS: Definition =
    Definition { results: &[one(ElementOf(A))], classes: &[FloatVector], ..FLOAT_1 };
pub(super) const REDUCE_FROM: Definition =
    Definition { operands: &[one(ElementOf(A)), SAME], attrs: &[FASTMATH_RULE], ..REDUCE_FLOATS };
pub(super) const INTERLEAVE: Definition = Definition { classes: &[Vector], ..WITH_OVERFLOW };
pub(super) const DEINTERLEAVE: Definition = Definition { operands: &[SAME], ..INTERLEAVE };

pub(super) const MEMORY: Definition =
    Definition { operands: &[ANY; 3], attrs: &[Needs(key::IS_VOLATILE, Bool)], ..PLAIN };

pub(super) const MASKED_LOAD: Definition = Definition {
    operands: &[ANY, ANY, maybe(Any)],
    results: &[ANY],
    attrs: &[May(key::ALIGNMENT, Int)],
    ..PLAIN
};

pub(super) const MASKED_STORE: Definition =
    Definition { operands: &[ANY; 3], results: &[], ..MASKED_LOAD };

pub(super) const CONSUME: Definition =
    Definition { operands: &[SAME], classes: &[Pointer], ..PLAIN };
pub(super) const ASSUME: Definition = Definition {
    operands: &[one(I1), many(Any)],
    attrs: &[NO_BUNDLES, May(key::OP_BUNDLE_TAGS, AnyAttr)],
    check: Some(|ir, op| {
        let remedy = "give each a tag and a size";
        require(
            ir,
            op,
            ir.bundles(op).is_some(),
            "has bundles that do not fit its operands",
            remedy,
        )
    }),
    ..PLAIN
};

impl Ir {
    /// The tag and the operands of each bundle of an `llvm.intr.assume`.
    pub fn bundles(&self, op: Op) -> Option<Vec<(&[u8], &[Value])>> {
        let tags =
            self.attr(op, key::OP_BUNDLE_TAGS).map_or(Some(&[][..]), |it| self.as_array(it))?;
        let (sizes, mut rest) =
            (self.ints_attr(op, key::OP_BUNDLE_SIZES), self.operand_group(op, 1));
        let bundle = |(&tag, &size): (_, &i64)| {
            Some((self.as_bytes(tag)?, rest.split_off(..usize::try_from(size).ok()?)?))
        };
        let bundles = tags.iter().zip(sizes).map(bundle).collect::<Option<_>>();
        bundles.filter(|_| tags.len() == sizes.len() && rest.is_empty())
    }
}

pub(super) const ID: Definition = Definition {
    classes: &[IntLike],
    attrs: &[May(key::RANGE, AnyAttr)],
    check: Some(check_range),
    ..NULLARY
};

fn check_range(ir: &Ir, op: Op) -> Result<()> {
    let Some(range) = ir.attr(op, key::RANGE) else { return Ok(()) };
    let body = ir.dialect_body(range, "llvm.constant_range").unwrap_or_default();
    let fits = match flag_words(body).collect::<Vec<_>>()[..] {
        [ty, from, to] => {
            ty.strip_prefix('i').and_then(|bits| bits.parse::<u32>().ok()).is_some_and(|bits| {
                let end = 1i128 << bits.min(64);
                [from, to]
                    .iter()
                    .all(|bound| bound.parse().is_ok_and(|it: i128| (-end / 2..end).contains(&it)))
            })
        }
        _ => false,
    };
    require(ir, op, fits, "has a wrong attribute `range`", "write one such as `<i32, 0, 64>`")
}

const PAIR: Definition = Definition {
    operands: &[ANY; 2],
    results: &[ANY],
    attrs: &[May(key::ARG_ATTRS, Dictionaries), May(key::RES_ATTRS, Dictionaries)],
    ..PLAIN
};
pub(super) const WORD_PAIR: Definition =
    Definition { operands: &[WORD; 2], results: &[WORD], ..PAIR };
pub(super) const READ_LANE: Definition =
    Definition { operands: &[SAME, WORD], results: &[SAME], classes: &[Anything], ..PAIR };
pub(super) const MFMA: Definition = Definition { operands: &[ANY; 6], ..PAIR };
pub(super) const WMMA: Definition =
    Definition { operands: &[ANY; 3], check: Some(check_wmma), ..PAIR };

/// The name says which elements the sum and the factors have. `bf16` and smaller ones go in integers.
fn check_wmma(ir: &Ir, op: Op) -> Result<()> {
    let Some(name) = ir.kind(op).name().strip_prefix("rocdl.wmma.") else { return Ok(()) };
    let (sum, factor) = (name.split('.').next(), name.rsplit('.').next());
    let types = ir.operand_types(op).chain(ir.result_types(op));
    types.zip([factor, factor, sum, sum]).try_for_each(|(ty, named)| {
        let (fits, wanted) = match named {
            Some("f32") => (ir.element(ty) == Type::F32, "`f32`"),
            Some("f16") => (ir.element(ty) == Type::F16, "`f16`"),
            _ => (ir.is_int(ir.element(ty)), "integers"),
        };
        if fits {
            return Ok(());
        }
        fail(
            ir,
            op,
            &format!("cannot take `{}`", ir.show_type(ty)),
            &format!("give it {wanted} there"),
        )
    })
}

pub(super) const WMMA_HALVES: Definition =
    Definition { attrs: &[Defaults(key::OPSEL, Bool, "false")], ..WMMA };
#[rustfmt::skip]
pub(super) const WMMA_INTS: Definition = Definition {
    attrs: &[Defaults(key::SIGN_A, Bool, "false"), Defaults(key::SIGN_B, Bool, "false"), Defaults(key::CLAMP, Bool, "false")],
    ..WMMA
};

pub(super) const FIRST_LANE: Definition = super::llvm::FREEZE;
pub(super) const BALLOT: Definition =
    Definition { operands: &[one(I1)], classes: &[IntLike], ..FIRST_LANE };
pub(super) const MEDIAN: Definition = Definition { classes: &[FloatLike], ..super::vector::FMA };
pub(super) const APPROXIMATE: Definition = Definition { classes: &[FloatScalar], ..FIRST_LANE };

#[rustfmt::skip]
pub(super) const UPDATE_DPP: Definition = Definition {
    operands: &[SAME; 2],
    attrs: &[Needs(key::DPP_CTRL, INT32), Needs(key::ROW_MASK, INT32), Needs(key::BANK_MASK, INT32), Needs(key::BOUND_CTRL, Bool)],
    ..FIRST_LANE
};

pub(super) const PERMLANE: Definition = Definition {
    operands: &[SAME, SAME, one(Of(B)), one(Of(B))],
    classes: &[Anything, IntLike],
    attrs: &[Needs(key::FI, Bool), Needs(key::BOUND_CONTROL, Bool)],
    ..FIRST_LANE
};

pub(super) const MAKE_BUFFER: Definition = Definition {
    operands: &[SAME, one(Is(Type::I16)), one(Is(Type::I64)), WORD],
    results: &[one(Of(B))],
    classes: &[Pointer, Pointer],
    ..PLAIN
};

/// The address space of a buffer's descriptor.
pub const DESCRIPTOR_SPACE: u32 = 8;

pub(super) const BUFFER_LOAD: Definition = Definition {
    operands: &[one(Of(B)), WORD, WORD, WORD],
    results: &[SAME],
    classes: &[Anything, BufferDescriptor],
    ..PLAIN
};
pub(super) const BUFFER_WRITE: Definition =
    Definition { operands: &[SAME, one(Of(B)), WORD, WORD, WORD], results: &[], ..BUFFER_LOAD };
pub(super) const BUFFER_CMPSWAP: Definition =
    Definition { operands: &[SAME, SAME, one(Of(B)), WORD, WORD, WORD], ..BUFFER_LOAD };

pub(super) const BUFFER_ATOMIC: Definition =
    Definition { results: &[maybe(Of(A))], ..BUFFER_WRITE };
pub(super) const SCALAR_LOAD: Definition =
    Definition { operands: &[one(Of(B)), WORD, WORD], ..BUFFER_LOAD };
pub(super) const WORDS_LOAD: Definition =
    Definition { classes: &[Anything, Vector], ..BUFFER_LOAD };
pub(super) const WORDS_WRITE: Definition =
    Definition { classes: &[Anything, Vector], ..BUFFER_WRITE };
pub(super) const WORDS_ATOMIC: Definition =
    Definition { classes: &[Anything, Vector], ..BUFFER_ATOMIC };
pub(super) const WORDS_CMPSWAP: Definition =
    Definition { classes: &[Anything, Vector], ..BUFFER_CMPSWAP };
pub(super) const PACK: Definition = Definition { operands: &[one(Is(Type::F32)); 2], ..NULLARY };
pub(super) const DOT: Definition =
    Definition { attrs: &[Defaults(key::CLAMP, Bool, "false")], ..WMMA };
pub(super) const PERMLANE_BY_LANE: Definition =
    Definition { operands: &[WORD; 3], results: &[WORD], ..PERMLANE };
pub(super) const POINTER_MASK: Definition = Definition { operands: &[SAME, ANY], ..FIRST_LANE };
pub(super) const IS_CONSTANT: Definition =
    Definition { operands: &[ANY], results: &[one(I1)], ..PLAIN };
pub(super) const EXPECT: Definition =
    Definition { attrs: &[Needs(key::PROB, Typed)], ..super::llvm::INT_BINARY };
pub(super) const PREFETCH: Definition = Definition {
    attrs: &[
        Needs(key::PREFETCH_WRITES, Int),
        Needs(key::PREFETCH_LOCALITY, Int),
        Needs(key::PREFETCH_CACHE, Int),
    ],
    ..CONSUME
};
pub(super) const MEMORY_INLINE: Definition = Definition {
    operands: &[ANY; 2],
    attrs: &[Needs(key::LEN, Int), Needs(key::IS_VOLATILE, Bool)],
    ..PLAIN
};
pub(super) const EXPAND: Definition = Definition { operands: &[ANY; 3], results: &[ANY], ..PLAIN };
pub(super) const COMPRESS: Definition = Definition { results: &[], ..EXPAND };
pub(super) const SUBVECTOR: Definition = Definition {
    operands: &[SAME],
    results: &[one(Of(B))],
    classes: &[Vector, Vector],
    attrs: &[Needs(key::POS, Int)],
    ..PLAIN
};
pub(super) const INTO_VECTOR: Definition =
    Definition { operands: &[SAME, one(Of(B))], results: &[SAME], ..SUBVECTOR };
pub(super) const LANE_MASK: Definition = Definition { operands: &[ANY; 2], ..NULLARY };
pub(super) const INVARIANT_START: Definition =
    Definition { attrs: &[Needs(key::SIZE, Int)], results: &[one(Any)], ..CONSUME };
pub(super) const INVARIANT_END: Definition =
    Definition { operands: &[ANY; 2], results: &[], ..INVARIANT_START };
/// Debug information or a scope of aliasing, which changes no value.
pub(super) const NOTE: Definition = Definition { operands: &[many(Any)], ..PLAIN };

/// An operation that is nothing but constants.
macro_rules! immediates {
    ($ty:ident: $($name:ident),*) => { Definition { attrs: &[$(Needs(key::$name, IntOf(Type::$ty))),*], ..PLAIN } };
}

pub(super) const SIGNAL: Definition = immediates!(I32: ID);
pub(super) const AWAIT: Definition = immediates!(I16: ID);
pub(super) const SCHED_BARRIER: Definition = immediates!(I32: MASK);
pub(super) const SCHED_GROUP: Definition = immediates!(I32: MASK, SIZE, GROUP_ID);
pub(super) const IGLP: Definition = immediates!(I32: VARIANT);
pub(super) const WAITCNT: Definition = immediates!(I32: BITFIELD);
pub(super) const COUNT: Definition = immediates!(I16: COUNT);
pub(super) const SLEEP: Definition = immediates!(I32: COUNT);
pub(super) const PRIORITY: Definition = immediates!(I16: PRIORITY);
