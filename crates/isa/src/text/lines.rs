//! Parts assembly text into lines. A quoted symbol may hold a newline, which then ends no statement.

use super::cursor::closing_quote;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Gives each line with its position in the text.
pub(super) struct Lines<'a> {
    text: &'a str,
    position: usize,
    /// Once a quote has found no partner, no later one looks for it again.
    has_closing_quotes: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str) -> Lines<'a> {
        let position = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Lines { text, position, has_closing_quotes: true }
    }

    /// The next line, with those that a quoted symbol joins to it.
    pub(super) fn statement(&mut self) -> Option<(usize, &'a str)> {
        let (bytes, mut at) = (self.text.as_bytes(), self.position);
        loop {
            match bytes[at..] {
                [] | [b'\n' | b';' | b'#', ..] | [b'/', b'/', ..] => return self.take_past(at),
                [b'"', ..] if self.has_closing_quotes => {
                    let length = closing_quote(&self.text[at + 1..]);
                    self.has_closing_quotes = length.is_some();
                    at += length.map_or(1, |length| length + 2);
                }
                _ => at += 1,
            }
        }
    }

    /// Takes all up to the end of the line in which `at` lies.
    fn take_past(&mut self, at: usize) -> Option<(usize, &'a str)> {
        let end = self.text[at..].find('\n').map_or(self.text.len(), |length| at + length + 1);
        let start = std::mem::replace(&mut self.position, end);
        (start < end).then(|| (start, &self.text[start..end]))
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<(usize, &'a str)> {
        self.take_past(self.position)
    }
}
