//! The front door for OpenCL: kernels in, a module and its library of float atomics out.

use wavelift_base::{Diagnostic, Remark};
use wavelift_kir::{Kernel, Signature};
use wavelift_target::opencl::{Format, Linking, Settings};

use crate::portable::{self, Function, Helper, Linkage, Unit};
use crate::{opencl_c, spirv};

/// A string has at most 65,535 characters, and a kernel's variables add to its name.
const LONGEST_IN_SPIRV: usize = 65_000;

/// An operation that no rule covers, which must not become wrong code.
pub(crate) fn unsupported(kernel: &Kernel, value: wavelift_kir::Value) -> Box<Diagnostic> {
    let cause = "this operation has no form in OpenCL";
    Diagnostic::new(kernel.span(value), cause, "compile it for an AMD chip")
}

/// A kernel of a module.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The name by which the driver knows it.
    pub symbol: String,
    /// What it takes. Its memory includes what the fallbacks need.
    pub signature: Signature,
    /// The address at which its source sees the local memory that a launch adds.
    pub dynamic_start: u64,
    /// What each thread keeps: its private memory, and the values that outlive a barrier.
    pub thread_bytes: u64,
    /// How many operations it has.
    pub operations: usize,
}

/// What a driver builds.
#[derive(Clone, Debug)]
pub struct Module {
    /// The kernels.
    pub program: Vec<u8>,
    /// The functions that they import, in the same format. Without any, nothing is linked.
    pub library: Option<Vec<u8>>,
    /// The kernels, in the order in which they were given.
    pub entries: Vec<Entry>,
    /// Warnings and explanations, in the order of the source.
    pub remarks: Vec<Remark>,
}

/// The module with `kernels`, which must have been built for the device's wave size. It gives one
/// error for each kernel that it refuses.
pub fn emit(
    kernels: &[Kernel],
    settings: &Settings,
    format: Format,
) -> Result<Module, Vec<Diagnostic>> {
    let (mut functions, mut helpers) = (Vec::new(), Vec::<Helper>::new());
    let (mut remarks, mut errors) = (Vec::new(), Vec::new());
    for (index, kernel) in kernels.iter().enumerate() {
        let symbol = symbol(&kernel.signature, index, settings, format, &mut remarks);
        match portable::lower(kernel, symbol, settings, &mut helpers, &mut remarks) {
            Ok(function) => functions.push(function),
            Err(error) => errors.push(*error),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    // Unrolling and vectors repeat an operation, and once is enough to say what it became.
    remarks.sort();
    remarks.dedup();

    let helpers: Vec<Function> = helpers.iter().map(|helper| helper.function()).collect();
    let write = |kernels, linkage| {
        let unit = Unit { kernels, helpers: &helpers, linkage, native_f16: settings.device.f16 };
        let bytes = match format {
            Format::SpirV => spirv::write(&unit),
            Format::OpenClC => opencl_c::write(&unit).map(String::into_bytes),
        };
        bytes.map_err(|error| vec![*error])
    };
    let (program, library) = if helpers.is_empty() || settings.linking == Linking::NoDevice {
        (write(&functions, Linkage::Internal)?, None)
    } else {
        (write(&functions, Linkage::Import)?, Some(write(&[], Linkage::Export)?))
    };
    let entry = |(function, kernel): (Function, &Kernel)| Entry {
        dynamic_start: kernel.signature.workgroup_bytes,
        thread_bytes: function.kernel.signature.private_bytes + function.bytes_across_barriers(),
        operations: function.steps.len(),
        symbol: function.symbol,
        signature: function.kernel.signature,
    };
    Ok(Module {
        program,
        library,
        entries: functions.into_iter().zip(kernels).map(entry).collect(),
        remarks,
    })
}

/// Each driver has functions and macros of its own, so a kernel that wavelift itself launches gets
/// a name that none can have. Any other keeps its name wherever the format allows that.
fn symbol(
    kernel: &Signature,
    index: usize,
    settings: &Settings,
    format: Format,
    remarks: &mut Vec<Remark>,
) -> String {
    let name = &kernel.name;
    if settings.linking != Linking::NoDevice {
        return opencl_c::escaped(name, index);
    }
    let (is_free, because) = match format {
        Format::SpirV => (name.len() <= LONGEST_IN_SPIRV, "its name is too long"),
        Format::OpenClC => {
            (opencl_c::is_free(name), "its name is reserved there, or is not an identifier")
        }
    };
    if is_free {
        return name.clone();
    }
    let symbol = opencl_c::escaped(name, index);
    remarks.push(Remark {
        span: kernel.span,
        warning: true,
        became: format!("kernel `{name}` is called `{symbol}` in {format}"),
        because: Some(because.into()),
        remedy: None,
    });
    symbol
}
