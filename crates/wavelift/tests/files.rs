//! File tests: each input in `files/` names commands, and what they print lies beside it.
//!
//! A comment `RUN: ARGUMENTS` runs `wavelift ARGUMENTS FILE`. If it ends in `| code`, only the
//! labels and instructions of the assembly text are kept.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};
use wavelift_testkit::expect_file;

fn main() {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let mut inputs: Vec<_> =
        fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    inputs.retain(|path| path.extension().is_some_and(|extension| extension != "out"));
    inputs.sort();
    let trial = |path: std::path::PathBuf| {
        Trial::test(path.file_stem().unwrap().to_string_lossy().into_owned(), move || check(&path))
    };
    libtest_mimic::run(&Arguments::from_args(), inputs.into_iter().map(trial).collect()).exit();
}

fn check(input: &Path) -> Result<(), Failed> {
    let source = fs::read_to_string(input)?;
    let runs = source
        .lines()
        .filter_map(|line| line.trim_start_matches(['/', ';']).strip_prefix(" RUN: "));
    let transcripts = runs.map(|line| transcript(line, input)).collect::<Result<Vec<_>, _>>()?;
    if transcripts.is_empty() {
        return Err("the file has no `// RUN:` line".into());
    }
    Ok(expect_file(&input.with_extension("out"), &transcripts.join("\n"))?)
}

fn transcript(line: &str, input: &Path) -> Result<String, Failed> {
    let code_only = line.strip_suffix("| code");
    let output = Command::new(env!("CARGO_BIN_EXE_wavelift"))
        .current_dir(input.parent().unwrap())
        .args(code_only.unwrap_or(line).split_whitespace())
        .arg(input.file_name().unwrap())
        .output()?;
    let mut stdout = String::from_utf8(output.stdout)?;
    if code_only.is_some() {
        let code = stdout.lines().take_while(|line| !line.contains(".rodata"));
        let code = code.filter(|line| {
            !line.is_empty() && !line.starts_with("\t.") && !line.starts_with(".Lend")
        });
        stdout = code.map(|line| line.replace('\t', "  ") + "\n").collect();
    }
    let status =
        if output.status.success() { String::new() } else { format!("({})\n", output.status) };
    Ok(format!("$ wavelift {line}\n{stdout}{}{status}", String::from_utf8(output.stderr)?))
}
