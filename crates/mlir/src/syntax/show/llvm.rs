//! The printing halves of the syntax of the `llvm` and `rocdl` dialects.

use super::{edge, parameters};
use crate::ops::{DYNAMIC_INDEX, Word, no_wrap_words};
use crate::print::Printer;
use crate::{DYNAMIC, LlvmType, OpKind, key};

pub(crate) fn overflow(p: &mut Printer) {
    let flags = p.ir.overflow(p.op());
    if flags.nsw || flags.nuw {
        p.put(" overflow<");
        p.commas(
            [flags.nsw.then_some("nsw"), flags.nuw.then_some("nuw")].into_iter().flatten(),
            Printer::put,
        );
        p.put(">");
    }
}

pub(crate) fn quoted<W: Word>(p: &mut Printer) {
    write!(p, " \"{}\"", p.ir.word_attr::<W>(p.op()).map_or("", Word::word));
}

pub(crate) fn value_into(p: &mut Printer) {
    let (container, value) = (p.next_group(), p.next_group());
    p.space();
    p.values(&[value[0], container[0]]);
}

pub(crate) fn position(p: &mut Printer) {
    p.mixed("[", p.ir.ints_attr(p.op(), key::POSITION), &[], "]");
}

pub(crate) fn no_wrap_flags(p: &mut Printer) {
    let words = no_wrap_words(p.ir.int_attr(p.op(), key::NO_WRAP_FLAGS).unwrap_or(0));
    if !words.is_empty() {
        p.token(&words.join("|"));
    }
}

pub(crate) fn indices(p: &mut Printer) {
    let raw = p.ir.ints_attr(p.op(), key::RAW_CONSTANT_INDICES).iter();
    let indices: Vec<i64> =
        raw.map(|&index| if index == DYNAMIC_INDEX { DYNAMIC } else { index }).collect();
    let values = p.next_group();
    p.mixed("[", &indices, values, "]");
}

pub(crate) fn cases(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    p.put(" [");
    for (position, (case, it)) in ir.switch_cases(op).iter().zip(ir.edges(op).skip(1)).enumerate() {
        p.put(if position == 0 { "" } else { "," });
        p.newline();
        write!(p, "  {case}: ");
        edge(p, it);
    }
    p.newline();
    p.put("]");
}

pub(crate) fn signature(p: &mut Printer) {
    let ty = p.ir.type_attr(p.op(), key::FUNCTION_TYPE).and_then(|ty| p.ir.llvm_type(ty));
    let is_variadic = matches!(ty, Some(LlvmType::Function { is_variadic: true, .. }));
    let (inputs, results) = p.ir.signature(p.op()).unwrap_or_default();
    parameters(p, inputs, is_variadic, results);
}

pub(crate) fn initial_value(p: &mut Printer) {
    p.space();
    p.shown_attr(key::VALUE).into_iter().for_each(|value| p.attr(value));
}

pub(crate) fn global_type(p: &mut Printer) {
    if p.shown_attr(key::VALUE).and_then(|value| p.ir.as_bytes(value)).is_none() {
        p.put(" : ");
        p.types(p.ir.type_attr(p.op(), key::GLOBAL_TYPE));
    }
}

/// How many operands come before the arguments: the pointer of an indirect call.
fn callees(p: &Printer) -> usize {
    usize::from(p.ir.kind(p.op()) == OpKind::LlvmCall && !p.ir.has_attr(p.op(), key::CALLEE))
}

pub(crate) fn callee(p: &mut Printer) {
    p.space();
    match p.shown_attr(key::CALLEE) {
        Some(callee) => p.attr(callee),
        None => p.value(p.ir.operands(p.op())[0]),
    }
}

pub(crate) fn arguments(p: &mut Printer) {
    p.put("(");
    p.values(&p.ir.operands(p.op())[callees(p)..]);
    p.put(")");
}

pub(crate) fn call_type(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    let (types, results): (Vec<_>, Vec<_>) =
        (ir.operand_types(op).collect(), ir.result_types(op).collect());
    let (pointer, inputs) = types.split_at(callees(p));
    p.space();
    p.types(pointer.iter().copied());
    p.put(if pointer.is_empty() { "" } else { ", " });
    parameters(p, inputs, false, &results);
    p.put(if results.is_empty() { " -> ()" } else { "" });
}

pub(crate) fn all_operands(p: &mut Printer) {
    p.space();
    p.values(p.ir.operands(p.op()));
}

pub(crate) fn range(p: &mut Printer) {
    p.stripped_attr(key::RANGE);
}

pub(crate) fn pointers(p: &mut Printer) {
    for (before, ty) in [(" ", p.ir.operand_type(p.op(), 0)), (" to ", p.ir.result_type(p.op()))] {
        p.put(before);
        match p.ir.pointer_space(ty) {
            Some(space @ 1..) => write!(p, "<{space}>"),
            _ => p.ty(ty),
        }
    }
}

pub(crate) fn bundles(p: &mut Printer) {
    let bundles = p.ir.bundles(p.op()).unwrap_or_default();
    if !bundles.is_empty() {
        p.put(" [");
        p.commas(bundles, |p, (tag, values)| {
            p.string(tag);
            p.put("(");
            p.values(values);
            p.put(if values.is_empty() { "" } else { " : " });
            p.types_of(values);
            p.put(")");
        });
        p.put("]");
    }
}
