//! The machine model that the scheduler plans with. Its figures are cycles of one wave.
//!
//! They come from AMD's guides and published measurements. No result depends on them.

use crate::chip::{Chip, Encoding};
use crate::feature::Feature;
use crate::matrix::{MatrixCore, MatrixProduct};

/// How long a chip's work takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// From one instruction to the next.
    pub issue: u32,
    /// Until a scalar result can be used.
    pub scalar: u32,
    /// Until a vector result can be.
    pub vector: u32,
    /// Until a transcendental's result can be.
    pub transcendental: u32,
    /// From the end of a matrix product until anything but the next product can use it.
    pub after_product: u32,
    /// Whether transcendentals have a pipe of their own.
    pub has_transcendental_pipe: bool,
    /// Whether matrix products have one.
    pub has_matrix_pipe: bool,
    /// Whether f64 arithmetic is as fast as f32.
    pub has_fast_f64: bool,
    /// Of the scalar cache.
    pub scalar_memory: Port,
    /// Of workgroup memory.
    pub lds: Port,
    /// Of global and private memory.
    pub memory: Port,
}

/// The way to one memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    /// How many bytes pass in a cycle.
    pub width: u32,
    /// From the last of them until the access is complete.
    pub latency: u32,
}

impl Chip {
    /// Its machine model.
    pub const fn timing(&self) -> Timing {
        let is_cdna = matches!(self.encoding, Encoding::Gfx9);
        let (issue, scalar, vector, transcendental, after_product) =
            if is_cdna { (4, 4, 4, 16, 12) } else { (1, 2, 5, 10, 4) };
        Timing {
            issue,
            scalar,
            vector,
            transcendental,
            after_product,
            has_transcendental_pipe: !is_cdna,
            has_matrix_pipe: is_cdna,
            has_fast_f64: self.has(Feature::FmacF64),
            scalar_memory: Port { width: 16, latency: 64 },
            lds: Port { width: 128, latency: 68 },
            // Between a hit in L2 and a miss.
            memory: Port { width: 64, latency: 520 },
        }
    }
}

impl MatrixProduct {
    /// For how many cycles it holds its pipe.
    pub const fn cycles(self, chip: &Chip) -> u32 {
        match (self.core, self.factors[0].bits()) {
            (MatrixCore::Mfma, _) => 4 * self.passes(chip) as u32,
            (MatrixCore::RepeatingWmma, 4) => 16,
            (MatrixCore::RepeatingWmma, _) => 32,
            (MatrixCore::Wmma, ..=8) => 8,
            (MatrixCore::Wmma, _) => 16,
        }
    }
}
