//! Register allocation, in steps that each leave the function in SSA form.
//!
//! [`banks`] chooses what lies in accumulation registers. [`spill`] brings the pressure down to a
//! limit. [`coalesce`] makes sets of the values that copies join, and [`assign`] places the sets.
//! [`check`] proves the result.

mod assign;
pub(crate) mod banks;
pub(crate) mod check;
mod coalesce;
mod file;
mod frame;
mod limits;
pub(crate) mod spill;

use std::fmt;

use wavelift_isa::object::{EntryState, SubnormalMode};
use wavelift_kir::Signature;
use wavelift_target::{Chip, Feature};

pub(crate) use frame::Frame;
pub(crate) use limits::Limits;

use crate::mir::{Bank, Counts, Function, Input, Liveness, Reg};

/// The number that stands for `vcc` among the scalar registers.
pub(crate) const VCC: u8 = 106;

/// Where one dword is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Location {
    pub bank: Bank,
    pub number: u32,
}

impl Location {
    #[inline]
    pub fn plus(self, count: usize) -> Location {
        Location { number: self.number + count as u32, ..self }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bank {
            Bank::Scalar if self.number == VCC.into() => write!(f, "vcc"),
            bank => write!(f, "{}{}", bank.letter(), self.number),
        }
    }
}

/// Where everything went.
#[derive(Default)]
pub(crate) struct Allocation {
    locations: Vec<Location>,
    pub entry: EntryState,
    /// The registers that values take. Those of the frame follow.
    pub used: Counts,
    pub frame: Frame,
}

impl Allocation {
    /// The vector registers that it may take in all.
    pub fn vectors(&self) -> i32 {
        self.used[Bank::Vector] + self.frame.registers() as i32
    }

    #[inline]
    pub fn of(&self, reg: Reg) -> Location {
        self.locations[reg.first.index()]
    }
}

#[derive(Default)]
pub(crate) struct Allocator {
    sets: coalesce::Sets,
    assigner: assign::Assigner,
    pub allocation: Allocation,
}

impl Allocator {
    /// Places every unit of `function`, or says how many registers of each file were lacking. This
    /// uses up `liveness`.
    pub fn allocate(
        &mut self,
        function: &Function,
        liveness: &mut Liveness,
        kernel: &Signature,
        limits: &Limits,
    ) -> Result<(), Counts> {
        let chip = limits.chip;
        self.sets.coalesce(function, liveness, chip);
        let Allocation { locations, entry, used, frame } = &mut self.allocation;
        let assigner = &mut self.assigner;
        assigner.start(function, liveness, &self.sets);

        *frame = Frame::new(kernel, limits);
        frame.scalar_slots = assigner.fill_memory(Bank::Lanes);
        assigner.fill_file(Bank::Accumulator, limits.hard[Bank::Accumulator], chip);
        frame.vector_spills =
            assigner.fill_spare_accumulators(limits.hard[Bank::Accumulator], chip);
        frame.vector_slots = assigner.fill_memory(Bank::Scratch);
        frame.vector_spills += frame.vector_slots;
        frame.has_temporaries = frame.vector_slots > 0 || assigner.used[Bank::Accumulator] > 0;

        *entry = entry_state(function, kernel, *frame, chip);
        assigner.fix_inputs(function, |input| first_register(input, entry, chip));
        assigner.fill_file(Bank::Scalar, limits.hard[Bank::Scalar], chip);
        assigner.fill_file(
            Bank::Vector,
            limits.hard[Bank::Vector] - frame.registers() as i32,
            chip,
        );
        if assigner.lacking != Counts::default() {
            return Err(assigner.lacking);
        }
        assigner.finish(&self.sets, locations);

        let thread_ids = if chip.has(Feature::PackedThreadIds) { 0 } else { entry.last_thread_id };
        let given_sgprs = entry.wave_offset_sgpr(chip) + u8::from(entry.flat_scratch_init);
        *used =
            assigner.used.zip(Counts([given_sgprs, thread_ids + 1, 0].map(i32::from)), i32::max);
        Ok(())
    }
}

/// Where hardware puts an input.
fn first_register(input: Input, entry: &EntryState, chip: &Chip) -> u8 {
    match input {
        Input::DispatchPointer => entry.dispatch_sgpr(),
        Input::QueuePointer => entry.queue_sgpr(),
        Input::DispatchId => entry.dispatch_id_sgpr(),
        Input::KernargPointer => entry.kernarg_sgpr(),
        Input::WorkgroupId(axis) => entry.workgroup_id_sgpr(axis, chip),
        Input::ThreadId(axis) => axis as u8,
    }
}

/// How often code runs, for a guess, if it is so deep in loops. Deeper is always more, so the
/// values of a nest are coalesced from the inside out, which takes linear time.
#[inline]
fn weight(depth: u32) -> u32 {
    (1 << (3 * depth.min(6))) + depth.saturating_sub(6)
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
