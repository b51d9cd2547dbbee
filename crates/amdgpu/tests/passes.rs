//! File tests of the passes: `passes/PASS.mir` has small functions, and `PASS.out` each of them after
//! that pass, with the other optional passes turned off.
//!
//! A function starts with `// CHIP: what it shows`. `CHIP/N` allows it only `N` registers of a kind.

use std::error::Error;
use std::fs;
use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use wavelift_amdgpu::{Backend, Controls, Pass};
use wavelift_kir::Signature;
use wavelift_target::TargetId;
use wavelift_testkit::expect_file;

fn main() {
    let trial = |&pass: &Pass| Trial::test(pass.name(), move || check(pass));
    let mut trials: Vec<Trial> = Pass::ALL.iter().map(trial).collect();
    trials.push(Trial::test("faulty_functions_are_refused", faulty_functions_are_refused));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn after(pass: Pass, text: &str) -> Result<String, Box<dyn Error>> {
    let (setting, _) = text.trim_start_matches("// ").split_once(':').ok_or("it names no chip")?;
    let (chip, limit) = setting.split_once('/').unwrap_or((setting, ""));
    let target: TargetId = chip.parse()?;
    let others = Pass::ALL.iter().filter(|&&other| other != pass);
    let mut controls = others.fold(Controls::default(), |it, &other| it.without(other));
    (controls.print_after, controls.register_limit) = (Some(pass), limit.parse().ok());
    let mut kernel = Signature::new("k", target.chip.wave_size);
    kernel.block_size = Some([256, 1, 1]);
    let mut backend = Backend::new();
    backend.control(controls);
    Ok(backend.transform(text, &kernel, target).map_err(|error| error.cause)?)
}

fn check(pass: Pass) -> Result<(), Failed> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let input = folder.join(pass.name()).with_extension("mir");
    let mut output = Vec::new();
    for text in fs::read_to_string(&input)?.replace("\r\n", "\n").split("\n\n") {
        let title = text.lines().next().unwrap_or_default();
        let listing = after(pass, text).map_err(|error| format!("{title}: {error}"))?;
        if pass < Pass::Allocate {
            let once = after(Pass::Select, &format!("{title}\n{listing}"))?;
            let twice = after(Pass::Select, &format!("{title}\n{once}"))?;
            assert_eq!(once, twice, "the text does not read back");
        }
        output.push(format!("{title}\n{listing}"));
    }
    Ok(expect_file(&input.with_extension("out"), &output.join("\n"))?)
}

fn faulty_functions_are_refused() -> Result<(), Failed> {
    let cases = [
        ("%v1 = v_not_b32 %v9", "reads an unset unit"),
        ("%v1 = copy %v0\n%v1 = copy %v0", "writes a unit again"),
        ("%v1:4 = global_load_b128 %v0\n%v2 = global_load_b32 %v1:4[1:2]", "names no tuple"),
        ("%s1 = s_cselect_b32 1, 0", "does not follow a write of scc"),
        ("s_cmp_eq_u32 0, 0\nif(uniform)", "a region does not end"),
        (
            "s_cmp_eq_u32 0, 0\nif(uniform)\n%v1 = copy %v0\nelse(uniform)\nend_if\n%v2 = copy %v1",
            "reads an unset unit",
        ),
        (
            "s_cmp_eq_u32 0, 0\nif(uniform)\n%v1 = moves %v0\nelse(uniform)\nend_if",
            "has other results than the first arm",
        ),
        ("%v1 = moves %v0\nloop\ns_cmp_eq_u32 0, 0\nexit(uniform)\ncontinue", "leaves a value"),
        ("%v1 = copy %v0\nexec = s_mov_b64 -1", "sets exec too long after a marker"),
        (
            "loop\n%m1:2 = v_cmp_eq_u32 %v0, 0\nexit(divergent) op=s_and_b64 %m1:2\ncontinue\n\
             %v2 = copy %m1:2[0]",
            "reads an unset unit",
        ),
        ("%x1 = copy %v0\n%v2 = v_not_b32 %x1", "computes with memory"),
        ("%v1 = v_nothing %v0", "line 3 is not machine IR"),
    ];
    for (body, cause) in cases {
        let text = format!("// gfx942: a fault\n%v0 = input thread_id(0)\n{body}");
        let error = after(Pass::Select, &text).expect_err(body).to_string();
        assert!(error.contains(cause), "{body}: {error}");
    }
    Ok(())
}
