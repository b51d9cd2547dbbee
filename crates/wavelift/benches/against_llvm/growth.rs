//! How time and memory grow when an input is ten times as large.

use std::fs;

use wavelift_testkit::temp_dir;

use crate::process::{best_time, milliseconds, peak_memory, wavelift};
use crate::shapes::{llvm, mlir};

const OPERATIONS: [usize; 2] = [10_000, 100_000];
const RUNS: usize = 7;

pub fn report(chip: &str) {
    let dir = temp_dir();
    println!("# {chip}: {} and {} operations\n", OPERATIONS[0], OPERATIONS[1]);
    println!(
        "{:26}{:>9}{:>9}{:>8}{:>9}{:>9}{:>8}",
        "shape", "ms", "ms", "ratio", "MiB", "MiB", "ratio"
    );
    let of_llvm = llvm::SHAPES.map(|shape| ("LLVM", shape));
    for (language, (name, write)) in of_llvm.into_iter().chain(mlir::SHAPES.map(|it| ("MLIR", it)))
    {
        let [small, large] = OPERATIONS.map(|operations| {
            let source = dir.path().join("shape.in");
            fs::write(&source, write(operations)).expect("the directory is writable");
            let mut command = wavelift(&source, chip, 1);
            [milliseconds(best_time(&mut command, RUNS)), peak_memory(&command)]
        });
        let cells =
            [0, 1].map(|i| format!("{:9.1}{:9.1}{:8.1}", small[i], large[i], large[i] / small[i]));
        println!("{language}, {name:20}{}", cells.concat());
    }
    println!();
}
