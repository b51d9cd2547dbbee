//! Programs go out through `--emit llvm`, and must still agree with the interpreter: once `llc` has
//! finished them, and once they have come back in through the reader, with and without `opt -O3`.

use std::fs;
use std::ops::Range;
use std::panic::catch_unwind;

use wavelift::Compiler;
use wavelift_runtime::{Case, Simulator};
use wavelift_target::Chip;
use wavelift_testkit::{Tool, temp_dir};

use super::{generator, shrunk, with_reference};
use crate::engine::{one_chip, programs, report};

/// LLVM's tools take longer to start than to work on a small program.
const IN_A_MODULE: usize = 20;
/// `llc` is slow, so it gets only the programs of up to so many bytes.
const LONGEST_FOR_LLC: usize = 30_000;

/// What makes a code object of LLVM IR.
enum Route {
    Llc { llc: Tool, lld: Tool },
    Reader { opt: Option<Tool> },
}

struct Trip {
    chip: &'static Chip,
    route: Route,
}

fn tool(name: &str, chip: &Chip) -> Option<Tool> {
    Tool::llvm_version(name, if matches!(chip.name, "gfx940" | "gfx941") { 19 } else { 22 })
}

fn run(tool: &Tool, arguments: &[&str], input: &str) -> Result<String, String> {
    let output = tool.output(arguments, input);
    let [printed, messages] =
        [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if output.status.success() {
        return Ok(printed.into());
    }
    Err(format!("{}: {}", tool.path().display(), messages.lines().next().unwrap_or_default()))
}

impl Trip {
    /// The code object of some programs, in which program N is `kN`.
    fn build(&self, sources: &[(u64, &str)]) -> Result<Vec<u8>, String> {
        let renamed = |(n, source): &(u64, &str)| {
            source.replace("@m ", &format!("@m{n} ")).replace("@k(", &format!("@k{n}("))
        };
        let compiler = Compiler::new(self.chip.name.parse().unwrap());
        let mut ir = compiler.llvm_ir(&String::from_iter(sources.iter().map(renamed))).unwrap();
        let cpu = format!("-mcpu={}", self.chip.name);
        match &self.route {
            Route::Llc { llc, lld } => {
                let dir = temp_dir();
                let [object, linked] =
                    ["k.o", "k.hsaco"].map(|name| dir.path().join(name).display().to_string());
                run(llc, &[&cpu, "-filetype=obj", "-o", &object], &ir)?;
                lld.stdout(["-shared", &object, "-o", &linked], "");
                Ok(fs::read(linked).unwrap())
            }
            Route::Reader { opt } => {
                if let Some(opt) = opt {
                    ir = run(opt, &[&cpu, "-O3", "-S"], &ir)?;
                }
                let compiled = catch_unwind(|| compiler.compile(&ir)).map_err(|_| "panicked")?;
                let code_object = compiled.map_err(|error| error.to_string())?.into_code_object();
                let mut findings = wavelift::check(&code_object)
                    .unwrap_or_else(|error| error.diagnostics().to_vec());
                // `opt` hoists a fence out of both arms of a branch. The checker then takes the
                // stores of the first arm for those of the lanes that release in the second.
                let is_of_release = |reason: &String| reason.contains("release`");
                findings
                    .retain(|it| opt.is_none() || !it.reason.as_ref().is_some_and(is_of_release));
                if findings.is_empty() { Ok(code_object) } else { Err(format!("{findings:?}")) }
            }
        }
    }

    /// Why program `number` of a code object fails its case, if it does.
    fn failure(&self, code_object: &[u8], number: u64, case: &Case) -> Option<String> {
        let mut case = case.clone();
        case.launch.kernel = format!("k{number}");
        match case.run(&mut Simulator::new().seed(number), code_object) {
            Ok(verdict) if verdict.passed() => None,
            Ok(verdict) => Some(format!("{}: {verdict}", self.chip.name)),
            Err(error) => Some(format!("{}: {error}", self.chip.name)),
        }
    }

    /// For each of some programs, how it differs from the interpreter, if it does.
    fn check(&self, numbers: &[u64]) -> Vec<Option<String>> {
        let mut programs: Vec<_> =
            numbers.iter().map(|&number| (number, generator::program(number, self.chip))).collect();
        if let Route::Llc { .. } = self.route {
            programs.retain(|(_, (source, _))| source.len() <= LONGEST_FOR_LLC);
        }
        let sources: Vec<(u64, &str)> =
            programs.iter().map(|(number, (source, _))| (*number, &**source)).collect();
        let together = (sources.len() > 1).then(|| self.build(&sources).ok()).flatten();
        let check = |&(number, (ref source, ref case)): &(u64, (String, Case))| {
            let alone = |source: &str, case: &Case| match self.build(&[(number, source)]) {
                Ok(code_object) => self.failure(&code_object, number, case),
                Err(error) => Some(error),
            };
            let case = with_reference(source, case, self.chip.wave_size).unwrap();
            let failure = match &together {
                Some(code_object) => self.failure(code_object, number, &case),
                None => alone(source, &case),
            };
            Some(shrunk(number, self.chip, failure?, alone))
        };
        programs.iter().map(check).collect()
    }
}

/// Programs go in modules of `together`, each for the chip whose turn it is.
fn all_agree(usual: Range<u64>, together: usize, route: impl Fn(&Chip) -> Option<Route>) {
    let (numbers, mut agreed, mut failures): (Vec<u64>, _, _) =
        (programs(usual).collect(), 0, Vec::new());
    for batch in numbers.chunks(together) {
        for chip in one_chip(batch[0] as usize / IN_A_MODULE) {
            let Some(route) = route(chip) else { return };
            let outcomes = Trip { chip, route }.check(batch);
            agreed += outcomes.iter().filter(|outcome| outcome.is_none()).count();
            failures.extend(outcomes.into_iter().flatten());
        }
        if failures.len() >= 4 {
            break;
        }
    }
    println!("{agreed} programs agreed");
    report(&failures);
}

#[test]
fn llvm_agrees() {
    let route =
        |chip: &Chip| Some(Route::Llc { llc: tool("llc", chip)?, lld: Tool::llvm("ld.lld")? });
    all_agree(0..40, IN_A_MODULE, route);
}

#[test]
fn round_trip_plain() {
    all_agree(0..100, 1, |_| Some(Route::Reader { opt: None }));
}

#[test]
fn round_trip_opt() {
    all_agree(0..40, IN_A_MODULE, |chip| Some(Route::Reader { opt: Some(tool("opt", chip)?) }));
}
