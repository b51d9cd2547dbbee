//! Which shapes and views a memref's type allows, and how an array must lie in memory to be one.

use wavelift_target::{Extent, MemrefType};

use crate::array::{Array, Element};
use crate::launch::{Argument, View};

/// How an array is passed as a memref.
pub(super) struct Arrangement {
    /// The shape that it came with.
    given: Vec<usize>,
    /// The shape that it is passed with. Each vector is one row of it, with any padding.
    passed: Vec<usize>,
    /// Present if the array lacks the padding of its vectors.
    padding: Option<Padding>,
    /// The elements that the memref sees, where neither a view nor the shape says that already.
    pub(super) view: Option<View>,
}

/// The last dimension of a vector takes the room of a power of two.
#[derive(Clone, Copy)]
struct Padding {
    width: usize,
    pitch: usize,
}

impl Arrangement {
    /// The error is a remedy.
    pub(super) fn plan(
        ty: &MemrefType,
        given: &[usize],
        view: Option<&View>,
    ) -> Result<Arrangement, String> {
        match ty.element.number.per_byte() {
            Some(per_byte) => Arrangement::of_bytes(ty, given, view, per_byte),
            None => Arrangement::of_elements(ty, given, view),
        }
    }

    /// The array has bytes of several elements, so its rows are shorter than the memref's.
    fn of_bytes(
        ty: &MemrefType,
        given: &[usize],
        view: Option<&View>,
        per_byte: usize,
    ) -> Result<Arrangement, String> {
        let mut shape = given.to_vec();
        shape.iter_mut().rev().take(1).for_each(|last| *last = last.saturating_mul(per_byte));
        let known: Option<Vec<usize>> = ty.shape.iter().map(|&it| it?.try_into().ok()).collect();
        let dense = known.filter(|_| ty.layout.is_none() && view.is_none());
        let (passed, view) = match dense {
            Some(dense) if count(&dense).div_ceil(per_byte) == count(given) => {
                let ones = std::iter::repeat_n(1, dense.len().saturating_sub(1));
                (ones.chain(dense.last().map(|_| count(given))).collect(), None)
            }
            _ => {
                let whole = Arrangement::of_elements(ty, &shape, view)
                    .map_err(|remedy| format!("{remedy}, with {per_byte} elements in each byte"))?;
                let implied = whole.view.unwrap_or_else(|| View::whole(&whole.passed));
                (given.to_vec(), view.is_none().then_some(implied))
            }
        };
        Ok(Arrangement { given: given.to_vec(), passed, padding: None, view })
    }

    fn of_elements(
        ty: &MemrefType,
        given: &[usize],
        view: Option<&View>,
    ) -> Result<Arrangement, String> {
        let lanes: Vec<usize> = ty.element.lanes.iter().map(|&size| size.into()).collect();
        let width = lanes.last().copied().unwrap_or(1);
        let padding = Padding { width, pitch: width.next_power_of_two() };
        let tight = count(&lanes);
        let padded = tight / width * padding.pitch;
        let static_shape: Option<Vec<usize>> =
            ty.shape.iter().map(|&size| size?.try_into().ok()).collect();
        // With no other layout, the type alone says where each element is.
        let dense_shape = static_shape.filter(|_| ty.layout.is_none() && view.is_none());

        // The array's shape in elements of the memref, and the numbers that it has for each.
        let (mut shape, numbers) = match *given {
            _ if lanes.is_empty() => Some((given.to_vec(), 1)),
            [all] if let Some(shape) = &dense_shape => [padded, tight]
                .into_iter()
                .find(|&numbers| count(shape).checked_mul(numbers) == Some(all))
                .map(|numbers| (shape.clone(), numbers)),
            // Otherwise nothing tells whether a flat array has its padding.
            [all] => (all % padded == 0 && (tight == padded || view.is_some()))
                .then(|| (vec![all / padded], padded)),
            _ => {
                let with_pitch = [&lanes[..lanes.len() - 1], &[padding.pitch]].concat();
                let tails = [lanes.clone(), with_pitch, vec![tight], vec![padded]];
                tails
                    .iter()
                    .find_map(|tail| Some((given.strip_suffix(&tail[..])?.to_vec(), count(tail))))
            }
        }
        .ok_or_else(|| wanted_shape(ty))?;

        let mut implied = None;
        match (view, dense_shape) {
            (Some(view), _) if !view.fits(count(&shape)) => {
                return Err("keep the view within the array; it counts whole vectors".into());
            }
            (Some(view), _) => check_view(ty, view)?,
            (None, Some(dense)) if is_regrouping(&shape, &dense) => shape = dense,
            (None, _) if check_view(ty, &View::whole(&shape)).is_ok() => {}
            (None, _) if ty.layout.is_none() => return Err(wanted_shape(ty)),
            (None, _) => {
                let remedy = "give a `view` with the type's offset, sizes and strides";
                implied = Some(view_of_type(ty, &shape).ok_or(remedy)?);
            }
        }
        shape.extend((!lanes.is_empty()).then_some(padded));
        let padding = (numbers != padded).then_some(padding);
        Ok(Arrangement { given: given.to_vec(), passed: shape, padding, view: implied })
    }

