//! Reads inputs and writes outputs, either of which may be a standard stream.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::report::{Outcome, check, refuse};

/// The path that stands for standard input or output.
fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A name for the file that `input` reads. Standard input may be redirected from one.
pub fn behind(input: &Path) -> PathBuf {
    if is_standard(input) { "/dev/stdin".into() } else { input.into() }
}

/// A file to write, and the input that it may not be.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    path: &'a Path,
    input: &'a Path,
}

/// The file that `-o` names, unless output goes to standard output.
pub fn named<'a>(output: &'a Option<PathBuf>, input: &'a Path) -> Option<Output<'a>> {
    output.as_deref().filter(|path| !is_standard(path)).map(|path| Output { path, input })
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
pub fn write(output: Option<Output>, bytes: &[u8]) -> Outcome {
    let Some(Output { path, input }) = output else {
        let mut stdout = io::stdout().lock();
        return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            // A reader such as `head` has seen all that it wants.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(refuse(format_args!("cannot write to standard output: {error}"), ""))
            }
            _ => Ok(()),
        };
    };
    check(wavelift::write_file(path, bytes, &[behind(input)]))
}
