//! Decodes each instruction the first time that a wave reaches it, and checks then all that does
//! not depend on the values in registers.

use std::ops::Range;

use wavelift_isa::{AccessKind, AtomicOp, Flag, Format, Inst, Issue, Op, Operand, Special, Type};
use wavelift_target::{Chip, Feature};

use crate::counters::Queue;
use crate::descriptor::Descriptor;
use crate::execute::Alu;
use crate::fault::{Fault, fault};
use crate::registers::Register;

/// Registers that an instruction reads or writes.
pub(crate) struct Touch {
    pub registers: Range<usize>,
    pub is_write: bool,
}

/// An instruction that is ready to run.
pub(crate) struct Step {
    pub issue: Issue,
    /// Its size in bytes.
    pub size: u64,
    pub touches: Vec<Touch>,
    /// For a load: the queue whose earlier loads are sure to write their registers before it does.
    pub overwrites_in_order: Option<Queue>,
    /// The arithmetic of the instruction, and of its partner in a dual issue.
    pub alu: [Option<Alu>; 2],
}

impl Step {
    pub fn new(issue: Issue, size: u64, chip: &Chip, kernel: &Descriptor) -> Result<Step, Fault> {
        let mut step =
            Step { issue, size, touches: Vec::new(), overwrites_in_order: None, alu: [None; 2] };
        let insts = match issue {
            Issue::Single(inst) => vec![inst],
            Issue::Dual(..) if chip.wave_size.lanes() != 32 => {
                fault!(IllegalInstruction, "dual issue needs waves of 32 lanes");
            }
            Issue::Dual(x, y) => vec![x, y],
        };
        for (i, inst) in insts.iter().enumerate() {
            check_exists(inst, chip)?;
            step.alu[i] = Alu::of(inst, chip);
            for (operand, count, is_write) in operands(inst, chip) {
                let Some(Register(first)) = Register::of(operand) else { continue };
                let is_aligned = inst.op != Op::DsLoadTrB6;
                check_registers(operand, count, is_aligned, chip, kernel)?;
                step.touches.push(Touch { registers: first..first + count, is_write });
            }
        }
        step.overwrites_in_order = match insts[0].op.format() {
            Format::Ds => Some(Queue::Lds),
            Format::Global | Format::Scratch | Format::Buffer
                if !chip.has(Feature::UnorderedLoadResults) =>
            {
                Some(Queue::Load)
            }
            _ => None,
        };
        Ok(step)
    }
}

/// Each operand, its number of registers, and whether it is written.
fn operands(inst: &Inst, chip: &Chip) -> impl Iterator<Item = (Operand, usize, bool)> {
    let mask = Type::Mask.dwords(chip.wave_size) as usize;
    let sources = (0..4).map(|i| (inst.src[i], inst.src_dwords(i, chip) as usize, false));
    let results = (0..2).map(|i| (inst.dst[i], inst.dst_dwords(i, chip) as usize, true));
    let vcc =
        inst.op.has(Flag::ReadsVcc).then_some((Operand::Special(Special::VccLo), mask, false));
    let scales = inst.scales().into_iter().flatten().map(|scale| (scale, 1, false));
    sources.chain(vcc).chain(scales).chain(results)
}

fn check_exists(inst: &Inst, chip: &Chip) -> Result<(), Fault> {
    let (name, chip_name) = (inst.op.mnemonic(chip.encoding), chip.name);
    if !inst.op.exists_on(chip) || inst.op == Op::SCodeEnd {
        fault!(IllegalInstruction, "{chip_name} cannot run `{name}`");
    }
    let returning = match inst.op.info().access.map(|access| (access.kind, access.bytes)) {
        _ if !inst.op.format().is_vmem() || !inst.dst[0].is_some() => return Ok(()),
        Some((AccessKind::Atomic(AtomicOp::FAdd), 4)) => Feature::AtomicAddF32,
        Some((AccessKind::Atomic(AtomicOp::PkAddF16), _)) => Feature::AtomicAddPkF16,
        _ => return Ok(()),
    };
    if !chip.has(returning) {
        fault!(IllegalInstruction, "`{name}` cannot return the old value on {chip_name}");
    }
    Ok(())
}

