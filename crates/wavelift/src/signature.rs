//! What a launcher must know of a kernel: where its arguments lie, and which blocks it takes.

use wavelift_isa::object::{self, CodeObject, LoadedKernel};

use crate::{Diagnostic, Error};

/// How a kernel is launched, as its code object says.
///
/// ```
/// let source = "gpu.module @m { gpu.func @k(%n: i32, %x: memref<8xf32>) kernel { gpu.return } }";
/// let compiled = wavelift::Compiler::new("gfx942".parse()?).compile(source)?;
/// let x = &compiled.signatures()[0].arguments[1];
/// assert_eq!((x.offset, x.size, x.kind), (8, 8, "global_buffer"));
/// assert_eq!(x.type_name.as_deref(), Some("memref<8xf32>"));
/// # Ok::<(), wavelift::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The kernel's symbol.
    pub name: String,
    /// The places in its argument segment, in order. Those that the driver fills in come last.
    pub arguments: Vec<ArgumentSlot>,
    /// The size of that segment.
    pub argument_bytes: u32,
    /// The most threads in a workgroup.
    pub max_block_threads: u32,
    /// The only block that it may be launched with, if there is just one.
    pub required_block: Option<[u32; 3]>,
}

/// One place in a kernel's argument segment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentSlot {
    /// Its first byte.
    pub offset: u32,
    /// How many bytes it has.
    pub size: u32,
    /// Its `.value_kind` in the metadata, such as `by_value`, `global_buffer` or `hidden_block_count_x`.
    pub kind: &'static str,
    /// The type in the source of the argument that it belongs to, if the code object records one. A
    /// memref that is passed as a descriptor has several places.
    pub type_name: Option<String>,
}

impl Signature {
    /// Those of every kernel of a code object, whoever built it.
    pub fn of_code_object(code_object: &[u8]) -> Result<Vec<Signature>, Error> {
        for_each_kernel(code_object, |_, kernel| Signature::of(kernel))
    }

    fn of(LoadedKernel { name, signature, .. }: &LoadedKernel) -> Signature {
        let explicit = signature.arguments.iter().filter(|slot| !slot.kind.is_hidden()).count();
        let types = &signature.argument_types;
        let mut type_names = types.iter().flat_map(|ty| {
            let places = if explicit == types.len() { 1 } else { ty.expanded_places() };
            std::iter::repeat_n(ty.to_string(), places)
        });
        let slot = |&object::Argument { offset, size, kind }| ArgumentSlot {
            offset,
            size,
            kind: kind.name(),
            type_name: type_names.next().filter(|_| !kind.is_hidden()),
        };
        Signature {
            name: name.clone(),
            arguments: signature.arguments.iter().map(slot).collect(),
            argument_bytes: signature.kernarg_bytes,
            max_block_threads: signature.max_block_threads,
            required_block: signature.required_block,
        }
    }
}

pub(crate) fn for_each_kernel<T>(
    code_object: &[u8],
    describe: impl Fn(&CodeObject, &LoadedKernel) -> T,
) -> Result<Vec<T>, Error> {
    let linked = object::link(code_object).map_err(Diagnostic::error)?;
    let object = CodeObject::parse(&linked).map_err(Diagnostic::error)?;
    Ok(object.kernels.iter().map(|kernel| describe(&object, kernel)).collect())
}
