//! What the functions of a module share: types, constants, built-in variables and capabilities.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, LinkageType, MemoryModel, Op, StorageClass,
    Word,
};
use wavelift_kir::Type;

/// A type or a constant, as it is declared.
type Declaration = (Op, Option<Word>, Vec<Word>);

pub(super) struct Module {
    pub(super) parts: dr::Module,
    declared: HashMap<Declaration, Word>,
    built_ins: HashMap<BuiltIn, Word>,
    texts: HashMap<Vec<u8>, Word>,
    /// The instruction set `OpenCL.std`.
    pub(super) library: Word,
    /// The least minor version of SPIR-V 1 that has all that is used.
    pub(super) minor_version: u8,
    last_id: Word,
}

/// An instruction with no result.
pub(super) fn statement(op: Op, operands: impl Into<Vec<Operand>>) -> Instruction {
    Instruction::new(op, None, None, operands.into())
}

/// Operands that are one word each. An id, a number and an enumerant are assembled alike.
pub(super) fn words(words: &[Word]) -> Vec<Operand> {
    words.iter().map(|&word| Operand::LiteralBit32(word)).collect()
}

impl Module {
    pub(super) fn new() -> Module {
        let mut parts = dr::Module::new();
        let library = 1;
        let import =
            Instruction::new(Op::ExtInstImport, None, Some(library), vec!["OpenCL.std".into()]);
        parts.ext_inst_imports.push(import);
        let model = [AddressingModel::Physical64.into(), MemoryModel::OpenCL.into()];
        parts.memory_model = Some(statement(Op::MemoryModel, model));
        let (declared, built_ins, texts) = Default::default();
        let mut module =
            Module { parts, declared, built_ins, texts, library, minor_version: 0, last_id: 1 };
        [Capability::Addresses, Capability::Kernel, Capability::Linkage, Capability::Int64]
            .into_iter()
            .for_each(|capability| module.require(capability));
        module
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        let mut header = dr::ModuleHeader::new(self.last_id + 1);
        header.set_version(1, self.minor_version);
        self.parts.header = Some(header);
        self.parts.assemble().into_iter().flat_map(Word::to_le_bytes).collect()
    }

    pub(super) fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn require(&mut self, capability: Capability) {
        add_once(&mut self.parts.capabilities, statement(Op::Capability, [capability.into()]));
    }

    pub(super) fn require_extension(&mut self, name: &str) {
        add_once(&mut self.parts.extensions, statement(Op::Extension, [name.into()]));
    }

