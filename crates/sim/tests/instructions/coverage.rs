//! Every arithmetic instruction of the table runs, on garbage, on every chip that has it.

use std::collections::BTreeSet;

use wavelift_isa::{Class, Flag, Format, Immediate, Op, Operand, Slot, Type, decode};
use wavelift_testkit::Random;

use crate::harness::{FAMILIES, Test, encode};

fn operand(op: Op, slot: Slot) -> Operand {
    match slot.class {
        _ if slot.ty == Type::Mask => Operand::VCC,
        Class::Literal => Operand::Literal(0x1234),
        _ if op.info().matrix.is_some() => Operand::Vgpr(0),
        Class::Acc => Operand::Agpr(4),
        Class::Scalar => Operand::Sgpr(4),
        _ if op.format().is_salu() => Operand::Sgpr(4),
        _ => Operand::Vgpr(4),
    }
}

#[test]
fn every_arithmetic_instruction_runs() {
    let mut ran = BTreeSet::new();
    let is_arithmetic = |op: &&Op| {
        let is_alu = op.format().is_valu() || op.format().is_salu() && op.format() != Format::Sopp;
        let controls = op.has(Flag::Jumps)
            || matches!(op.info().immediate, Immediate::HardwareRegister | Immediate::Message);
        is_alu && !controls && **op != Op::SBarrierSignal
    };
    for chip in ["gfx900", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"] {
        let mut test = Test::new(chip, "s_mov_b32 m0, 2");
        let chip = test.target.chip;
        test.resources.vgprs = 72;
        for &op in Op::ALL.iter().filter(is_arithmetic).filter(|op| op.exists_on(chip)) {
            let operands = |slots: &[Option<Slot>]| {
                slots.iter().flatten().map(|&slot| operand(op, slot)).collect::<Vec<_>>()
            };
            let (mut dst, src) = (operands(&op.info().dst), operands(&op.info().src));
            // Some conversions must not write over their sources.
            if op.info().recode.is_some() {
                dst[0] = Operand::Vgpr(36);
            }
            let encoded =
                encode(op, &dst, &src, chip).or_else(|| encode(op, &[Operand::EXEC], &src, chip));
            let Some(encoded) = encoded else { continue };
            test.encoded = encoded;
            match test.try_run() {
                Ok(_) => ran.insert(op),
                Err(fault) => panic!("{}: {fault}", chip.name),
            };
        }
    }
    let untried: Vec<_> =
        Op::ALL.iter().filter(is_arithmetic).filter(|op| !ran.contains(op)).collect();
    assert!(untried.is_empty(), "{untried:?}");
}

/// A damaged code object ends in a result or a fault, never in a panic.
#[test]
fn arbitrary_instructions_do_not_crash_the_simulator() {
    let mut random = Random::new(1);
    for chip in FAMILIES {
        let mut test = Test::new(chip, "");
        let chip = test.target.chip;
        test.options.instruction_limit = 1000;
        test.resources.vgprs = 256;
        test.resources.sgprs = chip.sgprs;
        let mut ran = 0;
        while ran < 1000 {
            // Sparse bits decode far more often.
            let sparse = random.bits() & random.bits() & (random.bits() | 0xffff_ffff);
            test.encoded = (sparse | random.bits() & 0xffff_0000).to_le_bytes().repeat(2);
            if let Ok((_, size)) = decode(chip, &test.encoded) {
                test.encoded.truncate(size);
                ran += u32::from(test.try_run().is_ok());
            }
        }
    }
}
