//! The operations of `amdgpu` other than raw buffers and matrix products, and `gpu.printf`.

use super::definition::prelude::*;
use super::layout::{Layout, Spelling, source_layout, space_of};

pub(super) const PRINTF: Definition = Definition {
    operands: &[many(Any)],
    attrs: &[Needs(key::FORMAT, Text)],
    check: Some(|ir, op| {
        let is_number = |ty| {
            matches!(ir.type_kind(ty), TypeKind::Int(..)) || ty == Type::INDEX || ir.is_float(ty)
        };
        let remedy = "print the elements of a vector one by one";
        let cause = "has an operand that is not an integer or a float";
        require(ir, op, ir.operand_types(op).all(is_number), cause, remedy)
    }),
    ..PLAIN
};

/// What may move across a `sched_barrier`, from the lowest bit of its mask up.
pub(crate) const MOVABLE: [&str; 11] = [
    "non_mem_non_sideffect",
    "valu",
    "salu",
    "mfma_wmma",
    "all_vmem",
    "vmem_read",
    "vmem_write",
    "all_ds",
    "ds_read",
    "ds_write",
    "transcendental",
];
pub(crate) const SCHEDULING_OPTIONS: &str = "amdgpu.sched_barrier_opt";

#[rustfmt::skip]
pub(super) const SCHED_BARRIER: Definition = Definition {
    attrs: &[Needs(key::OPTS, AnyAttr)],
    check: Some(|ir, op| {
        let remedy = format!("use `none`, or some of {}", MOVABLE.join("|"));
        require(ir, op, ir.scheduling_mask(op).is_some(), "allows what it does not know", &remedy)
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const COUNTER_WAIT: Definition = Definition {
    attrs: &[May(key::LOAD, INT32), May(key::STORE, INT32), May(key::DS, INT32), May(key::EXP, INT32), May(key::TENSOR, INT32)],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const FAT_BUFFER_CAST: Definition = Definition {
    operands: &[one(Of(A)), maybe(Is(Type::I64)), maybe(Of(C))],
    results: &[one(Of(B))],
    classes: &[MemRef, MemRef, IntLike],
    attrs: &[Defaults(key::BOUNDS_CHECK, Bool, "true"), May(key::RESET_OFFSET, Unit)],
    check: Some(check_fat_buffer),
    ..PLAIN
};

fn check_fat_buffer(ir: &Ir, op: Op) -> Result<()> {
    let is_stride =
        |&it: &crate::Value| ir.is_int(ir.type_of(it)) && ir.bit_width(ir.type_of(it)) == Some(14);
    let fits = ir.operand_group(op, 2).iter().all(is_stride);
    require(ir, op, fits, "needs an `i14` as its `cacheSwizzleStride`", "truncate the stride")?;
    let (from, to, mut wanted) =
        (ir.operand_type(op, 0), ir.result_type(op), source_layout(ir, op)?);
    let mut spelling = Spelling::of(ir, from);
    if ir.has_attr(op, key::RESET_OFFSET) && spelling != Spelling::Identity {
        let cause = "cannot reset the offset of an affine map";
        require(
            ir,
            op,
            spelling == Spelling::Strided,
            cause,
            "write the layout as `strided<[...]>`",
        )?;
        wanted.offset = 0;
        if wanted.is_identity() && (wanted.shape.len() <= 1 || !wanted.shape.contains(&DYNAMIC)) {
            spelling = Spelling::Identity;
        }
    }
    let is_buffer = |space| {
        ir.as_int(space) == Some(7)
            || ir.dialect_body(space, "amdgpu.address_space").map(str::trim_ascii)
                == Some("fat_raw_buffer")
    };
    if space_of(ir, to).is_some_and(is_buffer)
        && ir.element(from) == ir.element(to)
        && Spelling::of(ir, to) == spelling
        && Layout::of(ir, to).as_ref() == Some(&wanted)
    {
        return Ok(());
    }
    let space = Some("#amdgpu.address_space<fat_raw_buffer>");
    wrong_result(ir, op, &wanted.show(ir, from, spelling != Spelling::Identity, space))
}

#[rustfmt::skip]
pub(super) const DPP: Definition = Definition {
    operands: &[one(Of(A)); 2],
    results: &[one(Of(A))],
    classes: &[IntOrFloatLike],
    attrs: &[
        NeedsWord(DppKind::KEYWORDS), May(key::PERM_ARGUMENT, AnyAttr),
        Defaults(key::DPP_ROW_MASK, INT32, "15 : i32"),
        Defaults(key::DPP_BANK_MASK, INT32, "15 : i32"),
        Defaults(key::DPP_BOUND_CTRL, Bool, "false"),
    ],
    check: Some(check_permutation),
    ..PLAIN
};

fn check_permutation(ir: &Ir, op: Op) -> Result<()> {
    let argument = ir.attr(op, key::PERM_ARGUMENT);
    let (fits, remedy) = match ir.word_attr(op) {
        Some(DppKind::Quad) => {
            let picks = argument.and_then(|list| ir.as_int_array(list)).unwrap_or_default();
            let fits = picks.len() == 4 && picks.iter().all(|pick| (0..4).contains(pick));
            (fits, "give it a list of four lanes, each from 0 to 3")
        }
        Some(DppKind::RowShl | DppKind::RowShr | DppKind::RowRor) => {
            let distance = argument.map(|distance| ir.attr_kind(distance));
            (
                matches!(distance, Some(AttrKind::Int(1..=15, Type::I32))),
                "give it an `i32` from 1 to 15",
            )
        }
        _ => (argument.is_none_or(|argument| argument == crate::Attr::UNIT), "give it none"),
    };
    require(ir, op, fits, "has a wrong argument for its permutation", remedy)
}

#[rustfmt::skip]
pub(super) const SWIZZLE: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(A))],
    classes: &[IntOrFloatRow],
    attrs: &[Needs(key::AND_MASK, INT32), Needs(key::OR_MASK, INT32), Needs(key::XOR_MASK, INT32)],
    ..PLAIN
};

impl Ir {
    /// What an `amdgpu.sched_barrier` lets pass, as LLVM's mask.
    pub fn scheduling_mask(&self, op: Op) -> Option<i64> {
        let words = self
            .dialect_body(self.attr(op, key::OPTS)?, SCHEDULING_OPTIONS)?
            .split('|')
            .map(str::trim_ascii);
        let bit =
            |word| MOVABLE.iter().position(|&known| known == word).map(|position| 1 << position);
        words.filter(|&word| word != "none").try_fold(0, |mask, word| Some(mask | bit(word)?))
    }
}
