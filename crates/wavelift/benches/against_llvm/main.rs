//! Measures wavelift against LLVM: the code that each makes, and the time and memory that takes.
//!
//! `cargo bench -p wavelift --bench against_llvm [-- [PART...] [CHIP...]]`
//!
//! | part | what it measures |
//! |---|---|
//! | `real` | compile time, memory and estimated cycles, on heavy kernels and front ends' kernels. Without chips, it draws the README's chart |
//! | `small` | compile time and memory on the core kernels |
//! | `code` | their instructions, registers and estimated cycles |
//! | `growth` | time and memory, when an input is ten times as large |
//! | `whole` | Triton's and tinygrad's own compile times, with wavelift and without |

mod chart;
mod code;
mod growth;
mod llvm;
mod process;
mod real;
mod shapes;
mod small;
mod subjects;

use std::{env, fs};

use wavelift_testkit::{corpus_dir, corpus_group, python_with, workspace_root};

const TIMED_CHIPS: [&str; 2] = ["gfx942", "gfx1100"];
const COMPARED_CHIPS: [&str; 6] = ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200"];

fn main() {
    process::serve_if_asked();
    let arguments: Vec<String> =
        env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let (chips, parts): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(String::as_str).partition(|argument| argument.starts_with("gfx"));
    let wants = |part| parts.is_empty() || parts.contains(&part);
    let chips_or =
        |usual: &[&'static str]| if chips.is_empty() { usual.to_vec() } else { chips.clone() };

    if wants("real") {
        let summaries = real::compare(&chips, &chips_or(&TIMED_CHIPS));
        if chips.is_empty() && summaries.len() == subjects::SETS.len() {
            let path = workspace_root().join("docs/against-llvm.svg");
            fs::write(&path, chart::draw(&summaries)).expect("the docs are writable");
            println!("drew {}\n", path.display());
        }
    }
    if wants("small") {
        for chip in chips_or(&TIMED_CHIPS) {
            small::compare(&corpus_group("core"), chip);
        }
    }
    if wants("code") {
        for group in ["core", "extra", "unseen"] {
            code::compare(group, &corpus_group(group), &chips_or(&COMPARED_CHIPS));
        }
    }
    if wants("growth") {
        growth::report(chips_or(&TIMED_CHIPS)[0]);
    }
    if wants("whole")
        && let Some(mut python) = python_with(&["triton", "tinygrad", "wavelift"])
    {
        python.arg(corpus_dir().join("front-ends/whole_compile.py")).arg(chips_or(&TIMED_CHIPS)[0]);
        assert!(python.status().expect("Python starts").success());
    }
}
