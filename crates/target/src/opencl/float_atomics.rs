//! The dispatch of `--float-atomics`: native or a loop, and in the kernel or in a library.

use std::fmt;

use super::Capabilities;
use crate::{AtomicKind, AtomicType, FloatAtomics};

/// Whether a library can be linked to the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linking {
    /// There is no device, so the module must be self-contained.
    NoDevice,
    /// As far as anyone knows, it can.
    Works,
    /// `clLinkProgram` has failed on this device.
    Failed,
}

/// Everything besides the kernel that decides what module it becomes.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// What the kernel may rely on.
    pub device: &'a Capabilities,
    /// What the user asked for.
    pub float_atomics: FloatAtomics,
    /// Whether a library can be linked.
    pub linking: Linking,
    /// Whether an f64 minimum or maximum may be native. Only a benchmark of it wants that.
    pub native_f64_min_max: bool,
}

/// What does the work of an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    /// The operation of `cl_ext_float_atomics`.
    Native,
    /// A compare-and-swap loop.
    Loop(LoopReason),
}

/// What a float atomic becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatAtomicPlan {
    /// A call of a function. With a device, that is linked in from a library.
    Call(Body),
    /// A compare-and-swap loop in the kernel itself.
    Inline(LoopReason),
    /// An error, since `native` was asked of a device that lacks it.
    Refuse(LoopReason),
}

/// Why a float atomic is a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoopReason {
    /// The extension has no such operation.
    NoOperation,
    /// Only f32 and f64 are dispatched.
    Narrow,
    /// The native operations ignore a NaN, which this kind must keep.
    PropagatesNan,
    /// Drivers that report an f64 minimum or maximum run a loop for it.
    NoGain,
    /// The device lacks the extension.
    NoExtension,
    /// The device does not report the operation in both memories.
    NotReported {
        /// Whether it does in global memory.
        global: bool,
        /// Whether it does in local memory.
        local: bool,
    },
    /// `--float-atomics` asked for loops.
    Requested,
    /// `auto` has no device to ask.
    NoDevice,
    /// No library can be linked.
    LinkFailed,
}

impl LoopReason {
    /// What would remove this reason, if anything would.
    pub const fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::NoOperation | Self::NoGain | Self::LinkFailed => return None,
            Self::Narrow => "an f32 element could be native",
            Self::PropagatesNan => "`minnumf` or `maxnumf` could be native, if NaN cannot occur",
            Self::NoExtension | Self::NotReported { .. } => {
                "`wavelift devices` shows the float atomics of each device"
            }
            Self::Requested => "`--float-atomics=auto` would allow it, on a device that has it",
            Self::NoDevice => "`--float-atomics=native` would use `cl_ext_float_atomics`",
        })
    }
}

/// The end of a sentence that starts "this atomic is a loop because".
impl fmt::Display for LoopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoOperation => "`cl_ext_float_atomics` has no such operation",
            Self::Narrow => "only f32 and f64 atomics are ever native",
            Self::PropagatesNan => "the native operations ignore a NaN, which it must keep",
            Self::NoGain => "a native f64 minimum or maximum is no faster than a loop",
            Self::NoExtension => "the device lacks `cl_ext_float_atomics`",
            Self::NotReported { global: true, .. } => {
                "the device's `cl_ext_float_atomics` has it in global memory but not in local memory"
            }
            Self::NotReported { local: true, .. } => {
                "the device's `cl_ext_float_atomics` has it in local memory but not in global memory"
            }
            Self::NotReported { .. } => "the device's `cl_ext_float_atomics` does not have it",
            Self::Requested => "`--float-atomics` asks for loops",
            Self::NoDevice => "`compile` has no device to ask",
            Self::LinkFailed => "`clLinkProgram` failed on this device",
        })
    }
}

