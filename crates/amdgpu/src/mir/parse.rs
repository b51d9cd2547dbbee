//! Reads what [`Function::text`] writes, so that a pass can be tested alone. `//` starts a comment.

use std::collections::HashMap;

use wavelift_isa::{
    CachePolicy, Dpp16, DppControl, InlineFloat, Op, Operand, OutputScale, Special,
};
use wavelift_target::Chip;

use super::print::{fixed, flags, masks, word};
use super::{Arg, Bank, Function, Input, Kind, Memory, Move, Node, Reg, Role, Test};

struct Parser<'a> {
    chip: &'a Chip,
    function: Function,
    groups: HashMap<&'a str, Reg>,
}

pub(crate) fn parse(text: &str, chip: &Chip) -> Result<Function, String> {
    let mut parser = Parser { chip, function: Function::default(), groups: HashMap::new() };
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split("//").next().unwrap_or(line).trim();
        if !line.is_empty() && parser.line(line).is_none() {
            return Err(format!("line {number} is not machine IR: {line}"));
        }
    }
    Ok(parser.function)
}

/// The one of `all` that is spelt as `text`.
fn spelt<T: Copy + std::fmt::Debug>(text: &str, all: impl IntoIterator<Item = T>) -> Option<T> {
    all.into_iter().find(|&each| word(each) == text)
}

/// The number in the innermost brackets, or 0.
fn argument<T: std::str::FromStr + Default>(text: &str) -> T {
    let inner = text.rsplit('(').next().unwrap_or(text).trim_end_matches(')');
    inner.parse().unwrap_or_default()
}

fn op(name: &str, chip: &Chip) -> Option<Op> {
    Op::ALL.iter().copied().find(|op| op.name() == name && op.exists_on(chip))
}

fn kind(text: &str) -> Option<Kind> {
    use super::{Drain as D, Kind::*};
    let plain = [Copy, Moves, Carry, EndIf, Loop, Continue];
    let hints = [KeepOrder(argument(text)), Group(argument(text))];
    let drains = [D::Nothing, D::Scalars, D::Lds, D::Loads(argument(text)), D::Stores, D::All];
    let tests = [Test::Uniform, Test::Divergent].map(|test| [If(test), Else(test), Exit(test)]);
    let copies = {
        use super::Copies::*;
        [Mark, Counted(argument(text)), AwaitMarks(argument(text)), Await(super::CopyClasses::ALL)]
    };
    let drains = drains.into_iter().chain(copies.map(D::Copies));
    let all = plain.into_iter().chain(hints).chain(drains.map(Drain));
    spelt(text, all.chain(tests.into_iter().flatten()))
}

fn dpp(text: &str) -> Option<Dpp16> {
    use DppControl::*;
    let [control, rows, banks, bound] = text.split('/').collect::<Vec<_>>()[..] else {
        return None;
    };
    let counted = [QuadPerm, RowShl, RowShr, RowRor, RowShare, RowXmask];
    let plain = [WaveShl, WaveRol, WaveShr, WaveRor, RowMirror, RowHalfMirror];
    let all = counted.map(|with| with(argument(control))).into_iter().chain(plain);
    Some(Dpp16 {
        row_mask: rows.parse().ok()?,
        bank_mask: banks.parse().ok()?,
        bound_ctrl: bound.parse().ok()?,
        ..Dpp16::new(spelt(control, all.chain([RowBcast15, RowBcast31]))?)
    })
}

