//! `printf` and failed assertions: what is printed, by every route and on every kind of device.

use std::fs;
use std::path::Path;

use wavelift::opencl;
use wavelift_runtime::{Argument, Array, Case, Element, Error, Printed, Simulator};
use wavelift_testkit::{LlvmMc, Tool, front_end_builds, temp_dir};

use crate::command_line::wavelift;
use crate::emit_llvm::link;
use crate::opencl::Driver;
use crate::{MAIN_CHIPS, compiler};

/// The first line has what could end a literal of C, and more arguments than two packets hold.
const FORMATS: &str = r#"gpu.module @m { gpu.func @k(%i: i32) kernel {
  %n = arith.constant -5 : i32
  %b = arith.constant -2 : i8
  %l = arith.constant -81985529216486895 : i64
  %f = arith.sitofp %i : i32 to f32
  %h = arith.constant 0.375 : f16
  %d = arith.constant 1.0e-7 : f64
  %c = arith.constant 65 : i32
  %x = gpu.block_dim x
  gpu.printf "\"); ??/ \\n 100%% %d|%5u|%-4x|%hhd|%d|%ld|%#llx|%c|%.2f|%e|%g|%+08.3f|%*d|%lu\n",
    %n, %i, %i, %b, %b, %l, %l, %c, %f, %h, %d, %f, %n, %i, %x
    : i32, i32, i32, i8, i8, i64, i64, i32, f32, f16, f64, f32, i32, i32, index
  gpu.printf "plain\n"
  gpu.return } }"#;

/// What C prints for those, where `%i` is 26. As in upstream's lowering, an `i8` has zeros above it.
const FORMATTED: &str = "\"); ??/ \\n 100% -5|   26|1a  |-2|254|-81985529216486895|\
    0xfedcba9876543211|A|26.00|3.750000e-01|1e-07|+026.000|26   |1\nplain\n";

fn one_thread() -> Case {
    Case::new("k", [1; 3], [1; 3]).scalar(Element::I32, 26)
}

/// What is printed, and whether the launch is aborted.
fn run(code_object: &[u8], case: &Case) -> (Printed, bool) {
    match case.run(&mut Simulator::new(), code_object) {
        Ok(verdict) => (verdict.stats.unwrap().printed, false),
        Err(Error::Fault(fault)) if fault.to_string().contains("stopped itself") => {
            (fault.printed().clone(), true)
        }
        Err(error) => panic!("{error}"),
    }
}

fn output(code_object: &[u8], case: &Case) -> String {
    String::from_utf8(run(code_object, case).0.output).unwrap()
}

fn checked(source: &str, chip: &str) -> Vec<u8> {
    let code_object = compiler(chip).compile(source).unwrap().into_code_object();
    assert_eq!(wavelift::check(&code_object).unwrap(), [], "{chip}");
    code_object
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
fn each_conversion_prints_as_in_c() {
    for chip in MAIN_CHIPS {
        assert_eq!(output(&checked(FORMATS, chip), &one_thread()), FORMATTED, "{chip}");
    }
}

#[test]
fn llvm_builds_prints_from_our_assembly_and_our_ir() {
    for chip in ["gfx942", "gfx1201"] {
        let (Some(mc), compiler) = (LlvmMc::find(chip), compiler(chip)) else { return };
        let ir = compiler.llvm_ir(FORMATS).unwrap();
        let assembled = mc.link(&compiler.compile(FORMATS).unwrap().assembly());
        for built in assembled.into_iter().chain(link(&ir, chip)).chain([checked(&ir, chip)]) {
            assert_eq!(output(&built, &one_thread()), FORMATTED, "{chip}");
        }
    }
}

#[test]
fn upstream_may_lower_a_print_for_either_runtime() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let source = r#"gpu.module @m { gpu.func @k(%i: i32) kernel {
        %d = arith.sitofp %i : i32 to f64
        gpu.printf "%d is %.1f, and this text needs more than one packet to be sent\n", %i, %d : i32, f64
        gpu.return } }"#;
    for runtime in ["HIP", "OpenCL"] {
        let pass = format!("-convert-gpu-to-rocdl=chipset=gfx942 runtime={runtime}");
        let printed = output(&checked(&opt.stdout([pass], source), "gfx942"), &one_thread());
        assert_eq!(printed, "26 is 26.0, and this text needs more than one packet to be sent\n");
    }
}

/// Thread `t` prints `t % 3` lines, and then stores a sum that has lived across them.
const DIVERGENT: &str = r#"gpu.module @m { gpu.func @k(%out: memref<400xi64>) kernel {
  %t = gpu.global_id x
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %lines = arith.remui %t, %three : index
  %sum = scf.for %i = %zero to %lines step %one iter_args(%so_far = %t) -> index {
    gpu.printf "thread %u, line %u\n", %t, %i : index, index
    %more = arith.addi %so_far, %t : index
    scf.yield %more : index
  }
  %wide = arith.index_cast %sum : index to i64
  memref.store %wide, %out[%t] : memref<400xi64>
  gpu.return } }"#;

