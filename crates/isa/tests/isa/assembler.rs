//! The assembler on text that the printer never writes: other spellings, and mistakes.

use wavelift_isa::text::assemble;
use wavelift_testkit::{LlvmMc, Random};

use crate::chip;

const SPELLINGS: &[(&str, &[&str])] = &[
    (
        "gfx942",
        &[
            "v_add_f32 v0, v1, v2",
            "v_add_f32 v0, v1, s2 ; the long form, with the operands in order",
            "V_MUL_F32 v0, 1.5, v[2] // a float literal",
            "v_add_f32 v0, abs(v1), neg(v2) mul:2",
            "v_add_f32 v0, 0x3f800000, v1",
            "v_add_f16 v0, -1.25e1, v1",
            "v_rcp_f64 v[0:1], 100.0",
            "v_add_f64 v[0:1], 0x3ff0000000000000, v[2:3]",
            "v_mov_b32 v0, -17",
            "v_mov_b32 v0, 0b101",
            "v_mov_b32 v0, 017",
            "v_cmp_lt_f32 v0, v1",
            "v_cndmask_b32 v0, v1, v2",
            "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
            "v_or_b32 v0, v1, v2 src1_sel:BYTE_1",
            "v_accvgpr_read v0, acc3",
            "s_mov_b32 s0, scc",
            "s_mov_b64 s[0:1], -1",
            "s_waitcnt vmcnt(1) & lgkmcnt(2)",
            "s_waitcnt 0",
            "s_movk_i32 s0, -2",
            "s_load_dword s0, s[2:3], s4",
            "s_load_dword s0, s[2:3], s4 offset:0",
            "global_atomic_add v0, v[2:3], v1, off sc1 sc0",
        ],
    ),
    (
        "gfx1100",
        &[
            "s_load_dwordx2 s[0:1], s[2:3], 8",
            "v_add_f16 v0, v1, v2",
            "v_add_f16 v0.h, v1.l, v200.h",
            "v_cmpx_eq_u32 v0, v1",
            "s_andn2_b32 s0, s1, s2",
        ],
    ),
    (
        "gfx1200",
        &["v_max_f32 v0, v1, v2", "v_maximum3_f16 v0, v1, v2, v3", "s_waitcnt_depctr 0xff9e"],
    ),
];

#[test]
fn other_spellings_encode_as_llvm_encodes_them() {
    for &(name, lines) in SPELLINGS {
        let ours = assemble(&lines.join("\n"), chip(name).into()).unwrap().instructions;
        assert_eq!(ours.len(), lines.len());
        let Some(mc) = LlvmMc::find(name) else { continue };
        let lines: Vec<_> = lines.iter().map(|line| line.to_string()).collect();
        for ((line, (_, ours)), theirs) in lines.iter().zip(ours).zip(mc.encode(&lines)) {
            assert_eq!(Ok(ours.bytes().collect()), theirs.map(|theirs| theirs.bytes), "{line}");
        }
    }
}

const MISTAKES: &[(&str, &str, &str, &str)] = &[
    (
        "gfx950",
        "v_maximum3_f16 v0, v1, v2, v3",
        "v_maximum3_f16",
        "lacks the feature `minimum3_f16`",
    ),
    ("gfx1200", "v_pk_maximum3_f16 v0, v1, v2, v3", "v_pk_maximum3_f16", "`minimum3_pk_f16`"),
    (
        "gfx908",
        "global_atomic_add_f32 v0, v[2:3], v1, off glc",
        "global_atomic_add_f32",
        "`atomic_add_f32`",
    ),
    ("gfx942", "v_ad_f32 v0, v1, v2", "v_ad_f32", "did you mean `v_add_f32`"),
    ("gfx942", "s_load_b32 s0, s[2:3], 0", "s_load_b32", "it is `s_load_dword` there"),
    ("gfx1100", "ds_cmpst_b32 v0, v1, v2", "ds_cmpst_b32", "it is `ds_cmpstore_b32` there"),
    ("gfx942", "v_add_f32 v0, s1, s2", "v_add_f32", "the limit is 1"),
    ("gfx942", "v_fma_f32 v0, v1, v2, 1.5", "1.5", "source 2 must be"),
    ("gfx1100", "v_fma_f32 v0, v1, 2.5, 1.5", "v_fma_f32", "only one literal"),
    ("gfx942", "v_add_f64 v[1:2], v[2:3], v[4:5]", "v[1:2]", "a multiple of 2"),
    ("gfx942", "v_add_f64 v[0:1], v2, v[4:5]", "v2", "expected 64 bits"),
    ("gfx942", "v_rcp_f64 v[0:1], 0.1", "0.1", "does not fit"),
    ("gfx942", "v_mov_b32 v256, 0", "v256", "no such register"),
    ("gfx942", "s_mov_b32 s102, 0", "s102", "nothing like"),
    ("gfx942", "v_mov_b32 v0", "v_mov_b32", "expected 2 operands"),
    ("gfx942", "global_load_dword v0, v[2:3], off offset:4096", "4096", "from -4096 to 4095"),
    ("gfx942", "global_load_dword v0, v[2:3], off glc", "glc", "expected a modifier"),
    (
        "gfx942",
        "global_atomic_add v0, v[2:3], v1, off",
        "global_atomic_add",
        "asks for the old value",
    ),
    (
        "gfx1100",
        "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3",
        "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3",
        "bank",
    ),
    ("gfx942", "s_branch nowhere", "nowhere", "no label"),
    ("gfx942", "s_branch far\n.fill 32768, 4, 0\nfar:", "far", "cannot reach"),
    ("gfx942", "a: a:", "a", "defined twice"),
    (
        "gfx942",
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"",
        "\"amdgcn-amd-amdhsa--gfx900\"",
        "--target gfx900",
    ),
    ("gfx900", "k:\n.amdhsa_kernel k\n.end_amdhsa_kernel", ".amdhsa_kernel", "next_free_sgpr"),
    ("gfx900", ".amdgpu_metadata", ".amdgpu_metadata", "no `.end_amdgpu_metadata`"),
    ("gfx900", ".macro m", ".macro", "does not know"),
];

#[test]
fn mistakes_are_pointed_at() {
    for &(name, text, culprit, cause) in MISTAKES {
        let error = &assemble(text, chip(name).into()).unwrap_err()[0];
        let message = format!("{error}; {}", error.help.as_deref().unwrap_or_default());
        assert!(
            text[error.span.clone()] == *culprit && message.contains(cause),
            "{text}: {error:?}"
        );
    }
}

#[test]
fn mangled_text_is_assembled_or_refused() {
    let spellings = SPELLINGS.iter().flat_map(|(_, lines)| lines.iter().copied());
    let lines: Vec<_> = spellings.chain(MISTAKES.iter().map(|mistake| mistake.1)).collect();
    let mut random = Random::new(3);
    for _ in 0..5000 {
        let mut text: Vec<char> = random.pick(&lines).chars().collect();
        for _ in 0..1 + random.below(3) {
            let at = random.below(text.len());
            text[at] = random
                .pick(&[' ', ',', '[', ']', '(', '|', '-', ':', '"', '9', 'e', '.', 'é', '\n']);
        }
        let text: String = text.into_iter().collect();
        if let Err(errors) = assemble(&text, chip(random.pick(&["gfx942", "gfx1100"])).into()) {
            assert!(errors.iter().all(|error| text.get(error.span.clone()).is_some()), "{text}");
        }
    }
}
