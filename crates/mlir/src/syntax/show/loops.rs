//! The printing halves of the syntax of `affine`'s loops and accesses, and of `scf.parallel`.

use super::{assignments, entry_arguments, parenthesized_result_types};
use crate::print::{Implied, Printer, affine_results};
use crate::{AffineStep, Attr, Name, Value, key};

fn inputs(p: &mut Printer, dims: u32, values: &[Value]) {
    let (dims, symbols) = values.split_at(dims as usize);
    p.put("(");
    p.values(dims);
    p.put(")");
    if !symbols.is_empty() {
        p.put("[");
        p.values(symbols);
        p.put("]");
    }
}

pub(crate) fn dims_and_symbols(p: &mut Printer) {
    let (ir, op) = (p.ir, p.op());
    let set = ir.attr(op, key::CONDITION).and_then(|set| ir.affine_set(set));
    let map = set.map(|set| &set.constraints).or(ir.map_attr(op, key::MAP));
    inputs(p, map.map_or(0, |map| map.dims), ir.operands(op));
}

fn bound(p: &mut Printer, extreme: &str, name: Name) {
    let values = p.next_group();
    let Some(map) = p.ir.map_attr(p.op(), name) else { return };
    match (&*map.steps, values) {
        ([AffineStep::Constant(value)], []) => write!(p, "{value}"),
        ([AffineStep::Symbol(0)], &[value]) => p.value(value),
        _ => {
            p.put(if map.results > 1 { extreme } else { "" });
            p.attr(p.ir.attr(p.op(), name).unwrap_or(Attr::UNIT));
            inputs(p, map.dims, values);
        }
    }
}

pub(crate) fn affine_for_header(p: &mut Printer) {
    let arguments = entry_arguments(p);
    p.space();
    p.value(arguments[0]);
    p.put(" = ");
    bound(p, "max ", key::LOWER_BOUND_MAP);
    p.put(" to ");
    bound(p, "min ", key::UPPER_BOUND_MAP);
    if let Some(step @ 2..) = p.ir.int_attr(p.op(), key::STEP) {
        write!(p, " step {step}");
    }
    if let first @ [_, ..] = p.next_group() {
        p.put(" iter_args");
        assignments(p, &arguments[1..], first);
        p.token("->");
        parenthesized_result_types(p);
    }
}

pub(crate) fn subscripts(p: &mut Printer) {
    let values = p.next_group();
    let Some(map) = p.ir.map_attr(p.op(), key::MAP) else { return };
    let name = |position: u32| p.name_of(values[position as usize]);
    let results =
        affine_results(map, name, |symbol| format!("symbol({})", name(map.dims + symbol)));
    write!(p, "[{}]", results.join(", "));
}

pub(crate) fn parallel_header(p: &mut Printer) {
    let indices = entry_arguments(p);
    p.put(" (");
    p.values(&indices);
    for keyword in ["=", "to", "step", "init"] {
        if let values @ [_, ..] = p.next_group() {
            write!(p, ") {keyword} (");
            p.values(values);
        }
    }
    p.put(")");
    if !p.ir.results(p.op()).is_empty() {
        p.token("->");
        super::arrow_result_types(p);
    }
}

pub(crate) fn reductions(p: &mut Printer) {
    for position in 0..p.ir.regions(p.op()).len() {
        p.put(if position == 0 { "" } else { "," });
        p.next_region(Implied::NOTHING);
    }
}
