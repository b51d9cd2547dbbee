//! The sizes and alignments that `target datalayout` gives to scalars and vectors.

use std::sync::LazyLock;

use super::{AddressSpace, Align};

const MOST_PARTS: usize = 128;

/// The sizes of pointers, and the alignments of everything that is not an aggregate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// A later row overrides an earlier one, in all four lists.
    pointers: Vec<(AddressSpace, PointerLayout)>,
    integers: Vec<(u64, Align)>,
    floats: Vec<(u64, Align)>,
    vectors: Vec<(u64, Align)>,
    aggregates: Align,
    /// Whether the most significant byte comes first.
    pub is_big_endian: bool,
    /// What `addrspace("A")` means.
    pub alloca_space: AddressSpace,
    /// What `addrspace("G")` means.
    pub global_space: AddressSpace,
}

/// A pointer of one address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerLayout {
    /// Its width.
    pub bits: u32,
    /// The width in which `getelementptr` computes.
    pub index_bits: u32,
    /// Its alignment in memory.
    pub align: Align,
}

impl Default for DataLayout {
    /// AMDGPU's.
    fn default() -> DataLayout {
        static AMDGPU: LazyLock<DataLayout> =
            LazyLock::new(|| DataLayout::parse(DataLayout::AMDGPU).expect("it is well formed"));
        AMDGPU.clone()
    }
}

impl DataLayout {
    /// AMDGPU's, as LLVM 19 spells it.
    pub const AMDGPU: &str = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
        p7:160:256:256:32-p8:128:128-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-\
        v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

    /// What `text` says, and LLVM's defaults for the rest. `None` if it is malformed.
    pub fn parse(text: &str) -> Option<DataLayout> {
        let natural = |bits: u64| (bits, Align::at_least(bits / 8));
        let pointer = PointerLayout { bits: 64, index_bits: 64, align: Align::at_least(8) };
        let layout = DataLayout {
            pointers: vec![(AddressSpace::GENERIC, pointer)],
            integers: vec![natural(8), natural(16), natural(32), (64, Align::at_least(4))],
            floats: Vec::new(),
            vectors: Vec::new(),
            aggregates: Align::BYTE,
            is_big_endian: false,
            alloca_space: AddressSpace::GENERIC,
            global_space: AddressSpace::GENERIC,
        };
        layout.overridden(text)
    }

    /// The same, but for what `text` says. `None` if that is malformed.
    pub(crate) fn overridden(mut self, text: &str) -> Option<DataLayout> {
        let mut parts = text.split(['-']).filter(|part| !part.is_empty());
        // Lookups are linear, so the number of rows is bounded.
        parts.by_ref().take(MOST_PARTS).try_for_each(|part| self.apply(part))?;
        parts.next().is_none().then_some(self)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        let mut fields = [""; 5];
        fields.iter_mut().zip(rest.split([':'])).for_each(|(field, text)| *field = text);
        let field = |position: usize| fields[position].parse::<u32>().ok();
        let align = || Align::new(u64::from(field(1)? / 8).max(1));
        match letter {
            "e" | "E" => self.is_big_endian = letter == "E",
            "A" => self.alloca_space = AddressSpace(field(0)?),
            "G" => self.global_space = AddressSpace(field(0)?),
            "a" => self.aggregates = align()?,
            "i" => self.integers.push((field(0)?.into(), align()?)),
            "f" => self.floats.push((field(0)?.into(), align()?)),
            "v" => self.vectors.push((field(0)?.into(), align()?)),
            "p" => {
                let space = fields[0].trim_start_matches(char::is_alphabetic);
                let space = if space.is_empty() { 0 } else { space.parse().ok()? };
                let bits = field(1).filter(|bits| (1..=1024).contains(bits))?;
                let index_bits = field(4).unwrap_or(bits).min(bits);
                let align = Align::new(u64::from(field(2)? / 8))?;
                self.pointers
                    .push((AddressSpace(space), PointerLayout { bits, index_bits, align }));
            }
            // Mangling, native widths, and what concerns code and the stack change no size.
            "m" | "n" | "s" | "S" | "P" | "F" => {}
            _ => return None,
        }
        Some(())
    }

    /// The pointers of a space. One that the layout does not list is like space 0.
    pub fn pointer(&self, space: AddressSpace) -> PointerLayout {
        find(&self.pointers, space)
            .or_else(|| find(&self.pointers, AddressSpace::GENERIC))
            .expect("space 0 has a default")
    }

    /// An integer is aligned like the next wider one that is listed, or else like the widest.
    pub(super) fn integer_align(&self, bits: u64) -> Align {
        let widths = || self.integers.iter().map(|row| row.0);
        let listed = widths().filter(|&width| width >= bits).min().or_else(|| widths().max());
        listed.and_then(|width| find(&self.integers, width)).unwrap_or(Align::BYTE)
    }

    pub(super) fn float_align(&self, bits: u64) -> Align {
        find(&self.floats, bits).unwrap_or(Align::at_least(bits.div_ceil(8)))
    }

    pub(super) fn vector_align(&self, bits: u64) -> Align {
        find(&self.vectors, bits).unwrap_or(Align::at_least(bits.div_ceil(8)))
    }

    pub(super) fn struct_align(&self) -> Align {
        self.aggregates
    }
}

fn find<K: PartialEq, V: Copy>(rows: &[(K, V)], key: K) -> Option<V> {
    rows.iter().rev().find(|row| row.0 == key).map(|row| row.1)
}
