//! Reads the text of a kernel. It is for tests, so it checks names and syntax, and leaves types to
//! the verifier.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wavelift_target::{Space, WaveSize};

use super::fields::Fields;
use super::spelling::{self, TYPES};
use crate::build::{Builder, Optimisation, Values};
use crate::eval::float_to_bits;
use crate::ir::{Kernel, ObjectInfo, Op, Parameter, Placement, Signature, Type, Value};
use crate::ir::{Message, Stream};
use crate::range::Range;

type Result<T = ()> = std::result::Result<T, String>;

static OPS: LazyLock<FxHashMap<String, Op>> =
    LazyLock::new(|| spelling::named_ops().map(|op| (spelling::name(op), op)).collect());

/// The kernel that `text` is, built with so much optimisation, or else a line and what is wrong there.
/// With [`Optimisation::Minimal`], each operation stays as it is written.
pub fn parse(text: &str, optimisation: Optimisation) -> Result<Kernel> {
    let numbered = text.lines().map(str::trim).zip(1..);
    let mut lines =
        numbered.filter(|(line, _)| !line.is_empty() && !line.starts_with("//")).peekable();
    let at = |number: usize| move |problem| format!("line {number}: {problem}");
    let (first, number) = lines.next().ok_or("there is no kernel")?;
    let mut signature = signature(first).map_err(at(number))?;
    let is_declaration =
        |line: &str| ["object ", "constants ", "message "].iter().any(|it| line.starts_with(it));
    while let Some((line, number)) = lines.next_if(|(line, _)| is_declaration(line)) {
        declaration(Line(line), &mut signature).map_err(at(number))?;
    }
    let b = Builder::new(signature, optimisation);
    let mut reader = Reader {
        b,
        simplifies: optimisation != Optimisation::Minimal,
        names: FxHashMap::default(),
        open: Vec::new(),
        passed: Values::new(),
    };
    for (line, number) in lines {
        if line == "}" && reader.open.is_empty() {
            return Ok(reader.b.finish());
        }
        reader.instruction(Line(line)).map_err(at(number))?;
    }
    Err("the kernel does not end".into())
}

/// What is left of a line.
#[derive(Clone, Copy)]
struct Line<'a>(&'a str);

impl<'a> Line<'a> {
    /// Takes a word, a number or a sign. Commas are as good as spaces.
    fn next(&mut self) -> &'a str {
        let is_sign = |letter| "()[]{}=:".contains(letter);
        let text = self.0.trim_start_matches([' ', ',']);
        let end =
            text.find(|letter| is_sign(letter) || " ,".contains(letter)).unwrap_or(text.len());
        let token;
        (token, self.0) = text.split_at(end.max(text.starts_with(is_sign).into()));
        token
    }

    fn peek(mut self) -> &'a str {
        self.next()
    }

    fn takes(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    fn expect(&mut self, token: &str) -> Result {
        self.takes(token)
            .then_some(())
            .ok_or_else(|| format!("expected `{token}`, not `{}`", self.peek()))
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let token = self.next();
        token.parse().map_err(|_| format!("expected a number, not `{token}`"))
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let digits = self.next();
        let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..digits.len()).step_by(2).map(byte).collect();
        bytes.ok_or("expected bytes in hexadecimal".into())
    }

    /// Takes one of `choices`, by its name.
    fn one_of<T: Copy>(
        &mut self,
        choices: impl IntoIterator<Item = T>,
        name: fn(T) -> String,
    ) -> Result<T> {
        let token = self.next();
        choices
            .into_iter()
            .find(|&it| name(it) == token)
            .ok_or_else(|| format!("`{token}` is unknown"))
    }

    /// Takes a list of fields, if there is one.
    fn fields(&mut self) -> Result<Fields<'a>> {
        let mut given: Vec<(&str, Vec<i64>)> = Vec::new();
        if self.takes("[") {
            while !self.takes("]") {
                match (self.next(), given.last_mut()) {
                    ("", _) => return Err("expected `]`".into()),
                    (token, Some(last)) if let Ok(number) = token.parse() => last.1.push(number),
                    (name, _) => given.push((name, Vec::new())),
                }
            }
        }
        Ok(Fields::Reading(given))
    }
}

