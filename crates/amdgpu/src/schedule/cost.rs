//! What each node costs, by the target's machine model.

use wavelift_isa::{Flag, Format, Op, Type};
use wavelift_target::{Chip, Feature, Port, Timing};

use crate::mir::{Bank, Copies, Drain, Kind, Node};

/// The kinds of instruction that hints tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Matrix,
    Vector,
    Transcendental,
    Scalar,
    MemoryRead,
    MemoryWrite,
    LdsRead,
    LdsWrite,
    /// Fences, barriers and hints.
    Control,
}

impl Class {
    pub const ALL: [Class; 9] = {
        use Class::*;
        [
            Matrix,
            Vector,
            Transcendental,
            Scalar,
            MemoryRead,
            MemoryWrite,
            LdsRead,
            LdsWrite,
            Control,
        ]
    };

    /// Whether a hint's mask, which is LLVM's, names it.
    pub fn is_in(self, mask: u16) -> bool {
        let names = [0x9, 0x3, 0x401, 0x5, 0x30, 0x50, 0x180, 0x280, 0];
        mask & names[self as usize] != 0
    }
}

/// What an instruction occupies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pipe {
    None,
    Vector,
    Transcendental,
    Matrix,
    /// These two have a queue, so a wave does not stall for them.
    Lds,
    Memory,
}

impl Pipe {
    pub const COUNT: usize = 6;

    #[inline]
    pub fn queues(self) -> bool {
        matches!(self, Pipe::Lds | Pipe::Memory)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    pub class: Class,
    pub pipe: Pipe,
    /// Until the wave can issue again.
    pub issue: u32,
    /// Until the pipe is free.
    pub hold: u32,
    /// Until the result can be used.
    pub latency: u32,
    /// It cannot run beside a matrix product.
    pub excludes_products: bool,
    /// It waits for copies to LDS, which takes a time that is not known.
    pub awaits_copies: bool,
    /// It reads vector registers early, so on gfx9 wait states must follow their writer.
    reads_early: bool,
}

/// The machine model, and what the allocator has decided that bears on it.
pub(crate) struct Model {
    pub chip: &'static Chip,
    pub(super) timing: Timing,
    /// Spilled vectors go to spare accumulation registers.
    pub spills_to_registers: bool,
}

impl Model {
    pub fn new(chip: &'static Chip) -> Model {
        Model { chip, timing: chip.timing(), spills_to_registers: false }
    }

    #[inline]
    pub(super) fn cost(&self, node: &Node) -> Cost {
        let (info, timing) = (node.op.info(), &self.timing);
        let scalar = self.simple(Class::Scalar, Pipe::None, timing.issue, timing.scalar);
        match (node.kind, info.format) {
            (Kind::Copy, _) => self.copy(node, scalar),
            (Kind::Real, Format::Valu | Format::Packed) => self.arithmetic(node),
            (Kind::Real, Format::Smem) => Cost { latency: timing.scalar_memory.latency, ..scalar },
            (Kind::Real, format) if info.access.is_some() || format == Format::Ds => {
                let data = node.results().next().or(node.src[2].reg());
                let copied = info.access.map_or(1, |it| it.bytes.div_ceil(4));
                let is_read = node.is_removable() || info.has(Flag::ToLds);
                self.access(
                    format == Format::Ds,
                    is_read,
                    data.map_or(copied, |reg| reg.width).into(),
                )
            }
            _ if node.is_removable() => scalar,
            // On gfx9 a wait state must follow.
            _ if node.sets_m0() => Cost { latency: 2 * timing.issue, ..scalar },
            (Kind::Drain(Drain::Copies(Copies::Mark | Copies::Counted(_))), _) => {
                Cost { issue: 0, ..scalar }
            }
            (Kind::Drain(Drain::Copies(_)), _) => {
                Cost { class: Class::Control, awaits_copies: true, ..scalar }
            }
            (Kind::Real | Kind::Drain(_), _) => Cost { class: Class::Control, ..scalar },
            _ => Cost { class: Class::Control, issue: 0, ..scalar },
        }
    }

