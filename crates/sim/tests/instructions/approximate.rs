//! Approximate instructions are as wrong as hardware may be, and no more.

use std::collections::BTreeSet;

use crate::harness::Test;

/// What `instruction` gives for `x`, over many seeds.
fn results(instruction: &str, x: f32) -> Vec<f32> {
    let code = format!(
        "v_mov_b32 v1, {:#x}; {instruction} v0, v1; global_store_b32 v31, v0, s[30:31]",
        x.to_bits()
    );
    let bits = (0..24).map(|seed| {
        let results = Test::new("gfx1100", &code).seed(seed).run().results;
        assert!(
            results[..32].iter().all(|&result| result == results[0]),
            "one input has one result"
        );
        results[0]
    });
    BTreeSet::from_iter(bits).into_iter().map(f32::from_bits).collect()
}

#[test]
fn either_neighbour_of_the_exact_result_appears() {
    for (instruction, x, exact) in [
        ("v_rcp_f32", 3.0, 1.0 / 3.0),
        ("v_rsq_f32", 2.0, 0.5f64.sqrt()),
        ("v_sqrt_f32", 5.0, 5f64.sqrt()),
        ("v_exp_f32", 0.25, 0.25f64.exp2()),
        ("v_log_f32", 10.0, 10f64.log2()),
    ] {
        let [below, above] = results(instruction, x)[..] else { panic!("{instruction}") };
        assert!(
            f64::from(below) < exact && exact < above.into() && below.next_up() == above,
            "{instruction}"
        );
    }
}

#[test]
fn a_result_that_is_a_float_is_exact() {
    assert_eq!(results("v_rcp_f32", 4.0), [0.25]);
    assert_eq!(results("v_sqrt_f32", 9.0), [3.0]);
    assert_eq!(results("v_exp_f32", -3.0), [0.125]);
    assert_eq!(results("v_log_f32", 1.0), [0.0]);
}

#[test]
fn subnormals_are_flushed() {
    assert_eq!(results("v_sqrt_f32", 1e-40), [0.0]);
    assert_eq!(results("v_exp_f32", -130.0), [0.0]);
}

#[test]
fn a_double_is_as_far_off_as_the_guides_allow() {
    for (instruction, exact) in [("v_rcp_f64", 0.25f64), ("v_rsq_f64", 0.5), ("v_sqrt_f64", 2.0)] {
        let code = format!(
            "{instruction} v[0:1], 4.0; v_mov_b32 v2, 0; global_store_b64 v2, v[0:1], s[30:31]"
        );
        let units = (0..24).map(|seed| {
            let results = Test::new("gfx942", &code).seed(seed).run().results;
            let result = f64::from_bits(u64::from(results[1]) << 32 | u64::from(results[0]));
            ((result - exact) / (exact * f64::EPSILON)) as i64
        });
        let (units, worst) = (BTreeSet::from_iter(units), (1 << 29) - 1);
        assert_eq!([units.first(), units.last()], [Some(&-worst), Some(&worst)], "{instruction}");
    }
}
