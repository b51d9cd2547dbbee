//! Has Triton, tinygrad, IREE and clang compile the programs of `corpus/front-ends`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::corpus::subdirectories;
use crate::python::python_with;
use crate::{Tool, corpus_dir};

/// What one front end made of one program for one chip.
#[derive(Clone, Debug)]
pub struct FrontEndBuild {
    /// The front end.
    pub front: String,
    /// The program. It ends in `_O0` if clang has not optimised it.
    pub name: String,
    /// The chip.
    pub chip: String,
    /// The folder with `kernel.ll`, `llvm.hsaco` and `case.json`.
    pub dir: PathBuf,
}

impl FrontEndBuild {
    fn at(dir: PathBuf) -> FrontEndBuild {
        let mut parts = dir.iter().rev().map(|part| part.to_string_lossy().into_owned());
        let [chip, name, front] = [(); 3].map(|()| parts.next().expect("FRONT/NAME/CHIP"));
        FrontEndBuild { front, name, chip, dir }
    }
}

/// The builds whose `FRONT/NAME/CHIP` starts with the whole parts of `prefix`, which may be empty. A
/// part may be `*`.
///
/// They are those in the folder `WAVELIFT_BUILDS`, if that is set. Otherwise they are made in
/// `cache`, where the next run finds them. Without the front ends, the test is [skipped](crate::skip).
pub fn front_end_builds(prefix: &str, cache: &Path) -> Option<Vec<FrontEndBuild>> {
    let folders = match env::var_os("WAVELIFT_BUILDS") {
        Some(root) => made_already(Path::new(&root), prefix),
        None => make(if prefix.is_empty() { "*" } else { prefix }, cache)?,
    };
    assert!(!folders.is_empty(), "there is no build of `{prefix}`");
    Some(folders.into_iter().map(FrontEndBuild::at).collect())
}

fn made_already(root: &Path, prefix: &str) -> Vec<PathBuf> {
    let deeper = |folders: Vec<PathBuf>| folders.iter().flat_map(|it| subdirectories(it)).collect();
    let mut folders: Vec<PathBuf> = deeper(deeper(subdirectories(root)));
    let matches = |dir: &Path| {
        let mut parts = dir.iter().skip(root.iter().count()).zip(Path::new(prefix));
        parts.all(|(part, wanted)| wanted == "*" || part == wanted)
    };
    folders.retain(|dir| matches(dir) && dir.join("case.json").is_file());
    folders
}

fn make(pattern: &str, cache: &Path) -> Option<Vec<PathBuf>> {
    let mut python = python_with(&["triton", "tinygrad", "iree-base-compiler"])?;
    let clang = Tool::llvm("clang")?.path().canonicalize().expect("clang exists");
    for name in ["llc", "llvm-link", "ld.lld"] {
        Tool::llvm(name)?;
    }
    let output = python
        .arg(corpus_dir().join("front-ends/make.py"))
        .args([cache.as_os_str(), "--llvm".as_ref(), pattern.as_ref()])
        .env("LLVM_22_BIN", clang.parent().expect("clang is in a directory"))
        .stderr(Stdio::inherit())
        .output()
        .expect("Python starts");
    assert!(output.status.success(), "the front ends failed");
    Some(String::from_utf8_lossy(&output.stdout).lines().map(PathBuf::from).collect())
}
