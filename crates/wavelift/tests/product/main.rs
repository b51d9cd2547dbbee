//! Tests of the whole product, from MLIR text to checked results, through the library and the
//! command line.

mod against_llvm;
mod cases;
mod catalogue;
mod comgr;
mod command_line;
#[path = "../common/conversions.rs"]
mod conversions;
mod corpus;
mod docs;
mod embedded;
mod emit_llvm;
mod hardware;
mod heavy;
mod hip;
mod launches;
mod library;
mod limits;
mod llvm_ir_limits;
mod lowered;
mod names;
mod opencl;
mod opt;
mod output;
mod printing;
mod resident;
mod tables;
mod translate;
mod untidy;

use wavelift::{Atomics, Compiler};

/// A chip of each kind. The others have the same instructions as one of these.
const MAIN_CHIPS: [&str; 13] = [
    "gfx900", "gfx906", "gfx908", "gfx90a", "gfx940", "gfx941", "gfx942", "gfx950", "gfx1030",
    "gfx1100", "gfx1151", "gfx1200", "gfx1201",
];

const ATOMICS: [Atomics; 3] = [Atomics::Device, Atomics::System, Atomics::Relaxed];

fn compiler(target: &str) -> Compiler {
    Compiler::new(target.parse().unwrap())
}

/// Makes a test of `$check` for each chip, so that they run in parallel and fail apart.
macro_rules! on_main_chips {
    ($check:ident) => {
        $crate::on_main_chips!($check: gfx900 gfx906 gfx908 gfx90a gfx940 gfx941 gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1200 gfx1201);
    };
    ($check:ident: $($chip:ident)*) => {
        mod $check {
            $(#[test]
            fn $chip() {
                super::$check(stringify!($chip));
            })*
        }
    };
}
use on_main_chips;
