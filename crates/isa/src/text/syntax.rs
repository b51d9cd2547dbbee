//! The words of the assembly text, and the order in which it has an instruction's operands.

use wavelift_target::{Chip, Encoding, Feature};

use crate::{
    AccessKind, CachePolicy, Class, DppControl, Format, InlineFloat, Inst, Op, Place, Slot,
    Special, Type,
};

/// The operands that the text shows, in order. `returns` matters only to atomics outside LDS.
pub(super) fn places(op: Op, chip: &Chip, returns: bool) -> Vec<Place> {
    let info = op.info();
    let source = |i: usize| Place::Src(i as u8);
    let [address, base, data, extra] =
        [Inst::ADDRESS, Inst::BASE, Inst::DATA, Inst::EXTRA].map(source);
    let accesses = info.access.is_some();
    let has = |i: usize| info.src[i].is_some();
    let atomic = info.format.is_vmem() && info.access.is_some_and(|access| access.is_atomic());
    let result = (Place::Dst(0), info.dst[0].is_some() && (returns || !atomic));
    let candidates = match info.format {
        Format::Smem => vec![result, (base, accesses)],
        Format::Ds => {
            let mut values = [(data, has(Inst::DATA)), (extra, has(Inst::EXTRA))];
            if op.compares_first(chip.encoding) {
                values.reverse();
            }
            vec![result, (address, accesses || has(Inst::ADDRESS)), values[0], values[1]]
        }
        Format::Global | Format::Flat | Format::Scratch => {
            let has_base = accesses && info.format != Format::Flat;
            vec![result, (address, accesses), (data, has(Inst::DATA)), (base, has_base)]
        }
        Format::Buffer => {
            let value = if has(Inst::DATA) { data } else { Place::Dst(0) };
            let has_value = accesses && !info.has(crate::Flag::ToLds);
            vec![(value, has_value), (address, accesses), (base, accesses), (extra, accesses)]
        }
        _ => {
            let named = |i: usize| info.src[i].is_some_and(|slot| slot.class != Class::Tied);
            let results = (0..2).map(|i| {
                (Place::Dst(i), info.dst[i as usize].is_some() && !op.writes_only_exec(chip))
            });
            results.chain((0..3).map(|i| (source(i), named(i)))).collect()
        }
    };
    candidates.into_iter().filter_map(|(place, shown)| shown.then_some(place)).collect()
}

impl Place {
    pub(super) fn slot(self, op: Op) -> Option<Slot> {
        match self {
            Place::Dst(i) => op.info().dst[i as usize],
            Place::Src(i) => op.info().src[i as usize],
        }
    }

    pub(super) fn ty(self, op: Op) -> Type {
        self.slot(op).map_or(Type::B32, |slot| slot.ty)
    }

    pub(super) fn dwords(self, inst: &Inst, chip: &Chip) -> u32 {
        match self {
            Place::Dst(i) => inst.dst_dwords(i as usize, chip),
            Place::Src(i) => inst.src_dwords(i as usize, chip),
        }
    }

    /// Its bit in `op_sel`, and for a source in the other masks of [`Modifiers`](crate::Modifiers).
    pub(super) fn bit(self) -> u8 {
        match self {
            Place::Src(i @ ..3) => 1 << i,
            Place::Dst(0) => crate::Modifiers::DST_HIGH,
            _ => 0,
        }
    }
}

/// How many sources the list after `op_sel:` and its like has an entry for.
pub(super) fn listed_sources(op: Op) -> usize {
    op.info().src[..3].iter().flatten().filter(|slot| slot.ty != Type::Mask).count()
}

/// How many entries before the destination's the `op_sel` of a VOP3 instruction has. One that writes
/// a byte uses the entry of a third source, whether it has one or not.
pub(super) fn selected_sources(op: Op) -> usize {
    match op.info().recode {
        Some(recode) if recode.narrows() && recode.fields() == 4 => 3,
        _ => op.info().src[..3].iter().flatten().count(),
    }
}

