//! Arrays that stay on a device.

use bytemuck::Zeroable;
use wavelift_runtime::Resident;

use crate::{Diagnostic, Element, Error, Number};

/// An array in row-major order that lies on a device, and keeps its contents from one launch to the
/// next. A clone and a [part](Buffer::part) share its memory, which is freed with the last of them.
///
/// The `upload` of a device makes one, and [`Launch::resident`](crate::Launch::resident) passes it.
#[derive(Clone, Debug)]
pub struct Buffer(pub(crate) Resident);

impl Buffer {
    /// `values`, as one dimension, where `upload` puts their bytes.
    pub(crate) fn new<T: Number>(
        values: &[T],
        upload: impl FnOnce(&[u8]) -> Result<Resident, wavelift_runtime::Error>,
    ) -> Result<Buffer, Error> {
        let bytes = upload(bytemuck::cast_slice(values)).map_err(Diagnostic::error)?;
        Buffer(bytes).part(0, T::ELEMENT, &[values.len()])
    }

    /// The type of its elements.
    pub fn element(&self) -> Element {
        self.0.element()
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// Its address, if it lies on an AMD GPU.
    pub fn address(&self) -> Option<u64> {
        self.0.address()
    }

    /// The same elements in another shape.
    ///
    /// # Errors
    ///
    /// The shape has another number of elements.
    pub fn shaped(&self, shape: &[usize]) -> Result<Buffer, Error> {
        let same = self.0.part(0, self.element(), shape).filter(|it| it.bytes() == self.0.bytes());
        let own = self.shape();
        let refusal =
            || Diagnostic::error(format!("a buffer of {own:?} cannot have the shape {shape:?}"));
        Ok(Buffer(same.ok_or_else(refusal)?))
    }

    /// The array of any type and shape that starts `offset` bytes into this one.
    ///
    /// # Errors
    ///
    /// It would reach past this one's end.
    pub fn part(&self, offset: usize, element: Element, shape: &[usize]) -> Result<Buffer, Error> {
        let refusal = || {
            let (name, bytes) = (element.name(), self.0.bytes());
            Diagnostic::error(format!(
                "an array of {shape:?} {name} at byte {offset} does not fit a buffer of {bytes} bytes"
            ))
        };
        Ok(Buffer(self.0.part(offset, element, shape).ok_or_else(refusal)?))
    }

    /// What it holds when every launch has ended, with its bytes read as `T`.
    pub fn download<T: Number>(&self) -> Result<Vec<T>, Error> {
        let mut values = vec![Zeroable::zeroed(); self.0.bytes() / size_of::<T>()];
        self.0.read(bytemuck::cast_slice_mut(&mut values)).map_err(Diagnostic::error)?;
        Ok(values)
    }

    /// Replaces what it holds by as many bytes of `values`, when every launch has ended.
    pub fn write<T: Number>(&self, values: &[T]) -> Result<(), Error> {
        Ok(self.0.write(bytemuck::cast_slice(values)).map_err(Diagnostic::error)?)
    }
}
