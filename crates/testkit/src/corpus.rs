//! Finds the kernels under `corpus/`, so that a new directory there joins every test.

use std::fs;
use std::path::{Path, PathBuf};

use crate::python::python_with;

/// The root of the repository.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("crates/testkit has a root")
}

/// The directory that holds the groups of kernels.
pub fn corpus_dir() -> PathBuf {
    workspace_root().join("corpus")
}

/// A directory with a kernel and a case to run it on.
#[derive(Clone, Debug)]
pub struct CorpusKernel {
    /// The name of the directory.
    pub name: String,
    /// The directory.
    pub dir: PathBuf,
}

impl CorpusKernel {
    /// The path of the kernel's source.
    pub fn source(&self) -> PathBuf {
        self.dir.join("kernel.mlir")
    }

    /// The path of its case.
    pub fn case(&self) -> PathBuf {
        self.dir.join("case.json")
    }

    /// The kernel's source.
    pub fn text(&self) -> String {
        fs::read_to_string(self.source()).expect("the kernel is readable")
    }
}

/// The kernels that are one to a file and that upstream can build too, in order of group and name.
pub fn corpus() -> Vec<CorpusKernel> {
    ["core", "extra", "unseen"].map(corpus_group).concat()
}

/// The kernels of one group, such as `core`, in order of name.
pub fn corpus_group(group: &str) -> Vec<CorpusKernel> {
    kernels_in(&corpus_dir().join(group))
}

/// The kernels of `corpus/heavy`, written into `dir`. Without Python and NumPy, the test is
/// [skipped](crate::skip).
pub fn heavy_kernels(dir: &Path) -> Option<Vec<CorpusKernel>> {
    let mut python = python_with(&["numpy"])?;
    let made = python.args(["-m", "heavy.make"]).arg(dir).current_dir(corpus_dir()).status();
    assert!(made.expect("Python starts").success(), "corpus/heavy/make.py failed");
    Some(kernels_in(dir))
}

fn kernels_in(group: &Path) -> Vec<CorpusKernel> {
    subdirectories(group)
        .into_iter()
        .map(|dir| {
            let name = dir.file_name().expect("an entry has a name").to_string_lossy().into_owned();
            CorpusKernel { name, dir }
        })
        .filter(|kernel| kernel.source().is_file() && kernel.case().is_file())
        .collect()
}

pub(crate) fn subdirectories(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap_or_else(|error| panic!("{}: {error}", dir.display()));
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.is_dir());
    paths.sort();
    paths
}

/// One module that holds `copies` of each of `kernels`. Where there are several, each symbol of
/// copy N ends in `_N`.
pub fn joined(kernels: &[CorpusKernel], copies: usize) -> String {
    const OPEN: &str = "module attributes {gpu.container_module} {\n  gpu.module @kernels {\n";
    const CLOSE: &str = "  }\n}\n";
    let body = |kernel: &CorpusKernel| {
        let text = kernel.text();
        let body = text.split_once(OPEN).and_then(|(_, rest)| rest.strip_suffix(CLOSE));
        body.unwrap_or_else(|| panic!("{} is not laid out as the other kernels are", kernel.name))
            .to_owned()
    };
    let bodies: String = kernels.iter().map(body).collect();
    if copies == 1 {
        return [OPEN, &bodies, CLOSE].concat();
    }
    let mut module = OPEN.to_owned();
    for copy in 0..copies {
        let mut pieces = bodies.split('@');
        module.extend(pieces.next());
        for piece in pieces {
            let end =
                piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
            module += &format!("@{}_{copy}{}", &piece[..end], &piece[end..]);
        }
    }
    module + CLOSE
}
