//! Runs a kernel on the caller's own slices and buffers.

use wavelift_runtime::{self as runtime, Argument, Array, Element, Literal};

use crate::{Buffer, Case, Diagnostic, Error, Verdict};

/// A type that a kernel's arguments and buffers can have. Integers of either sign suit MLIR's.
pub trait Number: Copy + sealed::Bits {}

mod sealed {
    pub trait Bits: bytemuck::Pod {
        const ELEMENT: wavelift_runtime::Element;
    }
}

macro_rules! numbers {
    ($($number:ty: $element:ident,)*) => {$(
        impl Number for $number {}

        impl sealed::Bits for $number {
            const ELEMENT: Element = Element::$element;
        }
    )*};
}

numbers! {
    i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64, f32: F32, f64: F64,
}

fn array_of<T: Number>(values: &[T], shape: &[usize]) -> Array {
    let array = Array::from_bytes(T::ELEMENT, shape, bytemuck::cast_slice(values).to_vec());
    array.expect("the shape is that of the values")
}

/// Copies a buffer's contents after a launch to the caller's slice.
type CopyBack<'a> = Box<dyn FnOnce(&Array) + 'a>;

/// One call of one kernel, with an argument for each of its own.
///
/// ```
/// use wavelift::{Compiler, Device, Launch};
///
/// let source = "gpu.module @kernels { gpu.func @scale(%a: f32, %x: memref<?xf32>) kernel {
///     %i = gpu.global_id x
///     %old = memref.load %x[%i] : memref<?xf32>
///     %new = arith.mulf %a, %old : f32
///     memref.store %new, %x[%i] : memref<?xf32>
///     gpu.return
/// } }";
/// let device: Device = "sim:gfx942".parse()?;
/// let compiled = Compiler::new(device.target()).compile(source)?;
/// let mut x = [1.0f32, 2.0, 3.0];
/// let launch = Launch::new("scale", [1, 1, 1], [3, 1, 1]).scalar(2.0f32).buffer(&mut x);
/// launch.run(compiled.code_object(), device)?;
/// assert_eq!(x, [2.0, 4.0, 6.0]);
/// # Ok::<(), wavelift::Error>(())
/// ```
pub struct Launch<'a> {
    case: Case,
    /// The arguments that the kernel may change, by index.
    outputs: Vec<(usize, CopyBack<'a>)>,
    /// A mistake in an argument, which `run` reports.
    mistake: Option<String>,
}

