//! Each program is right as it stands, and breaks one rule without the instruction marked `+`.

use std::collections::BTreeSet;

use wavelift_check::Rule::{self, *};
use wavelift_isa::object::{CodeObject, EntryState, Kernel, Resources, write};
use wavelift_isa::text::{assemble, disassemble};
use wavelift_target::{Feature, TargetId};

use crate::findings;

/// The text of a kernel with 16 of each register and `body`, whose lines are parted by `;`.
pub fn module(target: &str, body: &str) -> String {
    let target: TargetId = target.parse().unwrap();
    let agprs = if target.chip.has(Feature::Agprs) { 16 } else { 0 };
    let kernel = Kernel {
        name: "k".into(),
        code: vec![0xff; 4],
        resources: Resources {
            vgprs: 16,
            agprs,
            sgprs: 16,
            scratch_bytes: 16,
            ..Resources::default()
        },
        entry: EntryState { kernarg_pointer: true, ..EntryState::default() },
        ..Kernel::default()
    };
    let text = disassemble(&CodeObject::parse(&write(target, [&kernel]).unwrap()).unwrap());
    text.replace(".long 0xffffffff", &(body.replace(';', "\n") + "\ns_endpgm"))
}

fn rules(text: &str, target: &str) -> Vec<Rule> {
    findings(text, target).into_iter().map(|finding| finding.rule).collect()
}

