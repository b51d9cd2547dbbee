//! Prints a code object's kernels as LLVM's machine IR.
//!
//! `llvm-mc` says what the operands of each instruction are. Its opcodes are those of one chip, and
//! the passes want the ones that all chips share, which mostly have the oldest mnemonic.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use wavelift_isa::object::CodeObject;
use wavelift_isa::{
    Extension, Flag, Form, Format, Immediate, Inst, Issue, Op, Operand, Type, decode_all,
};
use wavelift_target::{Chip, Encoding, MatrixCore};
use wavelift_testkit::LlvmMc;

/// A kernel's instructions with their offsets. The halves of a pair follow one another.
fn instructions(code: &[u8], chip: &Chip) -> Vec<(usize, Inst)> {
    let halves = |(offset, issue): (usize, Result<Issue, _>)| match issue.unwrap() {
        Issue::Single(inst) => vec![(offset, inst)],
        Issue::Dual(first, second) => vec![(offset, first), (offset + 1, second)],
    };
    decode_all(chip, code).flat_map(halves).collect()
}

/// One module with the kernels of all `objects`, which are for one chip, under the given names.
pub fn module(objects: &[(String, Vec<u8>)], chip: &Chip, mc: &LlvmMc) -> String {
    let mut kernels = Vec::new();
    for (prefix, bytes) in objects {
        for kernel in CodeObject::parse(bytes).unwrap().kernels {
            kernels.push((format!("{prefix}{}", kernel.name), instructions(kernel.code, chip)));
        }
    }
    let mut lines: HashMap<Inst, String> =
        kernels.iter().flat_map(|(_, code)| code).map(|&(_, inst)| (inst, String::new())).collect();
    let texts: Vec<_> = lines.keys().map(|inst| inst.display(chip).to_string()).collect();
    for ((inst, line), (opcode, operands)) in lines.iter_mut().zip(mc.operands(&texts)) {
        *line = machine_instruction(inst, &opcode, &operands, chip);
    }

    let mut out = String::from("--- |\n");
    for (name, _) in &kernels {
        writeln!(out, "  define amdgpu_kernel void @{name}() {{ ret void }}").unwrap();
    }
    for (name, code) in &kernels {
        writeln!(
            out,
            "...\n---\nname: {name}\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |"
        )
        .unwrap();
        body(&mut out, code, &lines);
    }
    out + "...\n"
}

/// Where a branch leads. A long one adds a literal to the program counter just before it.
fn target(code: &[(usize, Inst)], index: usize) -> Option<usize> {
    let (offset, inst) = code[index];
    if inst.op == Op::SSetpcB64 {
        let start = code[..index].iter().rposition(|(_, inst)| inst.op == Op::SGetpcB64).unwrap();
        let (_, sum) = code[start..].iter().find(|(_, inst)| inst.op == Op::SAddU32).unwrap();
        return (code[start].0 + 4)
            .checked_add_signed(sum.src[1].value(Type::B32).unwrap() as i32 as isize);
    }
    (inst.op.info().immediate == Immediate::Branch)
        .then(|| (offset + 4).wrapping_add_signed(4 * inst.imm as isize))
}

fn body(out: &mut String, code: &[(usize, Inst)], lines: &HashMap<Inst, String>) {
    let ends_block = |inst: &Inst| inst.op.has(Flag::Jumps) || inst.op == Op::SEndpgm;
    let after_jumps = code.windows(2).filter(|pair| ends_block(&pair[0].1)).map(|pair| pair[1].0);
    let starts: BTreeSet<_> = (0..code.len())
        .filter_map(|index| target(code, index))
        .chain(after_jumps)
        .chain([0])
        .collect();
    let block = |offset: usize| starts.range(..offset).count() + 1;
    // The entry block may have no predecessor. Successors are inferred from the branches.
    out.push_str("  bb.0:\n");
    for (index, (offset, inst)) in code.iter().enumerate() {
        if starts.contains(offset) {
            writeln!(out, "  bb.{}:", block(*offset)).unwrap();
        }
        let line = match (inst.op, target(code, index)) {
            (Op::SSetpcB64, Some(to)) => format!("S_BRANCH %bb.{}", block(to)),
            (_, Some(to)) => {
                lines[inst].replacen(&format!(" {}", inst.imm), &format!(" %bb.{}", block(to)), 1)
            }
            (_, None) => lines[inst].clone(),
        };
        writeln!(out, "    {line}").unwrap();
    }
}

