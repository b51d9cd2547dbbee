//! Calls that are not inlined: intrinsics and the device library.
//!
//! An intrinsic is known by its name without type suffixes, which some front ends get wrong. Its types
//! are those of the call, and each family checks them before it builds anything.

mod amd_arithmetic;
mod amd_bits;
mod amd_floats;
mod amd_memory;
mod buffers;
mod catalogue;
mod copies;
mod floats;
mod hints;
mod integers;
mod lanes;
mod launch;
mod masked;
mod matrix;
mod staging;
mod vectors;

use rustc_hash::FxHashMap;
use wavelift_base::Result;
use wavelift_kir::{AmdIntrinsic, Segment};
use wavelift_llvm::{self as llvm, Body, Call, Callee, FunctionId, Module, Op};
use wavelift_target::{Chip, Feature};

pub use catalogue::{Absence, intrinsic_family};

use crate::Importer;
use crate::values::{Scalar, Slot};

#[derive(Clone, Copy)]
pub(crate) enum Intrinsic {
    Integer(integers::IntegerOp),
    Float(floats::FloatOp),
    Vector(vectors::VectorOp),
    Copy(copies::CopyOp),
    Masked(masked::MaskedOp),
    Hint(hints::HintOp),
    Launch(launch::LaunchOp),
    Lane(lanes::LaneOp),
    Buffer(buffers::BufferOp),
    Staging(staging::StagingOp),
    Packed(AmdIntrinsic),
    Amd(amd_arithmetic::AmdOp),
    Bits(amd_bits::BitOp),
    RareFloat(amd_floats::RareFloatOp),
    Memory(amd_memory::MemoryOp),
}

/// What a call does with the pointers that it is given.
pub(crate) enum PointerEffect {
    /// It at most accesses memory through them, unless it gives a pointer.
    Accesses,
    /// It writes its first argument to memory.
    Stores,
    /// Its result is made from its first argument.
    Derives,
    /// Its result is the address of a segment.
    Gives(Segment),
}

impl Intrinsic {
    fn by_name(name: &str) -> Option<Intrinsic> {
        let name = crate::library::synonym(name).unwrap_or(name).strip_prefix("llvm.")?;
        stems(name).find_map(Intrinsic::by_stem)
    }

    fn by_stem(stem: &str) -> Option<Intrinsic> {
        (integers::IntegerOp::by_name(stem).map(Intrinsic::Integer))
            .or_else(|| floats::FloatOp::by_name(stem).map(Intrinsic::Float))
            .or_else(|| vectors::VectorOp::by_name(stem).map(Intrinsic::Vector))
            .or_else(|| copies::CopyOp::by_name(stem).map(Intrinsic::Copy))
            .or_else(|| masked::MaskedOp::by_name(stem).map(Intrinsic::Masked))
            .or_else(|| hints::HintOp::by_name(stem).map(Intrinsic::Hint))
            .or_else(|| launch::LaunchOp::by_name(stem).map(Intrinsic::Launch))
            .or_else(|| {
                let stem = stem.strip_prefix("amdgcn.")?;
                (lanes::LaneOp::by_name(stem).map(Intrinsic::Lane))
                    .or_else(|| buffers::BufferOp::by_name(stem).map(Intrinsic::Buffer))
                    .or_else(|| staging::StagingOp::by_name(stem).map(Intrinsic::Staging))
                    .or_else(|| amd_arithmetic::AmdOp::by_name(stem).map(Intrinsic::Amd))
                    .or_else(|| amd_bits::BitOp::by_name(stem).map(Intrinsic::Bits))
                    .or_else(|| amd_floats::RareFloatOp::by_name(stem).map(Intrinsic::RareFloat))
                    .or_else(|| amd_memory::MemoryOp::by_name(stem).map(Intrinsic::Memory))
                    .or_else(|| AmdIntrinsic::by_name(stem).map(Intrinsic::Packed))
            })
    }

