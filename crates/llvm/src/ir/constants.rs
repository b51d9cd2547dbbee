//! Interned constants.

use cranelift_entity::EntityRef;

use super::{AliasId, ConstantId, Flags, FunctionId, GlobalId, Module, Op, Type, TypeKind, Value};

/// The widest integer of which every constant can be read. The time for one is quadratic in its digits.
pub const MAX_CONSTANT_BITS: u32 = 4096;

/// What a constant is. Its type is beside it, in the module. Every [`Value`] here is a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// The bits of an integer, extended with zeros.
    Int(u128),
    /// The words of an integer that has bits beyond those, the lowest first.
    Long(Box<[u32]>),
    /// The bits of a float, in the format of its own type.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`. Never of an integer or a float.
    Zero,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// The members of a struct, an array or a vector.
    Aggregate(Box<[Value]>),
    /// A vector of one value throughout.
    Splat(Value),
    /// An array of `i8`.
    Bytes(Box<[u8]>),
    /// The address of a variable.
    Global(GlobalId),
    /// The address of a function.
    Function(FunctionId),
    /// Another name for an address.
    Alias(AliasId),
    /// An operation on constants.
    Expression {
        /// One that neither touches memory nor changes the flow of control.
        op: Op,
        /// The words that qualify it.
        flags: Flags,
        /// As an instruction would have them.
        operands: Box<[Value]>,
    },
    /// Inline assembly, which is the callee of a call.
    Assembly(Box<Assembly>),
    /// An argument of type `metadata`: its string, if it is one or a list of one. Nothing else is kept.
    Metadata(Option<MetadataString>),
}

/// Inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    /// The instructions.
    pub text: Box<str>,
    /// The constraints on its operands.
    pub constraints: Box<str>,
    /// `sideeffect`
    pub has_side_effects: bool,
    /// `alignstack`
    pub aligns_stack: bool,
}

/// A string that is passed as metadata, as a register's name or a rounding mode is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MetadataString {
    /// The string.
    pub text: Box<str>,
    /// Whether it is `!{!"text"}`, not `!"text"`.
    pub is_in_list: bool,
}

/// One integer of a constant vector or array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// Its bits, extended with zeros.
    Int(u128),
    /// `undef` or `poison`.
    Undefined,
}

impl Module {
    /// The handle of a constant. Equal constants have equal handles, once the bits of an integer
    /// are cut to its width and a [`Constant::Zero`] of a number is made a number.
    pub fn intern(&mut self, ty: Type, constant: Constant) -> Value {
        let constant = match (constant, self.types.kind(ty)) {
            (Constant::Int(bits), &TypeKind::Int(width @ ..128)) => {
                Constant::Int(bits & ((1 << width) - 1))
            }
            (Constant::Zero, TypeKind::Int(_)) => Constant::Int(0),
            (Constant::Zero, TypeKind::Float(_)) => Constant::Float(0),
            (constant, _) => constant,
        };
        ConstantId::new(self.constants.insert_full((ty, constant)).0).into()
    }

    /// An integer of type `ty`.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.intern(ty, Constant::Int(value as u128))
    }

    /// The number of constants.
    pub fn constant_count(&self) -> usize {
        self.constants.len()
    }

    /// What a constant is.
    #[inline]
    pub fn constant(&self, id: ConstantId) -> &Constant {
        &self.constants[id.index()].1
    }

    /// The type of a constant.
    #[inline]
    pub fn constant_type(&self, id: ConstantId) -> Type {
        self.constants[id.index()].0
    }

    /// What a value is, if it is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        value.as_constant().map(|id| self.constant(id))
    }

    /// The bits of a value, extended with zeros, if it is a constant integer.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<u128> {
        match *self.as_constant(value)? {
            Constant::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// A value extended with its sign, if it is a constant integer.
    pub fn as_signed(&self, value: Value) -> Option<i128> {
        let spare =
            128u64.saturating_sub(self.types.bits(self.constant_type(value.as_constant()?)));
        Some((self.as_int(value)? as i128) << spare >> spare)
    }

    /// An element of a constant vector or array of integers, however that is written. A scalar
    /// stands for all elements. `None` if it is computed.
    pub fn element(&self, value: Value, index: usize) -> Option<Element> {
        match self.as_constant(value)? {
            Constant::Int(bits) => Some(Element::Int(*bits)),
            Constant::Zero => Some(Element::Int(0)),
            Constant::Undef | Constant::Poison => Some(Element::Undefined),
            Constant::Aggregate(members) => self.element(*members.get(index)?, 0),
            Constant::Splat(member) => self.element(*member, 0),
            Constant::Bytes(bytes) => Some(Element::Int((*bytes.get(index)?).into())),
            _ => None,
        }
    }
}
