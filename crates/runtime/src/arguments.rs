//! Lays a launch's arguments out as a code object's metadata asks.
//!
//! The metadata lists pointers and values, and knows nothing of memrefs. If it has one place for
//! each argument, memrefs are bare pointers. Otherwise each is MLIR's expanded descriptor: two
//! pointers, an offset, and a size and a stride for each dimension.

use wavelift_isa::object::{Argument as Slot, ArgumentKind, Signature};

use crate::array::Array;
use crate::launch::{Argument, Launch, Struct, View};

/// What lies between the arguments. It is not zero, so that code that reads it goes wrong.
const FILLER: u8 = 0xa5;
/// An argument segment that is larger than this comes from a damaged file.
const MAX_BYTES: u32 = 1 << 20;

/// The argument segment of `launch`. `address` says where the buffer of each argument is, and
/// `of_device` gives the hidden arguments that the launch alone does not decide.
pub(crate) fn pack(
    signature: &Signature,
    launch: &Launch,
    of_device: impl Fn(ArgumentKind) -> u64,
    address: impl Fn(usize) -> u64,
) -> Result<Vec<u8>, String> {
    check_block(signature, launch)?;
    let size = signature.kernarg_bytes;
    let fits = |slot: &Slot| slot.offset.checked_add(slot.size).is_some_and(|end| end <= size);
    if size > MAX_BYTES || !signature.arguments.iter().all(fits) {
        return Err("the code object is damaged: its arguments do not fit their segment".into());
    }
    let mut segment = Segment(vec![FILLER; size as usize]);
    let (hidden, slots): (Vec<Slot>, Vec<Slot>) =
        signature.arguments.iter().partition(|slot| slot.kind.is_hidden());
    for slot in hidden {
        segment.put_number(
            slot,
            hidden_value(slot.kind, launch).map_or_else(|| of_device(slot.kind), u64::from),
        );
    }

    let heads = launch.heads();
    let is_memref = |&n: &usize| launch.args[n].shape().is_some() && launch.struct_of(n).is_none();
    let memrefs: Vec<bool> = heads.iter().map(is_memref).collect();
    let shares = share_out(&slots, &memrefs).ok_or_else(|| misfit(&slots, heads.len(), launch))?;
    for (n, slots) in heads.into_iter().zip(shares) {
        let outcome = match launch.struct_of(n) {
            Some(whole) => segment.put_struct(whole, launch, slots[0], &address),
            None => segment.put(&launch.args[n], launch.views.get(&n), slots, address(n)),
        };
        outcome.map_err(|cause| format!("argument {n}: {cause}"))?;
    }
    Ok(segment.0)
}

fn check_block(
    signature: &Signature,
    Launch { kernel, grid, block, .. }: &Launch,
) -> Result<(), String> {
    // Some drivers would let the product wrap around.
    if grid.iter().zip(block).any(|(groups, &size)| groups.checked_mul(size).is_none()) {
        return Err(format!("the grid {grid:?} has 2^32 threads or more in one dimension"));
    }
    let threads = block.iter().map(|&size| u128::from(size)).product::<u128>();
    let most = signature.max_block_threads;
    match signature.required_block {
        Some(required) if required != *block => {
            Err(format!("`{kernel}` is built for a block of {required:?}, not {block:?}"))
        }
        _ if threads > most.into() => Err(format!(
            "`{kernel}` is built for at most {most} threads in a block, and {block:?} has {threads}"
        )),
        _ => Ok(()),
    }
}

fn hidden_value(kind: ArgumentKind, Launch { grid, block, .. }: &Launch) -> Option<u32> {
    Some(match kind {
        ArgumentKind::HiddenBlockCount(axis) => grid[usize::from(axis)],
        ArgumentKind::HiddenGroupSize(axis) => block[usize::from(axis)],
        ArgumentKind::HiddenGridDims => {
            (1..=3).rfind(|&n| grid[n - 1] > 1 || block[n - 1] > 1).unwrap_or(1) as u32
        }
        _ => return None,
    })
}

fn is_pointer(slot: &Slot) -> bool {
    slot.kind == ArgumentKind::GlobalBuffer || slot.kind.is_in_workgroup()
}

