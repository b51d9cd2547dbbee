//! File tests of the passes: `passes/PASS.kir` has small kernels, and `PASS.out` what that pass alone
//! makes of each.

use std::fs;
use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use wavelift_kir::{Optimisation, Pass, parse};
use wavelift_testkit::expect_file;

fn main() {
    let trial = |pass| {
        let name = format!("{pass:?}").to_lowercase();
        let input = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/passes/{name}.kir"));
        Trial::test(name, move || check(pass, &input))
    };
    libtest_mimic::run(&Arguments::from_args(), Pass::ALL.map(trial).into()).exit();
}

fn check(pass: Pass, input: &Path) -> Result<(), Failed> {
    let mut output = Vec::new();
    for text in fs::read_to_string(input)?.replace("\r\n", "\n").split_inclusive("\n}\n") {
        let before = parse(text, Optimisation::Full).map_err(|error| format!("{error}\n{text}"))?;
        let after = pass.run(&before).map(|after| after.to_string());
        let after = after.filter(|after| *after != before.to_string());
        output.push(after.unwrap_or(format!("// {:?} is unchanged\n", before.signature.name)));
    }
    Ok(expect_file(&input.with_extension("out"), &output.join("\n"))?)
}
