//! How many registers a kernel may have, and how many it can take without losing a wave.

use wavelift_kir::Signature;
use wavelift_target::{Chip, Feature, Usage};

use crate::mir::{Bank, Counts, Function, Reg};

/// Kept free for copies between spills, the address of a spill and the target of a long branch.
const RESERVED_SGPRS: u32 = 6;
/// Neither a wish for more waves nor a forced limit is followed below these.
const LEAST_SGPRS: u32 = 24;
const LEAST_VGPRS: u32 = 24;
const LEAST_WISH: u32 = 64;

pub(crate) struct Limits {
    pub chip: &'static Chip,
    /// Beyond these, values are spilled.
    pub hard: Counts,
    /// The widest product that may have idle lanes, whose values then need as many registers.
    pub shelter: u32,
    pub has_products: bool,
    /// The vector registers without which some instruction might not fit.
    pub least: u32,
    /// The waves that LDS allows on one SIMD, and those that a workgroup puts there.
    most_waves: u32,
    waves_together: u32,
}

impl Limits {
    pub fn new(
        function: &Function,
        kernel: &Signature,
        chip: &'static Chip,
        forced: Option<u32>,
    ) -> Limits {
        let (mut widest, mut shelter, mut neighbours) = (0, 0, 0);
        for product in function.nodes.iter().filter(|node| node.is_product()) {
            let width = product.results().map(|reg| u32::from(reg.width)).sum();
            widest = widest.max(product.sources().fold(width, |all, it| all + u32::from(it.width)));
            let rest_of_group = |it: Reg| u32::from(function.group_of(it).width - it.width);
            neighbours = neighbours.max(product.sources().map(rest_of_group).sum());
            shelter = shelter.max(if product.spares_idle_lanes { width } else { 0 });
        }
        let least = LEAST_VGPRS + widest + shelter;
        let simds = if kernel.cu_mode { 2 } else { 4 };
        let waves_together = kernel.max_threads().div_ceil(chip.wave_size.lanes()).div_ceil(simds);
        let mut asked = waves_together..=kernel.waves_per_simd.min(chip.max_waves);
        let waves = asked.rfind(|&waves| chip.max_vgprs(waves) >= least.max(LEAST_WISH));
        let total = chip.max_vgprs(waves.unwrap_or(waves_together));

        let force = |limit: u32, least: u32| forced.map_or(limit, |it| limit.min(it.max(least)));
        // A factor that is part of a tuple may keep others from the whole tuple's place.
        let vectors = force(total.min(256), least + neighbours);
        let accumulators = if chip.has(Feature::SumsOnlyInAgprs) {
            vectors
        } else {
            force(total.max(256) - 256, 0)
        };
        let scalars = force(chip.sgprs - RESERVED_SGPRS, LEAST_SGPRS);
        let usage = Usage {
            lds_bytes: kernel.workgroup_bytes as u32,
            workgroup_size: kernel.max_threads(),
            ..Usage::default()
        };
        Limits {
            chip,
            hard: Counts([scalars, vectors, accumulators].map(|count| count as i32)),
            shelter,
            has_products: widest > 0,
            least: least.min(vectors),
            most_waves: chip.occupancy(usage),
            waves_together,
        }
    }

    /// The vector and the accumulation registers together.
    pub fn vectors_in_all(&self) -> i32 {
        self.hard[Bank::Vector] + self.hard[Bank::Accumulator]
    }

    /// The most vector registers that leave as many waves on a SIMD as `vectors` would.
    pub fn step(&self, vectors: i32) -> i32 {
        let taken = (vectors.max(1) as u32).next_multiple_of(self.chip.vgpr_granule);
        let waves = (self.chip.vgpr_file / taken).min(self.most_waves);
        let in_whole_workgroups = waves - waves % self.waves_together;
        self.hard[Bank::Vector].min(self.chip.max_vgprs(in_whole_workgroups) as i32)
    }
}
