//! The reference interpreter: it runs a kernel over a whole grid, as plainly as kir can be run.
//!
//! Blocks run one after another. The waves of a block take turns, and the lanes of a wave run in
//! step. Every instruction runs, dead ones too, so the analyses that back ends rely on play no part.

mod access;
mod matrix;
mod memory;
mod staging;
mod wave;

use std::fmt;

use memory::{Memory, Segments};
use wave::{Pause, Wave};

use wavelift_base::Span;

use crate::{Kernel, ParameterKind};

/// What a launch passes for one [`Parameter`](crate::Parameter).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The address of the buffer with this number.
    Pointer(usize),
    /// The bits of each element, or an address in workgroup memory.
    Value(Vec<u64>),
}

/// One run of a kernel.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The blocks along each axis.
    pub grid: [u32; 3],
    /// The threads of a block along each axis.
    pub block: [u32; 3],
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The workgroup memory that it adds to the kernel's own.
    pub dynamic_workgroup_bytes: u32,
    /// How many instructions all waves together may run before the kernel is stopped.
    pub max_steps: u64,
}

/// Why a run stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The arguments or the sizes do not fit the kernel's signature.
    WrongLaunch,
    /// An access at this address lies outside its memory.
    OutOfBounds(u64),
    /// An access at this address lacks the alignment that it promised.
    Misaligned(u64),
    /// An assertion failed.
    Trap,
    /// The launch's `max_steps` ran out.
    Endless,
    /// A matrix product lacks some lanes of its wave.
    InactiveLanes,
    /// Only a chip can run inline assembly.
    Assembly,
}

/// A run that stopped early, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Why.
    pub kind: FaultKind,
    /// The source of the instruction.
    pub span: Span,
    /// The block that ran it.
    pub block: [u32; 3],
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            FaultKind::WrongLaunch => return write!(f, "the launch does not fit the kernel"),
            FaultKind::OutOfBounds(address) => {
                write!(f, "an access at {address:#x} is out of bounds")
            }
            FaultKind::Misaligned(address) => write!(f, "an access at {address:#x} is misaligned"),
            FaultKind::Trap => write!(f, "the kernel has stopped itself"),
            FaultKind::InactiveLanes => write!(f, "a matrix product has inactive lanes"),
            FaultKind::Assembly => write!(f, "only a chip can run inline assembly"),
            FaultKind::Endless => write!(f, "the kernel does not end"),
        }?;
        write!(f, ", in block {:?}, at byte {} of the source", self.block, self.span.start)
    }
}

impl std::error::Error for Fault {}

/// What stands in for any value that kir leaves undefined.
const GARBAGE: u64 = 0xa5a5_a5a5_a5a5_a5a5;

/// What all waves of a launch share, and never change.
struct Program<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    /// For each instruction, its place in the kernel's order.
    places: Vec<usize>,
}

/// Runs `kernel`, whose pointers point at `buffers`.
pub fn run(kernel: &Kernel, launch: &Launch, buffers: &mut [&mut [u8]]) -> Result<(), Fault> {
    let signature = &kernel.signature;
    let threads = launch.block.into_iter().fold(1, u32::saturating_mul);
    if !fits(kernel, launch, buffers.len()) || !(1..=signature.max_threads()).contains(&threads) {
        return Err(Fault { kind: FaultKind::WrongLaunch, span: signature.span, block: [0; 3] });
    }
    let mut places = vec![0; kernel.value_count()];
    kernel.order().iter().enumerate().for_each(|(place, value)| places[value.index()] = place);
    let program = Program { kernel, launch, places };

    let lanes = signature.wave_size.lanes();
    let mut waves: Vec<Wave> = (0..threads)
        .step_by(lanes as usize)
        .map(|first| Wave::new(&program, first, lanes.min(threads - first)))
        .collect();
    let (mut steps, mut segments) = (launch.max_steps, Segments::new(signature, launch));
    let [x, y, z] = launch.grid;
    for block in (0..z).flat_map(|z| (0..y).flat_map(move |y| (0..x).map(move |x| [x, y, z]))) {
        waves.iter_mut().for_each(|wave| wave.restart(block));
        run_block(
            &mut waves,
            &mut Memory::new(
                signature,
                threads,
                launch.dynamic_workgroup_bytes,
                buffers,
                &mut segments,
            ),
            &mut steps,
        )?;
    }
    Ok(())
}

fn fits(kernel: &Kernel, launch: &Launch, buffers: usize) -> bool {
    /// More than any chip has, of either kind.
    const MAX_OWN_BYTES: u64 = 1 << 20;
    let signature = &kernel.signature;
    signature.block_size.is_none_or(|size| size == launch.block)
        && signature.grid_size.is_none_or(|size| size == launch.grid)
        && signature.workgroup_bytes.max(signature.private_bytes) <= MAX_OWN_BYTES
        && signature.parameters.len() == launch.arguments.len()
        && signature.parameters.iter().zip(&launch.arguments).all(|(parameter, argument)| {
            match argument {
                Argument::Pointer(buffer) => {
                    parameter.kind == ParameterKind::Pointer && *buffer < buffers
                }
                Argument::Value(bits) => {
                    parameter.kind != ParameterKind::Pointer
                        && bits.len() == parameter.count as usize
                }
            }
        })
}

fn run_block(waves: &mut [Wave], memory: &mut Memory, steps: &mut u64) -> Result<(), Fault> {
    let mut pauses = vec![Pause::Turn; waves.len()];
    while pauses.iter().any(|&pause| pause != Pause::End) {
        // As in hardware, a barrier does not wait for waves that have ended.
        let due = if pauses.contains(&Pause::Turn) { Pause::Turn } else { Pause::Barrier };
        for (wave, pause) in waves.iter_mut().zip(&mut pauses).filter(|(_, pause)| **pause == due) {
            *pause = wave.resume(memory, steps)?;
        }
    }
    Ok(())
}
