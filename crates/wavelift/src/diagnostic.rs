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
///
/// ```
/// let source = "gpu.module @m {\n  gpu.func @k() kernel { gpu.retrun }\n}";
/// let error = wavelift::Compiler::new("gfx942".parse()?).compile(source).unwrap_err();
/// let diagnostic = &error.diagnostics()[0];
/// assert_eq!(&source[diagnostic.span.clone().unwrap()], "gpu.retrun");
/// assert_eq!(diagnostic.line_column(source), Some((2, 26)));
/// assert!(diagnostic.render("k.mlir", source, wavelift::Style::Plain).contains("k.mlir:2:26"));
/// # Ok::<(), wavelift::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What happened.
    pub message: String,
    /// The bytes of the source that it is about.
    pub span: Option<Range<usize>>,
    /// The place in a front end's own source that this came from, if the `!dbg` of LLVM IR names one.
    pub origin: Option<Box<str>>,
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
            origin: None,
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

    /// Where its span starts in `source`: the line, and the column in characters, both from 1.
    pub fn line_column(&self, source: &str) -> Option<(usize, usize)> {
        let excerpt = Excerpt::new(source, self.span.clone()?)?;
        Some((excerpt.number, excerpt.skipped + excerpt.column()))
    }

    /// Draws it in the manner of rustc, with its line of `source`, which is called `path`.
    pub fn render(&self, path: &str, source: &str, style: Style) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Remark => Level::NOTE.with_name("remark"),
        };
        let mut group = Group::with_title(level.primary_title(shortened(&self.message)));
        let excerpt = self.span.clone().and_then(|span| Excerpt::new(source, span));
        if let Some(Excerpt { line, number, span, .. }) = &excerpt {
            let snippet = Snippet::source(*line).line_start(*number).path(path);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())));
        }
        let origin = self.origin.as_ref().map(|origin| format!("it comes from {origin}"));
        let notes =
            [(Level::NOTE, &origin), (Level::NOTE, &self.reason), (Level::HELP, &self.remedy)];
        group = group.elements(
            notes
                .into_iter()
                .filter_map(|(level, text)| Some(level.message(shortened(text.as_ref()?)))),
        );
        let renderer = match style {
            Style::Plain => Renderer::plain(),
            Style::Colored => Renderer::styled(),
        };
        let text = renderer.render(&[group]);
        match excerpt {
            // The renderer counts the column in what it is given.
            Some(ref excerpt @ Excerpt { number, skipped: skipped @ 1.., .. }) => {
                let column = excerpt.column();
                let place = |column| format!("{path}:{number}:{column}");
                text.replacen(&place(column), &place(skipped + column), 1)
            }
            _ => text,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.origin.iter().try_for_each(|origin| write!(f, " (from {origin})"))?;
        self.reason.iter().chain(&self.remedy).try_for_each(|part| write!(f, "; {part}"))
    }
}

/// A message may quote a name or a driver's log of any length. Its start and its end say enough.
fn shortened(message: &str) -> String {
    fn middle_cut(text: &str, kept: usize) -> String {
        if text.len() <= 2 * kept {
            return text.into();
        }
        let (start, end) =
            (text.floor_char_boundary(kept), text.ceil_char_boundary(text.len() - kept));
        format!("{}...{}", &text[..start], &text[end..])
    }
    let lines: Vec<_> = message.split('\n').map(|line| middle_cut(line, 300)).collect();
    middle_cut(&lines.join("\n"), 2000)
}

/// The line where a span starts. An operation with regions can span a whole file, and its first
/// line says enough.
struct Excerpt<'a> {
    line: &'a str,
    number: usize,
    span: Range<usize>,
    /// How many characters of the whole line come before `line`.
    skipped: usize,
}

impl Excerpt<'_> {
    /// Of a longer line, only the bytes within `CONTEXT` of the span's start are drawn.
    const LONGEST_LINE: usize = 1000;
    const CONTEXT: usize = 60;

    fn column(&self) -> usize {
        1 + self.line[..self.span.start].chars().count()
    }

    fn new(source: &str, span: Range<usize>) -> Option<Excerpt<'_>> {
        // The end of the file is shown after its last word.
        let at = span.start.min(source.trim_end().len());
        let before = source.get(..at)?;
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = source[start..].lines().next()?;
        let clip = |offset: usize| line.floor_char_boundary(offset.max(at) - start);
        let number = 1 + before.bytes().filter(|&byte| byte == b'\n').count();
        let span = clip(at)..clip(span.end);
        if line.len() <= Self::LONGEST_LINE {
            return Some(Excerpt { line, number, span, skipped: 0 });
        }
        let from = line.floor_char_boundary(span.start.saturating_sub(Self::CONTEXT));
        let to = line.floor_char_boundary(span.start + Self::CONTEXT);
        let skipped = line[..from].chars().count();
        let span = span.start - from..span.end.min(to) - from;
        Some(Excerpt { line: &line[from..to], number, span, skipped })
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

    /// The error for a panic that a binding has caught. No input should cause one.
    pub fn of_panic(payload: &(dyn std::any::Any + Send)) -> Error {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let cause = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        let error = Diagnostic::error(format!("a fault in wavelift: {cause}"));
        error.with_remedy("report it, with this input").into()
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
