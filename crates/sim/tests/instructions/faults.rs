//! Code that hardware would get wrong is stopped, with the instruction and the lane named.

use wavelift_isa::{Op, Operand};
use wavelift_sim::FaultKind::*;
use wavelift_target::Chip;

use crate::harness::{FAMILIES, Test, encode};

#[test]
fn an_address_outside_a_buffer_names_the_instruction_and_the_lane() {
    for chip in FAMILIES {
        let test = Test::new(chip, "global_load_b32 v0, v31, s[28:29] offset:200");
        let fault = test.faults(BadAddress, "at offset 256 is outside memory, which has 256 bytes");
        let site = fault.site().unwrap();
        assert!(
            site.lane == Some(14) && site.instruction.ends_with("v0, v31, s[28:29] offset:200"),
            "{fault}"
        );
    }
}

#[test]
fn every_memory_has_its_bounds() {
    for (code, words) in [
        ("global_store_b32 v31, v0, s[28:29] offset:-4", "offset -4 is outside memory"),
        ("v_mov_b32 v0, 0; v_mov_b32 v1, 0; flat_load_b32 v0, v[0:1]", "outside every buffer"),
        ("global_atomic_add_u32 v31, v0, s[30:31] offset:2", "not aligned"),
        ("s_load_b32 s0, s[28:29], 2", "low bits"),
        ("s_add_u32 s28, s28, 2; s_load_b32 s0, s[28:29], 2", "low bits"),
        ("s_load_b32 s0, s[0:1], 16", "outside the kernel's arguments"),
        ("v_mov_b32 v1, 0; global_store_b32 v1, v1, s[0:1]", "read-only"),
        ("ds_load_b32 v0, v31 offset:200", "LDS, which has 256"),
        ("scratch_store_b32 v31, v0, off offset:200", "scratch, which has 256"),
        (
            "s_mov_b64 s[4:5], s[28:29]; s_mov_b64 s[6:7], 16; buffer_load_b32 v0, off, s[4:7], s7",
            "do not describe a buffer",
        ),
        ("s_branch 20000", "has left the code"),
    ] {
        for chip in ["gfx942", "gfx1100", "gfx1201"] {
            Test::new(chip, code).faults(BadAddress, words);
        }
    }
}

#[test]
fn an_address_without_its_carry_faults() {
    let code = "v_mov_b32 v0, s28; v_mov_b32 v1, s29; v_add_nc_u32 v0, 3000, v0;
        global_load_b32 v0, v[0:1], off";
    Test { memory: vec![0; 4096], ..Test::new("gfx942", code) }
        .faults(BadAddress, "outside memory");
}

#[test]
fn the_last_dword_can_be_read_whole_but_not_stored() {
    let test = |code| Test { memory: vec![0; 3], threads: 1, ..Test::new("gfx942", code) };
    test("global_load_b32 v0, v31, s[28:29]").run();
    test("global_store_b32 v31, v0, s[28:29]").faults(BadAddress, "which has 3 bytes");
}

#[test]
fn scratch_must_be_set_up() {
    for chip in ["gfx900", "gfx1030"] {
        Test::new(chip, "buffer_store_b32 v0, off, s[0:3], 0").faults(BadAddress, "scratch base");
        Test::new(chip, "scratch_store_b32 v31, v0, off").faults(BadAddress, "scratch base");
    }
    let mut test = Test::new("gfx1100", "scratch_store_b32 v31, v0, off");
    test.patch = |descriptor| descriptor[52] &= !1;
    test.faults(BadAddress, "scratch, which has 0");
}

#[test]
fn registers_end_where_the_descriptor_says() {
    for chip in FAMILIES {
        Test::new(chip, "v_mov_b32 v32, 0").faults(UnallocatedRegister, "v32 is beyond the 32");
    }
    Test::new("gfx942", "s_mov_b32 s60, 0").faults(UnallocatedRegister, "s60");
    Test::new("gfx942", "v_accvgpr_write_b32 a8, 0").faults(UnallocatedRegister, "a8");
    Test::new("gfx1100", "s_mov_b32 m0, 40; v_movrels_b32 v0, v0")
        .faults(UnallocatedRegister, "v40");
}

