//! The printing halves of the syntax that needs code of its own. Each has the name of the function
//! that reads it.

pub(crate) mod llvm;
mod loops;

pub(crate) use loops::*;

use crate::print::{Implied, Printer};
use crate::{Attr, AttrKind, Block, Name, OpKind, Type, Value, key};

/// For a piece that only derives something.
pub(crate) fn nothing(_: &mut Printer) {}

pub(crate) fn result_types(p: &mut Printer) {
    p.space();
    p.types(p.ir.result_types(p.op()));
}

pub(crate) fn first_result_type(p: &mut Printer) {
    p.space();
    p.ty(p.ir.result_type(p.op()));
}

pub(crate) fn parenthesized_result_types(p: &mut Printer) {
    p.token("(");
    result_types(p);
    p.token(")");
}

pub(crate) fn arrow_result_types(p: &mut Printer) {
    p.space();
    p.result_types(&p.ir.result_types(p.op()).collect::<Vec<_>>());
}

pub(crate) fn constant(p: &mut Printer) {
    p.space();
    p.attr(p.ir.attr(p.op(), key::VALUE).unwrap_or(Attr::UNIT));
}

pub(crate) fn select_types(p: &mut Printer) {
    let condition = p.ir.operand_type(p.op(), 0);
    p.space();
    p.types(
        (condition != Type::I1).then_some(condition).into_iter().chain(p.ir.result_types(p.op())),
    );
}

pub(crate) fn symbol_name(p: &mut Printer) {
    if let Some(name) = p.ir.string_attr(p.op(), key::SYM_NAME) {
        p.space();
        p.symbol(name);
    }
}

pub(crate) fn targets(p: &mut Printer) {
    if let Some(targets) = p.shown_attr(key::TARGETS) {
        p.space();
        p.attr(targets);
    }
}

pub(crate) fn visibility(p: &mut Printer) {
    if let Some(word) = p.ir.string_attr(p.op(), key::SYM_VISIBILITY) {
        p.token(p.ir.text(word));
    }
}

/// Entry `position` of a list of dictionaries such as `arg_attrs`.
pub(crate) fn dictionary_at(p: &Printer, list: Name, position: usize) -> Option<Attr> {
    p.ir.as_array(p.ir.attr(p.op(), list)?)?.get(position).copied()
}

pub(super) fn entry_arguments(p: &Printer) -> Vec<Value> {
    let entry = p.ir.regions(p.op()).first().and_then(|&region| p.ir.entry(region));
    entry.map(|entry| p.ir.arguments(entry).iter().collect()).unwrap_or_default()
}

pub(crate) fn signature(p: &mut Printer) {
    let (inputs, results) = p.ir.signature(p.op()).unwrap_or_default();
    parameters(p, inputs, false, results);
}

pub(crate) fn parameters(p: &mut Printer, inputs: &[Type], is_variadic: bool, results: &[Type]) {
    let typed = |p: &mut Printer, list, (position, &ty)| {
        p.ty(ty);
        p.optional_dictionary(dictionary_at(p, list, position));
    };
    let arguments = entry_arguments(p);
    p.put("(");
    p.commas(inputs.iter().enumerate(), |p, input| match arguments.get(input.0) {
        Some(&argument) => p.argument(argument, ": ", dictionary_at(p, key::ARG_ATTRS, input.0)),
        None => typed(p, key::ARG_ATTRS, input),
    });
    if is_variadic {
        p.put(if inputs.is_empty() { "..." } else { ", ..." });
    }
    p.put(")");
    if results.is_empty() {
        return;
    }
    p.put(" -> ");
    if !p.ir.has_attr(p.op(), key::RES_ATTRS) {
        return p.result_types(results);
    }
    p.put("(");
    p.commas(results.iter().enumerate(), |p, result| typed(p, key::RES_ATTRS, result));
    p.put(")");
}

pub(crate) fn attributions(p: &mut Printer) {
    let (arguments, inputs) = (entry_arguments(p), p.ir.signature(p.op()).unwrap_or_default().0);
    let count = p.ir.int_attr(p.op(), key::WORKGROUP_ATTRIBUTIONS).unwrap_or(0);
    let (workgroup, private) = arguments[inputs.len()..].split_at(count as usize);
    let kinds = [
        ("workgroup", workgroup, key::WORKGROUP_ATTRIB_ATTRS),
        ("private", private, key::PRIVATE_ATTRIB_ATTRS),
    ];
    for (keyword, values, list) in kinds.into_iter().filter(|(_, values, _)| !values.is_empty()) {
        write!(p, " {keyword}(");
        p.commas(values.iter().enumerate(), |p, (position, &value)| {
            p.value(value);
            p.put(" : ");
            p.types_of(&[value]);
            p.optional_dictionary(dictionary_at(p, list, position));
        });
        p.put(")");
    }
}

/// The region of a function or a module, unless it is only declared.
pub(crate) fn body(p: &mut Printer) {
    if p.ir.entry(p.ir.regions(p.op())[0]).is_some() {
        p.next_region(Implied::ARGUMENTS);
    }
}

/// A region whose terminator goes without saying if there are no results.
pub(crate) fn yielding_body(p: &mut Printer) {
    p.next_region(Implied { arguments: true, terminator: p.ir.results(p.op()).is_empty() });
}

pub(crate) fn otherwise(p: &mut Printer) {
    if p.ir.entry(p.ir.regions(p.op())[1]).is_some() {
        p.token("else");
        yielding_body(p);
    }
}

