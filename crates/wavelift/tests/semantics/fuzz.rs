//! Damaged MLIR text gets an error or a result from everything that reads it, and never a panic, a
//! hang or a fault of the compiler's own.
//!
//! `WAVELIFT_FUZZ_ROUNDS` is the range of inputs to try, as `0..1000000`.

use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use wavelift::{Diagnostic, Opt, Style};
use wavelift_from_mlir::{ImportOptions, KernelEntry, import};
use wavelift_mlir::{Ir, Op, OpKind};
use wavelift_target::opencl::{self, Capabilities, Format, Linking};
use wavelift_target::{Settings, TargetId};
use wavelift_testkit::workspace_root;

use crate::engine::{Random, range_from, report};

/// A round takes about a millisecond. One that takes this long has hung, on any machine.
const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_ORIGINAL: usize = 24_000;
const CHIPS: [&str; 7] = ["gfx900", "gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201"];

const NUMBERS: &str = "0 1 2 3 -1 64 255 1024 4096 4097 65536 4294967295 4294967296 2147483648 9223372036854775807 -9223372036854775808";
const TYPES: &str = "i1 i8 i32 i64 index f16 bf16 f64 i0 i7 vector<f32> memref<f32> vector<2x2xf32> tensor<2xi32> vector<3xf16> vector<1xi1> i16 !llvm.ptr";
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
fn change_tokens(original: &[&str], random: &mut Random) -> String {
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

/// Removes, repeats, moves or nests whole lines, or brings in some of `other`.
fn change_lines(text: &str, other: &str, random: &mut Random) -> String {
    const REGIONS: [[&str; 2]; 3] = [
        ["scf.execute_region {\n", "scf.yield }\n"],
        ["affine.for %nested = 0 to 3 {\n", "}\n"],
        ["%nested = gpu.lane_id %odd = index.castu %nested : index to i1 scf.if %odd {\n", "}\n"],
    ];
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut some_of = |count: usize| {
        let start = random.below(count);
        start..count.min(start + 1 + random.below(3))
    };
    let other: Vec<&str> = other.split_inclusive('\n').collect();
    let (here, there, foreign) = (some_of(lines.len()), some_of(lines.len()), some_of(other.len()));
    match random.below(8) {
        0 | 1 => drop(lines.drain(here)),
        2 => {
            // Without the names of its results, a repeated operation is still valid.
            let unnamed = lines[here.start].split_once(" = ").map_or(lines[here.start], |it| it.1);
            lines.insert(there.start.max(here.end), unnamed);
        }
        3 => lines.swap(here.start, there.start),
        4 => drop(lines.splice(here.end..here.end, other[foreign].iter().copied())),
        5 => return text[..text.floor_char_boundary(random.below(text.len()))].into(),
        _ => {
            let [open, close] = random.pick(&REGIONS);
            lines.insert(here.end, close);
            lines.insert(here.start, open);
        }
    }
    lines.concat()
}

fn damaged(originals: &[String], random: &mut Random) -> String {
    let [text, other] = [(); 2].map(|()| &originals[random.below(originals.len())]);
    match random.below(8) {
        0 | 1 => change_lines(text, other, random),
        2 => change_lines(&(change_tokens(&tokens(text), random) + "\n"), other, random),
        _ => change_tokens(&tokens(text), random),
    }
}

fn functions(ir: &Ir, module: Op) -> Vec<Op> {
    let each = |op| match ir.kind(op) {
        kind if kind.is_module() => functions(ir, op),
        OpKind::FuncFunc | OpKind::GpuFunc => vec![op],
        _ => Vec::new(),
    };
    ir.ops_in(ir.regions(module)[0]).flat_map(each).collect()
}

/// Compiles every function as if it were a kernel, for one output. Returns how many got that far.
fn compile_functions(ir: &Ir, random: &mut Random) -> usize {
    let target: TargetId = random.pick(&CHIPS).parse().unwrap();
    let device = &Capabilities::ASSUMED;
    let format = random.one_in(4).then(|| random.pick(&[Format::SpirV, Format::OpenClC]));
    let options = ImportOptions::new(format.map_or(target.chip.wave_size, |_| device.wave_size()));
    let imported = |op| import(ir, &KernelEntry { name: "k".into(), op }, &options).ok();
    let kernels: Vec<_> = functions(ir, ir.root()).into_iter().filter_map(imported).collect();
    for kernel in kernels.chunks(1) {
        if let Some(format) = format {
            let settings = opencl::Settings::new(device, Linking::NoDevice);
            drop(wavelift_emit::opencl::emit(kernel, &settings, format));
            continue;
        }
        match wavelift_amdgpu::Backend::new().compile(&kernel[0], &Settings::new(target)) {
            Ok(_) if random.one_in(4) => {
                drop(wavelift_emit::llvm::module(kernel, &Settings::new(target)))
            }
            Ok(_) => {}
            Err(error) => assert!(!error.cause.contains("fault in the compiler"), "{error}"),
        }
    }
    kernels.len()
}

/// Does what `opt` and `translate` do. What is printed must be read again.
fn print_and_translate(text: &str, random: &mut Random) {
    let plain = Opt::new().allow_unregistered_dialects(true);
    let mut opt = plain.clone().print_generic(random.one_in(3)).print_locations(random.one_in(3));
    for pass in ["amdgpu-emulate-atomics", "convert-amdgpu-to-rocdl"] {
        if random.one_in(3) {
            opt = opt.pass(pass, &format!("chipset={}", random.pick(&CHIPS))).unwrap();
        }
    }
    let printed = opt.run("damaged.mlir", text);
    let translated = plain.translate(text);
    for diagnostic in printed.diagnostics.iter().chain(&translated.diagnostics) {
        assert_can_be_shown(diagnostic, text);
    }
    if let Ok(printed) = printed.into_result() {
        plain.run("printed.mlir", &printed).into_result().expect("what is printed can be read");
    }
}

fn assert_can_be_shown(diagnostic: &Diagnostic, text: &str) {
    assert!(diagnostic.span.clone().is_none_or(|span| text.get(span).is_some()));
    let shown = diagnostic.render("damaged.mlir", text, Style::Plain);
    assert!(shown.len() < 3000, "{shown}");
}

fn try_everything(text: &str, random: &mut Random) -> usize {
    if random.one_in(3) || text.contains("llvm.func") {
        print_and_translate(text, random);
    }
    match wavelift_mlir::read_device_code(text) {
        Ok(ir) => compile_functions(&ir, random),
        Err(error) => text.get(error.span.range()).map(|_| 0).expect("the span lies in the text"),
    }
}

fn mlir_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| mlir_files(entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().is_some_and(|it| it == "mlir").then_some(path).into_iter().collect()
        }
    }
}

