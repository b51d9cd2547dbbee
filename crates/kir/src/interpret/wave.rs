//! One wave: a value of each instruction for each lane, and a mask of the lanes that are active.

use smallvec::SmallVec;

use super::matrix::{self, Row};
use super::memory::{Memory, buffer_address, segment_address};
use super::{Argument, Fault, FaultKind, GARBAGE, Program};
use crate::{Hint, Id, Matrix, Op, Value};

/// Why a wave has stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    /// It has gone round a loop, and may be waiting for another wave.
    Turn,
    Barrier,
    End,
}

pub(super) struct Wave<'a> {
    pub(super) program: &'a Program<'a>,
    block: [u32; 3],
    pub(super) first_thread: u32,
    /// The lanes that have a thread.
    launched: u64,
    pub(super) width: usize,
    registers: Vec<u64>,
    /// The place of the next instruction in the kernel's order.
    next: usize,
    pub(super) active: u64,
    /// For each open region, the lanes that entered it, and those that its second arm is for.
    regions: Vec<(u64, u64)>,
}

pub(super) fn lanes_of(mask: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(mask), |&rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

impl<'a> Wave<'a> {
    pub fn new(program: &'a Program<'a>, first_thread: u32, threads: u32) -> Self {
        let kernel = program.kernel;
        let width = kernel.signature.wave_size.lanes() as usize;
        let constants = (0..kernel.value_count() as u32)
            .map(|value| kernel.constant(Value(value)).unwrap_or(0));
        Wave {
            program,
            block: [0; 3],
            first_thread,
            launched: u64::MAX >> (64 - threads),
            width,
            registers: constants.flat_map(|bits| std::iter::repeat_n(bits, width)).collect(),
            next: 0,
            active: 0,
            regions: Vec::new(),
        }
    }

    pub fn restart(&mut self, block: [u32; 3]) {
        (self.block, self.next, self.active) = (block, 0, self.launched);
    }

    pub fn resume(&mut self, memory: &mut Memory, steps: &mut u64) -> Result<Pause, Fault> {
        let kernel = self.program.kernel;
        while let Some(&value) = kernel.order().get(self.next) {
            self.next += 1;
            let block = self.block;
            let fault = |kind| Fault { kind, span: kernel.span(value), block };
            *steps = steps.checked_sub(1).ok_or(fault(FaultKind::Endless))?;
            match kernel.op(value) {
                Op::Barrier | Op::Hint(Hint::AwaitOthers) => return Ok(Pause::Barrier),
                Op::Trap if self.ballot(kernel.arg(value, 0)) != 0 => {
                    return Err(fault(FaultKind::Trap));
                }
                Op::Trap => {}
                // There is no host.
                Op::Print(_) | Op::Interrupt => {}
                Op::Assembly { .. } => return Err(fault(FaultKind::Assembly)),
                Op::Continue(_) => {
                    self.control(value);
                    return Ok(Pause::Turn);
                }
                Op::If(_) | Op::Else(_) | Op::EndIf(_) | Op::Loop(_) | Op::ExitIf(_) => {
                    self.control(value)
                }
                // One access completes before the next begins, and a descriptor is read where it is used.
                Op::Fence(_) | Op::Hint(_) => {}
                Op::MakeBuffer { .. } | Op::Descriptor | Op::ScalarOffset => {}
                Op::Clock(_) => {
                    let now = self.program.launch.max_steps - *steps;
                    lanes_of(self.active).for_each(|lane| self.set(value, lane, now));
                }
                Op::Matrix(matrix) => self.multiply(value, matrix).map_err(fault)?,
                Op::Stage(access, staging) => {
                    self.stage(value, access, staging, memory).map_err(fault)?
                }
                Op::LoadTransposed(access, elements) => {
                    self.load_transposed(value, access, elements, memory).map_err(fault)?
                }
                Op::SwapRows(swap) => self.swap_rows(value, swap),
                // Every operation has its one meaning here, whatever the wave's mode.
                Op::SetRegister(_) => {}
                op if let Some(access) = op.access() => {
                    lanes_of(self.active)
                        .try_for_each(|lane| self.access(value, access, lane, memory))
                        .map_err(fault)?;
                }
                op => lanes_of(self.active)
                    .for_each(|lane| self.set(value, lane, self.compute(value, op, lane))),
            }
        }
        Ok(Pause::End)
    }

    pub(super) fn get(&self, value: Value, lane: usize) -> u64 {
        self.registers[value.index() * self.width + lane]
    }

    pub(super) fn set(&mut self, value: Value, lane: usize, bits: u64) {
        self.registers[value.index() * self.width + lane] =
            bits & self.program.kernel.ty(value).mask();
    }

    fn ballot(&self, condition: Value) -> u64 {
        lanes_of(self.active).map(|lane| self.get(condition, lane) << lane).sum()
    }

    fn compute(&self, value: Value, op: Op, lane: usize) -> u64 {
        let kernel = self.program.kernel;
        let args = kernel.args(value);
        match op {
            Op::Parameter { index, element } => {
                match &self.program.launch.arguments[index as usize] {
                    Argument::Pointer(buffer) => buffer_address(*buffer),
                    Argument::Value(bits) => bits[element as usize],
                }
            }
            Op::Id(id) => self.id(id, lane as u32).into(),
            Op::Shuffle => {
                let source = self.get(args[1], lane) as usize % self.width;
                if self.active >> source & 1 == 1 { self.get(args[0], source) } else { GARBAGE }
            }
            Op::Permute(permute) => {
                let source = permute.permutation.source(lane as u32, self.width as u32);
                match source.filter(|&source| self.active >> source & 1 == 1) {
                    _ if !permute.writes(lane as u32) => self.get(args[1], lane),
                    Some(source) => self.get(args[0], source as usize),
                    None if permute.fills_with_zero => 0,
                    None => self.get(args[1], lane),
                }
            }
            Op::Segment(segment) => segment_address(segment),
            Op::PickInRow(pick) => {
                let table = self.get(args[2], lane) | self.get(args[3], lane) << 32;
                let row = lane & !15 ^ if pick.crosses { 16 } else { 0 };
                match row | (table >> (4 * (lane % 16))) as usize & 15 {
                    source if self.active >> source & 1 == 1 => self.get(args[0], source),
                    _ if pick.reads_inactive => GARBAGE,
                    _ if pick.fills_with_zero => 0,
                    _ => self.get(args[1], lane),
                }
            }
            Op::Pull => {
                let source = self.get(args[1], lane) as usize % self.width;
                if self.active >> source & 1 == 1 { self.get(args[0], source) } else { 0 }
            }
            Op::Push => {
                let sends_here =
                    |&other: &usize| self.get(args[1], other) as usize % self.width == lane;
                lanes_of(self.active)
                    .filter(sends_here)
                    .last()
                    .map_or(0, |it| self.get(args[0], it))
            }
            Op::FirstLane => self.get(args[0], self.active.trailing_zeros() as usize),
            Op::Ballot => self.ballot(args[0]),
            Op::LanesBelow => (self.get(args[0], lane) & ((1 << lane) - 1)).count_ones().into(),
            _ => {
                let bits: SmallVec<[u64; 4]> =
                    args.iter().map(|&arg| self.get(arg, lane)).collect();
                kernel
                    .signature
                    .flushing
                    .evaluate(op, kernel.ty(value), kernel.ty(args[0]), &bits)
                    .unwrap_or(GARBAGE)
            }
        }
    }

    fn multiply(&mut self, value: Value, matrix: Matrix) -> Result<(), FaultKind> {
        if self.active.count_ones() != matrix.product.lanes() {
            return Err(FaultKind::InactiveLanes);
        }
        let row = |&arg| (0..self.width).map(|lane| self.get(arg, lane) as u32).collect();
        let operands: Vec<Row> = self.program.kernel.args(value).iter().map(row).collect();
        for (i, row) in matrix::multiply(matrix, &operands).into_iter().enumerate() {
            (0..).zip(row).for_each(|(lane, bits)| self.set(value.result(i), lane, bits.into()));
        }
        Ok(())
    }

    fn id(&self, id: Id, lane: u32) -> u32 {
        let launch = self.program.launch;
        match id {
            Id::Thread(axis) => {
                let faster: u32 = launch.block[..axis as usize].iter().product();
                (self.first_thread + lane) / faster % launch.block[axis as usize]
            }
            Id::Block(axis) => self.block[axis as usize],
            Id::BlockSize(axis) => launch.block[axis as usize],
            Id::GridSize(axis) => launch.grid[axis as usize],
            Id::Lane => lane,
            Id::Wave => self.first_thread / self.width as u32,
        }
    }

    /// Gives the results of `owner` these values, all at once, in some lanes.
    fn pass(&mut self, values: &[Value], owner: Value, lanes: u64) {
        for lane in lanes_of(lanes) {
            let bits: SmallVec<[u64; 16]> =
                values.iter().map(|&value| self.get(value, lane)).collect();
            bits.into_iter()
                .enumerate()
                .for_each(|(i, bits)| self.set(owner.result(i), lane, bits));
        }
    }

    fn control(&mut self, marker: Value) {
        let Program { kernel, places, .. } = self.program;
        let args = kernel.args(marker);
        match kernel.op(marker) {
            Op::If(region) => {
                let first = self.ballot(args[0]);
                self.regions.push((self.active, self.active & !first));
                self.active = first;
                if first == 0 {
                    self.next = places[kernel.markers(region).middle.index()];
                }
            }
            Op::Else(region) => {
                let close = kernel.markers(region).close;
                self.pass(args, close, self.active);
                self.active = self.regions[self.regions.len() - 1].1;
                if self.active == 0 {
                    self.next = places[close.index()];
                }
            }
            Op::EndIf(_) => {
                self.pass(args, marker, self.active);
                self.leave_region();
            }
            Op::Loop(_) => {
                self.pass(args, marker, self.active);
                self.regions.push((self.active, 0));
            }
            Op::ExitIf(region) => {
                let (leaving, close) = (self.ballot(args[0]), kernel.markers(region).close);
                self.pass(&args[1..], close, leaving);
                self.active &= !leaving;
                if self.active == 0 {
                    self.next = places[close.index()] + 1;
                    self.leave_region();
                }
            }
            Op::Continue(region) => {
                let open = kernel.markers(region).open;
                self.pass(args, open, self.active);
                self.next = places[open.index()] + 1;
            }
            op => unreachable!("{op:?} is not a marker"),
        }
    }

    fn leave_region(&mut self) {
        self.active = self.regions.pop().expect("markers are balanced").0;
    }
}
