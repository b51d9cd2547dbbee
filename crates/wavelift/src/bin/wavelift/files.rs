//! Reads inputs, and writes outputs so that a file appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::report::{Outcome, refuse};

/// The path that stands for standard input or output.
fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The file that `-o` names, unless output goes to standard output.
pub fn named(output: &Option<PathBuf>) -> Option<&Path> {
    output.as_deref().filter(|path| !is_standard(path))
}

/// A file's contents, and its name for messages.
pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Outcome<Input> {
        let (name, bytes) = if is_standard(path) {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes =
            bytes.map_err(|error| refuse(format_args!("cannot read {name}: {error}"), ""))?;
        Ok(Input { name, bytes })
    }
}

/// Writes to a file, or else to standard output.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Outcome {
    let Some(path) = path else {
        let mut stdout = io::stdout().lock();
        return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            // A reader such as `head` has seen all that it wants.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(refuse(format_args!("cannot write to standard output: {error}"), ""))
            }
            _ => Ok(()),
        };
    };
    replace(path, bytes)
        .map_err(|error| refuse(format_args!("cannot write {}: {error}", path.display()), ""))
}

/// Writes a draft beside the file and renames it, which either happens or does not.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe, such as /dev/null, must stay what it is.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    // So must a symbolic link.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let (draft, mut file) = create_draft(&path)?;
    let written = file
        .write_all(bytes)
        .and_then(|()| old.map_or(Ok(()), |old| file.set_permissions(old.permissions())));
    drop(file);
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

fn create_draft(beside: &Path) -> io::Result<(PathBuf, File)> {
    let mut attempt = 0;
    loop {
        let draft = beside.with_file_name(format!(".wavelift-{}-{attempt}", std::process::id()));
        match File::create_new(&draft) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => attempt += 1,
            created => return Ok((draft, created?)),
        }
    }
}
