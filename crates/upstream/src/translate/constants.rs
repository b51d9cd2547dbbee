//! Constants. LLVM has no instruction for one: it is written wherever it is used.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavelift_base::Result;
use wavelift_mlir::{Attr, AttrKind, Ir, LlvmType, MAX_NESTING, Op, Type};

use super::types::braced;
use super::{Translator, quoted};

/// An aggregate with more members than this is neither spelt out nor folded.
const MOST_MEMBERS: usize = 1 << 24;

#[derive(Clone, PartialEq)]
pub(super) enum Constant {
    Poison,
    Undef,
    /// Of any type.
    Zero,
    /// An integer with its sign, or the bits of a float. Never 0.
    Scalar(i64),
    Members(Rc<[Constant]>),
    /// So many bytes into a global or a function.
    Address {
        symbol: Op,
        offset: i64,
        flags: i64,
    },
}

/// How many members an aggregate or a vector has.
pub(super) fn member_count(ir: &Ir, ty: Type) -> Option<usize> {
    let count = match (ir.llvm_type(ty), ir.shape(ty)) {
        (Some(&LlvmType::Array(length, _)), _) => length as usize,
        (Some(LlvmType::Struct { fields, .. }), _) => fields.len(),
        (_, &[length]) => length as usize,
        _ => return None,
    };
    Some(count).filter(|&count| count <= MOST_MEMBERS)
}

pub(super) fn member_type(ir: &Ir, ty: Type, position: usize) -> Type {
    match ir.llvm_type(ty) {
        Some(&LlvmType::Array(_, element)) => element,
        Some(LlvmType::Struct { fields, .. }) => fields[position],
        _ => ir.element(ty),
    }
}

impl Constant {
    pub fn scalar(bits: i64) -> Constant {
        if bits == 0 { Constant::Zero } else { Constant::Scalar(bits) }
    }

