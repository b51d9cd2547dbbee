//! The operations of `amdgpu` and `rocdl` that copy to LDS, read it transposed, or swap rows of lanes.

use super::definition::prelude::*;
use super::layout::{Layout, space_of};
use super::memref::check_indices;
use crate::LlvmType;

const WORD: super::Group = one(Is(Type::I32));

#[rustfmt::skip]
pub(super) const GATHER: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX), one(Of(B)), many(INDEX)],
    classes: &[MemRef, MemRef],
    attrs: &[Needs(key::TRANSFER_TYPE, TypeAttr), May(key::ASYNC, Unit)],
    check: Some(check_gather),
    ..PLAIN
};

/// Whether a memref is in the memory that has this number, or this name in `gpu` or `amdgpu`.
fn is_in(ir: &Ir, memref: Type, number: i64, name: &str) -> bool {
    space_of(ir, memref).is_some_and(|space| {
        let is_named = |attr| ir.dialect_body(space, attr).map(str::trim_ascii) == Some(name);
        ir.as_int(space) == Some(number)
            || is_named("gpu.address_space")
            || is_named("amdgpu.address_space")
    })
}

fn require_lds(ir: &Ir, op: Op, memref: Type) -> Result<()> {
    let remedy = "give it one in `#gpu.address_space<workgroup>`";
    require(ir, op, is_in(ir, memref, 3, "workgroup"), "needs a memref in workgroup memory", remedy)
}

impl Ir {
    /// The bits of a number, or of all those in a vector.
    pub fn total_bits(&self, ty: Type) -> Option<i64> {
        let bits = self.bit_width(self.element(ty)).filter(|_| self.memref(ty).is_none())?;
        self.shape(ty).iter().try_fold(bits.into(), |bits: i64, &size| bits.checked_mul(size))
    }
}

fn check_gather(ir: &Ir, op: Op) -> Result<()> {
    let [from, to] = [0, 2].map(|group| ir.type_of(ir.operand_group(op, group)[0]));
    check_indices(ir, op, 1)?;
    check_indices(ir, op, 3)?;
    require_lds(ir, op, to)?;
    let is_global = space_of(ir, from).is_none()
        || [(0, "global"), (1, "global"), (7, "fat_raw_buffer")]
            .iter()
            .any(|it| is_in(ir, from, it.0, it.1));
    require(
        ir,
        op,
        is_global,
        "copies from neither global memory nor a buffer",
        "load and store instead",
    )?;
    let is_same = ir.element(from) == ir.element(to);
    require(ir, op, is_same, "has memrefs of different elements", "give both the same")?;
    let is_contiguous = Layout::of(ir, to).is_some_and(|layout| {
        layout.strides.last().is_none_or(|&stride| stride == 1) || layout.shape.last() == Some(&1)
    });
    require(
        ir,
        op,
        is_contiguous,
        "copies to a memref with gaps in its rows",
        "give it a last stride of 1",
    )?;
    let bits = ir.type_attr(op, key::TRANSFER_TYPE).and_then(|ty| ir.total_bits(ty));
    let fits = matches!(bits, Some(8 | 16 | 32 | 96 | 128));
    require(ir, op, fits, "copies a size that no chip can", "copy 8, 16, 32, 96 or 128 bits")
}

#[rustfmt::skip]
pub(super) const TRANSPOSE_LOAD: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    results: &[one(Of(B))],
    classes: &[MemRef, RankedVector],
    check: Some(|ir, op| {
        check_indices(ir, op, 1)?;
        require_lds(ir, op, ir.operand_type(op, 0))?;
        let ty = ir.result_type(op);
        let bits = (ir.bit_width(ir.element(ty)), ir.total_bits(ty));
        let fits = matches!(bits, (Some(4 | 8 | 16), Some(64)) | (Some(6), Some(96)));
        let remedy = "load 4 elements of 16 bits, 8 of 8 bits, or 16 of 4 or 6 bits";
        require(ir, op, fits, "has a result that no chip can transpose", remedy)
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const PERMLANE_SWAP: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(A))],
    classes: &[IntOrFloatRow],
    attrs: &[
        Needs(key::ROW_LENGTH, OneOf(&[16, 32])),
        Defaults(key::FETCH_INACTIVE, Bool, "false"), Defaults(key::DPP_BOUND_CTRL, Bool, "false"),
    ],
    ..PLAIN
};

/// Requires each operand from the first on to be a pointer to one of some address spaces.
fn require_spaces(ir: &Ir, op: Op, spaces: &[&[u32]], remedy: &str) -> Result<()> {
    let fits = |(ty, spaces): (Type, &&[u32])| {
        ir.pointer_space(ty).is_some_and(|space| spaces.is_empty() || spaces.contains(&space))
    };
    let all_fit = ir.operand_types(op).zip(spaces).all(fits);
    require(ir, op, all_fit, "has a pointer to the wrong address space", remedy)
}

#[rustfmt::skip]
pub(super) const COPY: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B))],
    classes: &[Pointer, Pointer],
    attrs: &[Needs(key::SIZE, INT32), Needs(key::OFFSET, INT32), Needs(key::AUX, INT32)],
    check: Some(|ir, op| require_spaces(ir, op, &[&[], &[3]], "copy to a `!llvm.ptr<3>`")),
    ..PLAIN
};
pub(super) const ASYNC_COPY: Definition = COPY;

#[rustfmt::skip]
pub(super) const GLOBAL_COPY: Definition = Definition {
    check: Some(|ir, op| require_spaces(ir, op, &[&[1], &[3]], "copy from a `!llvm.ptr<1>` to a `!llvm.ptr<3>`")),
    ..COPY
};

#[rustfmt::skip]
pub(super) const BUFFER_COPY: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B)), WORD, WORD, WORD, WORD, WORD],
    classes: &[BufferDescriptor, Pointer],
    check: COPY.check,
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const TRANSPOSING_READ: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(B))],
    classes: &[Pointer, IntOrFloatRow],
    check: Some(|ir, op| require_spaces(ir, op, &[&[3]], "read a `!llvm.ptr<3>`")),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const SWAP: Definition = Definition {
    operands: &[WORD; 2],
    results: &[one(Of(A))],
    classes: &[Anything],
    attrs: &[Needs(key::FI, Bool), Needs(key::BOUND_CONTROL, Bool)],
    check: Some(|ir, op| match ir.llvm_type(ir.result_type(op)) {
        Some(LlvmType::Struct { fields, .. }) if **fields == [Type::I32; 2] => Ok(()),
        _ => wrong_result(ir, op, "!llvm.struct<(i32, i32)>"),
    }),
    ..PLAIN
};