/// The places that belong to each argument, given which of them are memrefs.
fn share_out<'a>(mut slots: &'a [Slot], memrefs: &[bool]) -> Option<Vec<&'a [Slot]>> {
    if slots.len() == memrefs.len() {
        return Some(slots.chunks(1).collect());
    }
    let mut shares = Vec::new();
    for (n, &is_memref) in memrefs.iter().enumerate() {
        let mut count = 1;
        if is_memref {
            // The values up to the next pointer are the rest of the descriptor, and then scalars.
            let (pointers, rest) = slots.split_at_checked(2)?;
            let values = rest.iter().take_while(|slot| !is_pointer(slot)).count();
            let scalars = memrefs[n + 1..].iter().take_while(|&&is_memref| !is_memref).count();
            let is_descriptor = |own: &usize| own % 2 == 1 && pointers.iter().all(is_pointer);
            count = 2 + values.checked_sub(scalars).filter(is_descriptor)?;
        }
        shares.push(slots.split_off(..count)?);
    }
    slots.is_empty().then_some(shares)
}

fn misfit(slots: &[Slot], given: usize, Launch { kernel, .. }: &Launch) -> String {
    let describe = |slot: &Slot| {
        if is_pointer(slot) { "pointer".into() } else { format!("{} bytes", slot.size) }
    };
    let takes = slots.iter().map(describe).collect::<Vec<String>>().join(", ");
    format!(
        "the case's {given} arguments do not fit `{kernel}`, which takes ({takes}); \
         give one entry for each argument of the kernel"
    )
}

struct Segment(Vec<u8>);

impl Segment {
    fn place(&mut self, slot: Slot) -> &mut [u8] {
        &mut self.0[slot.offset as usize..][..slot.size as usize]
    }

    fn put_number(&mut self, slot: Slot, value: u64) {
        let bytes = value.to_le_bytes().into_iter().chain(std::iter::repeat(0));
        self.place(slot).iter_mut().zip(bytes).for_each(|(byte, value)| *byte = value);
    }

    fn put_index(&mut self, slot: Slot, value: i64) -> Result<(), String> {
        match slot.size {
            8 => {}
            4 if i32::try_from(value).is_ok() => {}
            size => {
                return Err(format!("the index {value} does not suit the kernel's {size} bytes"));
            }
        }
        self.put_number(slot, value as u64);
        Ok(())
    }

    fn put_struct(
        &mut self,
        Struct { first, offsets }: &Struct,
        launch: &Launch,
        slot: Slot,
        address: impl Fn(usize) -> u64,
    ) -> Result<(), String> {
        let fields = || (*first..).zip(offsets).map(|(n, &offset)| (n, &launch.args[n], offset));
        let (end, alignment) = fields().fold((0, 1), |(end, widest), (_, field, offset)| {
            let (size, alignment) = field.layout();
            (u64::max(end, u64::from(offset) + u64::from(size)), widest.max(alignment))
        });
        if !(end..=end.next_multiple_of(alignment.into())).contains(&slot.size.into()) {
            let size = slot.size;
            return Err(format!("the kernel takes {size} bytes here, and the struct has {end}"));
        }
        for (n, field, offset) in fields() {
            let is_number = matches!(field, Argument::Scalar(_) | Argument::Index(_));
            let kind = if is_number { ArgumentKind::ByValue } else { ArgumentKind::GlobalBuffer };
            let place = Slot { offset: slot.offset + offset, size: field.layout().0, kind };
            self.put(field, launch.views.get(&n), &[place], address(n))?;
        }
        Ok(())
    }

    fn put(
        &mut self,
        argument: &Argument,
        view: Option<&View>,
        slots: &[Slot],
        address: u64,
    ) -> Result<(), String> {
        let slot = slots[0];
        use Argument::{Buffer, Index, Literal, Null, Resident, Scalar, Workgroup};
        match (argument, is_pointer(&slot)) {
            (Buffer(_) | Resident(_) | Null, true) if slot.kind.is_in_workgroup() => {
                Err("the kernel takes workgroup memory here; give `workgroup` and `type`".into())
            }
            (Workgroup(..), true) if slot.kind == ArgumentKind::GlobalBuffer => {
                Err("the kernel takes global memory here; give a `buffer`".into())
            }
            (Buffer(_) | Resident(_), true) if slots.len() == 1 && view.is_some() => {
                Err("the kernel takes a bare pointer here, which cannot carry a `view`".into())
            }
            (Buffer(_) | Resident(_) | Workgroup(..), true) => {
                slots.iter().take(2).for_each(|&slot| self.put_number(slot, address));
                let Some([offset, dimensions @ ..]) = slots.get(2..) else { return Ok(()) };
                let rank = dimensions.len() / 2;
                let view = view.cloned().map_or_else(|| whole(argument, rank), Ok)?;
                if view.sizes.len() != rank {
                    return Err(format!(
                        "the kernel takes a memref of rank {rank}, and the view has {}",
                        view.sizes.len()
                    ));
                }
                self.put_index(*offset, view.offset)?;
                let numbers = view.sizes.iter().chain(&view.strides);
                dimensions
                    .iter()
                    .zip(numbers)
                    .try_for_each(|(&slot, &number)| self.put_index(slot, number))
            }
            (Buffer(_) | Resident(_) | Workgroup(..), false) => {
                Err("the kernel takes a scalar here, not a buffer".into())
            }
            (Null, true) => {
                self.put_number(slot, 0);
                Ok(())
            }
            (Null, false) => Err("the kernel takes a scalar here, not a pointer".into()),
            (_, true) => Err("the kernel takes a memref here, not a scalar".into()),
            (Literal(_), _) => {
                Err("the code object does not record its type, so give a value that has one".into())
            }
            (&Index(value), _) => self.put_index(slot, value),
            (Scalar(value), _) => {
                // A vector of three takes the room of four.
                let (bytes, size) = (value.bytes(), slot.size as usize);
                if bytes.len() != size && bytes.len().next_power_of_two() != size {
                    let name = value.type_name();
                    return Err(format!(
                        "the kernel takes {size} bytes here, and {name} has {}",
                        bytes.len()
                    ));
                }
                self.place(slot)[..bytes.len()].copy_from_slice(bytes);
                Ok(())
            }
        }
    }
}

