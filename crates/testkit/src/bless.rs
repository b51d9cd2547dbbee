//! Expected output that lives in files, and is rewritten by one command.

use std::path::Path;
use std::{env, fs};

/// Compares `actual` with the file at `path`. With `WAVELIFT_BLESS=1` it writes the file instead.
pub fn expect_file(path: &Path, actual: &str) -> Result<(), String> {
    let expected = fs::read_to_string(path).unwrap_or_default();
    if expected == actual {
        return Ok(());
    }
    if env::var_os("WAVELIFT_BLESS").is_some_and(|value| value == "1") {
        return fs::write(path, actual).map_err(|error| format!("{}: {error}", path.display()));
    }
    const SHOWN_LINES: usize = 12;
    let same = expected.lines().zip(actual.lines()).take_while(|(a, b)| a == b).count();
    let rest = |text: &str, sign| -> String {
        text.lines().skip(same).take(SHOWN_LINES).map(|line| format!("{sign} {line}\n")).collect()
    };
    Err(format!(
        "{}:{}: the output differs from here on\n{}{}if the new output is right, run the test with WAVELIFT_BLESS=1",
        path.display(),
        same + 1,
        rest(&expected, '-'),
        rest(actual, '+'),
    ))
}
