//! wavelift as one step of an upstream pipeline: what `mlir-opt` and `mlir-translate` do.

use wavelift_mlir::PrintOptions;
use wavelift_upstream::opt::{Driver, Output, Pipeline, PipelineError, SPLIT_MARKER};

use crate::pipeline::from_stage;
use crate::{Diagnostic, Error, Severity};

/// Reads MLIR, runs upstream's AMDGPU passes on it, and prints it as `mlir-opt` does.
///
/// ```
/// let source = "
///     func.func @add(%x: f32, %sum: memref<f32>) {
///       amdgpu.raw_buffer_atomic_fadd %x -> %sum[] : f32 -> memref<f32>
///       return
///     }";
/// let opt = wavelift::Opt::new().pass("amdgpu-emulate-atomics", "chipset=gfx1030")?;
/// assert!(opt.run("add.mlir", source).into_result()?.contains("raw_buffer_atomic_cmpswap"));
/// # Ok::<(), wavelift::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Opt {
    driver: Driver,
    pipeline: Pipeline,
    print: PrintOptions,
}

/// What [`Opt`] made of a file. Of a split file, some parts may have text and others errors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Printed {
    /// The text of the parts that had no error.
    pub text: String,
    /// The errors and the warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Printed {
    /// The text, if there was no error.
    pub fn into_result(mut self) -> Result<String, Error> {
        self.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
        if self.diagnostics.is_empty() { Ok(self.text) } else { Err(Error::new(self.diagnostics)) }
    }

    /// What `work` makes, on the compiler's stack.
    fn of(work: impl FnOnce() -> Output) -> Printed {
        match crate::stack::with_room(work) {
            Ok(Output { text, errors }) => {
                let diagnostics = errors.into_iter().map(Box::new).map(from_stage).collect();
                Printed { text, diagnostics }
            }
            Err(error) => Printed { text: String::new(), diagnostics: vec![error] },
        }
    }
}

fn refusal(error: PipelineError) -> Error {
    Diagnostic::error(error.cause).with_remedy(error.remedy).into()
}

impl Opt {
    /// One that only reads, verifies and prints.
    pub fn new() -> Opt {
        Opt::default()
    }

    /// Adds a pass on the whole module, with options such as `chipset=gfx942`.
    pub fn pass(mut self, name: &str, options: &str) -> Result<Opt, Error> {
        self.pipeline.add_pass(name, options).map(|()| self).map_err(refusal)
    }

    /// Adds passes in the syntax of `--pass-pipeline`.
    pub fn pipeline(mut self, text: &str) -> Result<Opt, Error> {
        self.pipeline.add_text(text).map(|()| self).map_err(refusal)
    }

    /// Treats the parts between markers as separate files. The usual marker is `// -----`.
    pub fn split_input(mut self, marker: Option<&str>) -> Opt {
        self.driver.split_marker = Some(marker.unwrap_or(SPLIT_MARKER).into());
        self
    }

    /// Requires just the errors that the file's `expected-error` comments announce.
    pub fn verify_diagnostics(mut self, verify: bool) -> Opt {
        self.driver.verify_diagnostics = verify;
        self
    }

    /// Passes through operations of dialects that upstream MLIR lacks.
    pub fn allow_unregistered_dialects(mut self, allow: bool) -> Opt {
        self.driver.allow_unregistered = allow;
        self
    }

    /// Prints every operation in generic form.
    pub fn print_generic(mut self, generic: bool) -> Opt {
        self.print.generic = generic;
        self
    }

    /// Prints locations.
    pub fn print_locations(mut self, locations: bool) -> Opt {
        self.print.locations = locations;
        self
    }

    /// Prints attributes where they are used, and defines no aliases.
    pub fn print_without_aliases(mut self, no_aliases: bool) -> Opt {
        self.print.no_aliases = no_aliases;
        self
    }

    /// The MLIR that the passes make of `source`. Locations that it lacks will name `file`.
    pub fn run(&self, file: &str, source: &str) -> Printed {
        Printed::of(|| self.driver.optimise(file, source, &self.pipeline, self.print))
    }

    /// The LLVM IR for `source`, which is in the `llvm` and `rocdl` dialects. No pass runs.
    ///
    /// ```
    /// let text = wavelift::Opt::new().translate("llvm.func @f() { llvm.return }").into_result()?;
    /// assert!(text.contains("define void @f()"));
    /// # Ok::<(), wavelift::Error>(())
    /// ```
    pub fn translate(&self, source: &str) -> Printed {
        let mut warnings = Vec::new();
        let mut printed = Printed::of(|| {
            self.driver.each_part("", source, |ir, start| {
                let translated = wavelift_upstream::translate(ir)?;
                warnings.extend(translated.skipped.into_iter().map(|skipped| (start, skipped)));
                Ok(translated.text)
            })
        });
        for (start, skipped) in warnings {
            let range = skipped.span.range();
            let warning =
                Diagnostic::new(Severity::Warning, skipped.cause).with_remedy(skipped.remedy);
            printed.diagnostics.push(warning.at(start + range.start..start + range.end));
        }
        printed
    }
}
