//! Reads the words and numbers of one line of assembly text, and says where a mistake is.

use std::fmt;
use std::ops::{Range, RangeInclusive};

/// A mistake in assembly text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AsmError {
    /// The bytes of the text that are wrong.
    pub span: Range<usize>,
    /// What is wrong with them.
    pub message: String,
    /// What to do about it, where that is not plain.
    pub help: Option<String>,
}

impl AsmError {
    pub(super) fn new(span: Range<usize>, message: impl Into<String>) -> AsmError {
        AsmError { span, message: message.into(), help: None }
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> AsmError {
        AsmError { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for AsmError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for AsmError {}

pub(super) type Parsed<T> = Result<T, AsmError>;

/// A number as it was written.
#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Int(i64),
    Float(f64),
}

/// A place in a line. It always rests on something other than a space.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    /// Where `rest` starts in the whole text.
    position: usize,
    /// Where the last thing that was read ends.
    last_end: usize,
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// Where the quoted text ends that `text` is the rest of.
pub(super) fn closing_quote(text: &str) -> Option<usize> {
    let mut escaped = false;
    text.bytes().position(|byte| {
        let closes = !escaped && byte == b'"';
        escaped = !escaped && byte == b'\\';
        closes
    })
}

/// The name that a [`Cursor::symbol`] stands for.
pub(super) fn unescaped(symbol: &str) -> String {
    let mut chars = symbol.chars().peekable();
    let next = || match chars.next()? {
        '\\' => chars.next_if(|c| matches!(c, '\\' | '"')).or(Some('\\')),
        c => Some(c),
    };
    std::iter::from_fn(next).collect()
}

impl<'a> Cursor<'a> {
    /// The start of `line`, which lies at `position` in the text.
    pub(super) fn new(line: &'a str, position: usize) -> Cursor<'a> {
        let mut cursor = Cursor { rest: line, position, last_end: position };
        cursor.advance(0);
        cursor
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.last_end = self.position + bytes;
        self.rest = rest.trim_start();
        self.position = self.last_end + rest.len() - self.rest.len();
        if self.rest.starts_with(';') || self.rest.starts_with("//") {
            self.rest = "";
        }
        taken
    }

    pub(super) fn position(&self) -> usize {
        self.position
    }

    /// What has been read since `start`.
    pub(super) fn since(&self, start: usize) -> Range<usize> {
        start..self.last_end.max(start)
    }

    /// If the line's last operand holds `mark`: the text before that operand, and a cursor on it.
    pub(super) fn split_before_last_operand(&self, mark: &str) -> Option<(&'a str, Cursor<'a>)> {
        let start = self.rest[..self.rest.find(mark)?].rfind(',')? + 1;
        Some((&self.rest[..start], Cursor::new(&self.rest[start..], self.position + start)))
    }

    pub(super) fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub(super) fn looking_at(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    pub(super) fn at_number(&self) -> bool {
        let unsigned = self.rest.strip_prefix('-').unwrap_or(self.rest);
        unsigned.starts_with(|c: char| c.is_ascii_digit())
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.looking_at(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(format_args!("`{text}`"))) }
    }

    pub(super) fn expect_end(&self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// An error at the next word or character.
    pub(super) fn expected(&self, what: impl fmt::Display) -> AsmError {
        let len = self.peek_word().len().max(self.rest.chars().next().map_or(0, char::len_utf8));
        let start = if self.at_end() { self.last_end } else { self.position };
        AsmError::new(start..start + len, format!("expected {what}"))
    }

    /// The letters, digits and dots that come next, if any.
    pub(super) fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.bytes().take_while(|&byte| is_word_byte(byte)).count()]
    }

    pub(super) fn word(&mut self) -> &'a str {
        self.advance(self.peek_word().len())
    }

    /// Reads `name(`, if that comes next.
    pub(super) fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word() == name && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// One of `names`, as its index.
    pub(super) fn one_of(&mut self, names: &[&str]) -> Parsed<usize> {
        let index = names.iter().position(|&name| name == self.peek_word());
        let index =
            index.ok_or_else(|| self.expected(format_args!("one of {}", names.join(", "))))?;
        self.word();
        Ok(index)
    }

    /// A word, or anything in double quotes, with its escapes as they are written.
    pub(super) fn symbol(&mut self) -> Parsed<&'a str> {
        let quoted = self.rest.strip_prefix('"').and_then(closing_quote);
        let name = match quoted {
            Some(len) => &self.advance(len + 2)[1..=len],
            None => self.word(),
        };
        if name.is_empty() || name.contains('\0') { Err(self.expected("a name")) } else { Ok(name) }
    }

    pub(super) fn number(&mut self) -> Parsed<Number> {
        if !self.at_number() {
            return Err(self.expected("a number"));
        }
        let start = self.position;
        let negative = self.eat("-");
        let mut len = self.peek_word().len();
        let hex = self.looking_at("0x") || self.looking_at("0X");
        if !hex
            && self.rest[..len].ends_with(['e', 'E'])
            && self.rest[len..].starts_with(['+', '-'])
        {
            len += 1 + self.rest[len + 1..].bytes().take_while(u8::is_ascii_digit).count();
        }
        let text = self.advance(len);
        let integer = |digits, radix| {
            let magnitude = u64::from_str_radix(digits, radix).ok()? as i64;
            Some(Number::Int(if negative { magnitude.wrapping_neg() } else { magnitude }))
        };
        let number = match text.as_bytes() {
            _ if hex => integer(&text[2..], 16),
            [b'0', b'b', ..] => integer(&text[2..], 2),
            _ if text.contains(['.', 'e', 'E']) => text
                .parse::<f64>()
                .ok()
                .map(|value| Number::Float(if negative { -value } else { value })),
            [b'0', ..] => integer(text, 8),
            _ => integer(text, 10),
        };
        number.ok_or_else(|| AsmError::new(self.since(start), "this is not a number of 64 bits"))
    }

    /// An integer within `range`.
    pub(super) fn integer(&mut self, range: RangeInclusive<i64>) -> Parsed<i64> {
        let start = self.position;
        match self.number()? {
            Number::Int(value) if range.contains(&value) => Ok(value),
            _ => {
                let message =
                    format!("expected an integer from {} to {}", range.start(), range.end());
                Err(AsmError::new(self.since(start), message))
            }
        }
    }

    /// An integer from 0 to `most`.
    pub(super) fn up_to(&mut self, most: u8) -> Parsed<u8> {
        Ok(self.integer(0..=most.into())? as u8)
    }

    /// `[a,b,...]`, with each from 0 to `most`.
    pub(super) fn list(&mut self, most: u8, len: RangeInclusive<usize>) -> Parsed<Vec<u8>> {
        self.expect("[")?;
        let mut items = vec![self.up_to(most)?];
        while items.len() < *len.start() || items.len() < *len.end() && self.looking_at(",") {
            self.expect(",")?;
            items.push(self.up_to(most)?);
        }
        self.expect("]")?;
        Ok(items)
    }
}
