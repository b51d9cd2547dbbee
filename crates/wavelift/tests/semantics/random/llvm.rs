//! LLVM's back end as a third witness: `--emit llvm`, through `llc`, on the simulator.

use std::fs;

use wavelift_runtime::{Case, Simulator};
use wavelift_target::Chip;
use wavelift_testkit::{Tool, temp_dir};

use super::{generator, shrunk, with_reference};
use crate::engine::{Engine, one_chip, programs, report};

const IN_A_MODULE: usize = 20;
/// `llc` is slow, so it gets only the programs of up to so many bytes.
const LONGEST: usize = 30_000;

struct Llvm {
    chip: &'static Chip,
    llc: Tool,
    lld: Tool,
}

impl Llvm {
    fn find(chip: &'static Chip) -> Option<Llvm> {
        let version = if matches!(chip.name, "gfx940" | "gfx941") { 19 } else { 22 };
        Some(Llvm { chip, llc: Tool::llvm_version("llc", version)?, lld: Tool::llvm("ld.lld")? })
    }

    /// The code object of some programs, in which program N is `kN`.
    fn build(&self, sources: &[(u64, &str)]) -> Result<Vec<u8>, String> {
        let renamed = |(n, source): &(u64, &str)| {
            source.replace("@m ", &format!("@m{n} ")).replace("@k(", &format!("@k{n}("))
        };
        let (module, dir): (String, _) = (sources.iter().map(renamed).collect(), temp_dir());
        let ir = wavelift::Compiler::new(self.chip.name.parse().unwrap()).llvm_ir(&module).unwrap();
        let [object, linked] =
            ["k.o", "k.hsaco"].map(|name| dir.path().join(name).display().to_string());
        let cpu = format!("-mcpu={}", self.chip.name);
        let output = self.llc.output([&cpu, "-filetype=obj", "-o", &object], ir);
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            return Err(format!("llc {cpu}: {}", messages.lines().next().unwrap_or_default()));
        }
        self.lld.stdout(["-shared", &object, "-o", &linked], "");
        Ok(fs::read(linked).unwrap())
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

    /// For each of some programs, how the three witnesses disagree, if they do.
    fn check(&self, numbers: &[u64]) -> Vec<Option<String>> {
        let mut programs: Vec<_> =
            numbers.iter().map(|&number| (number, generator::program(number, self.chip))).collect();
        programs.retain(|(_, (source, _))| source.len() <= LONGEST);
        let sources: Vec<(u64, &str)> =
            programs.iter().map(|(number, (source, _))| (*number, &**source)).collect();
        let together = (!sources.is_empty()).then(|| self.build(&sources).ok()).flatten();
        let check = |&(number, (ref source, ref case)): &(u64, (String, Case))| {
            let alone = |source: &str, case: &Case| match self.build(&[(number, source)]) {
                Ok(code_object) => self.failure(&code_object, number, case),
                Err(error) => Some(error),
            };
            let case = with_reference(source, case, self.chip.wave_size).unwrap();
            let theirs = match &together {
                Some(code_object) => self.failure(code_object, number, &case),
                None => alone(source, &case),
            };
            match theirs {
                Some(failure) => Some(shrunk(number, self.chip, failure, alone)),
                None => Engine::Simulator(self.chip).failure(source, &case),
            }
        };
        programs.iter().map(check).collect()
    }
}

#[test]
fn llvm_agrees() {
    let (numbers, mut outcomes): (Vec<u64>, _) = (programs(0..40).collect(), Vec::new());
    for batch in numbers.chunks(IN_A_MODULE) {
        for chip in one_chip(batch[0] as usize / IN_A_MODULE) {
            let Some(llvm) = Llvm::find(chip) else { return };
            outcomes.extend(llvm.check(batch));
        }
    }
    println!("{} programs agreed", outcomes.iter().filter(|outcome| outcome.is_none()).count());
    report(&outcomes.into_iter().flatten().collect::<Vec<_>>());
}
