//! What the command line says about HIP's devices.

use wavelift::{Device, Error, HipDevice};

/// A device's product name and target id.
pub fn describe(device: HipDevice) -> Result<String, Error> {
    Ok(format!("{}, {}", device.name()?, Device::Hip(device).target()))
}

/// The part of `devices` that is about HIP.
pub fn devices() -> String {
    let line = |index| {
        let text = HipDevice::get(index)
            .and_then(describe)
            .unwrap_or_else(|error| format!("unusable: {error}"));
        format!("{:12}{text}\n", format!("hip:{index}"))
    };
    match HipDevice::count() {
        Ok(0) => format!("{:12}none: HIP reports no device\n", "hip"),
        Ok(count) => (0..count).map(line).collect(),
        Err(error) => format!("{:12}none: {error}\n", "hip"),
    }
}
