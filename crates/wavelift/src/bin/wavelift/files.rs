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
            ("<stdin>".to_owned(), read_all(io::stdin(), 0))
        } else {
            let read = |file: File| read_all(&file, file.metadata()?.len());
            (path.display().to_string(), File::open(path).and_then(read))
        };
        let bytes =
            bytes.map_err(|error| refuse(format_args!("cannot read {name}: {error}"), ""))?;
        Ok(Input { name, bytes })
    }
}

/// A pipe may never end, and has no `size`.
fn read_all(input: impl Read, size: u64) -> io::Result<Vec<u8>> {
    const MOST_BYTES: u64 = 1 << 30;
    let check = |size| match size {
        ..=MOST_BYTES => Ok(size as usize),
        _ => Err(io::Error::other("it is over 1 GiB")),
    };
    let mut bytes = Vec::with_capacity(check(size)?);
    check(input.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64).map(|_| bytes)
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
