//! The simulated device: it holds a code object and buffers, and launches kernels.

use std::ops::Range;
use std::sync::Arc;

use wavelift_isa::object::{CodeObject, Segment};
use wavelift_target::{Chip, Feature, TargetId};

use crate::descriptor::Descriptor;
use crate::fault::{Fault, fault};
use crate::generation::Generation;
use crate::host::{Host, Printed};
use crate::memory::{Allocation, LDS_APERTURE, Memory, SCRATCH_APERTURE};
use crate::program::Program;
use crate::random::Random;
use crate::schedule::{Job, Scheduler};
use crate::timing::{Estimate, Recording};

const MAX_THREADS: u64 = 1024;
/// A code object that spans more addresses than this is damaged.
const MAX_IMAGE_BYTES: u64 = 1 << 30;

/// What may differ between two runs of one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Chooses the garbage, the order of waves and lanes, and how approximations err.
    pub seed: u64,
    /// A launch is stopped if this many instructions run and no wave ends.
    pub instruction_limit: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { seed: 0, instruction_limit: 20_000_000 }
    }
}

/// What a launch did, or several.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// The waves that ran.
    pub waves: u64,
    /// Their instructions, each counted once whatever the number of lanes.
    pub instructions: u64,
    /// The atomic instructions in which some lane reached memory.
    pub atomic_instructions: u64,
    /// Atomic operations, counted for each lane.
    pub atomics: u64,
    /// Those of them that were compare-and-swap.
    pub compare_swaps: u64,
    /// Those that found another value than they expected.
    pub failed_compare_swaps: u64,
    /// The instructions that wrote back or invalidated a vector cache.
    pub cache_controls: u64,
    /// What it printed.
    pub printed: Printed,
    pub(crate) recordings: Vec<Arc<Recording>>,
}

impl Stats {
    /// An estimate of the cycles, which the first call works out. Of several launches, the longest
    /// gives the limit.
    pub fn estimate(&self) -> Estimate {
        let estimates = self.recordings.iter().map(|recording| *recording.estimate());
        let mut longest = estimates.clone().max_by_key(|each| each.cycles).unwrap_or_default();
        longest.cycles = estimates.map(|each| each.cycles).sum();
        longest
    }

    /// These launches and those of `next`.
    pub fn followed_by(self, next: Stats) -> Stats {
        Stats {
            waves: self.waves + next.waves,
            instructions: self.instructions + next.instructions,
            atomic_instructions: self.atomic_instructions + next.atomic_instructions,
            atomics: self.atomics + next.atomics,
            compare_swaps: self.compare_swaps + next.compare_swaps,
            failed_compare_swaps: self.failed_compare_swaps + next.failed_compare_swaps,
            cache_controls: self.cache_controls + next.cache_controls,
            printed: self.printed.followed_by(&next.printed),
            recordings: self.recordings.into_iter().chain(next.recordings).collect(),
        }
    }
}

/// One launch, as the host hands it to the device.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// The address of the kernel descriptor in the code object.
    pub descriptor: u64,
    /// The number of workgroups in each dimension.
    pub grid: [u32; 3],
    /// The number of threads in each dimension of a workgroup.
    pub block: [u32; 3],
    /// The LDS that each workgroup gets after the kernel's own.
    pub dynamic_lds_bytes: u32,
    /// The kernel's argument segment.
    pub arguments: &'a [u8],
}

/// The addresses that belong to the device and not to a launch.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    /// The queue.
    pub queue: u64,
    /// The first flat address of LDS.
    pub shared_base: u64,
    /// The first flat address of private memory.
    pub private_base: u64,
}

/// A GPU with one code object loaded.
pub struct Gpu {
    target: TargetId,
    options: Options,
    random: Random,
    memory: Memory,
    /// The segments, each at its address.
    image: Vec<u8>,
    loaded: Allocation,
    code: Vec<Range<u64>>,
    queue: Allocation,
    launches: u64,
    host: Host,
}

