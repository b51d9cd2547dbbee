//! From a verified module of LLVM IR to kir, one kernel at a time.
//!
//! [`import`] is the whole way. Calls are inlined and scalar variables promoted while the kernel is
//! still a graph, because the memory that a generic pointer leads to only shows after that. Then the
//! structurizer walks the graph once, and each LLVM value gets its parts in kir.

mod aggregates;
mod analysis;
mod argument_types;
mod arithmetic;
mod control;
mod intrinsics;
mod kernel;
mod library;
mod memory;
mod prepare;
mod values;

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result};
use wavelift_kir::{Builder, FloatArithmetic, Kernel, Optimisation, Value};
use wavelift_llvm::{self as llvm, Body, Callee, EntityRef, Inst, Local, Module, Op};
use wavelift_target::{Chip, WaveSize};

use analysis::{DefUse, Flowgraph, Provenances, Root};
pub use argument_types::argument_types;
use intrinsics::Intrinsics;
pub use kernel::{KernelEntry, find_kernels};
use memory::{Placed, Sum};
use values::{Layouts, Slot};

/// What, besides its module, decides a kernel's kir.
#[derive(Clone, Copy, Debug)]
pub struct ImportOptions {
    /// The lanes in a wave of the target.
    pub wave_size: WaveSize,
    /// The target, if it is an AMD chip. For any other, what depends on AMD's waves is refused.
    pub chip: Option<&'static Chip>,
    /// Whether every product may fuse with a sum, as if both had `contract`.
    pub contracts: bool,
    /// How hard the builder tries.
    pub optimisation: Optimisation,
}

impl ImportOptions {
    /// The defaults, for a device with waves of this size.
    pub fn new(wave_size: WaveSize) -> ImportOptions {
        let optimisation = Optimisation::default();
        ImportOptions { wave_size, chip: None, contracts: false, optimisation }
    }

    /// The defaults, for an AMD chip.
    pub fn for_chip(chip: &'static Chip) -> ImportOptions {
        ImportOptions { chip: Some(chip), ..ImportOptions::new(chip.wave_size) }
    }
}

/// The kir of one of the kernels that [`find_kernels`] gave for `module`.
pub fn import(module: &Module, entry: &KernelEntry, options: &ImportOptions) -> Result<Kernel> {
    let function = &module.functions[entry.function];
    let signature = kernel::signature(module, entry, options)?;
    let (body, graph) = prepare::prepare(module, entry.function)?;
    let intrinsics = Intrinsics::called_by(module, &body);
    let provenances = Provenances::of(module, function, &body, &graph, &intrinsics);
    let (def_use, shape) = DefUse::of(&body, &graph);

    let mut importer = Importer {
        module,
        kernel: function,
        body: &body,
        graph: &graph,
        def_use,
        provenances,
        intrinsics,
        options: *options,
        argument_offsets: signature.argument_layout().0,
        b: Builder::with_capacity(signature, options.optimisation, body.local_count() + 64),
        floats: FloatArithmetic::default(),
        inst: Inst::new(Op::Argument, llvm::Type::VOID, entry.span),
        operands: &[],
        arguments: &[],
        slots: vec![None; body.local_count()],
        parts: Vec::with_capacity(2 * body.local_count()),
        layouts: Layouts::default(),
        constants: FxHashMap::default(),
        placed: FxHashMap::default(),
        sums: FxHashMap::default(),
        copy_scopes: Vec::new(),
        wave_totals: None,
    };
    importer.find_copy_scopes();
    importer.reserve_numbered_lds()?;
    importer.kernel_arguments()?;
    importer.walk(shape)?;
    Ok(importer.b.finish())
}

