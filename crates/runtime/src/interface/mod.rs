//! Holds a launch against what the kernel's source says of its arguments and its grid.

mod literal;
mod memref;
mod value;

use std::collections::HashMap;

use wavelift_isa::object::CodeObject;
use wavelift_target::ArgumentType;

pub use self::literal::Literal;
use self::memref::Arrangement;
use crate::array::type_name;
use crate::launch::{Argument, Launch};
use crate::{Device, Error, Stats};

/// What a kernel's source asks of a launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// The type of each argument. There are none if they are not known.
    pub arguments: Vec<ArgumentType>,
    /// The only grid that it may have.
    pub grid: Option<[u32; 3]>,
}

/// The interfaces of a program's kernels, by name.
pub type Interfaces = HashMap<String, Interface>;

impl Interface {
    /// What a code object's metadata says. If that is unreadable, the device will say why.
    pub fn all_in(code_object: &[u8]) -> Interfaces {
        let linked = wavelift_isa::object::link(code_object).unwrap_or_default();
        let kernels = CodeObject::parse(&linked).map_or(Vec::new(), |object| object.kernels);
        let interface = |arguments| Interface { arguments, grid: None };
        kernels.into_iter().map(|it| (it.name, interface(it.signature.argument_types))).collect()
    }

    /// Gives literals their types, and says how each memref must be arranged for the kernel, by its
    /// index in `args`.
    fn check(
        &self,
        launch: &mut Launch,
        origin: Origin,
    ) -> Result<Vec<(usize, Arrangement)>, String> {
        let kernel = launch.kernel.clone();
        if let Some(grid) = self.grid.filter(|&grid| grid != launch.grid) {
            return Err(format!(
                "`{kernel}` is built for a grid of {grid:?}, not {:?}",
                launch.grid
            ));
        }
        let heads = launch.heads();
        if !self.arguments.is_empty() && heads.len() != self.arguments.len() {
            let types: Vec<String> = self.arguments.iter().map(ToString::to_string).collect();
            return Err(format!(
                "the case's {} arguments do not fit `{kernel}`, which takes ({}); \
                 give one entry for each argument of the kernel",
                heads.len(),
                types.join(", ")
            ));
        }
        let mut arrangements = Vec::new();
        for (n, ty) in heads.into_iter().zip(&self.arguments) {
            let outcome = match launch.args[n] {
                Argument::Literal(literal) => literal.settle(ty).map(|typed| {
                    launch.args[n] = typed;
                    None
                }),
                _ => check_argument(ty, launch, n, origin),
            };
            let arrangement = outcome.map_err(|remedy| {
                let given = describe(launch, n);
                format!("argument {n}: `{kernel}` takes {ty}, and is given {given}; {remedy}")
            })?;
            arrangements.extend(arrangement.map(|arrangement| (n, arrangement)));
        }
        Ok(arrangements)
    }
}

/// Where arguments come from. A type that is missing there may be given as the integer of its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A case file. NumPy has no bf16.
    File,
    /// Slices of numbers. Rust has no 16-bit float, and a `bool` is no number.
    Slices,
}

/// The error is a remedy.
fn check_argument(
    ty: &ArgumentType,
    launch: &Launch,
    n: usize,
    origin: Origin,
) -> Result<Option<Arrangement>, String> {
    let is_in_workgroup = matches!(ty, ArgumentType::Memref(memref) if memref.in_workgroup);
    let view = launch.views.get(&n);
    match (ty, &launch.args[n]) {
        (ArgumentType::Opaque, _) => Ok(None),
        _ if has_fields(launch, n) => Err("give one value, and no `struct`".into()),
        (ArgumentType::Value(ty), argument) => value::check(ty, argument, origin).map(|()| None),
        (ArgumentType::Pointer, Argument::Buffer(_) | Argument::Resident(_) | Argument::Null)
        | (ArgumentType::WorkgroupPointer, Argument::Workgroup(..)) => Ok(None),
        (ArgumentType::Memref(_), Argument::Null) if !is_in_workgroup => Ok(None),
        (ArgumentType::Memref(ty), Argument::Buffer(array)) if !is_in_workgroup => {
            if !value::are_booleans(ty.element.number, array) {
                value::check_elements(ty.element.number, array.element(), origin)?;
            }
            Arrangement::plan(ty, array.shape(), view).map(Some)
        }
        (ArgumentType::Memref(ty), Argument::Resident(array)) if !is_in_workgroup => {
            value::check_elements(ty.element.number, array.element(), origin)?;
            Arrangement::plan(ty, array.shape(), view)?.in_place().map(Some)
        }
        (ArgumentType::Memref(ty), Argument::Workgroup(element, shape)) if is_in_workgroup => {
            value::check_workgroup(ty.element.number, *element, origin)?;
            Arrangement::plan(ty, shape, view).map(Some)
        }
        _ if is_in_workgroup || *ty == ArgumentType::WorkgroupPointer => {
            Err("it takes workgroup memory here, so give `workgroup` and `type`".into())
        }
        _ => Err("give a `buffer`".into()),
    }
}

/// A struct of one field does not count: C passes it as that field.
fn has_fields(launch: &Launch, n: usize) -> bool {
    launch.struct_of(n).is_some_and(|whole| whole.offsets.len() > 1)
}

fn describe(launch: &Launch, n: usize) -> String {
    match (&launch.args[n], launch.views.get(&n)) {
        _ if has_fields(launch, n) => "a struct".into(),
        (Argument::Scalar(value), _) if value.shape().is_empty() => value.type_name(),
        (Argument::Scalar(value), _) => format!("vector<{}>", value.type_name()),
        (Argument::Index(_), _) => "index".into(),
        (Argument::Literal(literal), _) => literal.to_string(),
        (Argument::Resident(array), _) => {
            format!("an array of {}", type_name(array.element(), array.shape()))
        }
        (Argument::Null, _) => "a null pointer".into(),
        (Argument::Buffer(array), None) => format!("an array of {}", array.type_name()),
        (Argument::Buffer(array), Some(view)) => format!(
            "a view of {} with offset {}, sizes {:?} and strides {:?}",
            array.type_name(),
            view.offset,
            view.sizes,
            view.strides
        ),
        (Argument::Workgroup(element, shape), _) => {
            format!("workgroup memory of {}", type_name(*element, shape))
        }
    }
}

/// A device that runs only the launches that fit their kernel.
pub struct Checked<'a> {
    /// What runs them.
    pub device: &'a mut dyn Device,
    /// The kernels that something is known of.
    pub interfaces: &'a Interfaces,
    /// Where the arguments come from.
    pub origin: Origin,
}

impl Device for Checked<'_> {
    fn launch(&mut self, program: &[u8], launch: &mut Launch) -> Result<Option<Stats>, Error> {
        let interface = self.interfaces.get(&launch.kernel);
        let arrangements = interface.map_or(Ok(Vec::new()), |it| it.check(launch, self.origin));
        let (arrangements, views) = (arrangements.map_err(Error::Launch)?, launch.views.clone());
        for (n, arrangement) in &arrangements {
            arrangement.apply(&mut launch.args[*n]);
            launch.views.extend(arrangement.view.clone().map(|view| (*n, view)));
        }
        let outcome = self.device.launch(program, launch);
        for (n, arrangement) in &arrangements {
            arrangement.undo(&mut launch.args[*n]);
        }
        launch.views = views;
        outcome
    }
}
