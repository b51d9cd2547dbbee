//! A small seeded generator, so that a test that explores is the same test on every run.

use std::time::{Instant, UNIX_EPOCH};

/// SplitMix64.
#[derive(Clone, Debug)]
pub struct Random(u64);

/// The generators for the rounds of a fuzzing test: always the same `usual` ones, or with
/// `WAVELIFT_FUZZ_SECONDS` as many new ones as fit in that time.
pub fn fuzz_rounds(usual: u64) -> impl Iterator<Item = Random> {
    let seconds = std::env::var("WAVELIFT_FUZZ_SECONDS")
        .ok()
        .map(|text| text.parse::<u64>().expect("seconds"));
    let clock = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let (first, start) = (if seconds.is_some() { clock << 32 } else { 0 }, Instant::now());
    let goes_on = move |&round: &u64| {
        seconds.map_or(round < usual, |limit| start.elapsed().as_secs() < limit)
    };
    (0..).take_while(goes_on).map(move |round| Random::new(Random::new(first + round).bits()))
}

impl Random {
    /// The sequence that `seed` names.
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    /// The next 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number from 0 up to, but not including, `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    /// Heads or tails.
    pub fn flip(&mut self) -> bool {
        self.bits() & 1 != 0
    }

    /// One of `items`.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}
