//! The `llvm` dialect: its types, and the printing halves of its syntax.

use super::Printer;
use super::directives::{edge, parameters};
use crate::ops::{DYNAMIC_INDEX, Word, no_wrap_words};
use crate::{DYNAMIC, LlvmType, OpKind, Type, key};

impl Printer<'_> {
    /// A type without its `!llvm.`.
    pub(super) fn llvm_type(&mut self, ty: &LlvmType) {
        match *ty {
            LlvmType::Void => self.put("void"),
            LlvmType::Pointer(0) => self.put("ptr"),
            LlvmType::Pointer(space) => write!(self, "ptr<{space}>"),
            LlvmType::Array(length, element) => {
                write!(self, "array<{length} x ");
                self.inner_type(element);
                self.put(">");
            }
            LlvmType::Struct { name, is_packed, ref fields } => {
                self.put("struct<");
                if let Some(name) = name {
                    self.string(self.ir.text(name).as_bytes());
                    self.put(", ");
                }
                self.put(if is_packed { "packed (" } else { "(" });
                self.commas(fields.iter().copied(), Self::inner_type);
                self.put(")>");
            }
            LlvmType::Function { ref inputs, result, is_variadic } => {
                self.put("func<");
                match result {
                    Some(result) => self.inner_type(result),
                    None => self.put("void"),
                }
                self.put(" (");
                self.commas(inputs.iter().copied(), Self::inner_type);
                if is_variadic {
                    self.put(if inputs.is_empty() { "..." } else { ", ..." });
                }
                self.put(")>");
            }
        }
    }

    fn inner_type(&mut self, ty: Type) {
        match self.ir.llvm_type(ty) {
            Some(ty) => self.bounded(|printer| printer.llvm_type(ty)),
            None => self.ty(ty),
        }
    }
}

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
