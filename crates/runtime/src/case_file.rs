//! Case files: a launch and its expected results, as JSON beside `.npy` arrays.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Map, Value};

use crate::Error;
use crate::array::{Array, Element};
use crate::case::{Case, Link, Sequel};
use crate::compare::{Expectation, Tolerance};
use crate::launch::{Argument, Struct, View};
use crate::npy::{MAGIC, MAX_RANK};

const MAX_CASE_BYTES: u64 = 1 << 30;

type Object = Map<String, Value>;

impl Case {
    /// Reads a case file and the arrays that it names.
    pub fn read(path: &Path) -> Result<Case, Error> {
        let parse = || {
            let mut bytes = Vec::new();
            File::open(path)
                .and_then(|file| file.take(MAX_CASE_BYTES + 1).read_to_end(&mut bytes))
                .map_err(|e| format!("cannot read the case: {e}"))?;
            if bytes.len() as u64 > MAX_CASE_BYTES {
                return Err("it is over 1 GiB".into());
            }
            let text =
                str::from_utf8(&bytes).map_err(|_| "it is not UTF-8 text; save it as that")?;
            Case::parse(text, path.parent().unwrap_or(Path::new("")))
        };
        parse().map_err(|cause| Error::Case { path: path.into(), cause })
    }

    fn parse(text: &str, folder: &Path) -> Result<Case, String> {
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let json: Value = json.map_err(|error| {
            // Python's `json` module writes these.
            let has_bare_word = ["NaN", "Infinity"].iter().any(|word| text.contains(word));
            let remedy = r#"; write "nan", "inf" and "-inf" as strings"#;
            format!("not valid JSON: {error}{}", if has_bare_word { remedy } else { "" })
        })?;
        let top = json.as_object().ok_or("a case is a JSON object")?;
        let chips = optional(top, "chips", "a list of chip names", |chips| {
            chips.as_array()?.iter().map(|chip| Some(chip.as_str()?.to_owned())).collect()
        })?;
        let mut reader = Reader { folder, launches: Vec::new(), names: HashMap::new() };
        match optional(top, "launches", "a list of one or more objects", objects)? {
            None => reader.add_launch(top)?,
            Some(_) if top.contains_key("args") => {
                return Err("it has both `launches` and `args`; keep one".into());
            }
            Some(launches) => {
                for (n, launch) in launches.iter().enumerate() {
                    reader.add_launch(launch).map_err(|cause| format!("launch {n}: {cause}"))?;
                }
            }
        }
        let first = reader.launches.remove(0).case;
        Ok(Case { chips: chips.unwrap_or_default(), sequels: reader.launches, ..first })
    }
}

struct Reader<'a> {
    folder: &'a Path,
    launches: Vec<Sequel>,
    /// For each named buffer, the launch and the argument that had it last.
    names: HashMap<String, (usize, usize)>,
}

