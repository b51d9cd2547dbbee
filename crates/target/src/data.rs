//! The writable globals of a module, which all its kernels share and which outlive a launch.

/// Their memory, as it is when the code object has been loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    /// Its start. Zeros follow, up to `size`.
    pub bytes: Vec<u8>,
    /// How long it is.
    pub size: u64,
    /// What its address is a multiple of, as a power of two.
    pub align_log2: u32,
    /// Those that the host can find by name, from the lowest.
    pub variables: Vec<Variable>,
    /// The addresses that the loader writes into it, from the lowest.
    pub pointers: Vec<DataPointer>,
}

/// A global with a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its symbol.
    pub name: String,
    /// Where it starts in the data.
    pub offset: u64,
    /// How long it is.
    pub size: u64,
}

/// Eight bytes of the data that hold the address of another place in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataPointer {
    /// Where they are.
    pub at: u64,
    /// Where they point.
    pub to: u64,
}

impl Data {
    /// Code reaches it by a distance of 32 bits.
    pub const MAX_BYTES: u64 = 512 << 20;
    /// A loader aligns no further than to a page.
    pub const MAX_ALIGN: u64 = 4096;

    /// Adds so many zeros, at a multiple of a power of two, and gives their offset. There is none past
    /// the limits.
    pub fn reserve(&mut self, size: u64, align: u64) -> Option<u64> {
        // An update of a narrow value reaches the whole word around it.
        let align = Some(align.max(4)).filter(|&align| align <= Self::MAX_ALIGN)?;
        let offset = self.size.next_multiple_of(align);
        let end = offset.checked_add(size.max(1)).filter(|&end| end <= Self::MAX_BYTES)?;
        (self.size, self.align_log2) =
            (end.next_multiple_of(4), self.align_log2.max(align.ilog2()));
        Some(offset)
    }

    /// The bytes of a reserved place, to be filled.
    pub fn contents(&mut self, offset: u64, size: u64) -> &mut [u8] {
        let end = (offset + size) as usize;
        self.bytes.resize(self.bytes.len().max(end), 0);
        &mut self.bytes[offset as usize..end]
    }

    /// Adds all of `other`, and gives its offset.
    pub fn append(&mut self, other: &Data) -> Option<u64> {
        let start = self.reserve(other.size, 1 << other.align_log2)?;
        if !other.bytes.is_empty() {
            self.contents(start, other.bytes.len() as u64).copy_from_slice(&other.bytes);
        }
        let moved = |it: &Variable| Variable { offset: start + it.offset, ..it.clone() };
        self.variables.extend(other.variables.iter().map(moved));
        let moved =
            |it: &DataPointer| DataPointer { at: start + it.at, to: start.wrapping_add(it.to) };
        self.pointers.extend(other.pointers.iter().map(moved));
        Some(start)
    }
}
