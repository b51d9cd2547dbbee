//! Constants. LLVM has no instruction for one: it is an operand wherever it is used.

use rustc_hash::FxHashMap;
use wavelift_base::Result;
use wavelift_llvm::{Constant, Type, TypeKind, Value};
use wavelift_mlir::{self as mlir, Attr, AttrKind, Ir};

use super::Translator;

/// An aggregate with more members than this is neither made nor folded.
const MOST_MEMBERS: usize = 1 << 24;

/// How many more members of aggregates may be made. A splat of a few bytes can stand for any number.
pub(super) struct Room {
    members: usize,
    /// What lists have become, since aliases can name each twice in the next.
    lists: FxHashMap<(Attr, Type), Value>,
}

impl Room {
    pub fn new(ir: &Ir) -> Room {
        Room { members: ir.text_budget(5 * MOST_MEMBERS) / 4, lists: FxHashMap::default() }
    }

    pub fn take(&mut self, members: usize) -> Option<()> {
        self.members.checked_sub(members).map(|left| self.members = left)
    }
}

/// Why an attribute gave no constant.
enum Misfit {
    Shape,
    Size,
}

type Made = std::result::Result<Value, Misfit>;

impl Translator<'_> {
    /// What an attribute stands for as a `ty`.
    pub(super) fn constant_of(&mut self, attr: Attr, ty: Type) -> Result<Value> {
        self.of_attr(attr, ty).or_else(|misfit| match misfit {
            Misfit::Shape => self.refuse(
                "has a value that does not fit its type",
                "give both the same shape and element",
            ),
            Misfit::Size => self.refuse(
                "makes the constants of this file too large",
                "fill large arrays when the program runs",
            ),
        })
    }

    /// How many members an aggregate or a vector has.
    pub(super) fn member_count(&self, ty: Type) -> Option<usize> {
        match *self.module.types.kind(ty) {
            TypeKind::Array { count, .. } => Some(count as usize),
            TypeKind::Vector { count, .. } => Some(count as usize),
            TypeKind::Struct { ref fields, .. } => Some(fields.len()),
            _ => None,
        }
    }

    pub(super) fn constant_type(&self, constant: Value) -> Option<Type> {
        constant.as_constant().map(|id| self.module.constant_type(id))
    }

    /// The bits of an integer or a float.
    pub(super) fn bits(&self, value: Value) -> Option<u128> {
        match *self.module.as_constant(value)? {
            Constant::Int(bits) | Constant::Float(bits) => Some(bits),
            _ => None,
        }
    }

    pub(super) fn member(&mut self, whole: Value, position: usize) -> Option<Value> {
        let ty = self.module.types.member(self.constant_type(whole)?, position as u64)?;
        let constant = match self.module.as_constant(whole)? {
            Constant::Aggregate(members) => return Some(members[position]),
            &Constant::Splat(member) => return Some(member),
            Constant::Bytes(bytes) => Constant::Int(bytes[position].into()),
            uniform @ (Constant::Zero | Constant::Undef | Constant::Poison) => uniform.clone(),
            _ => return None,
        };
        Some(self.module.intern(ty, constant))
    }

    /// An aggregate or a vector, in the shortest form that LLVM has for it.
    pub(super) fn aggregate(&mut self, ty: Type, members: Vec<Value>) -> Value {
        let all = |test: fn(&Constant) -> bool| {
            members.iter().all(|&member| self.module.as_constant(member).is_some_and(test))
        };
        let is_number = |it: &Constant| matches!(it, Constant::Int(_) | Constant::Float(_));
        let constant = match self.module.types.kind(ty) {
            _ if all(|it| matches!(it, Constant::Zero | Constant::Int(0) | Constant::Float(0))) => {
                Constant::Zero
            }
            _ if all(|it| *it == Constant::Poison) => Constant::Poison,
            _ if all(|it| *it == Constant::Undef) => Constant::Undef,
            TypeKind::Vector { .. }
                if all(is_number) && members.iter().all(|&it| it == members[0]) =>
            {
                Constant::Splat(members[0])
            }
            TypeKind::Array { element: Type::I8, .. } if all(is_number) => Constant::Bytes(
                members.iter().filter_map(|&it| Some(self.bits(it)? as u8)).collect(),
            ),
            _ => Constant::Aggregate(members.into()),
        };
        self.module.intern(ty, constant)
    }

    /// This recurses over `ty`, whose depth is bounded.
    fn of_attr(&mut self, attr: Attr, ty: Type) -> Made {
        let ir = self.ir;
        match *ir.attr_kind(attr) {
            AttrKind::Int(bits, own) => self.scalar(bits, own, ty),
            AttrKind::WideInt(value, own) if self.ty(own) == Ok(ty) => {
                Ok(self.module.intern(ty, Constant::Int(value.get() as u128)))
            }
            AttrKind::Float(bits, own) => self.scalar(bits as i64, own, ty),
            AttrKind::Dense(numbers, own) => {
                let (numbers, element) = (ir.ints(numbers), ir.element(own));
                match numbers {
                    [0] if self.member_count(ty).is_some() => {
                        Ok(self.module.intern(ty, Constant::Zero))
                    }
                    _ if ir.element_count(own) == Some(0) => self.filled(&[], element, ty),
                    _ if ir.element_count(own) != Some(self.module.types.leaves(ty) as i64) => {
                        Err(Misfit::Shape)
                    }
                    _ => self.filled(numbers, element, ty),
                }
            }
            AttrKind::Array(_) if let Some(&known) = self.room.lists.get(&(attr, ty)) => Ok(known),
            AttrKind::Array(ref items) if self.member_count(ty) == Some(items.len()) => {
                let list =
                    self.each_member(ty, |this, position, ty| this.of_attr(items[position], ty))?;
                Ok(*self.room.lists.entry((attr, ty)).or_insert(list))
            }
            AttrKind::Dialect { name, body: None, .. } => match ir.text(name) {
                "llvm.zero" => Ok(self.module.intern(ty, Constant::Zero)),
                "llvm.undef" => Ok(self.module.intern(ty, Constant::Undef)),
                "llvm.poison" => Ok(self.module.intern(ty, Constant::Poison)),
                _ => Err(Misfit::Shape),
            },
            _ => {
                let bytes = ir.as_bytes(attr).ok_or(Misfit::Shape)?;
                let is_text = *self.module.types.kind(ty)
                    == TypeKind::Array { element: Type::I8, count: bytes.len() as u64 };
                is_text
                    .then(|| self.module.intern(ty, Constant::Bytes(bytes.into())))
                    .ok_or(Misfit::Shape)
            }
        }
    }

    fn each_member(
        &mut self,
        ty: Type,
        mut make: impl FnMut(&mut Self, usize, Type) -> Made,
    ) -> Made {
        let count = self.member_count(ty).ok_or(Misfit::Shape)?;
        self.room.take(count).ok_or(Misfit::Size)?;
        let mut members = Vec::with_capacity(count);
        for position in 0..count {
            let member = self.module.types.member(ty, position as u64).ok_or(Misfit::Shape)?;
            members.push(make(self, position, member)?);
        }
        Ok(self.aggregate(ty, members))
    }

    /// Arrays and vectors of `numbers`, which are of type `own`. One number stands for all.
    fn filled(&mut self, numbers: &[i64], own: mlir::Type, ty: Type) -> Made {
        let types = &self.module.types;
        match (types.kind(ty), numbers) {
            _ if types.leaves(ty) > MOST_MEMBERS as u64 => Err(Misfit::Size),
            (TypeKind::Array { count: 0, .. }, []) => Ok(self.module.intern(ty, Constant::Zero)),
            (&(TypeKind::Array { element, .. } | TypeKind::Vector { element, .. }), [_]) => {
                let member = self.filled(numbers, own, element)?;
                self.each_member(ty, |_, _, _| Ok(member))
            }
            (&(TypeKind::Array { element, .. } | TypeKind::Vector { element, .. }), [_, ..]) => {
                let row = types.leaves(element) as usize;
                self.each_member(ty, |this, at, ty| {
                    this.filled(&numbers[at * row..][..row], own, ty)
                })
            }
            (_, &[bits]) => self.scalar(bits, own, ty),
            _ => Err(Misfit::Shape),
        }
    }

    /// An integer takes any width, and a float that LLVM lacks is an integer of its bits.
    fn scalar(&mut self, bits: i64, own: mlir::Type, ty: Type) -> Made {
        let is_float = self.ir.is_float(own);
        let is_same = is_float && self.ty(own) == Ok(ty);
        let constant = match *self.module.types.kind(ty) {
            TypeKind::Float(_) if is_same => Constant::Float((bits as u64).into()),
            TypeKind::Int(_) if own == mlir::Type::I1 => Constant::Int((bits & 1) as u128),
            TypeKind::Int(width @ ..=128) if !is_float || self.ir.bit_width(own) == Some(width) => {
                Constant::Int(i128::from(bits) as u128)
            }
            _ => return Err(Misfit::Shape),
        };
        Ok(self.module.intern(ty, constant))
    }
}
