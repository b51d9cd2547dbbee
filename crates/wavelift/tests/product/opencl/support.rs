//! Finds the drivers, and runs a test in a process that has only one of them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use wavelift::opencl::{Compiler, Device};
use wavelift::{Diagnostic, Error};
use wavelift_runtime::{Case, Verdict};
use wavelift_testkit::{Tool, skip, temp_dir, workspace_root};

/// It is set in the process that has the driver.
const INSIDE: &str = "WAVELIFT_TEST_HAS_DRIVER";

/// For the shim: the driver takes no SPIR-V.
pub const NO_SPIRV: (&str, &str) = ("SHIM_105B", "0");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// OpenCL C, and no float atomics.
    Pocl3,
    /// SPIR-V, and native float atomics.
    Pocl7,
    /// Those, subgroups and f16.
    Intel,
}

impl Driver {
    /// The variable that names its `.icd` file, where that is otherwise, and a part of its name.
    fn facts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Driver::Pocl3 => ("POCL_3_ICD", "/etc/OpenCL/vendors/pocl.icd", "Language 3."),
            Driver::Pocl7 => {
                ("POCL_7_ICD", "target/opencl/pocl/etc/OpenCL/vendors/pocl.icd", "Language 7.")
            }
            Driver::Intel => {
                ("INTEL_ICD", "target/opencl/intel/etc/OpenCL/vendors/intel-ocl-cpu.icd", "Intel")
            }
        }
    }

    /// A command whose only OpenCL driver is this one. If that is missing, the test is skipped.
    pub fn command(self, program: impl Into<PathBuf>) -> Option<Command> {
        let (variable, usual, name) = self.facts();
        let icd = env::var_os(variable).map_or_else(|| workspace_root().join(usual), PathBuf::from);
        let with_driver = |program: PathBuf| {
            let mut command = Command::new(program);
            let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{self:?}"));
            command.env("OCL_ICD_VENDORS", &icd).env("POCL_CACHE_DIR", cache);
            command.env_remove("OCL_ICD_FILENAMES").current_dir(workspace_root());
            command
        };
        let listing = with_driver(env!("CARGO_BIN_EXE_wavelift").into()).arg("devices").output();
        let listing = String::from_utf8_lossy(&listing.unwrap().stdout).into_owned();
        if !listing.lines().any(|line| line.starts_with("opencl:0") && line.contains(name)) {
            skip(&format!("the OpenCL driver {self:?}"));
            return None;
        }
        Some(with_driver(program.into()))
    }

    /// Runs the current test again in a process of its own, since the drivers are chosen once in
    /// each, and there calls `test`. With any `settings`, `shim.c` stands in front of the driver.
    pub fn run(self, settings: &[(&str, &str)], test: impl FnOnce(Device)) {
        let identity = format!("{self:?} {settings:?}");
        if let Ok(wanted) = env::var(INSIDE) {
            if wanted == identity {
                test(Device::get(0).unwrap());
                println!("{INSIDE}");
            }
            return;
        }
        let Some(mut command) = self.command(env::current_exe().unwrap()) else { return };
        let directory = temp_dir();
        if !settings.is_empty() {
            let Some(cc) = Tool::on_path("cc") else { return };
            let shim = directory.path().join("shim.so");
            let flags = "-shared -fPIC -x c - -Wl,--no-as-needed -l:libOpenCL.so.1 -ldl -o";
            cc.stdout(flags.split(' ').chain(shim.to_str()), include_str!("shim.c"));
            command.env("OPENCL_DYLIB_PATH", shim).envs(settings.iter().copied());
        }
        let name = thread::current().name().unwrap().to_owned();
        command.args(["--exact", &name, "--nocapture"]).env(INSIDE, &identity);
        let output = command.current_dir(directory.path()).output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let passed = output.status.success() && stdout.contains(INSIDE);
        assert!(passed, "{identity}: {}\n{stderr}", output.status);
    }
}

/// Builds `source` and runs `case`. It gives the verdict, and each diagnostic on a line.
pub fn run(
    compiler: Compiler,
    source: &str,
    case: &Case,
    device: Device,
) -> Result<(Verdict, String), Error> {
    let mut program = compiler.explain(true).build(source, device)?;
    let said: Vec<_> = program.module().diagnostics().iter().map(Diagnostic::to_string).collect();
    Ok((case.run(program.runtime(), &[]).unwrap(), said.join("\n")))
}

/// A corpus kernel and its case.
pub fn core_kernel(name: &str) -> (String, Case) {
    let directory = workspace_root().join("corpus/core").join(name);
    let source = std::fs::read_to_string(directory.join("kernel.mlir")).unwrap();
    (source, Case::read(&directory.join("case.json")).unwrap())
}
