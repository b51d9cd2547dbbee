//! What the back end tells the user: why it refuses a kernel, and why it chose some code.

use std::fmt;

use wavelift_kir::{Kernel, Matrix, Op, Signature, Source};
use wavelift_target::{ArgumentLayout, Chip};

/// The most that a launch can pass.
const MAX_ARGUMENT_BYTES: u64 = 4096;
/// Every chip can give a wave this much scratch: 8191 blocks of 1 KiB.
const MAX_SCRATCH_BYTES_PER_WAVE: u64 = 8191 * 1024;

/// Why a kernel cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The text at fault.
    pub source: Source,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

impl Error {
    pub(crate) fn new(kernel: &Signature, problem: impl fmt::Display, remedy: &str) -> Error {
        let cause = format!("kernel `{}` {problem}", kernel.name);
        Error { source: kernel.source, cause, remedy: remedy.into() }
    }

    /// A fault of the back end's own, which it refuses to turn into wrong code.
    pub(crate) fn internal(kernel: &Signature, fault: impl fmt::Display) -> Error {
        let problem = format_args!("met a fault in the compiler: {fault}");
        Error::new(kernel, problem, "please report this, with the input")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Error {}

/// Refuses a kernel that asks for more than the chip has.
pub fn check_limits(kernel: &Signature, chip: &Chip) -> Result<(), Error> {
    let within = |what: &str, wanted: u64, limit: u64, remedy| {
        let problem = format_args!("needs {wanted} {what}, and {} allows {limit}", chip.name);
        if wanted <= limit { Ok(()) } else { Err(Error::new(kernel, problem, remedy)) }
    };
    if kernel.wave_size != chip.wave_size {
        return Err(Error::internal(kernel, "it was imported for another wave size"));
    }
    let threads = kernel.max_threads().into();
    within("threads in a block", threads, Signature::MAX_THREADS.into(), "use smaller blocks")?;
    let remedy = "use smaller tiles, or keep some of the data in global memory";
    within("bytes of workgroup memory", kernel.workgroup_bytes, chip.lds_bytes.into(), remedy)?;
    let mut layout = ArgumentLayout::default();
    for parameter in &kernel.parameters {
        layout.place(parameter.ty.bytes().saturating_mul(parameter.count).min(1 << 20));
        within(
            "bytes of arguments",
            layout.size().into(),
            MAX_ARGUMENT_BYTES,
            "pass them in a memref",
        )?;
    }
    check_scratch(kernel, kernel.private_bytes, chip)
}

/// Refuses a kernel with a matrix product that the chip lacks.
pub fn check_products(kernel: &Kernel, chip: &Chip) -> Result<(), Error> {
    for &value in kernel.order() {
        let Op::Matrix(Matrix { product, .. }) = kernel.op(value) else { continue };
        let has_it = |chip: &&Chip| wavelift_isa::Op::for_matrix(product, chip).is_some();
        if !has_it(&chip) {
            let names: Vec<&str> =
                Chip::all().iter().filter(has_it).map(|chip| chip.name).collect();
            let remedy = match names.join(", ") {
                names if names.is_empty() => {
                    "wavelift has it for no chip: docs/matrix-cores.md lists the shapes".into()
                }
                names => format!("these chips have it: {names}"),
            };
            let cause = format!("{} has no {product}", chip.name);
            return Err(Error { source: kernel.source(value), cause, remedy });
        }
    }
    Ok(())
}

/// Refuses a kernel whose private memory and spilled registers do not fit.
pub(crate) fn check_scratch(kernel: &Signature, bytes: u64, chip: &Chip) -> Result<(), Error> {
    let limit = MAX_SCRATCH_BYTES_PER_WAVE / u64::from(chip.wave_size.lanes());
    let problem =
        format_args!("needs {bytes} bytes of private memory, and {} allows {limit}", chip.name);
    if bytes <= limit {
        Ok(())
    } else {
        Err(Error::new(kernel, problem, "keep large arrays in global memory"))
    }
}

/// What one operation became.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// The operation.
    pub source: Source,
    /// Whether it is shown even without `--explain`.
    pub warning: bool,
    /// A sentence that names the operation and its code.
    pub became: String,
    /// Why: the end of that sentence, after "because".
    pub because: Option<String>,
    /// What would make it one instruction.
    pub remedy: Option<String>,
}

/// The remarks on one kernel.
pub(crate) struct Remarks {
    explain: bool,
    list: Vec<Remark>,
}

impl Remarks {
    pub(crate) fn new(explain: bool) -> Remarks {
        Remarks { explain, list: Vec::new() }
    }

    /// Adds a remark, whose text is made only if someone will read it.
    pub(crate) fn add(&mut self, warning: bool, remark: impl FnOnce() -> Remark) {
        if self.explain || warning {
            self.list.push(Remark { warning, ..remark() });
        }
    }

    /// Unrolling and vectors repeat an operation, and once is enough to say what it became.
    pub(crate) fn finish(mut self) -> Vec<Remark> {
        self.list.sort();
        self.list.dedup();
        self.list
    }
}
