//! The attributes that are named once, as `#map` or `#loc3`, in the order in which MLIR names them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Printer;
use crate::{Attr, AttrKind, Ir};

/// The attributes of the `llvm` dialect that have an alias start with one of these.
const LLVM_ALIASES: [&str; 6] =
    ["di_", "loop_", "tbaa_", "alias_scope", "access_group", "mmra_tag"];

struct Alias {
    name: String,
    /// It is defined after all that are less deep, and so after those that it refers to.
    depth: usize,
    /// Whether only the locations of operations need it, so that it can come last in the file.
    deferred: bool,
}

#[derive(Default)]
pub(super) struct Aliases {
    list: IndexMap<Attr, Alias, FxBuildHasher>,
    collecting: bool,
    in_trailing_location: bool,
    /// The greatest depth among the parts of the attribute that is being visited.
    deepest: usize,
}

impl Aliases {
    pub fn start_collecting(&mut self) {
        self.collecting = true;
    }

    pub fn is_collecting(&self) -> bool {
        self.collecting
    }

    pub fn assign_names(&mut self) {
        self.collecting = false;
        self.list.sort_by(|_, a, _, b| (a.depth, &a.name).cmp(&(b.depth, &b.name)));
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        for alias in self.list.values_mut() {
            let count = counts.entry(alias.name.clone()).or_default();
            if *count > 0 {
                alias.name += &count.to_string();
            }
            *count += 1;
        }
    }
}

fn alias_stem(ir: &Ir, attr: Attr) -> Option<&str> {
    match *ir.attr_kind(attr) {
        AttrKind::AffineMap(_) => Some("map"),
        AttrKind::Location(_) => Some("loc"),
        AttrKind::Opaque(text, _) if ir.text(text).starts_with("affine_set") => Some("set"),
        AttrKind::Dialect { name, .. } => (ir.text(name).strip_prefix("llvm."))
            .filter(|name| LLVM_ALIASES.iter().any(|start| name.starts_with(start)))
            .filter(|name| !name.starts_with("di_expression")),
        _ => None,
    }
}

impl Printer<'_> {
    /// Prints the alias of `attr`, or notes that it needs one. False means that it has none.
    pub(super) fn alias(&mut self, attr: Attr) -> bool {
        let Some(stem) = alias_stem(self.ir, attr) else { return false };
        if self.aliases.collecting {
            self.collect(attr, stem);
            return true;
        }
        let Some(alias) = self.aliases.list.get(&attr) else { return false };
        self.text.extend(["#", &alias.name]);
        true
    }

    fn collect(&mut self, attr: Attr, stem: &str) {
        let (outer, deferred) = (self.aliases.deepest, self.aliases.in_trailing_location);
        let known = self.aliases.list.get(&attr).filter(|alias| deferred || !alias.deferred);
        let depth = known.map(|alias| alias.depth).unwrap_or_else(|| {
            let (index, _) = self
                .aliases
                .list
                .insert_full(attr, Alias { name: stem.into(), depth: 1, deferred });
            self.aliases.deepest = 0;
            self.spelt_attr(attr);
            self.aliases.list[index].depth = self.aliases.deepest + 1;
            self.aliases.deepest + 1
        });
        self.aliases.deepest = outer.max(depth);
    }

    pub(super) fn note_trailing_location(&mut self, location: Attr) {
        if self.aliases.collecting {
            self.aliases.in_trailing_location = true;
            self.alias(location);
            self.aliases.in_trailing_location = false;
        }
    }

    pub(super) fn alias_definitions(&mut self, deferred: bool) {
        for index in 0..self.aliases.list.len() {
            let Some((&attr, alias)) = self.aliases.list.get_index(index) else { break };
            if alias.deferred == deferred {
                self.text.extend(["#", &alias.name, " = "]);
                self.spelt_attr(attr);
                self.put("\n");
            }
        }
    }
}