/// The opcode that all chips share, from the one that `llvm-mc` chose.
fn shared_opcode(inst: &Inst, opcode: &str, chip: &Chip) -> String {
    let op = inst.op;
    if let Some(product) = op.info().matrix {
        let stem = opcode.split("_gfx").next().unwrap().trim_end_matches("_vi");
        return match (product.core, inst.dst[0]) {
            (MatrixCore::Mfma, Operand::Vgpr(_)) if !product.is_sparse() => {
                format!("{stem}_vgprcd_e64")
            }
            (MatrixCore::Mfma, _) => format!("{stem}_e64"),
            _ if !inst.src[2].is_vector() => stem.replace("twoaddr", "threeaddr"),
            _ => stem.to_owned(),
        };
    }
    let parts = opcode
        .split('_')
        .filter(|part| !(part.starts_with("gfx") || ["vi", "w32", "w64", "VE"].contains(part)));
    let opcode = parts.collect::<Vec<_>>().join("_");
    let oldest = Encoding::ALL.into_iter().find(|&encoding| op.opcode(encoding).is_some()).unwrap();
    let own = op.mnemonic(chip.encoding).to_uppercase();
    let is_gfx12 = chip.encoding == Encoding::Gfx12;
    let stem = match op {
        Op::VAddCoCiU32 => "V_ADDC_U32".into(),
        Op::VSubCoCiU32 => "V_SUBB_U32".into(),
        Op::VSubrevCoCiU32 => "V_SUBBREV_U32".into(),
        Op::SAddNcU64 => "S_ADD_U64".into(),
        Op::SSubNcU64 => "S_SUB_U64".into(),
        // gfx12 gave these a short form, and LLVM gave them new opcodes for it.
        Op::VAddF64 | Op::VMulF64 | Op::VLshlrevB64 if op.has_short_form(chip) => {
            op.name().to_uppercase() + "_pseudo"
        }
        Op::VMinF64 | Op::VMaxF64 => own.clone(),
        Op::VFmaF16 | Op::VMadF16 | Op::VMadU16 | Op::VMadI16 | Op::VDivFixupF16 => {
            own.clone() + "_gfx9"
        }
        // So it did for those that name a byte.
        Op::VCvtF32Fp8 | Op::VCvtF32Bf8 if is_gfx12 && inst.form == Form::Long => {
            own.clone() + "_OP_SEL"
        }
        Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 if is_gfx12 => own.clone() + "_gfx12",
        _ => op.mnemonic(oldest).to_uppercase(),
    };
    // A few of LLVM's names say the mnemonic twice.
    let opcode =
        if opcode.starts_with(&own) { stem + opcode.trim_start_matches(&own) } else { opcode };
    adjust(inst, opcode)
}

/// The endings that tell a shared opcode's forms apart.
fn adjust(inst: &Inst, opcode: String) -> String {
    let has_form = ["_e32", "_e64", "_dpp", "_sdwa"].iter().any(|form| opcode.contains(form));
    match inst.op {
        Op::VReadlaneB32 | Op::VWritelaneB32 | Op::VReadfirstlaneB32 => {
            opcode.replace("_e64", "").replace("_e32", "")
        }
        Op::VAccvgprReadB32 | Op::VAccvgprWriteB32 => opcode + "_e64",
        op if op.format() == Format::Valu && inst.form == Form::Long && !has_form => {
            opcode + "_e64"
        }
        _ => opcode,
    }
}

fn machine_operand(operand: &str) -> String {
    match operand.split_once(':').unwrap() {
        // LLVM's pass for gfx12 takes these for `s0`. They are never written, and it ignores `m0`.
        ("Reg", name) if name.starts_with("TTMP") => "$m0".to_owned(),
        ("Reg", name) => {
            let parts = name.split('_').filter(|part| !part.starts_with("gfx") && *part != "vi");
            format!("${}", parts.collect::<Vec<_>>().join("_").to_lowercase())
        }
        ("Imm", value) => value.to_owned(),
        // A literal that could have been inline. Its value is nothing to the passes.
        _ => "1000".to_owned(),
    }
}

fn machine_instruction(inst: &Inst, opcode: &str, operands: &[String], chip: &Chip) -> String {
    let info = inst.op.info();
    let is_mask = |slot: Option<wavelift_isa::Slot>| slot.is_some_and(|slot| slot.ty == Type::Mask);
    let short = inst.form == Form::Short && info.format == Format::Valu;
    let only_exec = info.format == Format::Valu
        && info.has(Flag::WritesExec)
        && chip.encoding != Encoding::Gfx9;
    let named_mask = matches!(inst.extension, Extension::Sdwa(_));
    let implied =
        [short && is_mask(info.dst[0]) && !named_mask || only_exec, short && is_mask(info.dst[1])];
    let results = (0..2).filter(|&i| inst.dst[i] != Operand::None && !implied[i]).count()
        + usize::from(info.has(Flag::WritesSrc));

    // The reader demands every implicit operand of the opcode, and allows more.
    let vector = !info.format.is_salu() && info.format != Format::Smem;
    let implicit = [
        (implied.contains(&true) && !only_exec, "implicit-def $vcc"),
        (info.has(Flag::WritesExec), "implicit-def $exec"),
        (info.has(Flag::WritesScc), "implicit-def $scc"),
        (info.immediate == Immediate::HardwareRegister, "implicit-def $mode"),
        (!info.has(Flag::Jumps) && info.format != Format::Sopp, "implicit $mode"),
        (
            short && is_mask(info.src[2]) || is_mask(info.src[3]) || info.has(Flag::ReadsVcc),
            "implicit $vcc",
        ),
        (info.format == Format::Ds || info.has(Flag::ReadsM0), "implicit $m0"),
        (vector || info.has(Flag::ReadsExec) || inst.op == Op::SSendmsg, "implicit $exec"),
        (info.has(Flag::ReadsScc), "implicit $scc"),
        (matches!(info.format, Format::Scratch | Format::Flat), "implicit $flat_scr"),
    ];
    let mut operands: Vec<_> = operands.iter().map(|operand| machine_operand(operand)).collect();
    if let (Immediate::SignedHex | Immediate::HardwareRegister, Some(last)) =
        (info.immediate, operands.last_mut())
    {
        *last = (inst.imm as i16).to_string();
    }
    // The shared opcodes lack a buffer atomic's last operand, and the `fi` of RDNA's DPP.
    let has_fi =
        short && matches!(inst.extension, Extension::Dpp16(_)) && chip.encoding != Encoding::Gfx9;
    if has_fi
        || info.format == Format::Buffer && info.access.is_some_and(|access| access.is_atomic())
    {
        operands.pop();
    }
    let results: Vec<_> = operands.drain(..results).collect();
    operands.extend(
        implicit.into_iter().filter(|&(present, _)| present).map(|(_, text)| text.to_owned()),
    );
    let assigned = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
    format!("{assigned}{} {}", shared_opcode(inst, opcode, chip), operands.join(", "))
}
