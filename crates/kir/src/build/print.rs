//! `printf`, with a format that is known when compiling.
//!
//! A host hands the format to its own C library, so it must be data and no more. Each conversion is
//! checked against its argument and written anew, in a form that every reader takes the same way.

use super::{Builder, Signedness, Values};
use crate::ir::{Message, Op, Stream, Type, Value};

/// The longest format, and the widest field, that C promises to print.
const LONGEST: usize = 4095;
/// A print becomes a few hundred operations on an AMD chip.
const MOST_PRINTS: u32 = 1 << 13;

/// An argument of `printf`.
#[derive(Clone, Debug)]
pub enum Printed {
    /// A scalar, or the elements of a vector. An integer has zeros above it.
    Numbers(Values),
    /// An `I64` that holds an integer or the bits of an `F64`, as its conversion says.
    Word(Value),
    /// A constant string.
    Text(Vec<u8>),
}

/// Whose `printf` reads a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printer {
    /// That of the host's C library, by way of AMD's runtime.
    Host,
    /// That of an OpenCL driver.
    OpenCl,
}

/// Why a format cannot be printed.
#[derive(Debug)]
pub struct Misprint {
    /// It goes on from the name of the operation.
    pub cause: String,
    /// What to do.
    pub remedy: &'static str,
}

type Result<T = ()> = std::result::Result<T, Misprint>;

/// One conversion, such as `%-8.3v4hlf`.
struct Conversion<'a> {
    whole: &'a [u8],
    flags: &'a [u8],
    /// Digits or a star.
    width: &'a [u8],
    precision: Option<&'a [u8]>,
    elements: usize,
    length: &'a [u8],
    letter: u8,
}

impl<'a> Conversion<'a> {
    /// The one that `text` starts with. Its letter is 0 if the text ends too soon.
    fn read(text: &'a [u8]) -> Conversion<'a> {
        fn take<'t>(rest: &mut &'t [u8], among: &[u8]) -> &'t [u8] {
            let count = rest.iter().take_while(|byte| among.contains(byte)).count();
            rest.split_off(..count).unwrap_or_default()
        }
        fn after<'t>(rest: &mut &'t [u8], sign: u8, among: &[u8]) -> Option<&'t [u8]> {
            *rest = rest.strip_prefix(&[sign])?;
            Some(take(rest, among))
        }
        const AMOUNT: &[u8] = b"*0123456789";
        let rest = &mut &text[1..];
        let (flags, width) = (take(rest, b"-+ #0"), take(rest, AMOUNT));
        let precision = after(rest, b'.', AMOUNT);
        let elements = after(rest, b'v', &AMOUNT[1..]).map_or(Some(1), number).unwrap_or(0);
        let (length, letter) = (take(rest, b"hljzt"), rest.split_off_first().map_or(0, |&it| it));
        let whole = &text[..text.len() - rest.len()];
        Conversion { whole, flags, width, precision, elements, length, letter }
    }

    fn refuse<T>(&self, problem: &str, remedy: &'static str) -> Result<T> {
        let whole = self.whole[..self.whole.len().min(32)].escape_ascii();
        Err(Misprint { cause: format!("has `{whole}` in its format, {problem}"), remedy })
    }

    /// The integer that C reads for it.
    fn integer(&self) -> Option<Type> {
        Some(match (self.letter, self.length) {
            (b'p', b"") => Type::I64,
            (b'c', b"") | (_, b"hh") => Type::I8,
            (b'c' | b'p', _) => return None,
            (_, b"h") => Type::I16,
            (_, b"" | b"hl") => Type::I32,
            (_, b"l" | b"ll" | b"j" | b"z" | b"t") => Type::I64,
            _ => return None,
        })
    }
}

fn number(digits: &[u8]) -> Option<usize> {
    str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number <= LONGEST)
}

/// A width or a precision.
#[derive(Clone, Copy)]
enum Amount {
    Known(i64),
    Passed(Value),
}

/// How a conversion lays its argument out.
struct Field {
    flags: Vec<u8>,
    width: Option<Amount>,
    precision: Option<Amount>,
}

