//! From verified MLIR to kir, one kernel at a time.
//!
//! The importer walks a kernel once, in the order in which it runs, and gives each MLIR value its
//! parts in kir. A call is inlined by walking its callee again.

mod affine;
mod aggregates;
mod argument_types;
mod arithmetic;
mod bindings;
mod buffer;
mod cfg;
mod control;
mod descriptors;
mod entries;
mod functions;
mod generic;
mod globals;
mod hint;
mod kernel;
mod lanes;
mod launch;
mod llvm;
mod math;
mod matrix;
mod meetings;
mod memory;
mod mma;
mod narrow;
mod objects;
mod odd;
mod ordered;
mod packed;
mod permutes;
mod pointers;
mod print;
mod scan;
mod size;
mod staging;
mod tiles;
mod undefined;
mod values;
mod variables;
mod vector;
mod views;
mod words;

use std::cell::Cell;

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result};
use wavelift_mlir::{self as mlir, EntityRef, Ir, OpKind};
use wavelift_target::{Atomics, Chip, WaveSize};

pub use argument_types::argument_types;
pub use entries::{KernelEntry, find_kernels, function_as_kernel, no_kernel};

use wavelift_kir::{Builder, FloatArithmetic, Kernel, Object, Optimisation, Value};

/// How deep regions and calls may nest, together. It bounds the stack.
const MAX_DEPTH: usize = 256;

/// How a kernel receives its memrefs: `--memref-abi`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MemrefAbi {
    /// As pointers if all have a static shape and the identity layout, and otherwise as descriptors.
    #[default]
    Auto,
    /// As MLIR's expanded descriptors: two pointers, an offset, the sizes and the strides.
    Descriptor,
}

/// What, besides its text, decides a kernel's kir.
#[derive(Clone, Copy, Debug)]
pub struct ImportOptions {
    /// The lanes in a wave of the target.
    pub wave_size: WaveSize,
    /// The target, if it is an AMD chip. For any other, AMD's own operations are emulated.
    pub chip: Option<&'static Chip>,
    /// What atomics promise.
    pub atomics: Atomics,
    /// How memrefs are passed.
    pub memref_abi: MemrefAbi,
    /// Whether every product may fuse with a sum, as if both had `contract`.
    pub contracts: bool,
    /// The stack of each thread, in a kernel that needs one, if the device has stacks.
    pub stack_bytes: Option<u32>,
    /// How hard the builder tries.
    pub optimisation: Optimisation,
}

impl ImportOptions {
    /// The defaults, for waves of this size.
    pub fn new(wave_size: WaveSize) -> ImportOptions {
        ImportOptions {
            wave_size,
            chip: None,
            atomics: Atomics::default(),
            memref_abi: MemrefAbi::default(),
            contracts: false,
            stack_bytes: Some(wavelift_kir::Stack::USUAL_BYTES),
            optimisation: Optimisation::default(),
        }
    }

    /// The defaults, for an AMD chip.
    pub fn for_chip(chip: &'static Chip) -> ImportOptions {
        ImportOptions { chip: Some(chip), ..ImportOptions::new(chip.wave_size) }
    }
}

/// The kir of one of the kernels that [`find_kernels`] gave for `ir`.
pub fn import(ir: &Ir, entry: &KernelEntry, options: &ImportOptions) -> Result<Kernel> {
    // Few kernels recurse or choose between memories, so only one that is found to is walked again.
    let (mut real, mut chooses) = (Vec::new(), false);
    loop {
        let (mut recurses, memories_meet) = (false, Cell::new(false));
        let memories = if chooses { Memories::Chosen } else { Memories::Known(&memories_meet) };
        match import_with(ir, entry, options, &real, &mut recurses, memories) {
            Err(_) if recurses && real.is_empty() => real = functions::recursive(ir, entry.op),
            Err(_) if memories_meet.get() => chooses = true,
            kernel => return kernel,
        }
    }
}

/// What is taken for granted of a memref whose type names no memory.
#[derive(Clone, Copy)]
enum Memories<'a> {
    /// It has the same on every path. This is set where one is found not to.
    Known(&'a Cell<bool>),
    /// It may be chosen at run time.
    Chosen,
}

