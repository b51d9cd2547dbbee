//! From a verified module of LLVM IR to kir, one kernel at a time.
//!
//! [`import`] is the whole way. Calls are inlined and scalar variables promoted while the kernel is
//! still a graph, because the memory that a generic pointer leads to only shows after that. Then the
//! structurizer walks the graph once, and each LLVM value gets its parts in kir.

mod aggregates;
mod analysis;
mod argument_types;
mod arithmetic;
mod assembly;
mod control;
mod functions;
mod intrinsics;
mod kernel;
mod library;
mod memory;
mod prepare;
mod values;

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result};
use wavelift_kir::{Builder, FloatArithmetic, Kernel, Optimisation, Stack, Value};
use wavelift_llvm::{self as llvm, Body, Callee, EntityRef, FunctionId, Inst, Local, Module, Op};
use wavelift_target::{Chip, WaveSize};

use analysis::{DefUse, Flowgraph, Provenances, Root};
pub use argument_types::argument_types;
use intrinsics::Intrinsics;
pub use intrinsics::{Absence, intrinsic_family};
pub use kernel::{KernelEntry, find_kernels};
use memory::{Globals, Placed, Sum};
use prepare::Calls;
use values::{Layouts, MOST_COPIED, Ropes, Slot};

/// What, besides its module, decides a kernel's kir.
#[derive(Clone, Copy, Debug)]
pub struct ImportOptions {
    /// The lanes in a wave of the target.
    pub wave_size: WaveSize,
    /// The target, if it is an AMD chip. For any other, what depends on AMD's waves is refused.
    pub chip: Option<&'static Chip>,
    /// Whether every product may fuse with a sum, as if both had `contract`.
    pub contracts: bool,
    /// The stack of each thread, in a kernel that needs one, if the device has stacks.
    pub stack_bytes: Option<u32>,
    /// How hard the builder tries.
    pub optimisation: Optimisation,
}

impl ImportOptions {
    /// The defaults, for a device with waves of this size.
    pub fn new(wave_size: WaveSize) -> ImportOptions {
        let (stack_bytes, optimisation) = (Some(Stack::USUAL_BYTES), Optimisation::default());
        ImportOptions { wave_size, chip: None, contracts: false, stack_bytes, optimisation }
    }

    /// The defaults, for an AMD chip.
    pub fn for_chip(chip: &'static Chip) -> ImportOptions {
        ImportOptions { chip: Some(chip), ..ImportOptions::new(chip.wave_size) }
    }
}

/// The kir of one of the kernels that [`find_kernels`] gave for `module`.
pub fn import(module: &Module, entry: &KernelEntry, options: &ImportOptions) -> Result<Kernel> {
    let (signature, calls) =
        (kernel::signature(module, entry, options)?, Calls::of(module, entry.function)?);
    let size = module.functions[entry.function].body.as_ref().map_or(0, Body::local_count);
    let mut b = Builder::with_capacity(signature, options.optimisation, size + 64);
    kernel::reserve_memory(module, entry, &calls, options, &mut b)?;
    let mut shared = Shared { b, placed: FxHashMap::default(), wave_totals: None };
    for &function in calls.real.iter().chain([&entry.function]) {
        shared = import_function(module, entry, function, &calls, options, shared)?;
    }
    shared.b.finish_calls()
}

/// What the import of one function leaves to the next.
struct Shared {
    b: Builder,
    placed: FxHashMap<Root, Placed>,
    wave_totals: Option<Value>,
}

