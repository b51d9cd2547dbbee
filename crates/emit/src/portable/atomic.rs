//! Each atomic as `target` plans it: one operation, a loop, or the call of a helper.

use wavelift_kir::{
    Address, AtomicKind, Binary, Builder, Op, Optimisation, Parameter, Scope, Signature, Space,
    Type, Value, Write,
};
use wavelift_target::opencl::{Body, FloatAtomicPlan, Linking};
use wavelift_target::{AtomicType, FloatAtomics, WaveSize};

use super::{Function, Lowering, Result, Role, float};

/// A float atomic as a function, which a library can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Helper {
    pub(crate) kind: AtomicKind,
    pub(crate) ty: Type,
    pub(crate) space: Space,
    pub(crate) scope: Scope,
    /// How its loop writes. Without a loop, it is native.
    write: Option<Write>,
}

impl Helper {
    pub(crate) fn function(self) -> Function {
        let Helper { kind, ty, space, scope, write } = self;
        let reach = if scope == Scope::System { "_system" } else { "" };
        let symbol = format!("wavelift_atomic_{kind}_{ty}_{}{reach}", memory(space));
        let mut signature = Signature::new(&symbol, WaveSize::Wave32);
        signature.parameters = vec![Parameter::POINTER, Parameter::scalar(ty)];
        let mut b = Builder::new(signature, Optimisation::Lowering);
        let (zero, operand) = (b.u32(0), b.parameter(1, 0));
        let base = if space == Space::Global { b.parameter(0, 0) } else { zero };
        let address = Address::new(space, base, zero, ty.bytes());
        let old = match write {
            None => b.atomic(address, scope, kind, operand),
            Some(write) => {
                let update = b.begin_update(address, scope, ty);
                let new = match Binary::of_atomic(kind, ty) {
                    Some(op @ (Binary::Minimum | Binary::Maximum)) => {
                        float::ieee_min_max(&mut b, op, update.old, operand)
                    }
                    _ => b.combine(kind, update.old, operand),
                };
                b.end_update(update, new, write)
            }
        };
        b.store(Address { space: Space::Private, base: zero, ..address }, &[old]);
        Function::new(b.finish(), symbol, Role::Helper(self))
    }
}

fn memory(space: Space) -> &'static str {
    if space == Space::Workgroup { "local" } else { "global" }
}

impl Lowering<'_> {
    /// Updates memory, and gives the old value.
    pub(super) fn atomic(
        &mut self,
        address: Address,
        scope: Scope,
        kind: AtomicKind,
        operand: Value,
    ) -> Result<Value> {
        let (ty, space) = (self.b.ty(operand), address.space);
        self.check_atomic_width(ty)?;
        let atomic_ty = ty.atomic().unwrap_or(AtomicType::I8);
        let subject = format!("this {atomic_ty} {kind} in {} memory", memory(space));
        let may_skip = kind.is_min_or_max() && address.flags.assumptions.allow_skipped_writes();
        let write = if may_skip { Write::IfChanged } else { Write::Always };
        let a_loop = match write {
            Write::Always => "a compare-and-swap loop",
            Write::IfChanged => "a compare-and-swap loop that skips needless writes",
        };

        if ty.is_integer() || kind == AtomicKind::Exchange {
            let obstacle = self.obstacle(kind, ty);
            let code = if obstacle.is_some() { a_loop } else { "one operation" };
            self.remark(false, format!("{subject} is {code}"), obstacle.unwrap_or(""), None);
            if obstacle.is_some() {
                return self.inline_loop(address, scope, kind, operand, write);
            }
            let bits = self.b.bitcast(operand, ty.as_integer());
            let old = self.b.atomic(address, scope, kind, bits);
            return Ok(self.b.bitcast(old, ty));
        }

        let warning = self.settings.float_atomics == FloatAtomics::Native;
        let place = match self.settings.linking {
            Linking::NoDevice => "in a function of the module",
            _ => "in a library that is linked in",
        };
        let write = match self.settings.plan_float_atomic(kind, atomic_ty) {
            FloatAtomicPlan::Refuse(reason) => {
                let cause = format!("{subject} cannot be native: {reason}");
                return self.refuse(cause, "use `--float-atomics=auto`");
            }
            FloatAtomicPlan::Inline(reason) => {
                let became = format!("{subject} is inline: {a_loop}, in the kernel");
                self.remark(warning, became, &reason.to_string(), reason.remedy());
                return self.inline_loop(address, scope, kind, operand, write);
            }
            FloatAtomicPlan::Call(Body::Loop(reason)) => {
                let became = format!("{subject} is emulated: {a_loop}, {place}");
                self.remark(warning, became, &reason.to_string(), reason.remedy());
                Some(write)
            }
            FloatAtomicPlan::Call(Body::Native) => {
                let because = match self.settings.linking {
                    Linking::NoDevice => "`--float-atomics=native` asks for it",
                    _ => "the device reports it in global and in local memory",
                };
                let became = format!("{subject} is native: `cl_ext_float_atomics`, {place}");
                self.remark(false, became, because, None);
                None
            }
        };
        // One function serves every scope up to that of its memory.
        let scope =
            if space == Space::Workgroup { Scope::Workgroup } else { scope.max(Scope::Device) };
        let helper = Helper { kind, ty, space, scope, write };
        if !self.helpers.contains(&helper) {
            self.helpers.push(helper);
        }
        Ok(self.b.atomic(address, scope, kind, operand))
    }

    /// Why an atomic that computes no float is a loop.
    fn obstacle(&self, kind: AtomicKind, ty: Type) -> Option<&'static str> {
        match kind {
            AtomicKind::Mul
            | AtomicKind::Nand
            | AtomicKind::Increment
            | AtomicKind::Decrement
            | AtomicKind::SubIfEnough
            | AtomicKind::SubSaturating => Some("OpenCL has no such operation"),
            _ if ty.bits() < 32 => Some("atomic operations update 32 or 64 bits"),
            AtomicKind::Add | AtomicKind::Exchange => None,
            _ => (ty.bits() == 64 && !self.settings.device.extended_atomics_64)
                .then_some("the device lacks `cl_khr_int64_extended_atomics`"),
        }
    }

    pub(super) fn check_atomic_width(&self, ty: Type) -> Result {
        if ty.bits() == 64 && !self.settings.device.atomics_64 {
            let cause = "this atomic has 64 bits, and the device lacks `cl_khr_int64_base_atomics`";
            return self.refuse(cause, "use a 32-bit element, or another device");
        }
        Ok(())
    }

    fn inline_loop(
        &mut self,
        address: Address,
        scope: Scope,
        kind: AtomicKind,
        operand: Value,
        write: Write,
    ) -> Result<Value> {
        let ty = self.b.ty(operand);
        let update = self.b.begin_update(address, scope, ty);
        let new = match Binary::of_atomic(kind, ty) {
            Some(op) => self.arithmetic(Op::Binary(op), ty, &[update.old, operand])?,
            None => self.b.combine(kind, update.old, operand),
        };
        Ok(self.b.end_update(update, new, write))
    }
}
