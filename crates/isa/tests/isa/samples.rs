//! Makes legal instructions by a random walk: change one thing, and keep it if the encoder agrees.
//! The walk knows nothing of the rules, so whatever they wrongly allow reaches the judges.

use wavelift_isa::*;
use wavelift_target::{Chip, ProductKind};
use wavelift_testkit::Random;

/// An instruction of `op` with nothing but registers.
pub fn plain(op: Op, chip: &Chip) -> Option<Inst> {
    let choices = |i: u8| {
        let number = 16 + 16 * i;
        [Operand::Vgpr(number), Operand::Sgpr(number), Operand::Agpr(number), Operand::None]
            .into_iter()
            .chain([
                Operand::VCC,
                Operand::EXEC,
                Operand::NULL,
                Operand::Int(1),
                Operand::Literal(0x1234),
            ])
            .chain([Operand::Vgpr(80), Operand::Sgpr(80)])
    };
    let mut inst = Inst::new(op, &[], &[]);
    if op.info().matrix.is_some_and(|product| product.kind == ProductKind::Scaled) {
        inst.extension = Extension::Scales([1, 2]);
    }
    // Each complaint names a place. Its next choice is tried, until there are no complaints.
    let mut untried = [0, 1, 2, 3, 4, 4].map(choices);
    loop {
        use Illegal::*;
        match inst.check(chip).map_err(|error| error.why) {
            Ok(()) => return Some(inst),
            Err(
                Kind(place, _) | MustBe(place, _) | NoSuchOperand(place) | Misaligned(place, _),
            ) => match place {
                Place::Src(i) => inst.src[i as usize] = untried[i as usize].next()?,
                Place::Dst(i) => inst.dst[i as usize] = untried[4 + i as usize].next()?,
            },
            Err(ConstantBus(_)) => {
                *inst.src[..3].iter_mut().rfind(|src| src.is_scalar_register())? = Operand::Int(1)
            }
            Err(_) if op.format() == Format::Scratch && !inst.src[0].is_some() => {
                inst.src[0] = Operand::Vgpr(1)
            }
            Err(_) => return None,
        }
    }
}

/// Up to `count` different legal instructions of the same operation as `start`.
pub fn variations(start: Inst, chip: &Chip, random: &mut Random, count: usize) -> Vec<Inst> {
    const CHANGES_BETWEEN_SAMPLES: usize = 12;
    let mut samples = vec![start];
    let mut current = start;
    for _ in 1..count {
        if random.below(4) == 0 {
            current = if random.flip() { start } else { in_short_form(start, chip) };
        }
        for _ in 0..CHANGES_BETWEEN_SAMPLES {
            let changed = change(current, chip, random);
            if changed.check(chip).is_ok() {
                current = changed;
            }
        }
        if !samples.contains(&current) {
            samples.push(current);
        }
    }
    samples
}

/// `inst` in the short form, if `vcc` for each mask is enough to allow that.
pub fn in_short_form(inst: Inst, chip: &Chip) -> Inst {
    let (info, mut short) = (inst.op.info(), Inst { form: Form::Short, ..inst });
    for (operand, slot) in
        short.dst.iter_mut().zip(info.dst).chain(short.src.iter_mut().zip(info.src))
    {
        if slot.is_some_and(|slot| slot.ty == Type::Mask) && *operand != Operand::EXEC {
            *operand = Operand::VCC;
        }
    }
    if info.format == Format::Valu && short.check(chip).is_ok() { short } else { inst }
}

fn operand(random: &mut Random) -> Operand {
    let number = random.bits() as u8 & random.pick(&[0xff, 0x7c, 0x7e, 0x0f]);
    match random.below(10) {
        0 | 1 => Operand::Vgpr(number),
        2 | 3 => Operand::Sgpr(number),
        4 => random.pick(&[Operand::Agpr(number), Operand::Ttmp(number % 16)]),
        5 => Operand::Special(random.pick(&Special::ALL)),
        6 => Operand::Int(random.below(90) as i8 - 20),
        7 => Operand::Float(random.pick(&InlineFloat::ALL)),
        8 => {
            let any = random.bits() as u32;
            Operand::Literal(random.pick(&[
                any,
                any & 0xffff,
                1,
                0xffff,
                0x3c00,
                0x3f80_0000,
                0x3ff0_0000,
                u32::MAX,
            ]))
        }
        _ => Operand::None,
    }
}