impl Gpu {
    /// Loads a code object on the chip that it was built for.
    pub fn load(object: &CodeObject, options: Options) -> Result<Gpu, Fault> {
        let &CodeObject { target, ref segments, .. } = object;
        let span = |segment: &Segment| segment.address..segment.address + segment.size;
        let size = segments.iter().map(|segment| span(segment).end).max().unwrap_or(0);
        if size > MAX_IMAGE_BYTES {
            fault!(
                Launch,
                "the code object's segments span {size} bytes, which is too many to load"
            );
        }
        let mut image = vec![0; size as usize];
        for segment in segments {
            image[segment.address as usize..][..segment.bytes.len()].copy_from_slice(segment.bytes);
        }
        let (mut memory, mut random) = (Memory::default(), Random::new(options.seed));
        let variables =
            segments.iter().filter(|segment| segment.writable).map(|segment| segment.address);
        let constants = variables.min().unwrap_or(size) as usize;
        let loaded = memory.allocate("the code object", &image, constants, &mut random);
        for relocation in &object.relocations {
            let Some(to) = relocation.to.filter(|_| relocation.at.saturating_add(8) <= size) else {
                fault!(Unsupported, "the code object needs an address that lies in another one");
            };
            let address = loaded.address().wrapping_add(to).to_le_bytes();
            memory.contents_mut(loaded)[relocation.at as usize..][..8].copy_from_slice(&address);
        }
        let code = segments.iter().filter(|segment| segment.executable).map(span).collect();
        let queue = queue();
        let queue = memory.allocate("the queue", &queue, queue.len(), &mut random);
        let host = Host::default();
        Ok(Gpu { target, options, random, memory, image, loaded, code, queue, launches: 0, host })
    }

    /// The addresses that a launcher puts in hidden arguments.
    pub fn platform(&self) -> Platform {
        let queue = self.queue.address();
        Platform { queue, shared_base: LDS_APERTURE, private_base: SCRATCH_APERTURE }
    }

    /// The address of a buffer whose hostcalls are answered.
    pub fn hostcall_buffer(&mut self) -> u64 {
        self.host.listen(&mut self.memory, &mut self.random)
    }

    /// The address of a buffer that is printed after each launch, with the formats of the metadata.
    pub fn printf_buffer(&mut self, formats: &[String]) -> u64 {
        self.host.buffer(formats, &mut self.memory, &mut self.random)
    }

    /// Copies `contents` into a new buffer. Faults call it `name`.
    pub fn allocate(&mut self, name: &str, contents: &[u8]) -> Allocation {
        self.memory.allocate(name, contents, 0, &mut self.random)
    }

    /// What a buffer holds now.
    pub fn contents(&self, buffer: Allocation) -> &[u8] {
        self.memory.contents(buffer)
    }

    /// What some addresses of the code object hold now, as the host sees its variables.
    pub fn loaded_mut(&mut self, addresses: std::ops::Range<u64>) -> Result<&mut [u8], Fault> {
        let place = addresses.start as usize..addresses.end as usize;
        let Some(bytes) = self.memory.contents_mut(self.loaded).get_mut(place) else {
            fault!(Launch, "the code object's variables lie outside its segments");
        };
        Ok(bytes)
    }

