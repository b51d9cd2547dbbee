//! What the checker reports.

use std::fmt;

use wavelift_target::Chip;

use crate::graph::Node;

macro_rules! rules {
    ($($rule:ident $name:literal $meaning:literal,)*) => {
        /// A rule that code can break.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $(#[doc = $meaning] $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$rule,)*];

            /// Its name in messages.
            pub const fn name(self) -> &'static str {
                match self { $(Rule::$rule => $name,)* }
            }

            /// What it demands, in one sentence.
            pub const fn meaning(self) -> &'static str {
                match self { $(Rule::$rule => $meaning,)* }
            }
        }
    };
}

rules! {
    Unreadable "unreadable" "Every path must lead through known instructions to `s_endpgm`.",
    UseBeforeWait "use-before-wait" "A register must not be touched until the load into it has been waited for.",
    Barrier "barrier" "Writes to LDS must be complete before a barrier.",
    EarlyRead "early-read" "LDS must not be read while every copy into it may still be on its way.",
    UnawaitedCopy "unawaited-copy" "If LDS is read after a copy into it, some wait should cover that copy.",
    Release "release" "Stores must be complete before the atomic or barrier that publishes them.",
    PossibleRelease "possible-release" "Unless an atomic only acquires, the stores before it must be complete.",
    WriteBack "write-back" "A cache write-back should be complete before the atomic or barrier after it, even with no store outstanding.",
    Acquire "acquire" "An atomic must be complete before the cache invalidation that follows it.",
    Invalidation "invalidation" "On gfx12, a cache invalidation must be complete before the barrier that hands it on.",
    CalleeInvalidation "callee-invalidation" "On gfx12, an invalidation should be complete before the barrier that hands it on, even across a call.",
    SystemStore "system-store" "On gfx12, earlier accesses should be complete before a store of the system's scope, unless it is atomic.",
    BusyBarrier "busy-barrier" "Before gfx90a, no access should be outstanding at a barrier.",
    WaitStates "wait-states" "Some pairs of instructions must have wait states between them.",
    Matrix "matrix" "A matrix product needs wait states before its result is touched, and after its operands are written.",
    Disputed "disputed" "AMD's guides and LLVM disagree on whether this is safe.",
    Clause "clause" "A clause must hold one type of instruction, and a scalar invalidation must stand alone.",
    InstructionCache "instruction-cache" "On gfx9, a jump or 16 separate nops must follow `s_icache_inv`.",
    Replay "replay" "With `xnack`, a run of memory instructions must not overwrite its own operands.",
    LongReplay "long-replay" "The same should hold of instructions that are more than five apart in the run.",
    TranscendentalUse "transcendental-use" "On gfx1100 to gfx1103, a nearby use of a transcendental result needs `va_vdst(0)`.",
    CompareThenPermute "compare-then-permute" "On RDNA, a vector instruction must come between `v_cmpx` and `v_permlane`.",
    ScalarReuse "scalar-reuse" "On gfx12, a scalar register that the vector unit has read needs `s_wait_alu` between a write and a read.",
    Operands "operands" "Some instructions go wrong with certain registers, although these can be encoded.",
    ShiftCount "shift-count" "From gfx940 to gfx950, the count of a 64-bit shift should not be in the wave's last vector register.",
    DualParity "dual-parity" "On gfx11, the halves of a dual issue should not read two even or two odd registers in the same place.",
    PackedSelect "packed-select" "On gfx950, packed f32 arithmetic should not have `op_sel:[0,1]`.",
    StoreData "store-data" "From gfx940 to gfx950, the data of a wide buffer store needs a wait state even with a scalar offset register.",
    ScratchOffset "scratch-offset" "On gfx9, a scratch access must not add a negative offset to a scalar register.",
    WriteThrough "write-through" "On gfx940 and gfx941, every store needs `sc0` and `sc1`.",
    NativeAtomic "native-atomic" "On gfx941, every atomic outside LDS should be a compare-and-swap.",
    Descriptor "descriptor" "The kernel descriptor must provide what the code uses, and agree with the metadata.",
    Padding "padding" "Hardware fetches past the last instruction, so padding should follow it.",
}

impl Rule {
    /// Whether breaking it is only a warning: a release of LLVM breaks it, a guide allows it, or it matters
    /// only if the code is loaded at the end of a page.
    pub const fn is_advice(self) -> bool {
        matches!(
            self,
            Rule::PossibleRelease
                | Rule::UnawaitedCopy
                | Rule::WriteBack
                | Rule::Disputed
                | Rule::LongReplay
                | Rule::CalleeInvalidation
                | Rule::SystemStore
                | Rule::BusyBarrier
                | Rule::ShiftCount
                | Rule::DualParity
                | Rule::PackedSelect
                | Rule::StoreData
                | Rule::NativeAtomic
                | Rule::Padding
        )
    }
}

/// One place where a kernel breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// The kernel.
    pub kernel: String,
    /// The address in the code object, as `llvm-objdump` shows it.
    pub address: u64,
    /// The rule.
    pub rule: Rule,
    /// The instruction there, if there is one.
    pub instruction: Option<String>,
    /// How it is broken.
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {:#x}", self.kernel, self.address)?;
        if let Some(instruction) = &self.instruction {
            write!(f, ", `{instruction}`")?;
        }
        write!(f, ": {}", self.message)
    }
}

/// The findings in one kernel.
pub(crate) struct Findings<'a> {
    kernel: &'a str,
    chip: &'a Chip,
    list: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(kernel: &'a str, chip: &'a Chip) -> Findings<'a> {
        Findings { kernel, chip, list: Vec::new() }
    }

    pub(crate) fn at_address(&mut self, rule: Rule, address: u64, message: impl fmt::Display) {
        let (kernel, message) = (self.kernel.to_owned(), message.to_string());
        self.list.push(Finding { kernel, address, rule, instruction: None, message });
    }

    pub(crate) fn at(&mut self, rule: Rule, node: &Node, message: impl fmt::Display) {
        let (kernel, message) = (self.kernel.to_owned(), message.to_string());
        let instruction = Some(node.issue.display(self.chip).to_string());
        self.list.push(Finding { kernel, address: node.address, rule, instruction, message });
    }

    /// An instruction breaks each rule once, however many of its registers are involved.
    pub(crate) fn finish(mut self) -> Vec<Finding> {
        self.list.sort_by_key(|finding| (finding.address, finding.rule));
        self.list.dedup_by(|a, b| {
            a.instruction.is_some()
                && (a.address, a.rule, &a.instruction) == (b.address, b.rule, &b.instruction)
        });
        self.list
    }
}
