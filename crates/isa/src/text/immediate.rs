//! The text of the immediates that have fields, such as `vmcnt(0) lgkmcnt(1)`, in both directions.

use std::fmt::{self, Display, Formatter};

use wavelift_target::Chip;

use super::cursor::{Cursor, Parsed};
use super::syntax;
use crate::{DepCounter, Depctr, HardwareField, Immediate, Waitcnt};

const COUNTERS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];
const DEP_COUNTERS: [&str; 7] = [
    "depctr_hold_cnt",
    "depctr_sa_sdst",
    "depctr_va_vdst",
    "depctr_va_sdst",
    "depctr_va_ssrc",
    "depctr_va_vcc",
    "depctr_vm_vsrc",
];
const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
/// The fields of `s_delay_alu`: the name, the first bit, the mask and the values.
const DELAY_FIELDS: [(&str, u32, i32, &[&str]); 3] =
    [("instid0", 0, 15, &DELAYS), ("instskip", 4, 7, &SKIPS), ("instid1", 7, 15, &DELAYS)];
const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

/// The top bit of a swizzle chooses a permutation of four lanes over three masks of the lane number.
const SWIZZLE_QUADS: i32 = 0x8000;
/// What becomes of one bit of the lane number: its character, and its bits of the masks `and`,
/// `or` and `xor`.
const SWIZZLE_BITS: [(char, i32); 4] = [('0', 0), ('1', 1 << 5), ('p', 1), ('i', 1 | 1 << 10)];

const fn swizzle_masks(and: i32, or: i32, xor: i32) -> i32 {
    and | or << 5 | xor << 10
}

/// The text of an immediate. One whose bits the named form would lose is printed as a number.
pub(super) fn display(kind: Immediate, imm: i32, chip: &Chip) -> impl Display {
    fmt::from_fn(move |f| match kind {
        Immediate::Number | Immediate::SignedNumber | Immediate::Optional
            if (-16..=64).contains(&imm) =>
        {
            imm.fmt(f)
        }
        Immediate::TruthTable if imm <= 10 => imm.fmt(f),
        Immediate::None | Immediate::Offset | Immediate::Branch | Immediate::Optional => imm.fmt(f),
        Immediate::Waitcnt if Waitcnt::unpack(imm, chip.encoding).pack(chip.encoding) == imm => {
            let [given, none] = [Waitcnt::unpack(imm, chip.encoding), Waitcnt::none(chip.encoding)]
                .map(|wait| [wait.vm, wait.exp, wait.lgkm]);
            counters(f, &COUNTERS, &given, &none)
        }
        Immediate::Depctr if imm & !Depctr::NONE.pack() == 0 => {
            let given = DepCounter::ALL.map(|counter| Depctr::unpack(imm).get(counter));
            counters(f, &DEP_COUNTERS, &given, &DepCounter::ALL.map(DepCounter::max))
        }
        Immediate::DelayAlu => delay(f, imm),
        Immediate::HardwareRegister => {
            let HardwareField { register, offset, width } = HardwareField::unpack(imm);
            match syntax::hardware_registers(chip.encoding).iter().find(|known| known.0 == register)
            {
                Some((_, name)) => write!(f, "hwreg({name}")?,
                None => write!(f, "hwreg({register}")?,
            }
            if (offset, width) == (0, 32) {
                f.write_str(")")
            } else {
                write!(f, ", {offset}, {width})")
            }
        }
        Immediate::Message => {
            match syntax::messages(chip.encoding).iter().find(|known| i32::from(known.0) == imm) {
                Some((_, name)) => write!(f, "sendmsg({name})"),
                None => imm.fmt(f),
            }
        }
        Immediate::GprIndex => {
            let names: Vec<_> =
                (0..4).filter(|i| imm >> i & 1 != 0).map(|i| INDEXED_OPERANDS[i]).collect();
            write!(f, "gpr_idx({})", names.join(","))
        }
        Immediate::Swizzle => swizzle(f, imm),
        _ => write!(f, "{:#x}", imm as u16),
    })
}

