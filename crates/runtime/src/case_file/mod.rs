//! Case files: a launch and its expected results, as JSON beside `.npy` arrays.

mod scalar;
mod schema;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use self::scalar::{element_named, scalar};
use wavelift_target::NarrowFloat;

use crate::Error;
use crate::array::{Array, Element};
use crate::case::{Case, Link, Sequel};
use crate::compare::{Expectation, Tolerance};
use crate::launch::{Argument, Struct, View};
use crate::npy::MAGIC;

const MAX_CASE_BYTES: u64 = 1 << 30;

/// What is wrong with a case.
struct Mistake<'a> {
    cause: String,
    /// The part of the text that it is in, and how many lines into that.
    place: Option<(&'a str, usize)>,
}

type Outcome<'a, T = ()> = Result<T, Mistake<'a>>;

impl<T: Into<String>> From<T> for Mistake<'_> {
    fn from(cause: T) -> Self {
        Mistake { cause: cause.into(), place: None }
    }
}

impl<'a> Mistake<'a> {
    /// The same, as a mistake in the `n`th launch or argument, whose text is `part`.
    fn within(self, what: &str, n: usize, part: &'a RawValue) -> Mistake<'a> {
        let cause = format!("{what} {n}: {}", self.cause);
        Mistake { cause, place: self.place.or(Some((part.get(), 0))) }
    }

    fn line(&self, text: &str) -> Option<usize> {
        let (part, lines) = self.place?;
        let before = &text[..part.as_ptr().addr() - text.as_ptr().addr()];
        Some(1 + before.matches('\n').count() + lines)
    }
}

/// Reads an object that is a part of the file.
fn object<'a, T: Deserialize<'a>>(part: &'a str) -> Outcome<'a, T> {
    if !part.trim_start().starts_with('{') {
        return Err("it must be a JSON object".into());
    }
    serde_json::from_str(part).map_err(|error| {
        let (text, position) = (error.to_string(), format!(" at line {} column", error.line()));
        let cause = text.rsplit_once(&position).map_or(&*text, |(cause, _)| cause);
        Mistake {
            cause: cause.replacen(" field `", " key `", 1),
            place: Some((part, error.line().saturating_sub(1))),
        }
    })
}

impl Case {
    /// Reads a case file and the arrays that it names.
    pub fn read(path: &Path) -> Result<Case, Error> {
        let failed = |line, cause| Error::Case { path: path.into(), line, cause };
        let text = read_text(path).map_err(|cause| failed(None, cause))?;
        let text = text.trim_start_matches('\u{feff}');
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut reader =
            Reader { folder, launches: Vec::new(), names: HashMap::new(), inputs: Vec::new() };
        reader.note_input(path);
        reader.case(text).map_err(|mistake| failed(mistake.line(text), mistake.cause))
    }
}

fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_CASE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|e| format!("cannot read the case: {e}"))?;
    if bytes.len() as u64 > MAX_CASE_BYTES {
        return Err("it is over 1 GiB".into());
    }
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as that".into())
}

struct Reader<'a> {
    folder: &'a Path,
    launches: Vec<Sequel>,
    /// For each named buffer, the launch and the argument that had it last.
    names: HashMap<String, (usize, usize)>,
    inputs: Vec<PathBuf>,
}

