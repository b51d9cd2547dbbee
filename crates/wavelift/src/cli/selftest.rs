//! The `selftest` command. Each line is printed when it is known, since a GPU may hang on the next.
//!
//! Each case has a process of its own: after one fault, HIP aborts or fails every later call.

use std::env::consts::{ARCH, OS};

use wavelift::{Case, Compiler, Device, Error, HipDevice, Verdict, opencl};

use super::arguments::{DeviceChoice, Selftest};
use super::report::{Failure, Outcome, check, misuse};
use super::{Restart, files, hip, process};

#[derive(Clone, Copy)]
enum Subject {
    Chip(Device),
    OpenCl(opencl::Device),
}

pub fn run(Selftest { device, only, conservative }: Selftest, restart: &Restart) -> Outcome {
    let subject = match device {
        DeviceChoice::Amd(device) => Subject::Chip(device),
        DeviceChoice::Hip(index) => Subject::Chip(Device::Hip(check(HipDevice::get(index))?)),
        DeviceChoice::OpenCl(index) => Subject::OpenCl(check(opencl::Device::get(index))?),
    };
    let Some(name) = only else { return report(subject, restart) };
    let Some(case) = Case::built_in().find(|case| case.kernel() == name) else {
        let names: Vec<_> = Case::built_in().map(|case| case.kernel().to_owned()).collect();
        let remedy = format!("the cases are {}", names.join(", "));
        return Err(misuse(format_args!("there is no built-in case `{name}`"), &remedy));
    };
    let verdict = check(run_here(&case, subject, conservative))?;
    print(format!("{verdict}\n"))?;
    if verdict.passed() { Ok(()) } else { Err(Failure::Refused) }
}

fn run_here(case: &Case, subject: Subject, conservative: bool) -> Result<Verdict, Error> {
    let (kernel, source) = (case.kernel(), Case::BUILT_IN_SOURCE);
    match subject {
        Subject::Chip(device) => {
            let compiler = Compiler::new(device.target()).only(kernel).conservative(conservative);
            case.run_compiled(&compiler.compile(source)?, device)
        }
        Subject::OpenCl(device) => {
            opencl::Compiler::new().only(kernel).build(source, device)?.run(case)
        }
    }
}

/// Why a case fails, if it does.
fn failure(case: &Case, subject: Subject, device: &str, restart: &Restart) -> Option<String> {
    let arguments = ["selftest", "--device", device, "--only", case.kernel()];
    let why = process::run(restart, &arguments).err()?;
    if matches!(subject, Subject::OpenCl(_)) {
        return Some(why);
    }
    Some(match process::run(restart, &[&arguments[..], &["--conservative"]].concat()) {
        Ok(_) => why + "\nit passes with --conservative, so a wait or a hazard rule is missing",
        Err(_) => why + "\nit fails with --conservative too",
    })
}

fn report(subject: Subject, restart: &Restart) -> Outcome {
    let (device, description) = match subject {
        Subject::Chip(device @ Device::Hip(hip)) => {
            (device.to_string(), check(hip::describe(hip))?)
        }
        Subject::Chip(device) => (device.to_string(), "the built-in simulator".into()),
        Subject::OpenCl(device) => (device.to_string(), device.name()),
    };
    let version = env!("CARGO_PKG_VERSION");
    print(format!("wavelift {version} on {ARCH} {OS}\ndevice: {device} ({description})\n\n"))?;
    let (mut passed, mut all) = (0, 0);
    for case in Case::built_in() {
        print(format!("{:20}", case.kernel()))?;
        let failure = failure(&case, subject, &device, restart);
        (passed, all) = (passed + usize::from(failure.is_none()), all + 1);
        print(failure.map_or("ok\n".into(), |why| {
            format!("FAILED\n    {}\n", why.replace('\n', "\n    "))
        }))?;
    }
    print(format!("\n{passed} of {all} passed\n"))?;
    if passed == all { Ok(()) } else { Err(Failure::Refused) }
}

fn print(text: String) -> Outcome {
    files::write(None, text.as_bytes())
}