    pub(super) fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Operand]) {
        let operands = [&[Operand::IdRef(id), decoration.into()], operands].concat();
        self.parts.annotations.push(statement(Op::Decorate, operands));
    }

    pub(super) fn link(&mut self, id: Word, name: &str, linkage: LinkageType) {
        self.decorate(id, Decoration::LinkageAttributes, &[name.into(), linkage.into()]);
    }

    pub(super) fn name(&mut self, id: Word, name: &str) {
        self.parts.debug_names.push(statement(Op::Name, [Operand::IdRef(id), name.into()]));
    }

    /// A type, or with `ty` a constant. Each is declared once.
    pub(super) fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
        let declaration = (op, ty, operands.to_vec());
        if let Some(&id) = self.declared.get(&declaration) {
            return id;
        }
        let id = self.id();
        self.parts.types_global_values.push(Instruction::new(op, ty, Some(id), words(operands)));
        self.declared.insert(declaration, id);
        id
    }

    /// A 16-bit float, or a pair of them, is the integer with its bits.
    pub(super) fn ty(&mut self, ty: Type) -> Word {
        match (ty, ty.bits()) {
            (Type::F64, _) => self.require(Capability::Float64),
            (_, 16) => self.require(Capability::Int16),
            (_, 8) => self.require(Capability::Int8),
            _ => {}
        }
        match ty {
            Type::Void => self.declare(Op::TypeVoid, None, &[]),
            Type::I1 => self.declare(Op::TypeBool, None, &[]),
            Type::F32 | Type::F64 => self.declare(Op::TypeFloat, None, &[ty.bits()]),
            _ => self.declare(Op::TypeInt, None, &[ty.bits(), 0]),
        }
    }

    /// The real f16 type. The capability says whether it is for arithmetic or only for pointers.
    pub(super) fn half(&mut self, capability: Capability) -> Word {
        self.require(capability);
        self.declare(Op::TypeFloat, None, &[16])
    }

    pub(super) fn vector(&mut self, element: Type, count: u32) -> Word {
        let element = self.ty(element);
        self.declare(Op::TypeVector, None, &[element, count])
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, &[class as Word, pointee])
    }

    pub(super) fn pointer_to(&mut self, class: StorageClass, pointee: Type) -> Word {
        let pointee = self.ty(pointee);
        self.pointer(class, pointee)
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let type_id = Some(self.ty(ty));
        match ty.bits() {
            1 if bits == 0 => self.declare(Op::ConstantFalse, type_id, &[]),
            1 => self.declare(Op::ConstantTrue, type_id, &[]),
            64 => self.declare(Op::Constant, type_id, &[bits as Word, (bits >> 32) as Word]),
            _ => self.declare(Op::Constant, type_id, &[bits as Word]),
        }
    }

    pub(super) fn u32(&mut self, value: u32) -> Word {
        self.constant(Type::I32, value.into())
    }

    /// The instruction that makes a variable, which the caller must place, and its id.
    pub(super) fn variable(&mut self, class: StorageClass, ty: Word) -> (Instruction, Word) {
        let (pointer, id) = (self.pointer(class, ty), self.id());
        (Instruction::new(Op::Variable, Some(pointer), Some(id), vec![class.into()]), id)
    }

    /// A variable in constant memory. It has rows, since an instruction has under 2^16 operands.
    pub(super) fn table(&mut self, contents: &[u64]) -> Word {
        let width = contents.len().div_ceil(contents.len().div_ceil(1 << 15));
        let element = self.ty(Type::I64);
        let (mut rows, row_type) = (Vec::new(), self.array(element, width));
        for row in contents.chunks(width) {
            let padded = row.iter().copied().chain(std::iter::repeat(0)).take(width);
            let elements: Vec<Word> = padded.map(|bits| self.constant(Type::I64, bits)).collect();
            rows.push(self.declare(Op::ConstantComposite, Some(row_type), &elements));
        }
        let ty = self.array(row_type, rows.len());
        let initial = self.declare(Op::ConstantComposite, Some(ty), &rows);
        let id = self.constant_variable(ty, initial);
        self.decorate(id, Decoration::Alignment, &words(&[16]));
        id
    }

    /// A variable in constant memory with these bytes and a zero.
    pub(super) fn text(&mut self, text: &[u8]) -> Word {
        if let Some(&id) = self.texts.get(text) {
            return id;
        }
        let bytes = text.iter().chain(&[0]).map(|&byte| self.constant(Type::I8, byte.into()));
        let (bytes, element): (Vec<Word>, _) = (bytes.collect(), self.ty(Type::I8));
        let ty = self.array(element, bytes.len());
        let initial = self.declare(Op::ConstantComposite, Some(ty), &bytes);
        let id = self.constant_variable(ty, initial);
        self.texts.insert(text.into(), id);
        id
    }

    fn constant_variable(&mut self, ty: Word, initial: Word) -> Word {
        let (mut variable, id) = self.variable(StorageClass::UniformConstant, ty);
        variable.operands.push(Operand::IdRef(initial));
        self.parts.types_global_values.push(variable);
        self.decorate(id, Decoration::Constant, &[]);
        id
    }

    pub(super) fn array(&mut self, element: Word, length: usize) -> Word {
        let length = self.constant(Type::I64, length as u64);
        self.declare(Op::TypeArray, None, &[element, length])
    }

    pub(super) fn built_in(&mut self, built_in: BuiltIn, ty: Word) -> Word {
        if let Some(&id) = self.built_ins.get(&built_in) {
            return id;
        }
        let (variable, id) = self.variable(StorageClass::Input, ty);
        self.parts.types_global_values.push(variable);
        self.decorate(id, Decoration::BuiltIn, &[built_in.into()]);
        self.decorate(id, Decoration::Constant, &[]);
        self.link(id, &format!("__spirv_BuiltIn{built_in:?}"), LinkageType::Import);
        self.built_ins.insert(built_in, id);
        id
    }
}

fn add_once(list: &mut Vec<Instruction>, instruction: Instruction) {
    if !list.contains(&instruction) {
        list.push(instruction);
    }
}
