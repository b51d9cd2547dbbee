//! Writes SPIR-V for OpenCL's kernel environment, with 64-bit addresses.
//!
//! A module is version 1.0, which every driver that takes SPIR-V reads, unless it uses subgroups.

mod arithmetic;
mod memory;
mod module;

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    self, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, LinkageType,
    StorageClass, Word,
};
use wavelift_base::Result;
use wavelift_kir::{Op, ParameterKind, Region, Space, Type, Value};

use module::{Module, statement, words};

use crate::opencl::unsupported;
use crate::portable::{Function, Linkage, Role, Step, Unit};

pub(crate) fn write(unit: &Unit) -> Result<Vec<u8>> {
    let mut module = Module::new();
    let mut helpers = Vec::new();
    for function in unit.helpers.iter().chain(unit.kernels) {
        let id = module.id();
        let writer = Writer {
            unit,
            function,
            module: &mut module,
            helpers: &helpers,
            code: dr::Function::new(),
            ids: vec![0; function.kernel.value_count()],
            parameters: Vec::new(),
            variables: Variables::default(),
            inputs: Vec::new(),
            edges: vec![Edges::default(); function.kernel.region_count()],
        };
        writer.function(id)?;
        if matches!(function.role, Role::Helper(_)) {
            helpers.push((function.symbol.as_str(), id));
        }
    }
    Ok(module.finish())
}

/// Writes one function.
struct Writer<'a> {
    unit: &'a Unit<'a>,
    function: &'a Function,
    module: &'a mut Module,
    /// The symbol and the id of each helper.
    helpers: &'a [(&'a str, Word)],
    code: dr::Function,
    ids: Vec<Word>,
    /// The id of each element of each parameter.
    parameters: Vec<Vec<Word>>,
    variables: Variables,
    /// The built-in variables that it reads.
    inputs: Vec<Word>,
    edges: Vec<Edges>,
}

#[derive(Default)]
struct Variables {
    /// Pointers to the first byte of local, of private and of constant memory.
    local: Word,
    private: Word,
    constant: Word,
    /// The 16 bits through which `vload_half` and `vstore_half` convert.
    half: Option<Word>,
}

/// The blocks of a region that its later markers refer to.
#[derive(Clone, Copy, Default)]
struct Edges {
    /// The label of the second arm, or of a loop's first block.
    target: Word,
    /// The label of what follows the region.
    after: Word,
    /// The block that ended the first arm, or the place of a loop's first block in the function.
    from: Word,
}

