//! The start of a kernel: its arguments, in as few loads as possible, its ids and its tables.

use smallvec::SmallVec;
use wavelift_isa::object::{self, Argument, ArgumentKind};
use wavelift_isa::{AccessKind, Format, Inst, Op, Operand, Special};
use wavelift_kir::{self as kir, Axis, Id, ParameterKind, Segment, Value};
use wavelift_target::{Feature, HiddenArguments};

use super::{Place, Selector, spread, word};
use crate::assemble::{DISTANCE_TO_DATA, UNKNOWN_DISTANCE};
use crate::mir::{Arg, Bank, Input, Memory, Node, Reg, Role};

/// A value in the argument segment.
#[derive(Clone, Copy)]
struct Field {
    value: Value,
    offset: u32,
    bytes: u32,
}

impl Field {
    fn dwords(self) -> std::ops::Range<u32> {
        self.offset / 4..(self.offset + self.bytes).div_ceil(4)
    }
}

impl Selector<'_> {
    /// Gives every parameter and id its place, and says how the kernel is launched.
    pub(super) fn read_inputs(&mut self) -> object::Signature {
        let kernel = self.kernel;
        let (offsets, layout) = kernel.signature.argument_layout();
        let declare = |(parameter, offset): (&kir::Parameter, u32)| {
            let kind = match parameter.kind {
                ParameterKind::Pointer => ArgumentKind::GlobalBuffer,
                ParameterKind::WorkgroupPointer => ArgumentKind::WorkgroupOffset,
                ParameterKind::SharedPointer => ArgumentKind::WorkgroupPointer,
                ParameterKind::Value => ArgumentKind::ByValue,
            };
            Argument { offset, size: parameter.bytes, kind }
        };
        let mut arguments: Vec<Argument> =
            kernel.signature.parameters.iter().zip(offsets).map(declare).collect();
        let hidden = layout.hidden();

        let (mut fields, mut ids) =
            (SmallVec::<[Field; 16]>::new(), SmallVec::<[(Value, Id); 8]>::new());
        let mut segments = SmallVec::<[(Value, Segment); 4]>::new();
        for &value in kernel.order() {
            let bytes = kernel.ty(value).bytes();
            let (offset, bytes) = match kernel.op(value) {
                kir::Op::Parameter { .. } | kir::Op::Id(_) | kir::Op::Segment(_)
                    if !self.uses.is_live(value) =>
                {
                    continue;
                }
                kir::Op::Parameter { index, element } => {
                    (arguments[index as usize].offset + element * bytes, bytes)
                }
                kir::Op::Id(Id::GridSize(axis)) => (hidden.block_count(axis as usize), 4),
                kir::Op::Id(Id::BlockSize(axis)) => (hidden.group_size(axis as usize), 2),
                kir::Op::Id(id) => {
                    ids.push((value, id));
                    continue;
                }
                kir::Op::Segment(segment) => {
                    segments.push((value, segment));
                    continue;
                }
                _ => break,
            };
            fields.push(Field { value, offset, bytes });
        }
        fields.sort_unstable_by_key(|field| field.offset);

        let mut kernarg_bytes = layout.size().next_multiple_of(4);
        let reads_any = segments.iter().any(|&(_, segment)| segment == Segment::HiddenArguments);
        if reads_any || fields.last().is_some_and(|field| field.offset >= layout.size()) {
            arguments.extend(launch_sizes(hidden));
            arguments.extend(
                other_hidden_arguments(hidden, &kernel.signature.host).filter(|_| reads_any),
            );
            kernarg_bytes = hidden.end();
        }
        let loads = self.load_fields(&fields, kernarg_bytes / 4);
        self.read_ids(&ids);
        if !kernel.signature.constants.is_empty() {
            self.constants = self.address_at(UNKNOWN_DISTANCE);
        }
        for (value, segment) in segments {
            self.notes[value.index()].place = self.segment(segment, hidden);
        }
        fields.iter().for_each(|&field| self.unpack_field(field, &loads));
        object::Signature {
            arguments,
            kernarg_bytes,
            argument_types: Vec::new(),
            printf_formats: kernel.signature.host.buffered_formats.clone(),
            required_block: kernel.signature.block_size,
            max_block_threads: kernel.signature.max_threads(),
        }
    }

    /// Loads the dwords of `fields`, and gives each load with its first dword.
    fn load_fields(&mut self, fields: &[Field], end: u32) -> SmallVec<[(u32, Reg); 4]> {
        let mut loads = SmallVec::new();
        if fields.is_empty() {
            return loads;
        }
        let pointer = self.input(Input::KernargPointer, Bank::Scalar, 2);
        let mut needed: SmallVec<[u32; 32]> =
            fields.iter().flat_map(|field| field.dwords()).collect();
        needed.dedup();
        let mut rest = &needed[..];
        while let Some(&first) = rest.first() {
            // An even start keeps 64-bit arguments in aligned pairs.
            let even = first & !1;
            let covered = |count: u32| rest.partition_point(|&dword| dword < even + count) as u32;
            let pays = |&count: &u32| {
                even + count <= end
                    && covered(count) > covered(count / 2)
                    && 2 * covered(count) >= count
            };
            let (start, count) =
                [16, 8, 4, 2].into_iter().find(pays).map_or((first, 1), |count| (even, count));
            let reg = self.fresh(Bank::Scalar, count as usize);
            let op = Op::for_access(Format::Smem, AccessKind::Load, 4 * count, false)
                .unwrap_or(Op::SLoadB32);
            let mut node = Node { imm: 4 * start as i32, ..Node::new(op, &[reg.into()], &[]) };
            (node.src[Inst::BASE], node.memory) = (pointer.into(), Memory::NONE);
            self.push(node);
            loads.push((start, reg));
            rest = &rest[rest.partition_point(|&dword| dword < start + count)..];
        }
        loads
    }

    fn unpack_field(&mut self, field: Field, loads: &[(u32, Reg)]) {
        let mut place = [Arg::None; 2];
        for (part, dword) in place.iter_mut().zip(field.dwords()) {
            let (start, reg) = loads[loads.partition_point(|&(start, _)| start <= dword) - 1];
            *part = reg.part((dword - start) as usize).into();
        }
        if !field.offset.is_multiple_of(4) {
            place[0] = self.scalar(Op::SLshrB32, &[place[0], Arg::Const(field.offset % 4 * 8)]);
        } else if field.bytes < self.kernel.ty(field.value).bytes() {
            place[0] = self.scalar(Op::SAndB32, &[place[0], Arg::Const(0xffff)]);
        }
        self.notes[field.value.index()].place = place;
    }

    /// The address of what follows the code, at a distance that is filled in later.
    fn address_at(&mut self, distance: Operand) -> Place {
        let here = self.fresh(Bank::Scalar, 2);
        self.push(Node::new(Op::SGetpcB64, &[here.into()], &[]));
        let [low, high] = spread(here.into());
        // RDNA4 does not extend the sign of its 48-bit address.
        let high = self.scalar(Op::SSextI32I16, &[high]);
        let distance = [Arg::Fixed(distance), Arg::Const(0)];
        self.add_or_subtract(kir::Binary::Add, [low, high], distance)
    }

    fn segment(&mut self, segment: Segment, hidden: HiddenArguments) -> Place {
        let constants = self.constants;
        let mut given = |input| spread(self.input(input, Bank::Scalar, 2).into());
        let aperture = match segment {
            Segment::Workgroup => Special::SharedBase,
            Segment::Private => Special::PrivateBase,

            Segment::Constants => return constants,
            Segment::Data => return self.address_at(DISTANCE_TO_DATA),
            Segment::Arguments => return given(Input::KernargPointer),
            Segment::DispatchPacket => return given(Input::DispatchPointer),
            Segment::Queue => return given(Input::QueuePointer),
            Segment::DispatchId => return given(Input::DispatchId),
            Segment::HiddenArguments => {
                let (start, distance) =
                    (given(Input::KernargPointer), [hidden.start(), 0].map(Arg::Const));
                return self.add_or_subtract(kir::Binary::Add, start, distance);
            }
        };
        // Only a 64-bit read gives the high half.
        spread(self.scalar(Op::SMovB64, &[Arg::Fixed(Operand::Special(aperture))]))
    }

    fn read_ids(&mut self, ids: &[(Value, Id)]) {
        for &(value, id) in ids {
            let arg = match id {
                Id::Thread(axis) => self.thread_id(value, axis),
                Id::Block(axis) => self.workgroup_id(axis),
                Id::Wave => self
                    .scalar(Op::SBfeU32, &[Arg::Fixed(Operand::Ttmp(8)), Arg::Const(25 | 5 << 16)]),
                _ => self.lanes_below([Arg::Const(u32::MAX); 2]),
            };
            self.notes[value.index()].place = word(arg);
        }
    }

    fn thread_id(&mut self, value: Value, axis: Axis) -> Arg {
        self.function.last_thread_id = self.function.last_thread_id.max(axis as u8);
        let id = if self.chip.has(Feature::PackedThreadIds) {
            let packed = self.input(Input::ThreadId(0), Bank::Vector, 1).into();
            match (axis, self.kernel.signature.block_size) {
                (Axis::X, Some([_, 1, 1])) => packed,
                (Axis::X, _) => self.vector(Op::VAndB32, &[Arg::Const(0x3ff), packed]),
                _ => self
                    .vector(Op::VBfeU32, &[packed, Arg::Const(10 * axis as u32), Arg::Const(10)]),
            }
        } else {
            self.input(Input::ThreadId(axis as usize), Bank::Vector, 1).into()
        };
        if self.uniformity.is_divergent(value) { id } else { self.in_scalar(id) }
    }

    fn workgroup_id(&mut self, axis: Axis) -> Arg {
        self.function.workgroup_ids[axis as usize] = true;
        let y_and_z = Arg::Fixed(Operand::Ttmp(7));
        match axis {
            _ if !self.chip.has(Feature::WorkgroupIdsInTtmp) => {
                self.input(Input::WorkgroupId(axis as usize), Bank::Scalar, 1).into()
            }
            Axis::X => Arg::Fixed(Operand::Ttmp(9)),
            Axis::Y => self.scalar(Op::SAndB32, &[y_and_z, Arg::Const(0xffff)]),
            Axis::Z => self.scalar(Op::SLshrB32, &[y_and_z, Arg::Const(16)]),
        }
    }

    fn input(&mut self, input: Input, bank: Bank, width: usize) -> Reg {
        let known = self.function.inputs.iter().find(|known| known.0 == input).map(|known| known.1);
        known.unwrap_or_else(|| {
            let reg = self.function.new_group(bank, width, Role::Fixed);
            self.function.inputs.push((input, reg));
            reg
        })
    }
}

