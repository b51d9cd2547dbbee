//! Damaged MLIR text gets an error or a kernel from the reader and the importer, and never a panic.
//!
//! `WAVELIFT_FUZZ_ROUNDS` is the range of inputs to try, as `0..1000000`.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use wavelift_kir::{ImportOptions, KernelEntry, import};
use wavelift_mlir::{Ir, Op, OpKind};
use wavelift_target::WaveSize;
use wavelift_testkit::{Tool, corpus_group, workspace_root};

use crate::engine::{Random, range_from, report};

const NUMBERS: &str = "0 1 2 3 -1 64 4097 2147483648 9223372036854775807 -9223372036854775808";
const TYPES: &str =
    "i1 i8 i32 i64 index f16 bf16 f64 i0 i7 vector<f32> memref<f32> vector<2x2xf32> tensor<2xi32>";
const MARKS: &str = "é \0 \" \\ ? * x { } < > [ ] ( ) , : -> %x ^bb0 #map loc(";

/// Words, numbers and single other characters, which join to give the text again.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || "%_.^".contains(c);
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = match first {
            'x' => Some(1),
            '0'..='9' => rest.find(|c: char| !c.is_ascii_digit()),
            ' ' => rest.find(|c| c != ' '),
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(end.unwrap_or(rest.len()));
        tokens.push(token);
    }
    tokens
}

/// Most edits put a token in place of one of its own kind, so that the text gets far.
fn damage(original: &[&str], random: &mut Random) -> String {
    let mut tokens = original.to_vec();
    let one_of = |random: &mut Random, words: &'static str| {
        random.pick(&words.split(' ').collect::<Vec<_>>())
    };
    for _ in 0..=random.below(2) {
        let at = std::iter::repeat_with(|| random.below(tokens.len()))
            .take(3)
            .max_by_key(|&at| tokens[at].trim().len().min(2));
        let (at, any) = (at.unwrap(), random.pick(original));
        let old = tokens[at];
        let new = match old.as_bytes().first() {
            _ if random.one_in(8) => one_of(random, MARKS),
            _ if random.one_in(12) => any,
            _ if random.one_in(12) => {
                let end = tokens.len().min(at + 1 + random.below(8));
                tokens[at..end].fill("");
                continue;
            }
            Some(b'0'..=b'9') => one_of(random, NUMBERS),
            _ if TYPES.split(' ').chain(["f32"]).any(|ty| ty == old) => one_of(random, TYPES),
            first => {
                let mut others =
                    original.iter().cycle().skip(random.below(original.len())).take(original.len());
                others
                    .find(|other| other.as_bytes().first() == first && **other != old)
                    .unwrap_or(&"")
            }
        };
        match random.one_in(3) {
            true => tokens.iter_mut().filter(|token| **token == old).for_each(|token| *token = new),
            false => tokens[at] = new,
        }
    }
    tokens.concat()
}

/// Imports every function as if it were a kernel. Returns how many of them could be.
fn import_functions(ir: &Ir, module: Op) -> usize {
    let each = |op| match ir.kind(op) {
        kind if kind.is_module() => import_functions(ir, op),
        OpKind::FuncFunc | OpKind::GpuFunc => {
            import(ir, &KernelEntry { name: "k".into(), op }, &ImportOptions::new(WaveSize::Wave64))
                .is_ok()
                .into()
        }
        _ => 0,
    };
    ir.ops_in(ir.regions(module)[0]).map(each).sum()
}

fn originals() -> Vec<String> {
    let syntax = ["every_syntax", "tiles"].map(|name| {
        fs::read_to_string(workspace_root().join(format!("crates/mlir/tests/inputs/{name}.mlir")))
            .unwrap()
    });
    let opt = Tool::llvm("mlir-opt");
    let generic = opt
        .iter()
        .flat_map(|opt| syntax.iter().map(|text| opt.stdout(["--mlir-print-op-generic"], text)));
    let kernels = ["core", "linalg"].into_iter().flat_map(corpus_group).map(|kernel| kernel.text());
    let examples = crate::shapes::sources();
    generic
        .chain(syntax.clone())
        .chain(kernels.filter(|text| text.len() < 4000))
        .chain(examples)
        .collect()
}

#[test]
fn damaged_text_never_panics() {
    let originals = originals();
    let originals: Vec<Vec<&str>> = originals.iter().map(|text| tokens(text)).collect();
    let (mut failures, mut imported) = (Vec::new(), 0);
    for round in range_from("WAVELIFT_FUZZ_ROUNDS", 0..10_000) {
        let mut random = Random(round);
        let among = if random.one_in(4) { 4 } else { originals.len() };
        let text = damage(&originals[random.below(among)], &mut random);
        let outcome = catch_unwind(|| match wavelift_mlir::read_device_code(&text) {
            Ok(ir) => import_functions(&ir, ir.root()),
            Err(error) => {
                text.get(error.span.range()).map(|_| 0).expect("the span lies in the text")
            }
        });
        imported += outcome.as_ref().unwrap_or(&0);
        if outcome.is_err() && failures.len() < 20 {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{round}.mlir"));
            fs::write(&path, text).unwrap();
            failures.push(path.display().to_string());
        }
    }
    report(&failures);
    assert!(imported > 100, "only {imported} functions got through the importer");
}