/// Prints the counters that wait, or all of them if none does.
fn counters(f: &mut Formatter, names: &[&str], given: &[u8], none: &[u8]) -> fmt::Result {
    let mut separator = "";
    for i in (0..names.len()).filter(|&i| given[i] != none[i] || given == none) {
        write!(f, "{separator}{}({})", names[i], given[i])?;
        separator = " ";
    }
    Ok(())
}

fn delay(f: &mut Formatter, imm: i32) -> fmt::Result {
    let fields = DELAY_FIELDS
        .map(|(name, shift, mask, values)| (name, (imm >> shift & mask) as usize, values));
    if imm == 0 || imm >> 11 != 0 || fields.iter().any(|&(_, code, values)| code >= values.len()) {
        return imm.fmt(f);
    }
    let mut separator = "";
    for (name, code, values) in fields.into_iter().filter(|&(_, code, _)| code != 0) {
        write!(f, "{separator}{name}({})", values[code])?;
        separator = " | ";
    }
    Ok(())
}

fn swizzle(f: &mut Formatter, imm: i32) -> fmt::Result {
    if imm & !0xff == SWIZZLE_QUADS {
        let [a, b, c, d] = [0, 2, 4, 6].map(|shift| imm >> shift & 3);
        return write!(f, "swizzle(QUAD_PERM,{a},{b},{c},{d})");
    }
    let [and, or, xor] = [0, 5, 10].map(|shift| imm >> shift & 31);
    let character =
        |bit: i32| SWIZZLE_BITS.iter().find(|known| known.1 == imm >> bit & swizzle_masks(1, 1, 1));
    let pattern: Option<String> = (0..5).rev().map(|bit| Some(character(bit)?.0)).collect();
    let group = 32 - and;
    match pattern.filter(|_| imm < SWIZZLE_QUADS) {
        None => imm.fmt(f),
        Some(_) if and == 31 && xor.count_ones() == 1 => write!(f, "swizzle(SWAP,{xor})"),
        Some(_) if and == 31 && xor > 0 && (xor + 1).count_ones() == 1 => {
            write!(f, "swizzle(REVERSE,{})", xor + 1)
        }
        Some(_) if group > 1 && group.count_ones() == 1 && or < group && xor == 0 => {
            write!(f, "swizzle(BROADCAST,{group},{or})")
        }
        Some(pattern) => write!(f, "swizzle(BITMASK_PERM,\"{pattern}\")"),
    }
}

/// Reads a 16-bit immediate, as a number or in its named form.
pub(super) fn parse(kind: Immediate, cursor: &mut Cursor, chip: &Chip) -> Parsed<i32> {
    if cursor.at_number() {
        let bits = cursor.integer(-0x8000..=0xffff)?;
        let signed =
            matches!(kind, Immediate::SignedNumber | Immediate::SignedHex | Immediate::Branch);
        return Ok(if signed { (bits as i16).into() } else { (bits as u16).into() });
    }
    match kind {
        Immediate::Waitcnt => {
            let none = Waitcnt::none(chip.encoding);
            let [vm, exp, lgkm] = parse_counters(cursor, COUNTERS, [none.vm, none.exp, none.lgkm])?;
            Ok(Waitcnt { vm, exp, lgkm }.pack(chip.encoding))
        }
        Immediate::Depctr => {
            let counts =
                parse_counters(cursor, DEP_COUNTERS, DepCounter::ALL.map(DepCounter::max))?;
            let pairs = DepCounter::ALL.into_iter().zip(counts);
            Ok(pairs.fold(Depctr::NONE, |wait, (counter, count)| wait.with(counter, count)).pack())
        }
        Immediate::DelayAlu => {
            let mut imm = 0;
            loop {
                let (_, shift, _, values) =
                    DELAY_FIELDS[cursor.one_of(&DELAY_FIELDS.map(|field| field.0))?];
                imm |= (parenthesised(cursor, |cursor| cursor.one_of(values))? as i32) << shift;
                if !cursor.eat("|") {
                    return Ok(imm);
                }
            }
        }
        Immediate::HardwareRegister => call(cursor, "hwreg", |cursor| {
            let register = name_or_number(cursor, syntax::hardware_registers(chip.encoding), 63)?;
            let mut field = HardwareField { register, offset: 0, width: 32 };
            if cursor.eat(",") {
                field.offset = cursor.up_to(31)?;
                cursor.expect(",")?;
                field.width = cursor.integer(1..=32)? as u8;
            }
            Ok(field.pack())
        }),
        Immediate::Message => call(cursor, "sendmsg", |cursor| {
            Ok(name_or_number(cursor, syntax::messages(chip.encoding), 15)?.into())
        }),
        Immediate::GprIndex => call(cursor, "gpr_idx", |cursor| {
            let mut imm = 0;
            while !cursor.looking_at(")") && (imm == 0 || cursor.eat(",")) {
                imm |= 1 << cursor.one_of(&INDEXED_OPERANDS)?;
            }
            Ok(imm)
        }),
        Immediate::Swizzle => call(cursor, "swizzle", parse_swizzle),
        _ => Err(cursor.expected("a number")),
    }
}

