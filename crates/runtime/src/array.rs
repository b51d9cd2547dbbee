//! Typed arrays on the host: what a kernel's arguments are made from and read back into.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};
use wavelift_target::NarrowFloat;

/// The type of an array's elements. Signedness only affects how values print.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Element {
    /// An `i1`, which takes one byte.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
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

impl Element {
    /// Every element type.
    pub const ALL: [Element; 18] = {
        use Element::*;
        [
            Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, Bf16, F32, F64, F8E4M3Fn, F8E5M2,
            F8E4M3Fnuz, F8E5M2Fnuz, F8E8M0Fnu,
        ]
    };

    /// MLIR's name for the type, and its size in bytes.
    const fn describe(self) -> (&'static str, usize) {
        match self {
            Element::Bool => ("i1", 1),
            Element::I8 => ("i8", 1),
            Element::I16 => ("i16", 2),
            Element::I32 => ("i32", 4),
            Element::I64 => ("i64", 8),
            Element::U8 => ("ui8", 1),
            Element::U16 => ("ui16", 2),
            Element::U32 => ("ui32", 4),
            Element::U64 => ("ui64", 8),
            Element::F16 => ("f16", 2),
            Element::Bf16 => ("bf16", 2),
            Element::F32 => ("f32", 4),
            Element::F64 => ("f64", 8),
            Element::F8E4M3Fn => ("f8E4M3FN", 1),
            Element::F8E5M2 => ("f8E5M2", 1),
            Element::F8E4M3Fnuz => ("f8E4M3FNUZ", 1),
            Element::F8E5M2Fnuz => ("f8E5M2FNUZ", 1),
            Element::F8E8M0Fnu => ("f8E8M0FNU", 1),
        }
    }

    /// The type that has this [name](Element::name).
    pub fn by_name(name: &str) -> Option<Element> {
        Element::ALL.into_iter().find(|element| element.name() == name)
    }

    /// MLIR's name for the type.
    pub const fn name(self) -> &'static str {
        self.describe().0
    }

    /// The size of one element, in bytes.
    pub const fn size(self) -> usize {
        self.describe().1
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Element::F16 | Element::Bf16 | Element::F32 | Element::F64)
            || self.narrow_float().is_some()
    }

    /// Its format, if it is a float of eight bits.
    pub(crate) const fn narrow_float(self) -> Option<NarrowFloat> {
        Some(match self {
            Element::F8E4M3Fn => NarrowFloat::E4M3,
            Element::F8E5M2 => NarrowFloat::E5M2,
            Element::F8E4M3Fnuz => NarrowFloat::E4M3Fnuz,
            Element::F8E5M2Fnuz => NarrowFloat::E5M2Fnuz,
            Element::F8E8M0Fnu => NarrowFloat::E8M0,
            _ => return None,
        })
    }

    /// The value of a float with these bits; `None` for an integer type.
    pub fn float_value(self, bits: u64) -> Option<f64> {
        let wide = match self {
            Element::F16 => convert::<Half, Double>(bits),
            Element::Bf16 => convert::<BFloat, Double>(bits),
            Element::F32 => return Some(f32::from_bits(bits as u32).into()),
            Element::F64 => bits,
            _ => return self.narrow_float().map(|format| format.decode(bits as u8)),
        };
        Some(f64::from_bits(wide))
    }

    /// The bits of the float nearest to `value`; `None` for an integer type.
    pub fn float_bits(self, value: f64) -> Option<u64> {
        match self {
            Element::F16 => Some(convert::<Double, Half>(value.to_bits())),
            Element::Bf16 => Some(convert::<Double, BFloat>(value.to_bits())),
            Element::F32 => Some(convert::<Double, Single>(value.to_bits())),
            Element::F64 => Some(value.to_bits()),
            _ => self.narrow_float().map(|format| format.encode(value).into()),
        }
    }

    /// The element with these bits, as a message shows it.
    pub fn show(self, bits: u64) -> String {
        let spare = 64 - 8 * self.size();
        match (self, self.float_value(bits)) {
            (Element::F64, Some(value)) => format!("{value:?}"),
            (_, Some(value)) => format!("{:?}", value as f32),
            (Element::U8 | Element::U16 | Element::U32 | Element::U64, _) => bits.to_string(),
            _ => (((bits << spare) as i64) >> spare).to_string(),
        }
    }
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

pub(crate) fn type_name(element: Element, shape: &[usize]) -> String {
    shape.iter().map(|n| format!("{n}x")).collect::<String>() + element.name()
}

/// An array in row-major order, with little-endian elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    element: Element,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl Array {
    /// An array of these bytes, or `None` if their number does not fit the shape.
    pub fn from_bytes(element: Element, shape: &[usize], bytes: Vec<u8>) -> Option<Array> {
        let size = shape.iter().fold(element.size(), |size, &n| size.saturating_mul(n));
        (size == bytes.len()).then(|| Array { element, shape: shape.to_vec(), bytes })
    }

    /// A one-dimensional array, from the low bits of each value.
    pub fn from_bits(element: Element, values: impl IntoIterator<Item = u64>) -> Array {
        let low_bytes = |value: u64| value.to_le_bytes().into_iter().take(element.size());
        let bytes: Vec<u8> = values.into_iter().flat_map(low_bytes).collect();
        Array { element, shape: vec![bytes.len() / element.size()], bytes }
    }

    /// The same elements in another shape, or `None` if their number does not fit it.
    pub fn reshape(self, shape: &[usize]) -> Option<Array> {
        Array::from_bytes(self.element, shape, self.bytes)
    }

    /// The type of the elements.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements, as the device sees them.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The elements, for a device to write.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The bits of each element, zero-extended.
    pub fn bits(&self) -> impl ExactSizeIterator<Item = u64> + '_ {
        let widen = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &b| bits << 8 | u64::from(b));
        self.bytes.chunks_exact(self.element.size()).map(widen)
    }

    /// The shape and element type as MLIR writes them, such as `4x8xf32`.
    pub fn type_name(&self) -> String {
        type_name(self.element, &self.shape)
    }

    /// The coordinates of the element at this place in row-major order.
    pub fn coordinates(&self, mut place: usize) -> Vec<usize> {
        let mut coordinates = self.shape.clone();
        for size in coordinates.iter_mut().rev() {
            (place, *size) = (place / (*size).max(1), place % (*size).max(1));
        }
        coordinates
    }
}
