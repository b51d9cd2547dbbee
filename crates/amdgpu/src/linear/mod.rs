//! Turns an allocated function into instructions, labels and branches.

mod frame;
mod idle_lanes;
mod moves;
mod staging;

use wavelift_isa::object::Resources;
use wavelift_isa::{
    BufferAddress, Class, Extension, Flag, Format, Inst, Op, Operand, Special, Type,
};
use wavelift_target::{Chip, Feature, WaveSize};

use self::moves::Source;
use crate::mir::{Arg, Bank, CopyClasses, Drain, Function, Kind, Node, Test};
use crate::packed;
use crate::regalloc::{Allocation, Location, VCC};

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

impl Code {
    pub fn text(&self, chip: &Chip) -> String {
        let line = |line: &Line| match *line {
            Line::Inst(inst) | Line::SecondOfPair(inst) => format!("{}\n", inst.display(chip)),
            Line::FirstOfPair(inst) => format!("{} :: ", inst.display(chip)),
            Line::Label(Label(label)) | Line::LoopStart(Label(label)) => format!("L{label}:\n"),
            Line::Branch(op, Label(label)) => format!("{} L{label}\n", op.name()),
            Line::Drain(drain) => format!("// drain: {drain:?}\n"),
            Line::Nothing => String::new(),
        };
        self.lines.iter().map(line).collect()
    }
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
    allocation: &'a Allocation,
    chip: &'a Chip,
    regions: Vec<OpenRegion>,
    /// The next instruction that writes `exec` starts a second arm.
    awaits_flip: bool,
    /// What the spare register for addresses holds, unless control may have come from elsewhere since.
    scratch_base: Option<u32>,
    /// The registers in use, with those that copies need for a moment.
    sgprs: u32,
    vgprs: u32,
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
    let frame = allocation.frame;
    let mut flattener = Flattener {
        code,
        allocation,
        chip,
        regions: Vec::new(),
        awaits_flip: false,
        scratch_base: None,
        sgprs: allocation.used[Bank::Scalar] as u32,
        vgprs: allocation.used[Bank::Vector] as u32 + frame.lane_registers() + frame.shelter,
    };
    if allocation.entry.flat_scratch_init {
        flattener.set_up_scratch();
    }
    for node in &function.nodes {
        match node.kind {
            Kind::Real if node.swaps_rows() => flattener.swap_rows(node),
            Kind::Real => flattener.instruction(node),
            Kind::Copy => flattener.copy_to_result(node, node.src[0]),
            Kind::Moves | Kind::Carry => {
                let moves = function.moves(node).iter();
                let moves = moves.map(|it| (allocation.of(it.to), flattener.source(it.from)));
                flattener.in_parallel(moves.filter(|&(to, from)| from != Source::At(to)).collect());
            }
            Kind::Drain(drain) => flattener.code.lines.push(Line::Drain(drain)),
            Kind::KeepOrder(_) => flattener.code.lines.push(Line::Drain(Drain::Nothing)),
            Kind::Group(_) => {}
            marker => {
                flattener.narrow_exec(node);
                flattener.marker(marker);
            }
        }
    }
    Resources {
        vgprs: flattener.vgprs,
        agprs: allocation.used[Bank::Accumulator] as u32,
        sgprs: flattener.sgprs,
        lds_bytes: 0,
        scratch_bytes: frame.scratch_bytes(),
        sgpr_spills: frame.scalar_slots,
        vgpr_spills: frame.vector_spills,
    }
}

/// A location in a register file as an operand.
#[inline(always)]
fn register(Location { bank, number }: Location) -> Operand {
    match (bank, number as u8) {
        (Bank::Vector, number) => Operand::Vgpr(number),
        (Bank::Accumulator, number) => Operand::Agpr(number),
        (Bank::Scalar, number @ ..VCC) => Operand::Sgpr(number),
        (Bank::Scalar, VCC) => Operand::VCC,
        (Bank::Scalar, _) => Operand::Special(Special::VccHi),
        (Bank::Lanes | Bank::Scratch, _) => unreachable!("only copies reach memory"),
    }
}

