//! Loads, stores, atomics and fences.

use wavelift_base::Result;
use wavelift_kir::{Access, AtomicKind, Fence, Op, Order, Scope, Space, Type, Value};

use super::expression::signed_name;
use super::{Need, Writer, fence_flags, type_name};
use crate::opencl::unsupported;
use crate::portable::Role;

pub(super) fn qualifier(space: Space) -> &'static str {
    match space {
        Space::Global | Space::Buffer | Space::Flat => "global",
        Space::Workgroup => "local",
        Space::Private => "private",
        Space::Constant => "constant",
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Thread | Scope::Wave | Scope::Workgroup => "work_group",
        Scope::Device => "device",
        Scope::System => "all_svm_devices",
    }
}

impl Writer<'_> {
    pub(super) fn fence(&mut self, Fence { order, scope, memory }: Fence) {
        let order = if order == Order::Acquire { "acquire" } else { "release" };
        self.needs.insert(Need::Fence);
        self.line(&format!("FENCE({order}, {}, {});", scope_name(scope), fence_flags(memory)));
    }

    pub(super) fn access(&mut self, value: Value) -> Result<()> {
        let (function, kernel) = (self.function, &self.function.kernel);
        let (op, args) = (kernel.op(value), kernel.args(value));
        let access = op.access().ok_or_else(|| unsupported(kernel, value))?;
        let address = self.address(access, args[0], args[1]);
        match op {
            Op::Load(_) => {
                let place = self.place(
                    access,
                    kernel.ty(value.result(0)),
                    &address,
                    function.is_volatile(value),
                );
                self.define(value.result(0), &place);
            }
            Op::Store(_) if function.is_return(value) => {
                self.line(&format!("return {};", self.name(args[2])));
            }
            Op::Store(_) => {
                let place =
                    self.place(access, kernel.ty(args[2]), &address, function.is_volatile(value));
                self.line(&format!("{place} = {};", self.name(args[2])));
            }
            _ => {
                let call = self.atomic(value, access, &address);
                let call = call.ok_or_else(|| unsupported(kernel, value))?;
                if function.uses.count(value) == 0 {
                    self.line(&format!("{call};"));
                } else {
                    self.define(value, &call);
                }
            }
        }
        Ok(())
    }

    /// A pointer to bytes.
    fn address(&self, access: Access, base: Value, offset: Value) -> String {
        let function = self.function;
        let start = match (access.space, function.pointer(base)) {
            (_, Some(index)) => format!("arg{index}"),
            (Space::Workgroup, _) if matches!(function.role, Role::Helper(_)) => "arg0".into(),
            (Space::Workgroup, _) => "shared".into(),
            (Space::Private, _) => "own".into(),
            (Space::Constant, _) => "(constant uchar *)tables".into(),
            _ => format!("(global uchar *)(size_t){}", self.name(base)),
        };
        let wide = if access.space == Space::Global { "(long)" } else { "" };
        match (function.kernel.constant(offset), self.name(offset), access.displacement) {
            (Some(0), _, 0) => start,
            (Some(0), _, displacement) => format!("({start} + {displacement})"),
            (_, offset, 0) => format!("({start} + {offset})"),
            (_, offset, displacement) => format!("({start} + ({wide}{offset} + {displacement}))"),
        }
    }

    fn place(&mut self, access: Access, ty: Type, address: &str, is_volatile: bool) -> String {
        let volatile = if is_volatile || access.scope != Scope::Thread { "volatile " } else { "" };
        self.needs.insert(Need::Untyped(type_name(ty)));
        format!("*({volatile}{} any_{} *){address}", qualifier(access.space), type_name(ty))
    }

    fn atomic(&mut self, value: Value, access: Access, address: &str) -> Option<String> {
        use AtomicKind::*;
        let kernel = &self.function.kernel;
        let (ty, operand) = (kernel.ty(value), self.name(kernel.arg(value, 2)));
        if let Some(callee) = self.unit.callee(self.function, value) {
            return Some(format!("{}({address}, {operand})", callee.symbol));
        }
        let kind = match kernel.op(value) {
            Op::Atomic(_, kind) => Some(kind),
            _ => None,
        };
        let operation = match kind {
            None => "cmpxchg",
            Some(Exchange) => "xchg",
            Some(Add) => "add",
            Some(And) => "and",
            Some(Or) => "or",
            Some(Xor) => "xor",
            Some(SMin | UMin | MinNum) => "min",
            Some(SMax | UMax | MaxNum) => "max",
            Some(_) => return None,
        };
        if ty.bits() == 64 {
            self.needs.insert(Need::Atomics64);
        }
        let (element, operand) = match kind {
            Some(SMin | SMax) => (signed_name(ty), format!("({}){operand}", signed_name(ty))),
            _ => (type_name(ty), operand),
        };
        let space = qualifier(access.space);
        let expected = kernel.args(value).get(3).map(|&expected| self.name(expected));

        let plain = format!("{}_{operation}", if ty.bits() == 64 { "atom" } else { "atomic" });
        let scoped = match kind {
            Some(Exchange) => "atomic_exchange_explicit".into(),
            _ => format!("atomic_fetch_{operation}_explicit"),
        };
        // The functions of OpenCL C 1.2 are relaxed, have the scope of a workgroup and take integers.
        if ty.is_integer() && access.scope < Scope::Device {
            let pointer = format!("(volatile {space} {element} *){address}");
            let args: Vec<String> =
                [Some(pointer), expected, Some(operand)].into_iter().flatten().collect();
            return Some(format!("{plain}({})", args.join(", ")));
        }
        let seen = expected.map(|expected| {
            let (seen, _) = self.variable(value);
            self.line(&format!("{element} {seen} = {expected};"));
            seen
        });
        if ty.is_integer() && access.scope == Scope::Device {
            let (bits, place) = (ty.bits(), format!("{space}, {element}, {address}"));
            self.needs.insert(Need::DeviceAtomics(bits));
            return Some(match seen {
                None => format!("ATOMIC_{bits}({scoped}, {plain}, {place}, {operand})"),
                Some(seen) => format!("COMPARE_SWAP_{bits}({plain}, {place}, {seen}, {operand})"),
            });
        }
        let pointer = format!("(volatile {space} atomic_{element} *){address}");
        let order = format!("memory_order_relaxed, memory_scope_{}", scope_name(access.scope));
        let Some(seen) = seen else {
            return Some(format!("{scoped}({pointer}, {operand}, {order})"));
        };
        let args = format!("{pointer}, &{seen}, {operand}, memory_order_relaxed, {order}");
        Some(format!("(atomic_compare_exchange_strong_explicit({args}), {seen})"))
    }
}