/// Gives the fields to `visit`, which must want them all.
fn fill(mut fields: Fields, visit: impl FnOnce(&mut Fields)) -> Result {
    visit(&mut fields);
    match fields {
        Fields::Reading(left) if !left.is_empty() => Err(format!("`{}` is wrong here", left[0].0)),
        _ => Ok(()),
    }
}

fn signature(text: &str) -> Result<Signature> {
    let quoted = text.strip_prefix("kernel \"").and_then(|rest| rest.rsplit_once('"'));
    let (name, rest) = quoted.ok_or("expected `kernel \"NAME\"`")?;
    let (mut signature, mut line) = (Signature::new(name, WaveSize::Wave64), Line(rest));
    line.expect("(")?;
    while !line.takes(")") {
        let pointers =
            [Parameter::POINTER, Parameter::WORKGROUP_POINTER, Parameter::SHARED_POINTER];
        let kinds = pointers.into_iter().chain(TYPES.map(Parameter::scalar));
        let mut parameter = line.one_of(kinds, spelling::parameter_name)?;
        fill(line.fields()?, |fields| spelling::parameter_fields(&mut parameter, fields))?;
        signature.parameters.push(parameter);
    }
    fill(line.fields()?, |fields| spelling::signature_fields(&mut signature, fields))?;
    line.expect("{").map(|()| signature)
}

fn declaration(mut line: Line, signature: &mut Signature) -> Result {
    if line.takes("constants") {
        return line.bytes().map(|bytes| signature.constants.extend(bytes));
    }
    if line.next() == "message" {
        let stream = line.one_of([Stream::Output, Stream::Errors], spelling::word)?;
        signature.host.messages.push(Message { stream, format: line.bytes()?.into() });
        return Ok(());
    }
    line.expect(&signature.objects.len().to_string())?;
    line.expect("=")?;
    let reserved = |space| Placement::Reserved { space, start: 0, bytes: 0 };
    let kinds = [reserved(Space::Workgroup), reserved(Space::Private), Placement::Parameter(0)];
    let placement = line.one_of(kinds, spelling::placement_name)?;
    let mut object = ObjectInfo { placement, is_exposed: false };
    fill(line.fields()?, |fields| spelling::object_fields(&mut object, fields))?;
    signature.objects.push(object);
    Ok(())
}

/// The name and the range of each value that a line defines.
type Definitions<'a> = Vec<(&'a str, Range)>;

struct Reader<'a> {
    b: Builder,
    simplifies: bool,
    names: FxHashMap<&'a str, Value>,
    /// The results of each open region, and whether it is a loop.
    open: Vec<(Definitions<'a>, bool)>,
    /// What the last `yield` or `continue` passes on.
    passed: Values,
}

impl<'a> Reader<'a> {
    fn instruction(&mut self, mut line: Line<'a>) -> Result {
        let results = definitions(&mut line)?;
        match line.next() {
            "if" => {
                let condition = self.value(&mut line)?;
                self.b.begin_if(condition);
                self.open.push((results, false));
            }
            "loop" => {
                self.begin_loop(line)?;
                self.open.push((results, true));
            }
            "yield" | "continue" => self.passed = self.values(&mut line, "")?,
            "exit" => {
                line.expect("(")?;
                let finals = self.values(&mut line, ")")?;
                line.expect("if")?;
                let condition = self.value(&mut line)?;
                self.b.exit_if(condition, &finals);
            }
            "}" if line.takes("else") => self.b.begin_else(&std::mem::take(&mut self.passed)),
            "}" => {
                let (results, is_loop) = self.open.pop().ok_or("no region is open")?;
                let passed = std::mem::take(&mut self.passed);
                let values =
                    if is_loop { self.b.end_loop(&passed) } else { self.b.end_if(&passed) };
                self.define(&results, &values)?;
            }
            name => self.operation(name, &results, line)?,
        }
        Ok(())
    }