    /// The bits of an integer or a float.
    pub fn bits(&self) -> Option<i64> {
        match *self {
            Constant::Zero => Some(0),
            Constant::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether both are plainly the same, without a look at any members.
    fn is(&self, other: &Constant) -> bool {
        match (self, other) {
            (Constant::Members(a), Constant::Members(b)) => Rc::ptr_eq(a, b),
            _ => self == other,
        }
    }

    pub fn of_members(members: Vec<Constant>) -> Constant {
        let uniform = [Constant::Zero, Constant::Poison, Constant::Undef];
        let found = uniform.into_iter().find(|kind| members.iter().all(|member| member == kind));
        found.unwrap_or_else(|| Constant::Members(members.into()))
    }

    pub fn member(&self, position: usize) -> Option<Constant> {
        match self {
            Constant::Members(members) => members.get(position).cloned(),
            Constant::Zero | Constant::Poison | Constant::Undef => Some(self.clone()),
            _ => None,
        }
    }
}

impl Translator<'_> {
    /// What an attribute stands for as a `ty`.
    pub(super) fn constant_of(&mut self, attr: Attr, ty: Type) -> Result<Constant> {
        self.ty(ty)?;
        self.afford(self.budget.take_members(members_in(
            self.ir,
            attr,
            &mut FxHashMap::default(),
            0,
        )))?;
        match from_attr(self.ir, attr, ty) {
            Some(constant) => Ok(constant),
            None => self.refuse(
                "has a value that does not fit its type",
                "give both the same shape and element",
            ),
        }
    }

    /// A constant without its type.
    pub(super) fn constant(&mut self, constant: &Constant, ty: Type) -> Result<String> {
        let ir = self.ir;
        Ok(match *constant {
            Constant::Poison => "poison".into(),
            Constant::Undef => "undef".into(),
            Constant::Zero if ir.pointer_space(ty).is_some() => "null".into(),
            Constant::Zero if ir.bit_width(ty).is_none() => "zeroinitializer".into(),
            Constant::Zero => number(0, ty),
            Constant::Scalar(bits) => number(bits, ty),
            Constant::Address { symbol, offset, flags } => {
                let Some(name) = self.symbols.get(&symbol).cloned() else {
                    return self.refuse_operation();
                };
                if offset == 0 {
                    return Ok(name);
                }
                let flags: String = wavelift_mlir::ops::no_wrap_words(flags)
                    .iter()
                    .map(|word| format!("{word} "))
                    .collect();
                let width = self.layout.index_bits(ir.pointer_space(ty).unwrap_or(0));
                format!("getelementptr {flags}(i8, {} {name}, i{width} {offset})", self.ty(ty)?)
            }
            Constant::Members(ref members) => self.members(members, ty)?,
        })
    }

    fn members(&mut self, members: &[Constant], ty: Type) -> Result<String> {
        let ir = self.ir;
        if let Some(LlvmType::Array(_, Type::I8)) = ir.llvm_type(ty)
            && let Some(bytes) =
                members.iter().map(|byte| Some(byte.bits()? as u8)).collect::<Option<Vec<_>>>()
        {
            self.afford(self.budget.take(3 * bytes.len()))?;
            return Ok(format!("c{}", quoted(&bytes)));
        }
        let is_splat = ir.is_vector(ty)
            && members.iter().all(|member| member.bits().is_some() && *member == members[0]);
        let is_struct = matches!(ir.llvm_type(ty), Some(LlvmType::Struct { .. }));
        let members = if is_splat { &members[..1] } else { members };
        let (mut list, mut position) = (String::new(), 0);
        for run in members.chunk_by(|a, b| !is_struct && a.is(b)) {
            let ty = member_type(ir, ty, position);
            let text = format!("{} {}, ", self.ty(ty)?, self.constant(&run[0], ty)?);
            self.afford(self.budget.take(text.len().saturating_mul(2 * run.len())))?;
            list += &text.repeat(run.len());
            position += run.len();
        }
        list.truncate(list.len().saturating_sub(", ".len()));
        Ok(match ir.llvm_type(ty) {
            Some(&LlvmType::Struct { is_packed, .. }) => braced(&[list], is_packed),
            Some(_) => format!("[{list}]"),
            None if is_splat => format!("splat ({list})"),
            None => format!("<{list}>"),
        })
    }
}

/// How many members the constant of an attribute has at most. `known` has those of arrays.
fn members_in(ir: &Ir, attr: Attr, known: &mut FxHashMap<Attr, usize>, depth: usize) -> usize {
    match *ir.attr_kind(attr) {
        AttrKind::Dense(elements, _) if ir.ints(elements) == [0] => 1,
        AttrKind::Dense(_, ty) => ir.element_count(ty).map_or(usize::MAX, |count| count as usize),
        AttrKind::Array(_) if depth > MAX_NESTING => usize::MAX,
        AttrKind::Array(_) if let Some(&count) = known.get(&attr) => count,
        AttrKind::Array(ref items) => {
            let inside = items.iter().map(|&item| members_in(ir, item, known, depth + 1));
            let count = inside.fold(1, usize::saturating_add);
            *known.entry(attr).or_insert(count)
        }
        _ => ir.as_bytes(attr).map_or(1, <[u8]>::len),
    }
}

fn from_attr(ir: &Ir, attr: Attr, ty: Type) -> Option<Constant> {
    match *ir.attr_kind(attr) {
        AttrKind::Int(bits, own) => scalar(ir, bits, own, ty),
        AttrKind::Float(bits, own) => scalar(ir, bits as i64, own, ty),
        AttrKind::Dense(elements, own) => {
            let (elements, count) = (ir.ints(elements), ir.element_count(own)? as usize);
            if elements == [0] && ir.bit_width(ty).is_none() {
                return Some(Constant::Zero);
            }
            if let &[bits] = elements
                && let Some((splat, numbers)) = splat(ir, bits, ir.element(own), ty)
            {
                return (numbers == count).then_some(splat);
            }
            let mut rest = elements
                .iter()
                .copied()
                .cycle()
                .take(Some(count).filter(|&it| it <= MOST_MEMBERS)?);
            filled(ir, &mut rest, ir.element(own), ty).filter(|_| rest.next().is_none())
        }
        AttrKind::Array(ref items) if member_count(ir, ty) == Some(items.len()) => {
            let members = items
                .iter()
                .enumerate()
                .map(|(at, &item)| from_attr(ir, item, member_type(ir, ty, at)));
            members.collect::<Option<_>>().map(Constant::of_members)
        }
        _ => {
            let mut rest = ir.as_bytes(attr)?.iter().map(|&byte| i64::from(byte as i8));
            filled(ir, &mut rest, Type::I8, ty).filter(|_| rest.next().is_none())
        }
    }
}

/// Arrays and vectors of one number, whose rows are shared, and how many numbers they have.
fn splat(ir: &Ir, bits: i64, own: Type, ty: Type) -> Option<(Constant, usize)> {
    let Some(count) = member_count(ir, ty) else { return Some((scalar(ir, bits, own, ty)?, 1)) };
    if count == 0 || matches!(ir.llvm_type(ty), Some(LlvmType::Struct { .. })) {
        return None;
    }
    let (member, numbers) = splat(ir, bits, own, member_type(ir, ty, 0))?;
    let numbers = numbers.checked_mul(count).filter(|&numbers| numbers <= MOST_MEMBERS)?;
    Some(match member {
        Constant::Zero => (member, numbers),
        _ => (Constant::Members(std::iter::repeat_n(member, count).collect()), numbers),
    })
}

/// A `ty` of the next numbers, which are of type `own`.
fn filled(
    ir: &Ir,
    numbers: &mut dyn Iterator<Item = i64>,
    own: Type,
    ty: Type,
) -> Option<Constant> {
    let Some(count) = member_count(ir, ty) else { return scalar(ir, numbers.next()?, own, ty) };
    let members = (0..count).map(|at| filled(ir, numbers, own, member_type(ir, ty, at)));
    members.collect::<Option<_>>().map(Constant::of_members)
}

/// An integer takes any width, and a float that LLVM lacks is an integer of its bits.
fn scalar(ir: &Ir, bits: i64, own: Type, ty: Type) -> Option<Constant> {
    let width = ir.bit_width(ty)?;
    if ir.is_float(ty) {
        return (own == ty).then(|| Constant::scalar(bits));
    }
    (!ir.is_float(own) || ir.bit_width(own) == Some(width))
        .then(|| Constant::scalar(wrapped(bits, width)))
}

/// The signed integer that the low `width` bits are.
pub(super) fn wrapped(bits: i64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    bits << unused >> unused
}

fn number(bits: i64, ty: Type) -> String {
    let single = f32::from_bits(bits as u32);
    let double = match ty {
        Type::I1 => return (bits != 0).to_string(),
        Type::F16 => return format!("0xH{bits:04X}"),
        Type::BF16 => return format!("0xR{bits:04X}"),
        // A conversion would make a NaN quiet.
        Type::F32 if single.is_nan() => f64::from_bits(
            (bits as u64) >> 31 << 63 | 0x7ff << 52 | (bits as u64 & 0x7f_ffff) << 29,
        ),
        Type::F32 => single.into(),
        Type::F64 => f64::from_bits(bits as u64),
        _ => return bits.to_string(),
    };
    // Six decimals if they are exact.
    let short = format!("{double:.6e}");
    match short
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if short.parse() == Ok(double) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => format!("0x{:016X}", double.to_bits()),
    }
}
