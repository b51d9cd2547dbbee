//! Errors, warnings and remarks, and how they are drawn beside the source.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// There is no result.
    Error,
    /// There is a result, but not quite the one that was asked for.
    Warning,
    /// An explanation of what the compiler did.
    Remark,
}

/// Whether rendered text has colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// Plain text.
    #[default]
    Plain,
    /// ANSI escape codes, for a terminal.
    Colored,
}

/// One thing that the compiler has to say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What happened.
    pub message: String,
    /// The bytes of the source that it is about.
    pub span: Option<Range<usize>>,
    /// Why it happened.
    pub reason: Option<String>,
    /// What the author can do about it.
    pub remedy: Option<String>,
}

impl Diagnostic {
    /// A diagnostic that has only a message.
    pub fn new(severity: Severity, message: impl fmt::Display) -> Diagnostic {
        Diagnostic {
            severity,
            message: message.to_string(),
            span: None,
            reason: None,
            remedy: None,
        }
    }

    /// This diagnostic with a remedy, unless that is empty.
    pub fn with_remedy(self, remedy: impl Into<String>) -> Diagnostic {
        Diagnostic { remedy: Some(remedy.into()).filter(|remedy| !remedy.is_empty()), ..self }
    }

    pub(crate) fn error(message: impl fmt::Display) -> Diagnostic {
        Diagnostic::new(Severity::Error, message)
    }

    pub(crate) fn at(self, span: Range<usize>) -> Diagnostic {
        Diagnostic { span: Some(span), ..self }
    }

    /// Draws it in the manner of rustc, with its line of `source`, which is called `path`.
    pub fn render(&self, path: &str, source: &str, style: Style) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Remark => Level::NOTE.with_name("remark"),
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(excerpt) = self.span.clone().and_then(|span| Excerpt::new(source, span)) {
            let snippet = Snippet::source(excerpt.line).line_start(excerpt.number).path(path);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(excerpt.span)));
        }
        let notes = [(Level::NOTE, &self.reason), (Level::HELP, &self.remedy)];
        group = group.elements(
            notes.into_iter().filter_map(|(level, text)| Some(level.message(text.as_ref()?))),
        );
        let renderer = match style {
            Style::Plain => Renderer::plain(),
            Style::Colored => Renderer::styled(),
        };
        renderer.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.reason.iter().chain(&self.remedy).try_for_each(|part| write!(f, "; {part}"))
    }
}

/// The line where a span starts. An operation with regions can span a whole file, and its first
/// line says enough.
struct Excerpt<'a> {
    line: &'a str,
    number: usize,
    span: Range<usize>,
}

impl Excerpt<'_> {
    fn new(source: &str, span: Range<usize>) -> Option<Excerpt<'_>> {
        // The end of the file is shown after its last word.
        let at = span.start.min(source.trim_end().len());
        let before = source.get(..at)?;
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = source[start..].lines().next()?;
        let clip = |offset: usize| line.floor_char_boundary(offset.max(at) - start);
        let number = 1 + before.bytes().filter(|&byte| byte == b'\n').count();
        Some(Excerpt { line, number, span: clip(at)..clip(span.end) })
    }
}

/// Why there is no result: one error or more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// The errors, in the order of the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// `diagnostics` must not be empty. Repeats are dropped: a function that several kernels call
    /// gives each of them the same error.
    pub(crate) fn new(mut diagnostics: Vec<Diagnostic>) -> Error {
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.as_ref().map(|span| span.start));
        diagnostics.dedup();
        Error(diagnostics)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        self.0.iter().try_for_each(|diagnostic| {
            write!(f, "{}{diagnostic}", std::mem::replace(&mut separator, "\n"))
        })
    }
}

impl std::error::Error for Error {}
