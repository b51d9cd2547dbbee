//! Arithmetic on plain arrays of lanes, with no knowledge of registers.
//!
//! An instruction's meaning is a small function of one lane. This file applies it to a wave, and
//! adds what all instructions of a kind share: extension, rounding, flushing, clamping and carries.

mod arithmetic;
mod division;
mod float;
mod format;
mod integer;
pub(crate) mod narrow;

use wavelift_isa::{Comparison, Domain, Inst, Op, OutputScale, Type};

pub(crate) use arithmetic::Floats;
pub(crate) use format::{Format, Mode};
pub(crate) use integer::{field, position, signed_field};

/// One value for each lane of the widest wave.
pub(crate) type Lanes = [u64; 64];

/// The numbers of the lanes in `mask`, lowest first.
#[inline]
pub(crate) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// What an instruction computes in one lane. A missing source is 0, and a lane mask is 0 or 1.
#[derive(Clone, Copy, Debug)]
enum Function {
    Bits(fn(u32, u32, u32) -> u32),
    Wide(fn(u64, u64, u64) -> u64),
    /// The exact result of zero-extended sources, from which carry and saturation follow.
    Unsigned(fn(i128, i128, i128) -> i128),
    /// The same for sign-extended sources.
    Signed(fn(i128, i128, i128) -> i128),
    /// An integer source is signed.
    Float(fn(Floats, f64, f64, f64) -> f64),
    FromInteger(fn(u32) -> f64),
    ToInteger(fn(f64, f64) -> u32),
    Compare(Comparison),
    Test(fn(u64, u64) -> bool),
    DivScale,
    DivFmas,
    Custom(fn(Context, u32, u32, u32) -> u32),
}

/// What a [`Function::Custom`] may look at.
#[derive(Clone, Copy)]
struct Context<'a> {
    inst: &'a Inst,
    mode: Mode,
    lane: usize,
}

/// The inputs of one instruction, with all source modifiers applied.
pub(crate) struct Sources {
    pub values: [Lanes; 3],
    /// The fourth source, a lane mask.
    pub flags: u64,
    /// The lanes to compute.
    pub enabled: u64,
}

/// The outputs of one instruction. Bits beyond the result's type are unspecified.
pub(crate) struct Results {
    pub values: Lanes,
    /// The outcome of a comparison, or the carry.
    pub flags: u64,
}

/// An instruction's function and the types that it works on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    function: Function,
    pub dst: Type,
    pub src: [Type; 3],
    /// How many of those sources it has.
    pub arity: usize,
}

/// The width of a type of up to 64 bits.
pub(crate) fn width(ty: Type) -> u32 {
    match ty {
        Type::B16 | Type::F16 | Type::Bf16 => 16,
        Type::B64 | Type::I64 | Type::F64 | Type::PkF32 | Type::Mask => 64,
        _ => 32,
    }
}

fn sign_extend(bits: u64, ty: Type) -> i64 {
    let spare = 64 - width(ty);
    (bits << spare) as i64 >> spare
}

impl Operation {
    /// The operation of `op`, if it works lane by lane on single values.
    pub fn of(op: Op) -> Option<Operation> {
        let info = op.info();
        let function = (info.comparison.map(Function::Compare))
            .or_else(|| integer::function(op))
            .or_else(|| float::function(op))?;
        let dst = info.dst[0].map_or(Type::Mask, |slot| slot.ty);
        let src = [0, 1, 2].map(|i| info.src[i].map_or(Type::B32, |slot| slot.ty));
        Some(Operation { function, dst, src, arity: info.src[..3].iter().flatten().count() })
    }

    fn reads_floats(&self) -> bool {
        use Function::*;
        match self.function {
            Compare(comparison) => comparison.domain == Domain::Float,
            function => matches!(function, Float(_) | ToInteger(_) | DivScale | DivFmas),
        }
    }

