//! What the devices that run code objects share.

use wavelift_target::{Chip, nearest_names};

use crate::{Error, Launch};

pub(crate) fn no_such_kernel<'a>(kernels: impl Iterator<Item = &'a str>, name: &str) -> Error {
    const SHOWN: usize = 8;
    let names: Vec<&str> = kernels.collect();
    let remedy = match names.len() {
        0 => "it has none".into(),
        1..=SHOWN => format!("it has {}", names.join(", ")),
        count => match nearest_names(name, names.into_iter()).join(", ") {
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
