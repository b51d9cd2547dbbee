//! A compiled kernel as plain data: what a back end returns, and a code object is made from.

use std::sync::Arc;

use wavelift_target::{ArgumentType, Chip, Data, Feature};

/// One kernel. Its wave size is the chip's, and rounding is to nearest even.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    /// Its symbol.
    pub name: String,
    /// Its instructions, without padding.
    pub code: Vec<u8>,
    /// Data that follows the code, at [`Kernel::constants_offset`]. It is whole dwords.
    pub constants: Vec<u8>,
    /// The writable globals of its module. Kernels that have one allocation share them.
    pub data: Option<Arc<Data>>,
    /// Where its code needs the distance to those.
    pub to_data: Option<DataDistance>,
    /// What it takes of the chip.
    pub resources: Resources,
    /// What its waves find in their registers when they start.
    pub entry: EntryState,
    /// How it is launched.
    pub signature: Signature,
}

/// A literal that is the distance from a place in the code to the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataDistance {
    /// The byte of the code that it is counted from.
    pub origin: usize,
    /// The byte of the code at which it starts.
    pub literal: usize,
}

impl Kernel {
    /// How far the constants are from the first instruction, after so many bytes of code.
    pub const fn constants_offset(code_bytes: usize) -> usize {
        code_bytes.next_multiple_of(16)
    }
}

/// The registers and memory that a kernel takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// One more than the highest vector register.
    pub vgprs: u32,
    /// One more than the highest accumulation register.
    pub agprs: u32,
    /// One more than the highest numbered scalar register. `vcc` and the like do not count.
    pub sgprs: u32,
    /// LDS for each workgroup.
    pub lds_bytes: u32,
    /// Private memory for each thread. If there is any, the descriptor asks for scratch.
    pub scratch_bytes: u32,
    /// How many scalar registers were spilled, for tools to show.
    pub sgpr_spills: u32,
    /// How many vector registers were spilled, likewise.
    pub vgpr_spills: u32,
}

impl Resources {
    /// What the vector and accumulation registers together take of the file.
    pub fn vector_registers(&self, chip: &Chip) -> u32 {
        match self.agprs {
            1.. if chip.has(Feature::UnifiedRegisters) => self.accumulation_offset() + self.agprs,
            _ => self.vgprs.max(self.agprs),
        }
    }

    /// Where the accumulation registers start in a unified file.
    pub(crate) fn accumulation_offset(&self) -> u32 {
        self.vgprs.max(1).next_multiple_of(4)
    }
}

/// The values that hardware puts in registers before the first instruction. The methods say where.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EntryState {
    /// A buffer descriptor for scratch, in `s[0:3]`. Only without `architected_scratch`.
    pub private_segment_buffer: bool,
    /// The address of the dispatch packet.
    pub dispatch_pointer: bool,
    /// The address of the queue.
    pub queue_pointer: bool,
    /// The address of the arguments.
    pub kernarg_pointer: bool,
    /// The number of this launch in its queue.
    pub dispatch_id: bool,
    /// The base of the queue's scratch. Only without `architected_scratch`.
    pub flat_scratch_init: bool,
    /// Which of the workgroup's ids are delivered.
    pub workgroup_ids: [bool; 3],
    /// The last axis whose thread id is delivered, from 0 for x to 2.
    pub last_thread_id: u8,
    /// On RDNA, all waves of a workgroup run on one compute unit.
    pub cu_mode: bool,
    /// What the mode register says of f32 subnormals.
    pub subnormals_f32: SubnormalMode,
    /// What it says of those of f16 and f64.
    pub subnormals_f16_f64: SubnormalMode,
}

/// Which subnormals arithmetic takes for zero. Each has its code in the mode register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SubnormalMode {
    /// Operands and results.
    Flush = 0,
    /// Results alone.
    FlushResults = 1,
    /// Operands alone.
    FlushOperands = 2,
    /// None.
    #[default]
    Keep = 3,
}

