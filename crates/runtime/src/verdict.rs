//! What came of running a case.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use crate::Stats;
use crate::array::Array;
use crate::compare::Mismatch;
use crate::error::Error;
use crate::launch::Launch;
use crate::output::write_files;

/// The results of a kernel that ran to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The launch, with what the kernel left in its buffers.
    pub launch: Launch,
    /// How many buffers were compared.
    pub checked: usize,
    /// Those that are not as expected.
    pub mismatches: Vec<Mismatch>,
    /// What the device counted, if it does.
    pub stats: Option<Stats>,
    /// The files that the case came from.
    pub inputs: Vec<PathBuf>,
}

impl Verdict {
    /// Whether every checked buffer is as expected.
    pub fn passed(&self) -> bool {
        self.mismatches.is_empty()
    }

    /// What argument `index` holds now, if it is a memref.
    pub fn buffer(&self, index: usize) -> Option<&Array> {
        self.launch.args.get(index)?.buffer()
    }

    /// Writes each buffer into `directory` as `argN.npy`. It replaces none of its inputs.
    pub fn save(&self, directory: &Path) -> Result<(), Error> {
        fs::create_dir_all(directory)
            .map_err(|cause| Error::Save { path: directory.into(), cause })?;
        let file = |index| {
            let array = self.buffer(index)?;
            Some((directory.join(format!("arg{index}.npy")), || array.to_npy()))
        };
        write_files(&(0..self.launch.args.len()).filter_map(file).collect::<Vec<_>>(), &self.inputs)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kernel, checked) = (&self.launch.kernel, self.checked);
        match (self.mismatches.len(), checked) {
            (_, 0) => write!(f, "{kernel}: ran; the case expects nothing"),
            (0, 1) => write!(f, "{kernel}: ok, 1 buffer as expected"),
            (0, _) => write!(f, "{kernel}: ok, {checked} buffers as expected"),
            (wrong, _) => {
                write!(f, "{kernel}: wrong values in {wrong} of {checked} checked buffers")?;
                self.mismatches.iter().try_for_each(|mismatch| write!(f, "\n{mismatch}"))
            }
        }
    }
}
