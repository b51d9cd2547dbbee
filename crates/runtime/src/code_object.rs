//! What the devices that run code objects share.

use wavelift_isa::object::CodeObject;
use wavelift_target::{Chip, nearest_names};

use crate::{Error, Launch};

pub(crate) fn no_such_kernel(object: &CodeObject, name: &str) -> Error {
    const SHOWN: usize = 8;
    let names = || object.kernels.iter().map(|kernel| kernel.name.as_str());
    let remedy = match object.kernels.len() {
        0 => "it has none".into(),
        1..=SHOWN => format!("it has {}", names().collect::<Vec<_>>().join(", ")),
        count => match nearest_names(name, names()).join(", ") {
            nearest if nearest.is_empty() => format!("it has {count} others"),
            nearest => format!("the nearest are {nearest}"),
        },
    };
    Error::Launch(format!("the code object has no kernel `{name}`; {remedy}"))
}

/// HIP would launch a larger grid, whose workgroups would then share their ids.
pub(crate) fn check_grid(chip: &Chip, Launch { grid, .. }: &Launch) -> Result<(), Error> {
    let mut axes = "xyz".chars().zip(grid).zip(chip.max_grid());
    match axes.find(|&((_, &count), most)| count > most) {
        Some(((axis, count), most)) => Err(Error::Launch(format!(
            "the grid has {count} workgroups along {axis}, and {} allows {most}; put its longest \
             dimension on x",
            chip.name
        ))),
        None => Ok(()),
    }
}
