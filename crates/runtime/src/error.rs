//! Why a case could not be read, run or saved.

use std::path::PathBuf;
use std::{fmt, io};

/// A failure to get a verdict. Wrong values are not one: they are in the verdict.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A case file, or an array that it names, is unreadable or malformed.
    Case {
        /// The case file.
        path: PathBuf,
        /// The line that is at fault, if one is.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
    /// The device cannot load the program.
    Program(String),
    /// The launch does not fit the kernel: its name, its block or its arguments.
    Launch(String),
    /// A driver is missing, or one of its calls failed.
    Driver(String),
    /// The simulator stopped the kernel.
    #[cfg(feature = "simulator")]
    Fault(wavelift_sim::Fault),
    /// A result could not be written.
    Save {
        /// The file or directory.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// The same error, with what the launches before it printed.
    pub(crate) fn after(self, earlier: Option<&crate::Stats>) -> Error {
        match (self, earlier) {
            #[cfg(feature = "simulator")]
            (Error::Fault(fault), Some(stats)) => Error::Fault(fault.after(stats.printed.clone())),
            (error, _) => error,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Case { path, line: None, cause } => write!(f, "{}: {cause}", path.display()),
            Error::Case { path, line: Some(line), cause } => {
                write!(f, "{}:{line}: {cause}", path.display())
            }
            Error::Program(cause) | Error::Launch(cause) | Error::Driver(cause) => {
                f.write_str(cause)
            }
            #[cfg(feature = "simulator")]
            Error::Fault(fault) => fault.fmt(f),
            Error::Save { path, cause } => write!(f, "cannot write {}: {cause}", path.display()),
        }
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "simulator")]
impl From<wavelift_sim::Fault> for Error {
    fn from(fault: wavelift_sim::Fault) -> Error {
        Error::Fault(fault)
    }
}
