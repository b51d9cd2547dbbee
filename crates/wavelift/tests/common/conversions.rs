//! Kernels that convert each narrow float to and from each wide one, with the values to expect.

use wavelift_runtime::{Array, Case, Element};
use wavelift_target::NarrowFloat::{self, E8M0};

const BLOCK: usize = 64;

pub struct Conversion {
    source: String,
    pub case: Case,
}

#[derive(Clone, Copy)]
struct Shape {
    narrow: NarrowFloat,
    wide: Element,
    widens: bool,
    /// The values of each thread, and how many of those share a scale. That is 0 if there is none.
    count: usize,
    run: usize,
}

/// Every value of the format, the middle of each gap, and the wide floats on both sides of those.
fn edges(narrow: NarrowFloat, wide: Element) -> Vec<u64> {
    let mut values: Vec<f64> = (0..=narrow.largest()).map(|code| narrow.decode(code)).collect();
    values.push(2.0 * values[values.len() - 1] - values[values.len() - 2]);
    let middles = values.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    let bits = |value| wide.float_bits(value).unwrap();
    let near =
        middles.chain(values.iter().copied()).map(bits).flat_map(|it| [it.max(1) - 1, it, it + 1]);
    let others = [1e-30, 1e30, f64::INFINITY, f64::NAN].map(bits);
    near.chain(others).flat_map(|it| [it, it | 1 << (8 * wide.size() - 1)]).collect()
}

impl Shape {
    fn name(self) -> String {
        let way = if self.widens { "from" } else { "to" };
        format!("{way}_{}_{}_{}_{}", self.narrow, self.wide.name(), self.count, self.run)
    }

    /// The element of an array of narrow values. Those of fewer than eight bits share bytes.
    fn stored(self) -> Element {
        Element::ALL.into_iter().find(|it| it.name() == self.narrow.name()).unwrap_or(Element::I8)
    }

    fn packed(self, codes: &[u64]) -> Array {
        let width = self.narrow.bits() as usize;
        let bit = |at: usize| codes[at / width] >> (at % width) & 1;
        let byte = |n: usize| (0..8).map(|at| bit(8 * n + at) << at).sum();
        Array::from_bits(self.stored(), (0..codes.len() * width / 8).map(byte))
    }