pub const PROGRAMS: &[(Rule, &str, &str)] = &[
    (EarlyRead, "gfx942", "global_load_lds_dword v[0:1], off; +s_waitcnt vmcnt(0); ds_read_b32 v2, v3"),
    (
        UnawaitedCopy,
        "gfx950",
        "buffer_load_dwordx4 v0, s[0:3], 0 offen lds; buffer_load_dwordx4 v1, s[0:3], 0 offen lds;
         s_waitcnt vmcnt(1); ds_read_b32 v2, v3; +s_waitcnt vmcnt(0)",
    ),
    (WaitStates, "gfx90a", "s_mov_b32 m0, 0; +s_nop 0; buffer_load_dword v0, s[0:3], 0 offen lds"),
    (Matrix, "gfx942", "v_mfma_f64_4x4x4_4b_f64 v[4:5], v[0:1], v[2:3], 0; s_nop 7; +s_nop 0; ds_write_b32 v0, v4"),
    (Matrix, "gfx90a", "v_mov_b32 v8, 0; v_mfma_f64_4x4x4f64 v[4:5], v[0:1], v[2:3], 0; +s_nop 0; ds_write_b32 v0, v8"),
    (Matrix, "gfx942", "v_mov_b32 v12, 0; s_nop 0; +s_nop 0; v_smfmac_f32_16x16x32_f16 v[8:11], v[0:1], v[4:7], v12"),
    (
        Matrix,
        "gfx950",
        "v_mov_b32 v13, 0; s_nop 0; +s_nop 0;
         v_mfma_scale_f32_16x16x128_f8f6f4 v[8:11], v[0:7], v[0:7], 0, v12, v13",
    ),
    (WaitStates, "gfx90a", "v_mfma_f64_4x4x4f64 v[4:5], v[0:1], v[2:3], 0; s_nop 0; +s_nop 0; v_fma_f64 v[8:9], 0, 0, 0"),
    (WaitStates, "gfx942", "v_cvt_pk_fp8_f32 v2, v0, v1 op_sel:[0,0,1]; +s_nop 0; v_mov_b32 v3, v2"),
    (WaitStates, "gfx950", "v_cvt_scalef32_pk_fp4_f32 v2, v0, v1, 1.0; +s_nop 0; v_mov_b32 v3, v2"),
    (Disputed, "gfx942", "v_cvt_pk_fp8_f32 v2, v0, v1; +s_nop 0; v_cvt_pk_fp8_f32 v2, v0, v1 op_sel:[0,0,1]"),
    (
        Matrix,
        "gfx942",
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0; +s_nop 6; v_mov_b32 v8, v4",
    ),
    (
        Matrix,
        "gfx1100",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]; +v_nop;
         v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]",
    ),
    (
        Matrix,
        "gfx90a",
        "v_cmpx_eq_u32 vcc, 0, v0; s_nop 2; +s_nop 0; v_mfma_f32_4x4x1f32 v[4:7], v0, v1, 0",
    ),
    (Matrix, "gfx90a", "v_mov_b32 v1, 0; s_nop 0; +s_nop 0; v_mfma_f32_4x4x1f32 v[4:7], v0, v1, 0"),
    (
        Matrix,
        "gfx908",
        "v_accvgpr_write a0, 0; +s_nop 0; v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]",
    ),
    (
        Matrix,
        "gfx908",
        "v_accvgpr_write a4, 0; s_nop 1; +s_nop 0; v_mfma_f32_4x4x1f32 a[0:3], a4, v1, a[0:3]",
    ),
    (
        Matrix,
        "gfx908",
        "v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[4:7]; s_nop 3; +s_nop 0; v_accvgpr_write a4, 0",
    ),
    (
        Matrix,
        "gfx950",
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0; s_nop 4; +s_nop 0;
         v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], v[6:9]",
    ),
    (
        Disputed,
        "gfx90a",
        "v_mfma_f32_16x16x4f32 v[4:7], v0, v1, 0; s_nop 6; +s_nop 0; v_mfma_f32_4x4x1f32 v[4:7], v0, v1, v[4:7]",
    ),
    (
        Disputed,
        "gfx942",
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0; s_nop 3; +s_nop 0;
         v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, v[4:7]",
    ),
    (
        Disputed,
        "gfx942",
        "v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, 0; s_nop 6; +s_nop 0;
         v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], v[6:9]",
    ),
    (Disputed, "gfx900", "global_store_dwordx4 v0, v[4:7], s[0:1]; +s_nop 0; ds_read_b32 v7, v0"),
    (
        Disputed,
        "gfx942",
        "v_add_co_u32 v1, vcc, v0, v0; s_nop 0; +s_nop 0; v_addc_co_u32 v2, vcc, 0, v0, vcc",
    ),
    (WaitStates, "gfx900", "s_setreg_b32 hwreg(1, 28, 1), s0; s_nop 0; +s_nop 0; v_mov_b32 v1, 0"),
    (WaitStates, "gfx900", "s_mov_b32 m0, 1; +s_nop 0; s_sendmsg 1"),
    (
        WaitStates,
        "gfx900",
        "buffer_atomic_cmpswap_x2 v[4:7], off, s[0:3], s4; +s_nop 0; v_mov_b32 v7, 0",
    ),
    (WaitStates, "gfx908", "v_accvgpr_read v1, a0; s_nop 0; +s_nop 0; ds_write_b32 v0, v1"),
    (WaitStates, "gfx908", "v_cmpx_eq_u32 vcc, 0, v0; s_nop 2; +s_nop 0; v_accvgpr_write a0, 0"),
    (
        WaitStates,
        "gfx942",
        "v_cmpx_eq_u32 vcc, 0, v0; s_nop 2; +s_nop 0; v_readfirstlane_b32 s2, v0",
    ),
    (WaitStates, "gfx1200", "s_setprio 1; +s_nop 0; s_getreg_b32 s2, hwreg(4)"),
    (
        Clause,
        "gfx1030",
        "s_clause 1; s_load_dword s2, s[0:1], 0; +s_load_dword s3, s[0:1], 4; v_mov_b32 v1, 0",
    ),
    (
        Clause,
        "gfx1100",
        "s_clause 2; global_load_b32 v1, v0, s[0:1]; s_nop 0; +scratch_load_b32 v2, off, off; global_store_b32 v0, v0, s[0:1]",
    ),
    (Clause, "gfx1200", "s_dcache_inv; +s_nop 0; s_load_b32 s2, s[0:1], 0"),
    (InstructionCache, "gfx942", "s_icache_inv; s_nop 15; +s_branch 0; v_mov_b32 v1, 0"),
    (
        CompareThenPermute,
        "gfx1030",
        "v_cmpx_eq_u32 0, v0; +v_mov_b32 v0, v0; v_permlane16_b32 v1, v0, 0, 0",
    ),
    (
        UseBeforeWait,
        "gfx942",
        "s_load_dword s2, s[0:1], 0; +s_waitcnt lgkmcnt(0); s_mov_b32 s3, s2",
    ),
    // Scalar loads return in any order.
    (
        UseBeforeWait,
        "gfx942",
        "s_load_dword s2, s[0:1], 0; s_load_dword s3, s[0:1], 4; s_waitcnt lgkmcnt(1); +s_waitcnt lgkmcnt(0); s_mov_b32 s4, s2",
    ),
    (
        UseBeforeWait,
        "gfx942",
        "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1]; s_waitcnt vmcnt(1); v_mov_b32 v3, v1; +s_waitcnt vmcnt(0); v_mov_b32 v2, 0",
    ),
    // From gfx10 on, a store does not push a load out of its counter.
    (
        UseBeforeWait,
        "gfx1030",
        "global_load_dword v1, v0, s[0:1]; global_store_dword v0, v0, s[0:1]; s_waitcnt vmcnt(1); +s_waitcnt vmcnt(0); v_mov_b32 v2, v1",
    ),
    (
        UseBeforeWait,
        "gfx1100",
        "flat_load_b32 v2, v[0:1]; s_waitcnt vmcnt(0); +s_waitcnt lgkmcnt(0); v_mov_b32 v3, v2",
    ),
    (
        UseBeforeWait,
        "gfx1200",
        "global_load_b32 v1, v0, s[0:1]; +s_wait_loadcnt 0; global_load_b32 v1, v0, s[0:1]",
    ),
    // Only the path that skips the second load is wrong.
    (
        UseBeforeWait,
        "gfx1100",
        "ds_load_b32 v1, v0; s_cbranch_scc0 .La; ds_load_b32 v2, v0; .La:; s_waitcnt lgkmcnt(1); +s_waitcnt lgkmcnt(0); v_mov_b32 v3, v1",
    ),
    (
        UseBeforeWait,
        "gfx1100",
        ".La:; +s_waitcnt lgkmcnt(0); v_mov_b32 v2, v1; ds_load_b32 v1, v0; s_cbranch_scc0 .La",
    ),
    // Over a long branch, and into a call.
    (
        UseBeforeWait,
        "gfx1100",
        "ds_load_b32 v1, v0; s_getpc_b64 s[2:3]; s_add_u32 s2, s2, 16; s_addc_u32 s3, s3, 0; s_setpc_b64 s[2:3]; s_endpgm; +s_waitcnt 0; v_mov_b32 v2, v1",
    ),
    (
        UseBeforeWait,
        "gfx1100",
        "s_call_b64 s[2:3], .Lf; v_mov_b32 v2, v1; s_endpgm; .Lf:; ds_load_b32 v1, v0; +s_waitcnt 0; s_setpc_b64 s[2:3]",
    ),
    // Flat accesses keep their turn in each counter, but not on gfx9.
    (
        UseBeforeWait,
        "gfx1100",
        "flat_load_b32 v2, v[0:1]; +flat_load_b32 v3, v[0:1]; s_waitcnt vmcnt(1) lgkmcnt(1); v_mov_b32 v4, v2",
    ),
    (
        UseBeforeWait,
        "gfx942",
        "flat_load_dword v2, v[0:1]; flat_load_dword v3, v[0:1]; s_waitcnt vmcnt(1) lgkmcnt(1); +s_waitcnt 0; v_mov_b32 v4, v2",
    ),
    (UseBeforeWait, "gfx1100", "flat_load_b32 v2, v[0:1]; +s_waitcnt 0; flat_load_b32 v2, v[0:1]"),
    (
        UseBeforeWait,
        "gfx1200",
        "s_sendmsg_rtn_b64 s[2:3], sendmsg(MSG_RTN_GET_REALTIME); +s_wait_kmcnt 0; s_mov_b32 s4, s3",
    ),
    // The invalidation belongs to the coherent load.
    (
        Acquire,
        "gfx1100",
        "global_atomic_add_u32 v0, v0, s[0:1]; global_load_b32 v2, v0, s[0:1]; +global_load_b32 v1, v0, s[0:1] glc; s_waitcnt vmcnt(0); buffer_gl0_inv",
    ),
    (
        Release,
        "gfx1100",
        "global_store_b32 v0, v0, s[0:1]; +s_waitcnt_vscnt null, 0; global_atomic_add_u32 v1, v0, v0, s[0:1] glc; s_waitcnt vmcnt(0); buffer_gl0_inv",
    ),
    (
        PossibleRelease,
        "gfx1100",
        "global_store_b32 v0, v0, s[0:1]; +s_waitcnt_vscnt null, 0; global_atomic_swap_b32 v1, v0, v0, s[0:1] glc; s_waitcnt vmcnt(0); buffer_gl0_inv",
    ),
    // The second product supplies all that the third adds.
    (
        Matrix,
        "gfx942",
        "v_mfma_f32_16x16x16_f16 v[6:9], v[0:1], v[2:3], 0; +v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[6:9];
         v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]",
    ),
    // After a call, LLVM relies on the scalar unit's read of any register.
    (
        ScalarReuse,
        "gfx1200",
        "+s_call_b64 s[8:9], 0; v_mov_b32 v1, s2; v_readfirstlane_b32 s2, v0; s_mov_b32 s4, s6; v_mov_b32 v1, s2",
    ),
    (UseBeforeWait, "gfx1200", "ds_load_b32 v1, v0; +s_waitcnt vmcnt(0); v_mov_b32 v2, v1"),
    (Barrier, "gfx942", "ds_write_b32 v0, v0; +s_waitcnt lgkmcnt(0); s_barrier"),
    (
        Barrier,
        "gfx1200",
        "ds_add_u32 v0, v0; +s_wait_dscnt 0; s_barrier_signal -1; s_barrier_wait -1",
    ),
    (
        Release,
        "gfx942",
        "global_store_dword v0, v0, s[0:1]; buffer_wbl2 sc1; +s_waitcnt vmcnt(0); global_atomic_add v0, v0, s[0:1]",
    ),
    (
        Release,
        "gfx1100",
        "global_store_b32 v0, v0, s[0:1]; +s_waitcnt_vscnt null, 0; global_atomic_add_u32 v0, v0, s[0:1]; s_waitcnt_vscnt null, 0; buffer_gl1_inv; buffer_gl0_inv",
    ),
    (
        Release,
        "gfx1030",
        "global_store_dword v0, v0, s[0:1]; +s_waitcnt_vscnt null, 0; s_barrier; buffer_gl0_inv",
    ),
    (
        WriteBack,
        "gfx1200",
        "global_wb scope:SCOPE_SYS; +s_wait_storecnt 0; global_atomic_add_u32 v0, v0, s[0:1]",
    ),
    (
        Acquire,
        "gfx90a",
        "global_atomic_add v0, v0, s[0:1]; +s_waitcnt vmcnt(0); buffer_wbinvl1_vol",
    ),
    (
        WaitStates,
        "gfx900",
        "v_readfirstlane_b32 s2, v0; s_nop 3; +s_nop 0; global_load_dword v1, v0, s[2:3]",
    ),
    (
        WaitStates,
        "gfx900",
        "v_readfirstlane_b32 s2, v0; s_nop 2; +s_nop 0; v_readlane_b32 s3, v0, s2",
    ),
    (
        WaitStates,
        "gfx900",
        "v_cmp_eq_u32 vcc, 0, v0; s_nop 2; +s_nop 0; v_div_fmas_f32 v1, v0, v0, v0",
    ),
    (WaitStates, "gfx900", "v_cmp_eq_u32 vcc, 0, v0; s_nop 3; +s_nop 0; v_mov_b32 v1, vccz"),
    (
        WaitStates,
        "gfx900",
        "v_mov_b32 v1, 0; s_cbranch_scc0 .La; s_nop 7; .La:; +s_nop 0; v_mov_b32 v2, v1 row_shr:1",
    ),
    (
        WaitStates,
        "gfx900",
        "v_cmpx_eq_u32 vcc, 0, v0; s_nop 3; +s_nop 0; v_mov_b32 v2, v1 row_shr:1",
    ),
    (WaitStates, "gfx900", "s_mov_b32 m0, 1; +s_nop 0; s_movrels_b32 s2, s3"),
    (
        WaitStates,
        "gfx900",
        "s_setreg_b32 hwreg(1), s0; s_nop 0; +s_nop 0; s_getreg_b32 s2, hwreg(1)",
    ),
    (WaitStates, "gfx900", "global_store_dwordx4 v0, v[4:7], s[0:1]; +s_nop 0; v_mov_b32 v7, 0"),
    (
        WaitStates,
        "gfx942",
        "global_store_dwordx4 v0, v[4:7], s[0:1]; s_nop 0; +s_nop 0; v_mov_b32 v7, 0",
    ),
    (WaitStates, "gfx908", "v_accvgpr_write a0, v0; s_nop 1; +s_nop 0; v_accvgpr_read v1, a0"),
    (WaitStates, "gfx908", "v_mov_b32 v1, 0; s_nop 0; +s_nop 0; v_accvgpr_write a0, v1"),
    (
        WaitStates,
        "gfx90a",
        "v_dot4_u32_u8 v1, v0, v0, v1; v_dot4_u32_u8 v1, v0, v0, v1; s_nop 1; +s_nop 0; v_mov_b32 v2, v1",
    ),
    (WaitStates, "gfx942", "v_exp_f32 v1, v0; +s_nop 0; v_mov_b32 v2, v1"),
    (WaitStates, "gfx942", "v_mov_b32 v1, v0 dst_sel:WORD_1; +s_nop 0; v_mov_b32 v2, v1"),
    (
        WaitStates,
        "gfx942",
        "v_cmp_eq_u32 vcc, 0, v0; s_nop 0; +s_nop 0; v_cndmask_b32 v1, 0, v0, vcc",
    ),
    (WaitStates, "gfx942", "v_mov_b32 v1, 0; +s_nop 0; v_readfirstlane_b32 s2, v1"),
    (WaitStates, "gfx950", "v_mov_b32 v1, 0; s_nop 0; +s_nop 0; v_permlane16_swap_b32 v1, v2"),
    (Replay, "gfx942", "s_load_dword s2, s[0:1], 0; +s_nop 0; s_load_dword s0, s[0:1], 4"),
    (
        LongReplay,
        "gfx90a",
        "global_load_dword v1, v7, s[0:1]; +s_nop 0; global_load_dword v2, v0, s[0:1]; global_load_dword v3, v0, s[0:1]; global_load_dword v4, v0, s[0:1]; global_load_dword v5, v0, s[0:1]; global_load_dword v6, v0, s[0:1]; global_load_dword v7, v0, s[0:1]",
    ),
    (
        TranscendentalUse,
        "gfx1100",
        "v_exp_f32 v1, v0; v_exp_f32 v2, v0; +s_waitcnt_depctr depctr_va_vdst(0); v_mov_b32 v3, v1",
    ),
    (
        TranscendentalUse,
        "gfx1100",
        "v_exp_f32 v1, v0; v_nop; v_nop; v_nop; v_nop; v_nop; +v_nop; v_mov_b32 v3, v1",
    ),
    (
        CompareThenPermute,
        "gfx1151",
        "v_cmpx_eq_u32 0, v0; v_nop; +v_mov_b32 v0, v0; v_permlanex16_b32 v1, v0, 0, 0",
    ),
    (
        ScalarReuse,
        "gfx1200",
        "v_mov_b32 v1, s2; s_mov_b32 s3, 1; +s_wait_alu depctr_sa_sdst(0); s_mov_b32 s4, s3",
    ),
    (
        ScalarReuse,
        "gfx1200",
        "v_mov_b32 v1, s2; v_readfirstlane_b32 s2, v0; +s_wait_alu depctr_va_sdst(0); v_mov_b32 v1, s2",
    ),
    (
        ScalarReuse,
        "gfx1200",
        ".La:; v_cmp_eq_u32 vcc_lo, 0, v0; +s_wait_alu depctr_va_vcc(0); v_cndmask_b32 v1, 0, v0, vcc_lo; s_cbranch_scc0 .La",
    ),
    (
        Invalidation,
        "gfx1200",
        "global_inv scope:SCOPE_DEV; +s_wait_loadcnt 0; s_barrier_signal -1; s_barrier_wait -1; global_inv scope:SCOPE_SE",
    ),
    (
        CalleeInvalidation,
        "gfx1200",
        "s_call_b64 s[2:3], .Lf; +s_wait_loadcnt 0; s_barrier_signal -1; s_barrier_wait -1; global_inv scope:SCOPE_SE; s_endpgm;
         .Lf:; global_inv scope:SCOPE_SYS; s_setpc_b64 s[2:3]",
    ),
    (
        SystemStore,
        "gfx1200",
        "global_load_b32 v1, v0, s[0:1]; +s_wait_loadcnt 0; global_store_b32 v0, v0, s[0:1] scope:SCOPE_SYS",
    ),
    (BusyBarrier, "gfx908", "global_load_dword v1, v0, s[0:1]; +s_waitcnt vmcnt(0); s_barrier"),
    (
        StoreData,
        "gfx950",
        "buffer_store_dwordx4 v[4:7], off, s[0:3], s4; +s_nop 0; v_mov_b32 v5, 0",
    ),
    // The lanes that these skip keep the result.
    (
        TranscendentalUse,
        "gfx1100",
        "v_rsq_f32 v2, v1; +s_waitcnt_depctr depctr_va_vdst(0); v_mov_b32 v2, v1 row_mirror row_mask:0x2",
    ),
    (
        TranscendentalUse,
        "gfx1100",
        "v_rsq_f32 v2, v1; +s_waitcnt_depctr depctr_va_vdst(0); v_permlane16_b32 v2, v1, 0, 0",
    ),
    (
        TranscendentalUse,
        "gfx1100",
        "v_rsq_f32 v2, v1; +s_waitcnt_depctr depctr_va_vdst(0); v_writelane_b32 v2, 0, 0",
    ),
    (Descriptor, "gfx1100", "+s_mov_b64 s[4:5], s[0:1]; s_load_b32 s2, s[4:5], 0"),
    (Unreadable, "gfx1100", "+s_endpgm; .long 0xffffffff"),
    (Unreadable, "gfx1100", "+s_endpgm; s_setpc_b64 s[0:1]"),
    (Unreadable, "gfx1100", "+s_endpgm; s_branch 10"),
];