impl Reader<'_> {
    fn add_launch(&mut self, top: &Object) -> Result<(), String> {
        let kernel = required(top, "kernel", "a string", Value::as_str)?;
        let sizes = "a list of up to three whole numbers from 1 to 4294967295";
        let grid = required(top, "grid", sizes, dimensions)?;
        let block = required(top, "block", sizes, dimensions)?;
        let mut step = Sequel { case: Case::new(kernel, grid, block), links: Vec::new() };
        let bytes = |value| u32::try_from(whole_number(value)?).ok();
        step.case.launch.dynamic_lds =
            optional(top, "dynamic_lds", "a number of bytes", bytes)?.unwrap_or(0);
        for entry in required(top, "args", "a list", Value::as_array)? {
            let outcome = match entry.as_object().filter(|entry| entry.contains_key("struct")) {
                Some(entry) => self.add_struct(entry, &mut step),
                None => self.argument(entry, &mut step).map(|it| step.case.launch.args.push(it)),
            };
            outcome
                .map_err(|cause| format!("argument {}: {cause}", step.case.launch.args.len()))?;
        }
        self.launches.push(step);
        Ok(())
    }

    /// Fields lie as in C, unless `offsets` says otherwise.
    fn add_struct(&mut self, entry: &Object, step: &mut Sequel) -> Result<(), String> {
        allow_only(entry, &["struct", "offsets"])?;
        let fields = required(entry, "struct", "a list of one or more fields", |fields| {
            fields.as_array().filter(|fields| !fields.is_empty())
        })?;
        let given =
            optional(entry, "offsets", "a list with a number of bytes for each field", |list| {
                let list = list.as_array().filter(|list| list.len() == fields.len())?;
                list.iter().map(|offset| whole_number(offset)?.try_into().ok()).collect()
            })?;
        let (first, mut natural, mut end) = (step.case.launch.args.len(), Vec::new(), 0u32);
        for field in fields {
            if field.get("struct").or(field.get("workgroup")).is_some() {
                return Err("a field is a `scalar`, a `buffer`, `shared` or null; \
                            give an inner struct's fields one by one, with `offsets`"
                    .into());
            }
            let argument = self.argument(field, step)?;
            let (size, alignment) = argument.layout();
            let offset = end.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
            end = offset.saturating_add(size);
            natural.push(offset);
            step.case.launch.args.push(argument);
        }
        step.case.launch.structs.push(Struct { first, offsets: given.unwrap_or(natural) });
        Ok(())
    }

    fn argument(&mut self, entry: &Value, step: &mut Sequel) -> Result<Argument, String> {
        if entry.is_null() {
            return Ok(Argument::Null);
        }
        let entry = entry.as_object().ok_or("each entry of `args` is a JSON object, or null")?;
        if let Some(value) = entry.get("scalar") {
            allow_only(entry, &["scalar", "type"])?;
            return scalar(value, type_name(entry)?);
        }
        if let Some(shape) = optional(entry, "workgroup", "a list of sizes", numbers)? {
            allow_only(entry, &["workgroup", "type"])?;
            return Ok(Argument::Workgroup(element_named(type_name(entry)?)?, shape));
        }
        let (buffer, argument) = (self.buffer(entry, step)?, step.case.launch.args.len());
        if let Some(view) =
            optional(entry, "view", "an object of `sizes`, `strides` and perhaps `offset`", view)?
        {
            if !view.fits(buffer.bits().len()) {
                return Err(format!(
                    "the view does not lie within the array, which is {}",
                    buffer.type_name()
                ));
            }
            step.case.launch.views.insert(argument, view);
        }
        if let Some(path) = optional(entry, "expect", "a path", Value::as_str)? {
            let as_bf16 = Some(buffer.element()).filter(|&element| element == Element::Bf16);
            let array = with_element(read_array(&self.folder.join(path))?, as_bf16)?;
            check_comparable(&buffer, &array)?;
            let tolerance =
                Tolerance { rtol: allowance(entry, "rtol")?, atol: allowance(entry, "atol")? };
            step.case.expectations.push(Expectation { argument, array, tolerance });
        }
        Ok(Argument::Buffer(buffer))
    }

    /// A new buffer, or one that an earlier launch has named.
    fn buffer(&mut self, entry: &Object, step: &mut Sequel) -> Result<Array, String> {
        let here = (self.launches.len(), step.case.launch.args.len());
        if let Some(path) = optional(entry, "buffer", "a path", Value::as_str)? {
            allow_only(entry, &["buffer", "name", "type", "view", "expect", "rtol", "atol"])?;
            if let Some(name) = optional(entry, "name", "a string", Value::as_str)?
                && self.names.insert(name.into(), here).is_some()
            {
                return Err(format!(
                    "two buffers are named `{name}`; use `shared` for the same one"
                ));
            }
            let element =
                entry.contains_key("type").then(|| element_named(type_name(entry)?)).transpose()?;
            return with_element(read_array(&self.folder.join(path))?, element);
        }
        let Some(name) = optional(entry, "shared", "a name", Value::as_str)? else {
            return Err(
                "it needs either `scalar` and `type`, or `buffer`, `shared`, `workgroup` or `struct`".into(),
            );
        };
        allow_only(entry, &["shared", "view", "expect", "rtol", "atol"])?;
        let from = self.names.insert(name.into(), here).filter(|from| from.0 < here.0);
        let earlier = from.and_then(|(launch, argument)| {
            self.launches[launch].case.launch.args[argument].buffer()
        });
        let Some((from, earlier)) = from.zip(earlier) else {
            return Err(format!(
                "`{name}` must name a buffer of an earlier launch, once in each later one"
            ));
        };
        step.links.push(Link { argument: here.1, from });
        Ok(earlier.clone())
    }
}