    /// The same for an array that cannot be copied. The error is a remedy.
    pub(super) fn in_place(self) -> Result<Arrangement, String> {
        match self.padding {
            Some(Padding { pitch, .. }) => Err(format!("pad each vector to {pitch} elements")),
            None => Ok(self),
        }
    }

    /// Makes `argument` what the kernel takes.
    pub(super) fn apply(&self, argument: &mut Argument) {
        rearrange(argument, &self.passed, self.padding.map(|it| (it.width, it.pitch)));
    }

    /// Gives it back the shape that it came with.
    pub(super) fn undo(&self, argument: &mut Argument) {
        rearrange(argument, &self.given, self.padding.map(|it| (it.pitch, it.width)));
    }
}

/// `rows` is the length of each row before and after, if that changes.
fn rearrange(argument: &mut Argument, shape: &[usize], rows: Option<(usize, usize)>) {
    match argument {
        Argument::Workgroup(_, own) => *own = shape.to_vec(),
        Argument::Resident(array) => array.shape = shape.to_vec(),
        Argument::Buffer(array) => {
            let (element, size) = (array.element(), array.element().size());
            let old = std::mem::replace(array, Array::from_bits(Element::I8, []));
            let new = match rows {
                None => old.reshape(shape),
                Some((before, after)) => {
                    let resized = old.bytes().chunks(before * size).flat_map(|row| {
                        row.iter().copied().chain(std::iter::repeat(0)).take(after * size)
                    });
                    Array::from_bytes(element, shape, resized.collect())
                }
            };
            *array = new.expect("an arrangement keeps the number of elements");
        }
        _ => {}
    }
}

fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size))
}

fn wanted_shape(ty: &MemrefType) -> String {
    let size = |size: &Extent| size.map_or("any".into(), |size| size.to_string());
    let lanes = ty.element.lanes.iter().map(u16::to_string);
    let sizes: Vec<String> = ty.shape.iter().map(size).chain(lanes).collect();
    format!("give it the shape [{}]", sizes.join(", "))
}

/// Whether one shape comes from the other by joining neighbouring dimensions, as flattening does.
fn is_regrouping(a: &[usize], b: &[usize]) -> bool {
    let cuts = |shape: &[usize]| (0..=shape.len()).map(|n| count(&shape[..n])).collect::<Vec<_>>();
    let within = |few: &[usize], many: &[usize]| few.iter().all(|cut| many.contains(cut));
    count(a) == count(b) && (within(&cuts(a), &cuts(b)) || within(&cuts(b), &cuts(a)))
}

/// The kernel has the constants of its type built in, whatever a descriptor says.
fn check_view(ty: &MemrefType, view: &View) -> Result<(), String> {
    let agrees = |(known, given): (&Extent, &i64)| known.is_none_or(|known| known == *given);
    if view.sizes.len() != ty.shape.len() || !ty.shape.iter().zip(&view.sizes).all(agrees) {
        return Err("give the view the sizes of the type".into());
    }
    let (offset, strides): (Extent, Vec<Extent>) = match &ty.layout {
        Some(layout) => (layout.offset, layout.strides.clone()),
        None => {
            let sizes: Vec<usize> = view.sizes.iter().map(|&size| size as usize).collect();
            (Some(0), View::whole(&sizes).strides.into_iter().map(Some).collect())
        }
    };
    // No step is ever taken along a dimension of one element.
    let mut steps = strides.iter().zip(&view.strides).zip(&view.sizes);
    let strides_agree = steps.all(|(stride, &size)| size == 1 || agrees(stride));
    match &ty.layout {
        _ if view.sizes.contains(&0) || strides_agree && agrees((&offset, &view.offset)) => Ok(()),
        Some(_) => Err("give the view the offset and the strides of the type".into()),
        None => Err("a memref with no layout has offset 0 and the strides of row-major order, so \
                     give those, or give the type `strided<...>`"
            .into()),
    }
}

/// The view that a wholly static type describes, if an array of this shape can be what lies under it.
fn view_of_type(ty: &MemrefType, shape: &[usize]) -> Option<View> {
    let (layout, all) =
        (ty.layout.as_ref()?, |it: &[Extent]| it.iter().copied().collect::<Option<_>>());
    let view =
        View { offset: layout.offset?, sizes: all(&ty.shape)?, strides: all(&layout.strides)? };
    let steps_over_rows = |&row: &i64| row > 0 && view.strides.iter().any(|step| step % row == 0);
    let has_its_rows = View::whole(shape).strides.iter().rev().skip(1).all(steps_over_rows);
    (has_its_rows && view.fits(count(shape))).then_some(view)
}
