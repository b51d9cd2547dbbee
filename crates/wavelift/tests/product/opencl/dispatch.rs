//! Which path a float atomic takes when a real driver reports less, or fails.

use std::fs;

use wavelift::FloatAtomics;
use wavelift::opencl::Compiler;

use super::support::{Driver, core_kernel, run};

#[test]
fn when_linking_fails_the_loops_are_inline_and_that_is_remembered() {
    for driver in [Driver::Pocl3, Driver::Pocl7] {
        driver.run(&[("SHIM_LINK", "links")], |device| {
            let links = || fs::read_to_string("links").unwrap_or_default().lines().count();
            Compiler::new().build(&core_kernel("saxpy").0, device).unwrap();
            let (source, case) = core_kernel("contended_min_f32");
            Compiler::new().float_atomics(FloatAtomics::Inline).build(&source, device).unwrap();
            assert_eq!(links(), 0, "these have nothing to link");

            for is_first in [true, false] {
                let (verdict, said) = run(Compiler::new(), &source, &case, device).unwrap();
                assert!(verdict.passed(), "{verdict}");
                assert!(
                    said.contains("is inline") && said.contains("`clLinkProgram` failed"),
                    "{said}"
                );
                assert_eq!(said.contains("CL_INVALID_OPERATION (-59)"), is_first, "{said}");
                assert_eq!(links(), 1);
            }
        });
    }
}

/// `wavelift-target` tests every combination of bits. These show that the driver's bits get there.
#[test]
fn a_native_minimum_needs_both_bits() {
    for (bits, why) in [("20006", "but not in local memory"), ("60002", "but not in global memory")]
    {
        Driver::Pocl7.run(&[("SHIM_4231", bits)], |device| {
            let (source, case) = core_kernel("contended_min_f32");
            let (verdict, said) = run(Compiler::new(), &source, &case, device).unwrap();
            assert!(verdict.passed(), "{verdict}");
            assert!(said.contains("is emulated") && said.contains(why), "{said}");
            let native = Compiler::new().float_atomics(FloatAtomics::Native).build(&source, device);
            assert!(native.unwrap_err().to_string().contains(why));
        });
    }
}

#[test]
fn a_driver_error_has_its_name_and_the_build_log() {
    Driver::Pocl3.run(&[("SHIM_OPTIONS", "-Darg0=+")], |device| {
        let error = Compiler::new().build(&core_kernel("saxpy").0, device).unwrap_err().to_string();
        assert!(
            error.starts_with("`clBuildProgram` failed with CL_BUILD_PROGRAM_FAILURE (-11)"),
            "{error}"
        );
        assert!(error.contains("build log:") && error.contains("expected"), "{error}");
    });
}
