//! The front end's own source line for a place in the text. The reader skips debug metadata, so
//! this goes back to the text, and costs nothing until there is something to report.

use std::fmt;

use memchr::memmem;
use wavelift_base::Span;

use super::cursor::Cursor;
use super::lookahead::{Defined, Lookahead};
use crate::MAX_NESTING;

/// A place in the program that a front end compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// The file, as the front end named it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
    /// If the code was inlined, the outermost call.
    pub inlined_at: Option<Box<SourceLocation>>,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column != 0 {
            write!(f, ":{}", self.column)?;
        }
        self.inlined_at.iter().try_for_each(|call| write!(f, ", inlined at {call}"))
    }
}

/// Follows `!dbg` attachments. It skims the text once, however many places it is asked about.
pub struct Locator<'s> {
    text: &'s str,
    definitions: Lookahead<'s>,
}

impl<'s> Locator<'s> {
    /// For the text of a module, which need not be valid.
    pub fn new(text: &'s str) -> Locator<'s> {
        Locator { text, definitions: Lookahead::new(Cursor::new(text)) }
    }

    /// Where the instruction or the function at `span` comes from, if its `!dbg` says.
    pub fn locate(&mut self, span: Span) -> Option<SourceLocation> {
        let after = self.text.get(span.end as usize..)?;
        let line = after.split(['\n', ';']).next()?;
        let attachment = span.end as usize + memmem::find(line.as_bytes(), b"!dbg")?;
        let innermost = self.node(Cursor::new(self.text).moved_to(attachment + "!dbg".len()))?;
        let call = |node: &Cursor<'s>| self.node(field(*node, "inlinedAt")?);
        let outermost =
            std::iter::successors(Some(innermost), call).take(MAX_NESTING).skip(1).last();
        let outermost = outermost.and_then(|node| self.location(node));
        match self.location(innermost) {
            Some(own) => Some(SourceLocation { inlined_at: outermost.map(Box::new), ..own }),
            None => outermost,
        }
    }

    fn location(&mut self, node: Cursor<'s>) -> Option<SourceLocation> {
        let number = |name| field(node, name)?.try_number::<u32>(0);
        let (line, column) = (number("line").filter(|&line| line != 0)?, number("column"));
        let outer = |node: &Cursor<'s>| self.node(field(*node, "scope")?);
        let mut scopes = std::iter::successors(Some(node), outer).take(MAX_NESTING);
        let file = scopes.find_map(|scope| field(scope, "file"))?;
        let name = field(self.node(file)?, "filename")?.string().ok()?;
        // It goes into a message, which must stay short and on one line.
        let file = name.chars().filter(|c| !c.is_control()).take(240).collect();
        Some(SourceLocation { file, line, column: column.unwrap_or(0), inlined_at: None })
    }

    /// The first field of the specialised node that is named or written at `cursor`.
    fn node(&mut self, mut cursor: Cursor<'s>) -> Option<Cursor<'s>> {
        if let Some(number) = cursor.try_number(1) {
            cursor = self.definitions.find(&Defined::Node(number))?;
        }
        cursor.eat_word("distinct");
        (cursor.peek() == b'!' && cursor.skip_token().is_ok() && cursor.eat(b'(')).then_some(cursor)
    }
}

/// The value of a field.
fn field<'s>(mut cursor: Cursor<'s>, name: &str) -> Option<Cursor<'s>> {
    while cursor.peek() != b')' {
        if cursor.eat_word(name) && cursor.eat(b':') {
            return Some(cursor);
        }
        cursor.skip_token().ok()?;
    }
    None
}
