//! The type that a kernel's source gives an argument, which a launch is checked against.
//!
//! A code object carries it as text, spelt as in MLIR.

use std::fmt;

/// The type of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are MLIR's")]
pub enum NumberType {
    I1,
    I2,
    I4,
    I8,
    I16,
    I32,
    I64,
    Index,
    F16,
    Bf16,
    F32,
    F64,
    F8E4M3Fn,
    F8E5M2,
    F8E4M3Fnuz,
    F8E5M2Fnuz,
    F8E8M0Fnu,
}

impl NumberType {
    /// Each with its name in MLIR and, where it has one, in OpenCL C.
    const NAMES: [(NumberType, &str, Option<&str>); 17] = [
        (NumberType::I1, "i1", None),
        (NumberType::I2, "i2", None),
        (NumberType::I4, "i4", None),
        (NumberType::I8, "i8", Some("char")),
        (NumberType::I16, "i16", Some("short")),
        (NumberType::I32, "i32", Some("int")),
        (NumberType::I64, "i64", Some("long")),
        (NumberType::Index, "index", None),
        (NumberType::F16, "f16", Some("half")),
        (NumberType::Bf16, "bf16", None),
        (NumberType::F32, "f32", Some("float")),
        (NumberType::F64, "f64", Some("double")),
        (NumberType::F8E4M3Fn, "f8E4M3FN", None),
        (NumberType::F8E5M2, "f8E5M2", None),
        (NumberType::F8E4M3Fnuz, "f8E4M3FNUZ", None),
        (NumberType::F8E5M2Fnuz, "f8E5M2FNUZ", None),
        (NumberType::F8E8M0Fnu, "f8E8M0FNU", None),
    ];

    /// The type of that name in MLIR.
    pub fn by_name(name: &str) -> Option<NumberType> {
        Self::NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// How many lie in one byte of a memref, if that is several.
    pub fn per_byte(self) -> Option<usize> {
        match self {
            NumberType::I2 => Some(4),
            NumberType::I4 => Some(2),
            _ => None,
        }
    }

    /// Its name in MLIR.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}

/// A number, or a vector of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueType {
    /// The type of each number.
    pub number: NumberType,
    /// The shape of the vector. A scalar has none.
    pub lanes: Vec<u16>,
}

/// A size, a stride or an offset. `None` is one that the launch gives.
pub type Extent = Option<i64>;

/// Where the elements of a memref lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strided {
    /// The place of the first.
    pub offset: Extent,
    /// How far apart neighbours are, along each dimension.
    pub strides: Vec<Extent>,
}

/// A ranked memref.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemrefType {
    /// What it holds.
    pub element: ValueType,
    /// Its sizes.
    pub shape: Vec<Extent>,
    /// Without one, the elements are in row-major order from offset 0.
    pub layout: Option<Strided>,
    /// Whether it is in workgroup memory, and not in global memory.
    pub in_workgroup: bool,
}

/// What a kernel takes in one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArgumentType {
    /// A number or a vector.
    Value(ValueType),
    /// A memref, as a bare pointer or as a descriptor.
    Memref(MemrefType),
    /// A global or generic pointer, to anything.
    Pointer,
    /// A pointer to workgroup memory.
    WorkgroupPointer,
    /// Anything else, such as a struct. Only its size is checked.
    Opaque,
}

impl ArgumentType {
    /// How many places it takes in a kernel whose memrefs are descriptors.
    pub fn expanded_places(&self) -> usize {
        match self {
            ArgumentType::Memref(memref) => 3 + 2 * memref.shape.len(),
            _ => 1,
        }
    }

    /// The type that displays as `name`, or that clang calls so in the metadata of OpenCL C.
    pub fn from_name(name: &str) -> ArgumentType {
        match name {
            "ptr" => ArgumentType::Pointer,
            "ptr addrspace(3)" => ArgumentType::WorkgroupPointer,
            _ if let Some(memref) = memref(name) => ArgumentType::Memref(memref),
            _ => {
                value(name).or(opencl_value(name)).map_or(ArgumentType::Opaque, ArgumentType::Value)
            }
        }
    }
}

fn inside<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    text.strip_prefix(keyword)?.strip_prefix('<')?.strip_suffix('>')
}

fn extent(text: &str) -> Option<Extent> {
    if text == "?" { Some(None) } else { text.parse().ok().map(Some) }
}