#[test]
fn a_launch_that_hardware_would_refuse_is_refused() {
    let patched = |chip, patch| Test { patch, ..Test::new(chip, "") };
    patched("gfx942", |descriptor| descriptor[2] = 2).faults(Launch, "bytes of LDS");
    patched("gfx942", |descriptor| descriptor[52] &= 1).faults(Launch, "user SGPRs");
    patched("gfx1100", |descriptor| descriptor[52] = 0x85).faults(Launch, "16 SGPRs");
    let mut test = Test { threads: 1024, ..Test::new("gfx900", "") };
    test.resources.vgprs = 65;
    test.faults(Launch, "does not fit");
    Test { threads: 1025, ..test }.faults(Launch, "1 to 1024 threads");
}

#[test]
fn the_descriptor_sets_the_float_mode() {
    let test = Test::new("gfx942", "v_add_f32 v0, 1, 1; global_store_b32 v31, v0, s[30:31]");
    assert_eq!(test.run().results[0], 2);
    assert_eq!(Test { patch: |descriptor| descriptor[50] &= !3, ..test }.run().results[0], 0);
}

#[test]
fn what_is_undefined_is_garbage_that_follows_the_seed() {
    for source in [
        "v_mov_b32 v0, v9",
        "v_mov_b32 v0, s20",
        "ds_load_b32 v0, v31",
        "scratch_load_b32 v0, v31, off",
    ] {
        let test =
            Test::new("gfx942", &format!("{source}; wait; global_store_b32 v31, v0, s[30:31]"));
        let [first, again, other] = [1, 1, 2].map(|seed| test.clone().seed(seed).run().results[0]);
        assert!(first == again && first != other, "{source}");
    }
}

#[test]
fn an_instruction_of_another_chip_is_refused_by_name() {
    let v = Operand::Vgpr(0);
    let on =
        |chip, encoded: Option<Vec<u8>>| Test { encoded: encoded.unwrap(), ..Test::new(chip, "") };
    let gfx950 = Chip::by_name("gfx950").unwrap();
    on("gfx942", encode(Op::VMaximum3F32, &[v], &[v; 3], gfx950))
        .faults(IllegalInstruction, "v_maximum3_f32");
    let returning = encode(Op::GlobalAtomicAddF32, &[v], &[v, Operand::None, v], gfx950);
    on("gfx908", returning).faults(IllegalInstruction, "global_atomic_add_f32");
    on("gfx942", Some(vec![0xff; 8])).faults(IllegalInstruction, "0xffffffff");
    Test::new("gfx942", "ds_append v0").faults(Unsupported, "`ds_append`");
}

#[test]
fn a_kernel_that_never_ends_is_stopped() {
    let code = "v_cmpx_eq_u32 5, v30; again:; s_cbranch_execnz again";
    let fault = Test::new("gfx1100", code).faults(Hang, "s_cbranch_execnz");
    assert_eq!(fault.site().unwrap().lane, Some(5));
    Test::new("gfx1100", "s_mov_b32 exec_lo, 0; again:; s_branch again")
        .faults(Hang, "no lane active");
    Test::new("gfx1201", "s_barrier_wait -1").faults(Hang, "not signalled");
    Test::new("gfx942", "s_trap 2").faults(Trap, "s_trap");
}

#[test]
fn the_limit_is_not_shared_among_workgroups() {
    let code = "s_mov_b32 s0, 0; again:; s_add_u32 s0, s0, 1;
        s_cmp_lt_u32 s0, 30000; s_cbranch_scc1 again";
    assert!(
        Test { workgroups: 32, ..Test::new("gfx942", code) }.run().stats.instructions > 2_000_000
    );
}

#[test]
fn a_product_has_only_its_own_broadcasts() {
    let product = |name: &str, options: &str| format!("{name} v[4:7], v[0:1], v[2:3], 0 {options}");
    Test::new("gfx90a", &product("v_mfma_f32_16x16x16f16", "blgp:3")).run();
    Test::new("gfx942", &product("v_mfma_f32_4x4x4_16b_f16", "cbsz:4 abid:15 blgp:3")).run();
    for (name, options, words) in [
        ("v_mfma_f32_16x16x16_f16", "blgp:3", "no `blgp`"),
        ("v_mfma_f32_16x16x16_f16", "cbsz:1", "a block"),
        ("v_mfma_f32_4x4x4_16b_f16", "cbsz:1 abid:2", "a block"),
    ] {
        Test::new("gfx942", &product(name, options)).faults(IllegalInstruction, words);
    }
}
