//! One kernel's values, and how its instructions are appended.

use wavelift_kir::{Kernel, Op, Type, Uses, Value};
use wavelift_llvm::{self as llvm, Assembly, Body, CallSiteId, Constant, Flags, Inst, Local};
use wavelift_llvm::{Marks, Memories, Metadata, Parameter, Symbol};
use wavelift_target::Settings;

use super::Output;
use super::control::OpenRegion;
use super::operand::{Operand, Ty};
use super::signature::Memory;

/// A kernel that is being built.
pub(super) struct Function<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) settings: &'a Settings,
    pub(super) uses: Uses,
    pub(super) output: &'a mut Output,
    pub(super) body: Body,
    pub(super) memory: Memory,
    /// From the outermost to the innermost.
    pub(super) regions: Vec<OpenRegion>,
    /// What each value became.
    operands: Vec<Option<Operand>>,
}

impl<'a> Function<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        settings: &'a Settings,
        output: &'a mut Output,
    ) -> Function<'a> {
        Function {
            kernel,
            settings,
            uses: Uses::of(kernel),
            output,
            body: Body::with_capacity(kernel.value_count()),
            memory: Memory::default(),
            regions: Vec::new(),
            operands: vec![None; kernel.value_count()],
        }
    }

    /// Adds it to the module. Its variables have `index` in their names.
    pub(super) fn build(mut self, index: usize) {
        let declaration = self.declaration();
        let entry = self.body.create_block();
        self.body.begin_block(entry);
        self.allocate(index);
        for &value in self.kernel.order() {
            if self.uses.is_live(value) {
                self.instruction(value);
            }
        }
        self.effect(llvm::Op::Ret, &[]);
        self.output.module.add_function(llvm::Function { body: Some(self.body), ..declaration });
    }

    fn instruction(&mut self, value: Value) {
        let result = match self.kernel.op(value) {
            Op::If(_) => return self.begin_if(value),
            Op::Else(_) => return self.begin_else(),
            Op::EndIf(_) => return self.end_if(value),
            Op::Loop(_) => return self.begin_loop(value),
            Op::ExitIf(_) => return self.exit_if(value),
            Op::Continue(region) => return self.end_loop(value, region),
            Op::Matrix(matrix) => return self.matrix(value, matrix),
            Op::Load(access) => return self.load(value, access),
            Op::Store(access) => return self.store(value, access),
            Op::Stage(access, staging) => return self.stage(value, access, staging),
            Op::LoadTransposed(access, elements) => {
                return self.load_transposed(value, access, elements);
            }
            Op::SwapRows(swap) => return self.swap_rows(value, swap),
            Op::SetRegister(field) => return self.set_register(value, field),
            Op::Fence(fence) => return self.fence(fence),
            Op::Barrier => return self.barrier(),
            Op::Hint(hint) => return self.hint(hint),
            Op::Trap => return self.trap(value),
            Op::Print(_) => unreachable!("a print has become hostcalls"),
            Op::Interrupt => {
                let args = [Operand::i32(1), self.arg(value, 0)];
                return self.call_for_effect("amdgcn.s.sendmsg", &args);
            }
            Op::Const(_) | Op::Result | Op::DynamicStart | Op::Function(_) => return,
            Op::Assembly { .. } => unreachable!("a kernel with assembly is refused"),
            op @ (Op::Segment(_)
            | Op::Compound(_)
            | Op::Descriptor
            | Op::ScalarOffset
            | Op::PickInRow(_)
            | Op::Push
            | Op::Clock(_)) => self.amd_operation(value, op),
            Op::Atomic(access, kind) => self.atomic(value, access, kind),
            Op::CompareSwap(access) => self.compare_swap(value, access),
            Op::MakeBuffer { bounds_check } => self.descriptor(value, bounds_check),
            Op::Parameter { index, element } => self.parameter(index, element),
            Op::Id(id) => self.id(id),
            Op::Shuffle | Op::Pull => self.shuffle(value),
            Op::Permute(permute) => self.permute(permute, self.args(value)),
            Op::FirstLane => self.intrinsic("amdgcn.readfirstlane", &[self.arg(value, 0)]),
            Op::Ballot => self.ballot(value),
            Op::LanesBelow => self.lanes_below(self.arg(value, 0)),
            Op::Unary(op) => self.unary(op, self.arg(value, 0)),
            Op::Binary(op) => self.binary(value, op),
            Op::Fma => self.intrinsic("fma", &self.args::<3>(value)),
            Op::Compare(predicate) => self.compare_arguments(value, predicate),
            Op::Select => self.select(self.args(value)),
            Op::Convert(conversion) => self.convert(value, conversion),
            Op::Pair => self.pair(value),
            Op::Low => self.half(value, 0),
            Op::High => self.half(value, 1),
        };
        self.define(value, result);
    }

    pub(super) fn live_results(&self, owner: Value) -> Vec<(usize, Value)> {
        let results = self.kernel.results(owner).enumerate();
        results.filter(|&(_, result)| self.uses.is_live(result)).collect()
    }

    /// Appends an instruction.
    pub(super) fn push(
        &mut self,
        op: llvm::Op,
        ty: impl Into<Ty>,
        operands: &[llvm::Value],
    ) -> Local {
        let ty = ty.into().intern(&mut self.output.module);
        self.body.push(Inst::new(op, ty, self.kernel.signature.span), operands)
    }

    pub(super) fn intern(&mut self, operand: Operand) -> llvm::Value {
        operand.intern(&mut self.output.module)
    }

    /// Appends an instruction, and gives its value.
    pub(super) fn compute(&mut self, op: llvm::Op, ty: impl Into<Ty>, args: &[Operand]) -> Operand {
        let (ty, values) = (ty.into(), Vec::from_iter(args.iter().map(|&arg| self.intern(arg))));
        Operand::new(ty, self.push(op, ty, &values))
    }

    pub(super) fn effect(&mut self, op: llvm::Op, args: &[Operand]) {
        self.compute(op, Type::Void, args);
    }

    /// Gives the last instruction its flags and attachments.
    pub(super) fn qualify(&mut self, flags: Flags, marks: Marks, synchronised: Memories) {
        let Output { module, attachments, .. } = self.output;
        let add = || module.metadata.push(Metadata { marks, synchronised, ..Metadata::default() });
        let metadata = *attachments.entry((marks, synchronised)).or_insert_with(add);
        if let Some(last) = self.body.locals().next_back() {
            self.body[last] = Inst { flags, metadata, ..self.body[last] };
        }
    }

    pub(super) fn define(&mut self, value: Value, operand: Operand) {
        self.operands[value.index()] = Some(operand);
    }

    pub(super) fn operand(&self, value: Value) -> Operand {
        match self.kernel.constant(value) {
            Some(bits) => Operand::constant(self.kernel.ty(value), bits),
            None => self.operands[value.index()].expect("a value precedes its uses"),
        }
    }

    pub(super) fn arg(&self, value: Value, i: usize) -> Operand {
        self.operand(self.kernel.arg(value, i))
    }

    pub(super) fn args<const N: usize>(&self, value: Value) -> [Operand; N] {
        std::array::from_fn(|i| self.arg(value, i))
    }

    /// Calls `llvm.NAME`, which is overloaded on the type of its first argument and of its result.
    pub(super) fn intrinsic(&mut self, name: &str, args: &[Operand]) -> Operand {
        self.call(args[0].ty, &format!("{name}.{}", args[0].ty.suffix()), args)
    }

    /// Calls `llvm.NAME`.
    pub(super) fn call(&mut self, result: impl Into<Ty>, name: &str, args: &[Operand]) -> Operand {
        let (result, Output { module, intrinsics, .. }) = (result.into(), &mut *self.output);
        let callee = *intrinsics.entry(name.into()).or_insert_with(|| {
            let symbol = Symbol::new(format!("llvm.{name}"), self.kernel.signature.span);
            let parameters = args.iter().map(|arg| Parameter::new(arg.ty.intern(module))).collect();
            let declaration = llvm::Function::new(symbol, result.intern(module), parameters);
            module.add_function(declaration).1
        });
        self.call_pointer(result, callee, args)
    }

    pub(super) fn call_for_effect(&mut self, name: &str, args: &[Operand]) {
        self.call(Type::Void, name, args);
    }

    /// Inline assembly. One without a result is there for its side effects.
    pub(super) fn assembly(
        &mut self,
        result: Type,
        text: &str,
        constraints: &str,
        args: &[Operand],
    ) -> Operand {
        let assembly = Box::new(Assembly {
            text: text.into(),
            constraints: constraints.into(),
            has_side_effects: result == Type::Void,
            aligns_stack: false,
        });
        let callee = self.output.module.intern(llvm::Type::PTR, Constant::Assembly(assembly));
        self.call_pointer(result.into(), callee, args)
    }

    fn call_pointer(&mut self, result: Ty, callee: llvm::Value, args: &[Operand]) -> Operand {
        let callee = Operand::new(Ty::Pointer(llvm::AddressSpace::GENERIC), callee);
        self.compute(llvm::Op::Call(CallSiteId::PLAIN), result, &[&[callee], args].concat())
    }
}
