//! The keys of a case file. One that is unknown is an error: a misspelt `expect` would otherwise
//! pass without comparing anything.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::scalar::whole_number;
use crate::npy::MAX_RANK;

/// A launch, or at the top of a file a list of them. Entries stay text until they are read, so that
/// an error in one can name its place.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Launch<'a> {
    pub kernel: Option<String>,
    pub grid: Option<Grid>,
    pub block: Option<Block>,
    #[serde(borrow)]
    pub args: Option<Vec<&'a RawValue>>,
    pub dynamic_lds: Option<DynamicLds>,
    pub chips: Option<Vec<String>>,
    #[serde(borrow)]
    pub launches: Option<Vec<&'a RawValue>>,
}

/// Which kind an entry of `args` is.
#[derive(Deserialize)]
pub(super) struct Kind<'a> {
    #[serde(borrow)]
    pub scalar: Option<&'a RawValue>,
    #[serde(borrow)]
    pub workgroup: Option<&'a RawValue>,
    #[serde(borrow, rename = "struct")]
    pub fields: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scalar {
    pub scalar: Value,
    #[serde(rename = "type")]
    pub ty: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Workgroup {
    pub workgroup: Shape,
    #[serde(rename = "type")]
    pub ty: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Struct<'a> {
    #[serde(borrow, rename = "struct")]
    pub fields: Vec<&'a RawValue>,
    pub offsets: Option<Offsets>,
}

/// A new buffer, or one that an earlier launch has named.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Buffer {
    pub buffer: Option<PathBuf>,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub ty: Option<String>,
    pub shared: Option<String>,
    pub view: Option<View>,
    pub expect: Option<PathBuf>,
    #[serde(default)]
    pub rtol: Allowance,
    #[serde(default)]
    pub atol: Allowance,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object of `sizes`, `strides` and perhaps `offset`")]
pub(super) struct View {
    #[serde(default)]
    pub offset: Offset,
    pub sizes: Steps,
    pub strides: Steps,
}

/// Defines types that are read by a function, each with the rule that its errors state.
macro_rules! ruled {
    ($($name:ident($inner:ty) = $read:expr, $rule:literal;)*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(try_from = "Value")]
        pub(super) struct $name(pub $inner);

        impl TryFrom<Value> for $name {
            type Error = String;

            fn try_from(value: Value) -> Result<$name, String> {
                $read(&value).map($name).ok_or_else(|| format!("{}, not {value}", $rule))
            }
        }
    )*};
}

ruled! {
    Grid([u32; 3]) = dimensions, "`grid` must be a list of up to three whole numbers from 1 to 4294967295";
    Block([u32; 3]) = dimensions, "`block` must be a list of up to three whole numbers from 1 to 4294967295";
    DynamicLds(u32) = number, "`dynamic_lds` must be a number of bytes";
    Shape(Vec<usize>) = shape, "`workgroup` must be a list of up to 64 sizes";
    Offsets(Vec<u32>) = numbers, "`offsets` must be a list with a number of bytes for each field";
    Offset(i64) = number, "`offset` must be a whole number";
    Steps(Vec<i64>) = shape, "`sizes` and `strides` must be lists of up to 64 whole numbers";
    Allowance(f64) = allowance, "`rtol` and `atol` must be numbers that are not negative";
}

fn number<T: TryFrom<i128>>(value: &Value) -> Option<T> {
    whole_number(value)?.try_into().ok()
}

fn numbers<T: TryFrom<i128>>(list: &Value) -> Option<Vec<T>> {
    list.as_array()?.iter().map(number).collect()
}

fn shape<T: TryFrom<i128>>(list: &Value) -> Option<Vec<T>> {
    numbers(list).filter(|numbers| numbers.len() <= MAX_RANK)
}

fn dimensions(list: &Value) -> Option<[u32; 3]> {
    let given: Vec<u32> = numbers(list).filter(|sizes| (1..=3).contains(&sizes.len()))?;
    (!given.contains(&0)).then(|| [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(1)))
}

fn allowance(value: &Value) -> Option<f64> {
    value.as_f64().filter(|&allowance| allowance >= 0.0)
}
