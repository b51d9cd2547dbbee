//! Prints the kir of each kernel in a file: `cargo run -p wavelift-kir --example print_kir FILE [32]`.

use std::error::Error;
use std::{env, fs};

use wavelift_kir::{ImportOptions, find_kernels, import};
use wavelift_mlir::Diagnostic;
use wavelift_target::WaveSize;

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("usage: print_kir FILE [LANES]")?;
    let is_narrow = env::args().nth(2).is_some_and(|lanes| lanes == "32");
    let options = ImportOptions::new(if is_narrow { WaveSize::Wave32 } else { WaveSize::Wave64 });
    let source = fs::read_to_string(&path)?;
    let locate =
        |error: Box<Diagnostic>| format!("{path}:{}: {error}", error.span.line_column(&source).0);
    let ir = wavelift_mlir::read_device_code(&source).map_err(locate)?;
    for entry in find_kernels(&ir).map_err(locate)? {
        println!("{}", import(&ir, &entry, &options).map_err(locate)?);
    }
    Ok(())
}
