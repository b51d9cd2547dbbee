//! The loads, stores and atomics of one lane.

use smallvec::SmallVec;
use wavelift_target::{Scope, Space};

use super::FaultKind;
use super::memory::{Memory, Place};
use super::wave::Wave;
use crate::eval::atomic_update;
use crate::{Access, Op, Value};

impl Wave<'_> {
    /// The address of a buffer, and its size if that is checked.
    fn buffer(&self, descriptor: Value, lane: usize) -> (u64, Option<u64>) {
        let kernel = self.program.kernel;
        let arg = |i| self.get(kernel.arg(descriptor, i), lane);
        match kernel.op(descriptor) {
            Op::MakeBuffer { bounds_check } => (arg(0), bounds_check.then(|| arg(1))),
            Op::ScalarOffset => {
                let (start, size) = self.buffer(kernel.arg(descriptor, 0), lane);
                (start.wrapping_add(arg(1)), size)
            }
            _ => (
                arg(0) | (arg(1) & 0xffff) << 32,
                (arg(3) >> 28 != Op::UNCHECKED.into()).then(|| arg(2)),
            ),
        }
    }

    /// Where `size` bytes lie, `skip` bytes into an access. Nowhere, if a descriptor rules them out.
    pub(super) fn place(
        &self,
        value: Value,
        access: Access,
        lane: usize,
        skip: u32,
        size: u32,
    ) -> Result<Option<Place>, FaultKind> {
        let kernel = self.program.kernel;
        let base = kernel.arg(value, 0);
        let offset =
            self.get(kernel.arg(value, 1), lane).wrapping_add_signed(access.displacement.into());
        let address = match access.space {
            Space::Buffer => {
                let (start, length) = self.buffer(base, lane);
                if length.is_some_and(|length| offset.saturating_add((skip + size).into()) > length)
                {
                    return Ok(None);
                }
                start.wrapping_add(offset)
            }
            Space::Workgroup => u64::from(offset as u32),
            _ => self.get(base, lane).wrapping_add(offset),
        };
        if address % u64::from(access.align) != 0 {
            return Err(FaultKind::Misaligned(address));
        }
        Ok(Some(Place {
            space: access.space,
            address: address.wrapping_add(skip.into()),
            thread: self.first_thread + lane as u32,
            may_overhang: access.scope != Scope::Thread,
        }))
    }

    pub(super) fn access(
        &mut self,
        value: Value,
        access: Access,
        lane: usize,
        memory: &mut Memory,
    ) -> Result<(), FaultKind> {
        let kernel = self.program.kernel;
        let (op, data) = (kernel.op(value), &kernel.args(value)[2..]);
        let moved: SmallVec<[Value; 4]> = match op {
            Op::Load(_) => kernel.results(value).collect(),
            Op::Store(_) => data.into(),
            _ => [value][..].into(),
        };
        for (i, moved) in moved.into_iter().enumerate() {
            let (ty, size) = (kernel.ty(moved), kernel.ty(moved).bytes());
            let place = self.place(value, access, lane, i as u32 * size, size)?;
            let old = place.map_or(Ok(0), |place| memory.read(place, size))?;
            let new = match op {
                Op::Store(_) => Some(self.get(moved, lane)),
                Op::CompareSwap(_) => {
                    (old == self.get(data[1], lane)).then(|| self.get(data[0], lane))
                }
                Op::Atomic(_, kind) => atomic_update(kind, ty, old, self.get(data[0], lane)),
                _ => None,
            };
            if let Some((place, new)) = place.zip(new) {
                memory.write(place, size, new)?;
            }
            if !matches!(op, Op::Store(_)) {
                self.set(moved, lane, old);
            }
        }
        Ok(())
    }
}