fn launch_sizes(hidden: HiddenArguments) -> impl Iterator<Item = Argument> {
    let counts = (0..3)
        .map(move |axis| (hidden.block_count(axis), 4, ArgumentKind::HiddenBlockCount(axis as u8)));
    let sizes = (0..3)
        .map(move |axis| (hidden.group_size(axis), 2, ArgumentKind::HiddenGroupSize(axis as u8)));
    counts.chain(sizes).map(|(offset, size, kind)| Argument { offset, size, kind })
}

fn other_hidden_arguments(
    hidden: HiddenArguments,
    host: &kir::HostServices,
) -> impl Iterator<Item = Argument> {
    let remainders = (0..3)
        .map(move |axis| (hidden.remainder(axis), 2, ArgumentKind::HiddenRemainder(axis as u8)));
    let offsets = (0..3).map(move |axis| {
        (hidden.global_offset(axis), 8, ArgumentKind::HiddenGlobalOffset(axis as u8))
    });
    let rest = [
        Some((hidden.grid_dims(), 2, ArgumentKind::HiddenGridDims)),
        (host.buffered_formats.is_some()).then_some((
            hidden.printf_buffer(),
            8,
            ArgumentKind::HiddenPrintfBuffer,
        )),
        host.has_calls.then_some((hidden.hostcall_buffer(), 8, ArgumentKind::HiddenHostcallBuffer)),
        Some((hidden.dynamic_lds_size(), 4, ArgumentKind::HiddenDynamicLdsSize)),
        Some((hidden.queue_pointer(), 8, ArgumentKind::HiddenQueuePointer)),
    ];
    let rest = rest.into_iter().flatten();
    remainders.chain(offsets).chain(rest).map(|(offset, size, kind)| Argument {
        offset,
        size,
        kind,
    })
}