/// All of a memref argument, for a kernel that takes one of this rank.
fn whole(argument: &Argument, rank: usize) -> Result<View, String> {
    let shape = argument.shape().unwrap_or_default();
    // The array of a memref of vectors has one more dimension, which is the vector's.
    if !(rank..=rank + 1).contains(&shape.len()) {
        let given = argument.buffer().map_or_else(|| format!("{shape:?}"), Array::type_name);
        return Err(format!("the kernel takes a memref of rank {rank}, and the array is {given}"));
    }
    Ok(View::whole(&shape[..rank]))
}

#[cfg(test)]
mod tests {
    use ArgumentKind::*;

    use super::*;
    use crate::{Case, Element};

    /// The values of a segment with one place of eight bytes for each of `kinds`.
    fn packed(kinds: &[ArgumentKind], case: &Case) -> Result<Vec<u64>, String> {
        let slot = |(i, &kind)| Slot { offset: 8 * i as u32, size: 8, kind };
        let arguments = kinds.iter().enumerate().map(slot).collect();
        let signature =
            Signature { arguments, kernarg_bytes: 8 * kinds.len() as u32, ..Signature::default() };
        let bytes = pack(&signature, &case.launch, |_| 77, |n| 1000 + n as u64)?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect())
    }

    fn array(shape: &[usize]) -> Array {
        Array::from_bytes(Element::I8, shape, vec![0; shape.iter().product()]).unwrap()
    }

    fn case() -> Case {
        Case::new("k", [5, 6, 1], [64, 2, 1])
    }

    #[test]
    fn bare_pointers_and_hidden_arguments() {
        let case = case().argument(Argument::Index(9)).buffer(array(&[4]));
        let kinds = [
            ByValue,
            GlobalBuffer,
            HiddenBlockCount(1),
            HiddenGroupSize(0),
            HiddenGridDims,
            HiddenHeap,
        ];
        assert_eq!(packed(&kinds, &case).unwrap(), [9, 1001, 6, 64, 2, 77]);
    }

    #[test]
    fn descriptors_take_their_sizes_from_the_arrays() {
        let case = case().buffer(array(&[3, 7])).argument(Argument::Index(9)).buffer(array(&[]));
        let kinds =
            [&[GlobalBuffer; 2][..], &[ByValue; 6], &[GlobalBuffer; 2], &[ByValue]].concat();
        assert_eq!(packed(&kinds, &case).unwrap(), [1000, 1000, 0, 3, 7, 7, 1, 9, 1002, 1002, 0]);
    }

    #[test]
    fn arguments_that_do_not_fit_are_refused() {
        let matrix = [&[GlobalBuffer; 2][..], &[ByValue; 5]].concat();
        for (kinds, case, cause) in [
            (&[ByValue][..], case().scalar(Element::I32, 1), "takes 8 bytes here, and i32 has 4"),
            (&[ByValue], case().buffer(array(&[1])), "takes a scalar here"),
            (&[GlobalBuffer], case().scalar(Element::I64, 1), "takes a memref here"),
            (&[GlobalBuffer, ByValue], case().buffer(array(&[1])), "takes (pointer, 8 bytes)"),
            (&matrix, case().buffer(array(&[6])), "rank 2, and the array is 6xi8"),
            (&[], Case::new("k", [1; 3], [1024, 2, 1]), "at most 1024 threads"),
        ] {
            let error = packed(kinds, &case).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
