//! The operations of `amdgpu` other than raw buffers and matrix products, and `gpu.printf`.

use super::definition::prelude::*;

pub(super) const PRINTF: Definition =
    Definition { operands: &[many(Any)], attrs: &[Needs(key::FORMAT, AnyAttr)], ..PLAIN };

/// What may move across a `sched_barrier`, from the lowest bit of its mask up.
pub(crate) const MOVABLE: [&str; 11] = [
    "non_mem_non_sideffect",
    "valu",
    "salu",
    "mfma_wmma",
    "all_vmem",
    "vmem_read",
    "vmem_write",
    "all_ds",
    "ds_read",
    "ds_write",
    "transcendental",
];
pub(crate) const SCHEDULING_OPTIONS: &str = "amdgpu.sched_barrier_opt";

#[rustfmt::skip]
pub(super) const SCHED_BARRIER: Definition = Definition {
    attrs: &[Needs(key::OPTS, AnyAttr)],
    check: Some(|ir, op| {
        let remedy = format!("use `none`, or some of {}", MOVABLE.join("|"));
        require(ir, op, ir.scheduling_mask(op).is_some(), "allows what it does not know", &remedy)
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const COUNTER_WAIT: Definition = Definition {
    attrs: &[May(key::LOAD, Int), May(key::STORE, Int), May(key::DS, Int), May(key::EXP, Int), May(key::TENSOR, Int)],
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const FAT_BUFFER_CAST: Definition = Definition {
    operands: &[one(Of(A)), maybe(Is(Type::I64)), maybe(Of(C))],
    results: &[one(Of(B))],
    classes: &[MemRef, MemRef, IntLike],
    attrs: &[Defaults(key::BOUNDS_CHECK, Bool, "true")],
    check: Some(|ir, op| {
        let (from, to) = (ir.operand_type(op, 0), ir.result_type(op));
        let fits = ir.shape(from) == ir.shape(to) && ir.element(from) == ir.element(to);
        require(ir, op, fits, "changes the shape or the element", "change only the memory space")?;
        let [mut before, mut after] = [Vec::new(), Vec::new()];
        let offset = ir.offset_and_strides(from, &mut before);
        let offset = offset.map(|offset| if ir.has_attr(op, key::RESET_OFFSET) { 0 } else { offset });
        let fits = ir.offset_and_strides(to, &mut after) == offset && before == after;
        require(ir, op, fits, "changes the layout", "keep the strides, and the offset unless `resetOffset` makes it 0")
    }),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const DPP: Definition = Definition {
    operands: &[one(Of(A)); 2],
    results: &[one(Of(A))],
    classes: &[IntOrFloatLike],
    attrs: &[
        NeedsWord(DppKind::KEYWORDS), May(key::PERM_ARGUMENT, AnyAttr),
        Defaults(key::DPP_ROW_MASK, Int, "15 : i32"),
        Defaults(key::DPP_BANK_MASK, Int, "15 : i32"),
        Defaults(key::DPP_BOUND_CTRL, Bool, "false"),
    ],
    check: Some(check_permutation),
    ..PLAIN
};

fn check_permutation(ir: &Ir, op: Op) -> Result<()> {
    let argument = ir.attr(op, key::PERM_ARGUMENT);
    let (fits, remedy) = match ir.word_attr(op) {
        Some(DppKind::Quad) => {
            let picks = argument.and_then(|list| ir.as_int_array(list)).unwrap_or_default();
            let fits = picks.len() == 4 && picks.iter().all(|pick| (0..4).contains(pick));
            (fits, "give it a list of four lanes, each from 0 to 3")
        }
        Some(DppKind::RowShl | DppKind::RowShr | DppKind::RowRor) => {
            let distance = ir.int_attr(op, key::PERM_ARGUMENT);
            (matches!(distance, Some(1..=15)), "give it a distance from 1 to 15")
        }
        _ => (argument.is_none_or(|argument| argument == crate::Attr::UNIT), "give it none"),
    };
    require(ir, op, fits, "has a wrong argument for its permutation", remedy)
}

#[rustfmt::skip]
pub(super) const SWIZZLE: Definition = Definition {
    operands: &[one(Of(A))],
    results: &[one(Of(A))],
    classes: &[IntOrFloatLike],
    attrs: &[Needs(key::AND_MASK, Int), Needs(key::OR_MASK, Int), Needs(key::XOR_MASK, Int)],
    ..PLAIN
};

impl Ir {
    /// What an `amdgpu.sched_barrier` lets pass, as LLVM's mask.
    pub fn scheduling_mask(&self, op: Op) -> Option<i64> {
        let words = self
            .dialect_body(self.attr(op, key::OPTS)?, SCHEDULING_OPTIONS)?
            .split('|')
            .map(str::trim_ascii);
        let bit =
            |word| MOVABLE.iter().position(|&known| known == word).map(|position| 1 << position);
        words.filter(|&word| word != "none").try_fold(0, |mask, word| Some(mask | bit(word)?))
    }
}
