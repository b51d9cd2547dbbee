//! How long the addresses of one instruction hold LDS, and the way to memory.

use wavelift_isa::Access;

use super::figures::{BANK_BYTES, Figures, LINE_BYTES};
use crate::execute::{Place, Request};

/// LDS serves the lanes in phases, each of as many lanes as the banks have room for. A phase takes
/// a cycle for each address in its fullest bank. Only an atomic pays for equal addresses.
pub(super) fn lds_cycles(figures: &Figures, access: Access, requests: &[Request]) -> u8 {
    // An access is taken to be aligned, so its first bank stands for all that it covers.
    let width = u32::from(access.bytes).next_power_of_two().max(BANK_BYTES);
    let lanes_in_phase = figures.banks * BANK_BYTES / width;
    let phase_of = |lane: u32| match width {
        16 if access.is_load() => lane / 32 * 4 + figures.wide_read_phases[lane as usize % 32 / 4],
        _ => lane / lanes_in_phase,
    };
    let touch = |request: &Request| {
        let Place::Lds(offset) = request.place else { return None };
        let (phase, element) = (phase_of(request.lane as u32), offset / width);
        Some(((request.part, phase), element % lanes_in_phase, element))
    };
    let mut touches: Vec<_> = requests.iter().filter_map(touch).collect();
    touches.sort_unstable();
    if !access.is_atomic() {
        touches.dedup();
    }
    let phases = touches.chunk_by(|a, b| a.0 == b.0);
    let fullest =
        phases.filter_map(|phase| phase.chunk_by(|a, b| a.1 == b.1).map(<[_]>::len).max());
    fullest.sum::<usize>() as u8
}

/// A cycle for each line that the lanes touch, and no fewer than their bytes need. The lanes of
/// scratch are interleaved, so they fill their lines. Those of an atomic go one by one.
pub(super) fn memory_cycles(access: Access, requests: &[Request]) -> u8 {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for request in requests {
        match request.place {
            Place::Lds(_) => continue,
            Place::Global(address) => lines.push(address / LINE_BYTES),
            Place::Scratch(_) => {}
        }
        bytes += request.bytes as u64;
    }
    if !access.is_atomic() {
        lines.sort_unstable();
        lines.dedup();
    }
    bytes.div_ceil(LINE_BYTES).max(lines.len() as u64) as u8
}