fn parenthesised<T>(
    cursor: &mut Cursor,
    inside: impl FnOnce(&mut Cursor) -> Parsed<T>,
) -> Parsed<T> {
    cursor.expect("(")?;
    let value = inside(cursor)?;
    cursor.expect(")")?;
    Ok(value)
}

fn call(
    cursor: &mut Cursor,
    name: &str,
    inside: impl FnOnce(&mut Cursor) -> Parsed<i32>,
) -> Parsed<i32> {
    cursor.expect(name)?;
    parenthesised(cursor, inside)
}

fn name_or_number(cursor: &mut Cursor, known: &[(u8, &str)], most: u8) -> Parsed<u8> {
    if cursor.at_number() {
        return cursor.up_to(most);
    }
    let names: Vec<_> = known.iter().map(|&(_, name)| name).collect();
    Ok(known[cursor.one_of(&names)?].0)
}

fn parse_counters<const N: usize>(
    cursor: &mut Cursor,
    names: [&str; N],
    none: [u8; N],
) -> Parsed<[u8; N]> {
    let mut counts = none;
    loop {
        let i = cursor.one_of(&names)?;
        counts[i] = parenthesised(cursor, |cursor| cursor.up_to(none[i]))?;
        if !cursor.eat("&") && !cursor.eat(",") && cursor.at_end() {
            return Ok(counts);
        }
    }
}

fn parse_swizzle(cursor: &mut Cursor) -> Parsed<i32> {
    const MODES: [&str; 5] = ["QUAD_PERM", "BITMASK_PERM", "SWAP", "REVERSE", "BROADCAST"];
    let mode = MODES[cursor.one_of(&MODES)?];
    let argument = |cursor: &mut Cursor, most: i32| {
        cursor.expect(",")?;
        cursor.up_to(most as u8).map(i32::from)
    };
    let size = |cursor: &mut Cursor, least: i32, most: i32| {
        let error = cursor.expected(format_args!("a power of two from {least} to {most}"));
        Some(argument(cursor, most)?)
            .filter(|size| *size >= least && size.count_ones() == 1)
            .ok_or(error)
    };
    match mode {
        "QUAD_PERM" => [0, 2, 4, 6]
            .into_iter()
            .try_fold(SWIZZLE_QUADS, |imm, shift| Ok(imm | argument(cursor, 3)? << shift)),
        "SWAP" => Ok(swizzle_masks(31, 0, size(cursor, 1, 16)?)),
        "REVERSE" => Ok(swizzle_masks(31, 0, size(cursor, 2, 32)? - 1)),
        "BROADCAST" => {
            let group = size(cursor, 2, 32)?;
            Ok(swizzle_masks(32 - group, argument(cursor, group - 1)?, 0))
        }
        _ => {
            cursor.expect(",")?;
            let error = cursor.expected("five of the characters 0, 1, p and i");
            let pattern = Some(cursor.symbol()?).filter(|pattern| pattern.len() == 5);
            let bits = |c| SWIZZLE_BITS.iter().find(|known| known.0 == c).map(|known| known.1);
            pattern
                .and_then(|pattern| pattern.chars().try_fold(0, |imm, c| Some(imm << 1 | bits(c)?)))
                .ok_or(error)
        }
    }
}
