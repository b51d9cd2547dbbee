//! Writes a file as the command line does.

use std::path::{Path, PathBuf};

use crate::{Diagnostic, Error};

/// Writes `bytes` to `path`, which keeps its links, its mode and its owner. Wherever a new file can
/// take its place with all of those, it appears whole or not at all.
///
/// # Errors
///
/// The file is read-only, or is one of `inputs` under whatever name, or the system fails.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8], inputs: &[PathBuf]) -> Result<(), Error> {
    Ok(wavelift_runtime::write_files(&[(path, || bytes)], inputs).map_err(Diagnostic::error)?)
}