/// The same, with real calls of the functions `real`. If it needs more, it says that it `recurses`.
fn import_with(
    ir: &Ir,
    entry: &KernelEntry,
    options: &ImportOptions,
    real: &[mlir::Op],
    recurses: &mut bool,
    memories: Memories,
) -> Result<Kernel> {
    let (inputs, mut layouts) = (kernel::inputs(ir, entry.op)?, aggregates::Layouts::default());
    let (signature, abi) = kernel::signature(ir, entry, &inputs, &mut layouts, options)?;
    // A table that grows is copied, and most values take two or three of kir's for each element.
    let elements = |number| {
        ir.shape(ir.type_of(mlir::Value::new(number))).last().map_or(1, |&it| it.clamp(1, 16))
    };
    let room =
        96 + ir.numbers_within(entry.op).map(|number| 2 + elements(number) as usize).sum::<usize>();
    let mut importer = Importer {
        ir,
        b: Builder::with_capacity(signature, options.optimisation, room),
        floats: FloatArithmetic::default(),
        options: *options,
        kernel: entry.op,
        op: entry.op,
        slots: bindings::Bindings::new(ir, entry.op),
        parts: Vec::with_capacity(room),
        words: match memories {
            Memories::Known(_) if options.optimisation != Optimisation::Minimal => {
                words::Words::of(ir, entry.op)
            }
            _ => words::Words::default(),
        },
        globals: FxHashMap::default(),
        meetings: None,
        memories,
        objects: Default::default(),
        calls: Vec::new(),
        real: real.iter().copied().zip(0..).collect(),
        recurses,
        variables: &entry.variables,
        depth: 0,
        open_regions: 0,
        imported: 0,
        sizes: size::Sizes::default(),
        layouts,
        has_flat_pointers: None,
        has_token: false,
        last_matrix: None,
    };
    importer.real_functions(real)?;
    importer.kernel_arguments(&inputs, abi)?;
    importer.region(ir.regions(entry.op)[0])?;
    let kernel = importer.b.finish_calls()?;
    globals::check_read_only(&kernel).map(|()| kernel)
}

struct Importer<'a> {
    ir: &'a Ir,
    b: Builder,
    floats: FloatArithmetic,
    options: ImportOptions,
    kernel: mlir::Op,
    /// The operation that is being imported, which errors point at.
    op: mlir::Op,
    /// What each MLIR value stood for when its definition was last walked.
    slots: bindings::Bindings,
    /// The pool that slots are slices of.
    parts: Vec<Value>,
    words: words::Words,
    /// The address of each `memref.global` in workgroup or constant memory.
    globals: FxHashMap<mlir::Op, Value>,
    /// Found when first needed.
    meetings: Option<meetings::Meetings>,
    memories: Memories<'a>,
    /// The address of each object in workgroup memory, and in private memory, from the lowest.
    objects: [Vec<(u64, Object)>; 2],
    /// The functions that are being inlined.
    calls: Vec<mlir::Op>,
    /// The number of each function that is really called.
    real: FxHashMap<mlir::Op, u32>,
    /// Whether inlining has met a function inside itself.
    recurses: &'a mut bool,
    variables: &'a variables::Variables,
    depth: usize,
    /// How many `if`s and loops are around this point. With none, every thread is here.
    open_regions: usize,
    imported: usize,
    sizes: size::Sizes,
    layouts: aggregates::Layouts,
    /// Found when the first generic pointer is used.
    has_flat_pointers: Option<bool>,
    /// Whether a value has been made that only a few operations may use: a `!llvm.ptr<8>`.
    has_token: bool,
    /// The last product, and what it is. Most kernels have only one kind.
    last_matrix: Option<(mlir::Op, wavelift_kir::Matrix)>,
}

/// The terminators that the importer understands. It must not take any other for a return.
fn ends_block(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(
        kind,
        CfBr | CfCondBr
            | CfSwitch
            | UbUnreachable
            | FuncReturn
            | GpuReturn
            | GpuYield
            | GpuTerminator
            | AffineYield
            | ScfYield
            | ScfCondition
            | ScfReduce
            | ScfReduceReturn
            | MemrefAtomicYield
            | MemrefAllocaScopeReturn
            | VectorYield
    )
}

/// An error about an operation. The cause goes on from the operation's name.
#[cold]
fn refusal(ir: &Ir, op: mlir::Op, cause: &str, remedy: &str) -> Box<Diagnostic> {
    Diagnostic::new(ir.span(op), format!("this `{}` {cause}", ir.op_name(op)), remedy)
}

