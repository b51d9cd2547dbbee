//! What threads know of each other: ids, barriers, shuffles and reductions.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_mlir::ops::{BarrierScope, BroadcastKind, Dimension, GpuReduction, ShuffleMode};
use wavelift_mlir::{OpKind, key};
use wavelift_target::{Feature, Permutation, Scope, Space};

use crate::Importer;
use crate::affine::ceiling_unsigned;
use crate::vector::combiner;
use wavelift_kir::Binary::{Add, And, Mul, Or, Sub, UDiv, Xor};
use wavelift_kir::{
    ActiveLanes, Address, Axis, Fenced, Id, Order, Permute, Predicate, Signedness, Term, Type,
    Value, Values,
};

/// The most waves whose partial results are combined without a loop.
const MAX_UNROLLED_WAVES: u64 = 8;

impl Importer<'_> {
    fn lanes(&self) -> i64 {
        self.options.wave_size.lanes().into()
    }

    pub(crate) fn id(&mut self, kind: OpKind) -> Result<()> {
        let axis = self
            .ir
            .word_attr::<Dimension>(self.op)
            .map_or(Axis::X, |axis| Axis::ALL[axis as usize]);
        let id = match kind {
            OpKind::GpuThreadId => self.b.id(Id::Thread(axis)),
            OpKind::GpuBlockId => self.b.id(Id::Block(axis)),
            OpKind::GpuBlockDim => self.b.id(Id::BlockSize(axis)),
            OpKind::GpuGridDim => self.b.id(Id::GridSize(axis)),
            OpKind::GpuLaneId => self.b.id(Id::Lane),
            OpKind::GpuSubgroupSize => self.index(self.lanes()),
            OpKind::GpuSubgroupId => self.wave_id(),
            OpKind::GpuNumSubgroups => self.wave_count(),
            _ => {
                let [block, size, thread] = [Id::Block, Id::BlockSize, Id::Thread].map(|id| {
                    let id = self.b.id(id(axis));
                    self.b.zero_extend(id, Type::I64)
                });
                let first = self.b.binary(Mul, block, size);
                self.b.binary(Add, first, thread)
            }
        };
        let index = self.b.zero_extend(id, Type::I64);
        self.define(0, &[index]);
        Ok(())
    }

    pub(crate) fn rocdl_id(&mut self, kind: OpKind) -> Result<()> {
        use {Axis::*, OpKind::*};
        let id = match kind {
            RocdlWorkitemIdX => self.b.id(Id::Thread(X)),
            RocdlWorkitemIdY => self.b.id(Id::Thread(Y)),
            RocdlWorkitemIdZ => self.b.id(Id::Thread(Z)),
            RocdlWorkgroupIdX => self.b.id(Id::Block(X)),
            RocdlWorkgroupIdY => self.b.id(Id::Block(Y)),
            RocdlWorkgroupIdZ => self.b.id(Id::Block(Z)),
            RocdlWorkgroupDimX => self.b.id(Id::BlockSize(X)),
            RocdlWorkgroupDimY => self.b.id(Id::BlockSize(Y)),
            RocdlWorkgroupDimZ => self.b.id(Id::BlockSize(Z)),
            RocdlGridDimX => self.b.id(Id::GridSize(X)),
            RocdlGridDimY => self.b.id(Id::GridSize(Y)),
            RocdlGridDimZ => self.b.id(Id::GridSize(Z)),
            RocdlWaveId => self.wave_id(),
            _ => self.b.u32(self.options.wave_size.lanes()),
        };
        let id = match self.ir.result_type(self.op) {
            wavelift_mlir::Type::I32 => id,
            wavelift_mlir::Type::I64 => self.b.zero_extend(id, Type::I64),
            _ => return self.refuse("has a type that no id has", "use `i32` or `i64`"),
        };
        self.define(0, &[id]);
        Ok(())
    }

    /// Waves take the threads of a block in order, with x changing fastest.
    fn wave_id(&mut self) -> Value {
        let mut thread = self.b.id(Id::Thread(Axis::Z));
        for axis in [Axis::Y, Axis::X] {
            let (size, inner) = (self.b.id(Id::BlockSize(axis)), self.b.id(Id::Thread(axis)));
            let outer = self.b.binary(Mul, thread, size);
            thread = self.b.binary(Add, outer, inner);
        }
        let lanes = self.lanes();
        self.b.binary_int(UDiv, thread, lanes)
    }

    fn wave_count(&mut self) -> Value {
        let [x, y, z] = Axis::ALL.map(|axis| self.b.id(Id::BlockSize(axis)));
        let plane = self.b.binary(Mul, x, y);
        let (threads, lanes) =
            (self.b.binary(Mul, plane, z), self.b.u32(self.options.wave_size.lanes()));
        ceiling_unsigned(&mut self.b, threads, lanes)
    }

    pub(crate) fn barrier(&mut self, kind: OpKind) -> Result<()> {
        let memory = if kind == OpKind::AmdgpuLdsBarrier {
            Some(Fenced::Workgroup)
        } else {
            self.fenced_memory()?
        };
        match (self.ir.word_attr(self.op).unwrap_or(BarrierScope::Workgroup), memory) {
            (BarrierScope::Cluster, _) => {
                return self.refuse("waits for a cluster", "wait for the workgroup");
            }
            (BarrierScope::Workgroup, None) if self.options.chip.is_some() => {
                self.b.execution_barrier()
            }
            (BarrierScope::Workgroup, _) => self.b.barrier(memory.unwrap_or(Fenced::Workgroup)),
            // The lanes of a wave are in step, so only their accesses need an order.
            (BarrierScope::Subgroup, Some(memory)) => {
                self.b.fence(Order::Release, Scope::Wave, memory);
                self.b.fence(Order::Acquire, Scope::Wave, memory);
            }
            (BarrierScope::Subgroup, None) => {}
        }
        Ok(())
    }

    /// What the `memfence` of a barrier names. Without one, it is all memory.
    fn fenced_memory(&self) -> Result<Option<Fenced>> {
        let Some(spaces) = self.ir.attr(self.op, key::ADDRESS_SPACES) else {
            return Ok(Some(Fenced::All));
        };
        let mut fenced = None;
        for &space in self.ir.as_array(spaces).unwrap_or(&[spaces]) {
            let own = match self.ir.dialect_body(space, "gpu.address_space") {
                Some("global") => Fenced::Global,
                Some("workgroup") => Fenced::Workgroup,
                Some("private" | "constant") => continue,
                _ => {
                    return self.refuse(
                        "fences an unknown memory",
                        "list `#gpu.address_space` attributes",
                    );
                }
            };
            fenced = Some(if fenced.is_none_or(|it| it == own) { own } else { Fenced::All });
        }
        Ok(fenced)
    }

    /// Refuses a span of lanes that is known to be longer than a wave.
    fn check_span(&self, what: &str, span: Option<i64>) -> Result<()> {
        let lanes = self.lanes();
        match span.filter(|&span| span > lanes) {
            None => Ok(()),
            Some(span) => self.refuse(
                &format!("has a {what} of {span} lanes, but a wave of this target has {lanes}"),
                &format!("use at most {lanes}; `gpu.subgroup_size` gives the number on any target"),
            ),
        }
    }

    /// Defines the first result as the first operand, as another lane has it.
    fn define_from_lane(&mut self, lane: Value) {
        let parts = self.flatten(&[self.slot(self.operand(0))]);
        let moved: Values = parts.into_iter().map(|part| self.b.shuffle(part, lane)).collect();
        self.define(0, &moved);
    }

    pub(crate) fn shuffle(&mut self) -> Result<()> {
        let [offset, width] = [1, 2].map(|position| self.scalar(self.operand(position)));
        let constant_width = self.b.constant(width).map(|width| Type::I32.signed(width));
        self.check_span("width", constant_width)?;
        let (mode, lane, lanes) =
            (self.word(), self.b.id(Id::Lane), self.b.u32(self.options.wave_size.lanes()));
        let source = match mode {
            ShuffleMode::Xor => self.b.binary(Xor, lane, offset),
            ShuffleMode::Down => self.b.binary(Add, lane, offset),
            ShuffleMode::Up => self.b.binary(Sub, lane, offset),
            ShuffleMode::Idx => offset,
        };
        let width = self.b.binary(wavelift_kir::Binary::UMin, width, lanes);
        let takes_part = self.b.compare(Predicate::ULT, lane, width);
        let has_source = self.b.compare(Predicate::ULT, source, width);
        let valid = self.b.binary(And, takes_part, has_source);
        self.define(1, &[valid]);

        // Where the result is not valid its value is free. As in MLIR's own lowering, a lane with
        // no source keeps its value, and the lanes beyond the width shuffle among themselves.
        let stays_inside = mode == ShuffleMode::Xor
            && constant_width.is_some_and(|width| {
                width.count_ones() == 1 && self.b.range(offset).max() < width as u64
            });
        let source = if stays_inside {
            source
        } else {
            let end = self.b.select(takes_part, width, lanes);
            let is_inside = self.b.compare(Predicate::ULT, source, end);
            self.b.select(is_inside, source, lane)
        };
        self.define_from_lane(source);
        Ok(())
    }

    pub(crate) fn rotate(&mut self) -> Result<()> {
        let [offset, width] =
            [key::OFFSET, key::WIDTH].map(|name| self.ir.int_attr(self.op, name).unwrap_or(1));
        self.check_span("width", Some(width))?;
        let lane = self.b.id(Id::Lane);
        let (first, moved) =
            (self.b.binary_int(And, lane, -width), self.b.binary_int(Add, lane, offset));
        let wrapped = self.b.binary_int(And, moved, width - 1);
        let (source, valid) =
            (self.b.binary(Or, first, wrapped), self.b.compare_int(Predicate::ULT, lane, width));
        self.define_from_lane(source);
        self.define(1, &[valid]);
        Ok(())
    }

    pub(crate) fn broadcast(&mut self) -> Result<()> {
        let slot = self.slot(self.operand(0));
        let lane = (self.word::<BroadcastKind>() == BroadcastKind::SpecificLane)
            .then(|| self.scalar(self.operand(1)));
        let mut parts = self.flatten(&[slot]);
        for part in &mut parts {
            *part = match lane {
                Some(lane) => self.b.shuffle(*part, lane),
                None => self.b.first_lane(*part),
            };
        }
        let slot = self.slot_like(slot, &parts);
        self.bind_all(self.ir.results(self.op), &[slot]);
        Ok(())
    }

    pub(crate) fn subgroup_reduce(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let size = ir.int_attr(op, key::CLUSTER_SIZE).unwrap_or(self.lanes());
        let stride = ir.int_attr(op, key::CLUSTER_STRIDE).unwrap_or(1);
        self.check_span("cluster", Some(size.saturating_mul(stride)))?;
        let active = self.b.active_lanes(ir.has_attr(op, key::UNIFORM) || self.b.is_converged());
        let reduced =
            self.reduce_wave(self.flatten(&[self.slot(self.operand(0))]), active, size, stride)?;
        self.define(0, &reduced);
        Ok(())
    }

    /// Combines two values as the current reduction does: by its kind, or else by its region.
    fn combine(&mut self, a: Value, b: Value) -> Result<Value> {
        match self.ir.word_attr::<GpuReduction>(self.op) {
            Some(kind) => Ok(self.b.binary(combiner(kind.into(), self.b.ty(a)), a, b)),
            None => self.apply_body(&[a, b]),
        }
    }

    /// Gives each active lane the total of the active lanes of its cluster.
    fn reduce_wave(
        &mut self,
        mut totals: Values,
        active: ActiveLanes,
        size: i64,
        stride: i64,
    ) -> Result<Values> {
        let has_broadcasts = self.options.chip.is_some_and(|chip| chip.has(Feature::DppBroadcast));
        if has_broadcasts && matches!(active, ActiveLanes::All) && size == 64 {
            let rows = self.reduce_wave(totals, active, 16, 1)?;
            return rows.into_iter().map(|total| self.reduce_rows(total)).collect();
        }
        for step in 0..size.ilog2() {
            let (partner, exists) = self.b.butterfly_partner(active, stride << step, stride);
            let theirs: Values =
                totals.iter().map(|&total| self.b.shuffle(total, partner)).collect();
            totals = self.where_true(exists, &totals, |this| {
                totals
                    .iter()
                    .zip(theirs)
                    .map(|(&ours, theirs)| this.combine(ours, theirs))
                    .collect()
            })?;
        }
        Ok(totals)
    }

    /// The total of a full wave from those of its four rows, which meet in its last lane.
    fn reduce_rows(&mut self, mut total: Value) -> Result<Value> {
        for (permutation, rows) in
            [(Permutation::Broadcast15, 0b1010), (Permutation::Broadcast31, 0b1100)]
        {
            let permute = Permute { rows, ..Permute::of_all(permutation) };
            let theirs = self.b.permute(permute, total, total);
            total = self.combine(total, theirs)?;
        }
        let last = self.b.u32(63);
        Ok(self.b.shuffle(total, last))
    }

    /// Reduces each wave, and then the waves' totals by way of workgroup memory. Every thread
    /// combines those in the same order, so all get the same bits.
    pub(crate) fn all_reduce(&mut self) -> Result<()> {
        // MLIR requires all threads of a block to run this together, or none.
        let active = self.b.active_lanes(true);
        let total =
            self.reduce_wave(smallvec![self.scalar(self.operand(0))], active, self.lanes(), 1)?[0];
        let most_waves = self.b.signature.max_threads().div_ceil(self.options.wave_size.lanes());
        if most_waves == 1 {
            let total = self.b.first_lane(total);
            self.define(0, &[total]);
            return Ok(());
        }
        let ty = self.b.ty(total);
        let totals =
            self.allocate_exposed(Space::Workgroup, u64::from(most_waves * ty.bytes()), 16);
        let lane = self.b.id(Id::Lane);
        let is_first = self.b.compare_int(Predicate::EQ, lane, 0);
        self.where_true(is_first, &[], |this| {
            let wave = this.wave_id();
            let address = this.total_of_wave(totals, wave, ty);
            this.b.store(address, &[total]);
            Ok(Values::new())
        })?;
        self.b.barrier(Fenced::Workgroup);
        let total = self.combine_waves(totals, ty)?;
        // In a loop, a fast wave could otherwise write its next total before a slow one reads this one.
        if self.open_regions > 0 {
            self.b.barrier(Fenced::Workgroup);
        }
        self.define(0, &[total]);
        Ok(())
    }

    fn total_of_wave(&mut self, totals: Value, wave: Value, ty: Type) -> Address {
        let term = Term { index: self.b.zero_extend(wave, Type::I64), scale: ty.bytes().into() };
        let address = self.b.address(Space::Workgroup, totals, &[term], None, ty.bytes());
        self.in_object(address, totals)
    }

    fn combine_waves(&mut self, totals: Value, ty: Type) -> Result<Value> {
        let (zero, one, waves) = (self.b.u32(0), self.b.u32(1), self.wave_count());
        let start = self.total_of_wave(totals, zero, ty);
        if let Some(waves @ ..=MAX_UNROLLED_WAVES) = self.b.constant(waves) {
            let all = self.b.load_many(start, ty, waves as usize);
            return all[1..].iter().try_fold(all[0], |total, &next| self.combine(total, next));
        }
        let first = self.b.load(start, ty);
        let counted = self.b.begin_for([one, waves, one], Signedness::Unsigned, &[first]);
        let address = self.total_of_wave(totals, counted.index, ty);
        let next = self.b.load(address, ty);
        let total = self.combine(counted.carried[0], next)?;
        Ok(self.b.end_for(counted, &[total])[0])
    }
}
