//! A position in the text, which is always at a token. There is no stream of tokens: the grammar
//! knows what it expects, and looks at the bytes.

use std::borrow::Cow;
use std::fmt;

use memchr::{memchr, memchr2, memmem};
use wavelift_base::{Diagnostic, Result, Span};

use super::window::Window;

/// What follows `%`, `@` or `$`, or comes before the colon of a label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'s> {
    Number(u32),
    Text(Cow<'s, str>),
}

impl Name<'_> {
    /// Empty for a number.
    pub fn text(&self) -> Box<str> {
        match self {
            Name::Number(_) => Box::default(),
            Name::Text(text) => text.as_ref().into(),
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Number(number) => number.fmt(f),
            Name::Text(text) => text.escape_debug().fmt(f),
        }
    }
}

const fn byte_set(members: &[u8], with_alphanumerics: bool) -> [bool; 256] {
    let (mut set, mut index) = ([false; 256], 0);
    while index < 256 {
        set[index] = with_alphanumerics && (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

static IN_WORD: [bool; 256] = byte_set(b"_.$-", true);
static STARTS_TRIVIA: [bool; 256] = byte_set(b" \t\r\n;/", false);

/// The offset of the first bracket, or of what may start a string or a comment.
fn find_delimiter(bytes: &[u8]) -> Option<usize> {
    // Square and curly brackets differ in one bit, and so do the two round ones. Without branches,
    // a chunk is tested by vector instructions.
    let is_delimiter = |&byte: &u8| {
        let is_bracket = (byte | 1 == b')') | (byte | 0x20 == b'{') | (byte | 0x20 == b'}');
        is_bracket | (byte == b'"') | (byte == b';') | (byte == b'/')
    };
    let has_none = |chunk: &&[u8; 16]| !chunk.iter().fold(false, |any, it| any | is_delimiter(it));
    let passed = 16 * bytes.as_chunks().0.iter().take_while(has_none).count();
    bytes[passed..].iter().position(is_delimiter).map(|offset| passed + offset)
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'s> {
    pub text: &'s str,
    /// Where the next token starts.
    pub at: usize,
    /// Where the last token ended.
    pub end: usize,
}

impl<'s> Cursor<'s> {
    /// At the first token.
    pub fn new(text: &'s str) -> Cursor<'s> {
        let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        Cursor { text, at: 0, end: 0 }.moved_to(start)
    }

    /// At the first token from `offset` on.
    pub fn moved_to(mut self, offset: usize) -> Cursor<'s> {
        self.at = offset;
        self.advance(0);
        self
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub fn rest(&self) -> &'s [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The text from `start` to the end of the last token.
    pub fn text_from(&self, start: usize) -> &'s str {
        &self.text[start..self.end]
    }

    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.end.max(start))
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn window_at(&self, ahead: usize) -> Window {
        Window::at(self.text.as_bytes(), self.at + ahead)
    }

    /// Passes a token of this length, and the spaces and comments after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        let end = self.at + length;
        let is_token = |byte: u8| !STARTS_TRIVIA[usize::from(byte)];
        self.end = end;
        self.at = match self.text.as_bytes().get(end..).and_then(<[u8]>::first_chunk::<4>) {
            Some(&[b' ', next, ..]) if is_token(next) => end + 1,
            Some(&[next, ..]) if is_token(next) => end,
            Some(&[b'\n', b' ', b' ', next]) if is_token(next) => end + 3,
            _ => return self.skip_trivia_from(end),
        };
    }

    #[inline(never)]
    fn skip_trivia_from(&mut self, offset: usize) {
        self.at = offset;
        self.skip_trivia();
    }

    fn skip_trivia(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                b';' => self.at += self.line_length(),
                // A comment that is never closed stays, and is the token that nobody expects.
                b'/' if self.peek_at(1) == b'*' => match memmem::find(&self.rest()[2..], b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return,
                },
                _ => return,
            }
        }
    }

    /// The bytes that are left of the line.
    pub fn line_length(&self) -> usize {
        memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len())
    }

    /// Whether a line ends between the last token and the next.
    pub fn is_on_new_line(&self) -> bool {
        memchr2(b'\n', b'\r', &self.text.as_bytes()[self.end..self.at]).is_some()
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        if is_next {
            self.advance(1);
        }
        is_next
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.unexpected_for(byte)) }
    }

    /// Passes a comma, unless what follows it is an attachment.
    #[inline(always)]
    pub fn eat_comma_before_operand(&mut self) -> bool {
        if self.peek() != b',' || self.is_at(", !") {
            return false;
        }
        let mut after = *self;
        after.advance(1);
        let is_next = after.peek() != b'!';
        if is_next {
            *self = after;
        }
        is_next
    }

    /// The word that starts so many bytes ahead, which may be empty. Numbers are words too.
    pub fn word_at(&self, ahead: usize) -> &'s str {
        let rest = self.text.get(self.at + ahead..).unwrap_or_default();
        let ends = |&byte: &u8| !IN_WORD[usize::from(byte)];
        // The loop over a chunk is unrolled, and tests no bounds.
        let mut length = 0;
        while let Some(chunk) = rest.as_bytes()[length..].first_chunk::<16>() {
            match chunk.iter().position(ends) {
                Some(more) => return &rest[..length + more],
                None => length += chunk.len(),
            }
        }
        &rest[..rest.as_bytes().iter().position(ends).unwrap_or(rest.len())]
    }

    #[inline]
    pub fn word(&self) -> &'s str {
        self.word_at(0)
    }

    #[inline(always)]
    pub fn is_at_word(&self, word: &str) -> bool {
        let after = self.rest().strip_prefix(word.as_bytes());
        after.is_some_and(|after| after.first().is_none_or(|&next| !IN_WORD[usize::from(next)]))
    }

    /// Passes exactly these bytes, which end with a whole token, if they are next.
    #[inline(always)]
    pub fn eat_text(&mut self, text: &str) -> bool {
        let is_next = self.is_at(text);
        if is_next {
            self.advance(text.len());
        }
        is_next
    }

    /// Whether the text goes on with exactly these bytes.
    #[inline(always)]
    pub fn is_at(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_next = self.is_at_word(word);
        if is_next {
            self.advance(word.len());
        }
        is_next
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.unexpected_word(word)) }
    }

    /// Passes the next word if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let word = self.word();
        let meant = meaning(word)?;
        self.advance(word.len());
        Some(meant)
    }

    pub fn expect_keyword<T>(&mut self, meaning: fn(&str) -> Option<T>, what: &str) -> Result<T> {
        self.keyword(meaning).ok_or_else(|| self.unexpected(what))
    }

    /// Passes `sigil` bytes and a decimal number, if one is there and fits `T`.
    #[inline(always)]
    pub fn try_number<T: TryFrom<u64>>(&mut self, sigil: usize) -> Option<T> {
        let window = self.window_at(sigil);
        let Some((length, value)) = window.number() else { return self.try_long_number(sigil) };
        (!matches!(window.byte(length), b'.' | b'-')).then_some(())?;
        let number = T::try_from(value.into()).ok()?;
        self.advance(sigil + length);
        Some(number)
    }

    #[inline(never)]
    fn try_long_number<T: TryFrom<u64>>(&mut self, sigil: usize) -> Option<T> {
        let (mut length, mut value) = (sigil, 0u64);
        while let digit @ b'0'..=b'9' = self.peek_at(length) {
            value = value.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
            length += 1;
        }
        (length > sigil && !matches!(self.peek_at(length), b'.' | b'-')).then_some(())?;
        let number = T::try_from(value).ok()?;
        self.advance(length);
        Some(number)
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self, what: &str) -> Result<T> {
        self.try_number(0).ok_or_else(|| self.unexpected(what))
    }

    /// Passes `sigil` bytes and a name.
    #[inline]
    pub fn name(&mut self, sigil: usize) -> Result<Name<'s>> {
        if self.peek_at(sigil).is_ascii_digit() {
            let number = self.try_number(sigil).map(Name::Number);
            return number.ok_or_else(|| self.unexpected("a name, or a number below 2^32"));
        }
        let word = self.word_at(sigil);
        if word.is_empty() {
            return self.quoted_name(sigil);
        }
        self.advance(sigil + word.len());
        Ok(Name::Text(word.into()))
    }

    fn quoted_name(&mut self, sigil: usize) -> Result<Name<'s>> {
        if self.peek_at(sigil) != b'"' {
            return Err(self.unexpected("a name"));
        }
        let start = self.at;
        self.at += sigil;
        let raw = self.raw_string()?;
        if !raw.contains('\\') {
            return Ok(Name::Text(raw.into()));
        }
        let name = String::from_utf8(unescaped(raw)).ok().filter(|name| !name.contains('\0'));
        name.map(|name| Name::Text(name.into())).ok_or_else(|| {
            let cause = "this name is not UTF-8, or has a null byte";
            Diagnostic::new(self.span_from(start), cause, "rename it")
        })
    }

    /// Whether a label such as `exit:` or `"an exit":` is next.
    pub fn is_at_label(&self) -> bool {
        let length = match self.peek() {
            b'"' => memchr(b'"', &self.rest()[1..]).map_or(0, |inside| inside + 2),
            _ => self.word().len(),
        };
        length > 0 && self.peek_at(length) == b':'
    }

    /// Passes a string, and gives what is between its quotes.
    pub fn raw_string(&mut self) -> Result<&'s str> {
        if self.peek() != b'"' {
            return Err(self.unexpected("a string"));
        }
        let Some(length) = memchr(b'"', &self.rest()[1..]) else {
            return Err(self.unclosed(self.at));
        };
        let inside = &self.text[self.at + 1..][..length];
        self.advance(length + 2);
        Ok(inside)
    }

    /// Passes a string that is meant to be read as text.
    pub fn string(&mut self) -> Result<Cow<'s, str>> {
        self.raw_string().map(unescaped_text)
    }

    /// Passes a bracket, and everything up to the one that closes it.
    pub fn skip_group(&mut self) -> Result<()> {
        if !matches!(self.peek(), b'(' | b'{' | b'[') {
            return Err(self.unexpected("an opening bracket"));
        }
        let (start, mut depth) = (self.at, 0usize);
        loop {
            let run = find_delimiter(self.rest());
            self.at += run.ok_or_else(|| self.unclosed(start))?;
            match self.peek() {
                b'(' | b'{' | b'[' => depth += 1,
                b')' | b'}' | b']' if depth == 1 => break,
                b')' | b'}' | b']' => depth -= 1,
                b'"' => {
                    self.raw_string()?;
                    continue;
                }
                _ => {
                    self.skip_trivia();
                    if self.peek() == b'/' {
                        return Err(self.unexpected("a closing bracket"));
                    }
                    continue;
                }
            }
            self.at += 1;
        }
        self.advance(1);
        Ok(())
    }

    /// Passes a group, a string, a word or else one character.
    pub fn skip_token(&mut self) -> Result<()> {
        match self.peek() {
            b'(' | b'{' | b'[' => return self.skip_group(),
            b'"' => return self.raw_string().map(drop),
            b'/' | 0 => return Err(self.unexpected("more text")),
            _ => self.advance(self.token_span().range().len()),
        }
        Ok(())
    }

    /// The next word with its sigil, or else the next character.
    pub fn token_span(&self) -> Span {
        let sigil = usize::from(matches!(self.peek(), b'%' | b'@' | b'!' | b'#' | b'+'));
        let character = self.text[self.at..].chars().next().map_or(0, char::len_utf8);
        Span::new(self.at, self.at + character.max(sigil + self.word_at(sigil).len()))
    }

    #[cold]
    fn unexpected_for(&self, byte: u8) -> Box<Diagnostic> {
        self.unexpected(&format!("`{}`", char::from(byte)))
    }

    #[cold]
    fn unexpected_word(&self, word: &str) -> Box<Diagnostic> {
        self.unexpected(&format!("`{word}`"))
    }

    #[cold]
    pub fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        if self.is_at_end() {
            let cause = format!("expected {expected}, but the text ends");
            return Diagnostic::new(Span::new(self.end, self.end), cause, CUT_SHORT);
        }
        if self.rest().starts_with(b"/*") {
            return self.unclosed(self.at);
        }
        let span = self.token_span();
        let found = self.text[span.range()].escape_debug();
        let cause = format!("expected {expected}, but found `{found}`");
        Diagnostic::new(span, cause, "write LLVM IR as releases 17 to 24 read it")
    }

    #[cold]
    fn unclosed(&self, start: usize) -> Box<Diagnostic> {
        let what = match self.text.as_bytes()[start] {
            b'"' => "string",
            b'/' => "comment",
            _ => "bracket",
        };
        let cause = format!("this {what} is never closed");
        Diagnostic::new(Span::new(start, start + 1), cause, CUT_SHORT)
    }
}

const CUT_SHORT: &str = "check that the file was not cut short";

/// The bytes of a string, where `\\` is a backslash and `\4A` a byte.
pub(super) fn unescaped(raw: &str) -> Vec<u8> {
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let (mut rest, mut bytes) = (raw.as_bytes(), Vec::with_capacity(raw.len()));
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (first, 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

pub(super) fn unescaped_text(raw: &str) -> Cow<'_, str> {
    if raw.contains('\\') {
        String::from_utf8_lossy(&unescaped(raw)).into_owned().into()
    } else {
        raw.into()
    }
}