fn check_registers(
    operand: Operand,
    count: usize,
    is_aligned: bool,
    chip: &Chip,
    kernel: &Descriptor,
) -> Result<(), Fault> {
    let scalar_alignment = count.next_power_of_two().min(4);
    let vector_alignment =
        if is_aligned && chip.has(Feature::AlignedVgprTuples) { count.min(2) } else { 1 };
    let (first, available, alignment, file) = match operand {
        Operand::Sgpr(n) => (n.into(), kernel.sgprs, scalar_alignment, "s"),
        Operand::Ttmp(n) => (n.into(), 16, scalar_alignment, "ttmp"),
        Operand::Vgpr(n) => (n.into(), kernel.vgprs, vector_alignment, "v"),
        Operand::Agpr(n) => (usize::from(n), kernel.agprs, vector_alignment, "a"),
        _ if count > 2 => {
            fault!(IllegalInstruction, "a named register cannot start a tuple of {count}")
        }
        _ => return Ok(()),
    };
    if first + count > available {
        let last = first + count - 1;
        fault!(
            UnallocatedRegister,
            "{file}{last} is beyond the {available} registers that the kernel descriptor asks for"
        );
    }
    if first % alignment != 0 {
        fault!(IllegalInstruction, "a tuple of {count} registers cannot start at {file}{first}");
    }
    Ok(())
}

/// The instructions that have run, in a slot for each dword of the code.
pub(crate) struct Decoded {
    start: u64,
    steps: Vec<Option<Box<Step>>>,
}

impl Decoded {
    pub fn steps(&self) -> impl Iterator<Item = Option<&Step>> {
        self.steps.iter().map(Option::as_deref)
    }

    /// The slot of the instruction at `address`.
    pub fn index(&self, address: u64) -> usize {
        (address - self.start) as usize / 4
    }
}

/// The code of one launch.
pub(crate) struct Program<'a> {
    chip: &'a Chip,
    kernel: &'a Descriptor,
    /// The address of `code` in the code object.
    start: u64,
    code: &'a [u8],
    steps: Vec<Option<Box<Step>>>,
}

impl<'a> Program<'a> {
    pub fn new(chip: &'a Chip, kernel: &'a Descriptor, start: u64, code: &'a [u8]) -> Program<'a> {
        let steps = std::iter::repeat_with(|| None).take(code.len() / 4).collect();
        Program { chip, kernel, start, code, steps }
    }

    #[inline]
    pub fn fetch(&mut self, address: u64) -> Result<&Step, Fault> {
        let offset = address.wrapping_sub(self.start) as usize;
        let slot = self.steps.get_mut(offset / 4).filter(|_| offset.is_multiple_of(4));
        let Some(slot) = slot else { fault!(BadAddress, "the program counter has left the code") };
        Ok(match slot {
            Some(step) => step,
            None => {
                let (issue, size) = match wavelift_isa::decode(self.chip, &self.code[offset..]) {
                    Ok(decoded) => decoded,
                    Err(error) => fault!(IllegalInstruction, "{error}"),
                };
                slot.insert(Box::new(Step::new(issue, size as u64, self.chip, self.kernel)?))
            }
        })
    }

    pub fn into_decoded(self) -> Decoded {
        Decoded { start: self.start, steps: self.steps }
    }

    /// The instruction at `address`, for a message.
    pub fn text(&self, address: u64) -> String {
        let bytes = self.code.get(address.wrapping_sub(self.start) as usize..).unwrap_or_default();
        match (wavelift_isa::decode(self.chip, bytes), bytes.first_chunk()) {
            (Ok((issue, _)), _) => issue.display(self.chip).to_string(),
            (_, Some(&word)) => format!(".long {:#010x}", u32::from_le_bytes(word)),
            _ => "no instruction".into(),
        }
    }
}
