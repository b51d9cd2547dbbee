//! What a kernel declares: its parameters, its attributes and its memory.

use wavelift_kir::{Axis, Id, Op, Parameter, ParameterKind, Segment, Type};
use wavelift_llvm::{self as llvm, AddressSpace, Align, Attribute, AttributeWord, Attributes};
use wavelift_llvm::{
    Constant, Convention, Denormal, Denormals, Global, Linkage, Metadata, Pointee,
};
use wavelift_llvm::{Symbol, TypeKind, Visibility};
use wavelift_target::{Feature, Mode};

use super::function::Function;
use super::launch::letter;
use super::operand::{Operand, Ty};

/// The start of each memory that a kernel addresses from 0.
pub(super) struct Memory {
    pub workgroup: Operand,
    pub private: Operand,
    pub constants: Operand,
}

impl Default for Memory {
    fn default() -> Memory {
        let spaces = [AddressSpace::LOCAL, AddressSpace::PRIVATE, AddressSpace::CONSTANT];
        let [workgroup, private, constants] =
            spaces.map(|it| Operand::constant(Ty::Pointer(it), 0));
        Memory { workgroup, private, constants }
    }
}

/// The names of a kernel's workgroup memory and of its constant memory.
pub(super) fn variables(index: usize) -> [String; 2] {
    ["lds", "constants"].map(|memory| format!("wavelift.{memory}.{index}"))
}

/// Whether no scalar or vector has the size and alignment of a parameter, so that it is `byref`.
pub(super) fn is_aggregate(parameter: Parameter) -> bool {
    parameter.kind == ParameterKind::Value
        && (parameter.count == 0 || parameter != Parameter::vector(parameter.ty, parameter.count))
}

pub(super) fn argument_type(parameter: Parameter) -> Ty {
    match parameter.kind {
        ParameterKind::Pointer => Ty::Pointer(AddressSpace::GLOBAL),
        ParameterKind::WorkgroupPointer | ParameterKind::SharedPointer => {
            Ty::Pointer(AddressSpace::LOCAL)
        }
        ParameterKind::Value if is_aggregate(parameter) => Ty::Pointer(AddressSpace::CONSTANT),
        ParameterKind::Value => Ty::several(parameter.count, parameter.ty),
    }
}

fn setting(name: &str, value: impl ToString) -> Attribute {
    Attribute::String(name.into(), value.to_string().into())
}

