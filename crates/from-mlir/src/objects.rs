//! Which object an access touches.
//!
//! Memory that the kernel reserves has a constant address, so a memref whose base is still a constant
//! lies in the object at that address. One that was chosen at run time may lie in any.

use wavelift_kir::{Address, Placement, Value};
use wavelift_target::Space;

use crate::Importer;

impl Importer<'_> {
    /// The address of new workgroup or private memory, whose accesses need not name it.
    pub(crate) fn allocate_exposed(&mut self, space: Space, bytes: u64, align: u32) -> Value {
        let (object, address) = self.b.allocate(space, bytes, align);
        self.b.expose(object);
        if let Placement::Reserved { start, .. } = self.b.object(object).placement {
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
            matches!(self.b.object(object).placement, Placement::Reserved { start, bytes, .. } if base - start < bytes)
        });
        Address { object, ..address }
    }
}
