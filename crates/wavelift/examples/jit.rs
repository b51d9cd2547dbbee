//! A small JIT: writes a kernel for one polynomial, compiles it, and runs it on a matrix.
//!
//! `cargo run --example jit [DEVICE]`, where DEVICE is `sim:CHIP` or `hip`.

use std::error::Error;

use wavelift::{Compiler, Device, HipDevice, Launch};

/// A kernel that replaces each element by the polynomial with these coefficients, the highest first.
fn kernel(coefficients: &[f32]) -> String {
    let step = |(n, coefficient): (usize, &f32)| {
        format!(
            "%c{n} = arith.constant {:#010x} : f32\n%y{} = math.fma %y{n}, %x, %c{n} : f32\n",
            coefficient.to_bits(),
            n + 1
        )
    };
    let steps: String = coefficients.iter().enumerate().map(step).collect();
    format!(
        "gpu.module @jit {{ gpu.func @polynomial(%data: memref<?x?xf32>) kernel {{
           %row = gpu.block_id x
           %column = gpu.thread_id x
           %x = memref.load %data[%row, %column] : memref<?x?xf32>
           %y0 = arith.constant 0.0 : f32
           {steps}memref.store %y{}, %data[%row, %column] : memref<?x?xf32>
           gpu.return
         }} }}",
        coefficients.len()
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = match std::env::args().nth(1).as_deref() {
        Some("hip") => Device::Hip(HipDevice::get(0)?),
        name => name.unwrap_or("sim:gfx942").parse()?,
    };
    let compiled = Compiler::new(device.target()).compile(&kernel(&[2.0, -3.0, 1.0]))?;

    let mut data = [0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0];
    let launch = Launch::new("polynomial", [2, 1, 1], [3, 1, 1]).buffer(&mut data).shaped(&[2, 3]);
    launch.run(compiled.code_object(), device)?;

    println!("2x^2 - 3x + 1 at 0 to 5, on {device}: {data:?}");
    assert_eq!(data, [1.0, 0.0, 3.0, 10.0, 21.0, 36.0]);
    Ok(())
}
