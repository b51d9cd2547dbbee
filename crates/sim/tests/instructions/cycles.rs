//! The estimate of cycles against what others have measured or modelled. `docs/simulator.md` has
//! the sources.

use wavelift_sim::{Estimate, Limit, Pipe, Stall};

use crate::harness::{FAMILIES, Test};

/// `code` so many times, in a launch that fills a compute unit with `waves` on each SIMD.
fn filling(chip: &str, waves: u32, setup: &str, code: &str, times: usize) -> Test {
    let mut test = Test::new(chip, &format!("{setup}; {} wait", format!("{code};").repeat(times)));
    // RDNA has LDS for two such workgroups.
    test.workgroups = if chip.starts_with("gfx9") { 1 } else { 2 };
    test.threads *= 4 * waves / test.workgroups;
    test.resources.lds_bytes = test.target.chip.lds_bytes;
    test.resources.vgprs = 64;
    test.memory = vec![0; 1 << 16];
    test
}

fn estimate(test: &Test) -> Estimate {
    test.run().stats.estimate()
}

/// The cycles in which every wave gets through `code` once more.
fn trip_after(chip: &str, waves: u32, setup: &str, code: &str) -> u64 {
    let total = |times| estimate(&filling(chip, waves, setup, code, times)).cycles;
    (total(48) - total(16) + 16) / 32
}

fn trip(chip: &str, waves: u32, code: &str) -> u64 {
    trip_after(chip, waves, "", code)
}

fn eight(each: impl Fn(usize) -> String) -> String {
    (0..8).map(each).collect::<Vec<_>>().join(";")
}

/// Eight independent products on gfx942, each followed by `count` of `filler`.
fn products(filler: &str, count: usize) -> String {
    eight(|i| {
        let sums = format!("v[{}:{}]", 32 + 4 * i, 35 + 4 * i);
        let fillers = format!("; {filler}").repeat(count);
        format!("v_mfma_f32_16x16x16_f16 {sums}, v[0:1], v[2:3], {sums}{fillers}")
    })
}

#[track_caller]
fn assert_near(cycles: u64, expected: u64, percent: u64) {
    assert!(cycles.abs_diff(expected) * 100 <= expected * percent, "{cycles}, not {expected}");
}

const ADD: &str = "v_add_f32 v4, v5, v6";
const LOAD: &str = "global_load_b32 v1, v31, s[28:29]";

#[test]
fn products_hide_vector_work_as_llvm_mca_says() {
    // It counts in units of four cycles.
    let units = [0, 3, 4, 6].map(|count| trip("gfx942", 1, &products(ADD, count)) / 4);
    assert_eq!(units, [32, 32, 40, 56]);
}

#[test]
fn the_probes_that_llvm_mca_gets_wrong() {
    let packed = products("v_pk_fma_f32 v[4:5], v[6:7], v[8:9], v[10:11]", 3);
    assert_eq!(trip("gfx942", 1, &packed), trip("gfx942", 1, &products("", 0)) + 24 * 4);
    let exponentials = eight(|i| format!("v_exp_f32 v{i}, v8"));
    assert_eq!([trip("gfx942", 1, &exponentials) / 4, trip("gfx1100", 1, &exponentials)], [32, 32]);
    assert_eq!([trip("gfx942", 1, "s_nop 15") / 4, trip("gfx1100", 1, "s_nop 15")], [16, 16]);
    let wmma = eight(|_| "v_wmma_f32_16x16x16_f16 v[32:39], v[0:7], v[8:15], v[40:47]".into());
    assert_eq!(trip("gfx1100", 1, &wmma), 256);
    assert!(trip("gfx1100", 1, &format!("{LOAD}; wait; {ADD}")) > 300);
}

#[test]
fn one_waves_vector_work_runs_under_anothers_products_only_on_cdna() {
    let adds = format!("{ADD};").repeat(16);
    let (mfma, mixed) = (products("", 0), format!("{}; {adds}", products("", 0)));
    assert!(trip("gfx942", 1, &mixed) > trip("gfx942", 1, &mfma) + 48);
    assert!(trip("gfx942", 4, &mixed) < trip("gfx942", 4, &mfma) + 4 * 24);
    let wmma = "v_wmma_f32_16x16x16_f16 v[32:39], v[0:3], v[8:11], v[40:47]";
    assert_eq!(trip("gfx1201", 4, &format!("{wmma}; {adds}")), 4 * (16 + 16));
}

/// Gives each lane of a wave an address in `v0`, `stride` bytes after that of the last.
fn strided(stride: u32) -> String {
    format!("v_and_b32 v0, 63, v30; v_mul_u32_u24 v0, {stride}, v0")
}

#[test]
fn lds_has_the_latency_and_the_throughput_that_were_measured() {
    let (narrow, wide) = ("ds_load_b32 v4, v0", "ds_load_b128 v[4:7], v0");
    assert_near(trip_after("gfx942", 1, &strided(4), &format!("{narrow}; wait")), 52, 10);
    assert_near(trip_after("gfx942", 1, &strided(16), &format!("{wide}; wait")), 64, 10);
    assert_eq!([16, 32].map(|stride| trip_after("gfx950", 1, &strided(stride), wide)), [16, 32]);
}

