//! Turns an allocated function into instructions, labels and branches.

use wavelift_isa::object::Resources;
use wavelift_isa::{
    AccessKind, Class, Extension, Flag, Format, HardwareField, Inst, Op, Operand, Special,
};
use wavelift_target::{Chip, Feature};

use crate::mir::{Arg, Bank, Drain, Function, Kind, Node, Reg, Test};
use crate::regalloc::{Allocation, VCC};

/// Up to so many harmless instructions run with no lane active, rather than being branched over.
const LONGEST_UNSKIPPED: usize = 5;

/// A place that a branch goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Line {
    Inst(Inst),
    /// Two vector instructions that are issued together, one right after the other.
    FirstOfPair(Inst),
    SecondOfPair(Inst),
    Label(Label),
    /// A label that one later branch goes back to.
    LoopStart(Label),
    Branch(Op, Label),
    /// Becomes a wait, if anything is outstanding.
    Drain(Drain),
    Nothing,
}

impl Line {
    pub fn inst(&self) -> Option<&Inst> {
        match self {
            Line::Inst(inst) | Line::FirstOfPair(inst) | Line::SecondOfPair(inst) => Some(inst),
            _ => None,
        }
    }
}

/// A kernel whose registers are real.
#[derive(Default)]
pub(crate) struct Code {
    pub lines: Vec<Line>,
    pub labels: u32,
}

/// The branch that is taken exactly when `op` is not.
pub(crate) fn opposite(op: Op) -> Option<Op> {
    let pairs = [(Op::SCbranchScc0, Op::SCbranchScc1), (Op::SCbranchExecz, Op::SCbranchExecnz)];
    pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|pair| pair.0 == op)
        .map(|pair| pair.1)
}

/// An `if` or a loop whose end is still to come.
struct OpenRegion {
    /// The start of the second arm, or of the loop.
    inner: Label,
    end: Label,
    /// The line of the branch over the first arm, or out of the loop.
    first_branch: usize,
    first_arm_end: usize,
    /// The line after which the second arm's own work starts.
    second_branch: Option<usize>,
    test: Test,
}

struct Flattener<'a> {
    code: &'a mut Code,
    allocation: &'a Allocation<'a>,
    chip: &'a Chip,
    regions: Vec<OpenRegion>,
    /// The next instruction that writes `exec` starts a second arm.
    awaits_flip: bool,
    /// The scalar registers in use, with those that spills need for a moment.
    sgprs: u32,
}

/// Fills `code`, and says what it takes of the chip.
pub(crate) fn flatten(
    function: &Function,
    allocation: &Allocation,
    chip: &Chip,
    code: &mut Code,
) -> Resources {
    code.lines.clear();
    code.labels = 0;
    let mut flattener = Flattener {
        code,
        allocation,
        chip,
        regions: Vec::new(),
        awaits_flip: false,
        sgprs: allocation.sgprs,
    };
    if allocation.entry.flat_scratch_init {
        flattener.set_up_scratch();
    }
    for node in &function.nodes {
        match node.kind {
            Kind::Real => flattener.instruction(node),
            Kind::Copy | Kind::Carry => flattener.copy(node),
            Kind::Spill | Kind::Reload => flattener.spill(node),
            Kind::Drain(drain) => flattener.code.lines.push(Line::Drain(drain)),
            Kind::Deleted => {}
            marker => flattener.marker(marker),
        }
    }
    let frame = allocation.frame;
    Resources {
        vgprs: allocation.vgprs + frame.lane_registers(),
        agprs: frame.vector_slots.min(frame.accumulators),
        sgprs: flattener.sgprs,
        lds_bytes: allocation.lds_bytes,
        scratch_bytes: frame.scratch_bytes(),
        sgpr_spills: frame.scalar_slots,
        vgpr_spills: frame.vector_slots,
    }
}