/// Whether the text has `neg` for `blgp`.
pub(super) fn negates_by_blgp(op: Op, chip: &Chip) -> bool {
    chip.has(Feature::Mfma3) && op.info().matrix.is_some_and(|product| product.sums.bits() == 64)
}

/// A named register's name alone, and as the start of a pair if that has another.
pub(super) const fn special_names(special: Special) -> (&'static str, Option<&'static str>) {
    match special {
        Special::VccLo => ("vcc_lo", Some("vcc")),
        Special::VccHi => ("vcc_hi", None),
        Special::ExecLo => ("exec_lo", Some("exec")),
        Special::ExecHi => ("exec_hi", None),
        Special::M0 => ("m0", None),
        Special::Null => ("null", None),
        Special::FlatScratchLo => ("flat_scratch_lo", Some("flat_scratch")),
        Special::FlatScratchHi => ("flat_scratch_hi", None),
        Special::Scc => ("src_scc", None),
        Special::Vccz => ("src_vccz", None),
        Special::Execz => ("src_execz", None),
        Special::SharedBase => ("src_shared_base", None),
        Special::SharedLimit => ("src_shared_limit", None),
        Special::PrivateBase => ("src_private_base", None),
        Special::PrivateLimit => ("src_private_limit", None),
    }
}

pub(super) const fn float_name(float: InlineFloat, dwords: u32) -> &'static str {
    let inverse_two_pi = if dwords == 2 { "0.15915494309189532" } else { "0.15915494" };
    ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", inverse_two_pi][float as usize]
}

pub(super) const SDWA_SELECTS: [&str; 7] =
    ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(super) const SDWA_UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub(super) const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

/// A DPP control's word, and the number after it. The list of `quad_perm` is not a number.
pub(super) fn dpp_name(control: DppControl, chip: &Chip) -> (&'static str, Option<u8>) {
    match control {
        DppControl::QuadPerm(_) => ("quad_perm", None),
        DppControl::RowShl(by) => ("row_shl", Some(by)),
        DppControl::RowShr(by) => ("row_shr", Some(by)),
        DppControl::RowRor(by) => ("row_ror", Some(by)),
        DppControl::WaveShl => ("wave_shl", Some(1)),
        DppControl::WaveRol => ("wave_rol", Some(1)),
        DppControl::WaveShr => ("wave_shr", Some(1)),
        DppControl::WaveRor => ("wave_ror", Some(1)),
        DppControl::RowMirror => ("row_mirror", None),
        DppControl::RowHalfMirror => ("row_half_mirror", None),
        DppControl::RowBcast15 => ("row_bcast", Some(15)),
        DppControl::RowBcast31 => ("row_bcast", Some(31)),
        DppControl::RowShare(lane) if chip.has(Feature::Dpp64) => ("row_newbcast", Some(lane)),
        DppControl::RowShare(lane) => ("row_share", Some(lane)),
        DppControl::RowXmask(mask) => ("row_xmask", Some(mask)),
    }
}

