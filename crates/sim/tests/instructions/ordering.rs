//! Counters, barriers and the order of waves: a missing wait fails, and a right one does not.

use std::collections::BTreeSet;

use wavelift_sim::FaultKind::MissingWait;

use crate::harness::{FAMILIES, Test};

const LOAD_V0: &str = "global_load_b32 v0, v31, s[28:29]";
const LOAD_V1: &str = "global_load_b32 v1, v31, s[28:29]";
const STORE: &str = "global_store_b32 v31, v30, s[30:31]";
const USE_V0: &str = "v_mov_b32 v2, v0";

fn test(chip: &str, lines: &[&str]) -> Test {
    Test::new(chip, &lines.join(";"))
}

#[test]
fn a_loaded_register_cannot_be_touched_before_its_wait() {
    for chip in FAMILIES {
        for load in [LOAD_V0, "ds_load_b32 v0, v31", "ds_bpermute_b32 v0, v31, v31"] {
            test(chip, &[load, USE_V0]).faults(MissingWait, "v0 is read");
            test(chip, &[load, "v_mov_b32 v0, 0"]).faults(MissingWait, "v0 is overwritten");
            test(chip, &[load, "wait", USE_V0]).run();
        }
        test(chip, &["s_load_b64 s[2:3], s[28:29], 0", "v_mov_b32 v0, s3"])
            .faults(MissingWait, "s3");
    }
}

#[test]
fn vector_loads_return_in_order() {
    for (chip, wait) in [
        ("gfx942", "s_waitcnt vmcnt(1)"),
        ("gfx1100", "s_waitcnt vmcnt(1)"),
        ("gfx1201", "s_wait_loadcnt 1"),
    ] {
        test(chip, &[LOAD_V0, LOAD_V1, wait, USE_V0]).run();
        test(chip, &[LOAD_V1, LOAD_V0, wait, USE_V0]).faults(MissingWait, "v0");
    }
    test("gfx1100", &[LOAD_V0, LOAD_V0]).run();
    test("gfx1201", &[LOAD_V0, LOAD_V0]).faults(MissingWait, "overwritten");
    test("gfx1100", &[LOAD_V0, "ds_load_b32 v0, v31"]).faults(MissingWait, "overwritten");
}

#[test]
fn stores_share_the_counter_of_loads_only_on_gfx9() {
    let lines = [LOAD_V0, STORE, "s_waitcnt vmcnt(1)", USE_V0];
    test("gfx942", &lines).run();
    test("gfx1030", &lines).faults(MissingWait, "v0");
}

#[test]
fn scalar_loads_return_in_any_order() {
    let (s0, s1, wait) =
        ("s_load_b32 s0, s[28:29], 0", "s_load_b32 s1, s[28:29], 0", "s_waitcnt lgkmcnt(1)");
    for chip in ["gfx942", "gfx1100"] {
        test(chip, &[s0, s1, wait, "s_mov_b32 s2, s0"]).faults(MissingWait, "s0");
        test(chip, &["ds_load_b32 v0, v31", s1, wait, USE_V0]).faults(MissingWait, "v0");
        test(chip, &["ds_load_b32 v0, v31", "ds_load_b32 v1, v31", s1, wait, USE_V0]).run();
    }
    test("gfx1201", &[s0, "s_wait_dscnt 0", "s_mov_b32 s2, s0"]).faults(MissingWait, "s0");
}

#[test]
fn flat_loads_return_in_any_order_on_gfx9() {
    let lines = [
        "v_mov_b32 v4, s28; v_mov_b32 v5, s29; flat_load_b32 v0, v[4:5]",
        LOAD_V1,
        "s_waitcnt vmcnt(1) lgkmcnt(0)",
        USE_V0,
    ];
    test("gfx942", &lines).faults(MissingWait, "v0");
    test("gfx1100", &lines).run();
}

#[test]
fn a_full_counter_stalls_the_wave() {
    let with_stores = |count| {
        test("gfx942", &["ds_load_b32 v0, v31", &"ds_store_b32 v31, v31;".repeat(count), USE_V0])
    };
    with_stores(14).faults(MissingWait, "v0");
    with_stores(15).run();
}

/// Two waves each write their thread ids, and then read those of the other.
fn exchange(chip: &str, store: &str, wait: &str, load: &str) -> Test {
    let mut test = test(
        chip,
        &[
            store,
            wait,
            "s_barrier; v_xor_b32 v1, OTHER, v31",
            load,
            "wait; global_store_b32 v31, v0, s[30:31]",
        ],
    );
    test.code = test.code.replace("OTHER", &(4 * test.threads).to_string());
    test.resources.lds_bytes = 512;
    Test { threads: 2 * test.threads, memory: vec![0xff; 512], ..test }
}

