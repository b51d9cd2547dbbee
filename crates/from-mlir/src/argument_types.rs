//! The types of a kernel's arguments, for launches to be checked against.

use wavelift_base::Result;
use wavelift_kir::Type;
use wavelift_mlir::{self as mlir, DYNAMIC, Ir};
use wavelift_target::{ArgumentType, Extent, MemrefType, NumberType, Space, Strided, ValueType};

use crate::KernelEntry;
use crate::aggregates::is_aggregate;
use crate::kernel::inputs;
use crate::odd::{is_wide, odd_width};
use crate::pointers::pointer_space;
use crate::values::{declared_space, element_type};

/// One type for each argument of a kernel that [`import`](crate::import) accepts.
pub fn argument_types(ir: &Ir, entry: &KernelEntry) -> Result<Vec<ArgumentType>> {
    let describe = |input| argument(ir, entry.op, ir.type_of(input));
    inputs(ir, entry.op)?.into_iter().map(describe).collect()
}

fn argument(ir: &Ir, op: mlir::Op, ty: mlir::Type) -> Result<ArgumentType> {
    let Some(memref) = ir.memref(ty) else {
        return Ok(match pointer_space(ir, ty) {
            Some(Space::Workgroup) => ArgumentType::WorkgroupPointer,
            Some(_) => ArgumentType::Pointer,
            None if is_aggregate(ir, ty) => ArgumentType::Opaque,
            None => ArgumentType::Value(value(ir, op, ty)?),
        });
    };
    let mut strides = Vec::new();
    let offset = memref.layout.and_then(|_| ir.offset_and_strides(ty, &mut strides));
    let strides = strides.into_iter().map(extent).collect();
    Ok(ArgumentType::Memref(MemrefType {
        element: value(ir, op, ir.element(ty))?,
        shape: ir.shape(ty).iter().copied().map(extent).collect(),
        layout: offset.map(|offset| Strided { offset: extent(offset), strides }),
        in_workgroup: declared_space(ir, op, ty)? == Some(Space::Workgroup),
    }))
}

fn extent(number: i64) -> Extent {
    (number != DYNAMIC).then_some(number)
}

fn value(ir: &Ir, op: mlir::Op, ty: mlir::Type) -> Result<ValueType> {
    let scalar = if ir.is_vector(ty) { ir.element(ty) } else { ty };
    let number = match element_type(ir, op, ty)? {
        _ if scalar == mlir::Type::INDEX => NumberType::Index,
        _ if odd_width(ir, ty) == Some(2) => NumberType::I2,
        _ if odd_width(ir, ty) == Some(4) => NumberType::I4,
        _ if let Some(float) =
            ir.narrow_float(ty).and_then(|it| NumberType::by_name(it.name())) =>
        {
            float
        }
        Type::I1 => NumberType::I1,
        Type::I8 => NumberType::I8,
        Type::I16 => NumberType::I16,
        Type::I32 => NumberType::I32,
        Type::F16 => NumberType::F16,
        Type::Bf16 => NumberType::Bf16,
        Type::F32 => NumberType::F32,
        Type::F64 => NumberType::F64,
        _ => NumberType::I64,
    };
    let halves = is_wide(ir, ty).then_some(2);
    Ok(ValueType {
        number,
        lanes: ir.shape(ty).iter().map(|&size| size as u16).chain(halves).collect(),
    })
}
