//! Floats of eight bits and fewer, and the conversions between them and wider ones.

use std::fmt;

use crate::chip::Chip;
use crate::feature::Feature;
use crate::matrix::MatrixElement;

/// A float format of at most eight bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NarrowFloat {
    /// OCP's fp8. It has no infinity, and all ones are NaN.
    E4M3,
    /// OCP's bf8, the high byte of an f16.
    E5M2,
    /// CDNA3's fp8. It has no infinity, and its one NaN is where -0 would be.
    E4M3Fnuz,
    /// CDNA3's bf8, likewise.
    E5M2Fnuz,
    /// fp6. Like the next two, it has only finite values.
    E2M3,
    /// bf6.
    E3M2,
    /// fp4.
    E2M1,
    /// A scale: a power of two with no sign, or NaN.
    E8M0,
}

use NarrowFloat::*;

impl NarrowFloat {
    /// Every format.
    pub const ALL: [NarrowFloat; 8] = [E4M3, E5M2, E4M3Fnuz, E5M2Fnuz, E2M3, E3M2, E2M1, E8M0];
    /// Those of the `f8f6f4` products, in the order of their codes.
    pub const MIXED: [NarrowFloat; 5] = [E4M3, E5M2, E2M3, E3M2, E2M1];

    /// Its type in MLIR.
    pub const fn name(self) -> &'static str {
        [
            "f8E4M3FN",
            "f8E5M2",
            "f8E4M3FNUZ",
            "f8E5M2FNUZ",
            "f6E2M3FN",
            "f6E3M2FN",
            "f4E2M1FN",
            "f8E8M0FNU",
        ][self as usize]
    }

    /// The format of that name.
    pub fn by_name(name: &str) -> Option<NarrowFloat> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    /// Its word in the names of instructions and intrinsics.
    pub const fn word(self) -> &'static str {
        ["fp8", "bf8", "fp8", "bf8", "fp6", "bf6", "fp4", "e8m0"][self as usize]
    }

    /// The OCP format of that word. See [`Self::on`].
    pub fn by_word(word: &str) -> Option<NarrowFloat> {
        Self::MIXED.into_iter().find(|format| format.word() == word)
    }

    /// What an instruction of `chip` means by the word of this format.
    pub const fn on(self, chip: &Chip) -> NarrowFloat {
        match (self, chip.has(Feature::FnuzFloat8)) {
            (E4M3, true) => E4M3Fnuz,
            (E5M2, true) => E5M2Fnuz,
            _ => self,
        }
    }

    /// Its width.
    pub const fn bits(self) -> u32 {
        [8, 8, 8, 8, 6, 6, 4, 8][self as usize]
    }

    /// The stored bits of its significand.
    pub const fn mantissa_bits(self) -> u32 {
        [3, 2, 3, 2, 3, 2, 1, 0][self as usize]
    }

    /// The exponent field of 1.
    pub const fn bias(self) -> u32 {
        [7, 15, 8, 16, 1, 3, 1, 127][self as usize]
    }

    /// Its sign bit, or 0 if it has none.
    pub const fn sign(self) -> u8 {
        if matches!(self, E8M0) { 0 } else { 1 << (self.bits() - 1) }
    }

    /// Whether it has no -0.
    pub const fn is_fnuz(self) -> bool {
        matches!(self, E4M3Fnuz | E5M2Fnuz)
    }

    /// The code of its largest finite value.
    pub const fn largest(self) -> u8 {
        [0x7e, 0x7b, 0x7f, 0x7f, 0x1f, 0x1f, 0x7, 0xfe][self as usize]
    }

    /// What a positive value becomes that is too large: infinity, or else NaN, or else the largest.
    pub const fn overflow(self) -> u8 {
        self.largest() + (self.bits() == 8) as u8
    }

    /// What a positive NaN becomes.
    pub const fn nan(self) -> u8 {
        if matches!(self, E5M2) { 0x7f } else { self.overflow() }
    }

    /// The value of the low bits of `code`.
    pub fn decode(self, code: u8) -> f64 {
        let code = code & (0xff >> (8 - self.bits()));
        let (magnitude, digits) = (code & !self.sign(), self.mantissa_bits());
        let value = match self {
            _ if self.is_fnuz() && code == self.sign() => return f64::NAN,
            E5M2 if magnitude == self.overflow() => f64::INFINITY,
            _ if magnitude > self.largest() => return f64::NAN,
            E8M0 => 2f64.powi(i32::from(code) - 127),
            _ => {
                let binade = (magnitude >> digits).max(1);
                let units = magnitude - ((binade - 1) << digits);
                f64::from(units) * 2f64.powi(i32::from(binade) - (self.bias() + digits) as i32)
            }
        };
        if code & self.sign() == 0 { value } else { -value }
    }

    /// The code of the value nearest to `value`, and of a tie the even one.
    pub fn encode(self, value: f64) -> u8 {
        self.encode_by(value, f64::round_ties_even)
    }

    /// The code of one of the two neighbours of `value`. The top bits of `seed` are added to those
    /// of an f32 that the format lacks, and the sum is cut off.
    pub fn encode_stochastic(self, value: f64, seed: u32) -> u8 {
        let dropped = 23 - self.mantissa_bits();
        let (steps, noise) = (f64::from(1 << dropped), f64::from(seed >> (32 - dropped)));
        self.encode_by(value, |units| (((units * steps).floor() + noise) / steps).floor())
    }

    fn encode_by(self, value: f64, round: impl Fn(f64) -> f64) -> u8 {
        let (digits, bias) = (self.mantissa_bits() as i32, self.bias() as i32);
        let binade = (value.abs().to_bits() >> 52) as i32 - 1023 + bias;
        let magnitude = match self {
            _ if value.is_nan() => self.nan(),
            E8M0 => (binade + (value.to_bits() >> 51 & 1) as i32).clamp(0, 0xff) as u8,
            _ => {
                let binade = binade.clamp(1, 0xff);
                let units = round(value.abs() * 2f64.powi(bias + digits - binade));
                (units + f64::from((binade - 1) << digits)).min(self.overflow().into()) as u8
            }
        };
        let is_negative = value.is_sign_negative() && (magnitude != 0 || !self.is_fnuz());
        magnitude | if is_negative { self.sign() } else { 0 }
    }
}