/// Every MLIR file of the repository that is not very long, in both forms.
fn originals() -> Vec<String> {
    let mut paths =
        ["corpus", "crates", "examples"].map(|it| mlir_files(workspace_root().join(it))).concat();
    paths.sort();
    // These have an example of every syntax, so they are chosen more often.
    let syntax = mlir_files(workspace_root().join("crates/mlir/tests/inputs"));
    paths.extend(paths.clone().into_iter().filter(|path| syntax.contains(path)).cycle().take(48));
    let texts =
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).chain(crate::shapes::sources());
    let generic = Opt::new().allow_unregistered_dialects(true).print_generic(true);
    let forms = |text: String| [generic.run("", &text).into_result().ok(), Some(text)];
    texts.flat_map(forms).flatten().filter(|text| text.len() < LONGEST_ORIGINAL).collect()
}

#[test]
fn damaged_text_never_panics() {
    let (originals, rounds) = (originals(), range_from("WAVELIFT_FUZZ_ROUNDS", 0..6000));
    let (their_originals, their_rounds) = (originals.clone(), rounds.clone());
    let (sender, outcomes) = mpsc::channel();
    // This thread is left behind if it hangs.
    let work = move || {
        their_rounds.map(Random).try_for_each(|mut random| {
            let text = damaged(&their_originals, &mut random);
            sender.send(catch_unwind(move || try_everything(&text, &mut random)).ok())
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
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{round}.mlir"));
        fs::write(&path, damaged(&originals, &mut Random(round))).unwrap();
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