impl Importer<'_> {
    fn refuse<T>(&self, cause: &str, remedy: &str) -> Result<T> {
        Err(refusal(self.ir, self.op, cause, remedy))
    }

    /// Makes `op` the operation that errors and new instructions point at.
    fn enter(&mut self, op: mlir::Op) {
        self.op = op;
        self.b.set_span(self.ir.span(op));
    }

    /// Runs a step that may recurse.
    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    fn too_deep(&self) -> Box<Diagnostic> {
        let cause = format!("is more than {MAX_DEPTH} regions, branches and calls deep");
        refusal(self.ir, self.op, &cause, "flatten the control flow around it")
    }

    /// Builds code that not every thread may run, or that threads may run more than once.
    fn conditionally<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.open_regions += 1;
        let result = build(self);
        self.open_regions -= 1;
        result
    }

    /// Imports all operations of a block but its terminator, which it returns.
    fn block(&mut self, block: mlir::Block) -> Result<mlir::Op> {
        for op in self.ir.ops(block) {
            self.enter(op);
            self.imported += 1;
            self.check_growth()?;
            if self.has_token {
                self.check_tokens()?;
            }
            if ends_block(self.ir.kind(op)) {
                return self.check_odd_use().map(|()| op);
            }
            match self.memories {
                Memories::Known(_) if self.words.is_empty() => self.operation_of_any_width()?,
                Memories::Known(_) => self.operation_among_words()?,
                Memories::Chosen => self.operation_in_any_memory()?,
            }
        }
        self.unsupported()
    }

    /// The operation inside the current one if that is a `vector.mask`, and otherwise the current one.
    fn masked_or_current(&self) -> mlir::Op {
        let (ir, op) = (self.ir, self.op);
        let masked =
            (ir.kind(op) == OpKind::VectorMask).then(|| ir.ops_in(ir.regions(op)[0]).next());
        masked.flatten().unwrap_or(op)
    }

    fn operation(&mut self) -> Result<()> {
        use OpKind::*;
        if self.ir.has_narrow_floats() && self.on_narrow_floats()? {
            return Ok(());
        }
        match self.ir.kind(self.op) {
            ScfIf | AffineIf => self.if_else(),
            ScfFor | AffineFor => self.for_loop(),
            ScfParallel => self.parallel_loop(),
            ScfWhile => self.while_loop(),
            ScfIndexSwitch => self.index_switch(),
            ScfExecuteRegion | MemrefAllocaScope => self.inline_region(self.ir.regions(self.op)[0]),
            FuncCall => self.call(),
            MemrefGenericAtomicRmw => self.generic_atomic(),
            GpuAllReduce => self.all_reduce(),
            kind => self.leaf_operation(kind),
        }
    }

    /// An operation with no region. This is apart so that its large frame is not part of recursion.
    #[inline(never)]
    fn leaf_operation(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        match kind {
            MemrefLoad | VectorLoad | AffineLoad | AffineVectorLoad => self.load(),
            MemrefStore | VectorStore | AffineStore | AffineVectorStore => self.store(),
            MemrefCopy => self.copy(),
            VectorMask => self.masked(),
            VectorTransferRead | VectorTransferWrite | VectorTranspose | VectorMultiReduction
            | VectorOuterproduct | VectorContract => self.tile_operation(None),
            VectorScan => self.scan(),
            CfAssert => self.assert(),
            GpuPrintf => self.printf(),
            VectorMaskedload | VectorGather => self.masked_load(),
            VectorMaskedstore | VectorScatter => self.masked_store(),
            MemrefAtomicRmw => self.atomic(),
            MemrefAlloca | MemrefAlloc => self.allocate(),
            MemrefDealloc => self.deallocate(),
            MemrefGetGlobal => self.global(),
            GpuDynamicSharedMemory => self.dynamic_workgroup_memory(),

            MemrefDim | MemrefRank | MemrefExtractStridedMetadata => self.measure(kind),
            MemrefCast
            | MemrefMemorySpaceCast
            | MemrefAssumeAlignment
            | MemrefSubview
            | MemrefReinterpretCast
            | MemrefCollapseShape
            | MemrefExpandShape
            | MemrefTranspose
            | MemrefView
            | VectorTypeCast => self.view(kind),

            AmdgpuRawBufferLoad
            | AmdgpuRawBufferStore
            | AmdgpuRawBufferAtomicFadd
            | AmdgpuRawBufferAtomicFmax
            | AmdgpuRawBufferAtomicSmax
            | AmdgpuRawBufferAtomicUmin
            | AmdgpuRawBufferAtomicCmpswap => self.raw_buffer(kind),
            AmdgpuFatRawBufferCast => self.fat_buffer(),
            RocdlMakeBufferRsrc => self.make_descriptor(),

            VectorBroadcast
            | VectorExtract
            | VectorInsert
            | VectorReduction
            | VectorShuffle
            | VectorBitcast
            | VectorShapeCast
            | VectorFromElements
            | VectorToElements
            | VectorStep
            | VectorInterleave
            | VectorDeinterleave
            | VectorExtractStridedSlice
            | VectorInsertStridedSlice
            | VectorCreateMask
            | VectorConstantMask => self.vector(kind),

            GpuThreadId | GpuBlockId | GpuBlockDim | GpuGridDim | GpuGlobalId | GpuLaneId
            | GpuSubgroupId | GpuSubgroupSize | GpuNumSubgroups => self.id(kind),
            RocdlWorkitemIdX | RocdlWorkitemIdY | RocdlWorkitemIdZ | RocdlWorkgroupIdX
            | RocdlWorkgroupIdY | RocdlWorkgroupIdZ | RocdlWorkgroupDimX | RocdlWorkgroupDimY
            | RocdlWorkgroupDimZ | RocdlGridDimX | RocdlGridDimY | RocdlGridDimZ | RocdlWaveId
            | RocdlWavefrontsize => self.rocdl_id(kind),
            GpuBarrier | RocdlBarrier | AmdgpuLdsBarrier => self.barrier(kind),
            RocdlSBarrier | RocdlSBarrierSignal | RocdlSBarrierWait => self.bare_barrier(kind),
            AmdgpuMemoryCounterWait
            | RocdlSWaitcnt
            | RocdlSWaitLoadcnt
            | RocdlSWaitStorecnt
            | RocdlSWaitDscnt
            | AmdgpuSchedBarrier
            | RocdlSchedBarrier
            | RocdlSchedGroupBarrier
            | RocdlIglpOpt
            | RocdlSSetprio => self.hint(kind),
            AmdgpuDpp => self.dpp(),
            RocdlPermlanex16 => self.read_other_row(),
            AmdgpuSwizzleBitmode => self.swizzle(),
            RocdlMbcntLo | RocdlMbcntHi | RocdlBallot | RocdlReadfirstlane | RocdlReadlane => {
                self.rocdl_lanes(kind)
            }
            RocdlDsBpermute | RocdlDsSwizzle | RocdlUpdateDpp => self.rocdl_permute(kind),
            AmdgpuMfma | AmdgpuWmma | AmdgpuSparseMfma | AmdgpuScaledMfma => self.matrix(kind),
            AmdgpuDot => self.dot(),
            GpuMmaLoad | GpuMmaStore | GpuMmaCompute | GpuMmaConstant | GpuMmaElementwise
            | GpuMmaExtract | GpuMmaInsert => self.mma(kind),
            ArithScalingExtf | ArithScalingTruncf => self.convert_narrow(kind),
            GpuBallot => self.rocdl_lanes(RocdlBallot),
            RocdlRcp | RocdlRsq | RocdlSqrt | RocdlExp2 | RocdlLog | RocdlSin | RocdlCos
            | RocdlTanh | RocdlFmed3 => self.rocdl_math(kind),
            RocdlCvtPkrtz => self.pack_toward_zero(),
            GpuShuffle => self.shuffle(),
            GpuRotate => self.rotate(),
            GpuSubgroupBroadcast => self.broadcast(),
            GpuSubgroupReduce => self.subgroup_reduce(),

            LlvmAlloca
            | LlvmGetelementptr
            | LlvmAddrspacecast
            | MemrefExtractAlignedPointerAsIndex
            | StreamBindingSubspan => self.pointer_operation(kind),
            LlvmLoad | LlvmStore | LlvmAtomicrmw | LlvmCmpxchg | LlvmFence => {
                self.pointer_access(kind)
            }
            UnrealizedConversionCast => self.unrealized_cast(),
            LlvmExtractvalue | LlvmInsertvalue => self.member_of_value(),
            LlvmMlirPoison | LlvmMlirUndef | LlvmMlirZero | LlvmFreeze | LlvmBitcast
            | LlvmShufflevector | LlvmExtractelement | LlvmInsertelement => self.llvm_value(kind),
            // The lanes of a wave are always in step, and the others only allow more.
            RocdlWaveBarrier | LlvmAssume | LlvmLifetimeStart | LlvmLifetimeEnd => Ok(()),

            _ if let Some(op) = arithmetic::binary_of(kind) => {
                self.check_divisor(kind).and_then(|()| self.binary(op))
            }
            _ if let Some(access) = descriptors::access_of(kind) => self.through_descriptor(access),
            _ if staging::is_staging(kind) => self.staging(kind),
            _ if let Some(intrinsic) = matrix::packed_intrinsic(kind) => {
                self.packed_intrinsic(intrinsic)
            }
            _ => self.check_divisor(kind).and_then(|()| self.arithmetic(kind)),
        }
    }

    #[cold]
    fn unsupported<T>(&self) -> Result<T> {
        let name = self.ir.op_name(self.op);
        let remedy = "lower it to operations that docs/operations.md lists";
        let cause = format!("wavelift cannot compile `{name}` in a kernel");
        Err(Diagnostic::new(self.ir.span(self.op), cause, remedy))
    }
}