#[test]
fn only_different_addresses_in_one_bank_and_phase_conflict() {
    for chip in FAMILIES {
        let time = |setup: &str, code| trip_after(chip, 4, setup, code);
        let read = |stride| time(&strided(stride), "ds_load_b32 v4, v0");
        assert_eq!([0, 12, 8, 128].map(read), [1, 1, 2, 32].map(|ways| ways * read(4)), "{chip}");
        let add = |stride| time(&strided(stride), "ds_add_u32 v0, v30");
        assert_eq!(add(0), 32 * add(4), "{chip}");
    }
    // Lanes 0 to 3 share their banks with 4 to 7, and not with 20 to 23.
    let apart = "v_and_b32 v0, 3, v30; v_lshlrev_b32 v0, 4, v0; v_and_b32 v1, 4, v30;
        v_lshl_or_b32 v0, v1, 5, v0; v_and_b32 v1, 16, v30; v_lshl_or_b32 v0, v1, 2, v0";
    let plain = |chip| trip_after(chip, 4, &strided(16), "ds_load_b128 v[4:7], v0");
    let time = |chip| trip_after(chip, 4, apart, "ds_load_b128 v[4:7], v0");
    assert_eq!([time("gfx1100"), time("gfx1201")], [plain("gfx1100"), 2 * plain("gfx1201")]);
}

#[test]
fn loads_overlap_within_a_wave_and_between_waves_until_the_bandwidth_is_spent() {
    for chip in FAMILIES {
        let (single, second) = (format!("{LOAD}; wait"), "global_load_b32 v2, v31, s[28:29]");
        let alone = trip(chip, 1, &single);
        assert_near(trip(chip, 1, &format!("{second}; {single}")), alone, 3);
        assert_near(trip(chip, 4, &single), alone, 3);

        let scattered = "global_load_b32 v1, v0, s[28:29]; global_load_b32 v2, v0, s[28:29]; wait";
        let [some, more] = [3, 4].map(|waves| trip_after(chip, waves, &strided(256), scattered));
        assert_near(3 * more, 4 * some, 5);
    }
}

#[test]
fn registers_decide_how_many_waves_hide_a_wait() {
    let with = |vgprs| {
        let mut test = Test::new("gfx942", &format!("{LOAD}; wait;").repeat(8));
        test.resources.vgprs = vgprs;
        estimate(&test)
    };
    let (few, many) = (with(120), with(248));
    assert_eq!([few.resident_waves, many.resident_waves], [16, 8]);
    assert_near(many.cycles, 2 * few.cycles, 3);
}

#[test]
fn a_barrier_makes_waves_wait_for_the_slowest() {
    // The first wave sleeps before the middle, and all others after it.
    let code = |middle| {
        format!(
            "v_cmp_eq_u32 VCC, 0, v30; s_cbranch_vccz early; s_sleep 100; early:; {middle};
             s_cbranch_vccnz late; s_sleep 100; late:"
        )
    };
    for chip in FAMILIES {
        let total = |middle| estimate(&filling(chip, 1, "", &code(middle), 1)).cycles;
        assert_near(total("s_barrier"), 2 * total(""), 5);
    }
}

#[test]
fn other_waves_fill_a_stall_on_rdna3_only_if_it_is_announced() {
    let chain = "v_add_f32 v0, v0, v0";
    let announced = format!("s_delay_alu instid0(VALU_DEP_1); {chain}");
    assert_eq!([1, 4].map(|waves| trip("gfx1030", waves, chain)), [5, 5]);
    assert_eq!([1, 4].map(|waves| trip("gfx1100", waves, &announced)), [5, 5]);
    assert_eq!([1, 4].map(|waves| trip("gfx1100", waves, chain)), [5, 20]);
    let too_far = format!("s_delay_alu instid0(VALU_DEP_4); {chain}");
    assert!(trip("gfx1100", 4, &too_far) > 10);
}

#[test]
fn the_limit_is_named() {
    let limit = |chip, code: &str| estimate(&filling(chip, 1, &strided(128), code, 64)).limit();
    assert_eq!(limit("gfx942", &products(ADD, 2)), Limit::Pipe(Pipe::Matrix));
    assert_eq!(limit("gfx942", &products(ADD, 12)), Limit::Pipe(Pipe::Vector));
    assert_eq!(limit("gfx942", "ds_load_b32 v4, v0"), Limit::Pipe(Pipe::Lds));
    assert_eq!(limit("gfx942", &format!("{LOAD}; wait")), Limit::Stall(Stall::Memory));
    assert_eq!(limit("gfx1030", "v_add_f32 v0, v0, v0"), Limit::Stall(Stall::Results));
}

#[test]
fn the_seed_plays_no_part_and_what_is_not_traced_is_scaled() {
    let kernel = |workgroups, trips: u32| {
        let code = format!(
            "s_mov_b32 s0, {trips}; again:; {LOAD}; ds_load_b32 v2, v31; wait; s_barrier;
             s_sub_u32 s0, s0, 1; s_cmp_lg_u32 s0, 0; s_cbranch_scc1 again"
        );
        let mut test = Test { workgroups, ..filling("gfx942", 1, "", &code, 1) };
        test.threads = 128;
        test
    };
    let short = estimate(&kernel(16, 100));
    assert_eq!(estimate(&kernel(16, 100).seed(7)), short);
    assert_near(estimate(&kernel(48, 100)).cycles, 3 * short.cycles, 1);
    assert_near(estimate(&kernel(1, 16_000)).cycles, 10 * short.cycles, 1);
}
