//! Inline assembly. Its registers are variables, and its instructions become nodes like any other, so
//! they are allocated and scheduled, and get their waits and nops.

mod read;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_isa::{Class, Extension, Flag, Form, Format, Inst, Op, Operand, Special, Type};
use wavelift_kir::{Register, RegisterFile, Value};

pub(crate) use self::read::read_assembly;
use super::{Selector, word};
use crate::mir::{Arg, Bank, Kind, Node, Role};

/// What the registers of a piece hold.
#[derive(Default)]
struct Contents {
    dwords: FxHashMap<Register, Arg>,
    /// `scc` as 0 or 1, and how many nodes there were when `scc` itself was last known to hold it.
    scc: Option<(Arg, usize)>,
}

/// The variables that an operand of so many dwords names.
fn registers(operand: Operand, dwords: u32) -> impl Iterator<Item = Register> {
    let first = match operand {
        Operand::Sgpr(number) => Some((RegisterFile::Scalar, number)),
        Operand::Vgpr(number) => Some((RegisterFile::Vector, number)),
        Operand::Agpr(number) => Some((RegisterFile::Accumulator, number)),
        Operand::VCC => Some((RegisterFile::Condition, 0)),
        Operand::Special(Special::VccHi) => Some((RegisterFile::Condition, 1)),
        _ => None,
    };
    first.into_iter().flat_map(move |(file, first)| {
        (0..dwords as u16).map(move |i| Register { file, number: u16::from(first) + i })
    })
}

fn bank(register: Register) -> Bank {
    match register.file {
        RegisterFile::Scalar | RegisterFile::Condition => Bank::Scalar,
        // The allocator decides what lies in accumulation registers.
        RegisterFile::Vector | RegisterFile::Accumulator => Bank::Vector,
    }
}

/// With a mask other than `vcc`, such an instruction has no room for its literal on gfx9.
fn has_literal_beside_mask(inst: &Inst) -> bool {
    inst.form == Form::Short
        && inst.op.info().has_mask_operand()
        && matches!(inst.src[0], Operand::Literal(_))
}