fn is_exchanged(test: &Test) -> bool {
    (0..test.threads)
        .zip(test.run().results)
        .all(|(thread, got)| got == thread ^ (test.threads / 2))
}

#[test]
fn lds_writes_need_a_wait_before_a_barrier() {
    for chip in FAMILIES {
        let test = |wait| exchange(chip, "ds_store_b32 v31, v30", wait, "ds_load_b32 v0, v1");
        test("").faults(MissingWait, "before the barrier");
        assert!(is_exchanged(&test("wait")));
    }
}

#[test]
fn global_stores_need_a_wait_before_a_barrier_except_on_gfx9() {
    for (chip, seed) in FAMILIES.into_iter().flat_map(|chip| (0..8).map(move |seed| (chip, seed))) {
        let (store, load) =
            ("global_store_b32 v31, v30, s[28:29]", "global_load_b32 v0, v1, s[28:29]");
        assert_eq!(is_exchanged(&exchange(chip, store, "", load).seed(seed)), chip == "gfx942");
        assert!(is_exchanged(&exchange(chip, store, "wait", load).seed(seed)));
    }
}

#[test]
fn a_release_without_its_wait_publishes_nothing() {
    // Workgroup 0 writes 42 and raises a flag; workgroup 1 polls the flag and reads.
    let code = "v_mov_b32 v1, 42; s_cmp_eq_u32 s32, 0; s_cbranch_scc0 poll;
        global_store_b32 v31, v1, s[28:29] offset:64; RELEASE;
        global_atomic_swap_b32 v0, v31, v1, s[28:29] RETURN; wait; s_endpgm;
        poll:; global_atomic_or_b32 v0, v31, v31, s[28:29] RETURN; wait;
        v_cmp_eq_u32 VCC, 0, v0; s_cbranch_vccnz poll;
        global_load_b32 v0, v31, s[28:29] offset:64; wait; global_store_b32 v31, v0, s[30:31]";
    for (chip, seed) in FAMILIES.into_iter().flat_map(|chip| (0..8).map(move |seed| (chip, seed))) {
        for (release, seen) in [("wait", 42), ("", 0)] {
            let test = Test::new(chip, &code.replace("RELEASE", release)).seed(seed);
            let outcome = Test { workgroups: 2, threads: 1, memory: vec![0; 128], ..test }.run();
            assert_eq!(outcome.results[0], seen, "{chip}, seed {seed}");
        }
    }
}

#[test]
fn the_scalar_cache_misses_vector_stores() {
    let read_back = |between| {
        let code = [
            "global_store_b32 v31, v30, s[28:29]; wait",
            between,
            "s_load_b32 s0, s[28:29], 4; wait; v_mov_b32 v0, s0",
            "global_store_b32 v31, v0, s[30:31]",
        ];
        test("gfx942", &code).run().results[0]
    };
    assert_eq!([read_back(""), read_back("s_dcache_inv; wait")], [0x0706_0504, 1]);
}

#[test]
fn workgroups_interleave_so_that_a_loop_retries() {
    let code = "global_load_b32 v3, v31, s[28:29]; wait;
        again:; v_add_nc_u32 v2, 1, v3;
        global_atomic_cmpswap_b32 v0, v31, v[2:3], s[28:29] RETURN; wait;
        v_cmp_ne_u32 VCC, v0, v3; v_mov_b32 v3, v0; s_cbranch_vccnz again";
    for chip in FAMILIES {
        let outcome =
            Test { workgroups: 100, threads: 1, memory: vec![0; 4], ..Test::new(chip, code) }.run();
        let stats = outcome.stats;
        assert_eq!(
            (outcome.memory[0], stats.compare_swaps - stats.failed_compare_swaps),
            (100, 100)
        );
        assert!(
            stats.failed_compare_swaps > 10 && stats.atomics == stats.compare_swaps,
            "{stats:?}"
        );
    }
}

#[test]
fn the_lanes_of_an_atomic_go_in_any_order() {
    let code = "v_mov_b32 v1, 0; global_atomic_swap_b32 v1, v30, s[28:29]";
    let last_lanes: BTreeSet<u32> =
        (0..8).map(|seed| Test::new("gfx942", code).seed(seed).run().memory[0]).collect();
    assert!(last_lanes.len() > 3, "{last_lanes:?}");
}

#[test]
fn a_wave_that_has_ended_does_not_hold_a_barrier_up() {
    for chip in FAMILIES {
        let code = "v_cmp_eq_u32 VCC, 0, v30; s_cbranch_vccnz end; s_barrier; s_barrier; end:";
        assert!(Test { threads: 200, ..Test::new(chip, code) }.run().stats.waves >= 4);
    }
}
