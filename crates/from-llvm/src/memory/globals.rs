//! The globals that all kernels of a module share: those that a kernel or the host may write, those
//! that hold addresses, and those that such an address leads to. Any other is a table, of which each
//! kernel has its own copy.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelift_llvm::{AddressSpace, Constant, Global, GlobalId, Linkage, Module};
use wavelift_target::{Data, DataPointer, Variable};

use super::initialisers::{Reference, names_global, write_constant};
use crate::values::Scalar;

type Problem = &'static str;

#[derive(Debug)]
pub(crate) struct Globals {
    pub data: Arc<Data>,
    /// The offset of each in the data, or why it has none.
    places: FxHashMap<GlobalId, Result<u64, Problem>>,
    is_set_by_host: bool,
}

impl Globals {
    pub fn of(module: &Module) -> Globals {
        let is_shared = |global: &Global| {
            let is_written = !global.is_constant || global.is_externally_initialised;
            global.symbol.space != AddressSpace::LOCAL
                && !global.symbol.name.starts_with("llvm.")
                && global.initialiser.is_some_and(|it| is_written || names_global(module, it))
        };
        let mut pending: Vec<_> =
            module.globals.iter().filter(|it| is_shared(it.1)).map(|it| it.0).collect();
        // What is all zeros comes last, where it takes no room in the file.
        pending.sort_by_key(|&id| !is_zero(module, &module.globals[id]));
        let (mut data, mut places, mut references) =
            (Data::default(), FxHashMap::default(), Vec::new());
        while let Some(id) = pending.pop() {
            places.entry(id).or_insert_with(|| {
                let (offset, own) = add(module, &module.globals[id], &mut data)?;
                pending.extend(own.iter().map(|reference| reference.global));
                references.extend(own.into_iter().map(|reference| (offset, reference)));
                Ok(offset)
            });
        }
        for (start, Reference { at, global, offset }) in references {
            let Ok(to) = places[&global] else {
                // Any of the others may lead to the one that holds this address.
                let problem =
                    "is laid out with a global that holds the address of one that wavelift lacks";
                places.values_mut().filter(|it| it.is_ok()).for_each(|it| *it = Err(problem));
                break;
            };
            data.pointers.push(DataPointer { at: start + at, to: to.wrapping_add(offset) });
        }
        let is_set_by_host = places
            .iter()
            .any(|(&id, it)| it.is_ok() && module.globals[id].is_externally_initialised);
        Globals { data: Arc::new(data), places, is_set_by_host }
    }

    pub fn offset(&self, global: GlobalId) -> Option<u64> {
        self.places.get(&global)?.ok()
    }

    /// Why a global that must be shared is not.
    pub fn problem(&self, global: GlobalId) -> Option<Problem> {
        self.places.get(&global)?.err()
    }

    /// The data, if the host may look for a variable in it that no kernel uses.
    pub fn for_host(&self) -> Option<Arc<Data>> {
        self.is_set_by_host.then(|| self.data.clone())
    }
}

fn is_zero(module: &Module, global: &Global) -> bool {
    let content = global.initialiser.and_then(|it| module.as_constant(it));
    matches!(
        content,
        Some(
            Constant::Zero
                | Constant::Undef
                | Constant::Poison
                | Constant::Int(0)
                | Constant::Float(0)
        )
    )
}

/// Adds a global to `data`, and gives its offset and the addresses that it holds.
fn add(
    module: &Module,
    global: &Global,
    data: &mut Data,
) -> Result<(u64, Vec<Reference>), Problem> {
    let (Some(content), symbol) = (global.initialiser, &global.symbol) else {
        return Err("has no initialiser");
    };
    if global.is_thread_local || Scalar::Pointer(symbol.space).bits() != 64 {
        return Err("does not lie in global memory");
    }
    let (size, align) =
        (module.types.size(global.ty), symbol.align.unwrap_or(module.types.align(global.ty)));
    let offset = data.reserve(size, align.bytes());
    let offset =
        offset.ok_or("takes the globals over 512 MiB, or is aligned to more than a page")?;
    let references = match is_zero(module, global) {
        true => Some(Vec::new()),
        false => write_constant(module, content, data.contents(offset, size)),
    };
    let references = references.ok_or("holds an address that no loader can fill in")?;
    if !matches!(symbol.linkage, Linkage::Private | Linkage::Internal) && !symbol.name.is_empty() {
        data.variables.push(Variable { name: symbol.name.to_string(), offset, size });
    }
    Ok((offset, references))
}
