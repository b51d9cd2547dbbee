//! What came of running a case.

use std::path::Path;
use std::{fmt, fs, process};

use crate::Stats;
use crate::array::Array;
use crate::compare::Mismatch;
use crate::error::Error;
use crate::launch::Launch;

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

    /// Writes each buffer into `directory` as `argN.npy`. A file appears whole or not at all.
    pub fn save(&self, directory: &Path) -> Result<(), Error> {
        fs::create_dir_all(directory)
            .map_err(|cause| Error::Save { path: directory.into(), cause })?;
        for (index, argument) in self.launch.args.iter().enumerate() {
            let Some(array) = argument.buffer() else { continue };
            let path = directory.join(format!("arg{index}.npy"));
            let draft = directory.join(format!(".arg{index}.{}.npy", process::id()));
            if let Err(cause) =
                fs::write(&draft, array.to_npy()).and_then(|()| fs::rename(&draft, &path))
            {
                // The first error is the one to report.
                let _ = fs::remove_file(&draft);
                return Err(Error::Save { path, cause });
            }
        }
        Ok(())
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
