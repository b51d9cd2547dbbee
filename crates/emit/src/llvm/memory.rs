//! Addresses, loads, stores and fences.

use wavelift_kir::{Access, Binary, Fence, Fenced, Order, Scope, Space, Type, Value};

use super::function::Function;
use super::operand::{Operand, Ty};

// LLVM's address spaces.
pub(super) const GLOBAL: u32 = 1;
pub(super) const WORKGROUP: u32 = 3;
pub(super) const CONSTANT: u32 = 4;
pub(super) const PRIVATE: u32 = 5;

/// In the last argument of a buffer intrinsic: the access must reach memory that others see.
const VOLATILE: u32 = 1 << 31;

/// Where an access goes.
pub(super) enum Place {
    Pointer(Operand),
    Buffer { descriptor: Operand, offset: Operand },
}

/// The words that make an access or a fence coherent with `scope`.
pub(super) fn sync_scope(scope: Scope) -> &'static str {
    match scope {
        Scope::Thread => "syncscope(\"singlethread\") ",
        Scope::Wave => "syncscope(\"wavefront\") ",
        Scope::Workgroup => "syncscope(\"workgroup\") ",
        Scope::Device => "syncscope(\"agent\") ",
        Scope::System => "",
    }
}

/// The integers that a buffer intrinsic moves so many bytes as.
fn words(bytes: u32) -> Ty {
    match bytes {
        1 => Type::I8.into(),
        2 => Type::I16.into(),
        _ => Ty::several(bytes / 4, Type::I32),
    }
}

/// The arguments that end every buffer intrinsic.
pub(super) fn buffer_arguments(
    descriptor: &Operand,
    offset: &Operand,
    policy: u32,
) -> [Operand; 4] {
    [descriptor.clone(), offset.clone(), Operand::i32(0), Operand::i32(policy)]
}

