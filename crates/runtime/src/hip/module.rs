//! A code object that HIP has loaded, and its launches.

use wavelift_isa::object::{Argument as Slot, ArgumentKind, CodeObject, Signature};

use super::Hip;
use super::library::{self, Allocation, Library, Stream};
use crate::code_object::{check_grid, no_such_kernel};
use crate::resident::Memory;
use crate::{Argument, Device, Error, Launch, Stats, arguments};

/// A code object on a GPU. Its globals keep their values from one launch to the next.
#[derive(Debug)]
pub struct HipModule {
    device: Hip,
    module: library::Module,
    kernels: Vec<Kernel>,
}

/// What a launch must know of a kernel.
#[derive(Debug)]
struct Kernel {
    name: String,
    signature: Signature,
    lds_bytes: u32,
}

impl Hip {
    /// Loads a code object.
    pub fn load(self, code_object: &[u8]) -> Result<HipModule, Error> {
        let object =
            CodeObject::parse(code_object).map_err(|error| Error::Program(error.to_string()))?;
        if !self.accepts(object.target) {
            let (built_for, Hip { index, target }) = (object.target, self);
            return Err(Error::Program(format!(
                "the code object is built for {built_for}, and hip:{index} is {target}"
            )));
        }
        let module = Library::get()
            .and_then(|library| library.load_module(self.index, code_object, object.version))
            .map_err(Error::Driver)?;
        let kernels = object.kernels.into_iter().map(|it| Kernel {
            name: it.name,
            signature: it.signature,
            lds_bytes: it.resources.lds_bytes,
        });
        Ok(HipModule { device: self, module, kernels: kernels.collect() })
    }
}

impl HipModule {
    /// A device that runs this module's kernels: on `stream`, or else each to its end.
    pub fn queue(&self, stream: Option<Stream>) -> Queue<'_> {
        Queue { module: self, stream }
    }

    /// Refuses the uses of LDS that HIP would launch, with wrong results.
    fn check_lds(&self, kernel: &Kernel, launch: &Launch) -> Result<(), String> {
        let (own, chip) = (kernel.lds_bytes, self.device.target.chip);
        let needed = own + launch.dynamic_bytes(own);
        if needed > chip.lds_bytes {
            let (name, most) = (chip.name, chip.lds_bytes);
            return Err(format!("the launch needs {needed} bytes of LDS; {name} has {most}"));
        }
        let is_placed_by_hip = |slot: &Slot| slot.kind == ArgumentKind::WorkgroupPointer;
        let memrefs = launch.args.iter().filter(|it| matches!(it, Argument::Workgroup(..)));
        let areas = memrefs.count() + usize::from(launch.dynamic_lds > 0);
        if areas > 1 && kernel.signature.arguments.iter().any(is_placed_by_hip) {
            return Err(format!(
                "`{}` declares `dynamic_shared_pointer` arguments, which HIP would make overlap; \
                 run its MLIR instead",
                launch.kernel
            ));
        }
        Ok(())
    }
}

/// Where the launches of a module go.
pub struct Queue<'a> {
    module: &'a HipModule,
    stream: Option<Stream>,
}

impl Queue<'_> {
    /// A copy on the device, if argument `n` is one of the host's arrays.
    fn stage(&self, n: usize, argument: &Argument) -> Result<Option<Allocation>, Error> {
        let device = self.module.device.index;
        match argument {
            Argument::Buffer(_) if self.stream.is_some() => Err(Error::Launch(format!(
                "argument {n}: a launch on a stream does not wait, so it cannot take an array of \
                 the host; upload the array first"
            ))),
            Argument::Buffer(array) => Library::get()
                .and_then(|library| library.upload(device, array.bytes()))
                .map(Some)
                .map_err(Error::Driver),
            Argument::Resident(array) => match &*array.memory {
                Memory::Hip(allocation) if allocation.device() == device => Ok(None),
                _ => Err(array.is_elsewhere(n)),
            },
            _ => Ok(None),
        }
    }
}

impl Device for Queue<'_> {
    /// The module is already loaded, so its bytes are not needed again.
    fn launch(&mut self, _: &[u8], launch: &mut Launch) -> Result<Option<Stats>, Error> {
        let HipModule { device, module, kernels } = self.module;
        let Some(kernel) = kernels.iter().find(|kernel| kernel.name == launch.kernel) else {
            return Err(no_such_kernel(kernels.iter().map(|it| it.name.as_str()), &launch.kernel));
        };
        check_grid(device.target.chip, launch)?;
        self.module.check_lds(kernel, launch).map_err(Error::Launch)?;

        let stage = |(n, argument)| self.stage(n, argument);
        let copies = launch.args.iter().enumerate().map(stage).collect::<Result<Vec<_>, _>>()?;
        let address = |n: usize| match (&copies[n], &launch.args[n]) {
            (Some(copy), _) => copy.address(),
            (_, Argument::Resident(array)) if let Some(address) = array.address() => address,
            _ => launch.workgroup_address(kernel.lds_bytes, n).into(),
        };
        // HIP fills the hidden arguments in.
        let mut arguments =
            arguments::pack(&kernel.signature, launch, |_| 0, address).map_err(Error::Launch)?;
        let explicit = kernel.signature.arguments.iter().filter(|slot| !slot.kind.is_hidden());
        arguments
            .truncate(explicit.map(|slot| slot.offset + slot.size).max().unwrap_or(0) as usize);
        // HIP calls an empty grid an error, where the other devices do nothing.
        if launch.grid.contains(&0) {
            return Ok(None);
        }
        let (sizes, lds) = ([launch.grid, launch.block], launch.dynamic_bytes(kernel.lds_bytes));
        module
            .run(&launch.kernel, sizes, lds, &mut arguments, self.stream)
            .map_err(Error::Driver)?;

        for (argument, copy) in launch.args.iter_mut().zip(&copies) {
            if let (Argument::Buffer(array), Some(copy)) = (argument, copy) {
                copy.read(0, array.bytes_mut()).map_err(Error::Driver)?;
            }
        }
        Ok(None)
    }
}
