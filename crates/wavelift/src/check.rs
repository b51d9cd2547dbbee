//! Checks a code object for the faults that show on hardware only now and then.

use wavelift_check::Finding;
use wavelift_isa::object::CodeObject;

use crate::{Diagnostic, Error, Severity};

/// Follows every path through each kernel of a code object, whoever built it, and returns the
/// warnings.
///
/// ```
/// let source = "gpu.module @kernels { gpu.func @nothing() kernel { gpu.return } }";
/// let compiled = wavelift::Compiler::new("gfx1100".parse()?).compile(source)?;
/// assert!(wavelift::check(compiled.code_object())?.is_empty());
/// # Ok::<(), wavelift::Error>(())
/// ```
///
/// # Errors
///
/// One for each use before its wait, each barrier or release that lacks a wait, each broken hazard
/// rule, and each way in which a descriptor does not fit its code. They name the address, the
/// instruction and the rule.
pub fn check(code_object: &[u8]) -> Result<Vec<Diagnostic>, Error> {
    let linked = wavelift_isa::object::link(code_object).map_err(Diagnostic::error)?;
    let object = CodeObject::parse(&linked).map_err(Diagnostic::error)?;
    if object.kernels.is_empty() {
        let remedy = "a kernel needs `.amdhsa_kernel`, and an entry in `.amdgpu_metadata`";
        return Err(Diagnostic::error("the code object has no kernel").with_remedy(remedy).into());
    }
    let diagnostic = |finding: Finding| {
        let rule = finding.rule;
        let severity = if rule.is_advice() { Severity::Warning } else { Severity::Error };
        let reason = Some(format!("rule `{}`: {}", rule.name(), rule.meaning()));
        Diagnostic { reason, ..Diagnostic::new(severity, finding) }
    };
    let diagnostics = wavelift_check::check(&object).into_iter().map(diagnostic);
    let (errors, warnings): (Vec<_>, _) =
        diagnostics.partition(|found| found.severity == Severity::Error);
    if errors.is_empty() { Ok(warnings) } else { Err(Error::new(errors)) }
}
