//! Finds the loads of global memory that no write can precede, which the scalar cache may serve.
//!
//! A write precedes a load if it comes first in the kernel's order, or is in the same outermost
//! loop. An acquire stands for the writes of other threads, to any memory but a `noalias` object that
//! this kernel never writes.

use wavelift_kir::{Access, Fenced, Kernel, Object, Op, Order, Space, Value};

/// The global memory that some accesses write.
#[derive(Clone)]
struct Written {
    objects: Vec<bool>,
    /// One of those objects is exposed.
    exposed: bool,
    /// An access with no object is among them.
    unknown: bool,
}

impl Written {
    fn add(&mut self, kernel: &Kernel, op: Op) {
        let is_global =
            |access: &Access| matches!(access.space, Space::Global | Space::Buffer | Space::Flat);
        match op.access().filter(is_global).filter(|_| !matches!(op, Op::Load(_) | Op::Stage(..))) {
            Some(Access { object: Some(object), .. }) => {
                self.objects[object.index()] = true;
                self.exposed |= kernel.object(object).is_exposed;
            }
            write => {
                self.unknown |=
                    write.is_some() || matches!(op, Op::Assembly { has_effects: true, .. })
            }
        }
    }

    fn reaches(&self, kernel: &Kernel, object: Option<Object>) -> bool {
        match object {
            Some(it) => self.objects[it.index()] || self.unknown && kernel.object(it).is_exposed,
            None => self.unknown || self.exposed,
        }
    }
}

pub(super) struct Clobbers<'a> {
    kernel: &'a Kernel,
    so_far: Written,
    ever: Written,
    has_acquired: bool,
    loop_depth: u32,
    /// The loads of the outermost open loop.
    in_doubt: Vec<(Value, Access)>,
}

impl<'a> Clobbers<'a> {
    pub(super) fn new(kernel: &'a Kernel) -> Self {
        let objects = vec![false; kernel.signature.objects.len()];
        let so_far = Written { objects, exposed: false, unknown: false };
        let mut ever = so_far.clone();
        if !ever.objects.is_empty() {
            kernel.order().iter().for_each(|&value| ever.add(kernel, kernel.op(value)));
        }
        Clobbers { kernel, so_far, ever, has_acquired: false, loop_depth: 0, in_doubt: Vec::new() }
    }

    /// Takes the next instruction, and reports each load that is now known to be safe.
    #[inline]
    pub(super) fn pass(&mut self, value: Value, mut report: impl FnMut(Value)) {
        let kernel = self.kernel;
        match kernel.op(value) {
            Op::Loop(_) => self.loop_depth += 1,
            Op::Continue(_) => self.loop_depth -= 1,
            Op::Load(access) => self.in_doubt.push((value, access)),
            Op::Fence(fence) => {
                self.has_acquired |=
                    fence.order == Order::Acquire && fence.memory != Fenced::Workgroup;
            }
            op => self.so_far.add(kernel, op),
        }
        while self.loop_depth == 0
            && let Some((load, Access { object, flags, .. })) = self.in_doubt.pop()
        {
            let others_may_write = object.is_none() || self.ever.reaches(kernel, object);
            let is_clobbered =
                self.so_far.reaches(kernel, object) || self.has_acquired && others_may_write;
            if !is_clobbered
                || flags.invariant
                || matches!(kernel.op(kernel.arg(load, 0)), Op::Segment(_))
            {
                report(load);
            }
        }
    }
}