    /// Runs a kernel to its end.
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<Stats, Fault> {
        let Dispatch { descriptor, grid, block, .. } = *dispatch;
        check_shape(grid, block)?;
        let bytes = self.image.get(descriptor as usize..).and_then(<[u8]>::first_chunk);
        let Some(bytes) = bytes.filter(|_| descriptor.is_multiple_of(64)) else {
            fault!(Launch, "there is no aligned kernel descriptor at {descriptor:#x}");
        };
        let mut kernel = Descriptor::read(bytes, self.target)?;
        kernel.lds_bytes = kernel.lds_bytes.saturating_add(dispatch.dynamic_lds_bytes);
        let (kernel, Chip { name, lds_bytes, .. }) = (&kernel, self.target.chip);
        if kernel.lds_bytes > *lds_bytes {
            fault!(
                Launch,
                "the launch needs {} bytes of LDS; {name} has {lds_bytes}",
                kernel.lds_bytes
            );
        }
        let entry = descriptor.wrapping_add_signed(kernel.entry);
        let Some(code) =
            self.code.iter().find(|code| code.contains(&entry) && entry.is_multiple_of(256))
        else {
            fault!(
                Launch,
                "the kernel starts at {entry:#x}, which is not code aligned to 256 bytes"
            );
        };
        let chip = &Chip { wave_size: kernel.wave_size, ..self.target.chip.clone() };
        check_fit(self.target.chip, kernel, block)?;

        // Compilers count on the arguments' alignment when they widen a load.
        let padding = dispatch.arguments.len().next_multiple_of(16) - dispatch.arguments.len();
        let arguments = &[dispatch.arguments, &self.random.bytes(padding)].concat();
        let mut constant =
            |name, bytes: &[u8]| self.memory.allocate(name, bytes, bytes.len(), &mut self.random);
        let first = constant("the kernel's arguments", arguments);
        let load_address = self.loaded.address();
        let packet = packet(dispatch, kernel, load_address, first.address());
        let job = Job {
            target: self.target,
            chip,
            generation: Generation::of(chip),
            kernel,
            options: self.options,
            grid,
            block,
            load_address,
            entry,
            arguments,
            arguments_address: first.address(),
            packet: constant("the dispatch packet", &packet).address(),
            queue: self.queue.address(),
            id: self.launches,
        };
        self.launches += 1;
        let program = Program::new(
            chip,
            kernel,
            code.start,
            &self.image[code.start as usize..code.end as usize],
        );
        let Gpu { memory, random, host, .. } = self;
        let outcome = Scheduler::new(&job, program, memory, random, host).run();
        let outcome = outcome.and_then(|stats| host.end_launch(memory).map(|()| stats));
        memory.free_from(first);
        memory.invalidate_scalar_cache();
        let printed = std::mem::take(&mut host.printed);
        match outcome {
            Ok(stats) => Ok(Stats { printed, ..stats }),
            Err(fault) => Err(fault.after(printed)),
        }
    }
}

fn check_shape(grid: [u32; 3], block: [u32; 3]) -> Result<(), Fault> {
    let threads = block.iter().fold(1, |threads: u64, &size| threads.saturating_mul(size.into()));
    if !(1..=MAX_THREADS).contains(&threads) {
        fault!(
            Launch,
            "a workgroup has from 1 to {MAX_THREADS} threads, and {block:?} has {threads}"
        );
    }
    if grid.iter().zip(block).any(|(groups, size)| groups.checked_mul(size).is_none()) {
        fault!(Launch, "the grid {grid:?} has 2^32 threads or more in one dimension");
    }
    Ok(())
}

/// All waves of a workgroup must fit on four SIMDs at once, or on the two of a compute unit of RDNA.
fn check_fit(chip: &Chip, kernel: &Descriptor, block: [u32; 3]) -> Result<(), Fault> {
    let lanes = kernel.wave_size.lanes();
    let is_confined = chip.has(Feature::WorkgroupProcessor) && !kernel.spans_compute_units;
    let on_each_simd =
        block.iter().product::<u32>().div_ceil(lanes).div_ceil(if is_confined { 2 } else { 4 });
    let vgprs = kernel.vector_share as u32;
    if on_each_simd * vgprs * (lanes / chip.wave_size.lanes()) > chip.vgpr_file {
        fault!(
            Launch,
            "a workgroup of {block:?} threads with {vgprs} VGPRs each does not fit on {}",
            chip.name
        );
    }
    Ok(())
}

/// An HSA kernel dispatch packet.
fn packet(dispatch: &Dispatch, kernel: &Descriptor, load_address: u64, arguments: u64) -> Vec<u8> {
    const KERNEL_DISPATCH: u32 = 2;
    const DIMENSIONS: u32 = 3;
    let [x, y, z] = dispatch.block;
    let threads = [0, 1, 2].map(|i| dispatch.grid[i] * dispatch.block[i]);
    let header = [KERNEL_DISPATCH | DIMENSIONS << 16, x | y << 16, z];
    let words = header.into_iter().chain(threads).chain([kernel.scratch_bytes, kernel.lds_bytes]);
    let pointers = [load_address + dispatch.descriptor, arguments, 0, 0];
    words
        .flat_map(u32::to_le_bytes)
        .chain(pointers.into_iter().flat_map(u64::to_le_bytes))
        .collect()
}

/// The part of an HSA queue that kernels read: the high halves of the two apertures.
fn queue() -> Vec<u8> {
    let apertures =
        [LDS_APERTURE, SCRATCH_APERTURE].map(|base| ((base >> 32) as u32).to_le_bytes());
    [&[0; 64], apertures.as_flattened()].concat()
}
