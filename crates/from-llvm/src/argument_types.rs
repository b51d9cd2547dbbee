//! The types of a kernel's arguments, for launches to be checked against.

use wavelift_llvm::{AddressSpace, Module, Parameter, Pointee, Type, TypeKind, Types};
use wavelift_target::{ArgumentType, NumberType, ValueType};

use crate::KernelEntry;

/// One type for each argument of a kernel.
pub fn argument_types(module: &Module, entry: &KernelEntry) -> Vec<ArgumentType> {
    let describe = |parameter: &Parameter| {
        // The launch passes the value, and not the pointer that the kernel sees.
        let ty = parameter.attributes.pointee(Pointee::ByRef).unwrap_or(parameter.ty);
        match *module.types.kind(ty) {
            TypeKind::Pointer(_) if ty != parameter.ty => ArgumentType::Opaque,
            TypeKind::Pointer(AddressSpace::LOCAL) => ArgumentType::WorkgroupPointer,
            TypeKind::Pointer(
                AddressSpace::GENERIC | AddressSpace::GLOBAL | AddressSpace::CONSTANT,
            ) => ArgumentType::Pointer,
            _ => value(&module.types, ty).map_or(ArgumentType::Opaque, ArgumentType::Value),
        }
    };
    module.functions[entry.function].parameters.iter().map(describe).collect()
}

fn value(types: &Types, ty: Type) -> Option<ValueType> {
    let length = types.vector_length(ty).map(u16::try_from).transpose().ok()?;
    let number = match types.scalar(ty) {
        // The bits of a vector of `i1` are packed.
        Type::I1 if length.is_none() => NumberType::I1,
        Type::I8 => NumberType::I8,
        Type::I16 => NumberType::I16,
        Type::I32 => NumberType::I32,
        Type::I64 => NumberType::I64,
        Type::HALF => NumberType::F16,
        Type::BFLOAT => NumberType::Bf16,
        Type::FLOAT => NumberType::F32,
        Type::DOUBLE => NumberType::F64,
        _ => return None,
    };
    Some(ValueType { number, lanes: length.into_iter().collect() })
}
