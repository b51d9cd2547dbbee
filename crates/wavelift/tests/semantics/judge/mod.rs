//! LLVM as a judge: its wait and hazard passes must find nothing to add to our final code.

mod gaps;
mod mir;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use wavelift::{Atomics, Compiler};
use wavelift_isa::{CombinedWait, DepCounter, Depctr, Waitcnt};
use wavelift_runtime::Case;
use wavelift_target::{Chip, Feature};
use wavelift_testkit::{LlvmMc, Tool, corpus, corpus_group, joined};
use wavelift_testkit::{front_end_builds, heavy_kernels, temp_dir};

use crate::engine::{programs, report};
use crate::packed::{dot_module, dots, recode_module, recodes};
use crate::products::{tile, variants, whole_module};
use crate::random::{generator, register_limit};

const PASSES: &str = "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";
const PROGRAMS_IN_A_MODULE: usize = 50;

/// An instruction that does something, and the waits and nops before it. The passes merge and
/// reorder those, so only their sum is compared.
#[derive(Default)]
struct Step {
    opcode: String,
    line: String,
    wait_states: i32,
    counts: BTreeMap<&'static str, i32>,
}

impl Step {
    /// Takes in `opcode`, if it is a wait or a nop.
    fn absorb(&mut self, opcode: &str, imm: i32, chip: &Chip) -> bool {
        let CombinedWait { memory, ds } = CombinedWait::unpack(imm);
        let counts = match opcode.trim_end_matches("_soft") {
            "S_WAITCNT" => {
                let ([given, none], name) = (
                    [Waitcnt::unpack(imm, chip.encoding), Waitcnt::none(chip.encoding)],
                    ["load", "export", "ds"],
                );
                let counts = name.into_iter().zip([
                    (given.vm, none.vm),
                    (given.exp, none.exp),
                    (given.lgkm, none.lgkm),
                ]);
                counts
                    .filter(|(_, (given, none))| given != none)
                    .map(|(name, (given, _))| (name, given.into()))
                    .collect()
            }
            "S_WAITCNT_DEPCTR" => {
                let names =
                    ["hold_cnt", "sa_sdst", "va_vdst", "va_sdst", "va_ssrc", "va_vcc", "vm_vsrc"];
                let counts = names
                    .into_iter()
                    .zip(DepCounter::ALL)
                    .map(|(name, counter)| (name, counter, Depctr::unpack(imm).get(counter)));
                counts
                    .filter(|&(_, counter, count)| count != counter.max())
                    .map(|(name, _, count)| (name, count.into()))
                    .collect()
            }
            "S_WAIT_LOADCNT" => vec![("load", imm)],
            "S_WAITCNT_VSCNT" | "S_WAIT_STORECNT" => vec![("store", imm)],
            "S_WAIT_DSCNT" => vec![("ds", imm)],
            "S_WAIT_KMCNT" => vec![("km", imm)],
            "S_WAIT_LOADCNT_DSCNT" => vec![("load", memory.into()), ("ds", ds.into())],
            "S_WAIT_STORECNT_DSCNT" => vec![("store", memory.into()), ("ds", ds.into())],
            "S_NOP" => Vec::new(),
            _ => return false,
        };
        self.wait_states += if opcode == "S_NOP" { imm + 1 } else { 0 };
        for (name, count) in counts {
            let least = self.counts.entry(name).or_insert(count);
            *least = count.min(*least);
        }
        true
    }

    /// What `theirs` has before this instruction and we do not.
    fn lacks(&self, theirs: &Step) -> Option<String> {
        if self.opcode != theirs.opcode {
            return Some(format!("`{}`", theirs.line));
        }
        let stricter = theirs
            .counts
            .iter()
            .find(|&(name, count)| self.counts.get(name).is_none_or(|ours| ours > count));
        let wait = stricter.map(|(name, count)| format!("a wait for {name}({count})"));
        wait.or_else(|| {
            (theirs.wait_states > self.wait_states)
                .then(|| format!("{} wait states", theirs.wait_states - self.wait_states))
        })
    }
}

fn label(line: &str) -> Option<&str> {
    line.strip_suffix(':').filter(|name| name.starts_with("bb."))
}

/// The blocks that a later branch leads back to.
fn loop_headers<'a>(lines: &[&'a str]) -> HashSet<&'a str> {
    let mut passed = HashSet::new();
    let backward = |line: &&'a str| {
        passed.extend(label(line));
        let (_, target) = line.split_once(" %").filter(|_| line.contains("BRANCH"))?;
        passed.get(target.split(',').next()?).copied()
    };
    lines.iter().filter_map(backward).collect()
}

