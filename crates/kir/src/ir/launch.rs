//! What a launch gives a kernel: its place in the grid, its arguments and its memory.

use std::sync::Arc;

use wavelift_base::Span;
use wavelift_target::{ArgumentLayout, Data, WaveSize};

use super::{Assembly, HostServices, ObjectInfo, Type};

/// A dimension of the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

impl Axis {
    /// All three.
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
}

/// A position or size in the launch. A launch has fewer than 2^32 threads along each axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    /// The thread's place in its block.
    Thread(Axis),
    /// The block's place in the grid.
    Block(Axis),
    /// The threads in a block.
    BlockSize(Axis),
    /// The blocks in the grid.
    GridSize(Axis),
    /// The thread's place in its wave.
    Lane,
    /// The wave's place in its block.
    Wave,
}

/// An `I64` that hardware or the launcher gives every wave. It is asked for only if it is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// The flat address of workgroup memory. Its low half is 0.
    Workgroup,
    /// The flat address of private memory. Its low half is 0.
    Private,
    /// The global address of the kernel's constant memory.
    Constants,
    /// The global address of its arguments.
    Arguments,
    /// The global address of the hidden arguments of code object version 5.
    HiddenArguments,
    /// The global address of the dispatch packet.
    DispatchPacket,
    /// The global address of the queue.
    Queue,
    /// No address: the packet's number in the queue.
    DispatchId,
    /// The global address of the module's writable globals.
    Data,
}

/// How a launch fills a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// With the address of global memory.
    Pointer,
    /// With the `I32` address of workgroup memory that the launch adds to the kernel's own.
    WorkgroupPointer,
    /// The same, but declared as LLVM does, so that the launcher chooses the address.
    SharedPointer,
    /// With a value.
    Value,
}

/// One argument of the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// What it is.
    pub kind: ParameterKind,
    /// The type of its elements. Never `I1`: pass an `I8`.
    pub ty: Type,
    /// How many elements it has; 1 unless it is a vector or an aggregate.
    pub count: u32,
    /// Its size among the arguments, with any padding after the elements.
    pub bytes: u32,
    /// Its alignment there.
    pub align: u32,
}

impl Parameter {
    /// The address of global memory.
    pub const POINTER: Parameter =
        Parameter { kind: ParameterKind::Pointer, ..Parameter::scalar(Type::I64) };

    /// The address of workgroup memory, which the caller gives.
    pub const WORKGROUP_POINTER: Parameter =
        Parameter { kind: ParameterKind::WorkgroupPointer, ..Parameter::scalar(Type::I32) };

    /// LLVM's `ptr addrspace(3)`.
    pub const SHARED_POINTER: Parameter =
        Parameter { kind: ParameterKind::SharedPointer, ..Parameter::scalar(Type::I32) };

    /// One value.
    pub const fn scalar(ty: Type) -> Parameter {
        Parameter::vector(ty, 1)
    }

    /// Several, padded and aligned to a power of two as in LLVM.
    pub const fn vector(ty: Type, count: u32) -> Parameter {
        // No launch passes this much, so larger sizes need not be told apart.
        const HUGE: u32 = 1 << 20;
        let bytes = ty.bytes().saturating_mul(count);
        let bytes = if bytes < HUGE { bytes.next_power_of_two() } else { HUGE };
        Parameter { kind: ParameterKind::Value, ty, count, bytes, align: bytes }
    }

    /// Any bytes, such as a struct or an `i128`, for
    /// [`Builder::parameter_field`](crate::Builder::parameter_field) to read.
    pub const fn aggregate(bytes: u32, align: u32) -> Parameter {
        let ty = match (bytes | align).trailing_zeros() {
            0 => Type::I8,
            1 => Type::I16,
            _ => Type::I32,
        };
        Parameter { kind: ParameterKind::Value, ty, count: bytes / ty.bytes(), bytes, align }
    }
}