/// A change to a right kernel's text, as what is replaced and what replaces it.
const CHANGES: &[(Rule, &str, &str, [&str; 2])] = &[
    (Operands, "gfx1100", "v_mad_u64_u32 v[2:3], null, v0, v1, 0", ["v[2:3]", "v[1:2]"]),
    (
        Operands,
        "gfx1100",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]",
        ["v[8:15], v[8:15]", "v[0:7], v[8:15]"],
    ),
    (
        TranscendentalUse,
        "gfx1100",
        "v_log_f16 v1.l, v1.l; v_log_f16 v1.h, v1.h",
        ["v1.h, v1.h", "v1.h, v1.l"],
    ),
    (
        TranscendentalUse,
        "gfx1100",
        "v_log_f16 v1.l, v1.l; v_mov_b16 v2.l, v1.h",
        ["b16 v2.l, v1.h", "b32 v2, v1"],
    ),
    // Accumulation registers after the count do not help.
    (Operands, "gfx90a", "v_lshlrev_b64 v[0:1], v14, v[0:1]", ["v14", "v15"]),
    (ShiftCount, "gfx942", "v_lshrrev_b64 v[0:1], v7, v[0:1]", ["v7", "v15"]),
    (ShiftCount, "gfx950", "v_ashrrev_i64 v[0:1], v7, v[0:1]", ["v7", "v15"]),
    (
        DualParity,
        "gfx1100",
        "v_dual_add_f32 v1, v1, v3 :: v_dual_add_f32 v2, v4, v2",
        ["v4, v2", "v3, v2"],
    ),
    (
        DualParity,
        "gfx1151",
        "v_dual_add_f32 v1, v1, v3 :: v_dual_add_f32 v2, v4, v2",
        ["v4, v2", "v4, v5"],
    ),
    (
        Operands,
        "gfx942",
        "v_cvt_f32_bf8_sdwa v1, v0 src0_sel:BYTE_0",
        ["_sdwa v1, v0 src0_sel:BYTE_0", " v1, v0"],
    ),
    (
        PackedSelect,
        "gfx950",
        "v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[0:1] op_sel:[1,1,0]",
        ["op_sel:[1,", "op_sel:[0,"],
    ),
    (ScratchOffset, "gfx942", "scratch_load_dword v1, off, s2 offset:4", ["offset:4", "offset:-4"]),
    (WriteThrough, "gfx940", "scratch_store_dword v0, v0, off sc0 sc1", [" sc0 sc1", " sc1"]),
    (
        NativeAtomic,
        "gfx941",
        "global_atomic_cmpswap v0, v[2:3], s[0:1]",
        ["cmpswap v0, v[2:3]", "add v0, v2"],
    ),
    (Operands, "gfx1200", "v_s_rcp_f32 s2, s0", ["f32 s2", "f32 vcc_lo"]),
    (Disputed, "gfx1200", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2", ["v1, v2", "v1, v0"]),
    (Disputed, "gfx942", "s_load_dwordx2 s[2:3], s[0:1], 0", ["s[2:3]", "s[0:1]"]),
    (Descriptor, "gfx1100", "v_mov_b32 v15, 0", ["v15", "v16"]),
    (Descriptor, "gfx942", "v_accvgpr_write a15, 0", ["a15", "a16"]),
    (Descriptor, "gfx942", "s_mov_b32 s17, 0", ["s17", "s18"]),
    (
        Descriptor,
        "gfx942",
        "scratch_store_dword off, v0, off offset:12",
        ["offset:12", "offset:13"],
    ),
    (
        Descriptor,
        "gfx942",
        "scratch_store_dword v0, v0, off",
        ["enable_private_segment 1", "enable_private_segment 0"],
    ),
    (
        Descriptor,
        "gfx942",
        "",
        ["amdhsa_group_segment_fixed_size 0", "amdhsa_group_segment_fixed_size 4"],
    ),
    (Descriptor, "gfx1100", "", ["user_sgpr_count 16", "user_sgpr_count 2"]),
    (Padding, "gfx1100", "", [".fill", "; .fill"]),
];

