//! What a program that embeds the library relies on.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::thread;

use wavelift::{Compiled, Compiler, Device, Error, Launch, opencl};
use wavelift_testkit::corpus_group;

use crate::compiler;
use crate::opencl::Driver;

#[test]
fn threads_that_share_a_compiler_get_the_same_bytes() {
    fn is_shared<T: Clone + Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    is_shared::<(Compiler, opencl::Compiler, Compiled, opencl::Module, Error)>();

    let mut sources: Vec<_> = corpus_group("core").iter().map(|kernel| kernel.text()).collect();
    // A kernel that is refused leaves nothing behind in the memory that the next one reuses.
    sources.insert(3, SWAP.replace("kernel", "workgroup(%w: memref<99999xi32, 3>) kernel"));
    let build =
        |compiler: &Compiler, source| compiler.compile(source).map(Compiled::into_code_object);
    let alone: Vec<_> = sources.iter().map(|source| build(&compiler("gfx942"), source)).collect();
    assert_eq!(alone.iter().filter(|built| built.is_err()).count(), 1);

    let (shared, cases) = (&compiler("gfx942"), sources.iter().zip(&alone));
    thread::scope(|scope| {
        for start in 0..4 {
            let cases = cases.clone().cycle().skip(7 * start).take(sources.len());
            scope.spawn(move || {
                cases.for_each(|(source, wanted)| assert!(build(shared, source) == *wanted))
            });
        }
    });
}

/// Each of two threads gets three times the other's element, through both kinds of workgroup memory.
const SWAP: &str = "gpu.module @m { gpu.func @swap(%x: memref<2xi32>, %given: memref<2xi32, 3>) kernel {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %dynamic = memref.view %bytes[%zero][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<2xi32, #gpu.address_space<workgroup>>
    %i = gpu.thread_id x
    %other = arith.xori %i, %one : index
    %own = memref.load %x[%i] : memref<2xi32>
    %twice = arith.addi %own, %own : i32
    memref.store %own, %given[%i] : memref<2xi32, 3>
    memref.store %twice, %dynamic[%i] : memref<2xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %a = memref.load %given[%other] : memref<2xi32, 3>
    %b = memref.load %dynamic[%other] : memref<2xi32, #gpu.address_space<workgroup>>
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %x[%i] : memref<2xi32>
    gpu.return
} }";

fn assert_swaps(run: impl FnOnce(Launch) -> Result<(), Error>) {
    let mut x = [1, 10];
    let launch = Launch::new("swap", [1; 3], [2, 1, 1]).dynamic_lds(8);
    run(launch.buffer(&mut x).workgroup::<i32>(&[2])).unwrap();
    assert_eq!(x, [30, 3]);
}

#[test]
fn a_launch_allocates_workgroup_memory() {
    let device: Device = "sim:gfx1100".parse().unwrap();
    let compiled = Compiler::new(device.target()).compile(SWAP).unwrap();
    assert_swaps(|launch| launch.run(compiled.code_object(), device));
}

#[test]
fn a_launch_runs_on_opencl() {
    Driver::Pocl3.run(&[], |device| {
        let mut program = opencl::Compiler::new().build(SWAP, device).unwrap();
        assert_swaps(|launch| launch.run_opencl(&mut program));
    });
}

/// Each flag that has a list of values on the command line takes the same by name.
#[test]
fn options_have_the_names_and_the_values_of_the_flags() {
    let help = crate::command_line::wavelift(&["compile", "-h"]).succeeds().stdout;
    let mut checked = 0;
    for name in ["atomics", "float-atomics", "fp-contract", "memref-abi", "disable-pass"] {
        let after = help.split_once(&format!("--{name} <")).unwrap().1;
        let values = after.split_once("[possible values:").unwrap().1.split_once(']').unwrap().0;
        for value in values.split(',') {
            compiler("gfx942").option(name, value.trim()).unwrap();
            checked += 1;
        }
    }
    assert!(checked > 19);
    let build = |compiler: Compiler| compiler.compile(SWAP).unwrap().into_code_object();
    let named = compiler("gfx1100").option("conservative", "true").unwrap();
    assert_eq!(build(named), build(compiler("gfx1100").conservative(true)));
    assert_ne!(build(compiler("gfx1100")), build(compiler("gfx1100").conservative(true)));
}