impl Flattener<'_> {
    #[inline]
    fn push(&mut self, inst: Inst) {
        if let Line::Inst(inst) = self.code.lines.push_mut(Line::Inst(inst)) {
            inst.shorten(self.chip);
        }
    }

    #[inline(always)]
    fn operand(&self, arg: Arg) -> Operand {
        match arg {
            Arg::None => Operand::None,
            Arg::Reg(reg) => register(self.allocation.of(reg)),
            Arg::Const(bits) => Operand::b32(bits),
            Arg::Fixed(operand) => operand,
        }
    }

    fn copy_to_result(&mut self, node: &Node, from: Arg) {
        let to = node.dst[0].reg().expect("a copy has a destination");
        self.copy(self.allocation.of(to), self.source(from), to.width.into());
    }

    /// The sources of `node`, once those that must be in a certain place have been copied there.
    #[inline]
    fn sources(&mut self, node: &Node) -> [Operand; 4] {
        let tied = node.tied.map(usize::from);
        let source = |i: usize| self.operand(node.src[i]);
        let mut sources = [source(0), source(1), source(2), source(3)];
        if let Some(i) = tied {
            sources[i] = self.operand(node.dst[0]);
        }
        match tied.map(|i| (i, node.src[i])) {
            Some((i, Arg::Const(0))) if self.can_add_to_zero(node) => sources[i] = Operand::Int(0),
            Some((i, Arg::None)) => sources[i] = Operand::None,
            Some((i, from)) => {
                self.copy_to_result(node, from);
                // These keep the old value of a lane without naming it.
                if node.op.info().src[i].is_none() {
                    sources[i] = Operand::None;
                }
            }
            None if node.reads_vcc() => {
                let vcc = Location { bank: Bank::Scalar, number: VCC.into() };
                let width = Type::Mask.dwords(self.chip.wave_size) as usize;
                self.copy(vcc, self.source(node.src[Node::THROUGH_VCC]), width);
                sources[Node::THROUGH_VCC] = Operand::VCC;
            }
            None => {}
        }
        sources
    }

    /// Whether `node` is a product that can name 0, and then sets all of its result.
    fn can_add_to_zero(&self, node: &Node) -> bool {
        node.op.info().matrix.is_some_and(|it| it.sum_pitch() == it.sums.bits() && !it.is_sparse())
            && !self.chip.has(Feature::SumsOnlyInAgprs)
    }

    /// Turns off the lanes that a divergent marker leaves behind. A copy of `exec` just before
    /// becomes part of that.
    fn narrow_exec(&mut self, marker: &Node) {
        if marker.src[0] == Arg::None {
            return;
        }
        let mask = self.operand(marker.src[0]);
        let [copy, and, both] = match self.chip.wave_size {
            WaveSize::Wave32 => [Op::SMovB32, Op::SAndB32, Op::SAndSaveexecB32],
            WaveSize::Wave64 => [Op::SMovB64, Op::SAndB64, Op::SAndSaveexecB64],
        };
        match self.code.lines.last_mut() {
            Some(Line::Inst(last))
                if (last.op, last.src[0], marker.op) == (copy, Operand::EXEC, and)
                    && last.dst[0] != mask =>
            {
                *last = Inst::new(both, &last.dst, &[mask]);
            }
            _ => self.push(Inst::new(marker.op, &[Operand::EXEC], &[Operand::EXEC, mask])),
        }
    }

    fn instruction(&mut self, node: &Node) {
        let src = self.sources(node);
        let mut inst = Inst {
            op: node.op,
            form: node.op.usual_form(),
            dst: [self.operand(node.dst[0]), self.operand(node.dst[1])],
            src,
            imm: node.imm,
            modifiers: node.modifiers,
            extension: node.dpp.map_or(Extension::None, Extension::Dpp16),
            cache: node.cache,
            buffer_address: BufferAddress::Offset,
        };
        if node.op.info().src[0].is_some_and(|slot| slot.ty == Type::PkF32) {
            packed::name_pairs(&mut inst, self.chip);
            (self.sgprs, self.vgprs) =
                (self.sgprs.next_multiple_of(2), self.vgprs.next_multiple_of(2));
        }
        if node.copies != CopyClasses::NONE {
            self.note_copies(node);
        }
        if let Arg::Reg(last) = node.src[4] {
            let scales = [std::mem::take(&mut inst.src[3]), self.operand(last.into())];
            inst.extension = Extension::Scales(scales.map(|scale| match scale {
                Operand::Vgpr(number) => number,
                _ => unreachable!("scales are in vector registers"),
            }));
        } else if node.op.info().recode.is_some() {
            inst = inst.with_imm(0).with_field(node.imm as u8, self.chip);
        }
        if node.spares_idle_lanes {
            return self.product_sparing_idle_lanes(inst);
        }
        self.push(inst);
        if node.dst[0] == Arg::EXEC
            && std::mem::take(&mut self.awaits_flip)
            && let Some(region) = self.regions.last_mut()
        {
            region.second_branch = Some(self.code.lines.len());
            self.code.lines.push(Line::Branch(Op::SCbranchExecz, region.end));
        }
    }

    fn marker(&mut self, marker: Kind) {
        self.scratch_base = None;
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
