//! Which attributes an operation shows where. The IR keeps one list, as it was written. MLIR keeps
//! an operation's own attributes apart as properties, and fills in their defaults.

use super::attributes::canonical_flags;
use super::custom::Covers;
use crate::ops::{AttrClass, AttrRule, Definition};
use crate::{AffineStep, Attr, AttrKind, Ir, Name, NamedAttr, Op, OpKind, Type, key};

pub(crate) enum Shown {
    Attr(Attr),
    /// The text of a default that the IR leaves out.
    Default(String),
}

pub(crate) struct Entry<'a> {
    pub name: &'a str,
    pub value: Shown,
}

impl<'a> Entry<'a> {
    pub fn of(ir: &'a Ir, entry: &NamedAttr) -> Entry<'a> {
        Entry { name: ir.text(entry.name), value: Shown::Attr(entry.value) }
    }
}

fn sorted<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Vec<Entry<'a>> {
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|entry| entry.name);
    entries
}

impl AttrRule {
    /// The text of the value that the attribute has if none is written.
    fn default(self, kind: OpKind) -> Option<String> {
        match self {
            AttrRule::Defaults(.., text) => Some(text.into()),
            _ if matches!(kind, OpKind::ArithExtf | OpKind::ArithTruncf) => None,
            _ if matches!(kind, OpKind::ArithScalingExtf | OpKind::ArithScalingTruncf) => None,
            AttrRule::May(_, AttrClass::FlagSet(name, _)) => Some(format!("#{name}<none>")),
            _ => None,
        }
    }
}

/// The defaults that custom syntax leaves out, but that have no one text.
fn is_implied(ir: &Ir, op: Op, name: Name, attr: Attr) -> bool {
    let is_transfer =
        matches!(ir.kind(op), OpKind::VectorTransferRead | OpKind::VectorTransferWrite);
    match (name, ir.attr_kind(attr)) {
        (key::NONTEMPORAL, AttrKind::Int(0, _)) => {
            ir.kind(op).definition().attrs.iter().any(|rule| rule.name() == name)
        }
        (key::IN_BOUNDS, AttrKind::Array(flags)) => {
            is_transfer && flags.iter().all(|&flag| ir.as_int(flag) == Some(0))
        }
        (key::PERMUTATION_MAP, AttrKind::AffineMap(map)) => {
            let last_dimensions =
                (map.dims.saturating_sub(map.results)..map.dims).map(AffineStep::Dim);
            is_transfer && last_dimensions.eq(map.steps.iter().copied())
        }
        _ => false,
    }
}

/// Whether an attribute says no more than its absence would.
pub(crate) fn is_default(ir: &Ir, op: Op, name: Name) -> bool {
    let Some(attr) = ir.attr(op, name) else { return true };
    let kind = ir.kind(op);
    let rule = kind.definition().attrs.iter().find(|rule| rule.name() == name);
    let Some(default) = rule.and_then(|rule| rule.default(kind)) else {
        return is_implied(ir, op, name, attr);
    };
    default
        == match *ir.attr_kind(attr) {
            AttrKind::Int(value, ty) if ty != Type::I1 => format!("{value} : {}", ir.show_type(ty)),
            AttrKind::DenseArray(ints, ty) if ir.ints(ints).is_empty() => {
                format!("array<{}>", ir.show_type(ty))
            }
            AttrKind::Dialect { name, body: Some(body), .. } => {
                match canonical_flags(ir.text(name), ir.text(body)) {
                    Some(flags) => format!("#{}<{flags}>", ir.text(name)),
                    None => ir.show_attr(attr),
                }
            }
            _ => ir.show_attr(attr),
        }
}

/// Properties of LLVM's functions and globals that the table has no rule for.
const SYMBOL_PROPERTIES: [&str; 12] = [
    "always_inline",
    "convergent",
    "dso_local",
    "externally_initialized",
    "memory_effects",
    "no_inline",
    "no_unwind",
    "passthrough",
    "section",
    "target_cpu",
    "target_features",
    "will_return",
];

fn is_inherent(ir: &Ir, kind: OpKind, definition: &Definition, name: Name, covers: Covers) -> bool {
    if matches!(kind, OpKind::LlvmFunc | OpKind::LlvmMlirGlobal)
        && SYMBOL_PROPERTIES.contains(&ir.text(name))
    {
        return true;
    }
    let is_discardable = kind == OpKind::GpuFunc
        && matches!(name, key::SYM_NAME | key::GPU_KERNEL | key::WORKGROUP_ATTRIBUTIONS);
    !is_discardable
        && (name == key::OPERAND_SEGMENT_SIZES && kind.has_segment_sizes()
            || definition.attrs.iter().any(|rule| rule.name() == name)
            || covers(kind, name))
}

/// The properties and the other attributes of the generic form.
pub(super) fn split(ir: &Ir, op: Op, covers: Covers) -> (Vec<Entry<'_>>, Vec<Entry<'_>>) {
    let (kind, written) = (ir.kind(op), ir.properties(op).len());
    let definition = kind.definition();
    let side = |properties: bool| {
        let attrs = ir.attrs(op).iter().enumerate().filter(move |&(position, entry)| {
            properties
                == (position < written || is_inherent(ir, kind, definition, entry.name, covers))
        });
        attrs.map(|(_, entry)| Entry::of(ir, entry))
    };
    let absent = definition.attrs.iter().filter(|rule| !ir.has_attr(op, rule.name()));
    let defaults = absent.filter_map(|rule| {
        Some(Entry { name: ir.text(rule.name()), value: Shown::Default(rule.default(kind)?) })
    });
    (sorted(side(true).chain(defaults)), sorted(side(false)))
}

/// The dictionary of the custom form.
pub(crate) fn uncovered(ir: &Ir, op: Op, covers: Covers) -> Vec<Entry<'_>> {
    let shown = ir.attrs(op).iter().filter(|entry| {
        !(entry.name == key::OPERAND_SEGMENT_SIZES && ir.kind(op).has_segment_sizes()
            || covers(ir.kind(op), entry.name)
            || is_default(ir, op, entry.name))
    });
    sorted(shown.map(|entry| Entry::of(ir, entry)))
}
