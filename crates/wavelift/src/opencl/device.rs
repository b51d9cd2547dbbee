//! The OpenCL devices of this machine, and what each can do.

use std::fmt;

use wavelift_runtime::opencl as runtime;
use wavelift_target::opencl::{Body, FloatAtomicPlan, Settings};
use wavelift_target::{AtomicKind, AtomicType, Scope};

use crate::{Buffer, Diagnostic, Error, Number};

/// An OpenCL device. It displays as `--device` names it.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    index: usize,
    pub(crate) inner: &'static runtime::Device,
}

impl Device {
    /// Every device. The first call loads the drivers.
    ///
    /// # Errors
    ///
    /// There is none, and the error says why.
    pub fn all() -> Result<Vec<Device>, Error> {
        let devices = runtime::devices().map_err(|cause| {
            let remedy =
                "install the device's driver, or PoCL for the CPU (`pocl-opencl-icd` in Debian)";
            Diagnostic::error(cause).with_remedy(remedy)
        })?;
        Ok(devices.iter().enumerate().map(|(index, inner)| Device { index, inner }).collect())
    }

    /// The device at `index` in [`Device::all`].
    pub fn get(index: usize) -> Result<Device, Error> {
        let missing = || {
            Diagnostic::error(format!("there is no device opencl:{index}"))
                .with_remedy("`wavelift devices` lists them")
        };
        Ok(Device::all()?.get(index).copied().ok_or_else(missing)?)
    }

    /// Its name, with its driver.
    pub fn name(&self) -> String {
        format!("{} ({})", self.inner.name, self.inner.driver)
    }

    /// A buffer in its memory that holds `values`, for any program that is built for it.
    pub fn upload<T: Number>(&self, values: &[T]) -> Result<Buffer, Error> {
        Buffer::new(values, |bytes| self.inner.upload(bytes))
    }

    /// What it can do, as pairs of a subject and a text for people.
    pub fn capabilities(&self) -> Vec<(&'static str, String)> {
        let device = &self.inner.capabilities;
        let either = |has: bool, yes: &str, no: &str| if has { yes } else { no }.to_owned();
        let bits = |ty| match device.float_atomic_bits(ty) {
            Some(bits) => bits.to_string(),
            None => "none: no cl_ext_float_atomics".into(),
        };
        let integers = match (device.atomics_64, device.extended_atomics_64) {
            (true, true) => "32 and 64 bits",
            (true, false) => "32 bits; in 64 bits add, exchange and loops",
            _ => "32 bits",
        };
        let order = match device.widest_scope {
            Scope::System => "across the system",
            Scope::Device => "across the device",
            _ => "only within a workgroup",
        };
        let waves = match device.subgroups {
            Some(size) => format!("subgroups of {} lanes", size.lanes()),
            None => "32 lanes, through local memory".into(),
        };
        vec![
            ("format", device.format.to_string()),
            ("f32 atomics", bits(AtomicType::F32)),
            ("f64 atomics", bits(AtomicType::F64)),
            ("f16 atomics", bits(AtomicType::F16)),
            ("native in auto", self.native_atomics()),
            ("integer atomics", integers.into()),
            ("atomic order", order.into()),
            ("f16", either(device.f16, "native", "computed in f32")),
            ("f64", either(device.f64, "native", "none")),
            ("waves", waves),
            ("local memory", format!("{} KiB", device.local_bytes / 1024)),
        ]
    }

    fn native_atomics(&self) -> String {
        let settings = Settings::new(&self.inner.capabilities, self.inner.linking());
        let mut native = Vec::new();
        for &ty in AtomicType::ALL.iter().filter(|ty| ty.is_float()) {
            for &kind in AtomicKind::ALL {
                if settings.plan_float_atomic(kind, ty) == FloatAtomicPlan::Call(Body::Native) {
                    native.push(format!("{ty} {kind}"));
                }
            }
        }
        if native.is_empty() { "no float atomic".into() } else { native.join(", ") }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("opencl:{}", self.index))
    }
}