/// Imports the kernel, or a function that it really calls.
fn import_function(
    module: &Module,
    entry: &KernelEntry,
    id: FunctionId,
    calls: &Calls,
    options: &ImportOptions,
    Shared { b, placed, wave_totals }: Shared,
) -> Result<Shared> {
    let (function, globals) = (&module.functions[id], &*entry.globals);
    let (body, graph) = prepare::prepare(module, id, calls);
    let intrinsics = Intrinsics::called_by(module, &body);
    let mut provenances = Provenances::of(module, function, &body, &graph, &intrinsics, globals);
    // Another function may have passed any pointer.
    provenances.private_is_exposed |= !calls.real.is_empty();
    let (def_use, shape) = DefUse::of(&body, &graph);

    let mut importer = Importer {
        module,
        function,
        calls,
        globals,
        body: &body,
        graph: &graph,
        def_use,
        provenances,
        intrinsics,
        options: *options,
        argument_offsets: b.signature.argument_layout().0,
        b,
        floats: FloatArithmetic::default(),
        inst: Inst::new(Op::Argument, llvm::Type::VOID, function.symbol.span),
        operands: &[],
        arguments: &[],
        slots: vec![None; body.local_count()],
        parts: Vec::with_capacity(2 * body.local_count()),
        ropes: Ropes::default(),
        layouts: Layouts::default(),
        constants: FxHashMap::default(),
        placed,
        sums: FxHashMap::default(),
        copy_scopes: Vec::new(),
        wave_totals,
        message_parts: Vec::new(),
    };
    importer.find_copy_scopes();
    if id == entry.function {
        importer.kernel_arguments()?;
        importer.walk(shape)?;
    } else {
        importer.real_function(shape)?;
    }
    let Importer { b, mut placed, wave_totals, .. } = importer;
    placed.retain(|root, _| matches!(root, Root::Global(_)));
    Ok(Shared { b, placed, wave_totals })
}

struct Importer<'a> {
    module: &'a Module,
    /// The kernel, or a function that it really calls.
    function: &'a llvm::Function,
    calls: &'a Calls<'a>,
    globals: &'a Globals,
    /// Its code, prepared.
    body: &'a Body,
    graph: &'a Flowgraph,
    def_use: DefUse,
    provenances: Provenances<'a>,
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
    ropes: Ropes,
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
    /// What has been added to messages, where there are no hostcalls.
    message_parts: Vec<library::Part>,
}

/// The most parts that the values of one kernel have in all.
const MAX_PARTS: usize = 16 * Kernel::MAX_SIZE;

impl Importer<'_> {
    /// Makes `local` what errors and new instructions point at.
    #[inline(always)]
    fn enter(&mut self, local: Local) {
        (self.inst, self.operands) = (self.body[local], self.body.operands(local));
        self.b.set_span(self.inst.span);
    }

    /// Imports an instruction that is neither a phi nor a terminator.
    #[inline(always)]
    fn instruction(&mut self, local: Local) -> Result<()> {
        self.enter(local);
        let is_large = self.layout(self.inst.ty)?.len as usize > MOST_COPIED;
        let op = self.inst.op;
        self.slots[local.index()] = match op {
            Op::InsertValue | Op::InsertElement if is_large && self.insert_into_rope(local)? => {
                None
            }
            Op::InsertElement => Some(self.insert_element()?),
            Op::ExtractElement => Some(self.extract_element()?),
            Op::Binary(op) => Some(self.binary(op)?),
            _ => Some(self.any_operation(local)?),
        };
        self.check_growth()
    }

    #[inline(always)]
    fn check_growth(&self) -> Result<()> {
        if self.b.value_count() > Kernel::MAX_SIZE
            || self.parts.len() + self.ropes.size() > MAX_PARTS
        {
            let cause = format!("takes its kernel past {} operations", Kernel::MAX_SIZE);
            return self.refuse(&cause, "use loops in place of repeated code, or split the kernel");
        }
        Ok(())
    }

    /// This is apart so that the commonest instructions do not pay for its large frame.
    #[inline(never)]
    fn any_operation(&mut self, local: Local) -> Result<Slot> {
        match self.inst.op {
            Op::Alloca { element, align } => self.alloca(local, element, align),
            Op::Load { align, atomic } => self.load(align, atomic),
            Op::Store { align, atomic } => self.store(align, atomic),
            Op::AtomicRmw { op, align, atomic } => self.read_modify_write(op, align, atomic),
            Op::CmpXchg { align, atomic, failure } => self.exchange_if(align, atomic, failure),
            Op::Fence(atomic) => Ok(self.fence(atomic)),
            Op::Call(site) => self.call(self.module.call(site, self.operands)),
            _ => self.pure_operation(),
        }
    }

    /// What an instruction and a constant expression can both be.
    #[inline(always)]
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
            Op::Argument if self.function.is_kernel() => "kernel".into(),
            Op::Argument => "function".into(),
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