impl fmt::Display for NarrowFloat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Which way a [`Recode`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// From the narrow format, and times the scale.
    Widen,
    /// Over the scale, and to the nearest narrow value.
    Nearest,
    /// The same to either neighbour, by a seed. Each further value takes [`next_seed`] of the last.
    Stochastic,
}

/// The step of `v_prng_b32`.
pub const fn next_seed(seed: u32) -> u32 {
    seed << 1 ^ if seed >> 31 == 1 { 197 } else { 0 }
}

/// A conversion between packed narrow floats and wide ones, in the shape of an instruction.
///
/// Its operands are the values, then a seed if it is stochastic, then an f32 if it is scaled, whose
/// exponent field is the scale. Narrow values that do not fill a dword are one *field* of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Recode {
    /// Which way it goes.
    pub way: Way,
    /// How many values it converts: 1, 2 or 32.
    pub count: u8,
    /// The narrow format, which is not `E8M0`.
    pub narrow: NarrowFloat,
    /// `F16`, `Bf16` or `F32`.
    pub wide: MatrixElement,
    /// Whether it takes a scale.
    pub is_scaled: bool,
}

impl Recode {
    /// Whether its results are narrow.
    pub const fn narrows(self) -> bool {
        !matches!(self.way, Way::Widen)
    }

    /// The bits that its narrow values take.
    pub const fn narrow_bits(self) -> u32 {
        self.count as u32 * self.narrow.bits()
    }

    /// How many fields a dword has for them. It is 1 if they take several dwords.
    pub const fn fields(self) -> u32 {
        32u32.div_ceil(self.narrow_bits())
    }

    /// Whether it writes one field of its result, and keeps the others.
    pub const fn inserts(self) -> bool {
        self.narrows() && self.fields() > 1
    }

    /// The dwords of the values that it reads, and of those that it writes.
    pub const fn dwords(self) -> [u32; 2] {
        let narrow = self.narrow_bits().div_ceil(32);
        let wide = (self.count as u32 * self.wide.bits()).div_ceil(32);
        if self.narrows() { [wide, narrow] } else { [narrow, wide] }
    }

