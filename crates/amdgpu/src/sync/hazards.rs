//! The pairs of instructions that must be kept apart on gfx9, and on the first RDNA3 chips.

use smallvec::SmallVec;
use wavelift_isa::{
    DepCounter, Depctr, Extension, Flag, Format, Immediate, Inst, Modifiers, Op, Operand,
};
use wavelift_target::{Chip, Feature, TargetId};

use super::retain;
use crate::footprint::{Footprint, RegisterSet, Registers};
use crate::linear::Line;

/// What an earlier instruction did to some registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Event {
    /// The vector unit wrote scalar registers.
    ScalarResult,
    /// It wrote vector registers.
    VectorResult,
    /// It did so from its transcendental unit, or by halves, which CDNA3 forwards late.
    LateResult,
    /// This dot product wrote them. From CDNA2 on, only another like it can add to them at once.
    Dot(Op),
    /// A store of more than 64 bits has yet to read them. The guides exempt one with a scalar
    /// offset register, but chips with [`Feature::OffsetStoreHazard`] do not.
    StoreData,
    /// CDNA1 copied to them from the other register file.
    Crossing,
    /// The scalar unit wrote `m0`. Like the next, this names no registers.
    M0,
    /// `s_setreg` ran.
    HardwareRegister,
    /// RDNA3's transcendental unit wrote them. This ages by vector instructions alone.
    Transcendental,
}

