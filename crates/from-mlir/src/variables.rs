//! The `memref.global`s that kernels may write, which all kernels of a file share.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use wavelift_base::Result;
use wavelift_kir::{Binary, Value};
use wavelift_mlir::{self as mlir, AttrKind, Ir, OpKind, key};
use wavelift_target::{Data, Space, Variable};

use crate::Importer;
use crate::entries::module_members;
use crate::odd::is_wide;
use crate::packed::packed_bits;
use crate::values::{declared_space, element_type};

/// They are laid out when a kernel first uses one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variables(Arc<OnceLock<Layout>>);

#[derive(Debug)]
struct Layout {
    data: Arc<Data>,
    offsets: FxHashMap<mlir::Op, u64>,
}

impl Layout {
    fn of(ir: &Ir) -> Layout {
        let mut globals = module_members(ir, |kind| kind == OpKind::MemrefGlobal);
        globals
            .retain(|&it| ir.parent(it).is_some_and(|module| ir.kind(module) == OpKind::GpuModule));
        // What is all zeros comes last, where it takes no room in the file.
        globals.sort_by_key(|&global| first_values(ir, global).is_some_and(<[i64]>::is_empty));
        let name = |op| ir.symbol_name(op).unwrap_or_default();
        let mut counts = FxHashMap::<&str, usize>::default();
        globals.iter().for_each(|&global| *counts.entry(name(global)).or_default() += 1);

        let (mut data, mut offsets) = (Data::default(), FxHashMap::default());
        for global in globals {
            let Some((offset, size)) = add(ir, global, &mut data) else { continue };
            offsets.insert(global, offset);
            if ir.string_attr(global, key::SYM_VISIBILITY).is_none_or(|it| ir.text(it) == "public")
            {
                let name = match ir.parent(global).filter(|_| counts[name(global)] > 1) {
                    Some(module) => format!("{}.{}", name(module), name(global)),
                    None => name(global).into(),
                };
                data.variables.push(Variable { name, offset, size });
            }
        }
        Layout { data: Arc::new(data), offsets }
    }
}

/// The elements that a global starts with: one for all, or none if they are zero or may be anything.
fn first_values(ir: &Ir, global: mlir::Op) -> Option<&[i64]> {
    match *ir.attr_kind(ir.attr(global, key::INITIAL_VALUE)?) {
        AttrKind::Dense(values, _) if ir.ints(values) != [0] => Some(ir.ints(values)),
        AttrKind::Dense(..) | AttrKind::Unit => Some(&[]),
        _ => None,
    }
}

/// Adds a global to `data` if it belongs there, and gives its offset and its size.
fn add(ir: &Ir, global: mlir::Op, data: &mut Data) -> Option<(u64, u64)> {
    let &AttrKind::Type(ty) = ir.attr_kind(ir.attr(global, key::TYPE)?) else { return None };
    let (values, element) = (first_values(ir, global)?, element_type(ir, global, ty).ok()?);
    let is_plain = ir.memref(ty)?.layout.is_none() && !ir.is_vector(ir.element(ty));
    let is_plain = is_plain && packed_bits(ir, ty).is_none() && !is_wide(ir, ty);
    let is_global = matches!(declared_space(ir, global, ty).ok()?, None | Some(Space::Global));
    if !is_plain || !is_global || ir.has_attr(global, key::CONSTANT) {
        return None;
    }
    let size = (ir.element_count(ty)? as u64).checked_mul(element.bytes().into())?;
    let align = ir.int_attr(global, key::ALIGNMENT).unwrap_or(0).max(16);
    let offset = data.reserve(size, align as u64)?;
    if !values.is_empty() {
        let places = data.contents(offset, size).chunks_mut(element.bytes() as usize);
        for (place, &bits) in places.zip(values.iter().cycle()) {
            place.copy_from_slice(&(bits as u64 & element.mask()).to_le_bytes()[..place.len()]);
        }
    }
    Some((offset, size))
}

impl Importer<'_> {
    /// The address of a global, if it is one of these.
    pub(crate) fn variable(&mut self, global: mlir::Op) -> Result<Option<Value>> {
        let layout = self.variables.0.get_or_init(|| Layout::of(self.ir));
        let Some(&offset) = layout.offsets.get(&global) else { return Ok(None) };
        if self.options.chip.is_none() {
            let cause = "names a writable global, which this device does not have";
            return self.refuse(cause, "pass it as an argument, or compile it for an AMD chip");
        }
        let start = self.b.data(&layout.data);
        Ok(Some(self.b.binary_int(Binary::Add, start, offset as i64)))
    }
}
