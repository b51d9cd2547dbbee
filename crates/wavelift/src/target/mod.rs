//! What to compile for: a chip, and the modes that its device is booted with.

mod report;

use std::fmt;
use std::str::FromStr;

use wavelift_isa::object::CodeObject;
use wavelift_target::{Chip, TargetId, TargetIdError};

use crate::front_end::{self, Input};
use crate::{Diagnostic, Error};

/// A chip such as `gfx1100`, a family such as `gfx11-generic`, or a whole target id such as `gfx942:sramecc+:xnack-`.
///
/// ```
/// let error = "gfx924".parse::<wavelift::Target>().unwrap_err();
/// assert_eq!(error.to_string(), "unknown chip `gfx924`; did you mean gfx904 or gfx942?");
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target(pub(crate) TargetId);

impl Target {
    /// Every chip that wavelift compiles for.
    pub fn all() -> impl Iterator<Item = Target> {
        Chip::all().iter().map(|chip| Target(chip.into()))
    }

    /// What `bytes` were built for, or `None` if they are not an ELF file and so may be source text.
    pub fn of_code_object(bytes: &[u8]) -> Result<Option<Target>, Error> {
        if !CodeObject::has_magic(bytes) {
            return Ok(None);
        }
        let linked = wavelift_isa::object::link(bytes).map_err(Diagnostic::error)?;
        Ok(Some(Target(CodeObject::parse(&linked).map_err(Diagnostic::error)?.target)))
    }

    /// The chip that a module of LLVM IR names, or a file of MLIR with kernels in the `llvm` dialect.
    ///
    /// ```
    /// let source = r#"target triple = "amdgpu11.00-amd-amdhsa""#;
    /// assert_eq!(wavelift::Target::of_source(source)?.unwrap().chip(), "gfx1100");
    /// # Ok::<(), wavelift::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The text is not valid, or names a chip that wavelift does not know.
    pub fn of_source(source: &str) -> Result<Option<Target>, Error> {
        front_end::process(source, || {
            let Some((name, span)) = Input::read(source, None)?.chip() else { return Ok(None) };
            let placed = |error: Error| error.diagnostics()[0].clone().at(span.range());
            Ok(Some(name.parse().map_err(placed)?))
        })
    }

    /// The name of its chip.
    pub fn chip(&self) -> &'static str {
        self.0.chip.name
    }

    /// The lanes of a wave.
    pub fn wave_size(&self) -> u32 {
        self.0.chip.wave_size.lanes()
    }

    /// The most LDS that a workgroup can have.
    pub fn lds_bytes(&self) -> u32 {
        self.0.chip.lds_bytes
    }

    /// The chips that its code runs on: several for a generic target, and otherwise its own.
    pub fn chips(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.0.chip.members().map(|chip| chip.name)
    }

    /// A table of every chip, in Markdown that is also readable as it is.
    pub fn overview() -> String {
        report::overview()
    }

    /// The chip's limits, its features and what each atomic becomes on it, likewise.
    pub fn description(&self) -> String {
        report::description(self.0)
    }

    pub(crate) fn id(self) -> TargetId {
        self.0
    }

    /// The id, unless the chip is one of those that are known but have no back end.
    pub(crate) fn compilable(self) -> Result<TargetId, Error> {
        match Chip::by_name(self.chip()) {
            Some(_) => Ok(self.0),
            None => Err(refusal(TargetIdError::NoBackEnd(self.0.chip))),
        }
    }
}

fn refusal(error: TargetIdError) -> Error {
    Diagnostic::error(&error).with_remedy(error.remedy()).into()
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Target, Error> {
        match text.parse() {
            Ok(id) => Ok(Target(id)),
            Err(TargetIdError::NoBackEnd(chip)) => Ok(Target(chip.into())),
            Err(error) => Err(refusal(error)),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({self})")
    }
}
