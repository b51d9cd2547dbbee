//! `gpu.subgroup_mma_*`: matrices that a wave holds in a layout of the compiler's choice.

use super::definition::prelude::*;
use crate::{MmaMatrix, MmaRole};

fn matrix(ir: &Ir, op: Op, ty: Type) -> Result<MmaMatrix> {
    let Some(matrix) = ir.mma_matrix(ty) else {
        let remedy = "use one such as `!gpu.mma_matrix<16x16xf16, \"AOp\">`, of si8, ui8, i32, f16, f32 or f64";
        return fail(ir, op, &format!("needs a matrix, not `{}`", ir.show_type(ty)), remedy);
    };
    Ok(matrix)
}

fn check_memref(ir: &Ir, op: Op, ty: Type) -> Result<()> {
    let (element, mut strides) = (ir.element(ty), Vec::new());
    let fits = ir.shape(element).len() == usize::from(ir.is_vector(element))
        && [Type::I8, Type::I32, Type::F16, Type::F32, Type::F64].contains(&ir.element(element));
    require(
        ir,
        op,
        fits,
        "has a memref of another element than a matrix can have",
        "use i8, i32, f16, f32 or f64",
    )?;
    let is_dense = ir.offset_and_strides(ty, &mut strides).is_some()
        && strides.last().is_none_or(|&it| it == 1);
    require(
        ir,
        op,
        is_dense,
        "needs a memref whose last stride is 1",
        "give `leadDimension` the other stride",
    )
}

pub(super) const LOAD: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    results: &[one(Of(B))],
    classes: &[MemRef, Anything],
    attrs: &[Needs(key::LEAD_DIMENSION, IntOf(Type::INDEX)), May(key::TRANSPOSE, Unit)],
    check: Some(|ir, op| {
        matrix(ir, op, ir.result_type(op))?;
        check_memref(ir, op, ir.operand_type(op, 0))
    }),
    ..PLAIN
};

pub(super) const STORE: Definition = Definition {
    operands: &[one(Of(B)), one(Of(A)), many(INDEX)],
    results: &[],
    check: Some(|ir, op| {
        let is_sum = matrix(ir, op, ir.operand_type(op, 0))?.role == MmaRole::C;
        require(ir, op, is_sum, "stores a factor", "store only a matrix that is `\"COp\"`")?;
        check_memref(ir, op, ir.operand_type(op, 1))
    }),
    ..LOAD
};

fn check_compute(ir: &Ir, op: Op) -> Result<()> {
    let [a, b, c] = [0, 1, 2].map(|at| matrix(ir, op, ir.operand_type(op, at)));
    let (a, b, c) = (a?, b?, c?);
    let in_order = [a.role, b.role, c.role] == [MmaRole::A, MmaRole::B, MmaRole::C];
    require(
        ir,
        op,
        in_order,
        "has its matrices in the wrong order",
        "give it `AOp`, `BOp` and `COp`",
    )?;
    let has_types = a.element != Type::I32 && b.element != Type::I32 && c.element != Type::I8;
    require(
        ir,
        op,
        has_types,
        "has factors of i32, or sums of 8 bits",
        "multiply si8 or ui8 into i32",
    )?;
    let fits = a.shape[1] == b.shape[0] && c.shape == [a.shape[0], b.shape[1]];
    require(ir, op, fits, "has shapes that make no product", "use MxK, KxN and MxN")
}

pub(super) const COMPUTE: Definition = Definition {
    operands: &[one(Of(A)), one(Of(B)), one(Of(C))],
    results: &[one(Of(C))],
    classes: &[Anything; 3],
    attrs: &[May(key::A_TRANSPOSE, Unit), May(key::B_TRANSPOSE, Unit)],
    check: Some(check_compute),
    ..PLAIN
};

/// No operation makes a value of `si8` or `ui8`, so those matrices have no use for scalars.
fn check_scalar(ir: &Ir, op: Op, scalar: Type, ty: Type) -> Result<()> {
    let fits = scalar == matrix(ir, op, ty)?.element && scalar != Type::I8;
    require(ir, op, fits, "has a scalar of another type than its matrix", "convert it")
}

pub(super) const CONSTANT: Definition = Definition {
    operands: &[one(Any)],
    results: &[one(Of(B))],
    classes: &[Anything; 2],
    check: Some(|ir, op| {
        let scalar = ir.operand_type(op, 0);
        require(ir, op, scalar != Type::F64, "cannot take `f64`", "load the matrix from memory")?;
        check_scalar(ir, op, scalar, ir.result_type(op))
    }),
    ..PLAIN
};

pub(super) const EXTRACT: Definition = Definition {
    operands: &[one(Of(A)), many(INDEX)],
    check: Some(|ir, op| check_scalar(ir, op, ir.result_type(op), ir.operand_type(op, 0))),
    ..CONSTANT
};

pub(super) const INSERT: Definition = Definition {
    operands: &[one(Any), one(Of(A)), many(INDEX)],
    check: Some(|ir, op| {
        matrix(ir, op, ir.result_type(op))?;
        check_scalar(ir, op, ir.operand_type(op, 0), ir.operand_type(op, 1))
    }),
    ..CONSTANT
};

pub(super) const ELEMENTWISE: Definition = Definition {
    operands: &[many(Any)],
    attrs: &[NeedsWord(MmaFunction::KEYWORDS)],
    check: Some(|ir, op| {
        ir.operand_types(op)
            .chain(ir.result_types(op))
            .try_for_each(|ty| matrix(ir, op, ty).map(drop))
    }),
    ..CONSTANT
};
