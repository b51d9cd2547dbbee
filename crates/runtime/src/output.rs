//! Writes files, and loses nothing in doing so.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use file_id::get_file_id;

use crate::Error;

/// Writes each file, or none if any is read-only or is one of `inputs` under whatever name.
///
/// The effect is that of writing to the file: it keeps its links, its mode and its owner. Wherever
/// a new file can take its place with all of those, it appears whole or not at all.
pub fn write_files<P: AsRef<Path>, B: AsRef<[u8]>>(
    files: &[(P, impl Fn() -> B)],
    inputs: &[PathBuf],
) -> Result<(), Error> {
    let inputs: HashMap<_, _> =
        inputs.iter().filter_map(|input| Some((get_file_id(input).ok()?, input))).collect();
    let failed = |path: &Path, cause| Error::Save { path: path.into(), cause };
    let check = |path: &Path| {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            old => old?,
        };
        if old.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        } else if !old.is_file() {
            return Ok(Some(old));
        } else if let Some(input) = inputs.get(&get_file_id(path)?) {
            let input = input.display();
            return Err(io::Error::other(format!(
                "it is the input {input}; choose another output"
            )));
        } else if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only; make it writable, or remove it"));
        }
        File::options().write(true).open(path).map(|_| Some(old))
    };
    let paths = files.iter().map(|(path, _)| path.as_ref());
    let olds = paths.map(|path| check(path).map_err(|cause| failed(path, cause)));
    for (old, (path, contents)) in olds.collect::<Result<Vec<_>, _>>()?.into_iter().zip(files) {
        let (path, contents) = (path.as_ref(), contents());
        match old {
            // A pipe or a device must stay what it is.
            Some(old) if !old.is_file() => fs::write(path, contents),
            old => uninterrupted(|| replace(&behind_links(path), old, contents.as_ref())),
        }
        .map_err(|cause| failed(path, cause))?;
    }
    Ok(())
}

/// Where a chain of symbolic links leads, even if nothing is there yet.
fn behind_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next)
        .take(MOST_LINKS + 1)
        .last()
        .unwrap_or_default()
}

fn replace(path: &Path, old: Option<Metadata>, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let create = |path: &Path| File::create_new(path);
    let mut draft = match tempfile::Builder::new().prefix(".wavelift-").make_in(folder, create) {
        Err(error) if old.is_some() && error.kind() == ErrorKind::PermissionDenied => {
            return fs::write(path, bytes);
        }
        Err(error) => {
            let cause = format!("no file can be made in the folder {}: {error}", folder.display());
            return Err(io::Error::new(error.kind(), cause));
        }
        Ok(draft) => draft,
    };
    let is_alike = old.is_none_or(|old| take_after(draft.as_file(), &old));
    // Even a draft that is not used shows that there is room, before the old contents go.
    draft.as_file_mut().write_all(bytes)?;
    if is_alike {
        return draft.persist(path).map(drop).map_err(|failure| failure.error);
    }
    drop(draft);
    fs::write(path, bytes)
}

/// Gives `draft` the owner and the mode of `old`, and says whether it can now take its place.
fn take_after(draft: &File, old: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if old.nlink() > 1 || fchown(draft, Some(old.uid()), Some(old.gid())).is_err() {
            return false;
        }
    }
    draft.set_permissions(old.permissions()).is_ok()
}

/// Keeps signals waiting during `work`, so that none leaves a draft or half a file behind.
fn uninterrupted(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    #[cfg(unix)]
    let before = {
        use nix::sys::signal::{SigSet, SigmaskHow};
        SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?
    };
    let outcome = work();
    #[cfg(unix)]
    before.thread_set_mask()?;
    outcome
}
