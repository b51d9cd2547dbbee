//! Global memory: separate regions with nothing between them, so that a stray address faults.

mod atomic;
mod buffer;

use std::ops::Range;

pub(crate) use atomic::{Data, Update, read};
pub(crate) use buffer::BufferDescriptor;

use crate::fault::{Fault, fault};
use crate::random::Random;

/// The flat addresses of LDS.
pub(crate) const LDS_APERTURE: u64 = 1 << 48;
/// The flat addresses of a lane's private memory.
pub(crate) const SCRATCH_APERTURE: u64 = 2 << 48;
/// Where the private memory of all waves lies. Only its own wave can reach each part.
pub(crate) const SCRATCH_BASE: u64 = 0x7fff_ffff_0000;

/// Regions lie this many address bits apart.
const SPACING: u32 = 34;
/// The alignment that HIP gives to allocations.
const ALIGNMENT: usize = 256;
/// The widest load, which may run past a region's last byte if it is aligned.
const PADDING: usize = 64;

/// A region of global memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    index: usize,
    address: u64,
}

impl Allocation {
    /// The address of its first byte.
    pub fn address(self) -> u64 {
        self.address
    }
}

struct Region {
    name: String,
    base: u64,
    size: usize,
    /// Its contents, and then garbage.
    bytes: Vec<u8>,
    /// How many bytes at its start are read-only.
    constants: usize,
    /// What it held before the kernel wrote to it, which the scalar cache may still hold.
    stale: Option<Vec<u8>>,
}

/// A place in global memory that is known to exist.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    region: usize,
    offset: usize,
}

/// How an access treats the end of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// May cover the rest of the last dword, as a loop on a byte or a half must.
    Load,
    /// The same, but it writes.
    Atomic,
    /// Must be wholly inside.
    Store,
    /// May cover the rest of a block of its own size: compilers widen aligned scalar loads.
    ScalarLoad,
}

impl Purpose {
    /// Faults unless `bytes` bytes at `offset` are within `memory`, which has `size` bytes.
    #[inline]
    pub fn check(self, offset: i64, bytes: usize, memory: &str, size: usize) -> Result<(), Fault> {
        let granule = match self {
            Purpose::Store => 1,
            Purpose::Load | Purpose::Atomic => 4,
            Purpose::ScalarLoad => bytes.next_power_of_two().max(4),
        };
        let end = (size + granule - 1) & !(granule - 1);
        if !(0..size as i64).contains(&offset) || offset as usize + bytes > end {
            fault!(
                BadAddress,
                "{} of {bytes} bytes at offset {offset} is outside {memory}, which has {size} bytes",
                self.noun()
            );
        }
        Ok(())
    }

    pub fn noun(self) -> &'static str {
        match self {
            Purpose::Load | Purpose::ScalarLoad => "a load",
            Purpose::Atomic => "an atomic",
            Purpose::Store => "a store",
        }
    }
}

/// What one instruction will do to global memory when it completes.
pub(crate) struct Writes {
    pub update: Update,
    /// Covers every address that it changes.
    pub span: Range<u64>,
    /// For each lane: where, how many bytes, and its operands.
    pub lanes: Vec<(Location, usize, Data)>,
}

impl Writes {
    pub fn is_store(&self) -> bool {
        matches!(self.update, Update::Store)
    }

    pub fn overlap(&self, addresses: &Range<u64>) -> bool {
        self.span.start < addresses.end && addresses.start < self.span.end
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    regions: Vec<Region>,
}

impl Memory {
    /// Adds a region. Its middle lies on a multiple of 4 GiB, so that an address computed without
    /// its carry faults.
    pub fn allocate(
        &mut self,
        name: &str,
        contents: &[u8],
        constants: usize,
        random: &mut Random,
    ) -> Allocation {
        let (index, size) = (self.regions.len(), contents.len());
        let base = ((index as u64 + 1) << SPACING) - (size / 2 / ALIGNMENT * ALIGNMENT) as u64;
        let bytes = [contents, &random.bytes(PADDING)].concat();
        self.regions.push(Region { name: name.into(), base, size, bytes, constants, stale: None });
        Allocation { index, address: base }
    }

    /// Frees `first` and all that was allocated after it.
    pub fn free_from(&mut self, first: Allocation) {
        self.regions.truncate(first.index);
    }

    pub fn contents(&self, allocation: Allocation) -> &[u8] {
        let region = &self.regions[allocation.index];
        &region.bytes[..region.size]
    }

    /// The same, for the host to change.
    pub fn contents_mut(&mut self, allocation: Allocation) -> &mut [u8] {
        let region = &mut self.regions[allocation.index];
        &mut region.bytes[..region.size]
    }

    #[inline]
    pub fn locate(&self, address: u64, bytes: usize, purpose: Purpose) -> Result<Location, Fault> {
        let nearest = (address.wrapping_sub(1 << (SPACING - 1)) >> SPACING) as usize;
        let noun = purpose.noun();
        let Some(region @ Region { name, size, .. }) = self.regions.get(nearest) else {
            fault!(BadAddress, "{noun} of {bytes} bytes at {address:#x} is outside every buffer");
        };
        let offset = address.wrapping_sub(region.base);
        purpose.check(offset as i64, bytes, name, *size)?;
        if offset < region.constants as u64 && matches!(purpose, Purpose::Store | Purpose::Atomic) {
            fault!(BadAddress, "{noun} would change {name}, where it is read-only");
        }
        Ok(Location { region: nearest, offset: offset as usize })
    }

    #[inline]
    pub fn bytes(&self, at: Location, count: usize) -> &[u8] {
        &self.regions[at.region].bytes[at.offset..][..count]
    }

    /// What a scalar load sees. Vector stores do not update the scalar cache.
    pub fn cached_bytes(&self, at: Location, count: usize) -> &[u8] {
        let region = &self.regions[at.region];
        &region.stale.as_ref().unwrap_or(&region.bytes)[at.offset..][..count]
    }

    pub fn invalidate_scalar_cache(&mut self) {
        self.regions.iter_mut().for_each(|region| region.stale = None);
    }

    #[inline]
    pub fn bytes_mut(&mut self, at: Location, count: usize) -> &mut [u8] {
        let region = &mut self.regions[at.region];
        region.stale.get_or_insert_with(|| region.bytes.clone());
        &mut region.bytes[at.offset..][..count]
    }

    pub fn land(&mut self, writes: &Writes) {
        for &(at, count, data) in &writes.lanes {
            writes.update.apply(self.bytes_mut(at, count), data);
        }
    }
}