impl EntryState {
    /// The first register of the dispatch pointer.
    pub const fn dispatch_sgpr(&self) -> u8 {
        4 * self.private_segment_buffer as u8
    }

    /// The first register of the queue pointer.
    pub const fn queue_sgpr(&self) -> u8 {
        self.dispatch_sgpr() + 2 * self.dispatch_pointer as u8
    }

    /// The first register of the kernarg pointer.
    pub const fn kernarg_sgpr(&self) -> u8 {
        self.queue_sgpr() + 2 * self.queue_pointer as u8
    }

    /// The first register of the dispatch id.
    pub const fn dispatch_id_sgpr(&self) -> u8 {
        self.kernarg_sgpr() + 2 * self.kernarg_pointer as u8
    }

    /// The first register of `flat_scratch_init`.
    pub const fn flat_scratch_init_sgpr(&self) -> u8 {
        self.dispatch_id_sgpr() + 2 * self.dispatch_id as u8
    }

    /// How many registers the launcher fills. Some chips need that padded.
    pub fn user_sgprs(&self, chip: &Chip) -> u8 {
        let used = self.flat_scratch_init_sgpr() + 2 * self.flat_scratch_init as u8;
        if chip.has(Feature::UserSgprInit16Bug) { used.max(16 - self.ids_before(3)) } else { used }
    }

    /// The register of the workgroup's id along `axis`, on a chip without `workgroup_ids_in_ttmp`.
    pub fn workgroup_id_sgpr(&self, axis: usize, chip: &Chip) -> u8 {
        self.user_sgprs(chip) + self.ids_before(axis)
    }

    /// The register after the ids. Without `architected_scratch`, a kernel that has scratch finds
    /// its wave's byte offset there.
    pub fn wave_offset_sgpr(&self, chip: &Chip) -> u8 {
        self.workgroup_id_sgpr(3, chip)
    }

    fn ids_before(&self, axis: usize) -> u8 {
        self.workgroup_ids[..axis].iter().map(|&delivered| u8::from(delivered)).sum()
    }
}

/// What a launcher must know of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The arguments in order of offset, the hidden ones last.
    pub arguments: Vec<Argument>,
    /// The size of the argument segment.
    pub kernarg_bytes: u32,
    /// The type of each argument in the source, where a memref may stand for several of
    /// `arguments`. There are none if they are not known.
    pub argument_types: Vec<ArgumentType>,
    /// The only size of workgroup that it works with, if there is just one.
    pub required_block: Option<[u32; 3]>,
    /// The most threads in a workgroup.
    pub max_block_threads: u32,
    /// The formats of the records in its printf buffer. The kernels of a code object share one list.
    pub printf_formats: Option<Arc<[String]>>,
}

impl Default for Signature {
    fn default() -> Signature {
        Signature {
            arguments: Vec::new(),
            kernarg_bytes: 0,
            argument_types: Vec::new(),
            required_block: None,
            max_block_threads: 1024,
            printf_formats: None,
        }
    }
}

/// One place in the argument segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Where it starts.
    pub offset: u32,
    /// How many bytes it has.
    pub size: u32,
    /// What the launcher puts there.
    pub kind: ArgumentKind,
}

