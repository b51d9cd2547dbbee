//! Random programs in C, which clang compiles for the host and, at each level, to IR for us.

use std::fs;
use std::path::Path;
use std::process::Command;

use wavelift_testkit::{Tool, temp_dir};

use super::c_generator::{ROW, around, program};
use super::{THREADS, run};
use crate::engine::{Random, one_chip, programs, report};

const LEVELS: [&str; 3] = ["-O0", "-O1", "-O3"];
const FLAGS: [&str; 5] = ["-xc", "-", "-w", "-fno-strict-aliasing", "-ffp-contract=off"];

/// Runs `body` once for each thread, on the bytes of standard input.
fn on_host(clang: &Tool, source: &str, bytes: &[u8]) -> Vec<u8> {
    let dir = temp_dir();
    let [executable, input] = ["program", "input"].map(|name| dir.path().join(name));
    clang.stdout([&FLAGS[..], &["-o", executable.to_str().unwrap()]].concat(), source);
    fs::write(&input, bytes).unwrap();
    let output = Command::new(executable).stdin(fs::File::open(input).unwrap()).output().unwrap();
    assert!(output.status.success());
    output.stdout
}

fn check(clang: &Tool, number: u64, source: &str) -> Option<String> {
    let mut random = Random(number);
    let bytes: Vec<u8> = (0..THREADS * ROW).map(|_| random.bits() as u8).collect();
    let expected = on_host(clang, source, &bytes);
    let mut ways =
        one_chip(number as usize).into_iter().flat_map(|it| LEVELS.map(|level| (it, level)));
    ways.find_map(|(chip, level)| {
        // clang no longer knows gfx940 and gfx941.
        let cpu =
            format!("-mcpu={}", if chip.name.starts_with("gfx94") { "gfx942" } else { chip.name });
        let own =
            ["--target=amdgcn-amd-amdhsa", "-nogpulib", "-S", "-emit-llvm", "-o-", level, &cpu];
        let ir = clang.stdout([&FLAGS[..], &own].concat(), source);
        let failure = match run(&ir, "k", chip, &bytes) {
            Ok(got) => {
                let at = got.iter().zip(&expected).position(|(got, want)| got != want)?;
                format!("byte {} of thread {} differs", at % ROW, at / ROW)
            }
            Err(error) => error,
        };
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("program-{number}.c"));
        fs::write(&path, source).unwrap();
        fs::write(path.with_extension("ll"), ir).unwrap();
        Some(format!("{}, {}, {level}: {failure}", path.display(), chip.name))
    })
}

#[test]
fn c_programs_agree_with_the_host() {
    let Some(clang) = Tool::llvm("clang") else { return };
    let check = |number| check(&clang, number, &program(number, THREADS));
    report(&programs(0..20).filter_map(check).take(6).collect::<Vec<_>>());
}

#[test]
fn calls_and_globals_agree_with_the_host() {
    let Some(clang) = Tool::llvm("clang") else { return };
    let source = around(include_str!("calls.c"), THREADS);
    report(&(0..6).filter_map(|number| check(&clang, number, &source)).collect::<Vec<_>>());
}