#[test]
fn each_marked_instruction_is_needed() {
    for &(rule, target, program) in PROGRAMS {
        let without: Vec<_> =
            program.split(';').filter(|line| !line.trim().starts_with('+')).collect();
        assert_eq!(rules(&module(target, &program.replace('+', "")), target), [], "{program}");
        assert_eq!(rules(&module(target, &without.join(";")), target), [rule], "{program}");
    }
}

#[test]
fn each_change_is_noticed() {
    for &(rule, target, program, [from, to]) in CHANGES {
        let text = module(target, program);
        assert_eq!(rules(&text, target), [], "{program}");
        assert_eq!(rules(&text.replace(from, to), target), [rule], "{from} to {to}");
    }
}

#[test]
fn a_hazard_belongs_to_its_chips_alone() {
    for (target, program) in [
        ("gfx90a", "v_exp_f32 v1, v0; v_mov_b32 v2, v1"),
        ("gfx942:xnack-", "s_load_dword s2, s[0:1], 0; s_load_dword s0, s[0:1], 4"),
        ("gfx1030", "v_readfirstlane_b32 s2, v0; global_load_dword v1, v0, s[2:3]"),
        ("gfx1151", "v_exp_f32 v1, v0; v_mov_b32 v2, v1"),
        ("gfx1100", "global_load_b32 v1, v0, s[0:1]; global_load_b32 v1, v0, s[0:1]"),
        ("gfx942", "s_load_dword s0, s[0:1], 0"),
        ("gfx942", "s_setreg_b32 hwreg(1, 4, 2), s0; v_mov_b32 v1, 0"),
        ("gfx942", "s_mov_b32 m0, 0; ds_append v1"),
        (
            "gfx1030",
            "s_clause 1; global_load_dword v1, v0, s[0:1]; global_store_dword v0, v0, s[0:1]",
        ),
        ("gfx1030", "s_icache_inv; v_mov_b32 v1, 0"),
        ("gfx1200", "v_dual_add_f32 v1, v1, v3 :: v_dual_add_f32 v2, v3, v2"),
        ("gfx942", "v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel:[0,1]"),
        ("gfx908", "v_lshlrev_b64 v[0:1], v15, v[0:1]"),
        ("gfx90a", "buffer_store_dwordx4 v[4:7], off, s[0:3], s4; v_mov_b32 v5, 0"),
        ("gfx90a", "global_load_dword v1, v0, s[0:1]; s_barrier"),
        ("gfx1100", "scratch_load_b32 v1, off, s2 offset:-4"),
        // Each wave makes this invalidation again for itself.
        (
            "gfx1200",
            "global_inv scope:SCOPE_SE; s_barrier_signal -1; s_barrier_wait -1; global_inv scope:SCOPE_SE",
        ),
        // A barrier for LDS alone lets stores to global memory be.
        ("gfx1100", "global_store_b32 v0, v0, s[0:1]; s_barrier"),
    ] {
        assert_eq!(rules(&module(target, program), target), [], "{program}");
    }
}