    fn source(self, threads: usize) -> String {
        let Shape { narrow, count, run, .. } = self;
        let (bytes, scales) =
            (count * narrow.bits() as usize / 8, count / if run == 0 { count } else { run });
        let [stored, wide] = [self.stored(), self.wide].map(Element::name);
        let types = |length: usize, element: &str| {
            [format!("memref<{threads}x{length}x{element}>"), format!("vector<{length}x{element}>")]
        };
        let ([codes, packed], [floats, many]) = (types(bytes, stored), types(count, wide));
        let ([scale_list, own], [_, each]) =
            (types(scales, E8M0.name()), types(count, E8M0.name()));
        let (few, mask) = (
            format!("vector<{count}x{narrow}>"),
            Vec::from_iter((0..count).map(|i| i * scales / count)),
        );
        let convert = |name: &str, from: &str, to: &str| match run {
            0 => format!("%y = arith.{name} %x : {from} to {to}"),
            _ => format!(
                "%own = vector.load %scales[%i, %c0] : {scale_list}, {own}
                 %scale = vector.shuffle %own, %own {mask:?} : {own}, {own}
                 %y = arith.scaling_{name} %x, %scale : {from}, {each} to {to}"
            ),
        };
        let body = match self.widens {
            true => format!(
                "%packed = vector.load %codes[%i, %c0] : {codes}, {packed}
                 %x = vector.bitcast %packed : {packed} to {few}
                 {}
                 vector.store %y, %floats[%i, %c0] : {floats}, {many}",
                convert("extf", &few, &many)
            ),
            false => format!(
                "%x = vector.load %floats[%i, %c0] : {floats}, {many}
                 {}
                 %packed = vector.bitcast %y : {few} to {packed}
                 vector.store %packed, %codes[%i, %c0] : {codes}, {packed}",
                convert("truncf", &many, &few)
            ),
        };
        format!(
            "gpu.func @{}(%scales: {scale_list}, %codes: {codes}, %floats: {floats}) kernel {{
               %i = gpu.global_id x
               %c0 = arith.constant 0 : index
               {body}
               gpu.return
             }}\n",
            self.name()
        )
    }

    /// The bits of each value that it is given, and of its scale.
    fn inputs(self, is_exhaustive: bool) -> Vec<(u64, u8)> {
        let scales: Vec<u8> = match (self.run, is_exhaustive && self.widens) {
            (0, _) => vec![127],
            (_, true) => (0..=255).collect(),
            (_, false) => vec![0, 1, 110, 127, 130, 254, 255],
        };
        let with_scale = |scale: u8| {
            let moved = |bits| {
                let factor = if scale == 255 { 1.0 } else { E8M0.decode(scale) };
                self.wide.float_bits(self.wide.float_value(bits).unwrap() * factor).unwrap()
            };
            let values: Vec<u64> = match self.wide.size() {
                _ if self.widens => (0..1 << self.narrow.bits()).collect(),
                2 if is_exhaustive && self.run == 0 => (0..1 << 16).collect(),
                _ => edges(self.narrow, self.wide).into_iter().map(moved).collect(),
            };
            let length = values.len().next_multiple_of(self.count);
            values.into_iter().cycle().take(length).map(move |bits| (bits, scale))
        };
        let mut inputs: Vec<_> = scales.into_iter().flat_map(with_scale).collect();
        if self.run == 1 {
            // Neighbours get different scales.
            inputs.sort_by_key(|&(bits, _)| bits.count_ones());
        }
        inputs.resize(inputs.len().next_multiple_of(BLOCK * self.count), (0, 127));
        inputs
    }

    fn expected(self, (bits, scale): (u64, u8)) -> u64 {
        let (Shape { narrow, wide, .. }, scale) = (self, E8M0.decode(scale));
        if self.widens {
            return wide.float_bits(narrow.decode(bits as u8) * scale).unwrap();
        }
        let value = wide.float_value(bits).unwrap();
        match narrow {
            E8M0 if value.is_finite() => {
                (1..255).filter(|&code| E8M0.decode(code) <= value.abs()).count() as u64
            }
            _ => narrow.encode((value / scale).copysign(value)).into(),
        }
    }

    fn conversion(self, is_exhaustive: bool) -> Conversion {
        let inputs = self.inputs(is_exhaustive);
        let (threads, step) =
            (inputs.len() / self.count, if self.run == 0 { self.count } else { self.run });
        let scales = inputs.iter().step_by(step).map(|&(_, scale)| scale.into());
        let case = Case::new(&self.name(), [(threads / BLOCK) as u32, 1, 1], [BLOCK as u32, 1, 1])
            .buffer(Array::from_bits(Element::F8E8M0Fnu, scales));
        let given: Vec<u64> = inputs.iter().map(|&(bits, _)| bits).collect();
        let expected: Vec<u64> = inputs.iter().map(|&input| self.expected(input)).collect();
        let (blank, floats) = (vec![1; inputs.len()], |bits| Array::from_bits(self.wide, bits));
        let case = match self.widens {
            true => case.buffer(self.packed(&given)).checked(floats(blank), floats(expected)),
            false => {
                case.checked(self.packed(&blank), self.packed(&expected)).buffer(floats(given))
            }
        };
        Conversion { source: self.source(threads), case }
    }
}

/// The exhaustive ones narrow every 16-bit float, and widen each value by every scale.
pub fn conversions(is_exhaustive: bool) -> Vec<Conversion> {
    let mut all = Vec::new();
    for narrow in NarrowFloat::ALL {
        // The fewest values that fill bytes, and what the instructions work best on.
        let (fewest, most) = match narrow.bits() {
            8 => (1, 4),
            6 => (4, 32),
            _ => (2, 8),
        };
        let forms = [(most, 0), (most, most), (fewest, 0), (4, 1)];
        for wide in [Element::F16, Element::Bf16, Element::F32, Element::F64] {
            for (&(count, run), widens) in
                forms.iter().flat_map(|form| [(form, false), (form, true)])
            {
                let has_more = count == most
                    && if widens { run == most } else { run == 0 && wide.size() == 2 };
                if (has_more || !is_exhaustive) && (run == 0 || narrow != E8M0) {
                    all.push(Shape { narrow, wide, widens, count, run }.conversion(is_exhaustive));
                }
            }
        }
    }
    all
}

pub fn module(conversions: &[Conversion]) -> String {
    let kernels: String = conversions.iter().map(|conversion| &*conversion.source).collect();
    format!("gpu.module @kernels {{\n{kernels}}}\n")
}
