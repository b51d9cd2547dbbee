//! Register allocation: liveness, coalescing, then first fit in order of birth.
//!
//! If registers run out, the values that are used least are kept in memory for their whole life,
//! and it all runs again.

mod assign;
mod coalesce;
mod liveness;
mod spill;

use wavelift_base::Result;
use wavelift_isa::object::{EntryState, SubnormalMode};
use wavelift_kir::Signature;
use wavelift_target::{Chip, Feature, TargetId};

use crate::mir::{Function, Input, Node};
use crate::report::internal_error;
use crate::report::{self};

/// The number that stands for `vcc` among the scalar registers.
pub(crate) const VCC: u8 = 106;
/// Kept free for the address of a spill and the target of a long branch.
const RESERVED_SGPRS: u32 = 4;
/// However many vector registers hold spilled scalars, this many must remain.
const LEAST_VGPRS: u32 = 48;
/// A wish for more waves is not followed below so many vector registers.
const LEAST_BUDGET: u32 = 64;
/// Each round leaves room for the reloads that it adds, so two or three are usual.
const MAX_ROUNDS: usize = 64;

/// Where everything went.
pub(crate) struct Allocation<'a> {
    /// The register of each unit.
    pub registers: &'a [u8],
    pub entry: EntryState,
    pub sgprs: u32,
    pub vgprs: u32,
    pub frame: Frame,
    pub lds_bytes: u32,
}

/// The memory that holds what registers cannot.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    /// The kernel's own private memory, which the spilled vector registers follow.
    pub private_bytes: u32,
    /// Dwords: accumulation registers as far as they go, and then scratch.
    pub vector_slots: u32,
    /// The accumulation registers that the kernel may have.
    pub accumulators: u32,
    /// Lanes of pages, each as large as a vector register.
    pub scalar_slots: u32,
    pub lanes: u32,
    /// The pages that may stay in the registers above the allocated ones. The others lie in scratch
    /// after the vectors, and pass through one more register.
    pub most_resident: u32,
    /// The registers after those, which hold what idle lanes have while a product overwrites it.
    pub shelter: u32,
}

impl Frame {
    pub fn scratch_bytes(self) -> u32 {
        self.page_address(self.pages())
    }

    /// Where a page that is not resident lies.
    pub fn page_address(self, page: u32) -> u32 {
        self.vectors_end() + 4 * page.saturating_sub(self.most_resident)
    }

    fn vectors_end(self) -> u32 {
        self.private_bytes + 4 * self.vector_slots.saturating_sub(self.accumulators)
    }

    /// The vector registers that it takes, above the allocated ones.
    pub fn registers(self) -> u32 {
        self.lane_registers() + self.shelter
    }

    pub fn lane_registers(self) -> u32 {
        self.pages().min(self.most_resident + 1)
    }

    fn pages(self) -> u32 {
        self.scalar_slots.div_ceil(self.lanes)
    }
}

#[derive(Default)]
pub(crate) struct Allocator {
    liveness: liveness::Liveness,
    sets: coalesce::Sets,
    assigner: assign::Assigner,
}

impl Allocator {
    /// Gives every unit of `function` a register. It deletes dead nodes, and may add spills.
    pub(crate) fn allocate(
        &mut self,
        function: &mut Function,
        kernel: &Signature,
        target: TargetId,
    ) -> Result<Allocation<'_>> {
        let chip = target.chip;
        let waves = waves_per_simd(kernel, chip);
        let vgpr_limit = chip.max_vgprs(waves).min(256);
        let split_products = function.nodes.iter().filter(|node| node.spares_idle_lanes);
        let widths = split_products.filter_map(Node::sums).map(|sums| u32::from(sums.width));
        let mut frame = Frame {
            shelter: widths.max().unwrap_or(0),
            private_bytes: (kernel.private_bytes as u32).next_multiple_of(16),
            accumulators: chip.max_vgprs(waves) - vgpr_limit,
            lanes: chip.wave_size.lanes(),
            most_resident: (vgpr_limit - LEAST_VGPRS).min(vgpr_limit / 2) - 1,
            ..Frame::default()
        };
        for _ in 0..MAX_ROUNDS {
            report::check_scratch(kernel, frame.scratch_bytes().into(), chip)?;
            let vgprs = vgpr_limit - frame.registers();
            let entry = entry_state(function, kernel, frame, chip);
            self.liveness.compute(function, target);
            self.sets.coalesce(function, &mut self.liveness, chip);
            self.assigner.free_accumulators = frame.accumulators.saturating_sub(frame.vector_slots);
            let limits = [chip.sgprs - RESERVED_SGPRS, vgprs];
            let Some([sgprs, vgprs]) =
                self.assigner.assign(function, &self.liveness, &self.sets, entry, limits, chip)
            else {
                spill::rewrite(function, &self.sets, &self.assigner.evicted, &mut frame, vgprs);
                continue;
            };
            let wave_offset = u32::from(entry.flat_scratch_init);
            let thread_ids =
                if chip.has(Feature::PackedThreadIds) { 0 } else { entry.last_thread_id };
            return Ok(Allocation {
                registers: &self.assigner.registers,
                entry,
                sgprs: sgprs.max(u32::from(entry.wave_offset_sgpr(chip)) + wave_offset),
                vgprs: vgprs.max(u32::from(thread_ids) + 1),
                frame,
                lds_bytes: kernel.workgroup_bytes as u32,
            });
        }
        Err(internal_error(kernel, "spilling does not free enough registers"))
    }
}

/// The waves that must fit on one SIMD: a whole workgroup on four, and as many as the kernel asks.
fn waves_per_simd(kernel: &Signature, chip: &Chip) -> u32 {
    let needed = kernel.max_threads().div_ceil(chip.wave_size.lanes()).div_ceil(4);
    let mut asked = needed..=kernel.waves_per_simd.min(chip.max_waves);
    asked.rfind(|&waves| chip.max_vgprs(waves) >= LEAST_BUDGET).unwrap_or(needed)
}

fn entry_state(function: &Function, kernel: &Signature, frame: Frame, chip: &Chip) -> EntryState {
    let [_, y, z] = function.workgroup_ids;
    let mode = |flushes| if flushes { SubnormalMode::Flush } else { SubnormalMode::Keep };
    let needs = |wanted| function.inputs.iter().any(|&(input, _)| input == wanted);
    EntryState {
        dispatch_pointer: needs(Input::DispatchPointer),
        queue_pointer: needs(Input::QueuePointer),
        kernarg_pointer: needs(Input::KernargPointer),
        dispatch_id: needs(Input::DispatchId),
        subnormals_f32: mode(kernel.flushing.f32),
        subnormals_f16_f64: mode(kernel.flushing.f64_and_f16),
        flat_scratch_init: frame.scratch_bytes() > 0 && !chip.has(Feature::ArchitectedScratch),
        // LLVM always asks for x, so that is what hardware is known to handle.
        workgroup_ids: [true, y, z],
        last_thread_id: function.last_thread_id,
        ..EntryState::default()
    }
}
