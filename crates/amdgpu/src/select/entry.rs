//! The start of a kernel: its arguments, in as few loads as possible, its ids and its tables.

use smallvec::SmallVec;
use wavelift_isa::object::{self, Argument, ArgumentKind};
use wavelift_isa::{AccessKind, Format, Inst, Op, Operand};
use wavelift_kir::{self as kir, Axis, Id, ParameterKind, Value};
use wavelift_target::{ArgumentLayout, Feature, HiddenArguments};

use super::{Place, Selector, spread, word};
use crate::assemble::UNKNOWN_DISTANCE;
use crate::mir::{Arg, Bank, Input, Node, Reg};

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
        let mut layout = ArgumentLayout::default();
        let place = |parameter: &kir::Parameter| {
            let size = (parameter.ty.bytes() * parameter.count).next_power_of_two();
            let kind = match parameter.kind {
                ParameterKind::Pointer => ArgumentKind::GlobalBuffer,
                ParameterKind::WorkgroupPointer => ArgumentKind::WorkgroupOffset,
                ParameterKind::Value => ArgumentKind::ByValue,
            };
            Argument { offset: layout.place(size), size, kind }
        };
        let mut arguments: Vec<Argument> = kernel.signature.parameters.iter().map(place).collect();
        let hidden = layout.hidden();

        let (mut fields, mut ids) =
            (SmallVec::<[Field; 16]>::new(), SmallVec::<[(Value, Id); 8]>::new());
        for &value in kernel.order() {
            let bytes = kernel.ty(value).bytes();
            let (offset, bytes) = match kernel.op(value) {
                kir::Op::Parameter { .. } | kir::Op::Id(_) if !self.uses.is_live(value) => continue,
                kir::Op::Parameter { index, element } => {
                    (arguments[index as usize].offset + element * bytes, bytes)
                }
                kir::Op::Id(Id::GridSize(axis)) => (hidden.block_count(axis as usize), 4),
                kir::Op::Id(Id::BlockSize(axis)) => (hidden.group_size(axis as usize), 2),
                kir::Op::Id(id) => {
                    ids.push((value, id));
                    continue;
                }
                _ => break,
            };
            fields.push(Field { value, offset, bytes });
        }
        fields.sort_unstable_by_key(|field| field.offset);

        let mut kernarg_bytes = layout.size().next_multiple_of(4);
        if fields.last().is_some_and(|field| field.offset >= layout.size()) {
            arguments.extend(hidden_arguments(hidden));
            kernarg_bytes = hidden.end();
        }
        let loads = self.load_fields(&fields, kernarg_bytes / 4);
        self.read_ids(&ids);
        if !kernel.signature.constants.is_empty() {
            self.constants = self.address_of_constants();
        }
        fields.iter().for_each(|&field| self.unpack_field(field, &loads));
        object::Signature {
            arguments,
            kernarg_bytes,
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
            node.src[Inst::BASE] = pointer.into();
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

    /// They follow the code, at a distance that `assemble` fills in.
    fn address_of_constants(&mut self) -> Place {
        let here = self.fresh(Bank::Scalar, 2);
        self.push(Node::new(Op::SGetpcB64, &[here.into()], &[]));
        let [low, high] = spread(here.into());
        // RDNA4 does not extend the sign of its 48-bit address.
        let high = self.scalar(Op::SSextI32I16, &[high]);
        let distance = [Arg::Fixed(UNKNOWN_DISTANCE), Arg::Const(0)];
        self.add_or_subtract(kir::Binary::Add, [low, high], distance)
    }

    fn read_ids(&mut self, ids: &[(Value, Id)]) {
        for &(value, id) in ids {
            let arg = match id {
                Id::Thread(axis) => self.thread_id(value, axis),
                Id::Block(axis) => self.workgroup_id(axis),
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
            let reg = self.fresh(bank, width);
            self.function.inputs.push((input, reg));
            reg
        })
    }
}

fn hidden_arguments(hidden: HiddenArguments) -> impl Iterator<Item = Argument> {
    let counts = (0..3)
        .map(move |axis| (hidden.block_count(axis), 4, ArgumentKind::HiddenBlockCount(axis as u8)));
    let sizes = (0..3)
        .map(move |axis| (hidden.group_size(axis), 2, ArgumentKind::HiddenGroupSize(axis as u8)));
    counts.chain(sizes).map(|(offset, size, kind)| Argument { offset, size, kind })
}