/// The floats whose arithmetic reads a subnormal as zero, and gives zero in place of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flushing {
    /// `F32`, and `Bf16`, which is computed in it.
    pub f32: bool,
    /// `F64` and `F16`, which share a mode.
    pub f64_and_f16: bool,
}

impl Flushing {
    /// Whether arithmetic on `ty` flushes.
    pub const fn covers(self, ty: Type) -> bool {
        match ty {
            Type::F32 | Type::Bf16 | Type::Bf16x2 => self.f32,
            _ => self.f64_and_f16 && ty.is_float(),
        }
    }
}

/// What a launch must know about a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Its symbol.
    pub name: String,
    /// Where it is defined.
    pub span: Span,
    /// Its arguments.
    pub parameters: Vec<Parameter>,
    /// The only block size that it may have.
    pub block_size: Option<[u32; 3]>,
    /// The most threads that a block may have, where there is no `block_size`.
    pub max_block_threads: u32,
    /// The only grid size that it may have.
    pub grid_size: Option<[u32; 3]>,
    /// The wave size that its lane operations assume.
    pub wave_size: WaveSize,
    /// The least waves that one SIMD should hold, which bounds the registers of each.
    pub waves_per_simd: u32,
    /// Which subnormals it flushes.
    pub flushing: Flushing,
    /// Its workgroup memory.
    pub workgroup_bytes: u64,
    /// Whether it also accesses workgroup memory beyond that, whose size the launch gives.
    pub has_dynamic_workgroup_memory: bool,
    /// Whether it may have a `Stage` operation.
    pub stages: bool,
    /// Whether its workgroups keep to one compute unit, on a chip where they could span two.
    pub cu_mode: bool,
    /// Whether the chip has an instruction that rounds `F32` to `Bf16`, so that the builder keeps it.
    pub rounds_to_bf16: bool,
    /// The private memory of each thread.
    pub private_bytes: u64,
    /// The contents of its constant memory.
    pub constants: Vec<u8>,
    /// The objects that its accesses may name.
    pub objects: Vec<ObjectInfo>,
    /// The writable globals of its module, if it or the host uses them.
    pub data: Option<Arc<Data>>,
    /// Its inline assembly.
    pub assembly: Vec<Assembly>,
    /// What it needs of the host while it runs.
    pub host: HostServices,
}

impl Signature {
    /// The most threads that any block has.
    pub const MAX_THREADS: u32 = 1024;

    /// A kernel with no parameters and no memory, for any launch.
    pub fn new(name: impl Into<String>, wave_size: WaveSize) -> Signature {
        Signature {
            name: name.into(),
            span: Span::default(),
            parameters: Vec::new(),
            block_size: None,
            max_block_threads: Self::MAX_THREADS,
            grid_size: None,
            wave_size,
            waves_per_simd: 1,
            flushing: Flushing::default(),
            workgroup_bytes: 0,
            has_dynamic_workgroup_memory: false,
            stages: false,
            cu_mode: false,
            rounds_to_bf16: false,
            private_bytes: 0,
            constants: Vec::new(),
            objects: Vec::new(),
            data: None,
            assembly: Vec::new(),
            host: HostServices::default(),
        }
    }

    /// The most threads that one of its blocks has.
    pub fn max_threads(&self) -> u32 {
        self.block_size
            .map_or(self.max_block_threads, |size| size.into_iter().fold(1, u32::saturating_mul))
    }

    /// The offset of each parameter among the arguments, and the layout that they make. An absurd
    /// size counts as one that is merely far too large.
    pub fn argument_layout(&self) -> (Vec<u32>, ArgumentLayout) {
        const HUGE: u32 = 1 << 24;
        let mut layout = ArgumentLayout::default();
        let place = |parameter: &Parameter| match layout.size() {
            ..HUGE => {
                layout.place_aligned(parameter.bytes.min(HUGE), parameter.align.clamp(1, HUGE))
            }
            end => end,
        };
        (self.parameters.iter().map(place).collect(), layout)
    }
}