    pub fn pointer_effect(self) -> PointerEffect {
        match self {
            Intrinsic::Launch(op) => op.pointer_effect(),
            Intrinsic::Hint(hints::HintOp::Identity)
            | Intrinsic::Buffer(buffers::BufferOp::MakeResource)
            | Intrinsic::Lane(lanes::LaneOp::ReadFirst) => PointerEffect::Derives,
            Intrinsic::Masked(op) if op.stores() => PointerEffect::Stores,
            Intrinsic::Buffer(op) if op.stores() => PointerEffect::Stores,
            _ => PointerEffect::Accesses,
        }
    }
}

/// A name, and what is left of it without one suffix for a type after another.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |stem| {
        Some(stem.rsplit_once('.').filter(|(_, last)| names_type(last))?.0)
    })
}

/// Whether a part of a name is the suffix for a type, such as `v4f32`, `p1` or tinygrad's `float`.
fn names_type(part: &str) -> bool {
    let is_numbered = |start| {
        part.strip_prefix(start).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    ["i", "f", "bf", "v", "p", "a"].into_iter().any(is_numbered)
        || matches!(part, "half" | "bfloat" | "float" | "double")
        || part.starts_with("sl_")
}

/// The intrinsics that a body calls.
pub(crate) struct Intrinsics(FxHashMap<FunctionId, Option<Intrinsic>>);

impl Intrinsics {
    pub fn called_by(module: &Module, body: &Body) -> Intrinsics {
        let mut known = FxHashMap::default();
        for local in body.locals().filter(|&local| matches!(body[local].op, Op::Call(_))) {
            if let Callee::Function(id) = module.callee(body.operands(local)[0]) {
                known.entry(id).or_insert_with(|| Intrinsic::by_name(module.functions[id].name()));
            }
        }
        Intrinsics(known)
    }

    pub fn get(&self, function: FunctionId) -> Option<Intrinsic> {
        *self.0.get(&function)?
    }
}

/// A kind of type that an intrinsic takes, by itself or as a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Integer,
    Float,
    Pointer,
}

impl<'a> Importer<'a> {
    pub(crate) fn call(&mut self, call: Call<'a>) -> Result<Slot> {
        let function = match call.callee {
            Callee::Function(function) => match self.calls.number(function) {
                Some(number) => return self.real_call(number, call.arguments),
                None => function,
            },
            Callee::Assembly(assembly) => return self.assembly(assembly, call.arguments),
            Callee::Indirect(_) => return self.stray_call(),
        };
        self.arguments = call.arguments;
        let slot = match self.intrinsics.get(function) {
            Some(Intrinsic::Integer(op)) => self.integer_intrinsic(op),
            Some(Intrinsic::Float(op)) => self.float_intrinsic(op),
            Some(Intrinsic::Vector(op)) => self.vector_intrinsic(op),
            Some(Intrinsic::Copy(op)) => self.copy_intrinsic(op, call),
            Some(Intrinsic::Masked(op)) => self.masked_intrinsic(op, call),
            Some(Intrinsic::Hint(op)) => self.hint_intrinsic(op),
            Some(Intrinsic::Launch(op)) => self.launch_intrinsic(op, call),
            Some(Intrinsic::Lane(op)) => self.lane_intrinsic(op),
            Some(Intrinsic::Buffer(op)) => self.buffer_intrinsic(op),
            Some(Intrinsic::Staging(op)) => self.staging_intrinsic(op),
            Some(Intrinsic::Packed(op)) => self.packed_intrinsic(op),
            Some(Intrinsic::Amd(op)) => self.amd_intrinsic(op),
            Some(Intrinsic::Bits(op)) => self.bit_intrinsic(op),
            Some(Intrinsic::RareFloat(op)) => self.rare_float_intrinsic(op),
            Some(Intrinsic::Memory(op)) => self.memory_intrinsic(op),
            None if self.module.functions[function].is_intrinsic() => {
                self.refuse_intrinsic(self.module.functions[function].name())
            }
            None => self.library_call(self.module.functions[function].name()),
        }?;
        let layout = self.layout(self.inst.ty)?;
        let types = self.parts[slot.range()].iter().map(|&part| self.b.ty(part));
        self.require(types.eq(self.layouts.part_types(layout).iter().copied()))?;
        Ok(slot)
    }

