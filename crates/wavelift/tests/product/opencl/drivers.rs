//! What would crash a driver ends in right values or an error.

use wavelift::opencl::{Compiler, Device, Format};
use wavelift::{Error, Launch};
use wavelift_testkit::Tool;

use super::support::Driver;

const THREADS: usize = 128;

fn kernel(attributions: &str, body: &str) -> String {
    format!(
        "gpu.module @m {{ gpu.func @k(%a: memref<128xi32>, %n: index) {attributions} kernel
           attributes {{known_block_size = array<i32: 128, 1, 1>}} {{
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %t = gpu.thread_id x
           %below = arith.cmpi ult, %t, %n : index
           {body}
           gpu.return }} }}"
    )
}

/// What the kernel makes of 0, 1, 2 and so on, with 100 for `%n`.
fn run(source: &str, device: Device) -> Result<Vec<i32>, Error> {
    let mut values: Vec<i32> = (0..THREADS as i32).collect();
    let launch = Launch::new("k", [1; 3], [THREADS as u32, 1, 1]).buffer(&mut values).index(100);
    launch.run_opencl(&mut Compiler::new().build(source, device)?).map(|()| values)
}

const SHARED: &str = "workgroup(%l: memref<128xi32, 3>)";
/// Reverses the first `%n` elements.
const REVERSE: &str = "
    %x = memref.load %a[%t] : memref<128xi32>
    memref.store %x, %l[%t] : memref<128xi32, 3>
    gpu.barrier
    %j = affine.apply affine_map<(t)[n] -> (n - 1 - t)>(%t)[%n]
    %y = memref.load %l[%j] : memref<128xi32, 3>
    gpu.barrier
    memref.store %y, %a[%t] : memref<128xi32>";

#[test]
fn a_barrier_that_only_some_threads_reach_gives_the_values_of_a_chip() {
    let in_if = format!("scf.if %below {{ {REVERSE} }}");
    let in_loop = format!(
        "%three = arith.constant 3 : index
         %trips = arith.select %below, %three, %zero : index
         scf.for %i = %zero to %trips step %one {{ {REVERSE} }}"
    );
    let wanted: Vec<i32> = (0..100).rev().chain(100..THREADS as i32).collect();
    for driver in [Driver::Pocl3, Driver::Pocl7, Driver::Intel] {
        driver.run(&[], |device| {
            for body in [&in_if, &in_loop] {
                assert_eq!(run(&kernel(SHARED, body), device).unwrap(), wanted, "{body}");
            }
        });
    }
}

#[test]
fn barriers_in_both_arms_are_refused_only_if_the_thread_decides() {
    let compile = |condition: &str| {
        let body = format!(
            "%flag = memref.load %a[%zero] : memref<128xi32>
             %loaded = arith.trunci %flag : i32 to i1
             %given = arith.cmpi ult, %one, %n : index
             scf.if {condition} {{ {REVERSE} }} else {{ gpu.barrier }}"
        );
        Compiler::new().compile(&kernel(SHARED, &body), Format::OpenClC)
    };
    assert!(compile("%below").unwrap_err().to_string().contains("a barrier in both arms"));
    compile("%loaded").unwrap();
    // What all threads agree on stays a branch.
    assert!(String::from_utf8_lossy(compile("%given").unwrap().bytes()).contains("else"));
}

#[test]
fn the_private_memory_of_a_block_must_fit_the_stack_of_pocl() {
    let source = |words: usize| {
        let ty = format!("memref<{words}xi32, 5>");
        let body = format!(
            "%x = memref.load %a[%t] : memref<128xi32>
             %i = arith.index_cast %x : i32 to index
             %twice = arith.addi %x, %x : i32
             memref.store %twice, %p[%t] : {ty}
             gpu.barrier
             %y = memref.load %p[%i] : {ty}
             memref.store %y, %a[%t] : memref<128xi32>"
        );
        kernel(&format!("private(%p: {ty})"), &body)
    };
    let wanted: Vec<i32> = (0..THREADS as i32).map(|i| 2 * i).collect();
    for driver in [Driver::Pocl3, Driver::Pocl7, Driver::Intel] {
        driver.run(&[], |device| {
            assert_eq!(run(&source(2048), device).unwrap(), wanted);
            // Whether 32 MiB fit depends on the driver, and on the limit of the stack.
            match run(&source(1 << 16), device) {
                Ok(values) => assert_eq!(values, wanted),
                Err(error) => {
                    assert!(error.to_string().contains("a block of 128 threads"), "{error}")
                }
            }
        });
    }
}

#[test]
fn atomics_in_opencl_c_have_the_scope_of_the_device_where_the_language_does() {
    let Some(clang) = Tool::llvm("clang") else { return };
    let source =
        "gpu.module @m { gpu.func @k(%a: memref<i32>, %b: memref<i64>, %x: i32, %y: i64) kernel {
        %0 = memref.atomic_rmw addi %x, %a[] : (i32, memref<i32>) -> i32
        %1 = memref.atomic_rmw muli %x, %a[] : (i32, memref<i32>) -> i32
        %2 = memref.atomic_rmw maxs %y, %b[] : (i64, memref<i64>) -> i64
        %3 = memref.atomic_rmw muli %y, %b[] : (i64, memref<i64>) -> i64
        gpu.return } }";
    let module = Compiler::new().compile(source, Format::OpenClC).unwrap();
    for (language, is_scoped) in [("CL1.2", false), ("CL2.0", true), ("CL3.0", true)] {
        let flags = format!("-target spirv64 -cl-std={language} -x cl -O0 -S -emit-llvm - -o -");
        let text = clang.stdout(flags.split(' '), module.bytes());
        let calls: Vec<&str> =
            text.lines().filter(|it| it.contains("call ") && it.contains("atom")).collect();
        let atomics: Vec<_> = calls.iter().filter(|it| !it.contains("fence")).collect();
        // 2 is `memory_scope_device`, which is the last argument.
        let has_scope = |call: &str| call.contains("_explicit") && call.contains(" 2) #");
        assert!(
            atomics.len() >= 4 && atomics.iter().all(|it| has_scope(it) == is_scoped),
            "{calls:#?}"
        );
    }
}