/// The cache bits that are single words, in the order of the text.
pub(super) fn cache_names(format: Format, chip: &Chip) -> [(CachePolicy, &'static str); 4] {
    let renamed = chip.has(Feature::ScopeBits) && format != Format::Smem;
    let [glc, slc, scc] = if renamed { ["sc0", "nt", "sc1"] } else { ["glc", "slc", "scc"] };
    [
        (CachePolicy::GLC, glc),
        (CachePolicy::SLC, slc),
        (CachePolicy::DLC, "dlc"),
        (CachePolicy::SCC, scc),
    ]
}

/// The name of a temporal hint, if the text has one for it at this scope.
pub(super) fn hint_name(op: Op, cache: CachePolicy) -> Option<&'static str> {
    let system = cache.scope() == CachePolicy::SCOPE_SYS.scope();
    let hint = cache.hint() as usize;
    let names: &[&str] = match op.info().access?.kind {
        AccessKind::Load | AccessKind::LoadSigned if hint == 3 && system => {
            return Some("TH_LOAD_BYPASS");
        }
        AccessKind::Store if hint == 3 && system => return Some("TH_STORE_BYPASS"),
        AccessKind::Load | AccessKind::LoadSigned => &[
            "TH_LOAD_RT",
            "TH_LOAD_NT",
            "TH_LOAD_HT",
            "TH_LOAD_LU",
            "TH_LOAD_NT_RT",
            "TH_LOAD_RT_NT",
            "TH_LOAD_NT_HT",
        ],
        AccessKind::Store => &[
            "TH_STORE_RT",
            "TH_STORE_NT",
            "TH_STORE_HT",
            "TH_STORE_WB",
            "TH_STORE_NT_RT",
            "TH_STORE_RT_NT",
            "TH_STORE_NT_HT",
            "TH_STORE_NT_WB",
        ],
        AccessKind::Atomic(_) => match hint {
            4 => return Some("TH_ATOMIC_CASCADE_RT"),
            6 => return Some("TH_ATOMIC_CASCADE_NT"),
            _ => &["TH_ATOMIC_RT", "TH_ATOMIC_RETURN", "TH_ATOMIC_NT", "TH_ATOMIC_NT_RETURN"],
        },
    };
    names.get(hint).copied()
}

/// The hardware registers that compute kernels use, by number. The others are written as numbers.
pub(super) const fn hardware_registers(encoding: Encoding) -> &'static [(u8, &'static str)] {
    match encoding {
        Encoding::Gfx9 => &[
            (1, "HW_REG_MODE"),
            (2, "HW_REG_STATUS"),
            (3, "HW_REG_TRAPSTS"),
            (4, "HW_REG_HW_ID"),
            (5, "HW_REG_GPR_ALLOC"),
            (6, "HW_REG_LDS_ALLOC"),
            (7, "HW_REG_IB_STS"),
            (15, "HW_REG_SH_MEM_BASES"),
        ],
        Encoding::Gfx10 | Encoding::Gfx11 => &[
            (1, "HW_REG_MODE"),
            (2, "HW_REG_STATUS"),
            (3, "HW_REG_TRAPSTS"),
            (5, "HW_REG_GPR_ALLOC"),
            (6, "HW_REG_LDS_ALLOC"),
            (7, "HW_REG_IB_STS"),
            (15, "HW_REG_SH_MEM_BASES"),
            (20, "HW_REG_FLAT_SCR_LO"),
            (21, "HW_REG_FLAT_SCR_HI"),
            (23, "HW_REG_HW_ID1"),
            (24, "HW_REG_HW_ID2"),
            (29, "HW_REG_SHADER_CYCLES"),
        ],
        Encoding::Gfx12 => &[
            (1, "HW_REG_WAVE_MODE"),
            (1, "HW_REG_MODE"),
            (2, "HW_REG_WAVE_STATUS"),
            (2, "HW_REG_STATUS"),
            (5, "HW_REG_WAVE_GPR_ALLOC"),
            (6, "HW_REG_WAVE_LDS_ALLOC"),
            (7, "HW_REG_IB_STS"),
            (20, "HW_REG_WAVE_SCRATCH_BASE_LO"),
            (21, "HW_REG_WAVE_SCRATCH_BASE_HI"),
            (23, "HW_REG_WAVE_HW_ID1"),
            (24, "HW_REG_WAVE_HW_ID2"),
            (26, "HW_REG_WAVE_SCHED_MODE"),
            (29, "HW_REG_SHADER_CYCLES_LO"),
            (30, "HW_REG_SHADER_CYCLES_HI"),
        ],
    }
}

/// The messages that compute kernels send, likewise.
pub(super) const fn messages(encoding: Encoding) -> &'static [(u8, &'static str)] {
    match encoding {
        Encoding::Gfx9 | Encoding::Gfx10 => &[(1, "MSG_INTERRUPT")],
        Encoding::Gfx11 | Encoding::Gfx12 => {
            &[(1, "MSG_INTERRUPT"), (3, "MSG_DEALLOC_VGPRS"), (131, "MSG_RTN_GET_REALTIME")]
        }
    }
}
