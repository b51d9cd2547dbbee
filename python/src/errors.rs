//! Diagnostics and exceptions, as the classes of `wavelift._errors`.

use std::panic::{self, AssertUnwindSafe};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use wavelift::{Diagnostic, Error, Severity, Style};

/// What diagnostics point into.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// What went wrong, which decides the class of the exception.
#[derive(Clone, Copy)]
pub enum Activity {
    Compiling,
    Launching,
}

impl Source<'_> {
    pub fn diagnostics<'py>(
        self,
        py: Python<'py>,
        diagnostics: &[Diagnostic],
    ) -> PyResult<Bound<'py, PyTuple>> {
        let convert =
            |diagnostic| class(py, "Diagnostic")?.call((), Some(&self.fields(py, diagnostic)?));
        PyTuple::new(py, diagnostics.iter().map(convert).collect::<PyResult<Vec<_>>>()?)
    }

    fn fields<'py>(self, py: Python<'py>, said: &Diagnostic) -> PyResult<Bound<'py, PyDict>> {
        // Python counts a string in characters.
        let index = |byte| self.text[..self.text.floor_char_boundary(byte)].chars().count();
        let place = said.line_column(self.text);
        let severity = match said.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => "remark",
        };
        let fields = PyDict::new(py);
        fields.set_item("severity", severity)?;
        fields.set_item("message", &said.message)?;
        fields.set_item("span", said.span.as_ref().map(|it| (index(it.start), index(it.end))))?;
        fields.set_item("line", place.map(|(line, _)| line))?;
        fields.set_item("column", place.map(|(_, column)| column))?;
        fields.set_item("origin", said.origin.as_deref())?;
        fields.set_item("reason", &said.reason)?;
        fields.set_item("remedy", &said.remedy)?;
        fields.set_item("rendered", said.render(self.name, self.text, Style::Plain))?;
        Ok(fields)
    }

    /// Does `work` while other Python threads run, and raises its error. A panic is an error too, so
    /// that a plug-in can give the kernel to another compiler.
    pub fn attempt<T: Send>(
        self,
        py: Python,
        activity: Activity,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| panic::catch_unwind(AssertUnwindSafe(work)));
        outcome.unwrap_or_else(|panic| Err(Error::of_panic(&*panic))).or_else(|error| {
            let name = match activity {
                Activity::Compiling => "CompileError",
                Activity::Launching => "LaunchError",
            };
            let diagnostics = self.diagnostics(py, error.diagnostics())?;
            Err(PyErr::from_value(class(py, name)?.call1((diagnostics,))?))
        })
    }
}

/// [`Source::attempt`], for work that has no source.
pub fn attempt<T: Send>(
    py: Python,
    activity: Activity,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    Source::default().attempt(py, activity, work)
}

fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("wavelift._errors")?.getattr(name)
}
