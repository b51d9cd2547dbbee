//! The memory that holds what registers cannot, and the vector registers that serve it.
//!
//! Above the allocated registers come the pages of spilled scalars, then the shelter, then two
//! temporaries.

use wavelift_kir::Signature;

use super::Limits;
use crate::mir::Bank;

#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    /// The kernel's own private memory, which the spilled vectors follow.
    pub private_bytes: u32,
    /// The dwords of scratch that spilled vectors take.
    pub vector_slots: u32,
    /// Those, and the accumulation registers that they take.
    pub vector_spills: u32,
    /// Lanes of pages, each as large as a vector register.
    pub scalar_slots: u32,
    pub lanes: u32,
    /// The pages that may stay in registers. The others lie in scratch after the vectors, and pass
    /// through one more register.
    pub most_resident: u32,
    /// The registers that hold what idle lanes have while a product overwrites it.
    pub shelter: u32,
    /// Whether a copy may have to pass through a vector register.
    pub has_temporaries: bool,
}

impl Frame {
    pub const TEMPORARIES: u32 = 2;

    pub(super) fn new(kernel: &Signature, limits: &Limits) -> Frame {
        let beyond_least = limits.hard[Bank::Vector] as u32 - limits.least;
        Frame {
            shelter: limits.shelter,
            private_bytes: (kernel.private_bytes as u32).next_multiple_of(16),
            lanes: limits.chip.wave_size.lanes(),
            most_resident: 1 + beyond_least / 2,
            ..Frame::default()
        }
    }

    pub fn scratch_bytes(self) -> u32 {
        self.page_address(self.pages())
    }

    /// Where a page that is not resident lies.
    pub fn page_address(self, page: u32) -> u32 {
        self.private_bytes + 4 * (self.vector_slots + page.saturating_sub(self.most_resident))
    }

    /// The vector registers that it may take.
    pub fn registers(self) -> u32 {
        self.lane_registers() + self.shelter + Self::TEMPORARIES * u32::from(self.has_temporaries)
    }

    pub fn lane_registers(self) -> u32 {
        self.pages().min(self.most_resident + 1)
    }

    fn pages(self) -> u32 {
        self.scalar_slots.div_ceil(self.lanes)
    }
}