    #[cold]
    fn refuse_intrinsic<T>(&self, name: &str) -> Result<T> {
        let unknown = ("wavelift does not have", "docs/intrinsics.md lists those that it has");
        let (reason, remedy) = Absence::of(name).map_or(unknown, |(it, _)| (it.reason, it.remedy));
        self.refuse(&format!("is of an intrinsic that {reason}"), remedy)
    }

    #[cold]
    pub(crate) fn wrong_types<T>(&self) -> Result<T> {
        let remedy = "give it the types that LLVM's Language Reference or its AMDGPU guide gives";
        self.refuse("has arguments or a result of the wrong types", remedy)
    }

    pub(crate) fn require(&self, types_are_right: bool) -> Result<()> {
        if types_are_right { Ok(()) } else { self.wrong_types() }
    }

    /// The arguments of the current call, which must be so many.
    pub(crate) fn arguments<const N: usize>(&self) -> Result<[llvm::Value; N]> {
        self.arguments.try_into().or_else(|_| self.wrong_types())
    }

    /// The same, with these types.
    pub(crate) fn arguments_of<const N: usize>(
        &self,
        types: [llvm::Type; N],
    ) -> Result<[llvm::Value; N]> {
        let arguments = self.arguments()?;
        self.require(arguments.map(|argument| self.type_of(argument)) == types).map(|()| arguments)
    }

    /// Requires some values to have one type of this class, and gives what its elements are.
    pub(crate) fn alike(&mut self, class: Class, values: &[llvm::Value]) -> Result<Scalar> {
        let ty = self.type_of(values[0]);
        self.require(values.iter().all(|&value| self.type_of(value) == ty))?;
        self.of_class(class, ty)
    }

    pub(crate) fn of_class(&mut self, class: Class, ty: llvm::Type) -> Result<Scalar> {
        match (class, self.scalar(ty)?) {
            (Class::Integer, scalar @ Scalar::Int(_))
            | (Class::Float, scalar @ Scalar::Float(_))
            | (Class::Pointer, scalar @ Scalar::Pointer(_)) => Ok(scalar),
            _ => self.wrong_types(),
        }
    }

    /// All `N` arguments, which have one type of this class.
    pub(crate) fn alike_arguments<const N: usize>(
        &mut self,
        class: Class,
    ) -> Result<[llvm::Value; N]> {
        let arguments = self.arguments()?;
        self.alike(class, &arguments).map(|_| arguments)
    }

    /// An argument that must be a constant integer.
    pub(crate) fn immediate(&self, argument: llvm::Value) -> Result<u32> {
        match self.module.as_int(argument) {
            Some(bits) => Ok(bits as u32),
            None => {
                self.refuse("has an argument that must be a constant and is not", "make it one")
            }
        }
    }

    /// The target, for an intrinsic that only AMD's chips have.
    pub(crate) fn amd_chip(&self) -> Result<&'static Chip> {
        let cause = "depends on AMD's waves, which this device does not have";
        self.options.chip.map_or_else(|| self.refuse(cause, "compile it for an AMD chip"), Ok)
    }

    /// The same, for one that needs a feature.
    pub(crate) fn chip_with(&self, feature: Feature) -> Result<&'static Chip> {
        let chip = self.amd_chip()?;
        if chip.has(feature) {
            return Ok(chip);
        }
        let others = Chip::all().iter().filter(|other| other.has(feature));
        let names: Vec<&str> = others.map(|other| other.name).collect();
        let cause = format!("is of an intrinsic that {} does not have", chip.name);
        self.refuse(&cause, &format!("these chips have it: {}", names.join(", ")))
    }
}
