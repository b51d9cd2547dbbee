//! The `selftest` command. Each line is printed when it is known, since a GPU may hang on the next.

use std::env::consts::{ARCH, OS};

use wavelift::{Case, Compiler, Device, Error, HipDevice, Verdict, opencl};

use crate::arguments::DeviceChoice;
use crate::report::{Failure, Outcome, check};
use crate::{files, hip};

pub fn run(device: DeviceChoice) -> Outcome {
    match device {
        DeviceChoice::Amd(device) => on_chip(device, "the built-in simulator"),
        DeviceChoice::Hip(index) => {
            let device = check(HipDevice::get(index))?;
            on_chip(Device::Hip(device), &check(hip::describe(device))?)
        }
        DeviceChoice::OpenCl(index) => {
            let device = check(opencl::Device::get(index))?;
            let run = |case: &Case| {
                opencl::Compiler::new()
                    .only(case.kernel())
                    .build(Case::BUILT_IN_SOURCE, device)?
                    .run(case)
            };
            report(&format!("{device} ({})", device.name()), |case| failure(run(case)))
        }
    }
}

fn on_chip(device: Device, description: &str) -> Outcome {
    let run = |case: &Case, conservative| {
        let compiler =
            Compiler::new(device.target()).only(case.kernel()).conservative(conservative);
        case.run(compiler.compile(Case::BUILT_IN_SOURCE)?.code_object(), device)
    };
    report(&format!("{device} ({description})"), |case| {
        let why = failure(run(case, false))?;
        Some(match failure(run(case, true)) {
            None => why + "\nit passes with --conservative, so a wait or a hazard rule is missing",
            Some(_) => why + "\nit fails with --conservative too",
        })
    })
}

fn failure(outcome: Result<Verdict, Error>) -> Option<String> {
    match outcome {
        Ok(verdict) => (!verdict.passed()).then(|| verdict.to_string()),
        Err(error) => Some(error.to_string()),
    }
}

fn report(device: &str, failure: impl Fn(&Case) -> Option<String>) -> Outcome {
    let print = |text: String| files::write(None, text.as_bytes());
    print(format!("wavelift {} on {ARCH} {OS}\ndevice: {device}\n\n", env!("CARGO_PKG_VERSION")))?;
    let (mut passed, mut all) = (0, 0);
    for case in Case::built_in() {
        print(format!("{:20}", case.kernel()))?;
        let failure = failure(&case);
        (passed, all) = (passed + usize::from(failure.is_none()), all + 1);
        print(failure.map_or("ok\n".into(), |why| {
            format!("FAILED\n    {}\n", why.replace('\n', "\n    "))
        }))?;
    }
    print(format!("\n{passed} of {all} passed\n"))?;
    if passed == all { Ok(()) } else { Err(Failure::Refused) }
}
