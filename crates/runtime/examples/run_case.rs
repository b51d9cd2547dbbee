//! Runs a code object on the simulator, without the compiler:
//!
//! ```sh
//! cargo run -p wavelift-runtime --example run_case -- KERNEL.hsaco CASE.json [SEED]
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use wavelift_runtime::{Case, Simulator};

fn run(arguments: &[String]) -> Result<bool, Box<dyn Error>> {
    let (object, case, seed) = match arguments {
        [object, case] => (object, case, 0),
        [object, case, seed] => (object, case, seed.parse()?),
        _ => return Err("usage: run_case KERNEL.hsaco CASE.json [SEED]".into()),
    };
    let verdict =
        Case::read(case.as_ref())?.run(&mut Simulator::new().seed(seed), &fs::read(object)?)?;
    println!("{verdict}\n{:?}", verdict.stats.clone().unwrap_or_default());
    Ok(verdict.passed())
}

fn main() -> ExitCode {
    match run(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}