impl Reader<'_> {
    fn case(mut self, text: &str) -> Outcome<'_, Case> {
        // This bounds the nesting too, which reading the parts one by one would not.
        serde_json::from_str::<Value>(text).map_err(|error| {
            // Python's `json` module writes these.
            let has_bare_word = ["NaN", "Infinity"].iter().any(|word| text.contains(word));
            let remedy = r#"; write "nan", "inf" and "-inf" as strings"#;
            format!("not valid JSON: {error}{}", if has_bare_word { remedy } else { "" })
        })?;
        let mut top: schema::Launch = object(text)?;
        let chips = top.chips.take().unwrap_or_default();
        match (top.launches.take(), top) {
            (None, top) => self.add_launch(top)?,
            (
                Some(launches),
                schema::Launch {
                    kernel: None,
                    grid: None,
                    block: None,
                    args: None,
                    dynamic_lds: None,
                    ..
                },
            ) => {
                for (n, launch) in launches.into_iter().enumerate() {
                    (object(launch.get()).and_then(|launch| self.add_launch(launch)))
                        .map_err(|mistake| mistake.within("launch", n, launch))?;
                }
            }
            _ => {
                return Err("with `launches`, the keys `kernel`, `grid`, `block`, `args` and \
                            `dynamic_lds` belong in each launch; move them there"
                    .into());
            }
        }
        if self.launches.is_empty() {
            return Err("`launches` must be a list of one or more objects".into());
        }
        let first = self.launches.remove(0).case;
        Ok(Case { chips, sequels: self.launches, inputs: self.inputs, ..first })
    }

    fn add_launch<'a>(&mut self, launch: schema::Launch<'a>) -> Outcome<'a> {
        if launch.chips.is_some() || launch.launches.is_some() {
            return Err("`chips` and `launches` belong at the top of the file".into());
        }
        let missing =
            |key| format!("missing key `{key}`; a launch has `kernel`, `grid`, `block` and `args`");
        let kernel = launch.kernel.ok_or_else(|| missing("kernel"))?;
        let grid = launch.grid.ok_or_else(|| missing("grid"))?.0;
        let block = launch.block.ok_or_else(|| missing("block"))?.0;
        let mut step = Sequel { case: Case::new(&kernel, grid, block), links: Vec::new() };
        step.case.launch.dynamic_lds = launch.dynamic_lds.unwrap_or_default().0;
        for entry in launch.args.ok_or_else(|| missing("args"))? {
            self.add_entry(entry, false, &mut step).map_err(|mistake| {
                mistake.within("argument", step.case.launch.args.len(), entry)
            })?;
        }
        self.launches.push(step);
        Ok(())
    }

    fn add_entry<'a>(
        &mut self,
        entry: &'a RawValue,
        is_field: bool,
        step: &mut Sequel,
    ) -> Outcome<'a> {
        let entry = entry.get();
        let kind = (entry != "null").then(|| object::<schema::Kind>(entry)).transpose()?;
        let argument = match kind {
            None => Argument::Null,
            Some(kind) if is_field && kind.fields.or(kind.workgroup).is_some() => {
                return Err("a field is a `scalar`, a `buffer`, `shared` or null; \
                            give an inner struct's fields one by one, with `offsets`"
                    .into());
            }
            Some(kind) if kind.fields.is_some() => return self.add_struct(object(entry)?, step),
            Some(kind) if kind.scalar.is_some() => {
                let schema::Scalar { scalar: value, ty } = object(entry)?;
                scalar(&value, &ty)?
            }
            Some(kind) if kind.workgroup.is_some() => {
                let schema::Workgroup { workgroup, ty } = object(entry)?;
                Argument::Workgroup(element_named(&ty)?, workgroup.0)
            }
            Some(_) => Argument::Buffer(self.buffer(object(entry)?, step)?),
        };
        step.case.launch.args.push(argument);
        Ok(())
    }

    /// Fields lie as in C, unless `offsets` says otherwise.
    fn add_struct<'a>(&mut self, entry: schema::Struct<'a>, step: &mut Sequel) -> Outcome<'a> {
        let (fields, given) = (entry.fields, entry.offsets.map(|offsets| offsets.0));
        if fields.is_empty() {
            return Err("`struct` must be a list of one or more fields".into());
        }
        if given.as_ref().is_some_and(|offsets| offsets.len() != fields.len()) {
            return Err("`offsets` must have a number of bytes for each field".into());
        }
        let (first, mut natural, mut end) = (step.case.launch.args.len(), Vec::new(), 0u32);
        for (n, field) in (first..).zip(fields) {
            self.add_entry(field, true, step)?;
            let (size, alignment) = step.case.launch.args[n].layout();
            let offset = end.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
            end = offset.saturating_add(size);
            natural.push(offset);
        }
        step.case.launch.structs.push(Struct { first, offsets: given.unwrap_or(natural) });
        Ok(())
    }

    fn buffer(&mut self, entry: schema::Buffer, step: &mut Sequel) -> Outcome<'static, Array> {
        let (buffer, argument) = (self.contents(&entry, step)?, step.case.launch.args.len());
        if let Some(schema::View { offset, sizes, strides }) = entry.view {
            let view = View { offset: offset.0, sizes: sizes.0, strides: strides.0 };
            if !view.fits(buffer.bits().len()) {
                let array = buffer.type_name();
                return Err(
                    format!("the view does not lie within the array, which is {array}").into()
                );
            }
            step.case.launch.views.insert(argument, view);
        }
        if let Some(path) = &entry.expect {
            let is_bits = entry.ty.is_some() || buffer.element() == Element::Bf16;
            let element = Some(buffer.element()).filter(|element| is_bits && element.is_float());
            let array = match entry.ty.as_deref().and_then(packed_format) {
                Some(format) => packed(&self.array(path)?, format)?,
                None => with_element(self.array(path)?, element)?,
            };
            check_comparable(&buffer, &array)?;
            let tolerance = Tolerance { rtol: entry.rtol.0, atol: entry.atol.0 };
            step.case.expectations.push(Expectation { argument, array, tolerance });
        }
        Ok(buffer)
    }

    fn contents(&mut self, entry: &schema::Buffer, step: &mut Sequel) -> Outcome<'static, Array> {
        let here = (self.launches.len(), step.case.launch.args.len());
        match entry {
            schema::Buffer { buffer: Some(path), shared: None, name, ty, .. } => {
                if let Some(name) = name
                    && self.names.insert(name.clone(), here).is_some()
                {
                    return Err(format!("two buffers are named `{name}`; use `shared` for the same one").into());
                }
                if let Some(format) = ty.as_deref().and_then(packed_format) {
                    return Ok(packed(&self.array(path)?, format)?);
                }
                let element = ty.as_deref().map(element_named).transpose()?;
                Ok(with_element(self.array(path)?, element)?)
            }
            schema::Buffer { shared: Some(name), buffer: None, name: None, ty: None, .. } => {
                let from = self.names.insert(name.clone(), here).filter(|from| from.0 < here.0);
                let earlier = from.and_then(|(launch, argument)| {
                    self.launches[launch].case.launch.args[argument].buffer()
                });
                let (from, earlier) = from.zip(earlier).ok_or_else(|| {
                    format!("`{name}` must name a buffer of an earlier launch, once in each later one")
                })?;
                step.links.push(Link { argument: here.1, from });
                Ok(earlier.clone())
            }
            schema::Buffer { shared: Some(_), .. } => {
                Err("a `shared` buffer has its array already; remove `buffer`, `name` and `type`".into())
            }
            _ => Err("it needs either `scalar` and `type`, or `buffer`, `shared`, `workgroup` or `struct`".into()),
        }
    }

    fn array(&mut self, path: &Path) -> Outcome<'static, Array> {
        let path = self.folder.join(path);
        self.note_input(&path);
        Ok(read_array(&path)?)
    }

    /// The process may be in another folder by the time that it saves.
    fn note_input(&mut self, path: &Path) {
        self.inputs.push(std::path::absolute(path).unwrap_or_else(|_| path.into()));
    }
}

