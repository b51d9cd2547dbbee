//! Errors that point at the source. Drawing them is left to the caller, who knows the file's name.

use std::fmt;
use std::ops::Range;

/// The result of reading or checking source text.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// A range of bytes in the source. Both ends lie on character boundaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// The reader refuses sources whose offsets would not fit.
    pub(crate) fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    /// The span as an index into the source.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The line and the column, in characters, where the span starts. Both count from 1.
    pub fn line_column(self, source: &str) -> (usize, usize) {
        let before = source.get(..self.start as usize).unwrap_or(source);
        let line = before.rsplit('\n').next().unwrap_or(before);
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}

/// Why a source was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Where the fault is.
    pub span: Span,
    /// What is wrong.
    pub cause: String,
    /// What the author can do about it.
    pub remedy: String,
}

impl Diagnostic {
    /// A diagnostic, boxed so that a `Result` stays small on the path without errors.
    #[cold]
    pub fn new(span: Span, cause: impl Into<String>, remedy: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic {
            span,
            cause: shortened(cause.into()),
            remedy: shortened(remedy.into()),
        })
    }
}

/// A message may quote a name of any length. Its start and its end say enough.
fn shortened(message: String) -> String {
    const KEPT: usize = 240;
    if message.len() <= 2 * KEPT {
        return message;
    }
    let (start, end) =
        (message.floor_char_boundary(KEPT), message.ceil_char_boundary(message.len() - KEPT));
    format!("{}...{}", &message[..start], &message[end..])
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Diagnostic {}
