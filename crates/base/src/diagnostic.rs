//! Errors that point at the source. Drawing them is left to the caller, who knows the file's name.

use std::fmt;

use crate::Span;

/// The result of a step that may refuse its input.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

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
