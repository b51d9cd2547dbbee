//! Where a thread is in its launch, and where the launch's memories are.

use wavelift_base::Result;
use wavelift_kir::{Axis, Binary, Id, Segment, Signedness, Value, Values};
use wavelift_llvm::{self as llvm, AddressSpace, Call};

use super::{Class, PointerEffect};
use crate::Importer;
use crate::analysis::Memory;
use crate::arithmetic::Integers;
use crate::values::{Scalar, Slot};

#[derive(Clone, Copy)]
pub(crate) enum LaunchOp {
    Id(Id),
    WaveSize,
    DispatchId,
    Address(Segment),
    LiesIn(Segment),
    CastNonNull,
    MaskPointer,
}

impl LaunchOp {
    pub fn by_name(name: &str) -> Option<LaunchOp> {
        if name == "ptrmask" {
            return Some(LaunchOp::MaskPointer);
        }
        Some(match name.strip_prefix("amdgcn.")? {
            "workitem.id.x" => LaunchOp::Id(Id::Thread(Axis::X)),
            "workitem.id.y" => LaunchOp::Id(Id::Thread(Axis::Y)),
            "workitem.id.z" => LaunchOp::Id(Id::Thread(Axis::Z)),
            "workgroup.id.x" => LaunchOp::Id(Id::Block(Axis::X)),
            "workgroup.id.y" => LaunchOp::Id(Id::Block(Axis::Y)),
            "workgroup.id.z" => LaunchOp::Id(Id::Block(Axis::Z)),
            "wave.id" | "s.get.waveid.in.workgroup" => LaunchOp::Id(Id::Wave),
            "wavefrontsize" => LaunchOp::WaveSize,
            "dispatch.id" => LaunchOp::DispatchId,
            "kernarg.segment.ptr" => LaunchOp::Address(Segment::Arguments),
            "implicitarg.ptr" => LaunchOp::Address(Segment::HiddenArguments),
            "dispatch.ptr" => LaunchOp::Address(Segment::DispatchPacket),
            "queue.ptr" => LaunchOp::Address(Segment::Queue),
            "is.shared" => LaunchOp::LiesIn(Segment::Workgroup),
            "is.private" => LaunchOp::LiesIn(Segment::Private),
            "addrspacecast.nonnull" => LaunchOp::CastNonNull,
            _ => return None,
        })
    }

    pub fn pointer_effect(self) -> PointerEffect {
        match self {
            LaunchOp::Address(segment) => PointerEffect::Gives(segment),
            LaunchOp::CastNonNull | LaunchOp::MaskPointer => PointerEffect::Derives,
            _ => PointerEffect::Accesses,
        }
    }
}

impl Importer<'_> {
    pub(super) fn launch_intrinsic(&mut self, op: LaunchOp, call: Call) -> Result<Slot> {
        let value = match op {
            LaunchOp::Id(id) => {
                if id == Id::Wave {
                    self.amd_chip()?;
                }
                let id = self.b.id(id);
                self.within_range(id, call)
            }
            LaunchOp::WaveSize => self.b.u32(self.amd_chip()?.wave_size.lanes()),
            LaunchOp::DispatchId => self.amd_chip().map(|_| self.b.segment(Segment::DispatchId))?,
            LaunchOp::Address(segment) => {
                let version = self.module.int_flag("amdhsa_code_object_version");
                if segment == Segment::HiddenArguments && version.is_some_and(|it| it < 500) {
                    let cause = "reads the hidden arguments of a code object before version 5";
                    return self.refuse(cause, "compile it with `-mcode-object-version=5`");
                }
                self.place_segment(segment)?
            }
            LaunchOp::LiesIn(segment) => {
                let [pointer] = self.arguments_of([llvm::Type::PTR])?;
                self.points_into(pointer, segment)?
            }
            LaunchOp::CastNonNull => {
                let ([pointer], to) = (self.arguments()?, self.scalar(self.inst.ty)?);
                let (mut pointer, Scalar::Pointer(to)) = (self.pointer(pointer, 0)?, to) else {
                    return self.wrong_types();
                };
                pointer.provenance.may_be_null = false;
                let cast = self.in_space(pointer, to)?;
                return Ok(self.slot_with(cast.bits));
            }
            LaunchOp::MaskPointer => return self.mask_pointer(),
        };
        Ok(self.slot_with(value))
    }

    /// An id outside its `range` is poison, so clearing the bits above that changes no result. It lets
    /// addresses be computed in 32 bits.
    fn within_range(&mut self, id: Value, call: Call) -> Value {
        let ranges = match (call.site.result_attributes.range(), &self.metadata().ranges[..]) {
            (Some(range), _) | (None, &[range]) => range.start..range.end,
            _ => return id,
        };
        match ranges.is_empty() || ranges.end > 1 << 31 {
            true => id,
            false => self.b.binary_int(Binary::And, id, ranges.end.next_power_of_two() as i64 - 1),
        }
    }

    /// Whether a generic pointer leads to workgroup memory, or to private memory.
    pub(crate) fn points_into(&mut self, pointer: llvm::Value, segment: Segment) -> Result<Value> {
        let pointer = self.pointer(pointer, 0)?;
        self.require(pointer.space() == AddressSpace::GENERIC)?;
        Ok(match pointer.memory() {
            Memory::Global | Memory::Tables => self.b.boolean(false),
            _ => self.lies_in(pointer.bits.value(), segment),
        })
    }

    fn mask_pointer(&mut self) -> Result<Slot> {
        let [pointer, mask] = self.arguments()?;
        self.alike(Class::Pointer, &[pointer])?;
        self.alike(Class::Integer, &[mask])?;
        self.require(self.length(self.type_of(pointer)) == self.length(self.type_of(mask)))?;
        self.map([pointer, mask], |this, [pointer, mask]| {
            let (mut parts, mut n) = (Values::from_slice(pointer.parts()), Integers(&mut this.b));
            let mask = n.resize(mask.int(), pointer.int().bits, Signedness::Unsigned);
            parts[0] = n.binary(Binary::And, pointer.int(), mask).low;
            parts
        })
    }
}
