//! Intrinsics that compute nothing: barriers, waits, traps, and hints for a compiler or a chip.

use wavelift_base::Result;
use wavelift_kir::{Clock, Fenced, Hint, Order, Scope};
use wavelift_llvm as llvm;
use wavelift_target::Feature;

use super::Class;
use crate::Importer;
use crate::arithmetic::Integers;
use crate::values::Slot;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HintOp {
    /// It tells LLVM something that wavelift has no use for. Any result is zero.
    Ignored,
    /// It gives its first argument.
    Identity,
    SaveStack,
    RestoreStack,
    ObjectSize,
    Trap,
    SendMessage,
    AskMessage,
    Clock(Clock),
    Barrier,
    Arrive,
    AwaitOthers,
    WaveBarrier,
    Waitcnt,
    WaitForLoads,
    WaitForStores,
    WaitForLds,
    KeepOrder,
    Group,
    Interleave,
    Priority,
    Sleep,
}

impl HintOp {
    pub fn by_name(name: &str) -> Option<HintOp> {
        Some(match name {
            "assume"
            | "lifetime.start"
            | "lifetime.end"
            | "invariant.start"
            | "invariant.end"
            | "dbg.declare"
            | "dbg.value"
            | "dbg.assign"
            | "dbg.label"
            | "donothing"
            | "sideeffect"
            | "fake.use"
            | "pseudoprobe"
            | "var.annotation"
            | "is.constant"
            | "prefetch"
            | "debugtrap"
            | "experimental.noalias.scope.decl"
            | "experimental.convergence.entry"
            | "experimental.convergence.anchor"
            | "experimental.convergence.loop"
            | "amdgcn.s.nop"
            | "amdgcn.s.prefetch.data"
            | "amdgcn.s.buffer.prefetch.data"
            | "amdgcn.s.ttracedata"
            | "amdgcn.s.ttracedata.imm"
            | "amdgcn.s.sleep.var"
            | "amdgcn.s.incperflevel"
            | "amdgcn.s.decperflevel"
            | "amdgcn.s.wait.kmcnt"
            | "amdgcn.s.wait.expcnt"
            | "amdgcn.s.wait.samplecnt"
            | "amdgcn.s.wait.bvhcnt" => HintOp::Ignored,
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "launder.invariant.group"
            | "strip.invariant.group" => HintOp::Identity,
            "stacksave" => HintOp::SaveStack,
            "stackrestore" => HintOp::RestoreStack,
            "objectsize" => HintOp::ObjectSize,
            "trap" | "ubsantrap" => HintOp::Trap,
            "readcyclecounter" | "amdgcn.s.memtime" => HintOp::Clock(Clock::Cycles),
            "readsteadycounter" | "amdgcn.s.memrealtime" => HintOp::Clock(Clock::RealTime),
            "amdgcn.s.sendmsg" => HintOp::SendMessage,
            "amdgcn.s.sendmsg.rtn" => HintOp::AskMessage,
            "amdgcn.s.barrier" => HintOp::Barrier,
            "amdgcn.s.barrier.signal" => HintOp::Arrive,
            "amdgcn.s.barrier.wait" => HintOp::AwaitOthers,
            "amdgcn.wave.barrier" => HintOp::WaveBarrier,
            "amdgcn.s.waitcnt" => HintOp::Waitcnt,
            "amdgcn.s.wait.loadcnt" => HintOp::WaitForLoads,
            "amdgcn.s.wait.storecnt" => HintOp::WaitForStores,
            "amdgcn.s.wait.dscnt" => HintOp::WaitForLds,
            "amdgcn.sched.barrier" => HintOp::KeepOrder,
            "amdgcn.sched.group.barrier" => HintOp::Group,
            "amdgcn.iglp.opt" => HintOp::Interleave,
            "amdgcn.s.setprio" => HintOp::Priority,
            "amdgcn.s.sleep" => HintOp::Sleep,
            _ => return None,
        })
    }
}

