//! One call of one kernel, in terms that every device understands.

use std::collections::BTreeMap;

use crate::array::{Array, Element};
use crate::{Literal, Resident};

/// The value of one argument of a kernel, or of one field of a struct that is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A number or a vector, passed by value.
    Scalar(Array),
    /// An `index`. It is passed in as many bits as the kernel has room for, if it fits.
    Index(i64),
    /// A number that takes the type of the kernel's argument, when the launch is [checked](crate::Checked).
    Literal(Literal),
    /// A memref that already lies on the device, and stays there.
    Resident(Resident),
    /// A memref. After a launch it holds what the kernel left there.
    Buffer(Array),
    /// A memref in workgroup memory, which the launch allocates: its element and its shape.
    Workgroup(Element, Vec<usize>),
    /// A null pointer to global memory, or a generic one.
    Null,
}

/// Entries of [`Launch::args`] that are passed together, as one struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    /// The index of its first field.
    pub first: usize,
    /// Where in it each field lies, in bytes.
    pub offsets: Vec<u32>,
}

/// The elements of an array that a memref sees, as its descriptor gives them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// The place of its first element in the array.
    pub offset: i64,
    /// Its shape.
    pub sizes: Vec<i64>,
    /// How many elements apart its neighbours are, along each dimension.
    pub strides: Vec<i64>,
}

impl View {
    /// All of an array of this shape, in row-major order.
    pub fn whole(shape: &[usize]) -> View {
        let sizes: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
        let stride = |inner: usize| {
            sizes[inner..].iter().fold(1i64, |stride, &size| stride.saturating_mul(size))
        };
        View { offset: 0, strides: (1..=sizes.len()).map(stride).collect(), sizes }
    }

    /// Whether it stays within an array of so many elements.
    pub fn fits(&self, elements: usize) -> bool {
        let reaches = self
            .sizes
            .iter()
            .zip(&self.strides)
            .map(|(&size, &stride)| (i128::from(size) - 1) * i128::from(stride));
        let (first, last) = reaches.fold(
            (self.offset.into(), self.offset.into()),
            |(first, last): (i128, i128), reach| {
                (first.saturating_add(reach.min(0)), last.saturating_add(reach.max(0)))
            },
        );
        self.sizes.len() == self.strides.len()
            && self.sizes.iter().all(|&size| size >= 0)
            && (self.sizes.contains(&0) || first >= 0 && last < elements as i128)
    }
}

impl Argument {
    /// A number with these bits.
    pub fn scalar(element: Element, bits: u64) -> Argument {
        Argument::Scalar(Array::from_bits(element, [bits]).reshape(&[]).expect("one element"))
    }

    /// Its size and its alignment as a field of a struct. A pointer takes 8 bytes.
    pub fn layout(&self) -> (u32, u32) {
        let Argument::Scalar(value) = self else { return (8, 8) };
        let size = u32::try_from(value.bytes().len()).unwrap_or(u32::MAX);
        (size, size.checked_next_power_of_two().unwrap_or(1))
    }

    /// The shape, if this is a memref in any memory.
    pub fn shape(&self) -> Option<&[usize]> {
        match self {
            Argument::Buffer(array) => Some(array.shape()),
            Argument::Resident(array) => Some(array.shape()),
            Argument::Workgroup(_, shape) => Some(shape),
            _ => None,
        }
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
    /// One value for each argument of the kernel, or for each field of one that is among `structs`.
    pub args: Vec<Argument>,
    /// The structs that are given field by field, in order.
    pub structs: Vec<Struct>,
    /// The memrefs that are not their whole array, by their index in `args`.
    pub views: BTreeMap<usize, View>,
    /// The bytes of `gpu.dynamic_shared_memory`, or of an external array in LDS.
    pub dynamic_lds: u32,
    /// The code object's writable globals as a launch has left them. Without it, they start afresh.
    pub globals: Option<Vec<u8>>,
}

impl Launch {
    /// The struct of which `args[index]` is a field.
    pub fn struct_of(&self, index: usize) -> Option<&Struct> {
        let before = &self.structs[..self.structs.partition_point(|it| it.first <= index)];
        before.last().filter(|it| index < it.first + it.offsets.len())
    }

    /// For each argument of the kernel, the index in `args` at which it starts.
    pub(crate) fn heads(&self) -> Vec<usize> {
        let is_head = |&n: &usize| self.struct_of(n).is_none_or(|whole| whole.first == n);
        (0..self.args.len()).filter(is_head).collect()
    }

    /// The bytes of LDS that it adds to the kernel's own: `dynamic_lds`, and then each workgroup memref.
    pub fn dynamic_bytes(&self, own_bytes: u32) -> u32 {
        self.end_of_lds(own_bytes, self.args.len()) - own_bytes
    }

    /// Where in LDS the workgroup memref `args[index]` starts, if the kernel has so many bytes of its own.
    pub fn workgroup_address(&self, own_bytes: u32, index: usize) -> u32 {
        aligned(self.end_of_lds(own_bytes, index))
    }

    fn end_of_lds(&self, own_bytes: u32, arguments: usize) -> u32 {
        self.args[..arguments].iter().fold(
            own_bytes.saturating_add(self.dynamic_lds),
            |end, argument| {
                let Argument::Workgroup(element, shape) = argument else { return end };
                let bytes =
                    shape.iter().fold(element.size(), |bytes, &size| bytes.saturating_mul(size));
                aligned(end).saturating_add(bytes.try_into().unwrap_or(u32::MAX))
            },
        )
    }
}

/// No access needs more than 16 bytes of alignment.
fn aligned(address: u32) -> u32 {
    address.checked_next_multiple_of(16).unwrap_or(u32::MAX)
}