/// The steps of each function in a module's text.
fn steps(module: &str, chip: &Chip) -> Vec<(String, Vec<Step>)> {
    let function = |text: &str| {
        let name = text.split_whitespace().next().unwrap().to_owned();
        let (mut steps, mut step) = (Vec::new(), Step::default());
        let lines: Vec<_> = text.split_once("\nbody:").unwrap().1.lines().map(str::trim).collect();
        let headers = loop_headers(&lines);
        for line in lines {
            // LLVM moves a wait out of a loop if it can, although the one inside is enough.
            let entered = label(line).or_else(|| line.strip_prefix("S_BRANCH %"));
            if entered.is_some_and(|block| headers.contains(block)) {
                step.counts.retain(|&name, _| name != "load" && name != "ds");
            }
            let mut words =
                line.split([' ', ',']).skip_while(|word| !word.starts_with(char::is_uppercase));
            let Some(opcode) = words.next() else { continue };
            let imm = words.find_map(|word| word.parse().ok()).unwrap_or(0);
            // Releasing the vector registers before the end, with its nop, only saves time.
            if opcode == "S_SENDMSG" && imm == 3 {
                step = Step::default();
            } else if !step.absorb(opcode, imm, chip) {
                steps.push(Step {
                    opcode: opcode.into(),
                    line: line.into(),
                    ..std::mem::take(&mut step)
                });
            }
        }
        (name, steps)
    };
    module.split("\nname:").skip(1).map(function).collect()
}

/// `module` after LLVM's passes.
fn judged(module: &str, chip: &Chip, llc: &Tool) -> String {
    let cpu = format!("-mcpu={}", chip.name);
    llc.stdout(["-x=mir", "-mtriple=amdgcn-amd-amdhsa", &cpu, PASSES, "-o", "-"], module)
}

/// What LLVM adds to `module`: the first thing in each function.
fn additions(module: &str, chip: &Chip, llc: &Tool) -> Vec<String> {
    let (ours, theirs) = (steps(module, chip), steps(&judged(module, chip, llc), chip));
    assert!(!ours.is_empty() && ours.len() == theirs.len());
    let first = |((name, ours), (_, theirs)): (&(String, Vec<Step>), &(String, Vec<Step>))| {
        let (index, lack) = ours
            .iter()
            .zip(theirs)
            .enumerate()
            .find_map(|(index, (ours, theirs))| Some((index, ours.lacks(theirs)?)))?;
        Some(format!(
            "{name} on {}: LLVM adds {lack} before instruction {index}, `{}`",
            chip.name, ours[index].line
        ))
    };
    ours.iter().zip(&theirs).filter_map(first).collect()
}

fn judge(name: &str) {
    let (Some(mc), Some(llc)) = (LlvmMc::find(name), Tool::llvm("llc")) else { return };
    let chip = Chip::by_name(name).unwrap();
    let compile = |source: &str, atomics| {
        Compiler::new(name.parse().unwrap())
            .atomics(atomics)
            .compile(source)
            .unwrap()
            .into_code_object()
    };
    let source = joined(&corpus(), 1);
    let corpus = [Atomics::Device, Atomics::Relaxed]
        .map(|atomics| (format!("{atomics:?}_").to_lowercase(), compile(&source, atomics)));
    let mut failures = additions(&mir::module(&corpus, chip, &mc), chip, &llc);

    let mut packed =
        vec![("dot_".to_owned(), compile(&dot_module(&dots(), false), Atomics::Device))];
    if chip.has(Feature::Float8) {
        let source = recode_module(&recodes(name), false);
        packed.push(("recode_".to_owned(), compile(&source, Atomics::Device)));
    }
    failures.extend(additions(&mir::module(&packed, chip, &mc), chip, &llc));

    if !variants(name).is_empty() {
        let shapes =
            ("shape_".to_owned(), compile(&whole_module(&variants(name)), Atomics::Device));
        let mut objects = vec![shapes];
        if chip.has(Feature::Mfma) {
            objects
                .extend([5, 6].map(|n| (format!("side_{n}_"), compile(&tile(n), Atomics::Device))));
        }
        for kernel in corpus_group("frontend") {
            let chips = Case::read(&kernel.case()).unwrap().chips;
            if chips.iter().any(|chip| chip == name) {
                objects.push((String::new(), compile(&kernel.text(), Atomics::Device)));
            }
        }
        failures.extend(additions(&mir::module(&objects, chip, &mc), chip, &llc));
    }

    for numbers in programs(0..20).collect::<Vec<_>>().chunks(PROGRAMS_IN_A_MODULE) {
        let program = |&number: &u64| {
            let atomics = [Atomics::Device, Atomics::Relaxed, Atomics::System][number as usize % 3];
            let compiler = Compiler::new(name.parse().unwrap()).atomics(atomics);
            let limit = register_limit(number);
            let compiler = limit.into_iter().fold(compiler, Compiler::register_limit);
            let compiled = compiler.compile(&generator::program(number, chip).0).unwrap();
            (format!("program_{number}_"), compiled.into_code_object())
        };
        let objects: Vec<_> = numbers.iter().map(program).collect();
        failures.extend(additions(&mir::module(&objects, chip, &mc), chip, &llc));
    }
    report(&failures);
}