fn extension(random: &mut Random) -> Extension {
    let controls: Vec<_> = DppControl::all().skip(250).collect();
    match random.below(4) {
        0 if random.flip() => Extension::Scales([0; 2].map(|_| random.bits() as u8)),
        0 => Extension::None,
        1 => Extension::Dpp16(Dpp16 {
            control: random.pick(&controls),
            row_mask: random.below(16) as u8,
            bank_mask: random.below(16) as u8,
            bound_ctrl: random.flip(),
            fetch_inactive: random.below(4) == 0,
        }),
        2 => Extension::Dpp8(Dpp8 {
            lanes: random.bits().to_le_bytes().map(|lane| lane % 8),
            fetch_inactive: random.flip(),
        }),
        _ => {
            let mut select =
                || if random.flip() { SdwaSelect::Dword } else { random.pick(&SdwaSelect::ALL) };
            let [dst, first, second] = [select(), select(), select()];
            let sext = [random.below(4) == 0, random.below(4) == 0];
            Extension::Sdwa(Sdwa {
                dst,
                unused: random.pick(&SdwaUnused::ALL),
                src: [first, second],
                sext,
            })
        }
    }
}

fn change(mut inst: Inst, chip: &Chip, random: &mut Random) -> Inst {
    let (info, bit) = (inst.op.info(), 1 << random.below(4));
    let modifiers = &mut inst.modifiers;
    match random.below(if info.format.is_valu() { 18 } else { 10 }) {
        0 => inst.dst[random.below(2)] = operand(random),
        1..=5 => inst.src[random.below(4)] = operand(random),
        6 => inst.imm = random.bits() as i32 >> random.below(32),
        7 if info.format.is_vmem() => {
            let holds =
                [BufferAddress::Offset, BufferAddress::Index, BufferAddress::IndexAndOffset];
            inst.buffer_address = random.pick(&holds);
        }
        7 => inst.imm = random.pick(&[0x041f, 0x1c1f, 0x38, 0x8055, 0xff9e, 0x491, 3]),
        8 => {
            let field = random.bits() as u8;
            let bits = [CachePolicy::GLC, CachePolicy::SLC, CachePolicy::DLC, CachePolicy::SCC];
            let fields = [CachePolicy::with_scope(field), CachePolicy::with_hint(field)];
            inst.cache =
                inst.cache | if random.flip() { random.pick(&bits) } else { random.pick(&fields) };
        }
        9 if info.format.is_vmem() => {
            inst.dst[0] = random.pick(&[inst.src[Inst::DATA], Operand::None])
        }
        9 | 10 => inst.form = random.pick(&[Form::Short, Form::Long]),
        11 => modifiers.neg ^= bit,
        12 => modifiers.abs ^= bit,
        13 => modifiers.op_sel ^= bit,
        14 if random.flip() => modifiers.op_sel_hi ^= bit,
        14 => modifiers.neg_hi ^= bit,
        15 if random.flip() => modifiers.clamp ^= true,
        15 => modifiers.omod = random.pick(&OutputScale::ALL),
        16 | 17 => inst.extension = extension(random),
        _ => {}
    }
    if info.src[3].is_some_and(|slot| slot.class == Class::Tied) {
        inst.src[3] = inst.dst[0];
    }
    if info.src[2].is_some_and(|slot| slot.class == Class::Tied) {
        inst.src[2] = inst.dst[0];
        if inst.op.can_select_halves(chip) {
            inst.modifiers.op_sel = inst.modifiers.op_sel & !4 | inst.modifiers.op_sel >> 1 & 4;
        }
    }
    inst
}

/// Up to `count` legal dual-issue pairs.
pub fn pairs(chip: &Chip, random: &mut Random, count: usize) -> Vec<Issue> {
    let ops = Op::ALL.iter().filter(|op| op.info().dual_opcode.is_some());
    let starts = ops.filter_map(|&op| plain(op, chip)).map(|inst| in_short_form(inst, chip));
    let halves: Vec<_> = starts.flat_map(|inst| variations(inst, chip, random, 100)).collect();
    let pairs = (0..100 * count).map(|_| Issue::Dual(random.pick(&halves), random.pick(&halves)));
    // `llvm-mc` 22 refuses a pair whose halves read one register, although gfx12 allows it.
    let shares = |pair: &Issue| matches!(pair, Issue::Dual(x, y) if (0..3).any(|i| x.src[i].is_vector() && x.src[i] == y.src[i]));
    pairs.filter(|pair| pair.encode(chip).is_ok() && !shares(pair)).take(count).collect()
}