impl<'a> Launch<'a> {
    /// A launch with no arguments yet. `grid` counts workgroups, and `block` their threads.
    pub fn new(kernel: &str, grid: [u32; 3], block: [u32; 3]) -> Launch<'a> {
        let case = Case::from_runtime(runtime::Case::new(kernel, grid, block));
        Launch { case, outputs: Vec::new(), mistake: None }
    }

    fn arguments(&mut self) -> &mut Vec<Argument> {
        &mut self.case.case.launch.args
    }

    fn with(mut self, argument: Argument) -> Launch<'a> {
        self.arguments().push(argument);
        self
    }

    /// Adds a number.
    pub fn scalar<T: Number>(self, value: T) -> Launch<'a> {
        self.with(Argument::Scalar(array_of(&[value], &[])))
    }

    /// Adds an integer as whichever integer or float type the kernel takes, if it has room.
    pub fn integer(self, value: i128) -> Launch<'a> {
        self.with(Argument::Literal(Literal::Integer(value)))
    }

    /// Adds a float, rounded to whichever float type the kernel takes.
    pub fn float(self, value: f64) -> Launch<'a> {
        self.with(Argument::Literal(Literal::Float(value)))
    }

    /// Adds a vector or a struct that is passed by value, with any padding that it has.
    pub fn by_value<T: Number>(self, values: &[T]) -> Launch<'a> {
        self.with(Argument::Scalar(array_of(values, &[values.len()])))
    }

    /// Adds the number or the vector that has these bytes, of a type that Rust may lack.
    pub fn bytes_of(mut self, element: Element, bytes: &[u8]) -> Launch<'a> {
        let count = [bytes.len() / element.size()];
        match Array::from_bytes(element, if count == [1] { &[] } else { &count }, bytes.to_vec()) {
            Some(value) => self.with(Argument::Scalar(value)),
            None => {
                let (n, bytes, name) = (self.arguments().len(), bytes.len(), element.name());
                self.mistake = Some(format!("argument {n}: {bytes} bytes are no {name}"));
                self
            }
        }
    }

    /// Adds a null pointer.
    pub fn null(self) -> Launch<'a> {
        self.with(Argument::Null)
    }

    /// Adds an `index`.
    pub fn index(self, value: i64) -> Launch<'a> {
        self.with(Argument::Index(value))
    }

    /// Adds a memref of one dimension, whose changes are not wanted.
    pub fn input<T: Number>(self, values: &[T]) -> Launch<'a> {
        self.with(Argument::Buffer(array_of(values, &[values.len()])))
    }

    /// Adds a memref of one dimension, which holds the kernel's results afterwards.
    pub fn buffer<T: Number>(mut self, values: &'a mut [T]) -> Launch<'a> {
        let (index, mut launch) = (self.arguments().len(), self.input(values));
        let copy_back =
            move |array: &Array| bytemuck::cast_slice_mut(values).copy_from_slice(array.bytes());
        launch.outputs.push((index, Box::new(copy_back)));
        launch
    }

    /// Adds a memref or a pointer that lies on the device already. Nothing is copied.
    pub fn resident(self, buffer: &Buffer) -> Launch<'a> {
        self.with(Argument::Resident(buffer.0.clone()))
    }

    /// Adds a memref in workgroup memory with these sizes, which the launch allocates.
    pub fn workgroup<T: Number>(self, shape: &[usize]) -> Launch<'a> {
        self.workgroup_of(T::ELEMENT, shape)
    }

    /// The same, of a type that Rust may lack.
    pub fn workgroup_of(self, element: Element, shape: &[usize]) -> Launch<'a> {
        self.with(Argument::Workgroup(element, shape.into()))
    }

    /// Gives `gpu.dynamic_shared_memory`, or an external array in LDS, so many bytes.
    pub fn dynamic_lds(mut self, bytes: u32) -> Launch<'a> {
        self.case.case.launch.dynamic_lds = bytes;
        self
    }

    /// As [`Case::seed`].
    #[cfg(feature = "simulator")]
    pub fn seed(self, seed: u64) -> Launch<'a> {
        Launch { case: self.case.seed(seed), ..self }
    }

    /// As [`Case::instruction_limit`].
    #[cfg(feature = "simulator")]
    pub fn instruction_limit(self, limit: u64) -> Launch<'a> {
        Launch { case: self.case.instruction_limit(limit), ..self }
    }

    /// Gives the memref that was added last these sizes, in row-major order.
    pub fn shaped(mut self, shape: &[usize]) -> Launch<'a> {
        let count = self.arguments().len();
        match self.arguments().last_mut() {
            Some(Argument::Buffer(array)) if let Some(shaped) = array.clone().reshape(shape) => {
                *array = shaped
            }
            _ => {
                self.mistake = Some(format!(
                    "argument {} is not a buffer of the shape {shape:?}",
                    count.saturating_sub(1)
                ))
            }
        }
        self
    }

    /// Runs the kernel to its end, and copies the buffers back.
    ///
    /// # Errors
    ///
    /// The arguments do not fit the kernel, the code object does not fit the device, or the kernel
    /// faults. The buffers are then as they were.
    #[cfg(any(feature = "simulator", feature = "hip"))]
    pub fn run(self, code_object: &[u8], device: crate::Device) -> Result<(), Error> {
        self.run_loaded(&device.load(code_object)?).map(drop)
    }

    /// The same for a code object that is loaded already. The verdict has the simulator's counts.
    #[cfg(any(feature = "simulator", feature = "hip"))]
    pub fn run_loaded(self, program: &crate::Program) -> Result<Verdict, Error> {
        self.run_by(|case| program.run(case))
    }

    /// Puts the kernel on a stream of an AMD GPU, and returns at once. A fault shows in whichever
    /// call waits for the device next.
    ///
    /// # Errors
    ///
    /// The arguments do not fit the kernel, one is a slice and not a [`Buffer`], or HIP refuses.
    #[cfg(feature = "hip")]
    pub fn enqueue(self, program: &crate::Program, stream: crate::HipStream) -> Result<(), Error> {
        self.run_by(|case| program.enqueue(case, stream)).map(drop)
    }

    /// The same for a kernel that an OpenCL driver has built.
    ///
    /// # Errors
    ///
    /// The arguments do not fit the kernel, or the driver fails. The buffers are then as they were.
    #[cfg(feature = "opencl")]
    pub fn run_opencl(self, program: &mut crate::opencl::Program) -> Result<(), Error> {
        self.run_by(|case| program.run(case)).map(drop)
    }

    fn run_by(self, run: impl FnOnce(&Case) -> Result<Verdict, Error>) -> Result<Verdict, Error> {
        if let Some(mistake) = self.mistake {
            return Err(Diagnostic::error(mistake).into());
        }
        let verdict = run(&self.case)?;
        for (index, copy_back) in self.outputs {
            copy_back(verdict.0.buffer(index).expect("a launch keeps its buffers"));
        }
        Ok(verdict)
    }
}

impl std::fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.case.kernel()).finish_non_exhaustive()
    }
}