fn set(node: &mut Node, name: &str, value: &str, chip: &Chip) -> Option<()> {
    match name {
        "op" => node.op = op(value, chip)?,
        "tied" => node.tied = Some(value.parse().ok().filter(|&source| source < 4)?),
        "imm" => node.imm = value.parse().ok()?,
        "omod" => node.modifiers.omod = spelt(value, OutputScale::ALL)?,
        "dpp" => node.dpp = Some(dpp(value)?),
        "cache" => node.cache = CachePolicy::from_bits(value.parse().ok()?),
        "copies" => node.copies = super::CopyClasses(value.parse().ok()?),
        "memory" => node.memory = Memory(value.parse().ok()?),
        _ if let Some(it) = flags(node).into_iter().find(|it| it.0 == name) => {
            *it.1 = value.parse().ok()?;
        }
        _ => {
            *masks(&mut node.modifiers).into_iter().find(|it| it.0 == name)?.1 =
                value.parse().ok()?;
        }
    }
    Some(())
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str) -> Option<()> {
        let (results, rest) = line.split_once(" = ").unwrap_or(("", line));
        let words = |text: &'a str| text.split([' ', ',']).filter(|word| !word.is_empty());
        let results: Vec<Arg> = words(results).map(|it| self.arg(it)).collect::<Option<_>>()?;
        let mut words = words(rest);
        let mut node = match words.next()? {
            "barriers_align" => {
                self.function.barriers_align = true;
                return Some(());
            }
            "input" => return self.input(words.next()?, results.first()?.reg()?),
            name => kind(name)
                .map(Node::pseudo)
                .or_else(|| Some(Node::new(op(name, self.chip)?, &[], &[])))?,
        };
        let mut sources = Vec::new();
        for word in words {
            match word.split_once('=') {
                Some((name, value)) => set(&mut node, name, value, self.chip)?,
                None => sources.push(self.arg(word)?),
            }
        }
        if node.kind.is_edge() {
            node.imm = self.function.edges.len() as i32;
            let pairs = results.iter().zip(sources);
            let moves = pairs.map(|(to, from)| Some(Move { to: to.reg()?, from }));
            self.function.edges.push(moves.collect::<Option<_>>()?);
        } else {
            node.dst.get_mut(..results.len())?.copy_from_slice(&results);
            node.src.get_mut(..sources.len())?.copy_from_slice(&sources);
        }
        self.function.nodes.push(node);
        Some(())
    }

    fn input(&mut self, name: &str, reg: Reg) -> Option<()> {
        use Input::*;
        let axis = argument::<usize>(name).min(2);
        let pointers = [DispatchPointer, QueuePointer, KernargPointer, DispatchId];
        let input = spelt(name, pointers.into_iter().chain([WorkgroupId(axis), ThreadId(axis)]))?;
        match input {
            WorkgroupId(axis) => self.function.workgroup_ids[axis] = true,
            ThreadId(axis) => self.function.last_thread_id = axis as u8,
            _ => {}
        }
        self.function.units[reg.units()].iter_mut().for_each(|unit| unit.role = Role::Fixed);
        self.function.inputs.push((input, reg));
        Some(())
    }

    fn arg(&mut self, text: &'a str) -> Option<Arg> {
        let hex = |digits| u32::from_str_radix(digits, 16).ok();
        Some(match text {
            "_" => Arg::None,
            _ if let Some(name) = text.strip_prefix('%') => self.reg(name)?.into(),
            _ if let Some(digits) = text.strip_prefix("#0x") => Arg::Const(hex(digits)?),
            _ if let Some(digits) = text.strip_prefix("0x") => {
                Arg::Fixed(Operand::Literal(hex(digits)?))
            }
            _ if let Ok(value) = text.parse() => Arg::Fixed(Operand::Int(value)),
            _ => {
                let named = Special::ALL.map(Operand::Special).into_iter();
                let mut all = named
                    .chain(InlineFloat::ALL.map(Operand::Float))
                    .chain([Operand::Ttmp(argument(text))]);
                Arg::Fixed(all.find(|&operand| fixed(operand) == text)?)
            }
        })
    }

    fn reg(&mut self, text: &'a str) -> Option<Reg> {
        let (whole, part) = text.trim_end_matches(']').split_once('[').unwrap_or((text, ""));
        let (name, width) = whole.split_once(':').unwrap_or((whole, "1"));
        let width: u8 = width.parse().ok().filter(|width| (1..=32).contains(width))?;
        let (bank, role) = match name.chars().next()? {
            'm' => (Bank::Scalar, Role::LaneMask),
            letter => (Bank::ALL.into_iter().find(|it| it.letter() == letter)?, Role::Loose),
        };
        let new = || self.function.new_group(bank, width.into(), role);
        let group = Some(*self.groups.entry(name).or_insert_with(new));
        let group = group.filter(|group| group.width == width)?;
        if part.is_empty() {
            return Some(group);
        }
        let (first, last) = part.split_once(':').unwrap_or((part, part));
        let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
        (first <= last && last < width.into()).then(|| group.slice(first, last - first + 1))
    }
}
