//! The known operations. `table` lists them, and the other files define their shapes, dialect by
//! dialect. A new operation of a known shape is one row. How they are written is in `syntax`.

mod affine;
mod amdgpu;
mod arith;
mod control;
mod definition;
mod function;
mod gpu;
mod host;
mod index;
mod intrinsics;
mod iree;
mod keywords;
mod layout;
mod llvm;
mod llvm_keywords;
mod llvm_memory;
mod llvm_symbols;
mod matrix;
mod memref;
mod mma;
mod narrow;
mod rocdl_enums;
mod rules;
mod staging;
mod table;
mod tiles;
mod vector;
mod views;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use definition::{
    Arity, AttrClass, AttrRule, Class, Counts, Definition, Group, Slot, Structure, Ty, implied_size,
};
pub use intrinsics::DESCRIPTOR_SPACE;
pub use keywords::*;
pub use llvm::{DYNAMIC_INDEX, no_wrap_words};
pub(crate) use llvm::{NO_WRAP_FLAGS, member_at};
pub use llvm_keywords::*;
pub(crate) use narrow::{recode_of, recode_operands};
pub(crate) use rocdl_enums::rocdl_enum_value;
pub use rules::fail;
pub(crate) use rules::require;
pub use table::OpKind;
pub(crate) use table::every_operation;
pub(crate) use {amdgpu::MOVABLE, amdgpu::SCHEDULING_OPTIONS, function::VISIBILITIES, host::TOKEN};
pub(crate) use {matrix::PRODUCT_SIZES, tiles::ITERATORS, tiles::mask_shape};

static BY_NAME: LazyLock<FxHashMap<&str, OpKind>> =
    LazyLock::new(|| OpKind::KNOWN.iter().map(|&kind| (kind.name(), kind)).collect());

impl OpKind {
    /// The known operation with this name.
    pub fn from_name(name: &str) -> Option<OpKind> {
        BY_NAME.get(name).copied()
    }

    /// The name, with its dialect. That of [`OpKind::Unknown`] is empty.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// What comes before the first dot of its name.
    pub fn dialect(self) -> &'static str {
        self.row().dialect
    }

    /// Whether the operation ends a block.
    pub fn is_terminator(self) -> bool {
        matches!(
            self.definition().structure,
            Structure::Exit | Structure::ExitWithRegions | Structure::Branch
        )
    }

    /// Whether the operation holds a table of symbols.
    pub fn is_module(self) -> bool {
        self.definition().structure == Structure::Module
    }

    /// Whether the operation is a function or a global, which sees no value from outside.
    pub fn is_function(self) -> bool {
        self.definition().structure == Structure::Function
    }

    /// Whether it takes `operandSegmentSizes` to tell where one group of operands ends.
    pub fn has_segment_sizes(self) -> bool {
        self.row().operands == Counts::BySegments
    }

    /// The names of the attributes that its rules know, in their order.
    pub fn own_attrs(self) -> impl Iterator<Item = crate::Name> {
        self.definition().attrs.iter().map(|rule| rule.name())
    }

    pub(crate) fn definition(self) -> &'static Definition {
        self.row().definition
    }

    pub(crate) fn row(self) -> &'static definition::Row {
        &table::ROWS[self as usize]
    }

    /// A known operation whose name is one slip of the finger away.
    pub(crate) fn nearest(name: &str) -> Option<OpKind> {
        OpKind::KNOWN
            .iter()
            .copied()
            .find(|kind| one_slip_apart(kind.name().as_bytes(), name.as_bytes()))
    }
}

fn one_slip_apart(a: &[u8], b: &[u8]) -> bool {
    let prefix = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[prefix..], &b[prefix..]);
    let suffix = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&a[..a.len() - suffix], &b[..b.len() - suffix]) {
        ([] | [_], [] | [_]) => true,
        ([a, b], [c, d]) => (a, b) == (d, c),
        _ => false,
    }
}
