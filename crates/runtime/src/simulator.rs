//! The simulator as a device.

use std::collections::BTreeMap;
use std::sync::Arc;

use wavelift_isa::object::{ArgumentKind, CodeObject};
use wavelift_isa::object::{ReadError, link};
use wavelift_sim::{Dispatch, Gpu, Options, Stats};
use wavelift_target::Chip;

use crate::arguments;
use crate::code_object::{check_grid, no_such_kernel};
use crate::device::Device;
use crate::error::Error;
use crate::launch::{Argument, Launch};
use crate::resident::{Memory, Resident};

/// A simulated AMD GPU. Its programs are code objects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simulator {
    chip: Option<&'static Chip>,
    options: Options,
}

impl Simulator {
    /// A simulator of whichever chip a code object is built for.
    pub fn new() -> Simulator {
        Simulator::default()
    }

    /// Simulates only `chip`, and refuses code objects that do not run on it.
    pub fn on(self, chip: &'static Chip) -> Simulator {
        Simulator { chip: Some(chip), ..self }
    }

    /// Chooses other garbage, another order of waves, and other errors of approximate instructions.
    pub fn seed(mut self, seed: u64) -> Simulator {
        self.options.seed = seed;
        self
    }

    /// Stops a kernel when so many instructions have run and no wave has ended.
    pub fn instruction_limit(mut self, limit: u64) -> Simulator {
        self.options.instruction_limit = limit;
        self
    }
}

impl Device for Simulator {
    fn launch(&mut self, program: &[u8], launch: &mut Launch) -> Result<Option<Stats>, Error> {
        let unreadable = |error: ReadError| Error::Program(error.to_string());
        let program = link(program).map_err(unreadable)?;
        let mut object = CodeObject::parse(&program).map_err(unreadable)?;
        let built_for = object.target.chip.name;
        if let Some(Chip { name, .. }) = self.chip.filter(|&chip| !object.target.chip.runs_on(chip))
        {
            return Err(Error::Program(format!(
                "the code object is built for {built_for}, not {name}; run it on sim:{built_for}"
            )));
        }
        object.target.chip = self.chip.unwrap_or(object.target.chip);
        let names = || object.kernels.iter().map(|kernel| kernel.name.as_str());
        let kernel = object
            .kernel_named(&launch.kernel)
            .ok_or_else(|| no_such_kernel(names(), &launch.kernel))?;
        check_grid(object.target.chip, launch)?;

        let mut gpu = Gpu::load(&object, self.options)?;
        let globals = object.data.as_ref().map(|it| it.address..it.address + it.data.size);
        if let Some((place, earlier)) = globals.clone().zip(launch.globals.take()) {
            gpu.loaded_mut(place)?.copy_from_slice(&earlier);
        }
        let mut allocate = |(n, argument): (usize, &Argument)| {
            Some(gpu.allocate(&format!("argument {n}"), argument.buffer()?.bytes()))
        };
        let buffers: Vec<_> = launch.args.iter().enumerate().map(&mut allocate).collect();
        let memories = memories_of(launch);
        let mut mapped = BTreeMap::new();
        for (&key, (n, array)) in &memories {
            #[allow(irrefutable_let_patterns, reason = "the other devices are optional")]
            let Memory::Simulated(memory) = &*array.memory else {
                return Err(array.is_elsewhere(*n));
            };
            let bytes = memory.lock();
            mapped.insert(key, (gpu.allocate(&format!("argument {n}"), &bytes), bytes));
        }
        let own_lds = kernel.resources.lds_bytes;
        let address = |n: usize| match (buffers[n], &launch.args[n]) {
            (Some(buffer), _) => buffer.address(),
            (_, Argument::Resident(array)) => {
                mapped[&Arc::as_ptr(&array.memory)].0.address() + array.offset as u64
            }
            _ => launch.workgroup_address(own_lds, n).into(),
        };
        let (dynamic_lds_bytes, platform) = (launch.dynamic_bytes(own_lds), gpu.platform());
        let signature = &kernel.signature;
        let wants = |kind| signature.arguments.iter().any(|argument| argument.kind == kind);
        let hostcalls = wants(ArgumentKind::HiddenHostcallBuffer).then(|| gpu.hostcall_buffer());
        let formats = signature.printf_formats.as_deref().unwrap_or_default();
        let records = wants(ArgumentKind::HiddenPrintfBuffer).then(|| gpu.printf_buffer(formats));
        let of_device = |kind| match kind {
            ArgumentKind::HiddenDynamicLdsSize => dynamic_lds_bytes.into(),
            ArgumentKind::HiddenHostcallBuffer => hostcalls.unwrap_or(0),
            ArgumentKind::HiddenPrintfBuffer => records.unwrap_or(0),
            ArgumentKind::HiddenQueuePointer => platform.queue,
            ArgumentKind::HiddenSharedBase => platform.shared_base >> 32,
            ArgumentKind::HiddenPrivateBase => platform.private_base >> 32,
            _ => 0,
        };
        let arguments = &arguments::pack(&kernel.signature, launch, of_device, address)
            .map_err(Error::Launch)?;
        let (descriptor, grid, block) = (kernel.descriptor_address, launch.grid, launch.block);
        check_threads(launch)?;
        let stats =
            gpu.dispatch(&Dispatch { descriptor, grid, block, dynamic_lds_bytes, arguments })?;

        for (argument, buffer) in launch.args.iter_mut().zip(buffers) {
            if let (Argument::Buffer(array), Some(buffer)) = (argument, buffer) {
                array.bytes_mut().copy_from_slice(gpu.contents(buffer));
            }
        }
        for (buffer, bytes) in mapped.values_mut() {
            bytes.copy_from_slice(gpu.contents(*buffer));
        }
        launch.globals =
            globals.map(|place| gpu.loaded_mut(place).map(|it| it.to_vec())).transpose()?;
        Ok(Some(stats))
    }
}

/// Each memory that the launch's resident arrays lie in, with the first of them and its index. They
/// are in one order for all threads, so that no two launches wait for each other's locks.
fn memories_of(launch: &Launch) -> BTreeMap<*const Memory, (usize, Resident)> {
    let mut memories = BTreeMap::new();
    for (n, argument) in launch.args.iter().enumerate() {
        if let Argument::Resident(array) = argument {
            memories.entry(Arc::as_ptr(&array.memory)).or_insert_with(|| (n, array.clone()));
        }
    }
    memories
}

/// Waves that end are no hang, so nothing else would stop a grid that takes years.
fn check_threads(Launch { grid, block, .. }: &Launch) -> Result<(), Error> {
    let threads =
        grid.iter().chain(block).try_fold(1u64, |all, &size| all.checked_mul(size.into()));
    match threads {
        Some(..=0xffff_ffff) => Ok(()),
        _ => Err(Error::Launch(format!(
            "the grid {grid:?} has 2^32 threads or more, which is too many to simulate"
        ))),
    }
}
