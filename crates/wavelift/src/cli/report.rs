//! All that goes to standard error: diagnostics and statistics.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use wavelift::{Compiled, Diagnostic, Error, Severity, Style, Verdict};

/// Why a command failed, as its exit status. The user has already been told.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// The input was refused, or a check failed.
    Refused = 1,
    /// The arguments make no sense together.
    Usage = 2,
}

pub type Outcome<T = ()> = Result<T, Failure>;

/// After this many errors, more are only counted.
const MOST_ERRORS: usize = 20;

/// If standard error is closed there is nobody to tell.
pub fn say(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// What diagnostics point into.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl Source<'_> {
    pub fn show(self, diagnostic: &Diagnostic) {
        let colored = io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let text = diagnostic.render(
            self.name,
            self.text,
            if colored { Style::Colored } else { Style::Plain },
        );
        say(format_args!("{text}{}", if diagnostic.span.is_some() { "\n" } else { "" }));
    }

    /// Shows the errors in `result`, if it has any.
    pub fn check<T>(self, result: Result<T, Error>) -> Outcome<T> {
        result
            .inspect_err(|error| self.show_first(error.diagnostics()))
            .map_err(|_| Failure::Refused)
    }

    /// Shows the first of what may be very many errors. Those that point at no line get the file's name.
    pub fn show_first(self, errors: &[Diagnostic]) {
        for mut diagnostic in errors.iter().take(MOST_ERRORS).cloned() {
            if !self.name.is_empty() && (diagnostic.span.is_none() || self.text.trim().is_empty()) {
                diagnostic.message = format!("{}: {}", self.name, diagnostic.message);
            }
            self.show(&diagnostic);
        }
        if let more @ 1.. = errors.len().saturating_sub(MOST_ERRORS) {
            say(format_args!("... and {more} more errors"));
        }
    }
}

/// Shows errors that are not about the input file.
pub fn check<T>(result: Result<T, Error>) -> Outcome<T> {
    Source::default().check(result)
}

pub fn tell(severity: Severity, message: impl Display, remedy: &str) {
    Source::default().show(&Diagnostic::new(severity, message).with_remedy(remedy));
}

pub fn refuse(message: impl Display, remedy: &str) -> Failure {
    tell(Severity::Error, message, remedy);
    Failure::Refused
}

pub fn misuse(message: impl Display, remedy: &str) -> Failure {
    tell(Severity::Error, message, remedy);
    Failure::Usage
}

pub fn stats(compiled: &Compiled) {
    let kernels = compiled.kernels();
    let width = kernels
        .iter()
        .map(|kernel| kernel.name.chars().count())
        .fold("kernel".len(), usize::max)
        .min(80);
    let mut text = format!(
        "{:width$}  instructions   bytes  VGPRs  SGPRs     LDS  scratch  occupancy\n",
        "kernel"
    );
    for k in kernels {
        text += &format!(
            "{:width$}  {:12}  {:6}  {:5}  {:5}  {:6}  {:7}  {:9}\n",
            k.name,
            k.instructions,
            k.code_bytes,
            k.vgprs,
            k.sgprs,
            k.lds_bytes,
            k.scratch_bytes,
            k.occupancy
        );
    }
    phases(text, compiled.phase_times());
}

/// Shows a table of kernels, and below it the time of each phase.
pub fn phases(mut text: String, phases: &[(&'static str, Duration)]) {
    let total = ("total", phases.iter().map(|&(_, time)| time).sum());
    text += &format!("\n{:13} {:>10}", "phase", "time");
    for (name, time) in phases.iter().chain([&total]) {
        text += &format!("\n{name:13} {:7.3} ms", time.as_secs_f64() * 1e3);
    }
    say(text);
}

pub fn run_stats(verdict: &Verdict) {
    if let Some(count) = verdict.executed_instructions()
        && let Some((cycles, limit)) = verdict.estimated_cycles().zip(verdict.estimated_limit())
    {
        say(format!("\n{count} instructions executed, an estimated {cycles} cycles, {limit}"));
    }
}