/// Judges sources, each with a name and its chip.
fn judge_all(sources: &[(String, String, String)]) {
    let mut failures = Vec::new();
    for name in sources.iter().map(|it| it.1.as_str()).collect::<HashSet<_>>() {
        let (Some(mc), Some(llc)) = (LlvmMc::find(name), Tool::llvm("llc")) else { return };
        let (chip, compiler) = (Chip::by_name(name).unwrap(), Compiler::new(name.parse().unwrap()));
        let compile = |(name, _, source): &(String, String, String)| {
            Some((format!("{name}_"), compiler.compile(source).ok()?.into_code_object()))
        };
        let objects: Vec<_> =
            sources.iter().filter(|it| it.1 == name).filter_map(compile).collect();
        failures.extend(additions(&mir::module(&objects, chip, &mc), chip, &llc));
    }
    report(&failures);
}

#[test]
fn heavy() {
    let dir = temp_dir();
    let Some(kernels) = heavy_kernels(dir.path()) else { return };
    let mut sources = Vec::new();
    for kernel in kernels {
        let chips = Case::read(&kernel.case()).unwrap().chips;
        sources.extend(chips.into_iter().map(|chip| (kernel.name.clone(), chip, kernel.text())));
    }
    assert!(sources.len() > 20);
    judge_all(&sources);
}

#[test]
fn front_ends() {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("front-ends");
    let Some(builds) = front_end_builds("", &cache) else { return };
    let source = |build: wavelift_testkit::FrontEndBuild| {
        let text = fs::read_to_string(build.dir.join("kernel.ll")).unwrap();
        (format!("{}_{}", build.front, build.name), build.chip, text)
    };
    judge_all(&builds.into_iter().map(source).collect::<Vec<_>>());
}

/// The judge must be able to object: each kind of wait is taken out of code that has passed.
#[test]
fn it_restores_what_is_removed() {
    let softmax = corpus().into_iter().find(|kernel| kernel.name == "softmax").unwrap();
    for (name, opcode) in [
        ("gfx942", "S_NOP"),
        ("gfx942", "S_WAITCNT "),
        ("gfx1100", "S_WAITCNT_DEPCTR"),
        ("gfx1200", "S_WAITCNT_DEPCTR"),
        ("gfx1200", "S_WAIT_KMCNT"),
    ] {
        let (Some(mc), Some(llc)) = (LlvmMc::find(name), Tool::llvm("llc")) else { return };
        let chip = Chip::by_name(name).unwrap();
        let compiled = Compiler::new(name.parse().unwrap()).compile(&softmax.text()).unwrap();
        let module = mir::module(&[(String::new(), compiled.into_code_object())], chip, &mc);
        let without: String =
            module.split_inclusive('\n').filter(|line| !line.contains(opcode)).collect();
        assert_eq!(additions(&without, chip, &llc).len(), 1, "{opcode} on {name}");
    }
}

#[test]
fn it_restores_the_nops_after_every_product() {
    for name in ["gfx908", "gfx90a", "gfx950"] {
        let (Some(mc), Some(llc)) = (LlvmMc::find(name), Tool::llvm("llc")) else { return };
        let (chip, variants) = (Chip::by_name(name).unwrap(), variants(name));
        let compiled = Compiler::new(name.parse().unwrap()).compile(&whole_module(&variants));
        let module =
            mir::module(&[(String::new(), compiled.unwrap().into_code_object())], chip, &mc);
        let lines: Vec<_> = module.split_inclusive('\n').collect();
        let follows_product =
            |at: usize| lines[at].contains("S_NOP") && lines[at - 1].contains("MFMA");
        let without: String =
            (0..lines.len()).filter(|&at| !follows_product(at)).map(|at| lines[at]).collect();
        assert_eq!(additions(&without, chip, &llc).len(), variants.len(), "{name}");
    }
}

macro_rules! on_chips {
    ($($chip:ident)*) => {$(
        #[test]
        fn $chip() {
            judge(stringify!($chip));
        }
    )*};
}

on_chips!(gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200);