fn type_name(entry: &Object) -> Result<&str, String> {
    required(entry, "type", "an MLIR type such as \"i32\"", Value::as_str)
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

fn objects(list: &Value) -> Option<Vec<&Object>> {
    list.as_array().filter(|list| !list.is_empty())?.iter().map(Value::as_object).collect()
}

fn numbers<T: TryFrom<i128>>(list: &Value) -> Option<Vec<T>> {
    let list = list.as_array().filter(|list| list.len() <= MAX_RANK)?;
    list.iter().map(|number| whole_number(number)?.try_into().ok()).collect()
}

fn view(value: &Value) -> Option<View> {
    let view = value
        .as_object()
        .filter(|view| allow_only(view, &["offset", "sizes", "strides"]).is_ok())?;
    let offset = view.get("offset").map_or(Some(0), whole_number)?.try_into().ok()?;
    Some(View {
        offset,
        sizes: numbers(view.get("sizes")?)?,
        strides: numbers(view.get("strides")?)?,
    })
}

fn optional<'a, T>(
    object: &'a Object,
    key: &str,
    expected: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>, String> {
    let read =
        |value| read(value).ok_or_else(|| format!("`{key}` must be {expected}, not {value}"));
    object.get(key).map(read).transpose()
}

fn required<'a, T>(
    object: &'a Object,
    key: &str,
    expected: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<T, String> {
    optional(object, key, expected, read)?
        .ok_or_else(|| format!("`{key}` is missing; it must be {expected}"))
}

/// A misspelt `expect` would otherwise pass without comparing anything.
fn allow_only(entry: &Object, keys: &[&str]) -> Result<(), String> {
    match entry.keys().find(|key| !keys.contains(&key.as_str())) {
        Some(key) => Err(format!("unknown key `{key}`; the keys here are {}", keys.join(", "))),
        None => Ok(()),
    }
}

fn allowance(entry: &Object, key: &str) -> Result<f64, String> {
    let read = |value: &Value| value.as_f64().filter(|&allowance| allowance >= 0.0);
    Ok(optional(entry, key, "a number that is not negative", read)?.unwrap_or(0.0))
}

fn dimensions(value: &Value) -> Option<[u32; 3]> {
    let given = value.as_array().filter(|sizes| (1..=3).contains(&sizes.len()))?;
    let mut sizes = [1; 3];
    for (size, value) in sizes.iter_mut().zip(given) {
        *size = u32::try_from(whole_number(value)?).ok().filter(|&size| size > 0)?;
    }
    Some(sizes)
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

fn scalar(value: &Value, type_name: &str) -> Result<Argument, String> {
    let vector =
        type_name.strip_prefix("vector<").and_then(|t| t.strip_suffix('>')?.split_once('x'));
    if let Some((length, element_name)) = vector {
        let element = element_named(element_name)?;
        let values = value.as_array().filter(|values| Ok(values.len()) == length.parse());
        let values =
            values.ok_or_else(|| format!("a {type_name} is a list of {length} numbers"))?;
        let bits: Result<Vec<u64>, String> = values.iter().map(|v| bits(v, element)).collect();
        return Ok(Argument::Scalar(Array::from_bits(element, bits?)));
    }
    let element = element_named(type_name)?;
    let bits = bits(value, element)?;
    Ok(match type_name {
        "index" => Argument::Index(bits as i64),
        _ => Argument::scalar(element, bits),
    })
}

fn element_named(name: &str) -> Result<Element, String> {
    let signless = if name == "index" { "i64" } else { name.strip_prefix('s').unwrap_or(name) };
    Element::ALL.into_iter().find(|element| element.name() == signless).ok_or_else(|| {
        format!("unknown type `{name}`; use i1, i8, i16, i32, i64, index, f16, bf16, f32 or f64")
    })
}

fn bits(value: &Value, element: Element) -> Result<u64, String> {
    let name = element.name();
    if element.is_float() {
        // JSON has no spelling for NaN and the infinities, so they come as strings.
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let number = number.ok_or_else(|| format!("{value} is not an {name}"))?;
        let bits = element.float_bits(number);
        let overflows = |&bits: &u64| element.float_value(bits).is_some_and(f64::is_infinite);
        return bits
            .filter(|bits| number.is_infinite() || !overflows(bits))
            .ok_or_else(|| format!("{value} is too large for {name}; write \"inf\" for infinity"));
    }
    let width = if element == Element::Bool { 1 } else { 8 * element.size() };
    let (least, most) = (-1i128 << (width - 1), (1i128 << width) - 1);
    let number = whole_number(value).or(value.as_bool().filter(|_| width == 1).map(i128::from));
    match number.filter(|number| (least..=most).contains(number)) {
        Some(number) => Ok((number & most) as u64),
        None => Err(format!("an {name} is a whole number from {least} to {most}, not {value}")),
    }
}

fn whole_number(value: &Value) -> Option<i128> {
    let exact = |number: &f64| number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64;
    value.as_number()?.as_i128().or_else(|| Some(value.as_f64().filter(exact)? as i128))
}
