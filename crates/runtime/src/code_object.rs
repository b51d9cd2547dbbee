//! What the devices that run code objects share.

use wavelift_isa::object::CodeObject;
use wavelift_target::nearest_names;

use crate::Error;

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
