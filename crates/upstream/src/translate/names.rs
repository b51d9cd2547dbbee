//! Names for the symbols of several modules in one.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelift_base::Result;
use wavelift_mlir::ops::{Linkage, fail};
use wavelift_mlir::{Ir, Op, OpKind, key};

use super::kernels::is_kernel;
use super::{Purpose, outwards};

/// The operations that become one symbol. The first defines it, if any does.
pub(super) type Merged = Vec<Op>;

pub(super) fn is_external(ir: &Ir, op: Op) -> bool {
    matches!(ir.word_attr(op), None | Some(Linkage::External | Linkage::ExternWeak))
}

pub(super) fn is_defined(ir: &Ir, op: Op) -> bool {
    let body = ir.regions(op)[0];
    ir.has_attr(op, key::VALUE)
        || ir.entry(body).is_some()
        || ir.unread_body(body).is_some()
        || !is_external(ir, op)
}

/// Modules may declare the same symbol, but definitions that share a name become `MODULE.NAME`. Where
/// that is taken too, one that nothing outside can name gets a number.
pub(super) fn name_symbols(
    ir: &Ir,
    purpose: Purpose,
    symbols: &[Op],
) -> Result<IndexMap<String, Merged, FxBuildHasher>> {
    let is_compiled = purpose == Purpose::Kernels;
    // A variable that is only declared is dynamic LDS, whose alignment each module chooses.
    let is_own = |op| is_defined(ir, op) || is_compiled && ir.kind(op) == OpKind::LlvmMlirGlobal;
    let is_seen = |op| if is_compiled { is_kernel(ir, op) } else { is_external(ir, op) };
    let key = |op| (ir.symbol_name(op).unwrap_or_default(), is_compiled && is_kernel(ir, op));
    let mut definitions = FxHashMap::<_, usize>::default();
    symbols
        .iter()
        .filter(|&&op| is_own(op))
        .for_each(|&op| *definitions.entry(key(op)).or_default() += 1);

    let mut named = IndexMap::<String, Merged, FxBuildHasher>::default();
    for (position, &op) in symbols.iter().enumerate() {
        let module = outwards(ir, op).skip(1).find_map(|module| ir.symbol_name(module));
        let mut name = match module.filter(|_| is_own(op) && definitions[&key(op)] > 1) {
            Some(module) => format!("{module}.{}", key(op).0),
            None => key(op).0.to_owned(),
        };
        let clashes = |other: &Merged| {
            ir.kind(other[0]) != ir.kind(op) || is_own(op) && (is_own(other[0]) || is_compiled)
        };
        while named.get(&name).is_some_and(clashes) {
            if is_seen(op) {
                let cause = "has the name of a symbol in another module";
                return fail(ir, op, cause, "rename one, or name the modules");
            }
            name = format!("{name}.{position}");
        }
        let merged = named.entry(name).or_default();
        merged.insert(if is_own(op) { 0 } else { merged.len() }, op);
    }
    Ok(named)
}
