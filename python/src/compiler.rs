//! Text to a code object, and what there is to know about one.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use wavelift::{KernelStats, Signature, Target};

use crate::errors::Activity::Compiling;
use crate::errors::{Source, attempt};

/// Pairs of a flag's name and its value.
pub type Options = Vec<(String, String)>;

/// The text of a file, or an error that says what the file is instead.
pub fn source<'a>(py: Python, name: &'a str, bytes: &'a [u8]) -> PyResult<Source<'a>> {
    Ok(Source { name, text: attempt(py, Compiling, || wavelift::source_text(bytes))? })
}

#[pyclass(frozen)]
pub struct Compiler(wavelift::Compiler);

/// The code object, its kernels, the diagnostics, and the seconds of each phase.
type Compiled<'py> =
    (Bound<'py, PyBytes>, Vec<Kernel>, Bound<'py, PyTuple>, Vec<(&'static str, f64)>);

#[pymethods]
impl Compiler {
    #[new]
    fn new(py: Python, target: &str, options: Options) -> PyResult<Compiler> {
        let set = |it: wavelift::Compiler, (name, value): &(String, String)| it.option(name, value);
        let new = || options.iter().try_fold(wavelift::Compiler::new(target.parse()?), set);
        attempt(py, Compiling, new).map(Compiler)
    }

    fn compile<'py>(&self, py: Python<'py>, name: &str, text: &[u8]) -> PyResult<Compiled<'py>> {
        let source = source(py, name, text)?;
        let (compiled, kernels) = source.attempt(py, Compiling, || {
            let compiled = self.0.compile(source.text)?;
            let kernels = describe(compiled.kernels().to_vec(), compiled.signatures());
            Ok((compiled, kernels))
        })?;
        let phases = compiled.phase_times().iter().map(|(name, time)| (*name, time.as_secs_f64()));
        let diagnostics = source.diagnostics(py, compiled.diagnostics())?;
        Ok((PyBytes::new(py, compiled.code_object()), kernels, diagnostics, phases.collect()))
    }
}

/// It becomes a dict with the fields of `wavelift.Kernel`.
#[derive(IntoPyObject)]
pub struct Kernel {
    name: String,
    instructions: u32,
    code_bytes: u32,
    vgprs: u32,
    sgprs: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    occupancy: u32,
    arguments: Vec<(u32, u32, &'static str, Option<String>)>,
    argument_bytes: u32,
    max_block_threads: u32,
    required_block: Option<(u32, u32, u32)>,
    required_grid: Option<(u32, u32, u32)>,
}

fn describe(stats: Vec<KernelStats>, signatures: Vec<Signature>) -> Vec<Kernel> {
    let kernel = |(stats, signature): (KernelStats, Signature)| Kernel {
        name: stats.name,
        instructions: stats.instructions,
        code_bytes: stats.code_bytes,
        vgprs: stats.vgprs,
        sgprs: stats.sgprs,
        lds_bytes: stats.lds_bytes,
        scratch_bytes: stats.scratch_bytes,
        occupancy: stats.occupancy,
        arguments: (signature.arguments.into_iter())
            .map(|slot| (slot.offset, slot.size, slot.kind, slot.type_name))
            .collect(),
        argument_bytes: signature.argument_bytes,
        max_block_threads: signature.max_block_threads,
        required_block: signature.required_block.map(Into::into),
        required_grid: stats.required_grid.map(Into::into),
    };
    stats.into_iter().zip(signatures).map(kernel).collect()
}

#[pyfunction]
pub fn kernels_of(py: Python, code_object: &[u8]) -> PyResult<Vec<Kernel>> {
    attempt(py, Compiling, || {
        let stats = KernelStats::of_code_object(code_object)?;
        Ok(describe(stats, Signature::of_code_object(code_object)?))
    })
}

#[pyfunction]
pub fn disassemble(py: Python, code_object: &[u8]) -> PyResult<String> {
    attempt(py, Compiling, || wavelift::disassemble(code_object))
}

/// The target that a text names.
#[pyfunction]
pub fn chip_of(py: Python, name: &str, text: &[u8]) -> PyResult<Option<String>> {
    let source = source(py, name, text)?;
    let target = source.attempt(py, Compiling, || Target::of_source(source.text))?;
    Ok(target.map(|target| target.to_string()))
}

#[pyfunction]
pub fn targets() -> Vec<&'static str> {
    Target::all().map(|target| target.chip()).collect()
}

/// A target's chip, the lanes of its waves, and its LDS for each workgroup.
#[pyfunction]
pub fn describe_target(py: Python, target: &str) -> PyResult<(&'static str, u32, u32)> {
    let target: Target = attempt(py, Compiling, || target.parse())?;
    Ok((target.chip(), target.wave_size(), target.lds_bytes()))
}