struct Importer<'a> {
    module: &'a Module,
    kernel: &'a llvm::Function,
    /// The kernel's code, prepared.
    body: &'a Body,
    graph: &'a Flowgraph,
    def_use: DefUse,
    provenances: Provenances,
    intrinsics: Intrinsics,
    options: ImportOptions,
    b: Builder,
    floats: FloatArithmetic,
    /// The instruction that is being imported, which errors point at.
    inst: Inst,
    operands: &'a [llvm::Value],
    /// Its arguments, if it is a call.
    arguments: &'a [llvm::Value],
    /// Where each parameter lies among the kernel's arguments.
    argument_offsets: Vec<u32>,
    /// What each argument and instruction stands for, once it has been imported.
    slots: Vec<Option<Slot>>,
    /// The pool that slots are slices of.
    parts: Vec<Value>,
    layouts: Layouts,
    constants: FxHashMap<llvm::ConstantId, Slot>,
    /// Where the variables and the parameters' memory lie.
    placed: FxHashMap<Root, Placed>,
    /// How each 64-bit address was put together.
    sums: FxHashMap<Value, Sum>,
    /// The metadata of the copies to LDS whose alias scopes have a number.
    copy_scopes: Vec<llvm::MetadataId>,
    /// The workgroup memory that the library's reductions share.
    wave_totals: Option<Value>,
}

/// The most parts that the values of one kernel have in all.
const MAX_PARTS: usize = 16 * Kernel::MAX_SIZE;

impl Importer<'_> {
    /// Makes `local` what errors and new instructions point at.
    fn enter(&mut self, local: Local) {
        (self.inst, self.operands) = (self.body[local], self.body.operands(local));
        self.b.set_span(self.inst.span);
    }

    /// Imports an instruction that is neither a phi nor a terminator.
    fn instruction(&mut self, local: Local) -> Result<()> {
        self.enter(local);
        self.layout(self.inst.ty)?;
        let slot = match self.inst.op {
            Op::Alloca { element, align } => self.alloca(local, element, align)?,
            Op::Load { align, atomic } => self.load(align, atomic)?,
            Op::Store { align, atomic } => self.store(align, atomic)?,
            Op::AtomicRmw { op, align, atomic } => self.read_modify_write(op, align, atomic)?,
            Op::CmpXchg { align, atomic, failure } => self.exchange_if(align, atomic, failure)?,
            Op::Fence(atomic) => self.fence(atomic),
            Op::Call(site) => self.call(self.module.call(site, self.operands))?,
            _ => self.pure_operation()?,
        };
        self.slots[local.index()] = Some(slot);
        if self.b.value_count() > Kernel::MAX_SIZE || self.parts.len() > MAX_PARTS {
            let cause = format!("takes its kernel past {} operations", Kernel::MAX_SIZE);
            return self.refuse(&cause, "use loops in place of repeated code, or split the kernel");
        }
        Ok(())
    }

    /// What an instruction and a constant expression can both be.
    fn pure_operation(&mut self) -> Result<Slot> {
        match self.inst.op {
            Op::Binary(op) => self.binary(op),
            Op::FNeg => self.negate(),
            Op::Cast(op) => self.cast(op),
            Op::ICmp(predicate) => self.compare_integers(predicate),
            Op::FCmp(predicate) => self.compare_floats(predicate),
            Op::Select => self.select(),
            // Nothing in kir is poison: every value is some value, the same at each use.
            Op::Freeze => self.slot(self.operands[0]),
            Op::ExtractElement => self.extract_element(),
            Op::InsertElement => self.insert_element(),
            Op::ShuffleVector => self.shuffle_vector(),
            Op::ExtractValue => self.extract_value(),
            Op::InsertValue => self.insert_value(),
            Op::GetElementPtr { element } => self.element_pointer(element),
            _ => self.refuse("cannot stand here", "check the module with `opt -passes=verify`"),
        }
    }

    /// An error about the current instruction. The cause goes on from its name.
    #[cold]
    fn refuse<T>(&self, cause: &str, remedy: &str) -> Result<T> {
        let subject = match self.inst.op {
            Op::Call(_) if let Callee::Function(id) = self.module.callee(self.operands[0]) => {
                format!("call of `{}`", self.module.functions[id].name())
            }
            Op::Argument => "kernel".into(),
            op => format!("`{}`", op.name()),
        };
        Err(Diagnostic::new(self.inst.span, format!("this {subject} {cause}"), remedy))
    }

    fn type_of(&self, value: llvm::Value) -> llvm::Type {
        self.module.type_of(self.body, value)
    }

    fn metadata(&self) -> &llvm::Metadata {
        &self.module.metadata[self.inst.metadata]
    }
}
