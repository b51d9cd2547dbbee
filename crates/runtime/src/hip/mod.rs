//! An AMD GPU as a device, through the HIP runtime.

mod library;
mod search;

use wavelift_isa::object::{Argument as Slot, ArgumentKind, CodeObject, LoadedKernel};
use wavelift_target::{Mode, TargetId};

use self::library::Library;
use crate::Stats;
use crate::arguments;
use crate::code_object::{check_grid, no_such_kernel};
use crate::device::Device;
use crate::error::Error;
use crate::launch::{Argument, Launch};

/// One of HIP's devices. Its programs are code objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hip {
    index: u16,
    target: TargetId,
}

impl Hip {
    /// How many devices there are. It is an error if HIP is not installed.
    pub fn count() -> Result<u16, Error> {
        Library::get().and_then(Library::device_count).map_err(Error::Driver)
    }

    /// Device number `index`, if wavelift compiles for its chip.
    pub fn open(index: u16) -> Result<Hip, Error> {
        let count = Hip::count()?;
        if index >= count {
            let devices = if count == 1 { "device" } else { "devices" };
            return Err(Error::Driver(format!(
                "there is no hip:{index}; HIP reports {count} {devices}"
            )));
        }
        let [name, id] = names(index)?;
        let target =
            id.parse().map_err(|error| Error::Driver(format!("hip:{index} is {name}: {error}")))?;
        Ok(Hip { index, target })
    }

    /// Its number.
    pub fn index(&self) -> u16 {
        self.index
    }

    /// Its chip, in the modes that it was booted with.
    pub fn target(&self) -> TargetId {
        self.target
    }

    /// Its product name.
    pub fn name(&self) -> Result<String, Error> {
        names(self.index).map(|[name, _]| name)
    }

    /// Refuses the uses of LDS that HIP would launch, with wrong results.
    fn check_lds(&self, kernel: &LoadedKernel, launch: &Launch) -> Result<(), String> {
        let (own, chip) = (kernel.resources.lds_bytes, self.target.chip);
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

    fn accepts(&self, built_for: TargetId) -> bool {
        let fits = |built: Mode, booted: Mode| {
            built == Mode::Any || booted == Mode::Any || built == booted
        };
        built_for.chip.runs_on(self.target.chip)
            && fits(built_for.xnack, self.target.xnack)
            && fits(built_for.sramecc, self.target.sramecc)
    }
}

fn names(index: u16) -> Result<[String; 2], Error> {
    Library::get().and_then(|library| library.names(index)).map_err(Error::Driver)
}

impl Device for Hip {
    fn launch(&mut self, program: &[u8], launch: &mut Launch) -> Result<Option<Stats>, Error> {
        let object =
            CodeObject::parse(program).map_err(|error| Error::Program(error.to_string()))?;
        if !self.accepts(object.target) {
            let (built_for, Hip { index, target }) = (object.target, *self);
            return Err(Error::Program(format!(
                "the code object is built for {built_for}, and hip:{index} is {target}"
            )));
        }
        let kernel = object
            .kernel_named(&launch.kernel)
            .ok_or_else(|| no_such_kernel(&object, &launch.kernel))?;
        check_grid(object.target.chip, launch)?;
        self.check_lds(kernel, launch).map_err(Error::Launch)?;
        if object.data.is_some() && launch.globals.replace(Vec::new()).is_some() {
            return Err(Error::Launch(
                "each launch on HIP loads the code object afresh, so this one would not see what \
                 the last left in its globals; pass that in a buffer, or use the simulator"
                    .into(),
            ));
        }

        let library = Library::get().map_err(Error::Driver)?;
        let module =
            library.load_module(self.index, program, object.version).map_err(Error::Driver)?;
        let upload = |argument: &Argument| {
            argument.buffer().map(|array| library.upload(array.bytes())).transpose()
        };
        let buffers: Vec<_> =
            launch.args.iter().map(upload).collect::<Result<_, _>>().map_err(Error::Driver)?;
        let own_lds = kernel.resources.lds_bytes;
        let address = |n: usize| match &buffers[n] {
            Some(memory) => memory.address(),
            None => launch.workgroup_address(own_lds, n).into(),
        };
        // HIP fills the hidden arguments in.
        let mut arguments =
            arguments::pack(&kernel.signature, launch, |_| 0, address).map_err(Error::Launch)?;
        let explicit = kernel.signature.arguments.iter().filter(|slot| !slot.kind.is_hidden());
        arguments
            .truncate(explicit.map(|slot| slot.offset + slot.size).max().unwrap_or(0) as usize);
        module
            .run(
                &launch.kernel,
                [launch.grid, launch.block],
                launch.dynamic_bytes(own_lds),
                &mut arguments,
            )
            .map_err(Error::Driver)?;

        for (argument, memory) in launch.args.iter_mut().zip(&buffers) {
            if let (Argument::Buffer(array), Some(memory)) = (argument, memory) {
                memory.download(array.bytes_mut()).map_err(Error::Driver)?;
            }
        }
        Ok(None)
    }
}