fn divergent_lines() -> String {
    let lines = |t| (0..t % 3).map(move |i| format!("thread {t}, line {i}\n"));
    (0..400).flat_map(lines).collect()
}

#[test]
fn each_thread_that_reaches_a_print_prints_once() {
    let sums = Array::from_bits(Element::I64, (0..400).map(|t| t * (1 + t % 3)));
    let zeros = Array::from_bits(Element::I64, [0; 400]);
    let case = Case::new("k", [4, 1, 1], [100, 1, 1]).checked(zeros, sums);
    for (seed, chip) in (0..).zip(MAIN_CHIPS) {
        let squeezed = compiler(chip).register_limit(0).compile(DIVERGENT).unwrap();
        for code_object in [&checked(DIVERGENT, chip), squeezed.code_object()] {
            let verdict = case.run(&mut Simulator::new().seed(seed), code_object).unwrap();
            assert!(verdict.passed(), "{chip}: {verdict}");
            let printed = String::from_utf8(verdict.stats.unwrap().printed.output).unwrap();
            assert_eq!(sorted_lines(&printed), sorted_lines(&divergent_lines()), "{chip}");
        }
    }
}

/// The paths of a kernel and of its case.
fn files(dir: &Path, source: &str, threads: u32, args: &str) -> [String; 2] {
    let case = format!(r#"{{"kernel": "k", "grid": [1], "block": [{threads}], "args": [{args}]}}"#);
    [("kernel.txt", source), ("case.json", &case)].map(|(name, text)| {
        fs::write(dir.join(name), text).unwrap();
        dir.join(name).display().to_string()
    })
}

const TWENTY_SIX: &str = r#"{"scalar": 26, "type": "i32"}"#;

#[test]
fn run_prints_before_its_verdict() {
    let dir = temp_dir();
    let [kernel, case] = files(dir.path(), FORMATS, 1, TWENTY_SIX);
    let output = wavelift(&["run", &kernel, "--case", &case]).succeeds();
    assert_eq!(output.stdout, format!("{FORMATTED}k: ran; the case expects nothing\n"));
    assert_eq!(output.stderr, "");
}

#[test]
fn a_failed_assertion_gives_its_message_and_its_place() {
    let source = r#"gpu.module @m { gpu.func @k(%limit: i32) kernel {
        %t = gpu.thread_id x
        %i = arith.index_cast %t : index to i32
        %holds = arith.cmpi ult, %i, %limit : i32
        cf.assert %holds, "100% of %s and %n" LOCATION
        gpu.return } }"#;
    let line = ": `k`, block [0, 0, 0], thread [26, 0, 0]: assertion failed: 100% of %s and %n";
    let case = |threads| Case::new("k", [1; 3], [threads, 1, 1]).scalar(Element::I32, 26);
    for chip in MAIN_CHIPS {
        let code_object = checked(&source.replace("LOCATION", ""), chip);
        assert_eq!(run(&code_object, &case(26)), (Printed::default(), false));
        let errors = format!("line 5{line}\n").into_bytes();
        assert_eq!(run(&code_object, &case(27)), (Printed { output: Vec::new(), errors }, true));
    }
    let (dir, located) = (temp_dir(), source.replace("LOCATION", r#"loc("x"("a%d.py":7:3))"#));
    let [kernel, case] = files(dir.path(), &located, 27, TWENTY_SIX);
    wavelift(&["run", &kernel, "--case", &case]).fails(1, &format!("a%d.py:7:3{line}"));
}

#[test]
fn a_format_that_is_more_than_data_is_refused() {
    for (format, cause) in [
        ("%n", "`%n` in its format, which wavelift does not print"),
        ("%1$d", "which wavelift does not print"),
        ("%d %", "which wavelift does not print"),
        ("%s", "is not a constant string"),
        ("%f", "does not suit its argument"),
        ("%d %d", "no argument for it"),
        ("%99999999999d", "width or precision is wrong"),
        (&"x".repeat(5000), "more than 4095 bytes"),
    ] {
        let source = format!(
            "gpu.module @m {{ gpu.func @k(%i: i32) kernel {{\n\
             gpu.printf \"{format}\", %i : i32\ngpu.return }} }}"
        );
        let for_opencl = opencl::Compiler::new().compile(&source, opencl::Format::OpenClC).err();
        for error in [compiler("gfx942").compile(&source).err(), for_opencl].map(Option::unwrap) {
            let diagnostic = &error.diagnostics()[0];
            assert!(diagnostic.message.contains(cause), "{error}");
            assert_eq!(diagnostic.line_column(&source).unwrap().0, 2);
        }
    }
}

#[test]
fn each_opencl_driver_prints_the_same() {
    let dir = temp_dir();
    let [kernel, case] = files(dir.path(), FORMATS, 1, TWENTY_SIX);
    for driver in [Driver::Pocl3, Driver::Pocl7, Driver::Intel] {
        let Some(mut command) = driver.command(env!("CARGO_BIN_EXE_wavelift")) else { continue };
        let output = command.args(["run", &kernel, "--case", &case, "--device=opencl"]).output();
        let [stdout, stderr] = output.map(|it| [it.stdout, it.stderr]).unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(stdout.contains(FORMATTED), "{driver:?}: {stdout}{stderr}");
    }
    let Some(validator) = Tool::on_path("spirv-val") else { return };
    let module = opencl::Compiler::new().compile(FORMATS, opencl::Format::SpirV).unwrap();
    assert_eq!(validator.stdout(["--target-env", "opencl1.2", "-"], module.bytes()), "");
}

#[test]
fn clang_may_print_in_each_of_its_ways() {
    let Some(clang) = Tool::llvm("clang") else { return };
    let hip = r#"extern "C" __attribute__((device)) int printf(const char *, ...);
        extern "C" __attribute__((global)) void k(int i) {
          char own[] = "a string in private memory, too long for one packet of a hostcall";
          own[i] = '_';
          printf("%s: %5.1f %-3s|%lld\n", own, i / 4.0f, i > 9 ? "x" : "yy", -1ll << 40);
        }"#;
    let of_hip = "a string in private memory_ too long for one packet of a hostcall:   6.5 x  |-1099511627776\n";
    let opencl = r#"typedef int int4 __attribute__((ext_vector_type(4)));
        kernel void k(int i) { printf("%s: %5.1f %v4hld\n", "a:b", i / 4.0f, (int4)(i, 1, -2, 3)); }"#;
    let as_hip = "-xhip --cuda-device-only --offload-arch=gfx942 -nogpuinc";
    for (source, language, expected) in [
        (hip, as_hip, of_hip),
        (hip, &format!("{as_hip} -mprintf-kind=buffered"), of_hip),
        (
            opencl,
            "-xcl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu=gfx942",
            "a:b:   6.5 26,1,-2,3\n",
        ),
    ] {
        for level in ["-O0", "-O2"] {
            let flags =
                language.split(' ').chain([level, "-nogpulib", "-S", "-emit-llvm", "-o-", "-"]);
            let code_object = checked(&clang.stdout(flags, source), "gfx942");
            assert_eq!(output(&code_object, &one_thread()), expected, "{language} {level}");
        }
    }
}

/// A front end's program prints a line with `text` in it if element 5 of a buffer is `wrong`. LLVM's
/// code has AMD's own library in it, and so shows that the simulator's host reads what AMD's does.
fn assert_prints_as_llvms_code(program: &str, buffer: usize, wrong: &[u8], text: &str) {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join(program.replace('/', "-"));
    for build in front_end_builds(program, &cache).into_iter().flatten() {
        let mut case = Case::read(&build.dir.join("case.json")).unwrap();
        let Argument::Buffer(array) = &mut case.launch.args[buffer] else { panic!("no buffer") };
        array.bytes_mut()[5 * wrong.len()..][..wrong.len()].copy_from_slice(wrong);
        let source = fs::read_to_string(build.dir.join("kernel.ll")).unwrap();
        let both = [checked(&source, &build.chip), fs::read(build.dir.join("llvm.hsaco")).unwrap()];
        let [ours, llvms] = both.map(|code_object| {
            let (Printed { output, errors }, is_aborted) = run(&code_object, &case);
            (
                [output, errors].map(|it| sorted_lines(&String::from_utf8_lossy(&it)).join("\n")),
                is_aborted,
            )
        });
        assert_eq!(ours, llvms, "{program} on {}", build.chip);
        assert!(ours.0.concat().contains(text), "{ours:?}");
    }
}

#[test]
fn front_ends_print_what_llvms_code_does() {
    let (negative, nan) = ((-3f32).to_le_bytes(), f32::NAN.to_le_bytes());
    assert_prints_as_llvms_code("clang/print", 0, &negative, "element 5 is -3.000000");
    assert_prints_as_llvms_code("clang/print_hip", 0, &negative, "element 5 is -3.000000");
    assert_prints_as_llvms_code("triton/device_print", 0, &nan, "a block with a NaN: nan");
    assert_prints_as_llvms_code("triton/device_assert", 1, &[0xff; 8], "outside the table");
}
