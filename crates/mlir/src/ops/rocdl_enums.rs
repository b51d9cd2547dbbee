//! The words that MLIR 23 and later have for the immediate operands of `rocdl`.

/// The words of an enum, each with its bits.
type Words = &'static [(&'static str, i32)];

const VOLATILE: (&str, i32) = ("volatile", i32::MIN);

#[rustfmt::skip]
const ENUMS: [(&str, Words); 8] = [
    ("mfma_perm_b", &[
        ("bcast_first_32", 1), ("bcast_second_32", 2), ("rotate_16_right", 3), ("bcast_first_16", 4),
        ("bcast_second_16", 5), ("bcast_third_16", 6), ("bcast_fourth_16", 7),
    ]),
    ("mfma_neg_modifier", &[("neg_a", 1), ("neg_b", 2), ("neg_c", 4)]),
    ("matrix_format", &[("fp8_e4m3", 0), ("fp8_e5m2", 1), ("fp6_e2m3", 2), ("fp6_e3m2", 3), ("fp4_e2m1", 4)]),
    ("sched_group_mask", &[
        ("non_mem_non_sideeffect", 1), ("valu", 2), ("salu", 4), ("mfma_wmma", 8), ("all_vmem", 0x10),
        ("vmem_read", 0x20), ("vmem_write", 0x40), ("all_ds", 0x80), ("ds_read", 0x100),
        ("ds_write", 0x200), ("transcendental", 0x400), ("ldsdma", 0x800), ("all", 0xfff),
    ]),
    ("pre_gfx12_cache_policy", &[
        ("glc", 1), ("slc", 2), ("dlc", 4), ("swz", 8), ("scc", 16), ("all", 23), VOLATILE,
    ]),
    ("gfx942_cache_policy", &[("sc0", 1), ("nt", 2), ("swz", 8), ("sc1", 16), VOLATILE]),
    ("gfx12_cache_policy", &[
        ("nt", 1), ("ht", 2), ("lu", 3), ("nt_rt", 4), ("rt_nt", 5), ("nt_ht", 6), ("nt_wb", 7),
        ("scope_se", 8), ("scope_dev", 16), ("scope_sys", 24), ("nv", 32), ("swz", 64),
        ("scal", 0x800), VOLATILE,
    ]),
    ("gfx12_atomic_cache_policy", &[
        ("return", 1), ("nt", 2), ("cascade", 4), ("scope_se", 8), ("scope_dev", 16),
        ("scope_sys", 24), ("nv", 32), VOLATILE,
    ]),
];

/// The number of `#name<a|b>` if that is one of the enums, or else the word that it lacks.
pub(crate) fn rocdl_enum_value<'a>(name: &str, words: &'a str) -> Option<Result<i32, &'a str>> {
    let name = name.strip_prefix("rocdl.")?;
    let (_, known) = ENUMS.iter().find(|(own, _)| *own == name)?;
    let mut words = words.split('|').map(str::trim_ascii).filter(|&word| word != "none");
    Some(words.try_fold(0, |bits, word| {
        known.iter().find(|(own, _)| *own == word).map(|(_, own)| bits | own).ok_or(word)
    }))
}
