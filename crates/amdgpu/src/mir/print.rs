//! The text of a function, which [`parse`](super::parse) reads again.
//!
//! `%v3` is a vector dword, `%v3:4` a group of four, and `%v3:4[2:3]` its upper half. The other
//! letters are `s`, `m` for a lane mask, `a`, and for spills `l` and `x`. Groups are numbered as
//! they first appear.

use std::collections::HashMap;
use std::fmt::{self, Write};

use wavelift_isa::{CachePolicy, Dpp16, Modifiers, Op, Operand, OutputScale};

use super::{Arg, Function, Kind, Memory, Node, Reg, Role};

/// The name of a variant in lower case, as one word.
pub(super) fn word(value: impl fmt::Debug) -> String {
    let mut word = String::new();
    for letter in format!("{value:?}").chars() {
        if letter.is_ascii_uppercase() && word.ends_with(char::is_alphanumeric) {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

pub(super) fn fixed(operand: Operand) -> String {
    match operand {
        Operand::EXEC => "exec".into(),
        Operand::Special(special) => word(special),
        Operand::Int(value) => value.to_string(),
        Operand::Float(float) => word(float),
        Operand::Literal(bits) => format!("{bits:#x}"),
        other => word(other),
    }
}

/// The modifiers that are sets of bits, by name.
pub(super) fn masks(modifiers: &mut Modifiers) -> [(&'static str, &mut u8); 5] {
    let Modifiers { neg, abs, neg_hi, op_sel, op_sel_hi, .. } = modifiers;
    [("neg", neg), ("abs", abs), ("neg_hi", neg_hi), ("op_sel", op_sel), ("op_sel_hi", op_sel_hi)]
}

pub(super) fn flags(node: &mut Node) -> [(&'static str, &mut bool); 4] {
    [
        ("clamp", &mut node.modifiers.clamp),
        ("precedes_writes", &mut node.precedes_writes),
        ("pinned", &mut node.is_pinned),
        ("spares_idle_lanes", &mut node.spares_idle_lanes),
    ]
}

struct Printer<'a> {
    function: &'a Function,
    numbers: HashMap<u32, usize>,
    /// What follows a register, such as its place.
    note: &'a dyn Fn(Reg) -> String,
}

impl Function {
    /// Its text, with `note` after each register.
    pub fn text(&self, note: &dyn Fn(Reg) -> String) -> String {
        let mut printer = Printer { function: self, numbers: HashMap::new(), note };
        let mut text = String::new();
        for &(input, reg) in &self.inputs {
            text += &format!("{} = input {}\n", printer.reg(reg), word(input));
        }
        if self.barriers_align {
            text += "barriers_align\n";
        }
        let mut depth = 0;
        for node in &self.nodes {
            let opens = matches!(node.kind, Kind::If(_) | Kind::Loop);
            let closes = matches!(node.kind, Kind::EndIf | Kind::Continue);
            depth -= usize::from(node.kind.is_marker() && !opens);
            text += &format!("{}{}\n", "  ".repeat(depth), printer.node(*node));
            depth += usize::from(node.kind.is_marker() && !closes);
        }
        text
    }
}

impl Printer<'_> {
    fn node(&mut self, mut node: Node) -> String {
        let moves = self.function.moves(&node);
        let (results, sources): (Vec<Arg>, Vec<Arg>) = match moves {
            [] => (node.dst.into(), node.src.into()),
            _ => moves.iter().map(|each| (Arg::Reg(each.to), each.from)).unzip(),
        };
        let mut line = self.list(&results);
        if !line.is_empty() {
            line += " = ";
        }
        line += &match node.kind {
            Kind::Real => node.op.name().to_owned(),
            kind if node.op == Op::SNop => word(kind),
            kind => format!("{} op={}", word(kind), node.op.name()),
        };
        let sources = self.list(&sources);
        let mut add = |text: fmt::Arguments| write!(line, " {text}").expect("a string grows");
        if !sources.is_empty() {
            add(format_args!("{sources}"));
        }
        if let Some(tied) = node.tied {
            add(format_args!("tied={tied}"));
        }
        if node.imm != 0 && !node.kind.is_edge() {
            add(format_args!("imm={}", node.imm));
        }
        for (name, &mut bits) in masks(&mut node.modifiers).into_iter().filter(|it| *it.1 != 0) {
            add(format_args!("{name}={bits}"));
        }
        if node.modifiers.omod != OutputScale::None {
            add(format_args!("omod={}", word(node.modifiers.omod)));
        }
        if let Some(Dpp16 { control, row_mask, bank_mask, bound_ctrl, .. }) = node.dpp {
            add(format_args!("dpp={}/{row_mask}/{bank_mask}/{bound_ctrl}", word(control)));
        }
        if node.cache != CachePolicy::NONE {
            add(format_args!("cache={}", node.cache.bits()));
        }
        if node.copies.0 != 0 {
            add(format_args!("copies={}", node.copies.0));
        }
        if node.memory != Memory::ALL {
            add(format_args!("memory={}", node.memory.0));
        }
        for (name, _) in flags(&mut node).into_iter().filter(|it| *it.1) {
            add(format_args!("{name}=true"));
        }
        line
    }

    fn list(&mut self, args: &[Arg]) -> String {
        let count = args.iter().rposition(|&arg| arg != Arg::None).map_or(0, |last| last + 1);
        let spelt = args[..count].iter().map(|&arg| match arg {
            Arg::None => "_".into(),
            Arg::Reg(reg) => self.reg(reg),
            Arg::Const(bits) => format!("#{bits:#x}"),
            Arg::Fixed(operand) => fixed(operand),
        });
        spelt.collect::<Vec<_>>().join(", ")
    }

    fn reg(&mut self, reg: Reg) -> String {
        let (group, count) = (self.function.group_of(reg), self.numbers.len());
        let number = *self.numbers.entry(group.first.0).or_insert(count);
        let is_mask = self.function.units[reg.first.index()].role == Role::LaneMask;
        let letter = if is_mask { 'm' } else { reg.bank.letter() };
        let start = reg.first.0 - group.first.0;
        let shape = match (group.width, reg.width) {
            (1, _) => String::new(),
            (whole, part) if whole == part => format!(":{whole}"),
            (whole, 1) => format!(":{whole}[{start}]"),
            (whole, part) => format!(":{whole}[{start}:{}]", start + u32::from(part) - 1),
        };
        format!("%{letter}{number}{shape}{}", (self.note)(reg))
    }
}