/// A format that is being written anew.
struct Rewriting<'a> {
    b: &'a mut Builder,
    printer: Printer,
    given: std::slice::Iter<'a, Printed>,
    format: Vec<u8>,
    args: Values,
}

impl Builder {
    /// Prints as `printf` does, in each thread that is here. Arguments beyond the format are ignored.
    pub fn print(
        &mut self,
        printer: Printer,
        stream: Stream,
        format: &[u8],
        given: &[Printed],
    ) -> Result {
        self.prints += 1;
        if self.prints > MOST_PRINTS {
            let cause = format!("takes its kernel past {MOST_PRINTS} prints and assertions");
            return Err(Misprint { cause, remedy: "use loops in place of repeated code" });
        }
        let (given, args) = (given.iter(), Values::new());
        let mut new = Rewriting { b: self, printer, given, format: Vec::new(), args };
        new.rewrite(format)?;
        let (message, args) = (Message { stream, format: new.format.into() }, new.args);
        let messages = &mut self.kernel.signature.host.messages;
        let index = *self.messages.entry(message).or_insert_with_key(|message| {
            messages.push(message.clone());
            messages.len() as u32 - 1
        });
        self.append(Op::Print(index), Type::Void, &args);
        Ok(())
    }
}

/// The format that prints `text` as it is.
pub fn quoted_format(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == b'%')))
}

impl<'a> Rewriting<'a> {
    fn rewrite(&mut self, mut rest: &[u8]) -> Result {
        while let [byte @ 1..=255, following @ ..] = rest {
            rest = match (byte, following) {
                (b'%', [b'%', following @ ..]) => {
                    self.format.extend(b"%%");
                    following
                }
                (b'%', _) => {
                    let conversion = Conversion::read(rest);
                    self.convert(&conversion)?;
                    &rest[conversion.whole.len()..]
                }
                _ => {
                    self.format.push(*byte);
                    following
                }
            };
            if self.format.len() > LONGEST {
                let cause = format!("has a format of more than {LONGEST} bytes, with its strings");
                return Err(Misprint { cause, remedy: "print it in parts" });
            }
        }
        Ok(())
    }