impl Function<'_> {
    /// Builds the descriptor by hand, since LLVM's intrinsic for it differs between releases.
    pub(super) fn descriptor(&mut self, value: Value, bounds_check: bool) -> Operand {
        let chip = self.settings.target.chip;
        let layout = chip.buffer_layout();
        let [address, bytes] = self.args(value);
        let address =
            compute!(self, Type::I64, "and {address}, {}", (1u64 << layout.address_bits) - 1);
        let [address, bytes] = [address, bytes].map(|field| self.cast("zext", field, Ty::I128));
        let bytes = compute!(self, Ty::I128, "shl {bytes}, {}", layout.size_bit);
        let both = self.combine(Binary::Or, address, bytes);
        let flags = u128::from(chip.buffer_flags(bounds_check)) << 96;
        let whole = compute!(self, Ty::I128, "or {both}, {flags}");
        self.cast("bitcast", whole, Type::Buffer)
    }

    pub(super) fn place(&mut self, value: Value, access: Access) -> Place {
        let start = match access.space {
            Space::Global => {
                return Place::Pointer(self.global_pointer(
                    self.kernel.arg(value, 0),
                    value,
                    access,
                ));
            }
            Space::Buffer => {
                let offset = self.whole_offset(value, access);
                return Place::Buffer { descriptor: self.arg(value, 0), offset };
            }
            Space::Flat => {
                let global = self.global_pointer(self.kernel.arg(value, 0), value, access);
                let address = self.cast("ptrtoint", global, Type::I64);
                return Place::Pointer(self.cast("inttoptr", address, Ty::Pointer(0)));
            }
            Space::Workgroup => self.workgroup_memory(),
            Space::Private => self.private_memory(),
            Space::Constant => self.constant_memory(),
        };
        let offset = self.whole_offset(value, access);
        Place::Pointer(self.advanced(start, offset))
    }

    /// The address of the access `value`, in the global memory that starts at `base`.
    pub(super) fn global_pointer(&mut self, base: Value, value: Value, access: Access) -> Operand {
        let mut pointer = (self.pointer_argument(base))
            .unwrap_or_else(|| self.cast("inttoptr", self.operand(base), Ty::Pointer(GLOBAL)));
        if self.kernel.constant(self.kernel.arg(value, 1)) != Some(0) {
            let offset = self.cast("zext", self.arg(value, 1), Type::I64);
            pointer = self.advanced(pointer, offset);
        }
        self.advanced(pointer, Operand::new(Type::I64, access.displacement.to_string()))
    }

    /// The offset of an access, with its displacement.
    pub(super) fn whole_offset(&mut self, value: Value, access: Access) -> Operand {
        match (self.arg(value, 1), access.displacement) {
            (offset, 0) => offset,
            (offset, displacement) => compute!(self, Type::I32, "add {offset}, {displacement}"),
        }
    }

    fn advanced(&mut self, pointer: Operand, bytes: Operand) -> Operand {
        if bytes.bare == "0" {
            return pointer;
        }
        compute!(self, pointer.ty, "getelementptr i8, {pointer}, {bytes}")
    }

    pub(super) fn load(&mut self, value: Value, access: Access) {
        let (ty, count) = (self.kernel.ty(value.result(0)), self.kernel.results(value).len());
        let place = self.place(value, access);
        let loaded = self.read(&place, access, ty, count as u32);
        for (i, result) in self.live_results(value) {
            let element = self.element(&loaded, i as u32);
            let element = self.cast("bitcast", element, ty);
            self.define(result, element);
        }
    }

    /// Loads [`Ty::several`] values.
    pub(super) fn read(&mut self, place: &Place, access: Access, ty: Type, count: u32) -> Operand {
        let (whole, bytes) = (Ty::several(count, ty), ty.bytes() * count);
        match place {
            Place::Pointer(pointer) => {
                let (atomic, ending) = coherence(access, bytes);
                compute!(self, whole, "load {atomic}{whole}, {pointer}{ending}")
            }
            Place::Buffer { descriptor, offset } => {
                let policy = if access.scope == Scope::Thread { 0 } else { VOLATILE };
                let name = format!("amdgcn.raw.buffer.load.{}", words(bytes).suffix());
                let bits =
                    self.call(words(bytes), &name, &buffer_arguments(descriptor, offset, policy));
                self.cast("bitcast", bits, whole)
            }
        }
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let values = &self.kernel.args(value)[2..];
        let (ty, count) = (self.kernel.ty(values[0]), values.len() as u32);
        let mut elements: Vec<_> = (values.iter())
            .map(|&element| self.cast("bitcast", self.operand(element), Ty::several(1, ty)))
            .collect();
        let data = match count {
            1 => elements.remove(0),
            _ => self.vector_of(Ty::several(count, ty), elements),
        };
        let bytes = ty.bytes() * count;
        match self.place(value, access) {
            Place::Pointer(pointer) => {
                let (atomic, ending) = coherence(access, bytes);
                emit!(self, "store {atomic}{data}, {pointer}{ending}");
            }
            Place::Buffer { descriptor, offset } => {
                let policy = if access.scope == Scope::Thread { 0 } else { VOLATILE };
                let mut args = vec![self.cast("bitcast", data, words(bytes))];
                args.extend(buffer_arguments(&descriptor, &offset, policy));
                self.call_for_effect(
                    &format!("amdgcn.raw.buffer.store.{}", args[0].ty.suffix()),
                    &args,
                );
            }
        }
    }

    /// llc 22 sinks a load past fences and a barrier into a later block, but not past what may store.
    pub(super) fn barrier(&mut self) {
        self.pin_accesses("");
        self.call_for_effect("amdgcn.s.barrier", &[]);
    }

    pub(super) fn fence(&mut self, Fence { order, scope, memory }: Fence) {
        let order = match order {
            Order::Acquire => "acquire",
            Order::Release => "release",
        };
        let only = match memory {
            Fenced::All | Fenced::Global => "",
            Fenced::Workgroup => ", !mmra !{!\"amdgpu-synchronize-as\", !\"local\"}",
        };
        emit!(self, "fence {}{order}{only}", sync_scope(scope));
    }
}

/// What goes before the type of a load or store, and what goes after its address.
fn coherence(access: Access, bytes: u32) -> (&'static str, String) {
    match access.scope {
        Scope::Thread if access.flags.volatile => {
            ("volatile ", format!(", align {}", access.align))
        }
        Scope::Thread => ("", format!(", align {}", access.align)),
        scope => ("atomic ", format!(" {}monotonic, align {bytes}", sync_scope(scope))),
    }
}
