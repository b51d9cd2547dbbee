//! What `mlir-opt` does: reads a file, runs passes on it, and prints it.

mod emulate_atomics;
mod expected;
mod pipeline;
mod rewrite;
mod to_rocdl;

pub use pipeline::{Pipeline, PipelineError};

use wavelift_base::{Diagnostic, Result, Span};
use wavelift_mlir::{Ir, OpKind, Origin, PrintOptions};

/// The line between the parts of a split file.
pub const SPLIT_MARKER: &str = "// -----";

/// The dialects that `mlir-opt` knows. Their operations pass through without being allowed.
const UPSTREAM_DIALECTS: &str = "acc affine amdgpu amx arith arm_neon arm_sme arm_sve async \
    bufferization builtin cf complex dlti emitc func gpu index irdl linalg llvm math memref \
    ml_program mpi nvgpu nvvm omp pdl pdl_interp ptr quant rocdl scf shape shard smt sparse_tensor \
    spirv tensor test tosa transform ub vector wasmssa x86vector xegpu xevm";

/// How the input is read and judged.
#[derive(Clone, Debug, Default)]
pub struct Driver {
    /// The text that splits it into parts, each of which is a module.
    pub split_marker: Option<String>,
    /// Whether errors must be just those that `expected-error` comments announce.
    pub verify_diagnostics: bool,
    /// Whether operations may be of dialects that upstream lacks.
    pub allow_unregistered: bool,
}

/// The text of the parts that had no error, and the errors of the others.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The parts, with the marker between them.
    pub text: String,
    /// Their spans count from the start of the whole input.
    pub errors: Vec<Diagnostic>,
}

impl Driver {
    /// Runs `pipeline` on each part of the file, and prints what it leaves.
    pub fn optimise(
        &self,
        file: &str,
        source: &str,
        pipeline: &Pipeline,
        options: PrintOptions,
    ) -> Output {
        self.each_part(file, source, |ir, _| {
            if pipeline.run(ir)? {
                wavelift_mlir::verify(ir)?;
            }
            Ok(wavelift_mlir::print(ir, options)? + "\n")
        })
    }

    /// Reads each part of the file, and lets `work` make text of it, given where it starts.
    pub fn each_part(
        &self,
        file: &str,
        source: &str,
        mut work: impl FnMut(&mut Ir, usize) -> Result<String>,
    ) -> Output {
        let marker = self.split_marker.as_deref().filter(|marker| !marker.is_empty());
        let (mut output, mut start, mut skipped_lines) = (Output::default(), 0, 0);
        loop {
            let end = marker.and_then(|marker| find_marker(source, start, marker));
            let part = &source[start..end.unwrap_or(source.len())];
            let result = wavelift_mlir::read_file(part, Origin { file, skipped_lines }).and_then(
                |mut ir| {
                    self.check_dialects(&ir)?;
                    work(&mut ir, start)
                },
            );
            let mut errors = result
                .map(|text| output.text += &text)
                .err()
                .map(|error| vec![*error])
                .unwrap_or_default();
            if self.verify_diagnostics {
                errors = expected::mismatches(part, errors);
            }
            for mut error in errors {
                error.span =
                    Span::new(start + error.span.start as usize, start + error.span.end as usize);
                output.errors.push(error);
            }
            let (Some(end), Some(marker)) = (end, marker) else { return output };
            output.text.extend([marker, "\n"]);
            skipped_lines += part.matches('\n').count() as u32;
            start = end + marker.len();
        }
    }

    fn check_dialects(&self, ir: &Ir) -> Result<()> {
        let is_foreign = |&op: &_| {
            let dialect = ir.op_name(op).split('.').next().unwrap_or_default();
            ir.kind(op) == OpKind::Unknown
                && !UPSTREAM_DIALECTS.split(' ').any(|known| known == dialect)
        };
        match ir.walk(ir.root()).into_iter().find(is_foreign).filter(|_| !self.allow_unregistered) {
            Some(op) => wavelift_mlir::ops::fail(
                ir,
                op,
                "is of an unregistered dialect",
                "pass `--allow-unregistered-dialect`",
            ),
            None => Ok(()),
        }
    }
}

/// A longer run of the marker's last character is a rule in a comment, and splits nothing.
fn find_marker(source: &str, start: usize, marker: &str) -> Option<usize> {
    let mut found = source[start..].match_indices(marker).map(|(at, _)| start + at);
    found.find(|&at| source[at + marker.len()..].chars().next() != marker.chars().next_back())
}
