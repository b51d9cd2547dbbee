//! The named features that make up a chip's row.

macro_rules! features {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        /// One thing that some chips have, or suffer from, and others do not.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature {
            $(#[doc = $meaning] $variant,)*
        }

        impl Feature {
            /// Every feature, in the order of the table.
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            /// The name that messages use.
            pub const fn name(self) -> &'static str {
                match self { $(Feature::$variant => $name,)* }
            }

            /// What the feature means, in one sentence.
            pub const fn meaning(self) -> &'static str {
                match self { $(Feature::$variant => $meaning,)* }
            }
        }
    };
}

features! {
    // Instruction forms.
    Sdwa "sdwa" "Vector instructions can select bytes and words of their operands.",
    DppBroadcast "dpp_broadcast" "DPP has the row broadcasts and the whole-wave shifts.",
    DppRowMask "dpp_row_xmask" "DPP has `row_share` and `row_xmask`, and there is DPP8.",
    Dpp64 "dpp64" "DPP has `row_newbcast`, which moves 64-bit values too.",
    Vop3Dpp "vop3_dpp" "Comparisons and the 64-bit vector encodings can use DPP.",
    DppScalarSource "dpp_scalar_source" "With DPP, the second source can be scalar.",
    PermLane16 "permlane16" "`v_permlane16_b32` and `v_permlanex16_b32` exist.",
    PermLaneSwap "permlane_swap" "`v_permlane16_swap_b32` and `v_permlane32_swap_b32` exist.",
    Vop3Literal "vop3_literal" "A 64-bit vector encoding can carry a literal.",
    WideConstantBus "wide_constant_bus" "A vector instruction can read two scalar values.",
    DualIssue "dual_issue" "Two vector instructions can share one encoding.",
    OrderedDualIssue "ordered_dual_issue" "The first of the two must not overwrite a source of the second.",
    True16 "true16" "16-bit operands name a half of a register.",
    HalfRegisterNames "half_register_names" "LLVM 22 names those halves by default, as `v0.l` and `v0.h`.",
    DelayAlu "delay_alu" "`s_delay_alu` tells the scheduler about dependencies.",

    // Arithmetic.
    ScalarFloat "scalar_float" "The scalar unit computes with f16 and f32.",
    MadMacF32 "mad_mac_f32" "The unfused `v_mad_f32` and `v_mac_f32` exist.",
    FmacF32 "fmac_f32" "`v_fmac_f32` exists.",
    FmaakF32 "fmaak_f32" "`v_fmaak_f32` and `v_fmamk_f32` exist.",
    FmacF64 "fmac_f64" "`v_fmac_f64` exists.",
    FmaMix "fma_mix" "The mixed-precision multiply-add is fused.",
    CacheSwizzle "cache_swizzle" "A stride in a buffer's descriptor can spread its rows over the cache.",
    MadMix "mad_mix" "It is not fused.",
    PackedF32 "packed_f32" "Add, multiply and fma work on pairs of f32.",
    MovB64 "mov_b64" "`v_mov_b64` exists.",
    LshlAddU64 "lshl_add_u64" "`v_lshl_add_u64` exists.",
    Xnor "xnor" "`v_xnor_b32` exists.",
    BitOp3 "bitop3" "`v_bitop3` computes any function of three bits.",
    Dot "dot" "There are dot products of packed f16 and integers.",
    DotAccumulate "dot_accumulate" "`v_pk_fmac_f16` and the dot products that add to their destination exist.",
    DotWholeOperands "dot_whole_operands" "Dot products have no `op_sel`.",
    DotBf16 "dot_bf16" "`v_dot2_f32_bf16` exists.",
    Bf16Conversions "bf16_conversions" "Instructions convert between f32 and bf16.",
    PackingConversions "packing_conversions" "`v_cvt_pk_f16_f32` and the shifts that pack bytes exist.",
    Float8 "float8" "Instructions convert and multiply 8-bit floats.",
    FnuzFloat8 "fnuz_float8" "Those floats have the FNUZ formats, not OCP's.",
    ScaledConversions "scaled_conversions" "Conversions of 8-, 6- and 4-bit floats can take a scale.",
    Minimum3F32 "minimum3_f32" "`v_minimum3_f32` and `v_maximum3_f32` exist.",
    Minimum3F16 "minimum3_f16" "`v_minimum3_f16` and `v_maximum3_f16` exist.",
    Minimum3PkF16 "minimum3_pk_f16" "`v_pk_minimum3_f16` and `v_pk_maximum3_f16` exist.",
    Minimum2 "minimum2" "Two-operand IEEE minimum and maximum exist for every float type.",

    // Matrix cores.
    Mfma "mfma" "CDNA's matrix instructions exist.",
    Mfma2 "mfma2" "Their bf16 products are as deep as those of f16, and there are products of f64.",
    Mfma3 "mfma3" "They have CDNA3's names and speed, deeper products of i8, and sparse ones.",
    Mfma4 "mfma4" "There are products of twice that depth.",
    Xf32Products "xf32" "There are products of f32 at reduced precision.",
    SumsOnlyInAgprs "sums_only_in_agprs" "They add only in accumulation registers, which have wait states of their own.",
    Wmma "wmma" "RDNA's matrix instructions exist.",

    // Registers.
    CountedSgprs "counted_sgprs" "A wave has only the scalar registers that its descriptor asks for.",
    Agprs "agprs" "There are accumulation registers.",
    UnifiedRegisters "unified_registers" "Vector and accumulation registers share one file.",
    AlignedVgprTuples "aligned_vgpr_tuples" "A tuple of vector registers starts at an even one.",

    // Float atomics. Every chip has f32 add, and f32 and f64 min and max, in LDS.
    AtomicAddF32NoReturn "atomic_add_f32_no_return" "Global and buffer f32 add, without a result.",
    AtomicAddF32 "atomic_add_f32" "Global and buffer f32 add, with a result.",
    AtomicAddF32Flushes "atomic_add_f32_flushes" "Global and buffer f32 add flushes subnormals.",
    FlatAtomicAddF32 "flat_atomic_add_f32" "Flat f32 add.",
    AtomicAddF64 "atomic_add_f64" "Global, buffer, flat and LDS f64 add.",
    AtomicAddPkF16NoReturn "atomic_add_pk_f16_no_return" "Global and buffer packed f16 add, without a result.",
    AtomicAddPkF16 "atomic_add_pk_f16" "Global and buffer packed f16 add, with a result.",
    AtomicAddPk16 "atomic_add_pk_16" "Flat and LDS packed f16 and bf16 add, and global packed bf16 add.",
    BufferAtomicAddPkBf16 "buffer_atomic_add_pk_bf16" "Buffer packed bf16 add.",
    AtomicMinMaxF32 "atomic_min_max_f32" "Global, buffer and flat f32 min and max.",
    AtomicMinMaxF64 "atomic_min_max_f64" "Global, buffer and flat f64 min and max.",
    AtomicSubClamp "atomic_sub_clamp" "Global and buffer subtraction that stops at 0.",
    AtomicCondSub "atomic_cond_sub" "Subtraction that stops at 0, or is skipped if it would wrap, in every memory.",
    FineGrainedAtomics "fine_grained_atomics" "Up to the device's scope, every atomic works on fine-grained and remote memory.",
    AtomicsNeedCas "atomics_need_cas" "Outside LDS, only compare-and-swap is reliable.",

    // Entry state and memory.
    PackedThreadIds "packed_thread_ids" "The three thread ids arrive in the bit fields of `v0`.",
    WorkgroupIdsInTtmp "workgroup_ids_in_ttmp" "Workgroup ids arrive in `ttmp9` and `ttmp7`.",
    ArchitectedScratch "architected_scratch" "Hardware sets up the scratch base of each wave.",
    ScratchWithoutAddress "scratch_without_address" "A scratch access needs no address register.",
    ScratchTwoAddresses "scratch_two_addresses" "A scratch access can add a scalar and a vector register.",
    LdsCopies "lds_copies" "Global and buffer loads can write up to a dword for each lane straight into LDS.",
    WideLdsCopies "wide_lds_copies" "They can write 12 or 16 bytes.",
    TransposingLoads "transposing_loads" "Loads from LDS can transpose a tile among 16 lanes.",
    L2Control "l2_control" "`buffer_wbl2` writes L2 back, and accesses have a system-coherent bit.",
    L1BypassBit "l1_bypass_bit" "A load needs `dlc` as well as `glc` to see beyond the L1 cache.",
    ScopeBits "scope_bits" "The cache bits are `sc0`, `sc1` and `nt`, and `buffer_inv` exists.",
    WriteThroughStores "write_through_stores" "Every store needs `sc0` and `sc1`.",
    UserSgprInit16Bug "user_sgpr_init16_bug" "A wave must start with at least 16 SGPRs initialised.",
    IgnoredTrapBug "ignored_trap_bug" "`s_trap 2` does nothing in a wave that runs with privilege.",
    StoreCounter "store_counter" "Stores have a wait counter of their own.",
    SplitCounters "split_counters" "LDS and scalar memory have separate wait counters.",
    UnorderedLoadResults "unordered_load_results" "Vector loads may write their registers out of order.",
    ClausesByAccess "clauses_by_access" "Vector loads, stores and atomics cannot share a clause.",
    SplitBarrier "split_barrier" "A barrier is a signal and a wait.",
    BackOffBarrier "back_off_barrier" "Memory accesses may be outstanding at a barrier.",
    WorkgroupProcessor "workgroup_processor" "A workgroup may span two compute units.",
    WideCycleCounter "wide_cycle_counter" "The counter of cycles has a high half, in a register of its own.",
    WideBuffers "wide_buffers" "A buffer descriptor has a 57-bit address, a 45-bit size and no format.",
    Xnack "xnack" "The chip can replay a memory access after a page fault.",
    SramEcc "sramecc" "The chip can protect its registers with ECC.",

    // Hazards that software must avoid. `Features::FAULTS` has all from the first to the last.
    ManualWaitStates "manual_wait_states" "Some pairs of instructions need wait states between them.",
    ForwardingHazards "forwarding_hazards" "Transcendental, partial and scalar results of the vector unit need wait states.",
    TransUseHazard "trans_use_hazard" "A transcendental result needs a wait before a nearby use.",
    MadOverlapBug "mad_overlap_bug" "The result of `v_mad_u64_u32` or `v_mad_i64_i32` must not overlap a source.",
    ShiftLastRegisterBug "shift_last_register_bug" "A 64-bit shift must not have its count in a wave's last vector register.",
    CmpxPermlaneHazard "cmpx_permlane_hazard" "A vector instruction must come between `v_cmpx` and `v_permlane`.",
    StateReadHazard "state_read_hazard" "`s_getreg` must not directly follow a change of the wave's priority or halt bit.",
    SgprReadHazard "sgpr_read_hazard" "An SGPR that the vector unit has read needs a wait after each write.",
    DualParityHazard "dual_parity_hazard" "The halves of a dual issue must not read two even or two odd registers in the same place.",
    ByteConversionBug "byte_conversion_bug" "`v_cvt_f32_fp8` and `v_cvt_f32_bf8` are reliable only with SDWA.",
    PackedSelectBug "packed_select_bug" "The low result of packed f32 must not take the low half of its first source and the high half of its second.",
    OffsetStoreHazard "offset_store_hazard" "A wide buffer store reads its data late even if it has a scalar offset register.",
    SystemStoreHazard "system_store_hazard" "A store of the system's scope can overtake earlier accesses.",
    LateInvalidation "late_invalidation" "A cache invalidation counts as a load, and a release must wait for it.",
    NegativeScratchOffsetBug "negative_scratch_offset_bug" "A scratch access faults if it adds a negative offset to a scalar register.",
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u128);