    pub fn apply(&self, inst: &Inst, mode: Mode, seed: u64, sources: &Sources) -> Results {
        let mut results = Results { values: [0; 64], flags: 0 };
        let [a, b, c] = &sources.values;
        let mut numbers = [[0.0; 64]; 3];
        if self.reads_floats() {
            let count = 64 - sources.enabled.leading_zeros() as usize;
            for (i, numbers) in numbers[..self.arity].iter_mut().enumerate() {
                read_floats(&sources.values[i][..count], self.src[i], mode, numbers);
            }
        }
        let float = |i: usize, lane: usize| numbers[i][lane];
        let floats = Floats { format: Format::of(self.dst).unwrap_or(Format::F32), mode, seed };
        let is_plain =
            floats.format == Format::F32 && mode.is_ieee_for_f32() && !inst.modifiers.clamp;
        let finish = |x: f64, inputs: &[f64]| match is_plain && !x.is_nan() {
            true => (x as f32).to_bits().into(),
            false => finish_float(x, inputs, floats, inst),
        };

        macro_rules! each {
            (|$lane:ident| $value:expr) => {
                for $lane in lanes(sources.enabled) {
                    results.values[$lane] = $value;
                }
            };
        }
        match self.function {
            Function::Bits(f) => each!(|i| f(a[i] as u32, b[i] as u32, c[i] as u32).into()),
            Function::Wide(f) => each!(|i| f(a[i], b[i], c[i])),
            Function::Unsigned(f) => each!(|i| {
                let exact = f(a[i].into(), b[i].into(), c[i].into());
                let most = (1 << width(self.dst)) - 1;
                results.flags |= u64::from(!(0..=most).contains(&exact)) << i;
                (if inst.modifiers.clamp { exact.clamp(0, most) } else { exact }) as u64
            }),
            Function::Signed(f) => each!(|i| {
                let signed = |n: usize| sign_extend(sources.values[n][i], self.src[n]).into();
                let exact = f(signed(0), signed(1), signed(2));
                let most = (1 << (width(self.dst) - 1)) - 1;
                results.flags |= u64::from(exact < 0) << i;
                (if inst.modifiers.clamp { exact.clamp(-most - 1, most) } else { exact }) as u64
            }),
            Function::Float(f) => each!(|i| {
                let inputs = [float(0, i), float(1, i), float(2, i)];
                finish(f(floats, inputs[0], inputs[1], inputs[2]), &inputs)
            }),
            Function::FromInteger(f) => each!(|i| finish(f(a[i] as u32), &[])),
            Function::ToInteger(f) => each!(|i| f(float(0, i), float(1, i)).into()),
            Function::DivScale => each!(|i| {
                let (value, scaled) = floats.div_scale(float(0, i), float(1, i), float(2, i));
                results.flags |= u64::from(scaled) << i;
                finish(value, &[])
            }),
            Function::DivFmas => each!(|i| {
                let scaled = sources.flags >> i & 1 != 0;
                finish(floats.div_fmas(float(0, i), float(1, i), float(2, i), scaled), &[])
            }),
            Function::Custom(f) => each!(|lane| {
                let context = Context { inst, mode, lane };
                f(context, a[lane] as u32, b[lane] as u32, c[lane] as u32).into()
            }),
            Function::Test(f) => {
                lanes(sources.enabled).for_each(|i| results.flags |= u64::from(f(a[i], b[i])) << i);
            }
            Function::Compare(Comparison { condition, domain }) => {
                for i in lanes(sources.enabled) {
                    let signed = |bits| sign_extend(bits, self.src[0]);
                    let ordering = match domain {
                        Domain::Unsigned => Some(a[i].cmp(&b[i])),
                        Domain::Signed => Some(signed(a[i]).cmp(&signed(b[i]))),
                        Domain::Float => float(0, i).partial_cmp(&float(1, i)),
                    };
                    results.flags |= u64::from(condition.holds(ordering)) << i;
                }
            }
        }
        results
    }
}

/// The values that a float instruction reads from one source.
fn read_floats(lanes: &[u64], ty: Type, mode: Mode, numbers: &mut [f64]) {
    let pairs = numbers.iter_mut().zip(lanes);
    match Format::of(ty) {
        // The usual case gets a loop of its own, with the format and the mode decided.
        Some(Format::F32) if mode.is_ieee_for_f32() => {
            pairs.for_each(|(number, &bits)| *number = Format::F32.widen(bits));
        }
        Some(format) => pairs.for_each(|(number, &bits)| *number = mode.read(format, bits)),
        None => pairs.for_each(|(number, &bits)| *number = sign_extend(bits, ty) as f64),
    }
}

/// Applies the output modifiers, and rounds.
fn finish_float(mut x: f64, inputs: &[f64], floats: Floats, inst: &Inst) -> u64 {
    let Floats { format, mode, .. } = floats;
    if x.is_nan() {
        // Hosts differ in the NaN that they make, and a run must be the same on all of them.
        x = inputs.iter().copied().find(|x| x.is_nan()).unwrap_or(f64::NAN);
    }
    // Hardware ignores the output scale in the modes that IEEE 754 needs.
    let scale = inst.modifiers.omod;
    if scale != OutputScale::None
        && mode.flushes_results(format)
        && !mode.has(Mode::HONOURS_SIGNALLING)
    {
        x = floats.round(x) * [1.0, 2.0, 4.0, 0.5][scale as usize] + 0.0;
    }
    mode.write(format, if inst.modifiers.clamp { clamp(x, mode) } else { x })
}

fn clamp(x: f64, mode: Mode) -> f64 {
    if x.is_nan() && mode.has(Mode::CLAMPS_NAN) { 0.0 } else { x.clamp(0.0, 1.0) + 0.0 }
}
