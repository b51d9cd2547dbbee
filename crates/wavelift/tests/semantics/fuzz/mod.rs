//! Damaged text gets an error or a result from everything that reads it, and never a panic, a hang
//! or a fault of the compiler's own.
//!
//! `WAVELIFT_FUZZ_ROUNDS` is the range of inputs to try, as `0..1000000`.

mod damage;
mod llvm_ir;
mod mlir;

use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use wavelift::{Diagnostic, Style};

use crate::engine::{Random, range_from, report};
use damage::damaged;

/// A round takes about a millisecond. One that takes this long has hung, on any machine.
const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_ORIGINAL: usize = 24_000;
const CHIPS: [&str; 7] = ["gfx900", "gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201"];

/// What to put into a text, and what to do with the result.
struct Language {
    extension: &'static str,
    /// With spaces between them, as are the marks.
    types: &'static str,
    marks: &'static str,
    /// What may go before and after some lines.
    wrappers: &'static [[&'static str; 2]],
    /// It returns how many functions reached a back end.
    try_everything: fn(&str, &mut Random) -> usize,
}

fn assert_can_be_shown(diagnostic: &Diagnostic, text: &str) {
    assert!(diagnostic.span.clone().is_none_or(|span| text.get(span).is_some()));
    let shown = diagnostic.render("damaged", text, Style::Plain);
    assert!(shown.len() < 3000, "{shown}");
}

fn files(path: PathBuf, extension: &str) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path(), extension)).collect(),
        Err(_) => {
            path.extension().is_some_and(|it| it == extension).then_some(path).into_iter().collect()
        }
    }
}

fn fuzz(language: &'static Language, originals: Vec<String>) {
    let rounds = range_from("WAVELIFT_FUZZ_ROUNDS", 0..6000);
    let (their_originals, their_rounds) = (originals.clone(), rounds.clone());
    let (sender, outcomes) = mpsc::channel();
    // This thread is left behind if it hangs.
    let work = move || {
        their_rounds.map(Random).try_for_each(|mut random| {
            let text = damaged(language, &their_originals, &mut random);
            sender.send(catch_unwind(move || (language.try_everything)(&text, &mut random)).ok())
        })
    };
    thread::Builder::new().stack_size(8 << 20).spawn(work).unwrap();

    let (mut failures, mut compiled) = (Vec::new(), 0);
    for round in rounds {
        let outcome = outcomes.recv_timeout(PATIENCE);
        if let Ok(Some(count)) = outcome {
            compiled += count;
            continue;
        }
        let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join(format!("damaged-{round}.{}", language.extension));
        fs::write(&path, damaged(language, &originals, &mut Random(round))).unwrap();
        let what = if outcome == Err(RecvTimeoutError::Timeout) { "a hang" } else { "a panic" };
        failures.push(format!("{what} on {}", path.display()));
        if outcome.is_err() || failures.len() == 50 {
            break;
        }
    }
    report(&failures);
    println!("{compiled} damaged functions reached a back end");
    assert!(compiled > 100);
}