/// What a launcher puts in an argument. An axis is 0 for x to 2 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// A value that the caller gives.
    ByValue,
    /// An address in global memory that the caller gives.
    GlobalBuffer,
    /// An offset in LDS, beyond what the kernel reserves, that the caller gives. It is written as a
    /// value with a type name, so that HIP passes it on.
    WorkgroupOffset,
    /// The same as LLVM declares it. HIP ignores what the caller gives, and reserves a few bytes.
    WorkgroupPointer,
    /// The number of workgroups along an axis.
    HiddenBlockCount(u8),
    /// The size of a workgroup along an axis.
    HiddenGroupSize(u8),
    /// The size of the partial workgroup at the end of an axis.
    HiddenRemainder(u8),
    /// The first global id along an axis.
    HiddenGlobalOffset(u8),
    /// How many axes the grid has.
    HiddenGridDims,
    /// The bytes of LDS that the launch adds to the kernel's own.
    HiddenDynamicLdsSize,
    /// The high half of the flat addresses of private memory.
    HiddenPrivateBase,
    /// The same for LDS.
    HiddenSharedBase,
    /// The address of the queue.
    HiddenQueuePointer,
    /// The buffer of OpenCL's `printf`.
    HiddenPrintfBuffer,
    /// The buffer through which a kernel calls the host.
    HiddenHostcallBuffer,
    /// The state of a cooperative launch.
    HiddenMultigridSync,
    /// The heap of `malloc`.
    HiddenHeap,
    /// The queue for the launches that a kernel makes itself.
    HiddenDefaultQueue,
    /// What links such a launch to its parent.
    HiddenCompletionAction,
    /// Some other value that the launcher supplies by itself. It is written as padding.
    HiddenOther,
    /// Something else that the caller gives, such as an image. It is written as a value.
    Other,
}

impl ArgumentKind {
    const NAMES: [(ArgumentKind, &str); 27] = {
        use ArgumentKind::*;
        [
            (ByValue, "by_value"),
            (GlobalBuffer, "global_buffer"),
            (WorkgroupPointer, "dynamic_shared_pointer"),
            (HiddenBlockCount(0), "hidden_block_count_x"),
            (HiddenBlockCount(1), "hidden_block_count_y"),
            (HiddenBlockCount(2), "hidden_block_count_z"),
            (HiddenGroupSize(0), "hidden_group_size_x"),
            (HiddenGroupSize(1), "hidden_group_size_y"),
            (HiddenGroupSize(2), "hidden_group_size_z"),
            (HiddenRemainder(0), "hidden_remainder_x"),
            (HiddenRemainder(1), "hidden_remainder_y"),
            (HiddenRemainder(2), "hidden_remainder_z"),
            (HiddenGlobalOffset(0), "hidden_global_offset_x"),
            (HiddenGlobalOffset(1), "hidden_global_offset_y"),
            (HiddenGlobalOffset(2), "hidden_global_offset_z"),
            (HiddenGridDims, "hidden_grid_dims"),
            (HiddenDynamicLdsSize, "hidden_dynamic_lds_size"),
            (HiddenPrivateBase, "hidden_private_base"),
            (HiddenSharedBase, "hidden_shared_base"),
            (HiddenQueuePointer, "hidden_queue_ptr"),
            (HiddenPrintfBuffer, "hidden_printf_buffer"),
            (HiddenHostcallBuffer, "hidden_hostcall_buffer"),
            (HiddenMultigridSync, "hidden_multigrid_sync_arg"),
            (HiddenHeap, "hidden_heap_v1"),
            (HiddenDefaultQueue, "hidden_default_queue"),
            (HiddenCompletionAction, "hidden_completion_action"),
            (HiddenOther, "hidden_none"),
        ]
    };

    /// Whether the launcher supplies it without the caller.
    pub const fn is_hidden(self) -> bool {
        use ArgumentKind::*;
        !matches!(self, ByValue | GlobalBuffer | WorkgroupOffset | WorkgroupPointer | Other)
    }

    /// Whether it is an address in LDS.
    pub const fn is_in_workgroup(self) -> bool {
        matches!(self, ArgumentKind::WorkgroupOffset | ArgumentKind::WorkgroupPointer)
    }

    /// Its `.value_kind` in the metadata.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|&&(kind, _)| kind == self).unwrap_or(&Self::NAMES[0]).1
    }

    pub(super) fn from_name(name: &str) -> ArgumentKind {
        match Self::NAMES.iter().find(|&&(_, known)| known == name) {
            Some(&(kind, _)) => kind,
            None if name.starts_with("hidden_") => ArgumentKind::HiddenOther,
            None => ArgumentKind::Other,
        }
    }
}
