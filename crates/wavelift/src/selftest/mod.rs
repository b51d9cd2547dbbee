//! The built-in cases. Their inputs and expected values are computed here, on the host.

use wavelift_runtime::{self as runtime, Array, Element};

use crate::Case;

const THREADS: usize = 256;

/// A kernel, the type of its output, and element `i` of that given the input words.
type Row = (&'static str, Element, fn(usize, &[u32]) -> u32);

const ROWS: [Row; 12] = [
    ("thread_ids", Element::I32, |i, words| words[i].wrapping_add(2)),
    ("barrier", Element::I32, |i, words| words[i ^ 127]),
    ("divergent_loop", Element::I32, |i, words| words[i].count_ones()),
    ("private_memory", Element::I32, |i, words| words[i].wrapping_mul(words[i] % 64)),
    ("shuffle", Element::I32, |i, words| words[i ^ 1]),
    ("integer_division", Element::I32, |i, words| words[i] / (i as u32 + 3)),
    ("float_division", Element::I32, |i, words| {
        (f32::MIN_POSITIVE / (words[i] as f32).sqrt()).to_bits()
    }),
    ("ieee_maximum", Element::I32, |i, words| match words[i] & 3 {
        0 => words[i],
        low => (low >= 2).into(),
    }),
    ("buffer_bounds", Element::I32, |i, words| {
        words.get(words[i] as usize & 511).map_or(0, |&word| word)
    }),
    ("integer_atomics", Element::I32, |i, words| match i {
        0 => words.iter().fold(0, |sum, &word| word.wrapping_add(sum)),
        1 => words.iter().fold(0, |max, &word| word.max(max)),
        _ => 0,
    }),
    ("float_atomics", Element::F32, |i, words| {
        let values = words.iter().map(|&word| f32::from(word as u8));
        match i {
            0 => values.sum::<f32>().to_bits(),
            1 => values.fold(0.0, f32::max).to_bits(),
            _ => 0,
        }
    }),
    ("byte_atomics", Element::I8, |i, words| {
        let own = words.iter().enumerate().filter(|(thread, _)| thread % 7 == i);
        own.fold(0, |sum, (_, &word)| word.wrapping_add(sum)) & 0xff
    }),
];

impl Case {
    /// The MLIR text of the kernels that [`Case::built_in`] runs.
    pub const BUILT_IN_SOURCE: &str = include_str!("kernels.mlir");

    /// Small cases that each lean on one part of the hardware, and suit any device.
    ///
    /// ```
    /// use wavelift::{Case, Compiler, Device};
    ///
    /// let device: Device = "sim:gfx1100".parse()?;
    /// let compiled = Compiler::new(device.target()).compile(Case::BUILT_IN_SOURCE)?;
    /// for case in Case::built_in() {
    ///     assert!(case.run(compiled.code_object(), device)?.passed());
    /// }
    /// # Ok::<(), wavelift::Error>(())
    /// ```
    pub fn built_in() -> impl Iterator<Item = Case> {
        let scramble =
            |i: u32| (i + 1).wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b);
        let words: Vec<u32> = (0..THREADS as u32).map(scramble).collect();
        ROWS.into_iter().map(move |(kernel, element, expected)| {
            let (grid, block) =
                if kernel == ROWS[0].0 { ([2; 3], [4, 4, 2]) } else { ([2, 1, 1], [128, 1, 1]) };
            let array = |element, value: &dyn Fn(usize) -> u32| {
                Array::from_bits(element, (0..THREADS).map(|i| value(i).into()))
            };
            let case =
                runtime::Case::new(kernel, grid, block).buffer(array(Element::I32, &|i| words[i]));
            Case::from_runtime(
                case.checked(array(element, &|_| 0), array(element, &|i| expected(i, &words))),
            )
        })
    }
}
