//! Assembly text in LLVM's syntax, to a code object and back.

use std::fmt::Write;

use wavelift_isa::object::CodeObject;
use wavelift_isa::text;

use crate::{Diagnostic, Error, Target};

/// What assembly text becomes.
#[derive(Clone, Debug)]
pub struct Assembled {
    target: Target,
    assembly: text::Assembly,
}

impl Assembled {
    /// The loadable code object.
    pub fn code_object(&self) -> &[u8] {
        &self.assembly.code_object
    }

    /// Each instruction with its bytes, as `llvm-mc -show-encoding` prints them.
    pub fn listing(&self) -> String {
        let mut listing = String::new();
        for (issue, encoded) in &self.assembly.instructions {
            let text = issue.display(self.target.id().chip).to_string();
            let bytes: Vec<_> = encoded.bytes().map(|byte| format!("{byte:#04x}")).collect();
            let _ = writeln!(listing, "\t{text:39} ; encoding: [{}]", bytes.join(","));
        }
        listing
    }
}

/// Assembles `source`: instructions, labels, kernel descriptors and metadata.
///
/// ```
/// let assembled = wavelift::assemble("s_endpgm", "gfx942".parse()?)?;
/// assert!(assembled.listing().contains("[0x00,0x00,0x81,0xbf]"));
/// # Ok::<(), wavelift::Error>(())
/// ```
pub fn assemble(source: &str, target: Target) -> Result<Assembled, Error> {
    let diagnostic = |error: text::AsmError| {
        Diagnostic::error(error.message).at(error.span).with_remedy(error.help.unwrap_or_default())
    };
    let assembly = text::assemble(source, target.compilable()?);
    let assembly =
        assembly.map_err(|errors| Error::new(errors.into_iter().map(diagnostic).collect()))?;
    Ok(Assembled { target, assembly })
}

/// The text of a code object, whoever built it. [`assemble`] and `llvm-mc` both accept it.
///
/// ```
/// let assembled = wavelift::assemble("stop: s_endpgm", "gfx942".parse()?)?;
/// assert!(wavelift::disassemble(assembled.code_object())?.contains("stop:\n\ts_endpgm"));
/// # Ok::<(), wavelift::Error>(())
/// ```
pub fn disassemble(code_object: &[u8]) -> Result<String, Error> {
    let linked = wavelift_isa::object::link(code_object).map_err(Diagnostic::error)?;
    Ok(text::disassemble(&CodeObject::parse(&linked).map_err(Diagnostic::error)?))
}