    fn next_argument(&mut self, conversion: &Conversion) -> Result<&'a Printed> {
        let missing = || conversion.refuse("and no argument for it", "add one, or write `%%`");
        self.given.next().map_or_else(missing, Ok)
    }

    fn convert(&mut self, conversion: &Conversion) -> Result {
        let is_float = b"aAeEfFgG".contains(&conversion.letter);
        let is_known = is_float || b"cdiopsuxX".contains(&conversion.letter);
        let (true, Some(integer)) = (is_known, conversion.integer()) else {
            let remedy = "use one of `%d %i %u %o %x %c %p %f %e %g %a`, or write `%%`";
            return conversion.refuse("which wavelift does not print", remedy);
        };
        let width = (!conversion.width.is_empty()).then_some(conversion.width);
        let field = Field {
            flags: conversion.flags.into(),
            width: width.map(|text| self.amount(conversion, text)).transpose()?,
            precision: conversion.precision.map(|it| self.amount(conversion, it)).transpose()?,
        };
        let numbers = match self.next_argument(conversion)? {
            Printed::Text(text) if conversion.letter == b's' => {
                return self.text(conversion, &field, text);
            }
            _ if conversion.letter == b's' => {
                let problem = "and its argument is not a constant string";
                return conversion.refuse(problem, "put the text in the format");
            }
            &Printed::Word(word) if is_float => [self.b.bitcast(word, Type::F64)][..].into(),
            &Printed::Word(word) => [word][..].into(),
            Printed::Numbers(numbers) => numbers.clone(),
            Printed::Text(_) => Values::new(),
        };
        let suits = |&number: &Value| self.b.ty(number).is_float() == is_float;
        if numbers.is_empty() || numbers.len() != conversion.elements || !numbers.iter().all(suits)
        {
            let remedy =
                "use `%d`, `%u` or `%x` for an integer, and `%f`, `%e` or `%g` for a float";
            return conversion.refuse("which does not suit its argument", remedy);
        }
        for (i, number) in numbers.into_iter().enumerate() {
            self.format.extend((i > 0).then_some(b','));
            self.number(conversion.letter, &field, integer, number);
        }
        Ok(())
    }

    fn amount(&mut self, conversion: &Conversion, text: &[u8]) -> Result<Amount> {
        let known = match text {
            b"" => Some(0),
            b"*" => {
                let passed = match self.next_argument(conversion)? {
                    Printed::Numbers(numbers) if let [number] = numbers[..] => Some(number),
                    &Printed::Word(word) => Some(word),
                    _ => None,
                };
                let Some(passed) = passed.filter(|&it| self.b.ty(it).is_integer()) else {
                    return conversion.refuse("and no integer for its `*`", "add one");
                };
                let passed = self.b.resize(passed, Type::I32, Signedness::Unsigned);
                match (self.b.constant(passed), self.printer) {
                    (Some(bits), _) => Some(Type::I32.signed(bits)),
                    (None, Printer::Host) => return Ok(Amount::Passed(passed)),
                    (None, Printer::OpenCl) => {
                        let problem = "and OpenCL needs the value of a `*` when compiling";
                        return conversion.refuse(problem, "make it a constant");
                    }
                }
            }
            digits => number(digits).map(|number| number as i64),
        };
        match known.filter(|known| known.unsigned_abs() <= LONGEST as u64) {
            Some(known) => Ok(Amount::Known(known)),
            None => conversion.refuse("whose width or precision is wrong", "use 0 to 4095"),
        }
    }

    fn text(&mut self, conversion: &Conversion, field: &Field, text: &[u8]) -> Result {
        let [width, precision] = [field.width, field.precision].map(|amount| match amount {
            Some(Amount::Passed(_)) => Err(()),
            Some(Amount::Known(known)) => Ok(Some(known)),
            None => Ok(None),
        });
        let (Ok(width), Ok(precision)) = (width.map(|it| it.unwrap_or(0)), precision) else {
            return conversion.refuse("whose `*` must be known when compiling", "use a constant");
        };
        let most = precision.and_then(|it| usize::try_from(it).ok()).unwrap_or(usize::MAX);
        let text = &text[..text.len().min(most)];
        let padding = vec![b' '; (width.unsigned_abs() as usize).saturating_sub(text.len())];
        let is_left = width < 0 || field.flags.contains(&b'-');
        let parts = if is_left { [text, &padding] } else { [&padding, text] };
        self.format.extend(parts.into_iter().flat_map(quoted_format));
        Ok(())
    }

    fn number(&mut self, letter: u8, field: &Field, integer: Type, number: Value) {
        let b = &mut *self.b;
        let number = match b.ty(number) {
            Type::F32 | Type::F64 => number,
            Type::F16 | Type::Bf16 => b.resize_float(number, Type::F32),
            _ => {
                let read = b.resize(number, integer, Signedness::Unsigned);
                let is_signed = b"di".contains(&letter);
                let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
                b.resize(read, if integer == Type::I64 { integer } else { Type::I32 }, signedness)
            }
        };
        let is_negative = matches!(field.width, Some(Amount::Known(..0)));
        let has = |flag: &u8| {
            field.flags.contains(flag)
                || *flag == b'#' && letter == b'p'
                || *flag == b'-' && is_negative
        };
        self.format.push(b'%');
        self.format.extend(b"-+ #0".iter().filter(|flag| has(flag)));
        for (amount, is_precision) in [(field.width, false), (field.precision, true)] {
            let text = match (amount, is_precision) {
                (None, _) | (Some(Amount::Known(0)), false) | (Some(Amount::Known(..0)), true) => {
                    continue;
                }
                (Some(Amount::Known(known)), _) => known.abs().to_string(),
                (Some(Amount::Passed(passed)), _) => {
                    self.args.push(passed);
                    "*".into()
                }
            };
            self.format.extend(is_precision.then_some(b'.').into_iter().chain(text.bytes()));
        }
        if b.ty(number) == Type::I64 {
            // A host's `long` may have 32 bits, and OpenCL has no `long long`.
            self.format.extend(if self.printer == Printer::Host { &b"ll"[..] } else { b"l" });
        }
        self.format.push(if letter == b'p' { b'x' } else { letter });
        self.args.push(number);
    }
}
