//! Our code beside that of LLVM's tuned route: instructions, registers and estimated cycles.

use std::fs;

use wavelift::{Atomics, Case, Compiler, Device, Target};
use wavelift_testkit::{CorpusKernel, LlvmRoute, temp_dir};

const MEASURES: [&str; 4] = ["instructions", "VGPRs", "SGPRs", "estimated cycles"];

/// LLVM's code for each core kernel, from `tools/llvm_route.sh` with `TUNED=1`.
const BASELINE: &str = include_str!("llvm_baseline.tsv");

/// For each of the measures, the geometric mean of ours over LLVM's.
struct Quality {
    chip: String,
    ratios: [f64; 4],
}

type Figures = [Option<u64>; 4];

pub fn compare(group: &str, kernels: &[CorpusKernel], chips: &[&str]) {
    let route = LlvmRoute::find();
    let qualities: Vec<Quality> =
        chips.iter().map(|chip| table(group, kernels, chip, route.as_ref())).collect();
    println!("# {group} kernels: geometric means against LLVM\n");
    println!("{:10}{}", "chip", MEASURES.map(|measure| format!("{measure:>18}")).concat());
    for Quality { chip, ratios } in &qualities {
        println!("{chip:10}{}", ratios.map(|ratio| format!("{ratio:18.2}")).concat());
    }
    println!();
}

fn table(group: &str, kernels: &[CorpusKernel], chip: &str, route: Option<&LlvmRoute>) -> Quality {
    let target: Target = chip.parse().unwrap_or_else(|error| panic!("{error}"));
    let compiler = Compiler::new(target).atomics(Atomics::Relaxed);
    println!("# {chip}: {group} kernels, --atomics=relaxed\n");
    println!("{:20}{}", "", MEASURES.map(|measure| format!("{measure:>24}")).concat());
    println!("{:20}{}  scratch", "kernel", "    ours    LLVM   ratio".repeat(MEASURES.len()));
    let mut logs: [Vec<f64>; 4] = Default::default();
    for kernel in kernels {
        let compiled = compiler.compile(&kernel.text()).unwrap_or_else(|error| panic!("{error}"));
        let stats = &compiled.kernels()[0];
        let cycles = cycles(kernel, compiled.code_object(), target).expect("our code is right");
        let ours = [stats.instructions.into(), stats.vgprs.into(), stats.sgprs.into(), cycles];
        let theirs = llvm_figures(kernel, chip, target, route);
        print!("{:20}", kernel.name);
        for ((ours, theirs), logs) in ours.into_iter().zip(theirs).zip(&mut logs) {
            let Some(theirs) = theirs else {
                print!("{ours:8}{:16}", "");
                continue;
            };
            let ratio = ours as f64 / theirs as f64;
            print!("{ours:8}{theirs:8}{ratio:8.2}");
            logs.push(ratio.ln());
        }
        println!("{:9}", stats.scratch_bytes);
    }
    let ratios = logs.map(|logs| (logs.iter().sum::<f64>() / logs.len() as f64).exp());
    println!("{:20}{}\n", "geometric mean", ratios.map(|ratio| format!("{ratio:24.2}")).concat());
    Quality { chip: chip.into(), ratios }
}

/// The simulator's estimate, if the code gives the right answer.
fn cycles(kernel: &CorpusKernel, code_object: &[u8], target: Target) -> Option<u64> {
    let verdict =
        Case::read(kernel.case()).ok()?.run(code_object, Device::Simulator(target)).ok()?;
    verdict.estimated_cycles().filter(|_| verdict.passed())
}

/// From a fresh build if LLVM is installed, and otherwise from the table.
fn llvm_figures(
    kernel: &CorpusKernel,
    chip: &str,
    target: Target,
    route: Option<&LlvmRoute>,
) -> Figures {
    let Some(route) = route else {
        let mut rows = BASELINE.lines().map(|line| line.split('\t').collect::<Vec<_>>());
        let row = rows.find(|cells| cells[..2] == [&kernel.name, chip]).unwrap_or_default();
        return [2, 4, 5, usize::MAX].map(|column| row.get(column)?.parse().ok());
    };
    let dir = temp_dir();
    let Ok(object) = route.build(&kernel.source(), chip, true, dir.path()) else {
        return [None; 4];
    };
    let text = fs::read_to_string(object.with_extension("s")).expect("the route leaves assembly");
    let field = |name: &str| {
        text.lines().find_map(|line| line.trim().strip_prefix(name)?.trim().parse().ok())
    };
    let code = text.lines().take_while(|line| !line.starts_with(".Lfunc_end"));
    let is_instruction = |line: &&str| {
        line.strip_prefix('\t').is_some_and(|rest| rest.starts_with(char::is_lowercase))
    };
    let cycles = cycles(kernel, &fs::read(object).expect("the route leaves a code object"), target);
    [
        Some(code.filter(is_instruction).count() as u64),
        field(".vgpr_count:"),
        field(".sgpr_count:"),
        cycles,
    ]
}