/// `(%argument = %initial, ...)`
pub(crate) fn assignments(p: &mut Printer, arguments: &[Value], initial: &[Value]) {
    p.put("(");
    p.commas(arguments.iter().zip(initial), |p, (&argument, &initial)| {
        p.value(argument);
        p.put(" = ");
        p.value(initial);
    });
    p.put(")");
}

pub(crate) fn for_header(p: &mut Printer) {
    let (arguments, operands) = (entry_arguments(p), p.ir.operands(p.op()));
    for (before, &value) in
        [" ", " = ", " to ", " step "].into_iter().zip(arguments[..1].iter().chain(operands))
    {
        p.put(before);
        p.value(value);
    }
    if arguments.len() > 1 {
        p.put(" iter_args");
        assignments(p, &arguments[1..], &operands[3..]);
        p.token("->");
        parenthesized_result_types(p);
    }
    if p.ir.type_of(arguments[0]) != Type::INDEX {
        p.put("  : ");
        p.types_of(&arguments[..1]);
    }
}

pub(crate) fn while_header(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    if !ir.operands(op).is_empty() {
        p.put(" ");
        assignments(p, &entry_arguments(p), ir.operands(op));
    }
    p.put(" : ");
    p.function_type(ir.operand_types(op), ir.result_types(op));
}

pub(crate) fn switch_regions(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    if !ir.results(op).is_empty() {
        p.token("->");
        result_types(p);
    }
    p.put(" ");
    for (case, &region) in ir.ints_attr(op, key::CASES).iter().zip(&ir.regions(op)[1..]) {
        p.newline();
        write!(p, "case {case} ");
        p.region(region, Implied::NOTHING);
    }
    p.newline();
    p.put("default");
    yielding_body(p);
}

/// `^block(%a, %b : t, u)`
pub(crate) fn edge(p: &mut Printer, (block, values): (Block, &[Value])) {
    p.block_name(block);
    if !values.is_empty() {
        p.put("(");
        p.values(values);
        p.put(" : ");
        p.types_of(values);
        p.put(")");
    }
}

pub(crate) fn target<const POSITION: usize>(p: &mut Printer) {
    p.space();
    p.ir.edges(p.op()).nth(POSITION).into_iter().for_each(|it| edge(p, it));
}

pub(crate) fn switch_targets(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    // `cf` shows the values without their sign.
    let mask = u64::MAX
        >> 64u32.saturating_sub(ir.bit_width(ir.operand_type(op, 0)).unwrap_or(64)).min(63);
    let cases = ir.switch_cases(op).iter().map(|&case| (case as u64 & mask).to_string());
    p.put(" [");
    for (position, (label, it)) in
        ["default".to_owned()].into_iter().chain(cases).zip(ir.edges(op)).enumerate()
    {
        p.put(if position == 0 { "" } else { "," });
        p.newline();
        write!(p, "  {label}: ");
        edge(p, it);
    }
    p.newline();
    p.put("]");
}

pub(crate) fn asynchronous(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    let is_async = ir.results(op).len() > usize::from(ir.kind(op) == OpKind::GpuAlloc);
    p.put(if is_async { " async" } else { " " });
    let tokens = p.next_group();
    if !tokens.is_empty() {
        p.put(if is_async { " [" } else { "[" });
        p.values(tokens);
        p.put("]");
    }
}

fn typed_operands(p: &mut Printer, open: &str, values: &[Value], close: &str) {
    if !values.is_empty() {
        p.put(open);
        p.commas(values, |p, &value| {
            p.value(value);
            p.put(" : ");
            p.types_of(&[value]);
        });
        p.put(close);
    }
}

pub(crate) fn launch(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    let group = |position| ir.operand_group(op, position);
    typed_operands(p, "<", group(12), ">");
    p.space();
    p.attr(ir.attr(op, key::KERNEL).unwrap_or(Attr::UNIT));
    for (keyword, first) in [("clusters", 7), ("blocks", 1), ("threads", 4)] {
        if !group(first).is_empty() {
            write!(p, " {keyword} in (");
            p.values(&[group(first), group(first + 1), group(first + 2)].concat());
            p.put(")");
        }
    }
    p.put(" ");
    if ir.type_of(group(1)[0]) != Type::INDEX {
        p.put(": ");
        p.types_of(group(1));
    }
    if !group(10).is_empty() {
        p.put(" dynamic_shared_memory_size ");
        p.values(group(10));
    }
    p.put(" ");
    typed_operands(p, "args(", group(11), ")");
}

pub(crate) fn permutation(p: &mut Printer) {
    p.space();
    p.ir.map_attr(p.op(), key::PERMUTATION).into_iter().for_each(|map| p.affine_map(map));
}

pub(crate) fn global(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    if let Some(visibility) = ir.attr(op, key::SYM_VISIBILITY) {
        p.space();
        p.attr(visibility);
    }
    if ir.has_attr(op, key::CONSTANT) {
        p.token("constant");
    }
    symbol_name(p);
    p.put(" : ");
    p.types(ir.type_attr(op, key::TYPE));
    if let Some(value) = ir.attr(op, key::INITIAL_VALUE) {
        p.put(" = ");
        if *ir.attr_kind(value) == AttrKind::Unit {
            p.put("uninitialized")
        } else {
            p.untyped_attr(value)
        }
    }
}