impl Selector<'_> {
    pub(super) fn assembly(&mut self, value: Value, index: u32, has_effects: bool) {
        let (kernel, mut contents) = (self.kernel, Contents::default());
        let piece = &kernel.signature.assembly[index as usize];
        for (&register, &input) in piece.inputs.iter().zip(kernel.args(value)) {
            contents.dwords.insert(register, self.word(input));
        }
        for inst in &self.assembly[index as usize] {
            match inst.op {
                Op::SBarrier => self.barrier(),
                _ => self.written_instruction(inst, has_effects, &mut contents),
            }
        }
        for (register, result) in piece.outputs.iter().zip(kernel.results(value)) {
            self.notes[result.index()].place =
                word(contents.dwords.get(register).copied().unwrap_or(Arg::Const(0)));
        }
    }

    /// `operand`, with what its registers hold now.
    fn current(&mut self, operand: Operand, dwords: u32, contents: &Contents) -> Arg {
        let Some(first) = registers(operand, dwords).next() else {
            return if operand.is_some() { Arg::Fixed(operand) } else { Arg::None };
        };
        let held = |register| contents.dwords.get(&register).copied().unwrap_or(Arg::Const(0));
        let held: SmallVec<[Arg; 4]> = registers(operand, dwords).map(held).collect();
        self.tuple(&held, bank(first)).into()
    }

    fn written_instruction(&mut self, inst: &Inst, has_effects: bool, contents: &mut Contents) {
        let (chip, info) = (self.chip, inst.op.info());
        let mut node = Node {
            imm: inst.imm,
            modifiers: inst.modifiers,
            cache: inst.cache,
            ..Node::new(inst.op, &[], &[])
        };
        if let Extension::Dpp16(dpp) = inst.extension {
            node.dpp = Some(dpp);
        }
        if matches!(inst.op, Op::VAccvgprReadB32 | Op::VAccvgprWriteB32 | Op::VAccvgprMovB32) {
            node.op = Op::VMovB32;
        }
        for (i, &operand) in inst.src.iter().enumerate() {
            node.src[i] = match operand {
                Operand::Literal(bits) if has_literal_beside_mask(inst) => {
                    let high = Some(Arg::Const(0)).filter(|_| inst.src_dwords(i, chip) == 2);
                    let mut dwords: SmallVec<[Arg; 2]> =
                        [Arg::Const(bits)].into_iter().chain(high).collect();
                    // A literal is the high half of a double.
                    if info.src[i].is_some_and(|slot| slot.ty == Type::F64) {
                        dwords.reverse();
                    }
                    self.tuple(&dwords, Bank::Vector).into()
                }
                _ => self.current(operand, inst.src_dwords(i, chip), contents),
            };
        }
        self.tie(inst, &mut node, contents);
        if let Some((bit, end)) = contents.scc.filter(|_| inst.op.has(Flag::ReadsScc))
            && self.function.nodes[end..].iter().any(|node| node.kind != Kind::Copy)
        {
            self.scalar(Op::SCmpLgU32, &[bit, Arg::Const(0)]);
        }

        for (i, &operand) in inst.dst.iter().enumerate() {
            let dwords = inst.dst_dwords(i, chip);
            let Some(first) = registers(operand, dwords).next() else {
                node.dst[i] = self.current(operand, dwords, contents);
                continue;
            };
            let is_mask = info.dst[i].is_some_and(|slot| slot.ty == Type::Mask);
            let role = if is_mask { Role::LaneMask } else { Role::Loose };
            let result = self.function.new_group(bank(first), dwords as usize, role);
            contents.dwords.extend(registers(operand, dwords).zip(result.parts().map(Arg::from)));
            node.dst[i] = result.into();
        }
        // What depends on the active lanes, or on the time, must not move.
        let sees_lanes = node.dpp.is_some()
            || inst.op.name().contains("lane")
            || node.results().any(|result| result.bank == Bank::Scalar);
        node.is_pinned = match info.format {
            Format::Valu | Format::Packed => sees_lanes,
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => {
                !inst.op.has(Flag::WritesScc) && info.src[0].is_none() && inst.op != Op::SMovkI32
            }
            _ => has_effects && node.results().next().is_some(),
        };
        node.spares_idle_lanes = node.is_product() && self.may_be_split();
        self.push(node);
        if inst.op.has(Flag::WritesScc) {
            let bit = self.scalar(Op::SCselectB32, &[Arg::Const(1), Arg::Const(0)]);
            contents.scc = Some((bit, self.function.nodes.len()));
        }
    }

    /// Ties the result to what its registers held, if the instruction may leave some of that.
    fn tie(&mut self, inst: &Inst, node: &mut Node, contents: &Contents) {
        let (info, dwords) = (inst.op.info(), inst.dst_dwords(0, self.chip));
        let named = info.src.iter().position(|slot| slot.is_some_and(|it| it.class == Class::Tied));
        let returns_in_place = info.format == Format::Buffer && inst.src[Inst::DATA].is_some();
        let is_partial = inst.op.has(Flag::ReadsDst)
            || node.dpp.is_some()
            || info.has_16_bit_operand()
            || inst.modifiers.op_sel != 0;
        let has_old_value =
            registers(inst.dst[0], dwords).any(|it| contents.dwords.contains_key(&it));
        node.tied = match named {
            _ if !inst.dst[0].is_some() => None,
            Some(source) => Some(source as u8),
            None if returns_in_place => Some(Inst::DATA as u8),
            None if node.is_product() => {
                // Where the sum is 0, the result must still not overlap the factors.
                if inst.src[2] == Operand::Int(0) {
                    node.src[2] = Arg::Const(0);
                }
                Some(2)
            }
            None if is_partial
                && has_old_value
                && (inst.dst[0].is_vector() || inst.op.has(Flag::ReadsDst)) =>
            {
                let free = info
                    .src
                    .iter()
                    .rposition(Option::is_none)
                    .expect("no such instruction has four sources");
                node.src[free] = self.current(inst.dst[0], dwords, contents);
                Some(free as u8)
            }
            None => None,
        };
    }
}