    fn begin_loop(&mut self, mut line: Line<'a>) -> Result {
        let (mut is_finite, mut is_rolled) = (false, false);
        fill(line.fields()?, |fields| {
            fields.optional("finite", &mut is_finite);
            fields.optional("rolled", &mut is_rolled);
        })?;
        line.expect("(")?;
        let (names, first) = (definitions(&mut line)?, self.values(&mut line, ")")?);
        let carried = self.b.begin_loop(&first);
        if is_finite {
            self.b.assume_finite();
        }
        if is_rolled {
            self.b.keep_rolled();
        }
        names.iter().zip(&carried).for_each(|(name, &value)| self.b.assume_range(value, name.1));
        self.define(&names, &carried)
    }

    fn operation(&mut self, name: &str, results: &Definitions<'a>, mut line: Line) -> Result {
        let mut op = *OPS.get(name).ok_or_else(|| format!("`{name}` is no operation"))?;
        let (fields, args) = (line.fields()?, self.values(&mut line, "")?);
        let ty = results.first().map_or(Type::Void, |result| result.1.ty());
        let moved = args.get(2).map_or(ty, |&stored| self.b.ty(stored));
        fill(fields, |fields| spelling::op_fields(&mut op, moved, fields))?;
        let values = match op {
            _ if op.is_pure() && (self.simplifies || args.is_empty()) => {
                vec![self.b.apply(op, ty, &args)]
            }
            Op::Load(_) | Op::LoadTransposed(..) | Op::SwapRows(_) | Op::Matrix(_) => {
                let owner =
                    self.b.verbatim(op, Type::Void, &args, results.iter().map(|it| it.1.ty()));
                self.b.results(owner).collect()
            }
            _ => vec![
                self.b.verbatim(op, ty, &args, std::iter::empty());
                usize::from(ty != Type::Void)
            ],
        };
        self.define(results, &values)
    }

    fn define(&mut self, names: &Definitions<'a>, values: &[Value]) -> Result {
        if !names.iter().map(|name| name.1.ty()).eq(values.iter().map(|&value| self.b.ty(value))) {
            return Err("the names do not match the values in number and type".into());
        }
        self.names.extend(names.iter().zip(values).map(|(name, &value)| (name.0, value)));
        Ok(())
    }

    fn values(&mut self, line: &mut Line, end: &str) -> Result<Values> {
        std::iter::from_fn(|| (!line.takes(end)).then(|| self.value(line))).collect()
    }

    fn value(&mut self, line: &mut Line) -> Result<Value> {
        let token = line.next();
        match (self.names.get(token), constant(token)) {
            (Some(&value), _) if self.b.in_scope(value) => Ok(value),
            (_, Some((ty, bits))) => Ok(self.b.bits(ty, bits)),
            _ => Err(format!("`{token}` is not in scope")),
        }
    }
}

/// Takes `NAME: TYPE, ... =`, if that is next. A type may have `in MIN MAX` and `by STEP` after it.
fn definitions<'a>(line: &mut Line<'a>) -> Result<Definitions<'a>> {
    let mut definitions = Vec::new();
    loop {
        let mut ahead = *line;
        let name = ahead.next();
        if !ahead.takes(":") {
            return if definitions.is_empty() { Ok(()) } else { line.expect("=") }
                .map(|()| definitions);
        }
        *line = ahead;
        let ty = line.one_of(TYPES, |ty| ty.to_string())?;
        let mut range = Range::full(ty);
        if line.takes("in") {
            range = Range::between(line.number::<i128>()?, line.number::<i128>()?, ty);
        }
        if line.takes("by") {
            range = range.with_zeros(line.number::<u64>()?.trailing_zeros());
        }
        definitions.push((name, range));
    }
}

fn constant(token: &str) -> Option<(Type, u64)> {
    if let Ok(flag) = token.parse::<bool>() {
        return Some((Type::I1, flag.into()));
    }
    let (digits, ty) = match token.split_once('_') {
        Some((digits, suffix)) => (digits, TYPES.into_iter().find(|ty| ty.to_string() == suffix)?),
        None => (token, if token.parse::<i64>().is_ok() { Type::I32 } else { Type::F32 }),
    };
    let bits = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if ty.is_integer() => digits.parse::<i64>().ok()? as u64,
        None => float_to_bits(digits.parse().ok()?, ty),
    };
    Some((ty, bits))
}