/// The sizes that `text` starts with, and what follows them.
fn sizes(mut text: &str) -> (Vec<Extent>, &str) {
    let mut sizes = Vec::new();
    while let Some((size, rest)) = text.split_once('x')
        && let Some(size) = extent(size).filter(|size| size.is_none_or(|size| size >= 0))
    {
        sizes.push(size);
        text = rest;
    }
    (sizes, text)
}

fn value(text: &str) -> Option<ValueType> {
    let (lanes, name) = inside(text, "vector").map_or((Vec::new(), text), sizes);
    let lanes = lanes.into_iter().map(|size| size?.try_into().ok().filter(|&size| size > 0));
    let &(number, ..) = NumberType::NAMES.iter().find(|names| names.1 == name)?;
    let lanes: Vec<u16> = lanes.collect::<Option<_>>()?;
    lanes.iter().try_fold(1u16, |count, &size| count.checked_mul(size))?;
    Some(ValueType { number, lanes })
}

fn opencl_value(text: &str) -> Option<ValueType> {
    let text = text.strip_prefix('u').unwrap_or(text);
    NumberType::NAMES.iter().find_map(|&(number, _, name)| {
        let lanes = match text.strip_prefix(name?)? {
            "" => Vec::new(),
            width @ ("2" | "3" | "4" | "8" | "16") => vec![width.parse().ok()?],
            _ => return None,
        };
        Some(ValueType { number, lanes })
    })
}

fn memref(text: &str) -> Option<MemrefType> {
    let text = inside(text, "memref")?;
    let in_workgroup = text.strip_suffix(", 3");
    let (shape, text) = sizes(in_workgroup.unwrap_or(text));
    let (element, layout) = match text.split_once(", ") {
        None => (text, None),
        Some((element, layout)) => {
            let layout = inside(layout, "strided")?.strip_prefix('[')?;
            let (strides, offset) = layout.split_once("], offset: ")?;
            let strides = strides.split_terminator(", ").map(extent).collect::<Option<Vec<_>>>();
            let strides = strides.filter(|strides| strides.len() == shape.len())?;
            (element, Some(Strided { offset: extent(offset)?, strides }))
        }
    };
    Some(MemrefType {
        element: value(element)?,
        shape,
        layout,
        in_workgroup: in_workgroup.is_some(),
    })
}

struct Shown(Extent);

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(number) => number.fmt(f),
            None => f.write_str("?"),
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lanes.is_empty() {
            return f.write_str(self.number.name());
        }
        f.write_str("vector<")?;
        self.lanes.iter().try_for_each(|size| write!(f, "{size}x"))?;
        write!(f, "{}>", self.number.name())
    }
}

impl fmt::Display for MemrefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("memref<")?;
        self.shape
            .iter()
            .try_for_each(|&size| Shown(size).fmt(f).and_then(|()| f.write_str("x")))?;
        self.element.fmt(f)?;
        if let Some(Strided { offset, strides }) = &self.layout {
            let strides: Vec<String> = strides.iter().map(|&it| Shown(it).to_string()).collect();
            write!(f, ", strided<[{}], offset: {}>", strides.join(", "), Shown(*offset))?;
        }
        f.write_str(if self.in_workgroup { ", 3>" } else { ">" })
    }
}

impl fmt::Display for ArgumentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ArgumentType::Value(value) => value.fmt(f),
            ArgumentType::Memref(memref) => memref.fmt(f),
            ArgumentType::Pointer => f.write_str("ptr"),
            ArgumentType::WorkgroupPointer => f.write_str("ptr addrspace(3)"),
            ArgumentType::Opaque => f.write_str("opaque"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_as_it_is_written() {
        let numbers = NumberType::NAMES.map(|names| names.1);
        let others = [
            "ptr",
            "ptr addrspace(3)",
            "vector<2x3xindex>",
            "memref<index>",
            "memref<?x0xvector<3xbf16>, 3>",
            "memref<f32, strided<[], offset: ?>>",
            "memref<4x?xi1, strided<[?, -3], offset: 3>, 3>",
        ];
        for name in numbers.into_iter().chain(others) {
            assert_eq!(ArgumentType::from_name(name).to_string(), name);
        }
    }

    #[test]
    fn of_other_names_only_the_numbers_of_opencl_c_are_known() {
        for (name, read) in [
            ("uint", "i32"),
            ("float4", "vector<4xf32>"),
            ("float*", "opaque"),
            ("int32", "opaque"),
            ("vector<0xf32>", "opaque"),
            ("memref<4xf32, strided<[], offset: 0>>", "opaque"),
        ] {
            assert_eq!(ArgumentType::from_name(name).to_string(), read);
        }
    }
}
