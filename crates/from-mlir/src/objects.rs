//! The memory that a kernel reserves, and which object an access touches.
//!
//! Memory that the kernel reserves has a constant address, so a memref whose base is still a constant
//! lies in the object at that address. One that was chosen at run time may lie in any.

use wavelift_base::Result;
use wavelift_kir::Binary::{Add, Mul, Or, Shl, Sub, UDiv, UMin};
use wavelift_kir::{Address, Placement, Type, Unary, Value};
use wavelift_target::Space;

use crate::Importer;

/// A word has a bit for each copy, and one for any other address.
const MAX_COPIES: usize = 31;

impl Importer<'_> {
    /// The address of the memory that the current operation allocates. In a loop, what it gave in
    /// earlier iterations may still be held, so there is a copy for each holder and one that is free.
    pub(crate) fn allocate_fresh(&mut self, space: Space, bytes: u64, align: u32) -> Result<Value> {
        let holders = if self.b.is_in_loop() { self.earlier_addresses()? } else { Vec::new() };
        if holders.is_empty() {
            return Ok(self.allocate_exposed(space, bytes, align));
        }
        // An address at the very end of a copy still belongs to it.
        let pitch = (bytes.min(1 << 40) + 1).next_multiple_of(align.max(16).into());
        let first = self.allocate_exposed(space, pitch * (holders.len() as u64 + 1), align);
        let b = &mut self.b;
        let (mut taken, one) = (b.u32(0), b.u32(1));
        for holder in holders {
            let address = b.truncate(holder, Type::I32);
            let offset = b.binary(Sub, address, first);
            let copy = b.binary_int(UDiv, offset, pitch as i64);
            let copy = b.binary_int(UMin, copy, MAX_COPIES as i64);
            let bit = b.binary(Shl, one, copy);
            taken = b.binary(Or, taken, bit);
        }
        let free = b.not(taken);
        let copy = b.unary(Unary::TrailingZeros, free);
        let offset = b.binary_int(Mul, copy, pitch as i64);
        Ok(b.binary(Add, first, offset))
    }

    /// The addresses that have come round a loop, and may be earlier results of the current operation.
    fn earlier_addresses(&mut self) -> Result<Vec<Value>> {
        let result = self.ir.results(self.op).at(0);
        let class = self.meetings().class(result).clone();
        self.imported += class.arguments.len();
        let slots = class.arguments.iter().filter_map(|&argument| self.slots.get(argument));
        let mut addresses: Vec<Value> =
            slots.flat_map(|it| self.parts(it).first()).copied().collect();
        addresses.retain(|&it| self.b.in_scope(it) && self.b.constant(it).is_none());
        addresses.sort_unstable();
        addresses.dedup();
        if class.is_address_kept || addresses.len() >= MAX_COPIES {
            let cause = "reserves new memory in each iteration of a loop, and keeps its address";
            return self.refuse(cause, "reserve one array before the loop");
        }
        Ok(addresses)
    }

    /// The address of new workgroup or private memory, whose accesses need not name it.
    pub(crate) fn allocate_exposed(&mut self, space: Space, bytes: u64, align: u32) -> Value {
        let (object, address) = self.b.allocate(space, bytes, align);
        self.b.expose(object);
        if let Some(start) = self.b.constant(address) {
            self.objects[usize::from(space == Space::Private)].push((start, object));
        }
        address
    }

    /// `address`, which lies in the same object as the pointer `base`, with that object if it is known.
    pub(crate) fn in_object(&self, address: Address, base: Value) -> Address {
        let (Space::Workgroup | Space::Private, Some(base)) =
            (address.space, self.b.constant(base))
        else {
            return address;
        };
        let objects = &self.objects[usize::from(address.space == Space::Private)];
        let below = objects[..objects.partition_point(|&(start, _)| start <= base)].last();
        let object = below.map(|&(_, object)| object).filter(|&object| {
            matches!(self.b.object(object).placement, Placement::Reserved { start, bytes, .. } if base.wrapping_sub(start) < bytes)
        });
        Address { object, ..address }
    }
}
