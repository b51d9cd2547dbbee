//! Devices, their buffers, and launches.

use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyTuple};
use wavelift::{Element, HipDevice, HipStream, Launch, Verdict, opencl};

use crate::compiler::{Options, source};
use crate::errors::Activity::{Compiling, Launching};
use crate::errors::attempt;

#[pyclass(frozen)]
pub struct Device(Place);

#[derive(Clone, Copy)]
enum Place {
    Amd(wavelift::Device),
    OpenCl(opencl::Device),
}

#[pymethods]
impl Device {
    /// `name` is as `--device` has it.
    #[new]
    fn new(py: Python, name: &str) -> PyResult<Device> {
        let open = || match name.split_once(':').unwrap_or((name, "0")) {
            ("opencl", n) if let Ok(n) = n.parse() => opencl::Device::get(n).map(Place::OpenCl),
            ("hip", n) if let Ok(n) = n.parse() => {
                HipDevice::get(n).map(wavelift::Device::Hip).map(Place::Amd)
            }
            _ => name.parse().map(Place::Amd),
        };
        attempt(py, Launching, open).map(Device)
    }

    #[getter]
    fn name(&self) -> String {
        match self.0 {
            Place::Amd(device) => device.to_string(),
            Place::OpenCl(device) => device.to_string(),
        }
    }

    #[getter]
    fn target(&self) -> Option<String> {
        match self.0 {
            Place::Amd(device) => Some(device.target().to_string()),
            Place::OpenCl(_) => None,
        }
    }

    fn load(&self, py: Python, code_object: &[u8]) -> PyResult<Program> {
        let Place::Amd(device) = self.0 else {
            return Err(PyTypeError::new_err(
                "OpenCL runs no code object; give `compile` the text",
            ));
        };
        Ok(Program(Loaded::Amd(attempt(py, Launching, || device.load(code_object))?)))
    }

    /// Has an OpenCL driver build a text. It gives the kernels' names and the diagnostics too.
    fn build<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        text: &[u8],
        options: Options,
    ) -> PyResult<(Program, Vec<String>, Bound<'py, PyTuple>)> {
        let Place::OpenCl(device) = self.0 else {
            return Err(PyTypeError::new_err("only an OpenCL driver builds text"));
        };
        let source = source(py, name, text)?;
        let program = source.attempt(py, Compiling, || {
            let set =
                |it: opencl::Compiler, (name, value): &(String, String)| it.option(name, value);
            options.iter().try_fold(opencl::Compiler::new(), set)?.build(source.text, device)
        })?;
        let names = program.module().kernels().iter().map(|it| it.name.clone()).collect();
        let diagnostics = source.diagnostics(py, program.module().diagnostics())?;
        Ok((Program(Loaded::OpenCl(Mutex::new(program))), names, diagnostics))
    }

    fn upload(&self, py: Python, bytes: &[u8]) -> PyResult<Buffer> {
        let upload = || match self.0 {
            Place::Amd(device) => device.upload(bytes),
            Place::OpenCl(device) => device.upload(bytes),
        };
        attempt(py, Launching, upload).map(Buffer)
    }

    #[expect(unsafe_code, reason = "a device pointer comes from Python as a number")]
    fn borrow(&self, py: Python, address: u64, bytes: usize) -> PyResult<Buffer> {
        let Place::Amd(wavelift::Device::Hip(device)) = self.0 else {
            let name = self.name();
            return Err(PyTypeError::new_err(format!(
                "{name} has no device pointers; only HIP has"
            )));
        };
        // SAFETY: as with `ctypes`, the Python program answers for an address that it gives.
        let borrow = || unsafe { device.buffer_at(address, Element::U8, &[bytes]) };
        attempt(py, Launching, borrow).map(Buffer)
    }
}

#[pyclass(frozen)]
pub struct Buffer(wavelift::Buffer);

#[pymethods]
impl Buffer {
    #[getter]
    fn address(&self) -> Option<u64> {
        self.0.address()
    }

