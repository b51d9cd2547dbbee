//! What `mlir-opt` refuses, the reader refuses too. Valid files get other types and attributes, and
//! both judge each mutant. `WAVELIFT_MUTANTS` is the range of seeds, as `0..20000`.

mod mutate;
mod originals;
mod text;

use std::collections::BTreeMap;
use std::fmt::Write;

use originals::{Originals, in_kernels, printed};
use wavelift_testkit::{Random, Tool};

/// Operations of MLIR 23 and 24, which 22 cannot judge.
const LATER: &str = "arith.convertf arith.flush_denormals arith.maximumnumf arith.minimumnumf \
    arith.subui_extended gpu.ballot llvm.intr.maximumnum llvm.intr.minimumnum llvm.ptrtoaddr rocdl.rsq rocdl.wave.barrier rocdl.wave.id \
    rocdl.asyncmark rocdl.wait.asyncmark rocdl.load.async.to.lds rocdl.global.load.async.lds rocdl.raw.ptr.buffer.load.async.lds";

/// Whole families of those, by how their names start.
const LATER_FAMILIES: &str =
    "amdgpu.dot rocdl.dot4. rocdl.fdot2 rocdl.sdot rocdl.sudot rocdl.swmmac. rocdl.udot";

/// Why `mlir-opt` may refuse what we accept: two parts of its reason, or of the line that it quotes.
#[rustfmt::skip]
const HARMLESS: &[(&str, &str)] = &[
    // Later releases allow integers, any stride for a size of one, and a stream.
    ("'vector.step'", "must be vector of"),
    ("'memref.cast' op", "memref<1x"),
    ("'memref.cast' op", "x1x"),
    ("gpu.launch", "12 vs 11"),
    // A memory space may be given by its number.
    ("'amdgpu.fat_raw_buffer_cast' op", ", 7>"),
    ("'gpu.dynamic_shared_memory' op", "address space must be"),
    // An empty list, written in a way that has no other reading.
    ("array<", "expected integer literal"),
    ("llvm.getelementptr", "expected SSA operand"),
    // An `index` or a signed integer in a struct has its own size.
    ("llvm.", "expected LLVM IR Dialect type"),
    // A hint about a result, which is ignored.
    ("res_attrs", "expected builtin.integer"),
    // The docs give these a meaning for more types.
    ("'amdgpu.raw_buffer_atomic_", "operand #0 must be"),
    // MLIR cannot read the least `index`, which means what it says.
    ("", "constant too large for index"),
];

/// How many files one process of `mlir-opt` judges.
const BATCH: usize = 250;

#[derive(Clone, PartialEq, Debug)]
enum Verdict {
    Accepted,
    /// The reason, and the line that it is about.
    Refused(String),
    Crashed,
}

fn upstream_verdicts(opt: &Tool, files: &[String]) -> Vec<Verdict> {
    let input = files.join("// -----\n");
    let output = opt.output(
        [
            "--split-input-file",
            "--mlir-disable-threading",
            "--disable-symbolication",
            "--mlir-print-op-generic",
            "-",
        ],
        &input,
    );
    if output.status.code().is_none() {
        let halves = files.chunks(files.len().div_ceil(2));
        return match files {
            [_] => vec![Verdict::Crashed],
            _ => halves.flat_map(|half| upstream_verdicts(opt, half)).collect(),
        };
    }
    // Each file has its own part of the output, which is empty if it was refused.
    let (texts, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let marks: Vec<usize> =
        (1..).zip(input.lines()).filter(|it| it.1 == "// -----").map(|it| it.0).collect();
    let mut reasons = vec![None; files.len()];
    for (line, next) in errors.lines().zip(errors.lines().skip(1).chain([""])) {
        if let Some((place, reason)) = line.split_once(": error: ")
            && let Some(Ok(line)) = place.split(':').nth(1).map(str::parse::<usize>)
        {
            let file = marks.partition_point(|&mark| mark < line);
            reasons[file].get_or_insert_with(|| format!("{reason}\n{}", next.trim()));
        }
    }
    let texts: Vec<&str> = texts.split("// -----").collect();
    assert_eq!(texts.len(), files.len(), "{errors:.2000}");
    let verdict = |(text, reason): (&str, Option<String>)| match text.trim().is_empty() {
        true => Verdict::Refused(reason.unwrap_or_default()),
        false => Verdict::Accepted,
    };
    texts.into_iter().zip(reasons).map(verdict).collect()
}

#[test]
fn the_originals_are_valid_and_have_every_operation() {
    let originals: Vec<String> = Originals::collect().all().cloned().collect();
    let generic: String = originals.iter().map(|text| printed(text, true).unwrap()).collect();
    let is_missing = |name: &&String| {
        !generic.contains(&format!("\"{name}\"("))
            && !LATER_FAMILIES.split(' ').any(|start| name.starts_with(start))
            && !LATER.split_whitespace().any(|it| it == *name)
    };
    assert_eq!(in_kernels().iter().filter(is_missing).collect::<Vec<_>>(), [""; 0]);
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let verdicts = originals.iter().zip(upstream_verdicts(&opt, &originals));
    assert_eq!(verdicts.filter(|it| it.1 != Verdict::Accepted).collect::<Vec<_>>(), []);
}

#[test]
fn what_upstream_refuses_is_refused() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let range = std::env::var("WAVELIFT_MUTANTS").unwrap_or("0..3000".into());
    let (start, end) = range.split_once("..").expect("a range such as 0..20000");
    let seeds: Vec<u64> = (start.parse().unwrap()..end.parse().unwrap()).collect();
    let originals = Originals::collect();
    let (mut counts, mut faults, mut stricter) = (BTreeMap::new(), String::new(), String::new());
    for seeds in seeds.chunks(BATCH) {
        let mutant = |&seed: &u64| {
            let mut random = Random::new(Random::new(seed).bits());
            let attempt = |_| mutate::mutate(originals.pick(&mut random), &mut random);
            (0..100).find_map(attempt).expect("most originals have something to change")
        };
        let mutants: Vec<String> = seeds.iter().map(mutant).collect();
        for ((seed, text), theirs) in
            seeds.iter().zip(&mutants).zip(upstream_verdicts(&opt, &mutants))
        {
            let outcome = match (wavelift_mlir::read(text), theirs) {
                (_, Verdict::Crashed) => "mlir-opt crashes",
                (Ok(_), Verdict::Accepted) => "both accept",
                (Err(_), Verdict::Refused(_)) => "both refuse",
                (Err(error), Verdict::Accepted) => {
                    writeln!(stricter, "seed {seed}: {}\n{text}", error.cause).unwrap();
                    "only we refuse"
                }
                (Ok(_), Verdict::Refused(reason)) if is_harmless(&reason) => {
                    "only mlir-opt refuses, harmlessly"
                }
                (Ok(_), Verdict::Refused(reason)) => {
                    writeln!(faults, "seed {seed}: {reason}\n{text}").unwrap();
                    "only mlir-opt refuses"
                }
            };
            *counts.entry(outcome).or_insert(0) += 1;
        }
    }
    println!("Only we refuse:\n{stricter}{counts:#?}");
    assert!(faults.is_empty(), "Only mlir-opt refuses:\n{faults}");
    // Mutants that are all valid, or all invalid, would show nothing.
    assert!(
        ["both accept", "both refuse"].iter().all(|outcome| counts[outcome] > seeds.len() / 10)
    );
}

fn is_harmless(reason: &str) -> bool {
    HARMLESS.iter().any(|(name, part)| reason.contains(name) && reason.contains(part))
}