#[test]
fn half_of_a_wave_of_64_may_overwrite_what_the_other_half_reads() {
    for (source, found) in [("s2", &[Disputed][..]), ("s3", &[])] {
        let text = module("gfx1100", &format!("v_cmp_eq_u32_e64 s2, {source}, v0"));
        let mut bytes = assemble(&text, "gfx1100".parse().unwrap()).unwrap().code_object;
        let descriptor = CodeObject::parse(&bytes).unwrap().kernels[0].descriptor.0;
        let at = bytes.windows(64).position(|window| window == descriptor).unwrap();
        // The bit that asks for waves of 32. The metadata then disagrees.
        bytes[at + 57] &= !4;
        let findings = wavelift_check::check(&CodeObject::parse(&bytes).unwrap());
        let rules = findings.iter().map(|finding| finding.rule).filter(|&rule| rule != Descriptor);
        assert_eq!(rules.collect::<Vec<_>>(), found);
    }
}

#[test]
fn every_rule_is_tested_and_documented() {
    let tested: BTreeSet<_> =
        PROGRAMS.iter().map(|row| row.0).chain(CHANGES.iter().map(|row| row.0)).collect();
    assert!(tested.iter().eq(Rule::ALL));
    let page = std::fs::read_to_string(wavelift_testkit::workspace_root().join("docs/checker.md"))
        .unwrap();
    for rule in Rule::ALL {
        assert!(page.contains(&format!("| `{}` |", rule.name())), "{}", rule.name());
    }
}