    fn part(&self, offset: usize, element: ElementName, shape: Vec<usize>) -> PyResult<Buffer> {
        let part = self.0.part(offset, element.0, &shape);
        part.map(Buffer).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn read<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &attempt(py, Launching, || self.0.download::<u8>())?))
    }

    fn write(&self, py: Python, bytes: &[u8]) -> PyResult<()> {
        attempt(py, Launching, || self.0.write(bytes))
    }
}

/// MLIR's name of a type.
#[derive(FromPyObject)]
struct ElementName(#[pyo3(from_py_with = element_named)] Element);

fn element_named(name: &Bound<PyAny>) -> PyResult<Element> {
    let name: String = name.extract()?;
    Element::by_name(&name).ok_or_else(|| PyValueError::new_err(format!("there is no type {name}")))
}

/// An argument that is not null.
#[derive(FromPyObject)]
enum Argument {
    Buffer(Py<Buffer>),
    Integer(i128),
    Float(f64),
    Value(ElementName, PyBackedBytes),
    Workgroup(ElementName, Vec<usize>),
}

/// It comes from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    kernel: String,
    grid: [u32; 3],
    block: [u32; 3],
    arguments: Vec<Option<Argument>>,
    dynamic_lds: u32,
    stream: Option<usize>,
    seed: u64,
    instruction_limit: Option<u64>,
}

impl Request {
    fn launch(&self) -> Launch<'static> {
        let launch = Launch::new(&self.kernel, self.grid, self.block);
        let launch = launch.dynamic_lds(self.dynamic_lds).seed(self.seed);
        let launch = self.instruction_limit.into_iter().fold(launch, Launch::instruction_limit);
        self.arguments.iter().fold(launch, |launch, argument| match argument {
            None => launch.null(),
            Some(Argument::Buffer(buffer)) => launch.resident(&buffer.get().0),
            Some(Argument::Integer(value)) => launch.integer(*value),
            Some(Argument::Float(value)) => launch.float(*value),
            Some(Argument::Value(element, bytes)) => launch.bytes_of(element.0, bytes),
            Some(Argument::Workgroup(element, shape)) => launch.workgroup_of(element.0, shape),
        })
    }
}

#[pyclass(frozen)]
pub struct Program(Loaded);

enum Loaded {
    Amd(wavelift::Program),
    OpenCl(Mutex<opencl::Program>),
}

#[pymethods]
impl Program {
    #[expect(unsafe_code, reason = "a stream comes from Python as a number")]
    fn launch(&self, py: Python, request: Request) -> PyResult<Report> {
        let verdict = match (&self.0, request.stream) {
            (Loaded::Amd(program), None) => {
                attempt(py, Launching, || request.launch().run_loaded(program).map(Some))?
            }
            (Loaded::Amd(program), Some(handle)) => {
                // SAFETY: as with `ctypes`, the Python program answers for a handle that it gives.
                let stream = unsafe { HipStream::from_raw(handle as *mut _) };
                attempt(py, Launching, || request.launch().enqueue(program, stream).map(|()| None))?
            }
            (Loaded::OpenCl(program), None) => attempt(py, Launching, || {
                let mut program = program.lock().unwrap_or_else(PoisonError::into_inner);
                request.launch().run_opencl(&mut program).map(|()| None)
            })?,
            (Loaded::OpenCl(_), Some(_)) => {
                return Err(PyTypeError::new_err("OpenCL has no streams; launch without one"));
            }
        };
        Ok(Report(verdict))
    }
}

/// What the simulator counted in a launch. On another device, each field is `None`.
#[pyclass(frozen, module = "wavelift")]
pub struct Report(Option<Verdict>);

#[pymethods]
impl Report {
    /// How many instructions ran, each counted once for each wave.
    #[getter]
    fn instructions(&self) -> Option<u64> {
        self.0.as_ref()?.executed_instructions()
    }

    /// An estimate of the cycles that the launch takes of one compute unit.
    #[getter]
    fn estimated_cycles(&self, py: Python) -> Option<u64> {
        py.detach(|| self.0.as_ref()?.estimated_cycles())
    }

    /// Which pipe or wait limits the kernel in that estimate, for people to read.
    #[getter]
    fn estimated_limit(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.as_ref()?.estimated_limit())
    }
}
