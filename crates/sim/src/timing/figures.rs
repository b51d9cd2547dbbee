//! Every number of the model, in cycles unless it says otherwise. `docs/simulator.md` has their
//! sources. The compiler has figures of its own, so that the model can judge its schedules.

use wavelift_isa::Waitcnt;
use wavelift_target::{Chip, Encoding, Feature, MatrixCore, MatrixElement, MatrixProduct};

/// Those of a compute unit of gfx9, and of a workgroup processor of RDNA.
pub(super) const SIMDS: usize = 4;
/// What a wave loses to fetch the target of a branch.
pub(super) const TAKEN_BRANCH: u64 = 16;
/// The unit in which `s_sleep` counts.
pub(super) const SLEEP: u64 = 64;
/// The way to memory moves one line of this many bytes in a cycle.
pub(super) const LINE_BYTES: u64 = 64;
pub(super) const BANK_BYTES: u32 = 4;

/// How long an instruction holds its pipe, and how long after its start the result can be used.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub hold: u64,
    pub latency: u64,
}

const fn rate(hold: u64, latency: u64) -> Rate {
    Rate { hold, latency }
}

/// The vector instructions that wait until no matrix product is running.
#[derive(Clone, Copy)]
pub(super) enum Exclusive {
    None,
    PackedF32,
    AllPacked,
}

pub(super) struct Figures {
    /// From one instruction of a wave to its next.
    pub issue: u64,
    /// The lanes that the vector rates are for. A wider wave takes a second pass.
    pub lanes: u32,
    pub scalar: Rate,
    pub vector: Rate,
    /// Of 32-bit integers.
    pub multiply: Rate,
    pub double: Rate,
    pub transcendental: Rate,
    /// Transcendentals run beside the vector pipe, which only issues them.
    pub has_transcendental_pipe: bool,
    /// A vector instruction that is issued too early waits in the pipe, where it holds up other
    /// waves. `s_delay_alu` exists to prevent that.
    pub stalls_in_pipe: bool,

    /// A 16x16 product of 16-bit floats, of 8 bits or fewer, and of f32 or in several blocks.
    product: [u64; 3],
    /// A 16x16 product of f64.
    double_product: u64,
    /// For how much of each of `product` no vector instruction can start.
    product_alone: [u64; 3],
    pub exclusive: Exclusive,

    /// How many ways to LDS there are, and to memory. The SIMDs share them evenly.
    pub ports: usize,
    pub banks: u32,
    /// For each four of 32 lanes, the phase in which they read 16 bytes from LDS.
    pub wide_read_phases: [u32; 8],
    pub lds_latency: u64,
    pub scalar_latency: u64,
    /// That of L2, since what is reloaded was written a moment ago.
    pub scratch_latency: u64,
    /// Halfway from a hit in L2 to a miss.
    pub memory_latency: u64,
    /// The accesses that a wave can have outstanding.
    pub counters: Waitcnt,
}

/// A product that no vector instruction overlaps.
const WHOLE: u64 = u64::MAX;

const GCN: Figures = Figures {
    issue: 4,
    lanes: 64,
    scalar: rate(4, 4),
    vector: rate(4, 4),
    multiply: rate(16, 16),
    double: rate(16, 16),
    transcendental: rate(16, 16),
    has_transcendental_pipe: false,
    stalls_in_pipe: false,
    product: [32; 3],
    double_product: 32,
    product_alone: [8; 3],
    exclusive: Exclusive::None,
    ports: 1,
    banks: 32,
    wide_read_phases: [0, 1, 2, 3, 1, 0, 3, 2],
    lds_latency: 50,
    scalar_latency: 53,
    scratch_latency: 302,
    memory_latency: (302 + 741) / 2,
    counters: Waitcnt::none(Encoding::Gfx9),
};

const CDNA2: Figures =
    Figures { multiply: rate(4, 4), double: rate(4, 4), product_alone: [4; 3], ..GCN };

const CDNA3: Figures = Figures {
    product: [16, 16, 32],
    product_alone: [4, 4, WHOLE],
    exclusive: Exclusive::AllPacked,
    scalar_latency: 48,
    scratch_latency: 288,
    memory_latency: (288 + 900) / 2,
    ..CDNA2
};

const CDNA4: Figures = Figures {
    double_product: 64,
    product_alone: [8, 8, WHOLE],
    exclusive: Exclusive::PackedF32,
    banks: 64,
    wide_read_phases: [0, 1, 1, 0, 1, 0, 0, 1],
    lds_latency: 68,
    ..CDNA3
};

const RDNA2: Figures = Figures {
    issue: 1,
    lanes: 32,
    scalar: rate(1, 2),
    vector: rate(1, 5),
    multiply: rate(4, 8),
    double: rate(16, 22),
    transcendental: rate(4, 10),
    has_transcendental_pipe: true,
    product_alone: [WHOLE; 3],
    ports: 2,
    lds_latency: 20,
    scalar_latency: 30,
    scratch_latency: 320,
    memory_latency: 320,
    counters: Waitcnt::none(Encoding::Gfx10),
    ..GCN
};

const RDNA3: Figures = Figures { stalls_in_pipe: true, ..RDNA2 };

const RDNA4: Figures =
    Figures { product: [16, 8, 16], wide_read_phases: [0, 0, 1, 1, 2, 2, 3, 3], ..RDNA3 };

impl Figures {
    pub fn of(chip: &Chip) -> &'static Figures {
        match chip.encoding {
            Encoding::Gfx9 if chip.has(Feature::Mfma4) => &CDNA4,
            Encoding::Gfx9 if chip.has(Feature::Mfma3) => &CDNA3,
            Encoding::Gfx9 if chip.has(Feature::Mfma2) => &CDNA2,
            Encoding::Gfx9 => &GCN,
            Encoding::Gfx10 => &RDNA2,
            Encoding::Gfx11 => &RDNA3,
            Encoding::Gfx12 => &RDNA4,
        }
    }

    /// How long a product holds the matrix pipe, and the vector pipe.
    pub fn product(&self, product: MatrixProduct) -> (u64, u64) {
        let column = match product.factors[0].bits() {
            _ if product.blocks > 1 => 2,
            _ if product.factors[0] == MatrixElement::Xf32 => 0,
            ..=8 => 1,
            16 => 0,
            _ => 2,
        };
        let cycles = self.product[column] * u64::from(product.size) / 16;
        let cycles = match (product.factors.map(MatrixElement::bits), product.core) {
            ([64, _], _) => self.double_product / if product.size == 4 { 2 } else { 1 },
            ([8, _] | [_, 8], _) if product.mixes_formats() => 2 * cycles,
            ([4, _], MatrixCore::RepeatingWmma) => cycles / 2,
            _ => cycles,
        };
        (cycles, self.product_alone[column].min(cycles))
    }
}