impl Writer<'_> {
    fn function(mut self, id: Word) -> Result<()> {
        let function = self.function;
        self.head(id);
        let is_helper = matches!(function.role, Role::Helper(_));
        match self.unit.linkage {
            Linkage::Import if is_helper => {
                self.module.link(id, &function.symbol, LinkageType::Import)
            }
            Linkage::Export => self.module.link(id, &function.symbol, LinkageType::Export),
            _ => {}
        }
        if !(is_helper && self.unit.linkage == Linkage::Import) {
            let entry = self.module.id();
            self.begin_block(entry);
            self.declare_memory();
            for &step in &function.steps {
                match step {
                    Step::Barrier(memory) => self.barrier(memory),
                    Step::Instruction(value) => self.instruction(value)?,
                }
            }
        }
        if !is_helper {
            self.put(spirv::Op::Return, &[]);
            self.entry_point(id);
        }
        self.module.name(id, &function.symbol);
        self.code.end = Some(statement(spirv::Op::FunctionEnd, []));
        self.module.parts.functions.push(self.code);
        Ok(())
    }

    /// Declares the function and its parameters. The element of a vector is one of its own.
    fn head(&mut self, id: Word) {
        let (result, space) = match self.function.role {
            Role::Kernel => (Type::Void, Space::Global),
            Role::Helper(helper) => (helper.ty, helper.space),
        };
        let mut types = vec![self.module.ty(result)];
        for parameter in &self.function.kernel.signature.parameters {
            let ty = match parameter.kind {
                ParameterKind::Pointer => self.module.pointer_to(memory::class(space), Type::I8),
                _ => self.module.ty(parameter.ty),
            };
            let ids = (0..parameter.count).map(|_| self.parameter(ty)).collect();
            self.parameters.push(ids);
        }
        if self.function.kernel.signature.has_dynamic_workgroup_memory {
            let ty = self.module.pointer_to(StorageClass::Workgroup, Type::I64);
            self.variables.local = self.parameter(ty);
        }
        types.extend(self.code.parameters.iter().filter_map(|parameter| parameter.result_type));
        let ty = self.module.declare(spirv::Op::TypeFunction, None, &types);
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(ty)];
        self.code.def =
            Some(Instruction::new(spirv::Op::Function, Some(types[0]), Some(id), operands));
    }

    fn parameter(&mut self, ty: Word) -> Word {
        let (op, id) = (spirv::Op::FunctionParameter, self.module.id());
        self.code.parameters.push(Instruction::new(op, Some(ty), Some(id), Vec::new()));
        id
    }

    fn entry_point(&mut self, id: Word) {
        let Function { kernel, symbol, .. } = self.function;
        let mut operands =
            vec![ExecutionModel::Kernel.into(), Operand::IdRef(id), symbol.as_str().into()];
        operands.extend(words(&self.inputs));
        self.module.parts.entry_points.push(statement(spirv::Op::EntryPoint, operands));

        let mut modes = vec![(ExecutionMode::ContractionOff, Vec::new())];
        modes.extend(
            kernel.signature.block_size.map(|size| (ExecutionMode::LocalSize, size.into())),
        );
        if let Some(size) = self.function.subgroup_size() {
            self.module.minor_version = 3;
            self.module.require(Capability::SubgroupDispatch);
            modes.push((ExecutionMode::SubgroupSize, vec![size]));
        }
        for (mode, values) in modes {
            let operands = words(&[&[id, mode as Word], &values[..]].concat());
            self.module.parts.execution_modes.push(statement(spirv::Op::ExecutionMode, operands));
        }
    }

    fn declare_memory(&mut self) {
        let [local, private] = [Space::Workgroup, Space::Private].map(|space| {
            let (bytes, class) = (self.function.memory_bytes(space)?, memory::class(space));
            let byte = self.module.ty(Type::I8);
            let array = self.module.array(byte, bytes as usize);
            let id = self.variable(class, array);
            self.module.decorate(id, Decoration::Alignment, &words(&[16]));
            let pointer = self.module.pointer_to(class, Type::I8);
            Some(self.typed(spirv::Op::Bitcast, pointer, &[id]))
        });
        if let Some(words) = self.function.constants() {
            let table = self.module.table(&words);
            self.module.name(table, &format!("{}.tables", self.function.symbol));
            let pointer = self.module.pointer_to(StorageClass::UniformConstant, Type::I8);
            self.variables.constant = self.typed(spirv::Op::Bitcast, pointer, &[table]);
        }
        self.variables.private = private.unwrap_or(0);
        self.variables.local = match self.function.role {
            Role::Helper(_) => self.parameters[0][0],
            Role::Kernel if self.function.kernel.signature.has_dynamic_workgroup_memory => {
                let pointer = self.module.pointer_to(StorageClass::Workgroup, Type::I8);
                self.typed(spirv::Op::Bitcast, pointer, &[self.variables.local])
            }
            Role::Kernel => local.unwrap_or(0),
        };
    }

    /// A private variable stands at the start of its function, and a local one in the module.
    fn variable(&mut self, class: StorageClass, ty: Word) -> Word {
        let (declaration, id) = self.module.variable(class, ty);
        if class == StorageClass::Function {
            self.code.blocks[0].instructions.insert(0, declaration);
        } else {
            // Drivers find a kernel's local variables by this name, which is the one clang gives.
            self.module.name(id, &format!("{}.shared", self.function.symbol));
            self.module.parts.types_global_values.push(declaration);
        }
        id
    }

    fn instruction(&mut self, value: Value) -> Result<()> {
        let kernel = &self.function.kernel;
        match kernel.op(value) {
            Op::If(region) => {
                let [first, target, after] = [(); 3].map(|()| self.module.id());
                self.edges[region.index()] = Edges { target, after, from: 0 };
                let condition = self.arg(value, 0);
                self.put(spirv::Op::BranchConditional, &[condition, first, target]);
                self.begin_block(first);
            }
            Op::Else(region) => {
                let Edges { target, after, .. } = self.edges[region.index()];
                self.edges[region.index()].from = self.branch(after);
                self.begin_block(target);
            }
            Op::EndIf(region) => self.end_if(value, region),
            Op::Loop(region) => self.begin_loop(value, region),
            Op::ExitIf(region) => {
                let (condition, body) = (self.arg(value, 0), self.module.id());
                let after = self.edges[region.index()].after;
                self.put(spirv::Op::BranchConditional, &[condition, after, body]);
                self.begin_block(body);
            }
            Op::Continue(region) => self.end_loop(value, region),
            Op::Fence(fence) => self.fence(fence),
            Op::Print(message) => self.print(value, message),
            op => {
                let id = match op.access() {
                    Some(access) => self.access(value, access),
                    None => self.arithmetic(value),
                };
                let defined = if matches!(op, Op::Load(_)) { value.result(0) } else { value };
                self.ids[defined.index()] = id.ok_or_else(|| unsupported(kernel, value))?;
            }
        }
        Ok(())
    }

    fn print(&mut self, value: Value, message: u32) {
        let kernel = &self.function.kernel;
        let text = self.module.text(&kernel.signature.host.messages[message as usize].format);
        let pointer = self.module.pointer_to(StorageClass::UniformConstant, Type::I8);
        let zero = self.module.constant(Type::I64, 0);
        let format = self.typed(spirv::Op::InBoundsPtrAccessChain, pointer, &[text, zero, zero]);
        let mut operands = vec![self.module.library, spirv::OpenclStd100Op::printf as Word, format];
        operands.extend((0..kernel.args(value).len()).map(|i| self.arg(value, i)));
        self.op(spirv::Op::ExtInst, Type::I32, &operands);
    }

    fn end_if(&mut self, marker: Value, region: Region) {
        let (function, Edges { after, from, .. }) = (self.function, self.edges[region.index()]);
        let (middle, last) = (function.kernel.markers(region).middle, self.branch(after));
        self.begin_block(after);
        for (i, result) in function.live_results(marker) {
            let operands = [self.arg(middle, i), from, self.arg(marker, i), last];
            self.ids[result.index()] =
                self.op(spirv::Op::Phi, function.kernel.ty(result), &operands);
        }
    }

    fn begin_loop(&mut self, marker: Value, region: Region) {
        let [target, after] = [(); 2].map(|()| self.module.id());
        let before = self.branch(target);
        self.edges[region.index()] = Edges { target, after, from: self.code.blocks.len() as Word };
        self.begin_block(target);
        for (i, result) in self.function.live_results(marker) {
            let (first, ty) = (self.arg(marker, i), self.function.kernel.ty(result));
            self.ids[result.index()] = self.op(spirv::Op::Phi, ty, &[first, before]);
        }
    }

    fn end_loop(&mut self, marker: Value, region: Region) {
        let (function, Edges { target, after, from }) = (self.function, self.edges[region.index()]);
        let (markers, last) = (function.kernel.markers(region), self.branch(target));
        for (place, (i, _)) in function.live_results(markers.open).enumerate() {
            let edge = words(&[self.arg(marker, i), last]);
            self.code.blocks[from as usize].instructions[place].operands.extend(edge);
        }
        self.begin_block(after);
        // The one exit dominates what follows, so its values need no phi.
        for (i, result) in function.live_results(marker) {
            self.ids[result.index()] = self.arg(markers.middle, i + 1);
        }
    }

    /// The id of argument `i` of `value`.
    fn arg(&mut self, value: Value, i: usize) -> Word {
        let kernel = &self.function.kernel;
        let arg = kernel.arg(value, i);
        match kernel.constant(arg) {
            Some(bits) => self.module.constant(kernel.ty(arg), bits),
            None => self.ids[arg.index()],
        }
    }

    fn begin_block(&mut self, label: Word) {
        let label = Some(Instruction::new(spirv::Op::Label, None, Some(label), Vec::new()));
        self.code.blocks.push(dr::Block { label, instructions: Vec::new() });
    }

    /// Ends the block, and gives its label.
    fn branch(&mut self, to: Word) -> Word {
        self.put(spirv::Op::Branch, &[to]);
        self.code.blocks.last().and_then(dr::Block::label_id).unwrap_or(0)
    }

    fn push(&mut self, instruction: Instruction) {
        let last = self.code.blocks.len() - 1;
        self.code.blocks[last].instructions.push(instruction);
    }

    /// Appends an instruction that has no result.
    fn put(&mut self, op: spirv::Op, operands: &[Word]) {
        self.push(statement(op, words(operands)));
    }

    /// Appends an instruction, and gives its result.
    fn typed(&mut self, op: spirv::Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.module.id();
        self.push(Instruction::new(op, Some(ty), Some(id), words(operands)));
        id
    }

    fn op(&mut self, op: spirv::Op, ty: Type, operands: &[Word]) -> Word {
        let ty = self.module.ty(ty);
        self.typed(op, ty, operands)
    }
}
