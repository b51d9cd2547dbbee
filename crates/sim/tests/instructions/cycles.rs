//! The estimate of cycles follows its documented model.

use crate::harness::Test;

/// What `code` adds to a kernel.
fn cycles(chip: &str, code: &str) -> u64 {
    let total = |code| Test::new(chip, code).run().stats.estimated_cycles;
    total(code) - total("")
}

#[test]
fn instructions_cost_their_issue() {
    assert_eq!(
        cycles("gfx942", "v_mov_b32 v0, 0; v_mov_b32 v1, v0; s_nop 1; v_rcp_f32 v0, v0"),
        32
    );
    assert_eq!(cycles("gfx1100", "v_mov_b32 v0, 0; v_mul_lo_u32 v1, v2, v2; s_mov_b32 s0, 0"), 6);
    assert_eq!(cycles("gfx1100", "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0"), 1);
    assert_eq!(cycles("gfx1100", "s_branch end; s_nop 0; end:"), 17);
}

#[test]
fn loads_that_are_issued_together_overlap() {
    let [first, second] = [0, 1].map(|n| format!("global_load_b32 v{n}, v31, s[28:29]; "));
    let wait = "s_waitcnt vmcnt(0); ";
    assert_eq!(cycles("gfx1030", &format!("{first}{wait}{second}{wait}")), 642);
    assert_eq!(cycles("gfx1030", &format!("{first}{second}{wait}")), 322);
}

#[test]
fn a_stall_costs_double_unless_it_is_announced() {
    let pair =
        |chip, between| cycles(chip, &format!("v_mov_b32 v0, 0; {between}; v_mov_b32 v1, v0"));
    assert_eq!(pair("gfx1030", ""), 6);
    assert_eq!(pair("gfx1100", ""), 10);
    assert_eq!(pair("gfx1100", "s_delay_alu instid0(VALU_DEP_1)"), 6);
    assert_eq!(pair("gfx1100", "s_delay_alu instid0(VALU_DEP_2)"), 10);
    let skipping = "s_delay_alu instskip(NEXT) | instid1(VALU_DEP_2); v_mov_b32 v2, 0";
    assert_eq!(pair("gfx1100", skipping), 6);
}
