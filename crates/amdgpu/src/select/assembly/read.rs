//! Reads inline assembly, and refuses what cannot become nodes.

use rustc_hash::FxHashSet;
use wavelift_base::{Diagnostic, Result};
use wavelift_isa::{
    BufferAddress, Extension, Flag, Form, Format, Inst, Issue, Op, Operand, Special, text,
};
use wavelift_kir::{self as kir, Assembly, Kernel};
use wavelift_target::Chip;

use super::{has_literal_beside_mask, registers};

type Problem = (String, String);

/// The instructions of each piece of a kernel's assembly.
pub(crate) fn read_assembly(kernel: &Kernel, chip: &Chip) -> Result<Vec<Vec<Inst>>> {
    let pieces = &kernel.signature.assembly;
    let mut all = vec![Vec::new(); pieces.len()];
    for &value in kernel.order().iter().take_while(|_| !pieces.is_empty()) {
        if let kir::Op::Assembly { index, .. } = kernel.op(value) {
            all[index as usize] = read(&pieces[index as usize], chip)
                .map_err(|(cause, remedy)| Diagnostic::new(kernel.span(value), cause, remedy))?;
        }
    }
    Ok(all)
}

fn read(piece: &Assembly, chip: &Chip) -> std::result::Result<Vec<Inst>, Problem> {
    let mut is_set: FxHashSet<_> = piece.inputs.iter().chain(&piece.outputs).copied().collect();
    let (mut instructions, mut has_scc) = (Vec::new(), false);
    for line in text::statements(&piece.text) {
        let refuse = |problem: &str, remedy: &str| {
            (format!("this assembly has `{}`, {problem}", line.trim()), remedy.to_owned())
        };
        let issue = text::instruction(line, chip).map_err(|error| {
            let remedy = error
                .help
                .unwrap_or_else(|| format!("write one instruction of {} on each line", chip.name));
            refuse(&format!("which is wrong: {}", error.message), &remedy)
        })?;
        let Issue::Single(inst) = issue else {
            return Err(refuse(
                "which pairs instructions",
                "write them apart: wavelift pairs them itself",
            ));
        };
        if let Some((problem, remedy)) = limit(&inst, chip) {
            return Err(refuse(problem, remedy));
        }
        let tied = |i: usize| inst.src[i] == inst.dst[0] && inst.op.has(Flag::ReadsDst);
        let sources = (0..4).filter(|&i| !tied(i));
        let mut reads = sources.flat_map(|i| registers(inst.src[i], inst.src_dwords(i, chip)));
        if !reads.all(|register| is_set.contains(&register))
            || inst.op.has(Flag::ReadsScc) && !has_scc
        {
            let problem =
                "which reads a register that holds no operand and that it has not written";
            return Err(refuse(problem, "pass the value as an operand"));
        }
        is_set.extend((0..2).flat_map(|i| registers(inst.dst[i], inst.dst_dwords(i, chip))));
        has_scc |= inst.op.has(Flag::WritesScc);
        // These count the instructions after them, which may move.
        if !matches!(inst.op, Op::SDelayAlu | Op::SClause) {
            instructions.push(inst);
        }
    }
    Ok(instructions)
}

/// What keeps wavelift from giving an instruction other registers and other neighbours, and the remedy.
fn limit(inst: &Inst, chip: &Chip) -> Option<(&'static str, &'static str)> {
    const OUTSIDE: &str = "write the branch or the loop outside the assembly";
    const INTRINSIC: &str = "use an intrinsic in its place";
    let (op, info) = (inst.op, inst.op.info());
    let is_special = |operand: &Operand| {
        matches!(operand, Operand::Special(_) | Operand::Ttmp(_))
            && *operand != Operand::NULL
            && registers(*operand, 1).next().is_none()
    };
    let is_volatile = |operand: &Operand| {
        matches!(
            operand,
            Operand::Special(Special::M0 | Special::Scc | Special::Vccz | Special::Execz)
        )
    };
    let mut long = Inst { form: Form::Long, ..*inst };
    if has_literal_beside_mask(inst) {
        long.src[0] = Operand::Vgpr(0);
    }
    let needs_vcc = info.format.is_valu() && info.has_mask_operand() && long.check(chip).is_err();
    let writes_scalar_memory = info.format == Format::Smem && inst.dst[0] == Operand::None;
    let swaps_in_buffer = info.format == Format::Buffer
        && inst.dst[0].is_some()
        && inst.src[Inst::DATA].is_some()
        && inst.dst_dwords(0, chip) != inst.src_dwords(Inst::DATA, chip);
    if op.has(Flag::Jumps) || matches!(op, Op::SEndpgm | Op::SGetpcB64) {
        Some(("which uses the program counter", OUTSIDE))
    } else if op.has(Flag::WritesExec) || inst.dst.contains(&Operand::EXEC) {
        Some(("which changes the active lanes", OUTSIDE))
    } else if op.has(Flag::ReadsM0)
        || op.has(Flag::WritesM0)
        || op.has(Flag::ReadsVcc)
        || inst.dst.iter().any(is_special)
        || inst.src.iter().any(is_volatile)
        || needs_vcc
    {
        Some(("which needs a register that wavelift keeps for itself", INTRINSIC))
    } else if op.has(Flag::WritesSrc)
        || inst.dst[1].is_vector()
        || matches!(inst.extension, Extension::Dpp8(_) | Extension::Sdwa(_))
        || inst.buffer_address != BufferAddress::Offset
        || writes_scalar_memory
        || swaps_in_buffer
        || info.matrix.is_some()
            && inst.src[2] != Operand::Int(0)
            && registers(inst.src[2], 1).next().is_none()
    {
        Some(("a form that wavelift cannot give other registers", INTRINSIC))
    } else {
        None
    }
}
