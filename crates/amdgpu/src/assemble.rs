//! Encodes a kernel, and resolves its branches, however far they go, and the way to its constants.

use wavelift_isa::object::{DataDistance, Kernel, Resources};
use wavelift_isa::{EncodeError, Inst, Issue, Op, Operand};
use wavelift_target::Chip;

use crate::linear::{self, Code, Label, Line};

/// Keeps a literal's place for a distance from the program counter.
pub(crate) const UNKNOWN_DISTANCE: Operand = Operand::Literal(1 << 30);
/// The same for the distance to the module's data, which only the code object knows.
pub(crate) const DISTANCE_TO_DATA: Operand = Operand::Literal(2 << 30);

pub(crate) struct Assembled {
    pub bytes: Vec<u8>,
    pub instructions: u32,
    pub resources: Resources,
    pub reads_constants: bool,
    pub to_data: Option<DataDistance>,
}

/// A distance that is filled in once its label has a place.
struct Fixup {
    /// The number of its branch among all branches.
    branch: usize,
    label: Label,
    /// The byte that the distance is counted from.
    origin: usize,
}

pub(crate) fn assemble(
    code: &Code,
    mut resources: Resources,
    chip: &Chip,
) -> Result<Assembled, EncodeError> {
    // The last pair is never allocated, and a spill needs it only for a moment.
    let spare = resources.sgprs.next_multiple_of(2).min(chip.sgprs - 2);
    let mut is_long = Vec::new();
    // Making a branch long can push others out of reach, but never brings one back.
    loop {
        let mut out =
            Output { bytes: Vec::with_capacity(8 * code.lines.len()), instructions: 0, chip };
        let mut places = vec![0; code.labels as usize];
        let mut fixups = Vec::new();
        // The ends of an `s_getpc_b64`, and of the first addition after it.
        let (mut here, mut to_constants, mut to_data) = (None, None, None);
        for (i, line) in code.lines.iter().enumerate() {
            match *line {
                Line::Inst(ref inst) => {
                    out.push(inst)?;
                    match inst.op {
                        Op::SGetpcB64 => here = Some(out.bytes.len()),
                        Op::SAddU32 if let Some(origin) = here.take() => {
                            let end = out.bytes.len();
                            match inst.src[1] {
                                DISTANCE_TO_DATA => {
                                    to_data = Some(DataDistance { origin, literal: end - 4 })
                                }
                                _ => to_constants = Some((origin, end)),
                            }
                        }
                        _ => {}
                    }
                }
                Line::Label(label) | Line::LoopStart(label) => {
                    places[label.0 as usize] = out.bytes.len()
                }
                Line::Branch(op, label) => {
                    let branch = fixups.len();
                    is_long.resize(is_long.len().max(branch + 1), false);
                    let origin = if is_long[branch] {
                        out.long_branch(op, spare as u8)?
                    } else {
                        out.short_branch(op)?
                    };
                    fixups.push(Fixup { branch, label, origin });
                }
                Line::SecondOfPair(second) => {
                    let first = code.lines[i - 1].inst().unwrap_or(&second);
                    out.instructions += 1;
                    let dwords = Issue::Dual(*first, second).encode(chip)?;
                    dwords.iter().for_each(|it| out.bytes.extend_from_slice(&it.to_le_bytes()));
                }
                Line::FirstOfPair(_) | Line::Drain(_) | Line::Nothing => {}
            }
        }
        let mut is_complete = true;
        for Fixup { branch, label, origin } in fixups {
            let distance = places[label.0 as usize] as i64 - origin as i64;
            if is_long[branch] {
                resources.sgprs = resources.sgprs.max(spare + 2);
                for (at, half) in LONG_BRANCH_LITERALS.into_iter().zip([distance, distance >> 32]) {
                    out.bytes[origin + at..][..4].copy_from_slice(&(half as u32).to_le_bytes());
                }
            } else if let Ok(dwords) = i16::try_from(distance / 4) {
                out.bytes[origin - 4..][..2].copy_from_slice(&dwords.to_le_bytes());
            } else {
                (is_long[branch], is_complete) = (true, false);
            }
        }
        if is_complete {
            let Output { mut bytes, instructions, .. } = out;
            if let Some((origin, end)) = to_constants {
                let distance = (Kernel::constants_offset(bytes.len()) - origin) as u32;
                bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
            }
            let reads_constants = to_constants.is_some();
            return Ok(Assembled { bytes, instructions, resources, reads_constants, to_data });
        }
    }
}

/// Where the halves of a long branch's distance are, from its origin.
const LONG_BRANCH_LITERALS: [usize; 2] = [8, 16];

struct Output<'a> {
    bytes: Vec<u8>,
    instructions: u32,
    chip: &'a Chip,
}

impl Output<'_> {
    #[inline]
    fn push(&mut self, inst: &Inst) -> Result<(), EncodeError> {
        self.instructions += 1;
        inst.encode_into(self.chip, &mut self.bytes)
    }

    fn short_branch(&mut self, op: Op) -> Result<usize, EncodeError> {
        self.push(&Inst::control(op, 0))?;
        Ok(self.bytes.len())
    }

    /// Adds to the program counter in the two registers from `spare`. No branch leaves `scc` live.
    fn long_branch(&mut self, op: Op, spare: u8) -> Result<usize, EncodeError> {
        const DWORDS: i32 = 7;
        if let Some(opposite) = linear::opposite(op) {
            self.push(&Inst::control(opposite, DWORDS))?;
        }
        let (low, high, distance) =
            (Operand::Sgpr(spare), Operand::Sgpr(spare + 1), UNKNOWN_DISTANCE);
        self.push(&Inst::new(Op::SGetpcB64, &[low], &[]))?;
        let origin = self.bytes.len();
        // RDNA4 does not extend the sign of its 48-bit address.
        self.push(&Inst::new(Op::SSextI32I16, &[high], &[high]))?;
        self.push(&Inst::new(Op::SAddU32, &[low], &[low, distance]))?;
        self.push(&Inst::new(Op::SAddcU32, &[high], &[high, distance]))?;
        self.push(&Inst::new(Op::SSetpcB64, &[], &[low]))?;
        Ok(origin)
    }
}
