//! NumPy's `.npy` format, in every version, byte order and element order.
//!
//! The header is a Python dictionary with three fixed keys, so no Python parser is needed.

use crate::array::{Array, Element};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
pub(crate) const MAX_RANK: usize = 64;

/// NumPy's kind letter. It has no bf16 and no narrow floats: the `ml_dtypes` package saves raw bytes.
fn kind(element: Element) -> char {
    match element {
        Element::Bool => 'b',
        Element::I8 | Element::I16 | Element::I32 | Element::I64 => 'i',
        Element::U8 | Element::U16 | Element::U32 | Element::U64 => 'u',
        Element::F16 | Element::F32 | Element::F64 => 'f',
        _ => 'V',
    }
}

fn type_code(element: Element) -> String {
    format!("{}{}", kind(element), element.size())
}

impl Array {
    /// Reads the contents of a `.npy` file. The error says what is wrong with it.
    pub fn from_npy(file: &[u8]) -> Result<Array, String> {
        let (header, data) = split(file)?;
        let malformed = || format!("malformed header `{}`", header.trim_end());
        let descr = field(&header, "descr").ok_or_else(malformed)?;
        let descr = descr.strip_prefix('\'').and_then(|rest| rest.split('\'').next());
        let descr = descr.ok_or("arrays of records are not supported; save one field of it")?;
        let code = descr.trim_start_matches(['<', '>', '|', '=']);
        // One raw byte does not say which float it is, so a case's `type` must.
        let code = if matches!(code, "V1" | "f1") { "u1" } else { code };
        let element = Element::ALL.into_iter().find(|&element| type_code(element) == code);
        let element = element.ok_or_else(|| unsupported(descr, code))?;
        let shape = field(&header, "shape").and_then(parse_shape).ok_or_else(malformed)?;
        if shape.len() > MAX_RANK {
            return Err(format!("the array has more than {MAX_RANK} dimensions"));
        }
        let by_column = field(&header, "fortran_order").ok_or_else(malformed)?.starts_with("True");

        let mut array = Array::from_bytes(element, &shape, data.to_vec()).ok_or_else(|| {
            format!("{} bytes of data do not fit the shape {shape:?} of `{descr}`", data.len())
        })?;
        if by_column {
            let size = element.size();
            for place in 0..data.len() / size {
                let steps = array.coordinates(place).into_iter().zip(&shape).rev();
                let source = steps.fold(0, |source, (i, n)| source * n + i) * size;
                array.bytes_mut()[place * size..][..size].copy_from_slice(&data[source..][..size]);
            }
        }
        if descr.starts_with('>') {
            array.bytes_mut().chunks_exact_mut(element.size()).for_each(<[u8]>::reverse);
        }
        Ok(array)
    }

    /// The contents of a `.npy` file that holds this array.
    pub fn to_npy(&self) -> Vec<u8> {
        let order = if self.element().size() == 1 { '|' } else { '<' };
        let code = type_code(self.element());
        let shape = match self.shape() {
            [only] => format!("{only},"),
            sizes => sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
        };
        let header =
            format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
        // Spaces and a newline pad the header so that the data starts at a multiple of 64.
        let before = MAGIC.len() + 4;
        let width = (before + header.len() + 1).next_multiple_of(64) - before - 1;
        let header = format!("{header:width$}\n");
        let length = (header.len() as u16).to_le_bytes();
        [MAGIC, &[1, 0], &length, header.as_bytes(), self.bytes()].concat()
    }
}

fn unsupported(descr: &str, code: &str) -> String {
    let contents = match code.chars().next() {
        Some('O') => "pickled Python objects",
        Some('c') => "complex numbers",
        Some('U' | 'S') => "text",
        Some('f') => "extended floats",
        _ => "an unsupported element type",
    };
    format!("it holds {contents} (`{descr}`); use `astype` for bool, an integer or a float type")
}

/// The header's text, with only single quotes, and the data.
fn split(file: &[u8]) -> Result<(String, &[u8]), String> {
    let (length, rest) = match file.strip_prefix(MAGIC) {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        Some([version @ (0 | 4..), ..]) => return Err(format!("unknown .npy version {version}")),
        Some(_) => (u32::MAX, file),
        None if file.starts_with(b"PK") => {
            return Err("this is an .npz archive; write each array with `numpy.save`".into());
        }
        None if matches!(file, [0x80, 2..=5, ..]) => {
            return Err("this is a pickle; write the array with `numpy.save`".into());
        }
        None => return Err("not a .npy file; write it with `numpy.save`".into()),
    };
    let (header, data) =
        rest.split_at_checked(length as usize).ok_or("the file ends inside its header")?;
    Ok((String::from_utf8_lossy(header).replace('"', "'"), data))
}

/// The header from the start of the value of `key`.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(&format!("'{key}'"))?;
    Some(rest.trim_start().strip_prefix(':')?.trim_start())
}

fn parse_shape(text: &str) -> Option<Vec<usize>> {
    let (sizes, _) = text.strip_prefix('(')?.split_once(')')?;
    let sizes = sizes.split(',').map(str::trim).filter(|size| !size.is_empty());
    // Python 2 wrote an `L` after long integers.
    sizes.map(|size| size.trim_end_matches('L').parse().ok()).collect()
}
