//! Waits, hints and the halves of a barrier.

use wavelift_kir::{Hint, Type};
use wavelift_target::Feature;

use super::function::Function;
use super::operand::Operand;

impl Function<'_> {
    pub(super) fn hint(&mut self, hint: Hint) {
        let (name, ty, bits) = match hint {
            Hint::Wait { loads, stores, lds } => return self.wait(loads.is_some(), stores, lds),
            Hint::Group { mask, size, pipeline } => {
                let args = [mask, size, pipeline].map(|field| Operand::i32(field.into()));
                return self.call_for_effect("amdgcn.sched.group.barrier", &args);
            }
            Hint::Interleave(strategy) => ("iglp.opt", Type::I32, strategy.into()),
            Hint::Sleep(time) => ("s.sleep", Type::I32, time.into()),
            Hint::KeepOrder(mask) => ("sched.barrier", Type::I32, mask.into()),
            Hint::Priority(priority) => ("s.setprio", Type::I16, priority.into()),
            Hint::Arrive => ("s.barrier.signal", Type::I32, u32::MAX.into()),
            Hint::AwaitOthers => ("s.barrier.wait", Type::I16, u16::MAX.into()),
        };
        if matches!(hint, Hint::Arrive | Hint::AwaitOthers) {
            self.pin_accesses("");
        }
        self.call_for_effect(&format!("amdgcn.{name}"), &[Operand::constant(ty, bits)]);
    }

    /// LLVM has no intrinsic that waits for the stores of RDNA2 and RDNA3.
    fn wait(&mut self, loads: bool, stores: bool, lds: bool) {
        let chip = self.settings.target.chip;
        let instructions = if chip.has(Feature::SplitCounters) {
            ["s_wait_loadcnt 0", "s_wait_storecnt 0", "s_wait_dscnt 0"]
        } else if chip.has(Feature::StoreCounter) {
            ["s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0", "s_waitcnt lgkmcnt(0)"]
        } else {
            ["s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"]
        };
        for (instruction, is_asked) in instructions.into_iter().zip([loads, stores, lds]) {
            if is_asked {
                self.pin_accesses(instruction);
            }
        }
    }

    /// Assembly text that no access moves across.
    pub(super) fn pin_accesses(&mut self, assembly: &str) {
        self.assembly(Type::Void, assembly, "~{memory}", &[]);
    }
}
