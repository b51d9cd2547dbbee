//! LLVM's code for the corpus, with its waits or its nops taken out.

use std::fs;
use std::path::Path;

use wavelift_isa::object::CodeObject;
use wavelift_isa::text::disassemble;
use wavelift_target::Feature;
use wavelift_testkit::{LlvmRoute, corpus_group, temp_dir};

use crate::findings;

/// The kinds of instruction that are removed, each with the words that mark it.
const KINDS: [(&str, &[&str]); 3] = [
    ("scalar and LDS waits", &["lgkmcnt", "s_wait_kmcnt", "_dscnt"]),
    ("vector memory waits", &["vmcnt", "s_waitcnt_vscnt", "s_wait_loadcnt", "s_wait_storecnt"]),
    ("hazard nops and waits", &["s_nop", "s_waitcnt_depctr", "s_wait_alu"]),
];

fn llvm_text(route: &LlvmRoute, source: &Path, chip: &str) -> String {
    let dir = temp_dir();
    let bytes = fs::read(route.build(source, chip, true, dir.path()).unwrap()).unwrap();
    let object = CodeObject::parse(&bytes).unwrap();
    // Where hardware needs no wait states, a nop only aligns a loop.
    let keeps_nops = object.target.chip.has(Feature::ManualWaitStates);
    disassemble(&object).replace("\ts_nop 0\n", if keeps_nops { "\ts_nop 0\n" } else { "" })
}

fn is_refused_without(text: &str, chip: &str, remove: impl Fn(usize, &str) -> bool) -> bool {
    let kept: Vec<_> = text
        .lines()
        .enumerate()
        .filter(|&(number, line)| !remove(number, line))
        .map(|(_, line)| line)
        .collect();
    findings(&kept.join("\n"), chip).iter().any(|finding| !finding.rule.is_advice())
}

fn is_of(words: &[&str], line: &str) -> bool {
    words.iter().any(|word| line.contains(word))
}

#[test]
fn each_kind_is_missed() {
    let Some(route) = LlvmRoute::find() else { return };
    let softmax = corpus_group("core").into_iter().find(|kernel| kernel.name == "softmax").unwrap();
    for chip in ["gfx942", "gfx950", "gfx1100", "gfx1200"] {
        let text = llvm_text(&route, &softmax.source(), chip);
        assert!(!is_refused_without(&text, chip, |_, _| false));
        for (kind, words) in KINDS {
            assert!(
                is_refused_without(&text, chip, |_, line| is_of(words, line)),
                "{kind} on {chip}"
            );
        }
    }
}

/// Prints the table in `docs/checker.md`.
#[test]
#[ignore = "a measurement, which takes minutes"]
fn share_of_single_removals() {
    let Some(route) = LlvmRoute::find() else { return };
    println!("| chip | {} |", KINDS.map(|(kind, _)| kind).join(" | "));
    for chip in ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"] {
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
