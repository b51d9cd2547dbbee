//! Chains of IEEE min and max use the three-operand instructions where a chip has them.

use std::fs;

use wavelift_isa::Op;
use wavelift_testkit::corpus_dir;

use crate::support::{Mode, compile};

#[test]
fn the_maximum_of_nine_values_is_four_instructions() {
    for (kernel, chip, op) in [
        ("maxpool_f32", "gfx950", Op::VMaximum3F32),
        ("maxpool_f32", "gfx1200", Op::VMaximum3F32),
        ("maxpool_f16", "gfx1200", Op::VMaximum3F16),
        ("maxpool_v2f16", "gfx950", Op::VPkMaximum3F16),
    ] {
        let source =
            fs::read_to_string(corpus_dir().join("core").join(kernel).join("kernel.mlir")).unwrap();
        let mut maxima = compile(&source, chip, Mode::Device).operations();
        maxima.retain(|op| op.name().contains("max"));
        assert_eq!(maxima, [op; 4], "{kernel} on {chip}");
    }
}