impl Flattener<'_> {
    #[inline]
    fn push(&mut self, inst: Inst) {
        self.code.lines.push(Line::Inst(inst.shortened(self.chip)));
    }

    #[inline]
    fn operand(&self, arg: Arg) -> Operand {
        match arg {
            Arg::None => Operand::None,
            Arg::Reg(reg) => self.register(reg),
            Arg::Const(bits) => Operand::b32(bits),
            Arg::Fixed(operand) => operand,
        }
    }

    #[inline]
    fn register(&self, reg: Reg) -> Operand {
        match (reg.bank, self.allocation.registers[reg.first.index()]) {
            (Bank::Vector, number) => Operand::Vgpr(number),
            (Bank::Scalar, number @ ..VCC) => Operand::Sgpr(number),
            (Bank::Scalar, VCC) => Operand::VCC,
            (Bank::Scalar, _) => Operand::Special(Special::VccHi),
        }
    }

    fn instruction(&mut self, node: &Node) {
        let mut src = node.src.map(|arg| self.operand(arg));
        match node.op {
            Op::VMovB32 => src[1] = Operand::None,
            Op::VPermlane16B32 | Op::VPermlanex16B32 => src[3] = Operand::None,
            _ => {}
        }
        self.push(Inst {
            dst: node.dst.map(|arg| self.operand(arg)),
            src,
            imm: node.imm,
            modifiers: node.modifiers,
            extension: node.dpp.map_or(Extension::None, Extension::Dpp16),
            cache: node.cache,
            ..Inst::new(node.op, &[], &[])
        });
        if node.dst[0] == Arg::EXEC
            && std::mem::take(&mut self.awaits_flip)
            && let Some(region) = self.regions.last_mut()
        {
            region.second_branch = Some(self.code.lines.len());
            self.code.lines.push(Line::Branch(Op::SCbranchExecz, region.end));
        }
    }

    fn copy(&mut self, node: &Node) {
        let (to, from) = (self.operand(node.dst[0]), self.operand(node.src[0]));
        if to == from {
            return;
        }
        let (op, wide) =
            if to.is_vector() { (Op::VMovB32, Op::VMovB64) } else { (Op::SMovB32, Op::SMovB64) };
        if let Some(Line::Inst(low)) = self.code.lines.last()
            && low.op == op
            && low.extension == Extension::None
            && wide.exists_on(self.chip)
            && is_pair(low.dst[0], to)
            && is_pair(low.src[0], from)
        {
            let both = Inst::new(wide, &low.dst, &low.src);
            self.code.lines.pop();
            return self.push(both);
        }
        self.push(Inst::new(op, &[to], &[from]));
    }

    fn spill(&mut self, node: &Node) {
        let Some(reg) = node.dst[0].reg().or(node.src[0].reg()) else { return };
        let (is_store, slot) = (node.kind == Kind::Spill, node.imm as u32);
        if reg.bank == Bank::Scalar {
            for (i, slot) in (slot..).take(reg.width.into()).enumerate() {
                self.spill_to_lane(self.register(reg.part(i)), slot, is_store);
            }
            return;
        }
        let accumulators = self.allocation.frame.accumulators;
        let in_registers = accumulators.saturating_sub(slot).min(reg.width.into()) as usize;
        for (i, slot) in (slot..).take(in_registers).enumerate() {
            let (holder, vector) = (Operand::Agpr(slot as u8), self.register(reg.part(i)));
            self.push(match is_store {
                true => Inst::new(Op::VAccvgprWriteB32, &[holder], &[vector]),
                false => Inst::new(Op::VAccvgprReadB32, &[vector], &[holder]),
            });
        }
        // What is left of a tuple may no longer be aligned, so it goes one dword at a time.
        let step = if in_registers == 0 { reg.width.min(4).into() } else { 1 };
        for i in (in_registers..reg.width.into()).step_by(step) {
            let address =
                self.allocation.frame.private_bytes + 4 * (slot + i as u32 - accumulators);
            self.access_scratch(self.register(reg.part(i)), step as u32, address, is_store);
        }
    }

    fn spill_to_lane(&mut self, scalar: Operand, slot: u32, is_store: bool) {
        let frame = self.allocation.frame;
        let (page, lane) = (slot / frame.lanes, Operand::b32(slot % frame.lanes));
        let holder = Operand::Vgpr((self.allocation.vgprs + page.min(frame.most_resident)) as u8);
        let transfer = match is_store {
            true => Inst::new(Op::VWritelaneB32, &[holder], &[scalar, lane]),
            false => Inst::new(Op::VReadlaneB32, &[scalar], &[holder, lane]),
        };
        if page < frame.most_resident {
            return self.push(transfer);
        }
        // A page moves with every lane on. Nothing here changes `scc`.
        let saved = Operand::Sgpr(self.spare_sgprs(2));
        let set = if frame.lanes == 32 { Op::SMovB32 } else { Op::SMovB64 };
        self.push(Inst::new(set, &[saved], &[Operand::EXEC]));
        self.push(Inst::new(set, &[Operand::EXEC], &[Operand::Int(-1)]));
        self.access_scratch(holder, 1, frame.page_address(page), false);
        self.push(transfer);
        if is_store {
            self.access_scratch(holder, 1, frame.page_address(page), true);
        }
        self.push(Inst::new(set, &[Operand::EXEC], &[saved]));
    }

    /// One register, or a pair beyond it, above the allocated ones.
    fn spare_sgprs(&mut self, count: u32) -> u8 {
        let first = (self.allocation.sgprs + count - 1).next_multiple_of(count);
        self.sgprs = self.sgprs.max(first + count);
        first as u8
    }

    fn access_scratch(&mut self, data: Operand, dwords: u32, address: u32, is_store: bool) {
        let kind = if is_store { AccessKind::Store } else { AccessKind::Load };
        let op =
            Op::for_access(Format::Scratch, kind, 4 * dwords, false).expect("up to four dwords");
        let mut inst = Inst::new(op, &[], &[]).with_imm(address as i32);
        *(if is_store { &mut inst.src[Inst::DATA] } else { &mut inst.dst[0] }) = data;
        if !self.chip.has(Feature::ScratchWithoutAddress)
            || !op.offset_range(self.chip).contains(&inst.imm)
        {
            inst.src[Inst::BASE] = Operand::Sgpr(self.spare_sgprs(1));
            let address = Operand::b32(std::mem::take(&mut inst.imm) as u32);
            self.push(Inst::new(Op::SMovB32, &[inst.src[Inst::BASE]], &[address]));
        }
        self.push(inst);
    }

    /// Adds the wave's offset to the queue's scratch, on chips whose hardware does not.
    fn set_up_scratch(&mut self) {
        let entry = self.allocation.entry;
        let base = [0, 1].map(|i| Operand::Sgpr(entry.flat_scratch_init_sgpr() + i));
        let is_named = Special::FlatScratchLo.exists_on(self.chip);
        let sum = if is_named {
            [Special::FlatScratchLo, Special::FlatScratchHi].map(Operand::Special)
        } else {
            base
        };
        self.push(Inst::new(
            Op::SAddU32,
            &[sum[0]],
            &[base[0], Operand::Sgpr(entry.wave_offset_sgpr(self.chip))],
        ));
        self.push(Inst::new(Op::SAddcU32, &[sum[1]], &[base[1], Operand::Int(0)]));
        if !is_named {
            for (half, register) in sum
                .into_iter()
                .zip([HardwareField::FLAT_SCRATCH_LO, HardwareField::FLAT_SCRATCH_HI])
            {
                let field = HardwareField { register, offset: 0, width: 32 };
                self.push(Inst::new(Op::SSetregB32, &[], &[half]).with_imm(field.pack()));
            }
        }
    }

    fn marker(&mut self, marker: Kind) {
        if matches!(marker, Kind::If(_) | Kind::Loop) {
            let (inner, end) = (Label(self.code.labels), Label(self.code.labels + 1));
            self.code.labels += 2;
            let test = Test::Uniform;
            self.regions.push(OpenRegion {
                inner,
                end,
                first_branch: 0,
                first_arm_end: 0,
                second_branch: None,
                test,
            });
        }
        let (Some(region), lines) = (self.regions.last_mut(), &mut self.code.lines) else { return };
        let mut branch = |test, when_uniform, to| {
            (region.first_branch, region.test) = (lines.len(), test);
            lines.push(Line::Branch(
                if test == Test::Uniform { when_uniform } else { Op::SCbranchExecz },
                to,
            ));
        };
        match marker {
            Kind::If(test) => branch(test, Op::SCbranchScc0, region.inner),
            Kind::Exit(test) => branch(test, Op::SCbranchScc1, region.end),
            Kind::Loop => {
                lines.extend([Line::Drain(Drain::Scalars), Line::LoopStart(region.inner)])
            }
            Kind::Else(test) => {
                region.first_arm_end = lines.len();
                if test == Test::Uniform {
                    lines
                        .extend([Line::Branch(Op::SBranch, region.end), Line::Label(region.inner)]);
                    region.second_branch = Some(lines.len() - 1);
                } else {
                    self.awaits_flip = true;
                    lines.push(Line::Label(region.inner));
                }
            }
            Kind::EndIf => {
                self.awaits_flip = false;
                end_if(lines, region);
            }
            _ => end_loop(lines, region),
        }
        if matches!(marker, Kind::EndIf | Kind::Continue) {
            self.regions.pop();
        }
    }
}