impl Features {
    /// The empty set.
    pub const NONE: Features = Features(0);

    /// Those that code must heed, whereas it is free to leave the others unused.
    pub const FAULTS: Features =
        {
            use Feature::*;
            let hazards = (2 << NegativeScratchOffsetBug as u32) - (1 << ManualWaitStates as u32);
            Features(hazards).with(&[OrderedDualIssue, AtomicAddF32Flushes, AtomicsNeedCas]).with(
                &[WriteThroughStores, UserSgprInit16Bug, IgnoredTrapBug, UnorderedLoadResults],
            )
        };

    /// This set and `features`.
    pub const fn with(mut self, features: &[Feature]) -> Features {
        let mut i = 0;
        while i < features.len() {
            self.0 |= 1 << features[i] as u32;
            i += 1;
        }
        self
    }

    /// This set less `features`.
    pub const fn without(self, features: &[Feature]) -> Features {
        Features(self.0 & !Features::NONE.with(features).0)
    }

    /// The members of both sets.
    pub const fn intersection(self, other: Features) -> Features {
        Features(self.0 & other.0)
    }

    /// The members of either.
    pub const fn union(self, other: Features) -> Features {
        Features(self.0 | other.0)
    }

    /// Whether `feature` is in the set.
    pub const fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    /// The members, in the order of the table.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }
}
