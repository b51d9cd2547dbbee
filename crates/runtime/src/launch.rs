//! One call of one kernel, in terms that every device understands.

use crate::array::{Array, Element};

/// The value of one argument of a `gpu.func`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A number or a vector, passed by value.
    Scalar(Array),
    /// An `index`. It is passed in as many bits as the kernel has room for, if it fits.
    Index(i64),
    /// A memref. After a launch it holds what the kernel left there.
    Buffer(Array),
}

impl Argument {
    /// A number with these bits.
    pub fn scalar(element: Element, bits: u64) -> Argument {
        Argument::Scalar(Array::from_bits(element, [bits]).reshape(&[]).expect("one element"))
    }

    /// The array, if this is a memref.
    pub fn buffer(&self) -> Option<&Array> {
        match self {
            Argument::Buffer(array) => Some(array),
            _ => None,
        }
    }
}

/// A kernel's name, the shape of its grid and its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The kernel's symbol.
    pub kernel: String,
    /// The number of workgroups in each dimension.
    pub grid: [u32; 3],
    /// The number of threads in each dimension of a workgroup.
    pub block: [u32; 3],
    /// One value for each argument of the `gpu.func`.
    pub args: Vec<Argument>,
}
