//! Sizes and alignments, from a module's data layout. They give an access its default alignment.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use wavelift_mlir::{Ir, LlvmType, Type, TypeKind};

/// One entry such as `i64:32:64` or `p3:32:32`. All numbers are bits.
struct Rule {
    kind: char,
    /// The width, or for a pointer the address space.
    key: u64,
    numbers: Vec<u64>,
}

pub(super) struct DataLayout {
    rules: Vec<Rule>,
    /// Named structs can double in size at each level, so each is measured once.
    alignments: RefCell<FxHashMap<(Type, bool), u64>>,
    strides: RefCell<FxHashMap<Type, u64>>,
}

/// What LLVM assumes where a layout says nothing.
const DEFAULTS: &str = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64";

impl DataLayout {
    pub fn parse(text: &str) -> DataLayout {
        let rule = |entry: &str| {
            let kind = entry.chars().next().filter(|kind| "pifv".contains(*kind))?;
            let mut numbers =
                entry[1..].split(':').map(|number| number.parse::<u32>().map_or(0, u64::from));
            Some(Rule { kind, key: numbers.next()?, numbers: numbers.collect() })
        };
        // The first rule that fits counts.
        let rules = text.rsplit('-').chain(DEFAULTS.split('-')).filter_map(rule).collect();
        DataLayout { rules, alignments: RefCell::default(), strides: RefCell::default() }
    }

    fn numbers(&self, kind: char, key: u64) -> Option<&[u64]> {
        self.rules
            .iter()
            .find(|rule| rule.kind == kind && rule.key == key)
            .map(|rule| &rule.numbers[..])
    }

    /// The size, the two alignments and the index width, as far as they are given.
    fn pointer(&self, space: u32) -> &[u64] {
        self.numbers('p', space.into()).or(self.numbers('p', 0)).unwrap_or_default()
    }

    /// The width of an offset from such a pointer.
    pub fn index_bits(&self, space: u32) -> u64 {
        let numbers = self.pointer(space);
        numbers.get(3).or(numbers.first()).copied().unwrap_or(64)
    }

    fn bits(&self, ir: &Ir, ty: Type) -> u64 {
        match (ir.type_kind(ty), ir.pointer_space(ty)) {
            (TypeKind::Vector(..), _) => self
                .bits(ir, ir.element(ty))
                .saturating_mul(ir.element_count(ty).unwrap_or(1) as u64),
            (_, Some(space)) => self.pointer(space).first().copied().unwrap_or(64),
            _ => ir.bit_width(ty).unwrap_or(0).into(),
        }
    }

    /// The bytes that a store of a scalar or a vector writes.
    pub fn stored_bytes(&self, ir: &Ir, ty: Type) -> u64 {
        self.bits(ir, ty).div_ceil(8)
    }

    /// In bytes. A variable gets the `preferred` one.
    pub fn alignment(&self, ir: &Ir, ty: Type, preferred: bool) -> u64 {
        remembered(&self.alignments, (ty, preferred), || self.find_alignment(ir, ty, preferred))
    }

    fn find_alignment(&self, ir: &Ir, ty: Type, preferred: bool) -> u64 {
        let bits = self.bits(ir, ty);
        let numbers = match *ir.type_kind(ty) {
            TypeKind::Llvm(LlvmType::Array(_, element)) => {
                return self.alignment(ir, element, preferred);
            }
            TypeKind::Llvm(LlvmType::Struct { is_packed, ref fields, .. }) => {
                let fields = fields
                    .iter()
                    .filter(|_| !is_packed)
                    .map(|&field| self.alignment(ir, field, false));
                return fields.fold(if preferred { 8 } else { 1 }, u64::max);
            }
            TypeKind::Llvm(LlvmType::Pointer(space)) => self.pointer(space).get(1..),
            TypeKind::Int(..) => {
                let widths =
                    || self.rules.iter().filter(|rule| rule.kind == 'i').map(|rule| rule.key);
                let width = widths().filter(|&width| width >= bits).min().or(widths().max());
                width.and_then(|width| self.numbers('i', width))
            }
            TypeKind::Vector(..) => self.numbers('v', bits),
            _ => self.numbers('f', bits),
        };
        let given =
            numbers.and_then(|numbers| numbers.get(usize::from(preferred)).or(numbers.first()));
        given.unwrap_or(&bits).div_ceil(8).min(1 << 32).next_power_of_two()
    }

    /// The distance between two in an array.
    pub fn stride(&self, ir: &Ir, ty: Type) -> u64 {
        remembered(&self.strides, ty, || self.find_stride(ir, ty))
    }

    fn find_stride(&self, ir: &Ir, ty: Type) -> u64 {
        let bytes = match ir.llvm_type(ty) {
            Some(&LlvmType::Array(length, element)) => {
                self.stride(ir, element).wrapping_mul(length.into())
            }
            Some(LlvmType::Struct { is_packed, fields, .. }) => {
                self.field_offset(ir, fields, *is_packed, fields.len())
            }
            _ => self.stored_bytes(ir, ty),
        };
        aligned(bytes, self.alignment(ir, ty, false))
    }

    /// Where a field starts, or with one more than the last, where they end.
    pub fn field_offset(&self, ir: &Ir, fields: &[Type], is_packed: bool, position: usize) -> u64 {
        let place = |offset, field| {
            if is_packed { offset } else { aligned(offset, self.alignment(ir, field, false)) }
        };
        let end = fields[..position]
            .iter()
            .fold(0, |end, &field| place(end, field).wrapping_add(self.stride(ir, field)));
        fields.get(position).map_or(end, |&field| place(end, field))
    }
}

fn remembered<K: Eq + Hash>(
    known: &RefCell<FxHashMap<K, u64>>,
    key: K,
    find: impl FnOnce() -> u64,
) -> u64 {
    let old = known.borrow().get(&key).copied();
    old.unwrap_or_else(|| {
        let new = find();
        *known.borrow_mut().entry(key).or_insert(new)
    })
}

fn aligned(offset: u64, alignment: u64) -> u64 {
    offset.wrapping_add(alignment - 1) & !(alignment - 1)
}
