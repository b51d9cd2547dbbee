//! Where the HIP runtime is looked for, and what to say if it is not found.

use std::env;
use std::path::{Path, PathBuf};

/// Names the library to load instead of the installed one.
const OVERRIDE: &str = "WAVELIFT_HIP_LIBRARY";
const NAMES: &[&str] = if cfg!(windows) {
    &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"]
} else {
    &["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"]
};
const SUBFOLDER: &str = if cfg!(windows) { "bin" } else { "lib" };

/// The first library that `open` can load.
pub(super) fn find<T>(open: impl Fn(&Path) -> Result<T, libloading::Error>) -> Result<T, String> {
    if let Some(path) = env::var_os(OVERRIDE) {
        return open(path.as_ref()).map_err(|error| format!("cannot load {OVERRIDE}: {error}"));
    }
    let roots = ["HIP_PATH", "ROCM_PATH"].into_iter().filter_map(env::var_os);
    let roots = roots.filter(|root| !root.is_empty()).chain(["/opt/rocm".into()]);
    // A name with no folder is looked for on the loader's path.
    let folders =
        [PathBuf::new()].into_iter().chain(roots.map(|it| Path::new(&it).join(SUBFOLDER)));
    let mut failure = None;
    for folder in folders {
        for path in NAMES.iter().map(|name| folder.join(name)) {
            match open(&path) {
                Ok(library) => return Ok(library),
                Err(error) if is_absent(&path, &error.to_string()) => {}
                Err(error) => {
                    _ = failure.get_or_insert(format!("{}, does not load: {error}", path.display()))
                }
            }
        }
    }
    Err(match failure {
        Some(failure) => {
            format!("the HIP runtime, {failure}; mend that, or name another in {OVERRIDE}")
        }
        None => format!(
            "the HIP runtime, {}, is not installed; if it is, set ROCM_PATH, or name the file in {OVERRIDE}",
            NAMES[0]
        ),
    })
}

/// Whether the library itself is missing, and not something that it needs. Of a name on the loader's
/// path, only the loader's message tells that, and on Windows nothing does.
fn is_absent(path: &Path, error: &str) -> bool {
    if path.parent() != Some(Path::new("")) {
        return !path.exists();
    }
    cfg!(windows)
        || error.contains(&format!("{}:", path.display())) && error.contains("No such file")
}
