//! Waits, hints and the halves of a barrier.

use wavelift_kir::{Fence, Fenced, Hint, Order, Scope, Tracking, Type};
use wavelift_target::Feature;

use super::function::Function;
use super::operand::Operand;

impl Function<'_> {
    pub(super) fn hint(&mut self, hint: Hint) {
        let (name, ty, bits) = match hint {
            Hint::Wait { loads, stores, lds } => return self.wait(loads.is_some(), stores, lds),
            Hint::Track(Tracking::Mark | Tracking::Counted(_)) => return,
            Hint::Track(_) => return self.wait(true, false, false),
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

    fn wait(&mut self, loads: bool, stores: bool, lds: bool) {
        let chip = self.settings.target.chip;
        self.pin_accesses("");
        if chip.has(Feature::SplitCounters) {
            let counters = [("loadcnt", loads), ("storecnt", stores), ("dscnt", lds)];
            for (counter, _) in counters.into_iter().filter(|it| it.1) {
                self.call_for_effect(
                    &format!("amdgcn.s.wait.{counter}"),
                    &[Operand::constant(Type::I16, 0)],
                );
            }
        } else if stores && chip.has(Feature::StoreCounter) {
            // LLVM has no intrinsic for that counter, and this fence is a wait for all three.
            self.fence(Fence { order: Order::Release, scope: Scope::Device, memory: Fenced::All });
        } else {
            self.call_for_effect(
                "amdgcn.s.waitcnt",
                &[Operand::i32(Hint::waitcnt(loads || stores, lds, chip))],
            );
        }
        self.pin_accesses("");
    }

    /// Assembly text that no access moves across.
    pub(super) fn pin_accesses(&mut self, assembly: &str) {
        self.assembly(Type::Void, assembly, "~{memory}", &[]);
    }
}
