//! `wavelift._native`: the library, in the plainest terms that Python has. The package's own modules
//! give it its shape, and `_native.pyi` has its types.
//!
//! | module | job |
//! |---|---|
//! | `compiler` | text to a code object, and what there is to know about one |
//! | `device` | devices, their buffers, and launches |
//! | `errors` | diagnostics and exceptions |

mod compiler;
mod device;
mod errors;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;
    use wavelift::cli::Restart;

    #[pymodule_export]
    use crate::compiler::{Compiler, chip_of, describe_target, disassemble, kernels_of, targets};
    #[pymodule_export]
    use crate::device::{Buffer, Device, Program, Report};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line `words`. `python` is the interpreter, for the processes that it starts.
    #[pyfunction]
    fn run_command(py: Python, words: Vec<OsString>, python: OsString) -> u8 {
        let restart = Restart::With(python, ["-m", "wavelift"].map(OsString::from).into());
        py.detach(|| wavelift::cli::run(words, restart))
    }
}
