//! Tokens. There is no token stream: the parser asks the cursor for what it expects next, and gets a
//! slice of the source. The cursor always rests on the first byte of a token, or at the end.

use std::borrow::Cow;

use super::{MAX_NESTING, Parser};
use crate::{Diagnostic, Result, Span};

const WORD: u8 = 1;
const SUFFIX: u8 = 2;
const DIGIT: u8 = 4;
/// A comment counts as a space.
const MAY_START_SPACE: u8 = 8;

/// Which bytes continue a bare word, which the name after `%`, `^`, `#` or `!`, and which a number.
static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.') {
            classes[byte as usize] = WORD | SUFFIX;
        }
        if byte.is_ascii_digit() {
            classes[byte as usize] |= DIGIT;
        }
        if byte.is_ascii_whitespace() || byte == b'/' {
            classes[byte as usize] = MAY_START_SPACE;
        }
        byte += 1;
    }
    classes[b'-' as usize] = SUFFIX;
    classes
};

/// A number without its sign.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Decimal(u64),
    Hexadecimal(u64),
    Float(f64),
}

impl<'s> Parser<'s> {
    /// A product with this has its top bits from all bytes of the other factor.
    pub(super) const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

    /// The byte at an offset, or 0 past the end.
    #[inline]
    pub(super) fn byte_at(&self, at: usize) -> u8 {
        self.source.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token.
    #[inline]
    pub(crate) fn peek(&self) -> u8 {
        self.byte_at(self.at)
    }

    /// Ends a token at `end`, and moves on to the next.
    #[inline(always)]
    pub(super) fn advance_to(&mut self, end: usize) {
        let is_token = |byte: u8| CLASSES[byte as usize] & MAY_START_SPACE == 0;
        self.last_end = end;
        self.at = match self.source.as_bytes().get(end..).and_then(<[u8]>::first_chunk) {
            Some(&[b' ', next]) if is_token(next) => end + 1,
            Some(&[next, _]) if is_token(next) => end,
            _ => self.end_of_spaces(end),
        };
    }

    /// The offset after any spaces and comments.
    #[inline(never)]
    pub(super) fn end_of_spaces(&self, mut at: usize) -> usize {
        loop {
            match self.byte_at(at) {
                b' ' | b'\n' | b'\t' | b'\r' => {
                    let others = self.eight_at(at + 1) ^ u64::from_le_bytes([b' '; 8]);
                    at += 1 + others.trailing_zeros() as usize / 8;
                }
                b'/' if self.byte_at(at + 1) == b'/' => at = self.end_of_line(at),
                _ => return at,
            }
        }
    }

    /// Eight bytes with the first lowest, or 0 if the text has fewer left.
    #[inline(always)]
    pub(super) fn eight_at(&self, at: usize) -> u64 {
        let bytes = self.source.as_bytes().get(at..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }

    /// Whether the source goes on with exactly this text.
    #[inline(always)]
    pub(super) fn is_at(&self, text: &str) -> bool {
        self.source.as_bytes()[self.at..].starts_with(text.as_bytes())
    }

    #[inline(never)]
    fn end_of_line(&self, at: usize) -> usize {
        let rest = &self.source.as_bytes()[at..];
        at + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
    }

    #[inline(always)]
    fn end_of_run(&self, mut at: usize, class: u8) -> usize {
        let ends = |&byte: &u8| CLASSES[byte as usize] & class == 0;
        // A chunk has one test of its bounds, and its loop is unrolled.
        while let Some(chunk) = self.source.as_bytes().get(at..).and_then(<[u8]>::first_chunk::<16>)
        {
            match chunk.iter().position(ends) {
                Some(length) => return at + length,
                None => at += 16,
            }
        }
        while !ends(&self.byte_at(at)) {
            at += 1;
        }
        at
    }

    pub(super) fn end_of_digits(&self, at: usize) -> usize {
        self.end_of_run(at, DIGIT)
    }

    #[inline(always)]
    pub(super) fn take_to(&mut self, end: usize) -> &'s str {
        let token = &self.source[self.at..end];
        self.advance_to(end);
        token
    }

    /// Whether the next token is this punctuation or keyword.
    #[inline(always)]
    pub(crate) fn sees(&self, token: &str) -> bool {
        let is_in_word = |byte: u8| CLASSES[byte as usize] & WORD != 0;
        let first = token.as_bytes()[0];
        self.peek() == first
            && (token.len() == 1 || self.is_at(token))
            && !(is_in_word(first) && is_in_word(self.byte_at(self.at + token.len())))
    }

    /// Takes this punctuation or keyword, if it is next.
    #[inline(always)]
    pub(crate) fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.advance_to(self.at + token.len());
        }
        seen
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected_token(token)) }
    }

    /// The next token if it is a bare word, and otherwise an empty string.
    #[inline]
    pub(crate) fn peek_word(&self) -> &'s str {
        let starts = self.peek().is_ascii_alphabetic() || self.peek() == b'_';
        if starts { &self.source[self.at..self.end_of_run(self.at, WORD)] } else { "" }
    }

    #[inline]
    pub(crate) fn word(&mut self, what: &str) -> Result<&'s str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.advance_to(self.at + word.len());
        Ok(word)
    }

    /// The end of the name that follows a sigil, and starts at `start`.
    #[inline(always)]
    pub(super) fn end_of_name(&self, start: usize) -> usize {
        self.end_of_run(start, if self.byte_at(start).is_ascii_digit() { DIGIT } else { SUFFIX })
    }

    /// A name with its sigil, such as `%x` or `^bb0`.
    #[inline(always)]
    pub(super) fn sigil_name(&mut self, sigil: u8, what: &str) -> Result<&'s str> {
        let start = self.at + 1;
        let end = self.end_of_name(start);
        if self.peek() != sigil || end == start {
            return Err(self.expected(what));
        }
        Ok(self.take_to(end))
    }

    pub(super) fn number(&mut self) -> Result<Number> {
        let start = self.at;
        let too_large = |parser: &Self| {
            parser.error_from(start, "this integer needs more than 64 bits", "use a smaller one")
        };
        if self.is_at("0x") && self.byte_at(start + 2).is_ascii_hexdigit() {
            let digits = self.source[start + 2..].bytes().take_while(u8::is_ascii_hexdigit).count();
            let value = u64::from_str_radix(&self.take_to(start + 2 + digits)[2..], 16);
            return value.map(Number::Hexadecimal).map_err(|_| too_large(self));
        }
        let mut end = self.end_of_digits(start);
        if end == start {
            return Err(self.expected("a number"));
        }
        if self.byte_at(end) != b'.' {
            if let [digit] = self.source.as_bytes()[start..end] {
                self.advance_to(end);
                return Ok(Number::Decimal((digit - b'0').into()));
            }
            return self.take_to(end).parse().map(Number::Decimal).map_err(|_| too_large(self));
        }
        end = self.end_of_digits(end + 1);
        if matches!(self.byte_at(end), b'e' | b'E') {
            let digits = end + 1 + usize::from(matches!(self.byte_at(end + 1), b'+' | b'-'));
            if self.byte_at(digits).is_ascii_digit() {
                end = self.end_of_digits(digits);
            }
        }
        let value = self.source[start..end].parse().map_err(|_| self.expected("a number"))?;
        self.advance_to(end);
        Ok(Number::Float(value))
    }

    /// An integer, which may be negative.
    pub(crate) fn integer(&mut self) -> Result<i64> {
        let start = self.at;
        let sign = if self.eat("-") { -1 } else { 1 };
        let value = match self.number()? {
            Number::Decimal(value) | Number::Hexadecimal(value) => sign * i128::from(value),
            Number::Float(_) => i128::MAX,
        };
        i64::try_from(value).map_err(|_| {
            self.error_from(start, "expected a signed 64-bit integer", "write a whole number")
        })
    }

    /// A count or a position.
    pub(super) fn unsigned(&mut self) -> Result<u32> {
        let start = self.at;
        u32::try_from(self.integer()?).map_err(|_| {
            self.error_from(start, "this number is out of range", "use one from 0 to 4294967295")
        })
    }

    /// The offset after the string whose opening quote is at `start`.
    pub(super) fn end_of_string(&self, start: usize) -> Result<usize> {
        let mut at = start + 1;
        while at < self.source.len() {
            match self.byte_at(at) {
                b'"' => return Ok(at + 1),
                b'\n' => break,
                b'\\' => at += 2,
                _ => at += 1,
            }
        }
        let span = Span::new(start, start + 1);
        Err(Diagnostic::new(span, "this string never ends", "close it with `\"` on the same line"))
    }

    /// The bytes that a string stands for.
    pub(super) fn bytes(&mut self) -> Result<Cow<'s, [u8]>> {
        let start = self.at;
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let quoted = self.take_to(self.end_of_string(start)?).as_bytes();
        let mut rest = &quoted[1..quoted.len() - 1];
        if !rest.contains(&b'\\') {
            return Ok(Cow::Borrowed(rest));
        }
        let mut bytes = Vec::with_capacity(rest.len());
        while !rest.is_empty() {
            let (byte, length) = match *rest {
                [b'\\', b'n', ..] => (Some(b'\n'), 2),
                [b'\\', b't', ..] => (Some(b'\t'), 2),
                [b'\\', byte @ (b'\\' | b'"'), ..] => (Some(byte), 2),
                [b'\\', high, low, ..] => (hex_byte(high, low), 3),
                [b'\\', ..] => (None, 1),
                _ => (Some(rest[0]), 1),
            };
            bytes.push(byte.ok_or_else(|| {
                let remedy = r#"use `\n`, `\t`, `\\`, `\"` or two hexadecimal digits"#;
                self.error_from(start, "this string has an unknown escape", remedy)
            })?);
            rest = &rest[length..];
        }
        Ok(Cow::Owned(bytes))
    }

    /// A string that must be text, such as a name.
    pub(crate) fn string(&mut self) -> Result<Cow<'s, str>> {
        let start = self.at;
        match self.bytes()? {
            Cow::Borrowed(_) => Ok(Cow::Borrowed(&self.source[start + 1..self.last_end - 1])),
            Cow::Owned(bytes) => String::from_utf8(bytes).map(Cow::Owned).map_err(|_| {
                self.error_from(start, "this name is not valid UTF-8", "correct its escapes")
            }),
        }
    }

    /// Takes `<...>` with all that it encloses, and returns the text inside.
    pub(crate) fn angle_body(&mut self) -> Result<&'s str> {
        let start = self.at;
        if self.peek() != b'<' {
            return Err(self.expected_token("<"));
        }
        let (mut at, mut depth) = (start, 0usize);
        while at < self.source.len() {
            match self.byte_at(at) {
                b'"' => at = self.end_of_string(at)? - 1,
                b'-' if self.byte_at(at + 1) == b'>' => at += 1,
                // The comparisons of an integer set.
                b'<' | b'>' if self.byte_at(at + 1) == b'=' && depth > 1 => {}
                b'<' | b'(' | b'[' | b'{' => depth += 1,
                b'>' if depth == 1 => {
                    self.advance_to(at + 1);
                    return Ok(self.source[start + 1..at].trim_ascii());
                }
                b')' | b']' | b'}' if depth == 1 => break,
                b'>' | b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        let span = Span::new(start, start + 1);
        Err(Diagnostic::new(
            span,
            "this `<` is never closed",
            "balance the brackets that follow it",
        ))
    }

    /// Goes back to the `{` at `start`, and takes it with all that it encloses.
    pub(super) fn skip_braces(&mut self, start: usize) -> Result<()> {
        let (mut at, mut depth) = (start, 0usize);
        while at < self.source.len() {
            match self.byte_at(at) {
                b'"' => at = self.end_of_string(at)? - 1,
                b'/' if self.byte_at(at + 1) == b'/' => at = self.end_of_line(at),
                b'{' => depth += 1,
                b'}' if depth == 1 => {
                    self.advance_to(at + 1);
                    return Ok(());
                }
                b'}' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        let span = Span::new(start, start + 1);
        Err(Diagnostic::new(span, "this `{` is never closed", "check that the file is complete"))
    }

    /// Parses `open item, item close`, with any number of items.
    #[inline]
    pub(crate) fn list(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
    }

    /// Runs a parser that may recurse, within the limit that protects the stack.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let cause = format!("this is nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::new(self.next_span(), cause, "flatten it"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// The span from `start` to the end of the last token.
    pub(crate) fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.last_end.max(start))
    }

    /// About the next token.
    pub(crate) fn next_span(&self) -> Span {
        let first = self.source[self.at..].chars().next().map_or(0, char::len_utf8);
        let is_name = CLASSES[self.peek() as usize] & WORD != 0 || b"%^#!@".contains(&self.peek());
        let end = self.at + first;
        Span::new(self.at, if is_name { self.end_of_run(end, WORD) } else { end })
    }

    #[cold]
    pub(crate) fn error_from(
        &self,
        start: usize,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Box<Diagnostic> {
        Diagnostic::new(self.span_from(start), cause, remedy)
    }

    #[cold]
    fn expected_token(&self, token: &str) -> Box<Diagnostic> {
        self.expected(&format!("`{token}`"))
    }

    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Box<Diagnostic> {
        if self.at == self.source.len() {
            let cause = format!("expected {what}, but the file ends here");
            let span = Span::new(self.last_end, self.last_end);
            return Diagnostic::new(span, cause, "check that the file is complete");
        }
        let span = self.next_span();
        let found: String = self.source[span.range()].escape_debug().take(40).collect();
        let remedy = match self.op.new.kind {
            crate::OpKind::Unknown => format!("write {what} here"),
            kind => format!("write {what} here, as MLIR's syntax for `{}` asks", kind.name()),
        };
        let found = if self.peek() == b'"' { "a string".into() } else { format!("`{found}`") };
        Diagnostic::new(span, format!("expected {what}, found {found}"), remedy)
    }
}

pub(super) fn hex_byte(high: u8, low: u8) -> Option<u8> {
    let digit = |byte| char::from(byte).to_digit(16);
    Some((digit(high)? * 16 + digit(low)?) as u8)
}