impl Function<'_> {
    /// The function without its body, to which this adds the arguments.
    pub(super) fn declaration(&mut self) -> llvm::Function {
        let signature = &self.kernel.signature;
        let parameters = (signature.parameters.iter().enumerate())
            .map(|(index, &parameter)| self.declare_parameter(index, parameter))
            .collect();
        let symbol = Symbol::new(&*signature.name, signature.span);
        let symbol = Symbol { visibility: Visibility::Protected, ..symbol };
        let metadata = Metadata { work_group_size: signature.block_size, ..Metadata::default() };
        llvm::Function {
            convention: Convention::AmdgpuKernel,
            attributes: self.attributes(),
            metadata: self.output.module.metadata.push(metadata),
            ..llvm::Function::new(symbol, llvm::Type::VOID, parameters)
        }
    }

    fn declare_parameter(&mut self, index: usize, parameter: Parameter) -> llvm::Parameter {
        let argument = self.push(llvm::Op::Argument, argument_type(parameter), &[]);
        let mut attributes = Attributes::default();
        if is_aggregate(parameter) {
            let bytes = Attribute::Pointee(Pointee::ByRef, self.bytes(parameter.bytes.into()));
            attributes.0 = vec![bytes, Attribute::Align(Align::at_least(parameter.align.into()))];
        }
        llvm::Parameter {
            ty: self.body[argument].ty,
            name: format!("arg{index}").into(),
            attributes,
        }
    }

    fn bytes(&mut self, count: u64) -> llvm::Type {
        let array =
            self.output.module.types.intern(TypeKind::Array { element: llvm::Type::I8, count });
        array.expect("a kernel's memory is within the chip's limits")
    }

    pub(super) fn allocate(&mut self, index: usize) {
        let (signature, [lds, constants]) = (&self.kernel.signature, variables(index));
        // Memory that the launch adds lies beyond any variable, so such a kernel uses plain addresses.
        if signature.workgroup_bytes > 0 && !signature.has_dynamic_workgroup_memory {
            // An update of a narrow value reaches the whole word around it.
            let bytes = signature.workgroup_bytes.next_multiple_of(4);
            self.memory.workgroup =
                self.variable(lds, AddressSpace::LOCAL, bytes, Constant::Poison);
        }
        if let table @ [_, ..] = &signature.constants[..] {
            let (bytes, content) = (table.len() as u64, Constant::Bytes(table.into()));
            self.memory.constants =
                self.variable(constants, AddressSpace::CONSTANT, bytes, content);
        }
        if signature.private_bytes > 0 {
            let element = self.bytes(signature.private_bytes);
            let alloca = llvm::Op::Alloca { element, align: Align::at_least(16) };
            self.memory.private = self.compute(alloca, self.memory.private.ty, &[Operand::i32(1)]);
        }
    }

    fn variable(
        &mut self,
        name: String,
        space: AddressSpace,
        bytes: u64,
        content: Constant,
    ) -> Operand {
        let is_constant = space == AddressSpace::CONSTANT;
        let symbol = Symbol {
            space,
            linkage: if is_constant { Linkage::Private } else { Linkage::Internal },
            align: Align::new(16),
            ..Symbol::new(name, self.kernel.signature.span)
        };
        let (ty, module) = (self.bytes(bytes), &mut self.output.module);
        let global =
            Global { is_constant, ..Global::new(symbol, ty, Some(module.intern(ty, content))) };
        Operand::new(Ty::Pointer(space), module.add_global(global).1)
    }

    fn attributes(&self) -> Attributes {
        let (signature, chip) = (&self.kernel.signature, self.settings.target.chip);
        let most = signature.max_threads();
        let least = if signature.block_size.is_some() { most } else { 1 };
        let mut attributes = vec![
            Attribute::Word(AttributeWord::Convergent),
            Attribute::Word(AttributeWord::NoUnwind),
            setting("target-cpu", chip.name),
            setting("amdgpu-flat-work-group-size", format!("{least},{most}")),
            setting("uniform-work-group-size", true),
        ];
        if signature.has_dynamic_workgroup_memory {
            attributes.push(setting("amdgpu-lds-size", signature.workgroup_bytes));
        }
        if signature.waves_per_simd > 1 {
            attributes.push(setting("amdgpu-waves-per-eu", signature.waves_per_simd));
        }
        if signature.flushing != Default::default() {
            let mode = |ty| match signature.flushing.covers(ty) {
                true => Denormal::PreserveSign.word(),
                false => Denormal::Ieee.word(),
            };
            attributes.push(setting(Denormals::ATTRIBUTE, mode(Type::F64)));
            attributes.push(setting(Denormals::FLOAT_ATTRIBUTE, mode(Type::F32)));
        }
        if let features @ [_, ..] = &self.features()[..] {
            attributes.push(setting("target-features", features.join(",")));
        }
        let unused = self.unused_inputs();
        attributes.extend(unused.iter().map(|input| setting(&format!("amdgpu-no-{input}"), "")));
        Attributes(attributes)
    }

    fn features(&self) -> Vec<String> {
        let (signature, target) = (&self.kernel.signature, self.settings.target);
        let modes = [("sramecc", target.sramecc), ("xnack", target.xnack)];
        let mut modes: Vec<_> =
            (modes.iter().filter(|(_, mode)| matches!(mode, Mode::On | Mode::Off)))
                .map(|(name, mode)| format!("{}{name}", if *mode == Mode::On { '+' } else { '-' }))
                .collect();
        // With halves of registers, llc 22 can lose an operand of an f16 `copysign`.
        if target.chip.has(Feature::HalfRegisterNames) {
            modes.push("-real-true16".into());
        }
        // LLVM would move private memory to where it sees no workgroup memory, though there is some.
        if signature.has_dynamic_workgroup_memory {
            modes.push("-promote-alloca".into());
        }
        if signature.cu_mode {
            modes.push("+cumode".into());
        }
        if signature.wave_size != target.chip.wave_size {
            modes.push(format!("+wavefrontsize{}", signature.wave_size.lanes()));
        }
        modes
    }

    /// What the kernel does not need. Without `opt`, llc would ask the launcher for all of it.
    fn unused_inputs(&self) -> Vec<String> {
        let live = self.kernel.order().iter().filter(|&&value| self.uses.is_live(value));
        let given: Vec<Op> = (live.map(|&value| self.kernel.op(value)))
            .filter(|op| matches!(op, Op::Id(_) | Op::Segment(_)))
            .collect();
        let reads = |segment| given.contains(&Op::Segment(segment));
        let reads_sizes =
            given.iter().any(|op| matches!(op, Op::Id(Id::BlockSize(_) | Id::GridSize(_))));
        let reads_hidden = reads(Segment::HiddenArguments);
        let inputs = [
            ("completion-action", reads_hidden),
            ("default-queue", reads_hidden),
            ("dispatch-id", reads(Segment::DispatchId)),
            ("dispatch-ptr", reads(Segment::DispatchPacket)),
            ("heap-ptr", reads_hidden),
            ("hostcall-ptr", self.kernel.signature.host.has_calls),
            ("lds-kernel-id", false),
            ("multigrid-sync-arg", reads_hidden),
            ("queue-ptr", reads_hidden || reads(Segment::Queue)),
            ("implicitarg-ptr", reads_hidden || reads_sizes || reads(Segment::Queue)),
        ];
        let mut unused: Vec<String> =
            inputs.iter().filter(|it| !it.1).map(|it| it.0.into()).collect();
        for axis in [Axis::Y, Axis::Z] {
            for (id, name) in [(Id::Thread(axis), "workitem"), (Id::Block(axis), "workgroup")] {
                if !given.contains(&Op::Id(id)) {
                    unused.push(format!("{name}-id-{}", letter(axis)));
                }
            }
        }
        unused
    }
}