impl<'a> Settings<'a> {
    /// The defaults for a device.
    pub fn new(device: &'a Capabilities, linking: Linking) -> Settings<'a> {
        let float_atomics = FloatAtomics::default();
        Settings { device, float_atomics, linking, native_f64_min_max: false }
    }

    /// The code for an atomic that computes with floats. It is the same in global and local memory.
    pub fn plan_float_atomic(&self, kind: AtomicKind, ty: AtomicType) -> FloatAtomicPlan {
        use FloatAtomicPlan::*;
        if !matches!(ty, AtomicType::F32 | AtomicType::F64) {
            return Inline(LoopReason::Narrow);
        }
        let (never, lacking) = (self.never_native(kind, ty), self.lacking(kind, ty));
        match (self.float_atomics, self.linking, lacking) {
            (FloatAtomics::Native, _, Some(reason))
                if never.is_none() || reason == LoopReason::NoExtension =>
            {
                Refuse(reason)
            }
            (FloatAtomics::Inline, ..) => Inline(never.unwrap_or(LoopReason::Requested)),
            (_, Linking::Failed, _) => Inline(LoopReason::LinkFailed),
            (FloatAtomics::Auto, Linking::NoDevice, _) => {
                Inline(never.unwrap_or(LoopReason::NoDevice))
            }
            (FloatAtomics::Emulated, ..) => {
                Call(Body::Loop(never.unwrap_or(LoopReason::Requested)))
            }
            _ => Call(never.or(lacking).map_or(Body::Native, Body::Loop)),
        }
    }

    /// Why this atomic is a loop on every device.
    fn never_native(&self, kind: AtomicKind, ty: AtomicType) -> Option<LoopReason> {
        match kind {
            AtomicKind::Add => None,
            AtomicKind::MinNum | AtomicKind::MaxNum => {
                (ty == AtomicType::F64 && !self.native_f64_min_max).then_some(LoopReason::NoGain)
            }
            AtomicKind::Minimum | AtomicKind::Maximum => Some(LoopReason::PropagatesNan),
            _ => Some(LoopReason::NoOperation),
        }
    }

    /// Why it is a loop on this one.
    fn lacking(&self, kind: AtomicKind, ty: AtomicType) -> Option<LoopReason> {
        match self.device.float_atomic_bits(ty).map(|bits| bits.reports(kind)) {
            None => Some(LoopReason::NoExtension),
            Some((true, true)) => None,
            Some((global, local)) => Some(LoopReason::NotReported { global, local }),
        }
    }
}

#[cfg(test)]
mod tests {
    use AtomicKind::*;
    use AtomicType::*;
    use FloatAtomicPlan::*;

    use super::*;
    use crate::opencl::FloatAtomicBits;

    fn plan(
        bits: Option<[u64; 2]>,
        float_atomics: FloatAtomics,
        linking: Linking,
        (kind, ty): (AtomicKind, AtomicType),
    ) -> FloatAtomicPlan {
        let bits = bits.map(|[single, double]| [single, double, 0x7_0007].map(FloatAtomicBits));
        let device = Capabilities { float_atomics: bits, ..Capabilities::ASSUMED };
        Settings { float_atomics, ..Settings::new(&device, linking) }.plan_float_atomic(kind, ty)
    }

    #[test]
    fn each_combination_of_bits() {
        let combinations = || (0..64).map(|six: u64| six & 7 | (six >> 3) << 16);
        for bits in combinations().flat_map(|single| combinations().map(move |d| [single, d])) {
            let [single, double] = bits;
            for (atomic, has) in [
                ((Add, F32), Some(single & 0x2_0002 == 0x2_0002)),
                ((MinNum, F32), Some(single & 0x4_0004 == 0x4_0004)),
                ((MaxNum, F32), Some(single & 0x4_0004 == 0x4_0004)),
                ((Add, F64), Some(double & 0x2_0002 == 0x2_0002)),
                ((MinNum, F64), None),
                ((MaxNum, F64), None),
                ((Minimum, F32), None),
                ((Maximum, F64), None),
                ((Mul, F32), None),
            ] {
                let under = |mode| plan(Some(bits), mode, Linking::Works, atomic);
                let is_right = match (has, under(FloatAtomics::Auto), under(FloatAtomics::Native)) {
                    (Some(true), Call(Body::Native), Call(Body::Native)) => true,
                    (Some(false), Call(Body::Loop(why)), Refuse(same)) => why == same,
                    (None, Call(Body::Loop(_)), Call(Body::Loop(_))) => true,
                    _ => false,
                };
                assert!(is_right, "{atomic:?} with {bits:x?}");
                assert!(matches!(under(FloatAtomics::Emulated), Call(Body::Loop(_))));
                assert!(matches!(under(FloatAtomics::Inline), Inline(_)));
            }
        }
    }

    #[test]
    fn without_the_extension_a_link_step_or_a_device() {
        use {FloatAtomics as Mode, LoopReason::*};
        let all = Some([0x7_0007; 2]);
        for (bits, mode, linking, expected) in [
            (None, Mode::Auto, Linking::Works, Call(Body::Loop(NoExtension))),
            (None, Mode::Native, Linking::Works, Refuse(NoExtension)),
            (all, Mode::Auto, Linking::Failed, Inline(LinkFailed)),
            (all, Mode::Emulated, Linking::Failed, Inline(LinkFailed)),
            (all, Mode::Auto, Linking::NoDevice, Inline(NoDevice)),
            (all, Mode::Native, Linking::NoDevice, Call(Body::Native)),
        ] {
            assert_eq!(plan(bits, mode, linking, (MinNum, F32)), expected);
        }
        assert_eq!(plan(all, Mode::Native, Linking::Works, (Add, F16)), Inline(Narrow));
    }
}
