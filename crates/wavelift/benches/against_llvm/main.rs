//! Measures wavelift against LLVM: the code that each makes, and the time and memory that takes.
//!
//! `cargo bench -p wavelift --bench against_llvm [-- [code] [time] [growth] [CHIP...]]`
//!
//! With no arguments it measures everything, and draws the README's chart.

mod chart;
mod code;
mod growth;
mod process;
mod shapes;
mod time;

use std::{env, fs};

use wavelift_testkit::{corpus_group, workspace_root};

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

    let core = corpus_group("core");
    let (mut qualities, mut speeds) = (Vec::new(), Vec::new());
    if wants("code") {
        qualities = code::compare("core", &core, &chips_or(&COMPARED_CHIPS));
        for group in ["extra", "unseen"] {
            code::compare(group, &corpus_group(group), &chips_or(&COMPARED_CHIPS));
        }
    }
    if wants("time") {
        speeds.extend(
            chips_or(&TIMED_CHIPS).into_iter().filter_map(|chip| time::compare(&core, chip)),
        );
    }
    if wants("growth") {
        growth::report(chips_or(&TIMED_CHIPS)[0]);
    }
    if arguments.is_empty() && !speeds.is_empty() && !qualities.is_empty() {
        let path = workspace_root().join("docs/against-llvm.svg");
        fs::write(&path, chart::draw(&speeds, &qualities)).expect("the docs are writable");
        println!("drew {}", path.display());
    }
}
