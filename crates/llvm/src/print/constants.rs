//! Constants.

use std::fmt::{self, Display, Formatter};

use super::Printer;
use super::instructions::flags;
use super::text::{commas, quoted, write_struct};
use crate::{Assembly, Constant, ConstantId, Flags, FloatKind, Op, Type, TypeKind, Value};

impl Printer<'_> {
    pub(super) fn typed_constant(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            let id = value.as_constant().expect("a constant is made of constants");
            write!(f, "{} ", self.ty(self.module.constant_type(id)))?;
            self.write_constant(f, id)
        })
    }

    pub(super) fn write_constant(&self, f: &mut Formatter, id: ConstantId) -> fmt::Result {
        let (module, ty) = (self.module, self.module.constant_type(id));
        match (module.constant(id), module.types.kind(ty)) {
            (&Constant::Int(bits), _) if ty == Type::I1 => (bits != 0).fmt(f),
            (&Constant::Int(bits), _) => self.integer(ty, bits).fmt(f),
            (Constant::Long(words), _) => {
                f.write_str("u0x")?;
                words.iter().rev().try_for_each(|word| write!(f, "{word:08X}"))
            }
            (&Constant::Float(bits), &TypeKind::Float(kind)) => write_float(f, kind, bits),
            (Constant::Float(_), _) => unreachable!("a float has a float's type"),
            (Constant::Zero, TypeKind::Pointer(_)) => f.write_str("null"),
            (Constant::Zero, TypeKind::Token) => f.write_str("none"),
            (Constant::Zero, _) => f.write_str("zeroinitializer"),
            (Constant::Undef, _) => f.write_str("undef"),
            (Constant::Poison, _) => f.write_str("poison"),
            (Constant::Aggregate(members), kind) => self.write_aggregate(f, kind, members),
            (&Constant::Splat(element), _) => write!(f, "splat ({})", self.typed_constant(element)),
            (Constant::Bytes(bytes), _) => write!(f, "c{}", quoted(bytes)),
            (&Constant::Global(global), _) => f.write_str(&self.global_names[global]),
            (&Constant::Function(function), _) => f.write_str(&self.function_names[function]),
            (&Constant::Alias(alias), _) => f.write_str(&self.alias_names[alias]),
            (Constant::Expression { op, flags, operands }, _) => {
                self.write_expression(f, *op, *flags, ty, operands)
            }
            (Constant::Assembly(assembly), _) => write_assembly(f, assembly),
            (Constant::Metadata(None), _) => f.write_str("!{}"),
            (Constant::Metadata(Some(it)), _) if it.is_in_list => {
                write!(f, "!{{!{}}}", quoted(&*it.text))
            }
            (Constant::Metadata(Some(it)), _) => write!(f, "!{}", quoted(&*it.text)),
        }
    }

    /// With a sign, as LLVM writes it.
    pub(super) fn integer(&self, ty: Type, bits: u128) -> impl Display {
        let spare = 128u64.checked_sub(self.module.types.bits(ty));
        fmt::from_fn(move |f| match spare {
            Some(spare) => ((bits as i128) << spare >> spare).fmt(f),
            None => bits.fmt(f),
        })
    }

    fn write_aggregate(
        &self,
        f: &mut Formatter,
        kind: &TypeKind,
        members: &[Value],
    ) -> fmt::Result {
        let members = members.iter().map(|&member| self.typed_constant(member));
        let (open, close) = match *kind {
            TypeKind::Struct { packed, .. } => return write_struct(f, members, packed),
            TypeKind::Vector { .. } => ("<", ">"),
            _ => ("[", "]"),
        };
        f.write_str(open)?;
        commas(f, members)?;
        f.write_str(close)
    }

    fn write_expression(
        &self,
        f: &mut Formatter,
        op: Op,
        own: Flags,
        ty: Type,
        operands: &[Value],
    ) -> fmt::Result {
        write!(f, "{}{}", op.name(), flags(op, own))?;
        match op {
            Op::GetElementPtr { element } => write!(f, " ({}, ", self.ty(element))?,
            Op::ICmp(predicate) => write!(f, " {} (", predicate.word())?,
            Op::FCmp(predicate) => write!(f, " {} (", predicate.word())?,
            _ => f.write_str(" (")?,
        }
        commas(f, operands.iter().map(|&operand| self.typed_constant(operand)))?;
        if let Op::Cast(_) = op {
            write!(f, " to {}", self.ty(ty))?;
        }
        f.write_str(")")
    }
}

fn write_assembly(f: &mut Formatter, assembly: &Assembly) -> fmt::Result {
    let effects = if assembly.has_side_effects { " sideeffect" } else { "" };
    let stack = if assembly.aligns_stack { " alignstack" } else { "" };
    write!(f, "asm{effects}{stack} {}, {}", quoted(&*assembly.text), quoted(&*assembly.constraints))
}

/// A short decimal if it is exact, and otherwise the hexadecimal of the releases before 23.
pub(super) fn write_float(f: &mut Formatter, kind: FloatKind, bits: u128) -> fmt::Result {
    let double = match kind {
        FloatKind::Half => return write!(f, "0xH{bits:04X}"),
        FloatKind::BFloat => return write!(f, "0xR{bits:04X}"),
        FloatKind::X86Fp80 => return write!(f, "0xK{bits:020X}"),
        FloatKind::Fp128 => return write!(f, "0xL{:032X}", bits.rotate_left(64)),
        FloatKind::PpcFp128 => return write!(f, "0xM{:032X}", bits.rotate_left(64)),
        FloatKind::Double => bits as u64,
        FloatKind::Float => match f32::from_bits(bits as u32) {
            // A conversion need not keep the bits of a NaN.
            single if single.is_nan() => {
                (bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29) as u64
            }
            single => f64::from(single).to_bits(),
        },
    };
    match f64::from_bits(double) {
        value if value.abs() < 1e6 && (value * 64.0).fract() == 0.0 => write!(f, "{value:?}"),
        _ => write!(f, "0x{double:016X}"),
    }
}