    #[inline]
    fn simple(&self, class: Class, pipe: Pipe, hold: u32, latency: u32) -> Cost {
        let issue = self.timing.issue;
        let [excludes_products, awaits_copies, reads_early] = [false; 3];
        Cost { class, pipe, issue, hold, latency, excludes_products, awaits_copies, reads_early }
    }

    fn copy(&self, node: &Node, scalar: Cost) -> Cost {
        let Some(to) = node.dst[0].reg() else { return scalar };
        let (from, width) = (node.src[0].reg().map(|reg| reg.bank), u32::from(to.width));
        let is_reload = from == Some(Bank::Scratch);
        if (is_reload || to.bank == Bank::Scratch) && !self.spills_to_registers {
            return self.access(false, is_reload, width);
        }
        if to.bank == Bank::Scalar && from != Some(Bank::Lanes) {
            return scalar;
        }
        let issue = width * self.timing.issue;
        let latency = issue - self.timing.issue + self.timing.vector;
        Cost { issue, ..self.simple(Class::Vector, Pipe::Vector, issue, latency) }
    }

    fn access(&self, is_lds: bool, is_read: bool, dwords: u32) -> Cost {
        let (Port { width, latency }, pipe, classes) = match is_lds {
            true => (self.timing.lds, Pipe::Lds, [Class::LdsWrite, Class::LdsRead]),
            false => (self.timing.memory, Pipe::Memory, [Class::MemoryWrite, Class::MemoryRead]),
        };
        let hold = (4 * dwords * self.chip.wave_size.lanes()).div_ceil(width);
        self.simple(classes[usize::from(is_read)], pipe, hold, hold + latency)
    }

    #[inline]
    fn arithmetic(&self, node: &Node) -> Cost {
        use Op::*;
        let (info, timing) = (node.op.info(), &self.timing);
        let or_vector = |has_it, pipe| if has_it { pipe } else { Pipe::Vector };
        if let Some(product) = node.op.product(node.imm, self.chip) {
            let (pipe, hold) =
                (or_vector(timing.has_matrix_pipe, Pipe::Matrix), product.cycles(self.chip));
            let cost = self.simple(Class::Matrix, pipe, hold, hold + timing.after_product);
            return Cost { reads_early: true, ..cost };
        }
        if info.has(Flag::Transcendental) {
            let pipe = or_vector(timing.has_transcendental_pipe, Pipe::Transcendental);
            return self.simple(
                Class::Transcendental,
                pipe,
                4 * timing.issue,
                timing.transcendental,
            );
        }
        let first = info.src[0].map(|slot| slot.ty);
        let is_slow =
            matches!(node.op, VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32)
                || first == Some(Type::F64) && !timing.has_fast_f64;
        let hold = timing.issue * if is_slow { 4 } else { 1 };
        let is_late = (info.format == Format::Packed || info.recode.is_some_and(|it| it.inserts()))
            && self.chip.has(Feature::ForwardingHazards);
        let latency = timing.vector + hold - if is_late { 0 } else { timing.issue };
        Cost {
            excludes_products: first == Some(Type::PkF32),
            reads_early: node.dpp.is_some() || node.swaps_rows(),
            ..self.simple(Class::Vector, Pipe::Vector, hold, latency)
        }
    }

    /// From the issue of a node to that of one that reads its result in `bank`. On gfx9 this
    /// includes the wait states that would otherwise be nops.
    #[inline]
    pub(super) fn distance(&self, from: &Cost, to: &Cost, bank: Bank, is_tied: bool) -> u32 {
        let states = match from.class {
            Class::Matrix if is_tied && to.class == Class::Matrix => return from.hold,
            Class::MemoryWrite if bank == Bank::Scratch => return 0,
            _ if from.pipe != Pipe::Vector || !self.chip.has(Feature::ManualWaitStates) => 0,
            _ if bank != Bank::Scalar => 2 * u32::from(to.reads_early),
            _ if to.pipe == Pipe::Memory => 5,
            _ => {
                2 * u32::from(to.pipe == Pipe::Vector && self.chip.has(Feature::ForwardingHazards))
            }
        };
        from.latency.max((states + 1) * self.timing.issue)
    }
}
