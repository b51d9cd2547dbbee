//! Runs a kernel on the caller's own slices.

use wavelift_runtime::{self as runtime, Argument, Array, Element};

use crate::{Case, Diagnostic, Error, Verdict};

/// A type that a kernel's arguments and buffers can have. Integers of either sign suit MLIR's.
pub trait Number: Copy + sealed::Bits {}

mod sealed {
    pub trait Bits {
        const ELEMENT: wavelift_runtime::Element;
        fn to_word(self) -> u64;
        fn from_word(word: u64) -> Self;
    }
}

macro_rules! numbers {
    ($($number:ty: $element:ident, $unsigned:ty;)*) => {$(
        impl Number for $number {}

        impl sealed::Bits for $number {
            const ELEMENT: Element = Element::$element;

            fn to_word(self) -> u64 {
                <$unsigned>::from_le_bytes(self.to_le_bytes()).into()
            }

            fn from_word(word: u64) -> $number {
                <$number>::from_le_bytes(std::array::from_fn(|i| word.to_le_bytes()[i]))
            }
        }
    )*};
}

numbers! {
    i8: I8, u8; i16: I16, u16; i32: I32, u32; i64: I64, u64;
    u8: U8, u8; u16: U16, u16; u32: U32, u32; u64: U64, u64;
    f32: F32, u32; f64: F64, u64;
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
    case: runtime::Case,
    /// The arguments that the kernel may change, by index.
    outputs: Vec<(usize, CopyBack<'a>)>,
    /// A mistake in an argument, which `run` reports.
    mistake: Option<String>,
}

impl<'a> Launch<'a> {
    /// A launch with no arguments yet. `grid` counts workgroups, and `block` their threads.
    pub fn new(kernel: &str, grid: [u32; 3], block: [u32; 3]) -> Launch<'a> {
        Launch { case: runtime::Case::new(kernel, grid, block), outputs: Vec::new(), mistake: None }
    }

    /// Adds a number.
    pub fn scalar<T: Number>(self, value: T) -> Launch<'a> {
        Launch { case: self.case.scalar(T::ELEMENT, value.to_word()), ..self }
    }

    /// Adds a vector or a struct that is passed by value, with any padding that it has.
    pub fn by_value<T: Number>(self, values: &[T]) -> Launch<'a> {
        let array = Array::from_bits(T::ELEMENT, values.iter().map(|value| value.to_word()));
        Launch { case: self.case.argument(Argument::Scalar(array)), ..self }
    }

    /// Adds a null pointer.
    pub fn null(self) -> Launch<'a> {
        Launch { case: self.case.argument(Argument::Null), ..self }
    }

    /// Adds an `index`.
    pub fn index(self, value: i64) -> Launch<'a> {
        Launch { case: self.case.argument(Argument::Index(value)), ..self }
    }

    /// Adds a memref of one dimension, whose changes are not wanted.
    pub fn input<T: Number>(self, values: &[T]) -> Launch<'a> {
        let array = Array::from_bits(T::ELEMENT, values.iter().map(|value| value.to_word()));
        Launch { case: self.case.buffer(array), ..self }
    }

    /// Adds a memref of one dimension, which holds the kernel's results afterwards.
    pub fn buffer<T: Number>(self, values: &'a mut [T]) -> Launch<'a> {
        let (index, mut launch) = (self.case.launch.args.len(), self.input(values));
        let copy_back = move |array: &Array| {
            values
                .iter_mut()
                .zip(array.bits())
                .for_each(|(value, word)| *value = T::from_word(word))
        };
        launch.outputs.push((index, Box::new(copy_back)));
        launch
    }

    /// Adds a memref in workgroup memory with these sizes, which the launch allocates.
    pub fn workgroup<T: Number>(self, shape: &[usize]) -> Launch<'a> {
        Launch { case: self.case.argument(Argument::Workgroup(T::ELEMENT, shape.into())), ..self }
    }

    /// Gives `gpu.dynamic_shared_memory`, or an external array in LDS, so many bytes.
    pub fn dynamic_lds(mut self, bytes: u32) -> Launch<'a> {
        self.case.launch.dynamic_lds = bytes;
        self
    }

    /// Gives the memref that was added last these sizes, in row-major order.
    pub fn shaped(mut self, shape: &[usize]) -> Launch<'a> {
        let count = self.case.launch.args.len();
        match self.case.launch.args.last_mut() {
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
        self.run_by(|case| case.run(code_object, device))
    }

    /// The same for a kernel that an OpenCL driver has built.
    ///
    /// # Errors
    ///
    /// The arguments do not fit the kernel, or the driver fails. The buffers are then as they were.
    #[cfg(feature = "opencl")]
    pub fn run_opencl(self, program: &mut crate::opencl::Program) -> Result<(), Error> {
        self.run_by(|case| program.run(case))
    }

    fn run_by(self, run: impl FnOnce(&Case) -> Result<Verdict, Error>) -> Result<(), Error> {
        if let Some(mistake) = self.mistake {
            return Err(Diagnostic::error(mistake).into());
        }
        let verdict = run(&Case::from_runtime(self.case))?;
        for (index, copy_back) in self.outputs {
            copy_back(verdict.0.buffer(index).expect("a launch keeps its buffers"));
        }
        Ok(())
    }
}

impl std::fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.case.launch.kernel).finish_non_exhaustive()
    }
}
