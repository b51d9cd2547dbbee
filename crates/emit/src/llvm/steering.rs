//! Waits, hints and the halves of a barrier.

use wavelift_kir::{Steering, Type};
use wavelift_target::Feature;

use super::function::Function;
use super::operand::Operand;

impl Function<'_> {
    pub(super) fn steer(&mut self, steering: Steering) {
        let (name, ty, bits) = match steering {
            Steering::Wait { loads, stores, lds } => return self.wait(loads, stores, lds),
            Steering::KeepOrder(mask) => ("sched.barrier", Type::I32, mask.into()),
            Steering::Priority(priority) => ("s.setprio", Type::I16, priority.into()),
            Steering::Arrive => ("s.barrier.signal", Type::I32, u32::MAX.into()),
            Steering::AwaitOthers => ("s.barrier.wait", Type::I16, u16::MAX.into()),
        };
        if matches!(steering, Steering::Arrive | Steering::AwaitOthers) {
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
        emit!(self, "call void asm sideeffect \"{assembly}\", \"~{{memory}}\"()");
    }
}