fn end_if(lines: &mut Vec<Line>, region: &OpenRegion) {
    let splits = region.test == Test::Divergent;
    let first_arm = region.first_branch + 1..region.first_arm_end;
    let (first_is_empty, first_is_harmless) =
        (first_arm.is_empty(), is_harmless(&lines[first_arm]));
    let Some(second_branch) = region.second_branch.filter(|&branch| branch + 1 < lines.len())
    else {
        lines.truncate(region.first_arm_end);
        if first_is_empty || splits && first_is_harmless {
            lines[region.first_branch] = Line::Nothing;
        } else {
            lines.push(Line::Label(region.inner));
        }
        return;
    };
    if splits && first_is_harmless {
        lines[region.first_branch] = Line::Nothing;
    } else if first_is_empty {
        lines[region.first_branch] = Line::Branch(Op::SCbranchScc1, region.end);
        lines[region.first_arm_end] = Line::Nothing;
    }
    if splits && is_harmless(&lines[second_branch + 1..]) {
        lines[second_branch] = Line::Nothing;
    }
    lines.push(Line::Label(region.end));
}

fn end_loop(lines: &mut Vec<Line>, region: &OpenRegion) {
    let tail = &lines[region.first_branch + 1..];
    let again = match region.test {
        Test::Uniform => tail.is_empty().then_some(Op::SCbranchScc0),
        Test::Divergent => is_harmless(tail).then_some(Op::SCbranchExecnz),
    };
    if let Some(again) = again {
        lines[region.first_branch] = Line::Nothing;
        lines.push(Line::Branch(again, region.inner));
    } else {
        lines.extend([Line::Branch(Op::SBranch, region.inner), Line::Label(region.end)]);
    }
}

/// Whether these lines are few, and may run with no lane active: they only compute, and take no
/// value from a lane.
fn is_harmless(lines: &[Line]) -> bool {
    let only_computes = |line: &Line| match line {
        Line::Inst(inst) => {
            let info = inst.op.info();
            (info.format.is_valu()
                || matches!(info.format, Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc))
                && info.dst[0].is_none_or(|slot| slot.class != Class::Scalar)
                && inst.dst[0] != Operand::EXEC
                && !info.has(Flag::WritesExec)
                && info.matrix.is_none()
                && inst.op != Op::SBarrierSignal
        }
        _ => false,
    };
    lines.len() <= LONGEST_UNSKIPPED && lines.iter().all(only_computes)
}

/// Whether one 64-bit operand has these two dwords.
fn is_pair(low: Operand, high: Operand) -> bool {
    match (low, high) {
        (Operand::Sgpr(low), Operand::Sgpr(high)) | (Operand::Vgpr(low), Operand::Vgpr(high)) => {
            low % 2 == 0 && high == low + 1
        }
        (Operand::VCC, Operand::Special(Special::VccHi)) => true,
        (Operand::Int(low), Operand::Int(high)) => high == low >> 7,
        _ => false,
    }
}