impl Importer<'_> {
    pub(super) fn hint_intrinsic(&mut self, op: HintOp) -> Result<Slot> {
        match op {
            HintOp::Ignored => return self.zero(self.inst.ty),
            HintOp::Identity => {
                return self.arguments.first().map_or(Ok(Slot::VOID), |&first| self.slot(first));
            }
            HintOp::SaveStack | HintOp::RestoreStack => {
                let Some(stack) = self.b.stack() else { return self.zero(self.inst.ty) };
                if op == HintOp::SaveStack {
                    let top = stack.save(&mut self.b);
                    return Ok(self.slot_with(top));
                }
                let [saved] = self.arguments()?;
                let top = self.value(saved)?;
                self.require(self.b.ty(top) == wavelift_kir::Type::I32)?;
                stack.restore(&mut self.b, top);
            }
            HintOp::ObjectSize => {
                let ([_, wants_least, _, _], ty) = (self.arguments()?, self.inst.ty);
                let unknown = if self.immediate(wants_least)? == 0 { u128::MAX } else { 0 };
                let bits = self.of_class(Class::Integer, ty)?.bits();
                let size = Integers(&mut self.b).constant(bits, unknown);
                return Ok(self.slot_with(size));
            }
            HintOp::Trap => {
                let always = self.b.boolean(true);
                self.b.trap_if(always);
            }
            HintOp::SendMessage => {
                const INTERRUPT: u32 = 1;
                let [message, number] = self.arguments_of([llvm::Type::I32; 2])?;
                self.amd_chip()?;
                if self.immediate(message)? != INTERRUPT {
                    let cause = "sends a message that is for graphics or for the trap handler";
                    return self.refuse(cause, "send only message 1, which interrupts the host");
                }
                let number = self.element(number, 0)?.value();
                self.b.interrupt(number);
            }
            HintOp::AskMessage => {
                const REAL_TIME: u32 = 131;
                let [message] = self.arguments()?;
                self.amd_chip()?;
                if self.immediate(message)? != REAL_TIME {
                    let cause = "asks what only the trap handler has a use for";
                    return self.refuse(cause, "send only message 131, which asks for the time");
                }
                let now = self.b.clock(Clock::RealTime);
                let now = if self.inst.ty == llvm::Type::I32 { self.b.low(now) } else { now };
                return Ok(self.slot_with(now));
            }
            HintOp::Clock(clock) => {
                self.amd_chip()?;
                let now = self.b.clock(clock);
                return Ok(self.slot_with(now));
            }
            HintOp::Barrier | HintOp::Arrive | HintOp::AwaitOthers => self.barrier(op)?,
            HintOp::WaveBarrier => {
                // A wave runs as one, so this only keeps accesses on their sides.
                self.amd_chip()?;
                self.pin_accesses();
            }
            _ => self.hint(op)?,
        }
        Ok(Slot::VOID)
    }

    pub(crate) fn pin_accesses(&mut self) {
        self.b.fence(Order::Release, Scope::Wave, Fenced::All);
        self.b.fence(Order::Acquire, Scope::Wave, Fenced::All);
    }

    fn barrier(&mut self, op: HintOp) -> Result<()> {
        if op != HintOp::Barrier {
            let [id] = self.arguments()?;
            if self.module.as_signed(id) != Some(-1) {
                return self.refuse("names a barrier other than the workgroup's", "use -1");
            }
        }
        match (op, self.options.chip) {
            (HintOp::Arrive, None) => {}
            // Other devices have no waits, so the barrier does their work.
            (_, None) => self.b.barrier(Fenced::All),
            (HintOp::Barrier, _) => self.b.execution_barrier(),
            _ => {
                self.chip_with(Feature::SplitBarrier)?;
                self.b.hint(if op == HintOp::Arrive { Hint::Arrive } else { Hint::AwaitOthers });
            }
        }
        Ok(())
    }

    fn hint(&mut self, op: HintOp) -> Result<()> {
        let Some(chip) = self.options.chip else { return Ok(()) };
        let number = |&argument: &llvm::Value| self.immediate(argument);
        let numbers: Vec<u32> = self.arguments.iter().map(number).collect::<Result<_>>()?;
        let wait = |loads, stores, lds| Hint::Wait { loads, stores, lds };
        self.b.hint(match (op, &numbers[..]) {
            (HintOp::Waitcnt, &[bits]) => Hint::from_waitcnt(bits, chip),
            (HintOp::WaitForLoads, &[count]) => wait(Some(count.min(62) as u8), false, false),
            (HintOp::WaitForStores, [_]) => wait(None, true, false),
            (HintOp::WaitForLds, [_]) => wait(None, false, true),
            (HintOp::KeepOrder, &[mask]) => Hint::KeepOrder(mask as u16),
            (HintOp::Group, &[mask, size, pipeline]) => {
                Hint::Group { mask: mask as u16, size: size as u16, pipeline: pipeline as u16 }
            }
            (HintOp::Interleave, &[strategy]) => Hint::Interleave(strategy as u8),
            // The instruction reads two bits.
            (HintOp::Priority, &[priority]) => Hint::Priority(priority as u8 & 3),
            (HintOp::Sleep, &[time]) => Hint::Sleep(time as u16),
            _ => return self.wrong_types(),
        });
        Ok(())
    }
}
