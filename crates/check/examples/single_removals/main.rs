//! Measures how many of LLVM's waits and nops the checker misses when one at a time is removed.
//!
//! It prints the table of `docs/checker.md`, for the chips that are named or else for all of them.
//! The removals that pass go to standard error. Each chip takes about a minute.

mod removal;

use removal::{KINDS, is_of, is_refused_without, llvm_text};
use wavelift_testkit::{LlvmRoute, corpus_group};

fn main() {
    let route = LlvmRoute::find().expect("LLVM and MLIR are installed");
    let mut chips: Vec<String> = std::env::args().skip(1).collect();
    if chips.is_empty() {
        chips = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"].map(String::from).into();
    }
    println!("| chip | {} |", KINDS.map(|(kind, _)| kind).join(" | "));
    for chip in &chips {
        let mut counts = [(0, 0); KINDS.len()];
        for kernel in corpus_group("core") {
            let text = llvm_text(&route, &kernel.source(), chip);
            for ((_, words), (caught, all)) in KINDS.iter().zip(&mut counts) {
                for (removed, line) in
                    text.lines().enumerate().filter(|(_, line)| is_of(words, line))
                {
                    let refused = is_refused_without(&text, chip, |number, _| number == removed);
                    if !refused {
                        eprintln!("{chip} {}, line {}:{line}", kernel.name, removed + 1);
                    }
                    *caught += u32::from(refused);
                    *all += 1;
                }
            }
        }
        println!(
            "| {chip} | {} |",
            counts.map(|(caught, all)| format!("{caught} of {all}")).join(" | ")
        );
    }
}