/// Reads the integers of an array as the bits of another type. NumPy has no bf16 of its own.
fn with_element(array: Array, element: Option<Element>) -> Result<Array, String> {
    let Some(element) = element.filter(|&element| element != array.element()) else {
        return Ok(array);
    };
    let is_bits = !array.element().is_float() && array.element().size() == element.size();
    Array::from_bytes(element, array.shape(), array.bytes().into()).filter(|_| is_bits).ok_or_else(
        || {
            format!(
                "{} cannot stand for {}; save its bits as integers of that width",
                array.type_name(),
                element.name()
            )
        },
    )
}

/// The float of that name, if several of its values share a byte.
fn packed_format(name: &str) -> Option<NarrowFloat> {
    NarrowFloat::by_name(name).filter(|format| format.bits() < 8)
}

/// The bytes that hold an array with one code in each byte, the first in the lowest bits.
fn packed(array: &Array, format: NarrowFloat) -> Result<Array, String> {
    let (bits, mut shape) = (format.bits() as usize, array.shape().to_vec());
    let is_codes = array.element().size() == 1 && array.bits().all(|code| code >> bits == 0);
    let Some(last) = shape.last_mut().filter(|last| is_codes && (**last * bits).is_multiple_of(8))
    else {
        let given = array.type_name();
        return Err(format!(
            "{given} cannot stand for {format}; save one value in each byte, in rows that fill whole bytes"
        ));
    };
    *last = *last * bits / 8;
    let bit = |at: usize| array.bytes()[at / bits] >> (at % bits) & 1;
    let byte = |i: usize| (0..8).map(|at| bit(8 * i + at) << at).sum();
    let bytes = (0..array.bytes().len() * bits / 8).map(byte).collect();
    Ok(Array::from_bytes(Element::U8, &shape, bytes).expect("the shape counts those bytes"))
}

fn read_array(path: &Path) -> Result<Array, String> {
    // What is not an array may be of any length, and its start says what it is.
    let read = |mut file: File| {
        let mut bytes = Vec::new();
        file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes == MAGIC {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    let file = File::open(path)
        .and_then(read)
        .map_err(|e| format!("cannot read {}: {e}", path.display()))?;
    Array::from_npy(&file).map_err(|cause| format!("{}: {cause}", path.display()))
}

fn check_comparable(buffer: &Array, expected: &Array) -> Result<(), String> {
    let (got, want) = (buffer.element(), expected.element());
    let alike = got == want || (got.size() == want.size() && !got.is_float() && !want.is_float());
    if alike && buffer.bytes().len() == expected.bytes().len() {
        return Ok(());
    }
    let (got, want) = (buffer.type_name(), expected.type_name());
    Err(format!(
        "`buffer` holds {got} but `expect` holds {want}; save both with one type and shape"
    ))
}