    /// Among how many operands the instruction deals out the dwords that it reads, in turn.
    pub const fn value_operands(self) -> usize {
        1 + matches!((self.way, self.wide), (Way::Nearest, MatrixElement::F32)) as usize
    }

    /// How many operands follow those: the seed and the scale.
    pub const fn other_operands(self) -> usize {
        matches!(self.way, Way::Stochastic) as usize + self.is_scaled as usize
    }

    /// Whether an intrinsic has this shape, for OCP's formats.
    const fn has_intrinsic(self) -> bool {
        let is_single = matches!(self.wide, MatrixElement::F32);
        match (self.narrow.bits(), self.way, self.count) {
            (6, _, count) => self.is_scaled && count == 32,
            (4, _, count) => self.is_scaled && count == 2,
            (_, Way::Widen, 1) if matches!(self.wide, MatrixElement::Bf16) => false,
            (_, Way::Widen, 1 | 2) | (_, Way::Nearest, 2) | (_, Way::Stochastic, 1) => {
                self.is_scaled || is_single
            }
            _ => false,
        }
    }

    /// The name of its intrinsic, such as `cvt.scalef32.pk.fp8.f32`.
    pub fn intrinsic(self) -> String {
        let scale = if self.is_scaled { "scalef32." } else { "" };
        let rounding = if self.way == Way::Stochastic { "sr." } else { "" };
        let count = match (self.count, self.value_operands()) {
            (1, _) => "",
            (2, _) => "pk.",
            (_, 1) => "pk32.",
            _ => "2xpk16.",
        };
        let (narrow, wide) = (self.narrow.word(), self.wide.word());
        let [to, from] = if self.narrows() { [narrow, wide] } else { [wide, narrow] };
        format!("cvt.{scale}{rounding}{count}{to}.{from}")
    }

    /// The conversion whose intrinsic has that name, with OCP's formats.
    pub fn by_intrinsic(name: &str) -> Option<Recode> {
        let words: Vec<&str> = name.strip_prefix("cvt.")?.split('.').collect();
        let [ref options @ .., to, from] = words[..] else { return None };
        let has = |word| options.contains(&word);
        let (way, narrow, wide) = match NarrowFloat::by_word(from) {
            Some(narrow) => (Way::Widen, narrow, to),
            None if has("sr") => (Way::Stochastic, NarrowFloat::by_word(to)?, from),
            None => (Way::Nearest, NarrowFloat::by_word(to)?, from),
        };
        let floats = [MatrixElement::F16, MatrixElement::Bf16, MatrixElement::F32];
        let wide = floats.into_iter().find(|float| float.word() == wide)?;
        let count = if narrow.bits() == 6 { 32 } else { 1 + u8::from(has("pk")) };
        let recode = Recode { way, count, narrow, wide, is_scaled: has("scalef32") };
        (recode.has_intrinsic() && recode.intrinsic() == name).then_some(recode)
    }
}

impl fmt::Display for Recode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Recode { narrow, wide, .. } = self;
        match self.way {
            Way::Widen => write!(f, "conversion from {narrow} to {wide}"),
            Way::Nearest => write!(f, "conversion from {wide} to {narrow}"),
            Way::Stochastic => write!(f, "stochastic conversion from {wide} to {narrow}"),
        }
    }
}

/// How a device does a [`Recode`]. Each way gives the same values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecodePlan {
    /// One instruction.
    Native,
    /// Arithmetic applies the scale, and the instruction for f32 does the rest.
    ThroughF32,
    /// Arithmetic alone.
    Software,
}

impl Chip {
    /// How it does `recode`.
    pub fn plan_recode(&self, recode: Recode) -> RecodePlan {
        let has_format = self.has(Feature::Float8)
            && recode.narrow.is_fnuz() == self.has(Feature::FnuzFloat8)
            && (recode.narrow.bits() == 8 || self.has(Feature::ScaledConversions));
        let has_shape =
            recode.has_intrinsic() && (!recode.is_scaled || self.has(Feature::ScaledConversions));
        let in_f32 = Recode { wide: MatrixElement::F32, is_scaled: false, ..recode };
        match has_format {
            true if has_shape => RecodePlan::Native,
            true if in_f32.has_intrinsic() => RecodePlan::ThroughF32,
            _ => RecodePlan::Software,
        }
    }
}
