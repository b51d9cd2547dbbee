//! The `bench` command.

use std::io::{self, IsTerminal, Write};

use wavelift::{Device, bench, opencl};

use super::arguments::{Bench, DeviceChoice};
use super::files;
use super::report::{Outcome, check, refuse};

pub fn run(Bench::Atomics { device, json }: Bench) -> Outcome {
    let report = check(match device {
        DeviceChoice::OpenCl(index) => {
            opencl::Device::get(index).and_then(|device| bench::on_opencl(device, &mut progress))
        }
        DeviceChoice::Amd(Device::Simulator(target)) => bench::on_simulator(target, &mut progress),
        DeviceChoice::Amd(_) | DeviceChoice::Hip(_) => {
            return Err(refuse(
                "`bench` cannot time this device",
                "use `opencl[:N]` or `sim:CHIP`",
            ));
        }
    })?;
    files::write(None, if json { report.json() } else { report.to_string() }.as_bytes())
}

/// At a terminal it is one line, which goes at the end.
fn progress(done: usize, total: usize) {
    let mut stream = io::stderr();
    let _ = match (stream.is_terminal(), done < total) {
        (true, true) => write!(stream, "\rmeasuring row {} of {total}", done + 1),
        (true, false) => write!(stream, "\r\x1b[K"),
        (false, true) => writeln!(stream, "measuring row {} of {total}", done + 1),
        (false, false) => Ok(()),
    };
}