impl Event {
    /// The age from which nothing has to keep away from it.
    const fn lifetime(self) -> u8 {
        match self {
            Event::ScalarResult => 5,
            Event::VectorResult | Event::StoreData | Event::HardwareRegister => 2,
            Event::Crossing | Event::Dot(_) => 3,
            Event::LateResult | Event::M0 => 1,
            Event::Transcendental => 6,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Record {
    registers: Registers,
    event: Event,
    /// The wait states since.
    age: u8,
}

/// A run of scalar or of vector memory instructions, all of which a page fault may replay.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Clause {
    reads: RegisterSet,
    writes: RegisterSet,
    has_load: bool,
}

#[derive(Clone, Default)]
pub(super) struct Recent {
    records: SmallVec<[Record; 8]>,
    /// The open clause of vector memory instructions, and that of scalar ones.
    clauses: [Option<Clause>; 2],
}

impl Recent {
    /// A branch ends every clause, so `other` has one only where it falls through.
    pub(super) fn merge(&mut self, other: &Recent) -> bool {
        let mut is_new = false;
        for record in &other.records {
            let same = |known: &&mut Record| {
                (known.registers, known.event) == (record.registers, record.event)
            };
            match self.records.iter_mut().find(same) {
                Some(known) if known.age <= record.age => continue,
                Some(known) => *known = *record,
                None => self.records.push(*record),
            }
            is_new = true;
        }
        for (known, clause) in self.clauses.iter_mut().zip(&other.clauses) {
            if clause.is_some() {
                *known = *clause;
            }
        }
        is_new
    }

    /// Lets so many instructions go by that neither compute nor access memory.
    #[inline]
    pub(super) fn pass(&mut self, count: u8) {
        if count > 0 {
            self.end_clauses();
            self.age(count, |event| event != Event::Transcendental);
        }
    }

    /// Emits what must come before an instruction.
    #[inline]
    pub(super) fn before(&mut self, issue: &[Footprint], target: TargetId, out: &mut Vec<Line>) {
        let (chip, footprint) = (target.chip, &issue[0]);
        if chip.has(Feature::TransUseHazard) {
            return self.before_on_rdna3(issue, out);
        }
        if !chip.has(Feature::ManualWaitStates) {
            return;
        }
        let mut nops = 0;
        for record in &self.records {
            nops = wait_states(record, footprint, chip).saturating_sub(record.age).max(nops);
        }
        self.pass(nops);
        if target.may_replay() && !self.join_clause(footprint) {
            nops = 1;
            self.pass(1);
            self.join_clause(footprint);
        }
        self.age(1, |_| true);
        self.record(footprint, chip);
        if nops > 0 {
            out.push(Line::Inst(Inst::control(Op::SNop, i32::from(nops) - 1)));
        }
    }

    fn record(&mut self, Footprint { inst, reads, writes }: &Footprint, chip: &Chip) {
        let info = inst.op.info();
        let mut note = |registers, event| self.records.push(Record { registers, event, age: 0 });
        if info.format.is_valu() && info.matrix.is_none() {
            let crosses = matches!(inst.op, Op::VAccvgprReadB32 | Op::VAccvgprWriteB32);
            if crosses && chip.has(Feature::SumsOnlyInAgprs) {
                note(writes[0], Event::Crossing);
            }
            let by_halves = inst.modifiers.op_sel & Modifiers::DST_HIGH != 0
                || info.format == Format::Packed && !crosses
                || info.recode.is_some_and(|recode| recode.inserts());
            if info.has(Flag::DotProduct) && chip.has(Feature::UnifiedRegisters) {
                note(writes[0], Event::Dot(inst.op));
            }
            let is_late = chip.has(Feature::ForwardingHazards)
                && (by_halves || info.has(Flag::Transcendental));
            for &registers in writes.iter().filter(|&&registers| !registers.is_empty()) {
                note(
                    registers,
                    if registers.is_vector() { Event::VectorResult } else { Event::ScalarResult },
                );
                if is_late {
                    note(registers, Event::LateResult);
                }
            }
        } else if info.format.is_vmem() && reads[Inst::DATA].end - reads[Inst::DATA].start > 2 {
            note(reads[Inst::DATA], Event::StoreData);
        } else if inst.dst[0] == Operand::M0 {
            note(Registers::NONE, Event::M0);
        } else if matches!(inst.op, Op::SSetregB32 | Op::SSetregImm32B32) {
            note(Registers::NONE, Event::HardwareRegister);
        }
        // The guides name only the vector unit, but LLVM keeps DPP as far from a load.
        if !info.format.is_valu() && !writes[0].is_empty() && writes[0].is_vector() {
            note(writes[0], Event::VectorResult);
        }
    }

    /// Adds an instruction to the open clause, unless a replay could then go wrong.
    fn join_clause(&mut self, Footprint { inst, reads, writes }: &Footprint) -> bool {
        let info = inst.op.info();
        if !info.format.is_vmem() && info.format != Format::Smem {
            self.end_clauses();
            return true;
        }
        let kind = usize::from(info.format == Format::Smem);
        self.clauses[1 - kind] = None;
        let clause = self.clauses[kind].get_or_insert_default();
        let follows_load = clause.has_load;
        for &run in reads.iter().filter(|run| !run.is_empty()) {
            clause.reads.insert(run);
        }
        for &run in writes.iter().filter(|run| run.start < run.end) {
            clause.writes.insert(run);
            clause.has_load = true;
        }
        let writes_memory = info.access.is_some_and(|it| !it.is_load()) || info.has(Flag::ToLds);
        !follows_load || !writes_memory && !clause.reads.meets(&clause.writes)
    }

    #[inline]
    fn end_clauses(&mut self) {
        self.clauses[0] = None;
        self.clauses[1] = None;
    }

    fn before_on_rdna3(&mut self, issue: &[Footprint], out: &mut Vec<Line>) {
        let Footprint { inst, writes, .. } = &issue[0];
        let info = inst.op.info();
        let is_valu = info.format.is_valu();
        // The old value of the lanes that an instruction skips is a source too.
        let keeps_old = inst.extension != Extension::None || info.has(Flag::ReadsDst);
        let is_read = |Record { registers, .. }: &Record| {
            keeps_old && registers.meets(writes)
                || issue.iter().any(|one| registers.meets(&one.reads))
        };
        let waits = is_valu && self.records.iter().any(is_read);
        // A memory instruction waits for every vector result by itself.
        if waits || info.format.is_vmem() || info.format == Format::Ds {
            self.records.clear();
        }
        if is_valu {
            self.age(1, |_| true);
        }
        if info.has(Flag::Transcendental) {
            self.records.push(Record {
                registers: writes[0],
                event: Event::Transcendental,
                age: 0,
            });
        }
        if waits {
            let wait = Depctr::NONE.with(DepCounter::VaVdst, 0);
            out.push(Line::Inst(Inst::control(Op::SWaitcntDepctr, wait.pack())));
        }
    }

    #[inline]
    fn age(&mut self, by: u8, ages: impl Fn(Event) -> bool) {
        retain(&mut self.records, |record| {
            record.age += if ages(record.event) { by } else { 0 };
            record.age < record.event.lifetime()
        });
    }
}

/// The wait states that gfx9 needs between `record` and an instruction.
#[inline]
fn wait_states(record: &Record, Footprint { inst, reads, writes }: &Footprint, chip: &Chip) -> u8 {
    let format = inst.op.format();
    let (is_read, is_written) = (record.registers.meets(reads), record.registers.meets(writes));
    if record.event == Event::Crossing && (format.is_vmem() || format == Format::Ds) {
        // LLVM keeps an access from the copy even if another instruction made its operand.
        return 1 + u8::from(is_read);
    }
    if !is_read && !is_written {
        return match record.event {
            Event::M0 => inst.op.has(Flag::ReadsM0).into(),
            // It may have set `vskip`, which bears on every vector instruction.
            Event::HardwareRegister => {
                let uses_one = inst.op.info().immediate == Immediate::HardwareRegister;
                2 * u8::from(uses_one || !format.is_salu() && format != Format::Smem)
            }
            _ => 0,
        };
    }
    let forwards = u8::from(chip.has(Feature::ForwardingHazards));
    let picks_lane = matches!(inst.op, Op::VReadlaneB32 | Op::VWritelaneB32);
    match record.event {
        Event::Dot(op) if op == inst.op && !record.registers.meets(&reads[..2]) => 0,
        Event::Dot(_) => 3,
        Event::ScalarResult if !is_read => 0,
        Event::ScalarResult if format.is_vmem() => 5,
        Event::StoreData if is_written => 1 + forwards * u8::from(format.is_valu()),
        _ if !format.is_valu() => 0,
        Event::ScalarResult if picks_lane && record.registers.meets(&reads[1..2]) => 4,
        Event::ScalarResult if matches!(inst.op, Op::VDivFmasF32 | Op::VDivFmasF64) => 4,
        Event::ScalarResult => 2 * forwards,
        Event::VectorResult if matches!(inst.extension, Extension::Dpp16(_)) => 2,
        Event::VectorResult if inst.op.has(Flag::WritesSrc) => 2,
        Event::VectorResult if matches!(inst.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32) => {
            forwards
        }
        Event::VectorResult if is_read && inst.op.info().matrix.is_some() => 2,
        Event::VectorResult if is_read && inst.op == Op::VAccvgprWriteB32 => {
            2 * u8::from(chip.has(Feature::SumsOnlyInAgprs))
        }
        Event::Crossing if is_read && inst.op == Op::VAccvgprReadB32 => 3,
        // LLVM keeps two writes of one accumulation register as far apart.
        Event::Crossing if is_written && inst.op == Op::VAccvgprWriteB32 => 3,
        Event::LateResult => 1,
        _ => 0,
    }
}
